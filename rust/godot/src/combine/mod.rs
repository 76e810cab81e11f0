//! Combines a model's meshes, on a worker, into at most three: static, skinned, and with blend shapes.

mod atlas;
mod look;
mod merge;
mod piece;

use godot::classes::base_material_3d::ShadingMode;
use godot::classes::{Material, MeshInstance3D, Skeleton3D};
use godot::prelude::*;
use odori_scene::combine::TargetList;
use odori_scene::format::{CombineMode, CombineOptions, Pattern};

use crate::avatar::{Avatar, FaceBinds};
use crate::convert::subtree;
use atlas::Atlas;
use look::Look;
pub use piece::skin_points;
use piece::{Binds, Group, Piece};

/// `root` is a copy of the model that is not in the tree. Returns what could not be done as asked.
pub fn combine(root: &Gd<Node>, options: &CombineOptions) -> Vec<String> {
    let avatar = Avatar::find(root, None).ok();
    let face = avatar.as_ref().map(|avatar| FaceBinds::of(avatar.traits(), &avatar.skeleton));
    let first_skeleton = || subtree(root).into_iter().find_map(|node| node.try_cast::<Skeleton3D>().ok());
    let skeleton = avatar.map(|avatar| avatar.skeleton).or_else(first_skeleton);

    let (mut binds, mut notes) = (Binds::default(), Vec::new());
    let mut pieces = take_pieces(root, skeleton.as_ref(), options, &mut binds);
    if options.mode != CombineMode::ByMaterial {
        let is_animated = |material: &Gd<Material>| face.as_ref().is_some_and(|face| face.changes(material));
        share_textures(&mut pieces, options, is_animated, &mut notes);
    }
    for group in Group::ALL {
        let own: Vec<_> = pieces.iter().filter(|piece| piece.group == group).collect();
        if own.is_empty() {
            continue;
        }
        let mut instance = MeshInstance3D::new_alloc();
        instance.set_name(group.name());
        instance.set_mesh(&merge::mesh(&own));
        match skeleton.clone().filter(|_| !own[0].bones.is_empty()) {
            Some(mut skeleton) => {
                instance.set_skin(&binds.to_skin());
                instance.set_skeleton_path("..");
                skeleton.add_child(&instance);
            }
            None => root.clone().add_child(&instance),
        }
        instance.set_owner(root);
    }
    if let Some((face, mut skeleton)) = face.zip(skeleton) {
        face.rebind(root, &skeleton).store_on(&mut skeleton);
    }
    notes
}

/// Empties each mesh node, and returns the surfaces that the target lists keep. The nodes stay, for their children.
fn take_pieces(
    root: &Gd<Node>,
    skeleton: Option<&Gd<Skeleton3D>>,
    options: &CombineOptions,
    binds: &mut Binds,
) -> Vec<Piece> {
    let (meshes, materials) = (TargetList::new(&options.meshes), TargetList::new(&options.materials));
    let mut pieces = Vec::new();
    for mut instance in subtree(root).into_iter().filter_map(|node| node.try_cast::<MeshInstance3D>().ok()) {
        // The engine writes a name's dots as underscores.
        let name = instance.get_name().to_string();
        if meshes.keeps(&[name.replace('_', "."), name]) {
            let Some(own) = Piece::all_of(&instance, root, skeleton, binds) else { continue };
            pieces.extend(own.into_iter().filter(|piece| materials.keeps(&[piece.material.get_name().to_string()])));
        }
        instance.set_mesh(Gd::null_arg());
    }
    pieces
}

fn share_textures(
    pieces: &mut [Piece],
    options: &CombineOptions,
    is_animated: impl Fn(&Gd<Material>) -> bool,
    notes: &mut Vec<String>,
) {
    let is_single = options.mode == CombineMode::IntoSingleMesh;
    let mut looks: Vec<Look> = Vec::new();
    for piece in pieces.iter().filter(|piece| piece.fits_one_tile() && !is_animated(&piece.material)) {
        if looks.iter().all(|look| look.material != piece.material) {
            // Blending depends on the order of drawing, so it keeps its own surface.
            looks.extend(
                Look::of(&piece.material)
                    .filter(|look| if is_single { !look.is_blended } else { look.has_only_shared_maps }),
            );
        }
    }
    let Some(atlas) = Atlas::new(&looks, is_single) else { return };

    let named = |pattern: &String| {
        let matcher = Pattern::with_escapes(pattern, true);
        let materials = || pieces.iter().map(|piece| piece.material.clone());
        let own = materials().find(|material| !pattern.is_empty() && matcher.matches(&material.get_name().to_string()));
        // Scene files written for Unity name one of its shaders.
        let toon = || looks.iter().map(|look| look.material.clone()).find(|found| found.is_class("ShaderMaterial"));
        own.or_else(|| match pattern.to_lowercase() {
            name if name.contains("mtoon") => toon().or_else(|| Some(atlas.plain(ShadingMode::PER_PIXEL))),
            name if name.contains("unlit") => Some(atlas.plain(ShadingMode::UNSHADED)),
            name if name.contains("standard") || name.ends_with("lit") => Some(atlas.plain(ShadingMode::PER_PIXEL)),
            _ => None,
        })
    };
    let templates = options.single_materials.each_ref().map(named);
    let unmatched = options
        .single_materials
        .iter()
        .zip(&templates)
        .filter(|(pattern, found)| is_single && !pattern.is_empty() && found.is_none());
    notes.extend(
        unmatched.map(|(pattern, _)| {
            format!("it has no material named {pattern}, so the combined mesh has the default one")
        }),
    );

    let mut made: Vec<((usize, bool), Gd<Material>)> = Vec::new();
    for piece in pieces.iter_mut().filter(|piece| piece.fits_one_tile()) {
        let Some(index) = looks.iter().position(|look| look.material == piece.material) else { continue };
        let outline = piece.material.get_next_pass();
        let key = if is_single { (piece.group as usize, outline.is_some()) } else { (index, false) };
        if made.iter().all(|(own, _)| *own != key) {
            let template = templates[piece.group as usize].as_ref().or(templates[0].as_ref());
            made.push((
                key,
                if is_single { atlas.single_material(template, outline) } else { atlas.material_like(&looks[index]) },
            ));
        }
        atlas.move_uvs(index, &mut piece.uvs, piece.rest.vertices.len());
        if is_single && !looks[index].uses_vertex_colors {
            piece.colors.clear();
        }
        piece.material =
            made.iter().find(|(own, _)| *own == key).map_or(piece.material.clone(), |found| found.1.clone());
    }
}

//! Combines a model's meshes, on a worker, into at most three: static, skinned, and with blend shapes.

mod appearance;
mod atlas;
mod merge;
mod piece;

use godot::classes::base_material_3d::ShadingMode;
use godot::classes::{Material, MeshInstance3D, Skeleton3D};
use godot::prelude::*;
use odori_scene::combine::TargetList;
use odori_scene::format::{CombineMode, CombineOptions, Pattern};

use crate::assets::avatar::{Avatar, OriginalMeshes, describe_material};
use crate::assets::skin::Binds;
use crate::convert::find_all;
use appearance::Appearance;
use atlas::Atlas;
use piece::{Group, Piece};

/// Combines the meshes under `root`, a copy of the model that is not in the tree. Returns a warning for each option
/// that could not be followed.
pub fn combine(root: &Gd<Node>, options: &CombineOptions) -> Vec<String> {
    let avatar = Avatar::of_model(root);
    let original = avatar.as_ref().map(OriginalMeshes::of);
    let first_skeleton = || find_all::<Skeleton3D>(root).into_iter().next();
    let skeleton = avatar.map(|avatar| avatar.skeleton).or_else(first_skeleton);

    let (mut binds, mut notes) = (Binds::default(), Vec::new());
    let mut pieces = take_pieces(root, skeleton.as_ref(), options, &mut binds);
    if options.mode != CombineMode::ByMaterial {
        share_textures(&mut pieces, options, original.as_ref(), &mut notes);
    }
    let skin = binds.to_skin();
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
                instance.set_skin(&skin);
                instance.set_skeleton_path("..");
                skeleton.add_child(&instance);
            }
            None => root.clone().add_child(&instance),
        }
        instance.set_owner(root);
    }
    if let Some(original) = original {
        original.rebind();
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
    for mut instance in find_all::<MeshInstance3D>(root) {
        // The engine writes a name's dots as underscores.
        let name = instance.get_name().to_string();
        if meshes.keeps(&[name.replace('_', "."), name]) {
            let Some(own) = Piece::all_of(&instance, root, skeleton, binds) else { continue };
            pieces.extend(own.into_iter().filter(|piece| materials.keeps(&[piece.material.get_name().to_string()])));
        }
        instance.set_mesh(Gd::null_arg());
        // The skeleton would go on updating an empty node's skin.
        instance.set_skeleton_path("");
        instance.set_skin(Gd::null_arg());
    }
    pieces
}

fn share_textures(
    pieces: &mut [Piece],
    options: &CombineOptions,
    original: Option<&OriginalMeshes>,
    notes: &mut Vec<String>,
) {
    let is_single = options.mode == CombineMode::IntoSingleMesh;
    let is_animated = |material| original.is_some_and(|original| original.is_animated(material));
    let mut appearances: Vec<Appearance> = Vec::new();
    for piece in pieces.iter().filter(|piece| piece.fits_one_tile() && !is_animated(&piece.material)) {
        if appearances.iter().all(|appearance| appearance.material != piece.material) {
            let known = original.and_then(|original| original.description_of(&piece.material)).cloned();
            let description = known.unwrap_or_else(|| describe_material(&piece.material));
            // Alpha blending depends on the draw order, so a blended material keeps its own surface.
            appearances.extend(
                Appearance::of(&piece.material, &description)
                    .filter(|appearance| if is_single { !appearance.is_blended } else { appearance.can_share_maps }),
            );
        }
    }
    let Some(atlas) = Atlas::new(&appearances, is_single) else { return };

    let named = |pattern: &String| {
        let matcher = Pattern::with_escapes(pattern, true);
        let materials = || pieces.iter().map(|piece| piece.material.clone());
        let own = materials().find(|material| !pattern.is_empty() && matcher.matches(&material.get_name().to_string()));
        // Scene files written for Unity name one of its shaders.
        let toon = || {
            appearances
                .iter()
                .map(|appearance| appearance.material.clone())
                .find(|found| found.is_class("ShaderMaterial"))
        };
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
        let Some(index) = appearances.iter().position(|appearance| appearance.material == piece.material) else {
            continue;
        };
        let outline = piece.material.get_next_pass();
        let key = if is_single { (piece.group as usize, outline.is_some()) } else { (index, false) };
        if made.iter().all(|(own, _)| *own != key) {
            let template = templates[piece.group as usize].as_ref().or(templates[0].as_ref());
            made.push((
                key,
                if is_single {
                    atlas.single_material(template, outline, &appearances)
                } else {
                    atlas.material_like(index, &appearances[index])
                },
            ));
        }
        atlas.move_uvs(index, &mut piece.uvs, piece.rest.vertices.len());
        if is_single && !appearances[index].uses_vertex_colors {
            piece.colors.clear();
        }
        piece.material =
            made.iter().find(|(own, _)| *own == key).map_or(piece.material.clone(), |found| found.1.clone());
    }
}

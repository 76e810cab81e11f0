//! Loads a VRM or glTF into a scene that can be instantiated many times.

use std::f32::consts::PI;

use godot::classes::mesh::PrimitiveType;
use godot::classes::{GltfDocument, GltfState, ImporterMesh, ImporterMeshInstance3D, MeshInstance3D, Shader};
use godot::global::Error;
use godot::prelude::*;
use odori_motion::problem::Problem;
use odori_scene::cancel::Cancel;
use odori_scene::model::{self, PreparedModel, Primitive, Vrm, VrmVersion};
use odori_scene::progress;
use odori_scene::source::{Asset, Finder};

use super::compiling::{finder_for_import, with_compiler};
use super::resources::Kept;
use super::toon_materials::{SHADERS, ToonMaterials};
use super::{Model, godot_vrm, images, skins, workers};
use crate::assets::{avatar, surfaces, textures, toon};
use crate::convert::subtree;
use crate::settings;

/// The value of `EditorSceneFormatImporter.IMPORT_GENERATE_TANGENT_ARRAYS`. An export does not have that class.
const GENERATE_TANGENTS: u32 = 8;

/// Loads a model on a worker.
pub fn load(bytes: Vec<u8>, finder: &Finder, asset: &Asset, problems: &mut Vec<Problem>) -> Result<Model, String> {
    progress::stage(0.1);
    let read_beside = |path: &str| finder.read_beside(asset, path);
    let mut import = Import::new(bytes, finder, &read_beside, asset.name(), problems)?;
    progress::stage(0.9);

    let _renderer = workers::lock_renderer(&finder.cancel)?;
    let (root, state) = match import.try_godot_vrm(&finder.cancel)? {
        Some(imported) => imported,
        None => {
            let paths = if wants_toon() { ToonMaterials::shader_paths(&import.model.toons) } else { Vec::new() };
            finder.cancel.wait_for(&SHADERS)?.load(paths, &finder.cancel)?;
            import.built_in(|path| finder.cancel.wait_for(&SHADERS).ok()?.get(path))?
        }
    };
    progress::stage(1.0);
    let root = import.describe(root, &state);
    Model::of_file(root, &asset.address.file_name(), import.model.vrm.is_none(), import.loaded_bytes, &finder.cancel)
}

/// Builds a model's nodes on the calling thread, for the editor's importer. `rename` runs before their paths are stored.
pub fn import(
    bytes: Vec<u8>,
    path: &str,
    rename: fn(&Gd<Node3D>),
    problems: &mut Vec<Problem>,
) -> Result<Gd<Node3D>, String> {
    let read_beside = |_: &str| Err("a VRM must hold its own data".into());
    let mut import = Import::new(bytes, &finder_for_import(), &read_beside, path.into(), problems)?;
    let (root, state) = import.built_in(|path| try_load(path).ok())?;
    rename(&root);
    Ok(import.describe(root, &state))
}

fn wants_toon() -> bool {
    settings::get("loading/toon_shading")
}

/// A model's nodes, and the state that says which part of the file each was made of.
type Imported = (Gd<Node3D>, Gd<GltfState>);

struct Import<'a> {
    model: PreparedModel,
    /// What has been compiled, in the order of the file. The rest is left to Godot.
    images: VarArray,
    meshes: Vec<Option<Vec<Primitive>>>,
    loaded_bytes: u64,
    name: String,
    problems: &'a mut Vec<Problem>,
}

impl<'a> Import<'a> {
    fn new(
        bytes: Vec<u8>,
        finder: &Finder,
        read_beside: &dyn Fn(&str) -> Result<Vec<u8>, String>,
        name: String,
        problems: &'a mut Vec<Problem>,
    ) -> Result<Self, String> {
        let mut model = model::prepare(bytes, &finder.settings.limits, read_beside)?;
        // A user may have registered extensions of their own.
        let is_unknown = |name: &&String| !GltfDocument::get_supported_gltf_extensions().contains(*name);
        if let Some(name) = model.required_extensions.iter().find(is_unknown) {
            return Err(model::unsupported_extension(name));
        }
        problems.extend(model.losses.iter().map(|loss| Problem::error(&name, loss)));
        problems.extend(model.vrm.iter().flat_map(|vrm| &vrm.warnings).map(|text| Problem::warning(&name, text)));
        // godot-vrm shows the thumbnail in its `vrm_meta`.
        let compiled = with_compiler(finder, |compiler| model.compile(godot_vrm::is_used(), compiler))?;
        let loaded_bytes = model.mesh_bytes + compiled.texture_bytes();
        let images = compiled.textures.into_iter().map(|texture| texture.and_then(textures::to_image).to_variant());
        Ok(Self { model, images: images.collect(), meshes: compiled.meshes, loaded_bytes, name, problems })
    }

    /// `None` if godot-vrm is not to be used, or has failed. The only error is cancellation.
    fn try_godot_vrm(&mut self, cancel: &Cancel) -> Result<Option<Imported>, String> {
        let Some(vrm) = self.model.vrm.as_ref().filter(|_| godot_vrm::is_used()) else { return Ok(None) };
        let mut addon = cancel.wait_for(&godot_vrm::ADDON)?;
        addon.load(godot_vrm::resource_paths(vrm.version), cancel)?;
        match self.through_godot_vrm(&addon, vrm) {
            Ok(imported) => Ok(Some(imported)),
            Err(cause) => {
                self.warn(format!("godot-vrm failed, so it is loaded without it: {cause}"));
                Ok(None)
            }
        }
    }

    fn through_godot_vrm(&self, addon: &Kept, vrm: &Vrm) -> Result<Imported, String> {
        let mut state = godot_vrm::new_state(vrm, addon)?;
        let root = self.generate(&self.model.glb_for_godot_vrm(vrm), &mut state, &ToonMaterials::default())?;
        if let Err(cause) = godot_vrm::check_result(&root, &state, &self.model.toons) {
            root.free();
            return Err(cause);
        }
        godot_vrm::restore_position(&root, vrm);
        godot_vrm::prepare_for_packing(&root);
        for (material, toon) in state.get_materials().iter_shared().zip(&self.model.toons) {
            if let Some(toon) = toon {
                toon::godot_vrm::correct(&material, toon);
            }
        }
        Ok((root, state))
    }

    /// This uses up the toon materials' values, so it is the last attempt.
    fn built_in(&mut self, shader: impl Fn(&str) -> Option<Gd<Shader>>) -> Result<Imported, String> {
        let toons = if wants_toon() { std::mem::take(&mut self.model.toons) } else { Vec::new() };
        let materials = ToonMaterials::new(&toons, shader).unwrap_or_else(|path| {
            self.warn(format!("it has plain materials, since {path} does not load"));
            ToonMaterials::default()
        });
        let mut state = GltfState::new_gd();
        let mut root = self.generate(&self.model.glb(), &mut state, &materials)?;
        if self.model.vrm.as_ref().is_some_and(|vrm| vrm.version == VrmVersion::V0) {
            root = rotated_180(root);
        }
        Ok((root, state))
    }

    /// Marks the root as a model's, and gives a VRM its asset.
    fn describe(&mut self, mut root: Gd<Node3D>, state: &Gd<GltfState>) -> Gd<Node3D> {
        root.set_meta(avatar::MODEL_META, &true.to_variant());
        for number in images::undecoded(state) {
            let loss = format!("images[{number}] is left blank: Godot cannot decode it, so it may be damaged");
            self.problems.push(Problem::error(&self.name, loss));
        }
        let Some(vrm) = &self.model.vrm else { return root };
        for warning in avatar::describe(vrm, &self.model.materials, state, &root.clone().upcast()) {
            self.warn(warning);
        }
        root
    }

    fn warn(&mut self, message: String) {
        self.problems.push(Problem::warning(&self.name, message));
    }

    fn generate(&self, glb: &[u8], state: &mut Gd<GltfState>, materials: &ToonMaterials) -> Result<Gd<Node3D>, String> {
        // The default would write the textures into the project when run in the editor.
        state.set_handle_binary_image(GltfState::HANDLE_BINARY_EMBED_AS_UNCOMPRESSED);
        // Makes godot-vrm skip this load, in case the user has registered it for their own loads.
        state.set_additional_data(godot_vrm::PROCESSED, &true.to_variant());
        images::provide(state, &self.images);
        let (mut document, glb) = (GltfDocument::new_gd(), PackedByteArray::from(glb));
        let error = document.append_from_buffer_ex(&glb, "", &*state).flags(GENERATE_TANGENTS).done();
        if error != Error::OK {
            return Err(format!("Godot's glTF importer refused it ({})", error.as_str()));
        }
        for (mesh, primitives) in state.get_meshes().iter_shared().zip(&self.meshes) {
            if let Some((mesh, primitives)) = mesh.get_mesh().zip(primitives.as_ref()) {
                replace_stand_ins(mesh, primitives);
            }
        }
        skins::merge(state);
        materials.apply(state);
        let root = document.generate_scene(&*state).ok_or("Godot's glTF importer made no scene of it")?;
        convert_meshes(&root);
        Ok(root.try_cast().unwrap_or_else(|root| wrapped(&root)))
    }
}

/// Gives a mesh its real surfaces. It keeps the names and the materials that Godot has given it.
fn replace_stand_ins(mut mesh: Gd<ImporterMesh>, primitives: &[Primitive]) {
    let shape_names: Vec<_> = (0..mesh.get_blend_shape_count()).map(|shape| mesh.get_blend_shape_name(shape)).collect();
    let slot = |surface| (mesh.get_surface_name(surface), mesh.get_surface_material(surface));
    let slots: Vec<_> = (0..mesh.get_surface_count()).map(slot).collect();
    mesh.clear();
    for name in &shape_names {
        mesh.add_blend_shape(name);
    }
    for (primitive, (name, material)) in primitives.iter().zip(slots) {
        let (arrays, shapes) = surfaces::arrays(&primitive.geometry, primitive.shapes.iter());
        let surface = mesh.add_surface_ex(PrimitiveType::TRIANGLES, &arrays);
        surface.blend_shapes(&shapes).material(material.as_ref()).name(&name).done();
    }
}

/// Replaces each `ImporterMeshInstance3D` with a `MeshInstance3D`. In the editor, Godot leaves this step to its import
/// pipeline.
fn convert_meshes(root: &Gd<Node>) {
    for mut source in
        subtree(root).into_iter().skip(1).filter_map(|node| node.try_cast::<ImporterMeshInstance3D>().ok())
    {
        let (mut instance, name) = (MeshInstance3D::new_alloc(), source.get_name());
        instance.set_transform(source.get_transform());
        instance.set_mesh(source.get_mesh().and_then(|mesh| mesh.get_mesh()).as_ref());
        instance.set_skin(source.get_skin().as_ref());
        instance.set_skeleton_path(&source.get_skeleton_path());
        instance.set_layer_mask(source.get_layer_mask());
        source.replace_by(&instance);
        instance.set_name(&name);
        source.free();
    }
}

/// Rotates a model by 180 degrees inside a new root, so that setting the root's transform does not undo the rotation.
fn rotated_180(mut model: Gd<Node3D>) -> Gd<Node3D> {
    model.set_name("Model");
    model.rotate_y(PI);
    wrapped(&model.upcast())
}

fn wrapped(node: &Gd<Node>) -> Gd<Node3D> {
    let mut root = Node3D::new_alloc();
    root.add_child(node);
    for mut node in subtree(node) {
        node.set_owner(&root);
    }
    root
}

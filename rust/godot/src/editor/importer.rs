//! Imports `.vrm`, `.pmx`, `.pmd` and `.x` files as scenes.

use std::sync::Mutex;

use godot::classes::{EditorInterface, EditorPlugin, IEditorSceneFormatImporter};
use godot::prelude::*;
use odori_motion::problem::Problem;
use odori_motion::threads::lock;
use odori_scene::source::{MMD_EXTENSIONS, has_extension};

use super::pipeline;
use crate::assets::files::read_file;
use crate::assets::loading;
use crate::convert::alive;
use crate::problems;

static REGISTERED: Mutex<Option<InstanceId>> = Mutex::new(None);

/// In a project that is opened for the first time, an extension's editor plugin starts only after the scan has chosen
/// which files to import. So the importer is registered with the library, through a plugin that exists just for that.
pub fn register() {
    let (importer, mut plugin) = (OdoriVrmImporter::new_gd(), EditorPlugin::new_alloc());
    *lock(&REGISTERED) = Some(importer.instance_id());
    plugin.add_scene_format_importer_plugin(&importer);
    plugin.free();
}

pub fn unregister() {
    if let Some(importer) = alive::<OdoriVrmImporter>(lock(&REGISTERED).take()) {
        let mut plugin = EditorPlugin::new_alloc();
        plugin.remove_scene_format_importer_plugin(&importer);
        plugin.free();
    }
}

/// An editor that was open before the addon came has passed over its models, and only a full scan returns to them.
pub fn find_overlooked_files() {
    let Some(mut files) = EditorInterface::singleton().get_resource_filesystem() else { return };
    if !files.is_scanning() && files.get_filesystem().is_some_and(|root| root.get_subdir_count() > 0) {
        files.call_deferred("scan", &[]);
    }
}

#[derive(GodotClass)]
#[class(base = EditorSceneFormatImporter, init, tool, internal)]
struct OdoriVrmImporter;

#[godot_api]
impl IEditorSceneFormatImporter for OdoriVrmImporter {
    /// The editor takes the first importer that claims a file, and this one is registered before godot-vrm's.
    fn get_extensions(&self) -> PackedStringArray {
        let vrm = (!loading::is_godot_vrm_enabled()).then_some("vrm");
        MMD_EXTENSIONS.into_iter().chain(vrm).map(GString::from).collect()
    }

    fn import_scene(&mut self, path: GString, _flags: u32, options: VarDictionary) -> Option<Gd<Object>> {
        let (name, mut found) = (path.to_string(), Vec::new());
        let root = read_file(&path).and_then(|bytes| match has_extension(&name, &MMD_EXTENSIONS) {
            true => loading::import_mmd(bytes.as_slice(), &name, &mut found),
            false => loading::import(bytes.to_vec(), &name, pipeline::hide_name_hints, &mut found),
        });
        let root = root.map_err(|cause| found.push(Problem::error(&name, cause))).ok();
        problems::log(&found);
        let mut root = root?;
        pipeline::keep_scale_on_root(&mut root, &options);
        Some(root.upcast())
    }
}

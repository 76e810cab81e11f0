//! Makes motion files resources, so that `load()`, the file dock and exports all take them as they are.

use std::sync::Mutex;

use godot::classes::{IResourceFormatLoader, ResourceLoader};
use godot::prelude::*;
use odori_motion::threads::lock;
use odori_scene::source::{Kind, has_extension};

use crate::assets::motion::DanceMotion;
use crate::convert::alive;

static REGISTERED: Mutex<Option<InstanceId>> = Mutex::new(None);

pub fn register() {
    let loader = OdoriMotionLoader::new_gd();
    *lock(&REGISTERED) = Some(loader.instance_id());
    ResourceLoader::singleton().add_resource_format_loader(&loader);
}

pub fn unregister() {
    if let Some(loader) = alive::<OdoriMotionLoader>(lock(&REGISTERED).take()) {
        ResourceLoader::singleton().remove_resource_format_loader(&loader);
    }
}

#[derive(GodotClass)]
#[class(base = ResourceFormatLoader, init, tool, internal)]
struct OdoriMotionLoader;

#[godot_api]
impl IResourceFormatLoader for OdoriMotionLoader {
    fn get_recognized_extensions(&self) -> PackedStringArray {
        Kind::Motion.extensions().iter().map(|&extension| GString::from(extension)).collect()
    }

    fn handles_type(&self, name: StringName) -> bool {
        name == "DanceMotion" || name == "Resource"
    }

    fn get_resource_type(&self, path: GString) -> GString {
        if has_extension(&path.to_string(), Kind::Motion.extensions()) { "DanceMotion".into() } else { GString::new() }
    }

    fn load(&self, path: GString, _original_path: GString, _use_sub_threads: bool, _cache_mode: i32) -> Variant {
        DanceMotion::logged(DanceMotion::from_file(&path, &Variant::nil())).to_variant()
    }
}

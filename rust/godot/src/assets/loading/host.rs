//! The project's files and registered resources, as the scene crate asks for them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;

use godot::classes::file_access::ModeFlags;
use godot::classes::{DirAccess, FileAccess, Json, ProjectSettings};
use godot::prelude::*;
use odori_motion::threads::lock;
use odori_scene::source::{Host, Kind, MMD_EXTENSIONS, Registered, has_extension};

use super::godot_vrm;
use super::shared::Shared;
use crate::assets::files::{is_loadable, path_of_uid, read_file};

/// The resource is held so that its instance id stays valid.
type Registration = (Registered, Option<Shared<Resource>>);

static RESOURCES: Mutex<BTreeMap<String, Registration>> = Mutex::new(BTreeMap::new());

/// `null` removes the name.
pub fn register_resource(name: &str, value: &Variant) -> Result<(), String> {
    let text = |text: GString| Registered::Bytes(text.to_string().into_bytes().into());
    let registration = match value.get_type() {
        VariantType::NIL => None,
        VariantType::STRING | VariantType::STRING_NAME => Some((Registered::Path(value.to_string()), None)),
        VariantType::PACKED_BYTE_ARRAY => {
            Some((Registered::Bytes(value.to::<PackedByteArray>().as_slice().into()), None))
        }
        _ => {
            let resource =
                value.try_to::<Gd<Resource>>().map_err(|_| "expected a Resource, a path or a PackedByteArray")?;
            Some(match resource.try_cast::<Json>() {
                Ok(json) => (text(Json::stringify_ex(&json.get_data()).sort_keys(false).done()), None),
                Err(resource) => (Registered::Object(resource.instance_id().to_i64()), Some(Shared::new(resource))),
            })
        }
    };
    let name = name.trim().to_lowercase();
    let replaced = match registration {
        Some(registration) => lock(&RESOURCES).insert(name, registration),
        None => lock(&RESOURCES).remove(&name),
    };
    drop(replaced);
    Ok(())
}

pub fn forget_resources() {
    let resources = std::mem::take(&mut *lock(&RESOURCES));
    drop(resources);
}

pub struct Project {
    user_folder: PathBuf,
    folder: Option<PathBuf>,
}

impl Project {
    pub fn new() -> Self {
        let real = |path| PathBuf::from(ProjectSettings::singleton().globalize_path(path).to_string());
        let folder =
            Some(real("res://")).filter(|folder| folder.is_absolute() && folder.join("project.godot").is_file());
        Self { user_folder: real("user://"), folder }
    }
}

fn res(path: &str) -> GString {
    GString::from(&format!("res://{}", path.replace('\0', "\u{FFFD}")))
}

impl Host for Project {
    fn user_folder(&self) -> PathBuf {
        self.user_folder.clone()
    }

    fn project_folder(&self) -> Option<PathBuf> {
        self.folder.clone()
    }

    fn list(&self, folder: &str) -> Option<Vec<String>> {
        let access = DirAccess::open(&res(folder))?;
        let names = [access.get_files(), access.get_directories()];
        // An export has only a `.import` or `.remap` file in place of an imported file.
        let own_name =
            |name: &GString| name.to_string().trim_end_matches(".import").trim_end_matches(".remap").to_owned();
        let mut names: Vec<_> = names.iter().flat_map(PackedStringArray::as_slice).map(own_name).collect();
        names.sort();
        names.dedup();
        Some(names)
    }

    fn stat(&self, path: &str) -> Option<(u64, u64)> {
        let file = FileAccess::open(&res(path), ModeFlags::READ)?;
        Some((file.get_length(), FileAccess::get_modified_time(&res(path))))
    }

    fn read(&self, path: &str) -> Result<Vec<u8>, String> {
        read_file(&res(path)).map(|bytes| bytes.to_vec())
    }

    fn is_resource(&self, path: &str) -> bool {
        // Motions bypass the resource loader, so that a change on disk is noticed. So do the avatars that Odori itself
        // imports, so that the settings of the moment apply and their problems are reported.
        let is_own_import =
            has_extension(path, &MMD_EXTENSIONS) || (has_extension(path, &["vrm"]) && !godot_vrm::is_plugin_enabled());
        let is_read_directly =
            has_extension(path, Kind::Motion.extensions()) || (is_own_import && FileAccess::file_exists(&res(path)));
        !is_read_directly && is_loadable(&res(path).to_string())
    }

    fn path_of_uid(&self, uid: &str) -> Option<String> {
        path_of_uid(uid)
    }

    fn registered(&self, name: &str) -> Option<Registered> {
        lock(&RESOURCES).get(&name.to_lowercase()).map(|registration| registration.0.clone())
    }
}

//! The project settings under `odori/`. They are read when a load starts, so a script may change them at run time.

use std::path::PathBuf;
use std::time::Duration;

use godot::classes::{Os, ProjectSettings, RenderingServer};
use godot::prelude::*;
use odori_scene::limits::{Limits, MEGABYTE};
use odori_scene::source::Settings;
use odori_scene::texture::{Compression, TextureSettings};
use odori_scene::web::WebSettings;

/// The feature tag of an Android export that has no INTERNET permission.
pub const NO_INTERNET: &str = "odori_no_internet";

fn defaults() -> Vec<(&'static str, Variant)> {
    let (limits, web) = (Limits::default(), WebSettings::default());
    let megabytes = |bytes: u64| ((bytes / MEGABYTE) as i64).to_variant();
    let count = |count: usize| (count as i64).to_variant();
    vec![
        ("loading/sequential", false.to_variant()),
        ("loading/resource_folder", "res://resources".to_variant()),
        ("loading/use_godot_vrm", true.to_variant()),
        ("loading/toon_shading", true.to_variant()),
        ("loading/compress_textures", false.to_variant()),
        ("loading/compress_textures.android", true.to_variant()),
        ("loading/max_texture_size", count(0)),
        ("loading/cache_folder", "user://odori/models".to_variant()),
        ("loading/cache_size_mb", count(512)),
        ("web/enabled", web.enabled.to_variant()),
        ("web/allowed_hosts", PackedStringArray::new().to_variant()),
        ("web/timeout", web.timeout.as_secs_f64().to_variant()),
        ("web/cache_folder", "user://odori/downloads".to_variant()),
        ("web/cache_size_mb", megabytes(web.cache_bytes)),
        ("limits/download_size_mb", megabytes(limits.download_bytes)),
        ("limits/inflated_size_mb", megabytes(limits.inflated_bytes)),
        ("limits/texture_size", count(limits.texture_size)),
        ("limits/json_size_mb", megabytes(limits.json_bytes)),
        ("limits/json_depth", count(limits.json_depth)),
        ("limits/dancers", count(limits.dancers)),
    ]
}

pub fn register() {
    let mut project = ProjectSettings::singleton();
    for (name, default) in defaults() {
        let name = format!("odori/{name}");
        if !project.has_setting(&name) {
            project.set_setting(&name, &default);
        }
        project.set_initial_value(&name, &default);
        project.set_as_basic(&name, true);
        let info = vdict! { "name" => name, "type" => default.get_type().ord() };
        project.add_property_info(&info);
    }
}

/// Reads a setting under `odori/`. One that is missing or has the wrong type gives its default.
pub fn get<T: FromGodot + Default>(name: &str) -> T {
    let (project, path) = (ProjectSettings::singleton(), format!("odori/{name}"));
    let value = project.has_setting(&path).then(|| project.get_setting_with_override(&path));
    let default = || defaults().into_iter().find(|setting| setting.0 == name)?.1.try_to_relaxed().ok();
    value.and_then(|value| value.try_to_relaxed().ok()).or_else(default).unwrap_or_default()
}

fn bytes(name: &str) -> u64 {
    (get::<f64>(name) * MEGABYTE as f64) as u64
}

pub fn limits() -> Limits {
    let count = |name| get::<f64>(name) as usize;
    Limits {
        download_bytes: bytes("limits/download_size_mb"),
        inflated_bytes: bytes("limits/inflated_size_mb"),
        texture_size: count("limits/texture_size"),
        json_bytes: bytes("limits/json_size_mb"),
        json_depth: count("limits/json_depth"),
        dancers: count("limits/dancers"),
    }
}

fn folder(name: &str) -> PathBuf {
    ProjectSettings::singleton().globalize_path(&get::<GString>(name)).to_string().into()
}

pub fn textures() -> TextureSettings {
    TextureSettings {
        compression: if get("loading/compress_textures") { device_compression() } else { None },
        max_size: size_cap(get("loading/max_texture_size")),
    }
}

/// The settings that an export with these feature tags will have.
pub fn textures_for_export(features: &PackedStringArray) -> TextureSettings {
    let project = ProjectSettings::singleton();
    let setting =
        |name: &str| project.get_setting_with_override_and_custom_features(&format!("odori/{name}"), features);
    let compression = if features.contains("mobile") { Compression::Etc2 } else { Compression::Bc };
    TextureSettings {
        compression: setting("loading/compress_textures").booleanize().then_some(compression),
        max_size: size_cap(setting("loading/max_texture_size").try_to_relaxed().unwrap_or_default()),
    }
}

fn size_cap(setting: f64) -> Option<u32> {
    Some(setting as u32).filter(|&size| size > 0)
}

/// Every mobile GPU has ETC2. Some also report BC, which their drivers may only emulate.
fn device_compression() -> Option<Compression> {
    let has = |feature: &str| RenderingServer::singleton().has_os_feature(feature);
    if Os::singleton().has_feature("mobile") {
        Some(Compression::Etc2)
    } else if has("s3tc") {
        Some(Compression::Bc)
    } else {
        has("etc2").then_some(Compression::Etc2)
    }
}

pub fn for_load(zip_password: &GString) -> Settings {
    Settings {
        limits: limits(),
        web: WebSettings {
            enabled: get("web/enabled"),
            allowed_hosts: get::<PackedStringArray>("web/allowed_hosts")
                .as_slice()
                .iter()
                .map(GString::to_string)
                .collect(),
            timeout: Duration::try_from_secs_f64(get::<f64>("web/timeout").clamp(0.05, 3600.0)).unwrap_or_default(),
            cache_folder: folder("web/cache_folder"),
            cache_bytes: bytes("web/cache_size_mb"),
            lacks_permission: Os::singleton().has_feature(NO_INTERNET),
        },
        textures: textures(),
        compiled_folder: folder("loading/cache_folder"),
        compiled_bytes: if get::<GString>("loading/cache_folder").is_empty() {
            0
        } else {
            bytes("loading/cache_size_mb")
        },
        resource_folder: get::<GString>("loading/resource_folder").to_string(),
        zip_password: zip_password.to_string(),
        sequential: get("loading/sequential"),
    }
}

/// The mask of the physics layer named `foot IK target`, as in AnimLite, or else of the first layer.
pub fn default_ground_mask() -> u32 {
    layer_mask("3d_physics", "foot IK target").unwrap_or(1)
}

/// The mask of the render layer that a visitor's own camera leaves out: the one named `third person`, or else the last.
pub fn third_person_mask() -> u32 {
    layer_mask("3d_render", "third person").unwrap_or(1 << 19)
}

fn layer_mask(kind: &str, name: &str) -> Option<u32> {
    let project = ProjectSettings::singleton();
    let is_named =
        |layer: &u32| project.get_setting(&format!("layer_names/{kind}/layer_{}", layer + 1)).to_string() == name;
    (0..32).find(is_named).map(|layer| 1 << layer)
}

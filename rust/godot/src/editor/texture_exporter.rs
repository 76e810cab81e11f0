//! Compresses the textures of imported models as they are exported. An import keeps them raw, since it serves every
//! platform.

use std::collections::BTreeMap;

use godot::classes::base_material_3d::TextureFilter;
use godot::classes::image::Format;
use godot::classes::{BaseMaterial3D, EditorExportPlatform, IEditorExportPlugin, Material, MeshInstance3D, Texture2D};
use godot::prelude::*;
use odori_scene::source::{MMD_EXTENSIONS, has_extension};
use odori_scene::texture::{Texture, TextureSettings, Usage};

use crate::assets::materials::{passes, textures_of};
use crate::assets::textures;
use crate::convert::find_all;
use crate::settings;

#[derive(GodotClass)]
#[class(base = EditorExportPlugin, init, tool, internal)]
pub struct OdoriTextureExporter {
    settings: TextureSettings,
}

#[godot_api]
impl IEditorExportPlugin for OdoriTextureExporter {
    /// Godot 4.6 tells its caches of customised scenes apart by the plugins' names, and ignores their hashes.
    fn get_name(&self) -> GString {
        GString::from(&format!("Textures (Odori) {:?}", self.settings))
    }

    fn get_customization_configuration_hash(&self) -> u64 {
        self.get_name().hash_u32().into()
    }

    fn supports_platform(&self, _platform: Option<Gd<EditorExportPlatform>>) -> bool {
        true
    }

    #[func(gd_self)]
    fn begin_customize_scenes(
        mut this: Gd<Self>,
        _platform: Option<Gd<EditorExportPlatform>>,
        features: PackedStringArray,
    ) -> bool {
        let settings = settings::textures_for_export(&features);
        this.bind_mut().settings = settings;
        settings != TextureSettings::default()
    }

    fn customize_scene(&mut self, scene: Gd<Node>, path: GString) -> Option<Gd<Node>> {
        // Any other scene shares its models' textures with the editor.
        let path = path.to_string();
        if !has_extension(&path, &["vrm"]) && !has_extension(&path, &MMD_EXTENSIONS) {
            return None;
        }
        // A headless editor ignores a texture's new image, so the materials are given new textures.
        for Stored { texture, usage, slots } in stored_textures(&scene).into_values() {
            let Some(compiled) = compile(&texture, usage, self.settings) else { continue };
            for (mut pass, property) in slots {
                pass.set(&property, &compiled.to_variant());
            }
        }
        Some(scene)
    }

    /// This is never called, since the plugin does not ask to customise resources.
    fn customize_resource(&mut self, _resource: Gd<Resource>, _path: GString) -> Option<Gd<Resource>> {
        None
    }
}

/// A texture that is stored in a model's own scene.
struct Stored {
    texture: Gd<Texture2D>,
    usage: Usage,
    /// Each pass that shows it, with the name of the property.
    slots: Vec<(Gd<Material>, String)>,
}

fn stored_textures(scene: &Gd<Node>) -> BTreeMap<InstanceId, Stored> {
    let mut found = BTreeMap::new();
    for instance in find_all::<MeshInstance3D>(scene) {
        // A material that has a file of its own is shared with the editor.
        let own_passes = |surface| passes(instance.get_active_material(surface)).take_while(|pass| pass.is_built_in());
        for pass in (0..instance.get_surface_override_material_count()).flat_map(own_passes) {
            for (property, texture) in textures_of(&pass).into_iter().filter(|(_, texture)| texture.is_built_in()) {
                let usage = usage_of(&pass, &property);
                let stored = found.entry(texture.instance_id()).or_insert(Stored { texture, usage, slots: Vec::new() });
                stored.usage = stored.usage.max(usage);
                stored.slots.push((pass.clone(), property));
            }
        }
    }
    found
}

fn compile(texture: &Gd<Texture2D>, usage: Usage, settings: TextureSettings) -> Option<Gd<Texture2D>> {
    // A table of UV morphs holds floats.
    let image = texture.get_image().filter(|image| !image.is_compressed() && image.get_format() != Format::RGBAF)?;
    textures::upload(Texture::new(textures::pixels_of(image.duplicate_resource())?, usage, settings))
}

fn usage_of(pass: &Gd<Material>, property: &str) -> Usage {
    match property.trim_start_matches("shader_parameter/") {
        _ if has_nearest_filter(pass) => Usage::Exact,
        "toon_texture" => Usage::Exact,
        "normal_texture" | "_BumpMap" => Usage::Normals,
        "base_texture" | "albedo_texture" | "_MainTex" => Usage::Color,
        _ => Usage::Opaque,
    }
}

fn has_nearest_filter(pass: &Gd<Material>) -> bool {
    match pass.clone().try_cast::<BaseMaterial3D>() {
        Ok(standard) => {
            matches!(standard.get_texture_filter(), TextureFilter::NEAREST | TextureFilter::NEAREST_WITH_MIPMAPS)
        }
        Err(_) => pass.get("shader_parameter/nearest_filter").booleanize(),
    }
}

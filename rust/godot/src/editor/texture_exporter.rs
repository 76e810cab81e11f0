//! Compresses the textures of imported models as they are exported. An import keeps them raw, since it serves every
//! platform.

use std::collections::BTreeMap;

use godot::classes::base_material_3d::TextureFilter;
use godot::classes::image::Format;
use godot::classes::{
    BaseMaterial3D, EditorExportPlatform, IEditorExportPlugin, ImageTexture, Material, MeshInstance3D,
};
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
        for (mut texture, usage) in usages(&scene).into_values() {
            // A table of UV morphs holds floats.
            let image =
                texture.get_image().filter(|image| !image.is_compressed() && image.get_format() != Format::RGBAF);
            let pixels = image.and_then(|image| textures::pixels_of(image.duplicate_resource()));
            if let Some(image) =
                pixels.and_then(|pixels| textures::to_image(Texture::new(pixels, usage, self.settings)))
            {
                texture.set_image(&image);
            }
        }
        Some(scene)
    }

    /// This is never called, since the plugin does not ask to customise resources.
    fn customize_resource(&mut self, _resource: Gd<Resource>, _path: GString) -> Option<Gd<Resource>> {
        None
    }
}

/// The textures that are stored in a model's own scene, each with what it is for.
fn usages(scene: &Gd<Node>) -> BTreeMap<InstanceId, (Gd<ImageTexture>, Usage)> {
    let mut found = BTreeMap::new();
    for instance in find_all::<MeshInstance3D>(scene) {
        let surfaces = 0..instance.get_surface_override_material_count();
        for pass in surfaces.flat_map(|surface| passes(instance.get_active_material(surface))) {
            for (property, texture) in textures_of(&pass) {
                let Some(texture) = texture.try_cast::<ImageTexture>().ok().filter(|it| it.is_built_in()) else {
                    continue;
                };
                let usage = usage_of(&pass, &property);
                let known = found.entry(texture.instance_id()).or_insert((texture, usage));
                known.1 = known.1.max(usage);
            }
        }
    }
    found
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

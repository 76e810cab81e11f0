//! Turns a file's MToon values into engine materials.

use glam::Vec3;
use godot::classes::{Material, Shader, ShaderMaterial, Texture2D};
use godot::prelude::*;
use odori_motion::avatar::AlphaMode;
use odori_scene::model::{OutlineWidth, Texture, Toon, UvTransform};

use crate::convert::srgb_color;

/// Puts the ten places of the materials that write depth before the ten of those that do not.
const DEPTH_WRITING_PRIORITY: i32 = -19;

/// `shaders` match `shader_paths`, and `textures` are the file's.
pub fn material(
    name: &GString,
    toon: &Toon,
    shaders: &[Gd<Shader>],
    textures: &[Option<Gd<Texture2D>>],
) -> Gd<Material> {
    let mut next_pass = None;
    for (index, shader) in shaders.iter().enumerate().rev() {
        let mut material = ShaderMaterial::new_gd();
        material.set_name(name);
        material.set_shader(shader);
        material.set_next_pass(next_pass.as_ref());
        if toon.alpha == AlphaMode::Blend {
            material
                .set_render_priority(toon.queue_offset + if toon.writes_depth { DEPTH_WRITING_PRIORITY } else { 0 });
        }
        let mut pass = Pass { material, textures, main_transform: main_transform(toon) };
        pass.set_surface(toon);
        if index > 0 {
            pass.set_outline(toon);
        }
        next_pass = Some(pass.material.upcast::<Material>());
    }
    next_pass.unwrap_or_else(|| ShaderMaterial::new_gd().upcast())
}

pub(super) fn main_transform(toon: &Toon) -> UvTransform {
    toon.main_texture().map(|texture| texture.transform).unwrap_or_default()
}

pub(super) fn scale_and_offset(UvTransform { scale, offset, .. }: UvTransform) -> Vector4 {
    Vector4::new(scale.x, scale.y, offset.x, offset.y)
}

pub(super) fn rgb(linear: Vec3) -> Color {
    srgb_color(linear.extend(1.0))
}

struct Pass<'a> {
    material: Gd<ShaderMaterial>,
    textures: &'a [Option<Gd<Texture2D>>],
    main_transform: UvTransform,
}

impl Pass<'_> {
    fn set_surface(&mut self, toon: &Toon) {
        self.set("base_color", srgb_color(toon.base));
        self.set_texture("base", toon.base_texture);
        self.set("alpha_cutoff", toon.alpha_cutoff);
        self.set("unlit", toon.is_unlit);

        self.set("shade_color", rgb(toon.shade));
        self.set_texture("shade", toon.shade_texture);
        self.set("shading_shift", toon.shift);
        let has_shift = self.set_texture("shading_shift", toon.shift_texture);
        self.set("shading_shift_texture_scale", if has_shift { toon.shift_texture_scale } else { 0.0 });
        self.set("shading_toony", toon.toony);
        self.set("gi_equalization", toon.gi_equalization);
        let has_normals = self.set_texture("normal", toon.normal_texture);
        self.set("normal_scale", if has_normals { toon.normal_scale } else { 0.0 });

        self.set("emission_color", rgb(toon.emission));
        self.set("emission_strength", toon.emission_strength);
        self.set_texture("emission", toon.emission_texture);
        // A matcap is not sampled by UV, so it takes no transform.
        let matcap = toon.matcap_texture.map(|texture| Texture { transform: self.main_transform, ..texture });
        let has_matcap = self.set_texture("matcap", matcap);
        self.set("matcap_color", rgb(if has_matcap { toon.matcap } else { Vec3::ZERO }));
        self.set("rim_color", rgb(toon.rim));
        self.set_texture("rim", toon.rim_texture);
        self.set("rim_lighting_mix", toon.rim_lighting_mix);
        self.set("rim_power", toon.rim_power);
        self.set("rim_lift", toon.rim_lift);
        // Expressions read every value from the surface's pass.
        self.set("outline_color", rgb(toon.outline.map_or(Vec3::ZERO, |outline| outline.color)));

        let sampler = toon.main_texture().map(|texture| texture.sampler).unwrap_or_default();
        self.set("uv_transform", scale_and_offset(self.main_transform));
        self.set("uv_rotation", self.main_transform.rotation);
        self.set("uv_wrap", Vector2i::from_array(sampler.wrap.map(|wrap| wrap as i32)));
        self.set("nearest_filter", sampler.is_nearest);
        self.set("uv_scroll", Vector2::new(toon.uv_scroll.x, toon.uv_scroll.y));
        self.set("uv_spin", toon.uv_spin);
        self.set("uv_time", 0.0);
        self.set_texture("uv_mask", toon.uv_mask);
        self.set("red_masks", toon.has_red_masks);
    }

    fn set_outline(&mut self, toon: &Toon) {
        let Some(outline) = toon.outline else { return };
        let (OutlineWidth::Metres(width) | OutlineWidth::Screen(width)) = outline.width;
        self.set("outline_width", width);
        self.set("outline_on_screen", matches!(outline.width, OutlineWidth::Screen(_)));
        self.set("outline_lighting_mix", outline.lighting_mix);
        self.set_texture("outline_width", outline.width_texture);
    }

    fn set(&mut self, name: &str, value: impl ToGodot) {
        self.material.set_shader_parameter(name, &value.to_variant());
    }

    /// Returns whether there is such a texture.
    fn set_texture(&mut self, stem: &str, texture: Option<Texture>) -> bool {
        let Some((texture, image)) = texture.and_then(|it| Some((it, self.textures.get(it.index)?.clone()?))) else {
            return false;
        };
        self.set(&format!("{stem}_texture"), image);
        if texture.transform != self.main_transform {
            let [x, y, offset] = texture.transform.after(self.main_transform).to_cols_array_2d();
            let column = |[x, y]: [f32; 2], z: f32| Vector3::new(x, y, z);
            self.set(&format!("{stem}_uv"), Basis::from_cols(column(x, 0.0), column(y, 0.0), column(offset, 1.0)));
        }
        true
    }
}

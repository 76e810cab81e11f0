//! The sky, floor and key light that a scene's `Look` asks for.

use godot::classes::base_material_3d::{TextureParam, Transparency};
use godot::classes::directional_light_3d::{ShadowMode, SkyMode};
use godot::classes::environment::{AmbientSource, BgMode, GlowBlendMode, ReflectionSource};
use godot::classes::geometry_instance_3d::ShadowCastingSetting;
use godot::classes::gradient_texture_2d::Fill;
use godot::classes::light_3d::Param;
use godot::classes::sky::RadianceSize;
use godot::classes::{
    DirectionalLight3D, Environment, Gradient, GradientTexture2D, MeshInstance3D, PlaneMesh, ProceduralSkyMaterial,
    Sky, StandardMaterial3D, WorldEnvironment,
};
use godot::prelude::*;
use odori_scene::format::{Backdrop, Look, Rgb};

use crate::convert::{ToEngine, alive, is_compatibility};

const FLOOR_WIDTH: f32 = 30.0;
/// The floor lies this far under a stage's own, so that the two do not flicker.
const FLOOR_DEPTH: f32 = 0.004;
const SHADOW_REACH: f32 = 20.0;
/// godot-vrm's shader shows about four fifths of the light that reaches it, and on Compatibility two thirds.
const GODOT_VRM_GAIN: f32 = 1.2;
const GODOT_VRM_COMPATIBILITY_GAIN: f32 = 1.45;

/// Whose shader the dancers have, which decides how much light they need.
#[derive(Clone, Copy, PartialEq)]
pub enum Shading {
    Toon,
    GodotVrm,
    /// Every dancer is one of MMD's models, which take no ambient light.
    Mmd,
}

/// What the key light gives, whether it is the look's own or follows a motion's light keys.
#[derive(Clone, Copy, PartialEq)]
pub struct KeyLight {
    pub energy: f32,
    has_shadows: bool,
}

#[derive(Clone)]
pub struct LookRig {
    pub root: InstanceId,
    light: InstanceId,
    pub floor: InstanceId,
    environment: Gd<Environment>,
    sky: Gd<ProceduralSkyMaterial>,
    pub floor_material: Gd<StandardMaterial3D>,
}

impl Shading {
    fn gain(self) -> f32 {
        match self {
            Self::GodotVrm if is_compatibility() => GODOT_VRM_COMPATIBILITY_GAIN,
            Self::GodotVrm => GODOT_VRM_GAIN,
            Self::Toon | Self::Mmd => 1.0,
        }
    }
}

impl KeyLight {
    pub fn of(look: &Look, shading: Shading) -> Self {
        let energy = look.light_energy + if shading == Shading::Mmd { look.ambient_energy } else { 0.0 };
        // Compatibility draws a light with shadows too brightly on every material but Odori's own.
        Self { energy: energy * shading.gain(), has_shadows: look.has_shadows && !is_compatibility() }
    }

    pub fn apply(self, light: &mut DirectionalLight3D) {
        light.set_param(Param::ENERGY, self.energy);
        light.set_param(Param::SPECULAR, 0.1);
        light.set_param(Param::SHADOW_MAX_DISTANCE, SHADOW_REACH);
        light.set_shadow_mode(ShadowMode::ORTHOGONAL);
        light.set_sky_mode(SkyMode::LIGHT_ONLY);
        light.set_shadow(self.has_shadows);
    }
}

impl LookRig {
    /// Returns the rig with its root node, which is not in the tree.
    pub fn new() -> (Self, Gd<Node3D>) {
        let sky = ProceduralSkyMaterial::new_gd();
        let environment = new_environment(&sky);
        let mut world = WorldEnvironment::new_alloc();
        world.set_environment(&environment);
        let (light, floor_material) = (DirectionalLight3D::new_alloc(), new_floor_material());
        let floor = new_floor(&floor_material);

        let mut root = Node3D::new_alloc();
        root.set_name("Look");
        let children: [(Gd<Node>, _); 3] =
            [(world.upcast(), "Environment"), (light.clone().upcast(), "KeyLight"), (floor.clone().upcast(), "Floor")];
        for (mut child, name) in children {
            child.set_name(name);
            root.add_child(&child);
        }
        let (light, floor) = (light.instance_id(), floor.instance_id());
        (Self { root: root.instance_id(), light, floor, environment, sky, floor_material }, root)
    }

    /// A motion's light keys take the place of the key light. This may run scripts.
    pub fn show(&mut self, look: &Look, shading: Shading, has_light_keys: bool) {
        self.show_backdrop(look);
        self.environment.set_ambient_light_color(color(look.ambient_color));
        self.environment.set_ambient_light_energy(look.ambient_energy * shading.gain());
        self.environment.set_glow_enabled(look.bloom > 0.0);
        self.environment.set_glow_intensity(look.bloom);
        self.environment.set_glow_bloom(0.25 * look.bloom);
        self.floor_material.set_albedo(color(look.floor_color));
        if let Some(mut floor) = alive::<Node3D>(self.floor) {
            floor.set_visible(look.has_floor);
        }
        if let Some(mut light) = alive::<DirectionalLight3D>(self.light) {
            KeyLight::of(look, shading).apply(&mut light);
            light.set_color(color(look.light_color));
            light.set_quaternion(look.light_rotation().engine());
            light.set_visible(!has_light_keys);
        }
    }

    fn show_backdrop(&mut self, look: &Look) {
        self.environment.set_background(if look.backdrop == Backdrop::Sky { BgMode::SKY } else { BgMode::COLOR });
        self.environment.set_bg_color(match look.backdrop {
            Backdrop::Transparent => Color::TRANSPARENT_BLACK,
            _ => color(look.backdrop_color),
        });
        // Any change draws the sky's radiance again.
        let (top, horizon) = (color(look.sky_color), color(look.horizon_color));
        if (self.sky.get_sky_top_color(), self.sky.get_sky_horizon_color()) != (top, horizon) {
            self.sky.set_sky_top_color(top);
            self.sky.set_sky_horizon_color(horizon);
            self.sky.set_ground_horizon_color(horizon);
            self.sky.set_ground_bottom_color(horizon);
        }
    }
}

fn new_environment(sky_material: &Gd<ProceduralSkyMaterial>) -> Gd<Environment> {
    let mut sky = Sky::new_gd();
    sky.set_material(sky_material);
    sky.set_radiance_size(RadianceSize::SIZE_32);
    let mut environment = Environment::new_gd();
    environment.set_sky(&sky);
    environment.set_ambient_source(AmbientSource::COLOR);
    environment.set_reflection_source(ReflectionSource::DISABLED);
    environment.set_glow_blend_mode(GlowBlendMode::SCREEN);
    environment.set_glow_hdr_bleed_threshold(0.7);
    environment
}

/// A bright disc to dance on, and around it a floor that fades out, so that it has no edge against any backdrop.
fn new_floor_material() -> Gd<StandardMaterial3D> {
    // Each has a share of the radius, a brightness and an alpha.
    const STOPS: [(f32, f32, f32); 5] =
        [(0.235, 1.0, 1.0), (0.24, 0.9, 1.0), (0.4, 0.92, 0.75), (0.65, 1.0, 0.3), (1.0, 1.0, 0.0)];
    const TEXELS: i32 = 512;
    let mut gradient = Gradient::new_gd();
    gradient.set_offsets(&STOPS.map(|stop| stop.0).into());
    gradient.set_colors(&STOPS.map(|(_, grey, alpha)| Color::from_rgba(grey, grey, grey, alpha)).into());
    let mut texture = GradientTexture2D::new_gd();
    texture.set_width(TEXELS);
    texture.set_height(TEXELS);
    texture.set_gradient(&gradient);
    texture.set_fill(Fill::RADIAL);
    texture.set_fill_from(Vector2::new(0.5, 0.5));
    texture.set_fill_to(Vector2::new(0.99, 0.5));
    let mut material = StandardMaterial3D::new_gd();
    material.set_texture(TextureParam::ALBEDO, &texture);
    material.set_transparency(Transparency::ALPHA);
    // Before hair and every other blended material.
    material.set_render_priority(-128);
    material
}

fn new_floor(material: &Gd<StandardMaterial3D>) -> Gd<MeshInstance3D> {
    let mut plane = PlaneMesh::new_gd();
    plane.set_size(Vector2::splat(FLOOR_WIDTH));
    plane.set_material(material);
    let mut floor = MeshInstance3D::new_alloc();
    floor.set_mesh(&plane);
    floor.set_position(Vector3::DOWN * FLOOR_DEPTH);
    floor.set_cast_shadows_setting(ShadowCastingSetting::OFF);
    floor
}

fn color([r, g, b]: Rgb) -> Color {
    Color::from_rgba8(r, g, b, u8::MAX)
}

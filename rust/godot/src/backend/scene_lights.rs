//! Tells the toon shaders of the scene's ambient light and suns, which they need on the Compatibility renderer alone.
//! `added_light.gdshaderinc` says why, and gives the layout.

use godot::classes::environment::{AmbientSource, BgMode, ToneMapper};
use godot::classes::image::Format;
use godot::classes::light_3d::Param;
use godot::classes::{DirectionalLight3D, Environment, Image, ImageTexture, RenderingServer, ResourceLoader, Shader};
use godot::prelude::*;

use crate::assets::{mmd, toon};
use crate::convert::{alive, is_compatibility};

/// As many as the engine draws.
const MAX_SUNS: usize = 8;
const UNIFORM: &str = "scene_lights";
/// The sky is read back from the GPU, so that is done only on these frames after it has changed.
const SKY_FRAMES: [u32; 3] = [1, 3, 30];

type Texels = [[f32; 4]; 2 + 2 * MAX_SUNS];

pub struct SceneLights {
    suns: Vec<InstanceId>,
    /// Each toon shader's path, with the shader if it has been given the texture.
    shaders: Vec<(GString, Option<InstanceId>)>,
    texture: Option<Gd<ImageTexture>>,
    texels: Texels,
    sky: SkyLight,
}

#[derive(Default)]
struct SkyLight {
    material: Option<InstanceId>,
    frames: u32,
    color: Color,
}

impl SceneLights {
    /// `None` on the other renderers.
    pub fn new() -> Option<Self> {
        is_compatibility().then(|| Self {
            suns: Vec::new(),
            shaders: toon::all_shader_paths()
                .chain(mmd::all_shader_paths())
                .map(|path| (GString::from(&path), None))
                .collect(),
            texture: None,
            texels: Texels::default(),
            sky: SkyLight::default(),
        })
    }

    pub fn add_sun(&mut self, sun: &Gd<DirectionalLight3D>) {
        self.suns.retain(|&known| known.lookup_validity() && known != sun.instance_id());
        self.suns.push(sun.instance_id());
    }

    /// Call this once in each frame, after the lights have moved.
    pub fn update(&mut self) {
        let texels = self.read().unwrap_or_default();
        if std::mem::replace(&mut self.texels, texels) != texels {
            let bytes = PackedFloat32Array::from(texels.as_flattened()).to_byte_array();
            let Some(image) = Image::create_from_data(texels.len() as i32, 1, false, Format::RGBAF, &bytes) else {
                return;
            };
            match &mut self.texture {
                Some(texture) => texture.update(&image),
                None => self.texture = ImageTexture::create_from_image(&image),
            }
        }
        let Some(texture) = &self.texture else { return };
        for (path, known) in self.shaders.iter_mut().filter(|(_, known)| !known.is_some_and(|id| id.lookup_validity()))
        {
            if let Some(mut shader) =
                ResourceLoader::singleton().get_cached_ref(&*path).and_then(|it| it.try_cast::<Shader>().ok())
            {
                shader.set_default_texture_parameter(UNIFORM, texture);
                *known = Some(shader.instance_id());
            }
        }
    }

    /// Describes the world of the first sun that casts shadows. `None` if no sun does.
    fn read(&mut self) -> Option<Texels> {
        let shining = || {
            self.suns
                .iter()
                .filter_map(|&id| alive::<DirectionalLight3D>(id))
                .filter(|sun| sun.is_visible_in_tree() && sun.is_inside_tree())
        };
        let first = shining().find(|sun| sun.has_shadow())?;
        let world = first.get_world_3d()?;
        let with_shadow = |has_shadow: bool| shining().filter(move |sun| sun.has_shadow() == has_shadow);
        let suns =
            with_shadow(false).chain(with_shadow(true)).filter(|sun| sun.get_world_3d().as_ref() == Some(&world));

        let (mut texels, mut count) = (Texels::default(), 0);
        for sun in suns.take(MAX_SUNS) {
            let Vector3 { x, y, z } = sun.get_global_basis().col_c().normalized_or_zero();
            let Color { r, g, b, .. } = sun.get_color().srgb_to_linear() * sun.get_param(Param::ENERGY);
            texels[2 + 2 * count] = [x, y, z, f32::from(sun.has_shadow())];
            texels[3 + 2 * count] = [r, g, b, 0.0];
            count += 1;
        }
        let of_camera = first.get_viewport()?.get_camera_3d().and_then(|camera| camera.get_environment());
        let environment = of_camera.or_else(|| world.get_environment()).or_else(|| world.get_fallback_environment());
        let Color { r, g, b, .. } = environment.as_ref().map_or(Color::BLACK, |environment| self.ambient(environment));
        texels[0] = [r, g, b, count as f32];
        texels[1] = environment.as_ref().map_or([1.0, 0.0, 0.0, 0.0], tone_mapping);
        Some(texels)
    }

    fn ambient(&mut self, environment: &Gd<Environment>) -> Color {
        let own = environment.get_ambient_light_color().srgb_to_linear() * environment.get_ambient_light_energy();
        let energy = environment.get_bg_energy_multiplier();
        match (environment.get_ambient_source(), environment.get_background()) {
            (AmbientSource::COLOR, _) => own,
            (AmbientSource::BG, BgMode::COLOR) => environment.get_bg_color().srgb_to_linear() * energy,
            (AmbientSource::BG, BgMode::CLEAR_COLOR) => {
                RenderingServer::singleton().get_default_clear_color().srgb_to_linear() * energy
            }
            (AmbientSource::SKY, _) | (AmbientSource::BG, BgMode::SKY) => match self.sky.color(environment) {
                Some(sky) => own.lerp(sky * energy, environment.get_ambient_light_sky_contribution().into()),
                None => own,
            },
            _ => Color::BLACK,
        }
    }
}

fn tone_mapping(environment: &Gd<Environment>) -> [f32; 4] {
    // With any of these effects, the tone mapper runs once, on the finished picture.
    let is_in_each_pass =
        !(environment.is_glow_enabled() || environment.is_adjustment_enabled() || environment.is_ssao_enabled());
    let is_filmic = is_in_each_pass && environment.get_tonemapper() == ToneMapper::FILMIC;
    let white = if is_filmic { environment.get_tonemap_white().max(1.0) } else { 0.0 };
    [environment.get_tonemap_exposure().max(1e-3), white, 0.0, 0.0]
}

impl SkyLight {
    /// The mean ambient light from the sky's horizon. `None` if there is no sky.
    fn color(&mut self, environment: &Gd<Environment>) -> Option<Color> {
        const SIZE: Vector2i = Vector2i::new(8, 3);
        let sky = environment.get_sky()?;
        let material = Some(sky.get_material()?.instance_id());
        self.frames =
            if std::mem::replace(&mut self.material, material) == material { self.frames.saturating_add(1) } else { 0 };
        if SKY_FRAMES.contains(&self.frames)
            && let Some(image) = RenderingServer::singleton().sky_bake_panorama(sky.get_rid(), 1.0, true, SIZE)
        {
            let sum = (0..SIZE.x).fold(Color::TRANSPARENT_BLACK, |sum, x| sum + image.get_pixel(x, SIZE.y / 2));
            self.color = sum * (1.0 / SIZE.x as f32);
        }
        Some(self.color)
    }
}

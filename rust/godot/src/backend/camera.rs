//! A scene's own camera and light. It never touches another camera, so an XR one is safe.

use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3};
use godot::classes::camera_3d::ProjectionType;
use godot::classes::light_3d::Param;
use godot::classes::node::PhysicsInterpolationMode;
use godot::classes::{Camera3D, DirectionalLight3D};
use godot::obj::NewAlloc;
use godot::prelude::*;
use odori_motion::clip::{CameraPose, Clip, camera_at, light_at, shadow_reach_at};
use odori_motion::pose::automatic_camera::Beat;

use super::look::KeyLight;
use crate::assets::mmd::USUAL_LIGHT;
use crate::convert::{ToEngine, alive};

#[derive(Clone, Default)]
pub struct CameraRig {
    pub clip: Arc<Clip>,
    pub delay: f64,
    /// Whether the scene's files ask for each shot to be framed for the first dancer.
    pub is_fitted: bool,
    /// The music's beat, if the automatic camera is on.
    pub automatic: Option<Beat>,
    pub camera: Option<InstanceId>,
    pub light: Option<InstanceId>,
    /// What the scene's look gives, if it has one.
    pub key_light: Option<KeyLight>,
    /// Whether the light follows the self-shadow keys.
    pub has_shadow_keys: bool,
}

impl CameraRig {
    pub fn new_node<T: NewAlloc + Inherits<Node>>(name: &str) -> Gd<T> {
        let mut node = T::new_alloc();
        node.upcast_mut().set_name(name);
        // Physics interpolation would smear the camera's cuts.
        node.upcast_mut().set_physics_interpolation_mode(PhysicsInterpolationMode::OFF);
        node
    }

    /// Makes the light what MMD's models expect: its usual grey is as bright as a white sun, and it casts shadows.
    pub fn light_mmd_models(&mut self) {
        if self.key_light.is_some() {
            return;
        }
        self.has_shadow_keys = !self.clip.shadow.keys().is_empty();
        if let Some(mut light) = alive::<DirectionalLight3D>(self.light) {
            light.set_param(Param::ENERGY, usual_brightness().recip());
            set_shadow(&mut light, shadow_reach_at(&self.clip, 0.0));
        }
    }

    /// The scene time of the clip's last key, or 0 if the clip has no camera or light.
    pub fn end(&self) -> f64 {
        let has_keys = !self.clip.camera.keys().is_empty() || !self.clip.light.keys().is_empty();
        if has_keys { self.delay + self.clip.length() } else { 0.0 }
    }

    /// The camera's pose at a scene time. `scale` is 1 for a dancer of MMD's own size.
    pub fn shot(&self, time: f64, scale: f32) -> Option<CameraPose> {
        camera_at(&self.clip, time - self.delay, scale)
    }

    /// Sets the camera to a shot, and the light for a scene time. This may run scripts.
    pub fn show(&self, time: f64, shot: Option<CameraPose>) {
        if let Some((mut camera, shot)) = alive::<Camera3D>(self.camera).zip(shot) {
            camera.set_fov(shot.fov_degrees);
            if let Some(size) = shot.size {
                camera.set_size(size);
            }
            let projection = if shot.size.is_some() { ProjectionType::ORTHOGONAL } else { ProjectionType::PERSPECTIVE };
            if camera.get_projection() != projection {
                camera.set_projection(projection);
            }
            if camera.is_instance_valid() {
                camera.set_transform(Affine3A::from_rotation_translation(shot.rotation, shot.position).engine());
            }
        }
        if let Some((mut light, key)) =
            alive::<DirectionalLight3D>(self.light).zip(light_at(&self.clip, time - self.delay))
        {
            let direction = key.direction.normalize_or(Vec3::NEG_Y);
            let color = Color::from_rgb(key.color.x, key.color.y, key.color.z);
            light.set_color(color);
            if let Some(key_light) = self.key_light {
                // Keys may dim the light, but never make it brighter than the look's.
                let Color { r, g, b, .. } = color.srgb_to_linear();
                light.set_param(Param::ENERGY, key_light.energy / usual_brightness().max(r).max(g).max(b));
            }
            if self.has_shadow_keys {
                set_shadow(&mut light, shadow_reach_at(&self.clip, time - self.delay));
            }
            light.set_quaternion(Quat::from_rotation_arc(Vec3::NEG_Z, direction).engine());
        }
    }
}

fn usual_brightness() -> f32 {
    Color::from_rgb(USUAL_LIGHT, 0.0, 0.0).srgb_to_linear().r
}

fn set_shadow(light: &mut DirectionalLight3D, reach: Option<f32>) {
    if light.has_shadow() != reach.is_some() {
        light.set_shadow(reach.is_some());
    }
    if let Some(reach) = reach {
        light.set_param(Param::SHADOW_MAX_DISTANCE, reach);
    }
}

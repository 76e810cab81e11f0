//! A scene's own camera and light. It never touches another camera, so an XR one is safe.

use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3};
use godot::classes::camera_3d::ProjectionType;
use godot::classes::{Camera3D, DirectionalLight3D};
use godot::prelude::*;
use odori_motion::clip::{CameraPose, Clip, camera_at, light_at};

use crate::convert::{ToEngine, alive};

#[derive(Clone)]
pub struct CameraRig {
    clip: Arc<Clip>,
    delay: f64,
    pub camera: Option<InstanceId>,
    pub light: Option<InstanceId>,
}

impl CameraRig {
    /// Adds to `root`, which is not in the tree, the nodes that the clip has keys for.
    pub fn new(clip: Arc<Clip>, delay: f64, root: &mut Gd<Node3D>) -> Self {
        let mut add = |mut node: Gd<Node3D>, name: &str| {
            node.set_name(name);
            // Physics interpolation would smear the camera's cuts.
            node.set_physics_interpolation_mode(godot::classes::node::PhysicsInterpolationMode::OFF);
            root.add_child(&node);
            node.instance_id()
        };
        let camera = (!clip.camera.keys().is_empty()).then(|| add(Camera3D::new_alloc().upcast(), "Camera"));
        let light = (!clip.light.keys().is_empty()).then(|| add(DirectionalLight3D::new_alloc().upcast(), "Light"));
        Self { clip, delay, camera, light }
    }

    /// The scene time of the clip's last key, or 0 if the clip has no camera or light.
    pub fn end(&self) -> f64 {
        if self.camera.is_some() || self.light.is_some() { self.delay + self.clip.length() } else { 0.0 }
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
            light.set_color(Color::from_rgb(key.color.x, key.color.y, key.color.z));
            light.set_quaternion(Quat::from_rotation_arc(Vec3::NEG_Z, direction).engine());
        }
    }
}

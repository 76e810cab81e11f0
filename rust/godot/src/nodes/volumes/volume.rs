//! The nodes of one part's sphere.

use glam::Vec3;
use godot::classes::base_material_3d::{Flags, ShadingMode, Transparency};
use godot::classes::geometry_instance_3d::ShadowCastingSetting;
use godot::classes::{
    AnimatableBody3D, Area3D, CollisionObject3D, CollisionShape3D, MeshInstance3D, SphereMesh, SphereShape3D,
    StandardMaterial3D,
};
use godot::prelude::*;
use odori_motion::avatar::spheres::{BodyPart, Sphere};

use super::HitVolumes;
use crate::convert::{ToEngine, alive};
use crate::nodes::enums;

pub const DANCER_META: &str = "odori_dancer";
pub const PART_META: &str = "odori_part";
/// The radius changes only in steps of this many metres, since resizing a shape costs physics far more than moving it.
const RADIUS_STEP: f32 = 0.005;

pub struct Volume {
    pub part: BodyPart,
    pub body: Option<InstanceId>,
    overlay: Option<InstanceId>,
    shape: Gd<SphereShape3D>,
}

impl Volume {
    /// Makes a part's nodes without adding them to the tree.
    pub fn new(part: BodyPart, owner: &HitVolumes, dancer: &Gd<Node>) -> Self {
        let shape = SphereShape3D::new_gd();
        let body: Option<Gd<CollisionObject3D>> = match owner.mode {
            enums::MODE_AREAS => Some(Area3D::new_alloc().upcast()),
            enums::MODE_SOLID => {
                let mut body = AnimatableBody3D::new_alloc();
                body.set_sync_to_physics(false);
                Some(body.upcast())
            }
            _ => None,
        };
        let body = body.map(|mut body| {
            let mut holder = CollisionShape3D::new_alloc();
            holder.set_shape(&shape);
            body.add_child(&holder);
            body.set_name(part.name());
            body.set_collision_layer(owner.collision_layer);
            body.set_collision_mask(owner.collision_mask);
            body.set_meta(DANCER_META, &dancer.to_variant());
            body.set_meta(PART_META, &StringName::from(part.name()).to_variant());
            body.instance_id()
        });
        Self { part, body, overlay: owner.overlay.then(|| new_overlay(part).instance_id()), shape }
    }

    pub fn nodes(&self) -> impl Iterator<Item = Gd<Node>> + use<> {
        [self.body, self.overlay].into_iter().filter_map(alive)
    }

    /// The nodes' parent is not a Node3D, so their transforms are in world space.
    pub fn move_to(&mut self, sphere: Sphere) {
        let center = Vec3::from(sphere.center).engine();
        if let Some(mut body) = alive::<Node3D>(self.body) {
            body.set_position(center);
            if !(sphere.radius..sphere.radius + 2.0 * RADIUS_STEP).contains(&self.shape.get_radius()) {
                self.shape.set_radius(sphere.radius + RADIUS_STEP);
            }
        }
        if let Some(mut overlay) = alive::<Node3D>(self.overlay) {
            overlay.set_transform(Transform3D::new(Basis::from_scale(Vector3::splat(sphere.radius.max(1e-4))), center));
        }
    }
}

fn new_overlay(part: BodyPart) -> Gd<MeshInstance3D> {
    let hue = BodyPart::all().position(|other| other == part).unwrap_or(0) as f64 * 0.382 % 1.0;
    let mut material = StandardMaterial3D::new_gd();
    material.set_shading_mode(ShadingMode::UNSHADED);
    material.set_transparency(Transparency::ALPHA);
    material.set_flag(Flags::DISABLE_FOG, true);
    material.set_albedo(Color::from_hsv(hue, 0.9, 1.0).with_alpha(0.25));
    let mut mesh = SphereMesh::new_gd();
    mesh.set_radius(1.0);
    mesh.set_height(2.0);
    mesh.set_radial_segments(24);
    mesh.set_rings(12);
    mesh.set_material(&material);
    let mut overlay = MeshInstance3D::new_alloc();
    overlay.set_mesh(&mesh);
    overlay.set_cast_shadows_setting(ShadowCastingSetting::OFF);
    overlay
}

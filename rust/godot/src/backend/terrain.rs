//! Casts against the physics server, in a dancer's space.

use std::cell::RefCell;

use glam::{Affine3A, Vec3, Vec3A};
use godot::classes::{
    PhysicsDirectSpaceState3D, PhysicsRayQueryParameters3D, PhysicsShapeQueryParameters3D, ProjectSettings,
    SphereShape3D,
};
use godot::prelude::*;
use odori_motion::pose::ground::{Hit, Terrain};
use odori_motion::runtime::GroundSettings;

use super::bodies::own_bodies;
use super::ground_overlay::Overlay;
use crate::assets::avatar::Avatar;
use crate::convert::{ToEngine, ToPlain, alive, drawn_transform};

const SPHERE_RADIUS_IN_LEGS: f32 = 0.12;

/// The query objects, which are reused so that casts create no new objects.
pub struct Queries {
    pub overlay: Option<Overlay>,
    player: InstanceId,
    space: Option<Gd<PhysicsDirectSpaceState3D>>,
    has_own_thread: bool,
    ray: Gd<PhysicsRayQueryParameters3D>,
    sweep: Gd<PhysicsShapeQueryParameters3D>,
    sphere: Gd<SphereShape3D>,
    keys: ResultKeys,
    /// Caches the last body that was looked up, since finding one by its id is slow.
    body: RefCell<(i64, Option<Gd<Node3D>>)>,
}

struct ResultKeys {
    ray_point: Variant,
    sphere_point: Variant,
    normal: Variant,
    body: Variant,
}

struct PhysicsTerrain<'a> {
    queries: &'a mut Queries,
    avatar: &'a Avatar,
    query_count: &'a mut u32,
    to_world: Affine3A,
    to_dancer: Affine3A,
}

impl Queries {
    pub fn new(settings: &GroundSettings, player: InstanceId, avatar: &Avatar, to_world: Affine3A) -> Self {
        let (mut ray, mut sweep) = (PhysicsRayQueryParameters3D::new_gd(), PhysicsShapeQueryParameters3D::new_gd());
        let mut sphere = SphereShape3D::new_gd();
        sphere.set_radius(sphere_radius(avatar, to_world));
        ray.set_collision_mask(settings.collision_mask);
        ray.set_hit_back_faces(false);
        sweep.set_collision_mask(settings.collision_mask);
        sweep.set_shape(&sphere);
        let [ray_point, sphere_point, normal, body] = ["position", "point", "normal", "collider_id"].map(Variant::from);
        let threaded = ProjectSettings::singleton().get_setting_with_override("physics/3d/run_on_separate_thread");
        Self {
            overlay: settings.has_overlay.then(Overlay::new),
            player,
            space: None,
            has_own_thread: threaded.booleanize(),
            ray,
            sweep,
            sphere,
            keys: ResultKeys { ray_point, sphere_point, normal, body },
            body: RefCell::default(),
        }
    }

    /// `None` for an avatar that is scaled to nothing.
    pub fn terrain<'a>(
        &'a mut self,
        avatar: &'a Avatar,
        to_world: Affine3A,
        query_count: &'a mut u32,
    ) -> Option<impl Terrain> {
        let has_volume = to_world.matrix3.determinant().abs() > 1e-12;
        has_volume.then(|| PhysicsTerrain {
            queries: self,
            avatar,
            query_count,
            to_world,
            to_dancer: to_world.inverse(),
        })
    }
}

impl PhysicsTerrain<'_> {
    /// Counts and draws a cast, and returns its ends in the world.
    fn begin_cast(&mut self, from: Vec3A, to: f32) -> [Vector3; 2] {
        *self.query_count += 1;
        let ends = [from, from.with_y(to)];
        if let Some(overlay) = &mut self.queries.overlay {
            overlay.add_cast(ends);
        }
        ends.map(|end| Vec3::from(self.to_world.transform_point3a(end)).engine())
    }

    fn hit(&self, found: &VarDictionary, point_key: &Variant) -> Option<Hit> {
        // A failed conversion would allocate its error.
        let vector = |key: &Variant| {
            let value = found.get_or_nil(key);
            (!value.is_nil()).then(|| Vec3A::from(value.to::<Vector3>().plain()))
        };
        Some(Hit {
            point: self.to_dancer.transform_point3a(vector(point_key)?),
            normal: (self.to_world.matrix3.transpose() * vector(&self.queries.keys.normal)?).try_normalize()?,
            body: found.get_or_nil(&self.queries.keys.body).try_to().ok()?,
        })
    }
}

impl Terrain for PhysicsTerrain<'_> {
    fn ray(&mut self, from: Vec3A, to: f32) -> Option<Hit> {
        let [from, to] = self.begin_cast(from, to);
        #[cfg(feature = "benchmarking")]
        let _timer = super::query_timer::QueryTimer::start();
        let Queries { space, ray, .. } = self.queries;
        ray.set_from(from);
        ray.set_to(to);
        let found = space.as_mut().filter(|space| space.is_instance_valid())?.intersect_ray(&*ray);
        self.hit(&found, &self.queries.keys.ray_point)
    }

    fn sphere(&mut self, from: Vec3A, to: f32) -> Option<Hit> {
        let [from, to] = self.begin_cast(from, to);
        #[cfg(feature = "benchmarking")]
        let _timer = super::query_timer::QueryTimer::start();
        let Queries { space, sweep, sphere, .. } = self.queries;
        let space = space.as_mut().filter(|space| space.is_instance_valid())?;
        let to_bottom = (to - from).normalized_or_zero() * sphere.get_radius();
        let [from, to] = [from - to_bottom, to - to_bottom];
        sweep.set_transform(Transform3D::new(Basis::IDENTITY, from));
        sweep.set_motion(to - from);
        let touching = space.cast_motion(&*sweep).get(1).filter(|&share| share < 1.0)?;
        // The contact is found by pressing the sphere a little into the ground.
        *self.query_count += 1;
        sweep.set_transform(Transform3D::new(Basis::IDENTITY, from.lerp(to, touching) + 0.1 * to_bottom));
        sweep.set_motion(Vector3::ZERO);
        let found = space.get_rest_info(&*sweep);
        self.hit(&found, &self.queries.keys.sphere_point)
    }

    fn transform_of(&self, body: i64) -> Option<Affine3A> {
        let mut known = self.queries.body.borrow_mut();
        if known.0 != body {
            *known = (body, alive(InstanceId::try_from_i64(body)));
        }
        // A body with no node is taken to stand still.
        let Some(node) = &known.1 else { return Some(self.to_dancer) };
        (node.is_instance_valid() && node.is_inside_tree()).then(|| self.to_dancer * drawn_transform(node))
    }

    fn can_cast_between_ticks(&self) -> bool {
        !self.queries.has_own_thread
    }

    fn refresh(&mut self) {
        let (queries, avatar) = (&mut *self.queries, self.avatar);
        let bodies: Array<Rid> = own_bodies(&avatar.root, queries.player).map(|body| body.get_rid()).collect();
        queries.ray.set_exclude(&bodies);
        queries.sweep.set_exclude(&bodies);
        queries.space = avatar.skeleton.get_world_3d().and_then(|world| world.get_direct_space_state());
        let radius = sphere_radius(avatar, self.to_world);
        // Physics on its own thread takes a new shape only in its next step, so a small change is not worth making.
        if (radius / queries.sphere.get_radius() - 1.0).abs() > 0.01 {
            queries.sphere.set_radius(radius);
        }
    }
}

fn sphere_radius(avatar: &Avatar, to_world: Affine3A) -> f32 {
    (SPHERE_RADIUS_IN_LEGS * avatar.rig().leg_length() * to_world.matrix3.y_axis.length()).max(1e-3)
}

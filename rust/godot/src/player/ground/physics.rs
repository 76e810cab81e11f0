//! Casts against the physics server, in a dancer's space.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicU32, Ordering};

use glam::{Affine3A, Vec3, Vec3A};
use godot::classes::{
    PhysicsDirectSpaceState3D, PhysicsRayQueryParameters3D, PhysicsShapeQueryParameters3D, SphereShape3D,
};
use godot::prelude::*;
use odori_motion::pose::ground::{Hit, Terrain};

use crate::convert::{ToEngine, ToPlain, alive};

const CASTS_SHOWN: usize = 24;

static COUNT: AtomicU32 = AtomicU32::new(0);

/// How many queries all dancers have made since the last call.
pub fn take_query_count() -> u32 {
    COUNT.swap(0, Ordering::Relaxed)
}

/// What is kept between casts, so that they make no new objects.
pub struct Queries {
    ray: Gd<PhysicsRayQueryParameters3D>,
    sweep: Gd<PhysicsShapeQueryParameters3D>,
    radius: f32,
    keys: [Variant; 4],
    /// The body last asked about, since finding one by its id is slow.
    body: RefCell<(i64, Option<Gd<Node3D>>)>,
    /// The latest, if an overlay wants them.
    casts: Option<VecDeque<[Vec3A; 2]>>,
}

impl Queries {
    pub fn new(mask: u32, radius: f32, keeps_casts: bool) -> Self {
        let (mut ray, mut sweep, mut sphere) =
            (PhysicsRayQueryParameters3D::new_gd(), PhysicsShapeQueryParameters3D::new_gd(), SphereShape3D::new_gd());
        ray.set_collision_mask(mask);
        ray.set_hit_back_faces(false);
        sweep.set_collision_mask(mask);
        sphere.set_radius(radius);
        sweep.set_shape(&sphere);
        let keys = ["position", "normal", "collider_id", "point"].map(|key| key.to_variant());
        Self { ray, sweep, radius, keys, body: RefCell::default(), casts: keeps_casts.then(VecDeque::new) }
    }

    pub fn transform_of(&self, body: i64, to_dancer: &Affine3A) -> Option<Affine3A> {
        let mut known = self.body.borrow_mut();
        if known.0 != body {
            *known = (body, alive(InstanceId::try_from_i64(body)));
        }
        match &known.1 {
            Some(node) => (node.is_instance_valid() && node.is_inside_tree())
                .then(|| *to_dancer * node.get_global_transform().plain()),
            // A body with no node is taken to stand still.
            None => Some(*to_dancer),
        }
    }

    pub fn exclude(&mut self, bodies: &Array<Rid>) {
        self.ray.set_exclude(bodies);
        self.sweep.set_exclude(bodies);
    }

    pub fn casts(&self) -> impl Iterator<Item = [Vec3A; 2]> {
        self.casts.iter().flatten().copied()
    }

    pub fn within<'a>(&'a mut self, space: &'a mut PhysicsDirectSpaceState3D, to_world: Affine3A) -> Space<'a> {
        Space { queries: self, space, to_world, to_dancer: to_world.inverse() }
    }
}

pub struct Space<'a> {
    queries: &'a mut Queries,
    space: &'a mut PhysicsDirectSpaceState3D,
    to_world: Affine3A,
    to_dancer: Affine3A,
}

impl Space<'_> {
    /// The ends of a cast in the world.
    fn begin(&mut self, from: Vec3A, to: f32) -> [Vector3; 2] {
        COUNT.fetch_add(1, Ordering::Relaxed);
        let ends = [from, from.with_y(to)];
        if let Some(casts) = &mut self.queries.casts {
            casts.truncate(CASTS_SHOWN - 1);
            casts.push_front(ends);
        }
        ends.map(|end| Vec3::from(self.to_world.transform_point3a(end)).engine())
    }

    fn hit(&self, found: &VarDictionary, point_key: usize) -> Option<Hit> {
        let keys = &self.queries.keys;
        let vector = |key: usize| {
            let value = found.get_or_nil(&keys[key]);
            (!value.is_nil()).then(|| Vec3A::from(value.to::<Vector3>().plain()))
        };
        Some(Hit {
            point: self.to_dancer.transform_point3a(vector(point_key)?),
            normal: (self.to_world.matrix3.transpose() * vector(1)?).try_normalize()?,
            body: found.get_or_nil(&keys[2]).try_to().ok()?,
        })
    }
}

impl Terrain for Space<'_> {
    fn ray(&mut self, from: Vec3A, to: f32) -> Option<Hit> {
        let [from, to] = self.begin(from, to);
        self.queries.ray.set_from(from);
        self.queries.ray.set_to(to);
        let found = self.space.intersect_ray(&self.queries.ray);
        self.hit(&found, 0)
    }

    fn sphere(&mut self, from: Vec3A, to: f32) -> Option<Hit> {
        let [from, to] = self.begin(from, to);
        let (sweep, radius) = (&mut self.queries.sweep, self.queries.radius);
        let [from, to] = [from, to].map(|end| end + (from - to).normalized_or_zero() * radius);
        sweep.set_transform(Transform3D::new(Basis::IDENTITY, from));
        sweep.set_motion(to - from);
        let touching = self.space.cast_motion(&*sweep).get(1).filter(|&share| share < 1.0)?;
        COUNT.fetch_add(1, Ordering::Relaxed);
        sweep.set_transform(Transform3D::new(
            Basis::IDENTITY,
            from.lerp(to, touching) + (to - from).normalized_or_zero() * 0.1 * radius,
        ));
        sweep.set_motion(Vector3::ZERO);
        let found = self.space.get_rest_info(&*sweep);
        self.hit(&found, 3)
    }

    fn transform_of(&self, body: i64) -> Option<Affine3A> {
        self.queries.transform_of(body, &self.to_dancer)
    }
}

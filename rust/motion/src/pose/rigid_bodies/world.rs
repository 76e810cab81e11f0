//! One model's Bullet world. It works in MMD's axes and units, since Bullet's thresholds are absolute.

use glam::{EulerRot, Quat, Vec3, Vec3A};
use mmd_anim_physics_bullet::{
    BulletWorld, RigidBodyDesc, RigidBodyHandle, RigidBodyShape, SixDofSpringJointDesc, Transform,
};

use crate::METRES_PER_UNIT;
use crate::avatar::mmd::{PhysicsModel, from_mmd, to_mmd};
use crate::formats::mmd_model::{BodyForm, RigidBody};
use crate::similarity::Similarity;

/// In MMD, a body collides with the floor if it collides with the last group.
const FLOOR_GROUP: u16 = 15;
const FLOOR_HALF_EXTENTS: Vec3 = Vec3::new(100.0, 10.0, 100.0);

pub struct World {
    bullet: BulletWorld,
    bodies: Vec<RigidBodyHandle>,
    /// For a body that follows its bone, the body that its joints are tied to in its place.
    stand_ins: Vec<Option<RigidBodyHandle>>,
    floor: Option<RigidBodyHandle>,
}

// SAFETY: a Bullet world owns all of its state, and belongs to no thread.
unsafe impl Send for World {}
// SAFETY: through a shared reference, only the bodies' transforms are read.
unsafe impl Sync for World {}

impl World {
    /// Builds the model at rest. `None` if Bullet is out of memory.
    pub fn new(model: &PhysicsModel, is_simulated: &[bool]) -> Option<Self> {
        let (mut bullet, mut bodies) = (BulletWorld::new().ok()?, Vec::new());
        for (body, &is_simulated) in model.bodies.iter().zip(is_simulated) {
            bodies.push(bullet.add_rigidbody(describe(&body.given, is_simulated)).ok()?);
        }

        let mut stand_ins = vec![None; bodies.len()];
        for joint in model.joints.iter().filter(|joint| joint.bodies.iter().any(|&body| is_simulated[body])) {
            let [a, b] = joint.bodies.map(|body| &model.bodies[body].given);
            let may_collide = (a.mask >> b.group) & (b.mask >> a.group) & 1 != 0;
            let mut ends = joint.bodies.map(|body| bodies[body]);
            // Joined bodies collide in MMD, and never in this binding. A stand-in lets hair collide with its own head.
            for (end, body) in ends.iter_mut().zip(joint.bodies).filter(|end| may_collide && !is_simulated[end.1]) {
                if stand_ins[body].is_none() {
                    let ghost = RigidBodyDesc { collision_mask: 0, ..describe(&model.bodies[body].given, false) };
                    stand_ins[body] = bullet.add_rigidbody(ghost).ok();
                }
                *end = stand_ins[body]?;
            }
            let described = SixDofSpringJointDesc {
                rigidbody_a: ends[0],
                rigidbody_b: ends[1],
                position: joint.position.into(),
                rotation_euler: euler(joint.rotation),
                translation_lower_limit: joint.linear_limits[0].into(),
                translation_upper_limit: joint.linear_limits[1].into(),
                rotation_lower_limit: joint.angular_limits[0].into(),
                rotation_upper_limit: joint.angular_limits[1].into(),
                spring_translation_factor: joint.linear_stiffness.into(),
                spring_rotation_factor: joint.angular_stiffness.into(),
            };
            bullet.add_6dof_spring_joint(described).ok()?;
        }

        let floor = RigidBodyDesc {
            shape: RigidBodyShape::Box { half_extents: FLOOR_HALF_EXTENTS.into() },
            collision_group: FLOOR_GROUP,
            collision_mask: u16::MAX,
            ..RigidBodyDesc::dynamic_sphere(1.0, [0.0, -FLOOR_HALF_EXTENTS.y, 0.0], 0.0)
        };
        let floor = model.hips.and_then(|_| bullet.add_rigidbody(floor).ok());
        Some(Self { bullet, bodies, stand_ins, floor })
    }

    // The calls below can fail only for a handle of another world, or a step that is not a positive number.

    pub fn place(&mut self, body: usize, transform: &Similarity) {
        for handle in std::iter::once(self.bodies[body]).chain(self.stand_ins[body]) {
            _ = self.bullet.set_rigidbody_transform(handle, to_bullet(transform));
        }
    }

    /// `surface` is a point on top of the floor, with the floor's rotation.
    pub fn place_floor(&mut self, surface: &Similarity) {
        if let Some(floor) = self.floor {
            let position = surface.point(Vec3A::NEG_Y * FLOOR_HALF_EXTENTS.y * METRES_PER_UNIT);
            _ = self.bullet.set_rigidbody_transform(floor, to_bullet(&Similarity { position, ..*surface }));
        }
    }

    pub fn transform(&self, body: usize) -> Similarity {
        let found = self.bullet.rigidbody_transform(self.bodies[body]).unwrap_or(Transform::IDENTITY);
        from_mmd(found.position.into(), Quat::from_array(found.rotation_xyzw))
    }

    pub fn step(&mut self, seconds: f32) {
        // With no substeps, Bullet takes exactly this step, and does not interpolate.
        _ = self.bullet.step_with_fixed_substep(seconds, 0, seconds);
    }

    /// Takes away every velocity and contact. A body that has just been placed then counts as having been there.
    pub fn stop(&mut self) {
        _ = self.bullet.settle_to_current();
    }
}

fn describe(body: &RigidBody, is_simulated: bool) -> RigidBodyDesc {
    let (shape, has_volume) = match body.shape {
        BodyForm::Sphere => (RigidBodyShape::Sphere { radius: body.size.x }, body.size.x > 0.0),
        BodyForm::Box => (RigidBodyShape::Box { half_extents: body.size.into() }, body.size.min_element() > 0.0),
        BodyForm::Capsule => (RigidBodyShape::Capsule { radius: body.size.x, height: body.size.y }, body.size.x > 0.0),
    };
    RigidBodyDesc {
        shape,
        position: body.position.into(),
        rotation_euler: euler(body.rotation),
        mass: if is_simulated { body.mass.max(1e-6) } else { 0.0 },
        linear_damping: body.linear_damping.min(1.0),
        angular_damping: body.angular_damping.min(1.0),
        friction: body.friction,
        restitution: body.restitution,
        collision_group: body.group.into(),
        collision_mask: if has_volume { body.mask } else { 0 },
    }
}

/// The binding takes Euler angles in another order than MMD's.
fn euler(rotation: Quat) -> [f32; 3] {
    let (z, y, x) = rotation.as_dquat().normalize().to_euler(EulerRot::ZYX);
    [x as f32, y as f32, z as f32]
}

fn to_bullet(transform: &Similarity) -> Transform {
    let (position, rotation) = to_mmd(transform);
    Transform { position: position.into(), rotation_xyzw: rotation.into() }
}

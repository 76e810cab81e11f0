//! An MMD model's rigid bodies: hair and skirts, on Bullet.
//!
//! Models are tuned to a step of 1/60 s, so it is fixed at that, with the bones interpolated between frames. The
//! simulation has the world's axes and the model's own scale, and its origin stays near the model.

mod alone;
mod leash;
mod start;
mod world;

use std::sync::Arc;

use glam::{Quat, Vec3A};

pub use alone::{PartPhysics, let_hang};

use super::mmd::MmdPose;
use super::springs::{Discontinuity, has_jumped};
use super::stepper::{STEP, StepRate, Stepper, simulated};
use crate::avatar::mmd::{BoundBody, PhysicsModel};
use crate::formats::mmd_model::BodyMode;
use crate::similarity::Similarity;
use world::World;

/// Settling first takes the legs from their rest into the pose, and then lets everything hang.
const POSING_STEPS: usize = 8;
const HANGING_STEPS: usize = 7;
/// After a jump of the pose, these steps push apart what has come to overlap.
const CALMING_STEPS: usize = 3;
/// Bullet's contacts never quite come to rest, so the simulation stops once the bones have been still for this long.
const STEPS_TO_REST: u32 = 240;
/// In the model's own metres. Further from the origin, single precision would make the bodies tremble.
const MAX_TRAVEL: f32 = 100.0;
/// A body that is this many metres from where its bone would be without physics has been flung away.
const MAX_STRAY: f32 = 50.0;

pub struct RigidBodies {
    model: Arc<PhysicsModel>,
    /// Built at the first pose, and again when a motion switches a body on or off.
    world: Option<World>,
    is_simulated: Box<[bool]>,
    /// The skeleton in the world at the last frame, and in the simulation.
    skeleton: Option<Similarity>,
    frame: Similarity,
    /// What the bones ask for on the last frame, and on this one.
    before: Targets,
    after: Targets,
    /// Each body in the simulation after the last step, and scratch space for which ones a leash has moved.
    placed: Box<[Similarity]>,
    is_pulled: Box<[bool]>,
    /// Each body relative to its anchor, at the last step and the one before.
    latest: Box<[Similarity]>,
    earlier: Box<[Similarity]>,
    /// Scratch space for the inverse of each anchor.
    from_anchors: Box<[Similarity]>,
    stepper: Stepper,
    still_steps: u32,
}

/// Transforms in the simulation's space.
#[derive(Clone, PartialEq)]
struct Targets {
    /// Where each body would be if it followed its bone.
    bodies: Box<[Similarity]>,
    anchors: Box<[Similarity]>,
    floor: Similarity,
}

impl Targets {
    fn copy_from(&mut self, other: &Self) {
        self.bodies.copy_from_slice(&other.bodies);
        self.anchors.copy_from_slice(&other.anchors);
        self.floor = other.floor;
    }
}

impl RigidBodies {
    pub fn new(model: Arc<PhysicsModel>) -> Self {
        let transforms = |count| vec![Similarity::default(); count].into_boxed_slice();
        let (bodies, anchors) = (transforms(model.bodies.len()), transforms(model.anchors.len()));
        let targets = Targets { bodies: bodies.clone(), anchors: anchors.clone(), floor: Similarity::default() };
        Self {
            world: None,
            is_simulated: model.bodies.iter().map(|body| body.is_simulated).collect(),
            skeleton: None,
            frame: Similarity::default(),
            before: targets.clone(),
            after: targets,
            placed: bodies.clone(),
            is_pulled: vec![false; bodies.len()].into(),
            latest: bodies.clone(),
            earlier: bodies,
            from_anchors: anchors,
            stepper: Stepper::default(),
            still_steps: 0,
            model,
        }
    }

    pub fn set_rate(&mut self, rate: StepRate) {
        self.stepper.set_rate(rate);
    }

    /// Whether further frames would change nothing, as long as the bones stay where they are.
    pub fn is_at_rest(&self) -> bool {
        self.still_steps >= STEPS_TO_REST
    }

    /// Whether the last `apply` has posed this bone.
    pub fn moves(&self, bone: usize) -> bool {
        self.skeleton.is_some() && self.model.drivers[bone].is_some_and(|body| self.is_simulated[body])
    }

    /// Where each body is in the simulation, in metres.
    pub fn bodies(&self) -> impl Iterator<Item = Similarity> {
        self.placed.iter().copied()
    }

    /// Simulates `delta` seconds, and moves the pose's simulated bones. `floor` is the floor's height under the model.
    pub fn apply(
        &mut self,
        delta: f32,
        skeleton: Similarity,
        floor: f32,
        discontinuity: Discontinuity,
        pose: &mut MmdPose,
    ) {
        if !skeleton.is_valid() || !pose.globals.iter().all(|bone| bone.position.length_squared() < 1e12) {
            self.skeleton = None;
            return;
        }
        let delta = simulated(delta);
        let is_start = self.skeleton.is_none() || discontinuity == Discontinuity::Seek;
        let has_new_origin = self.follow_skeleton(skeleton, delta, is_start);
        self.read_targets(floor, pose);
        let is_rebuilt = self.read_switches(pose);
        if is_start {
            self.settle(pose);
        } else if is_rebuilt || has_new_origin || self.has_jumped(delta, discontinuity) {
            self.carry_over();
        } else {
            self.advance(delta);
        }
        if !self.is_sound() {
            self.world = World::new(&self.model, &self.is_simulated);
            self.settle(pose);
        }
        if self.is_sound() {
            self.write(pose);
        } else {
            self.skeleton = None;
        }
    }

    /// Moves the skeleton within the simulation. Returns whether the origin had to be moved up to it.
    fn follow_skeleton(&mut self, skeleton: Similarity, delta: f32, is_start: bool) -> bool {
        let last = self.skeleton.replace(skeleton).unwrap_or(skeleton);
        let step =
            Similarity { position: (skeleton.position - last.position) / skeleton.scale, ..Similarity::default() };
        // A teleport is simply left out.
        if !has_jumped(Similarity::default(), step, 1.0, delta, Discontinuity::None) {
            self.frame.position += step.position;
        }
        self.frame.rotation = skeleton.rotation;
        let has_new_origin = is_start || self.frame.position.length() > MAX_TRAVEL;
        if has_new_origin {
            self.frame.position = Vec3A::ZERO;
        }
        has_new_origin
    }

    fn read_targets(&mut self, mut floor: f32, pose: &MmdPose) {
        std::mem::swap(&mut self.before, &mut self.after);
        let bone = |bone: Option<usize>| bone.map_or_else(Similarity::default, |bone| pose.globals[bone]);
        for (target, body) in self.after.bodies.iter_mut().zip(&self.model.bodies) {
            let in_skeleton = bone(body.given.bone) * body.in_bone;
            *target = self.frame * in_skeleton;
            // A dancer who goes below the floor must not leave their hair on it.
            if !body.is_simulated && body.given.bone.is_some() {
                floor = floor.min(in_skeleton.position.y - body.rest.position.y.min(0.0));
            }
        }
        for (target, &anchor) in self.after.anchors.iter_mut().zip(&self.model.anchors) {
            *target = self.frame * bone(anchor);
        }
        // The floor stays put while the hips are near its middle, since it would drag along what lies on it.
        let hips = bone(self.model.hips).position;
        let under_hips = self.frame.point(hips.with_y(floor));
        let drift = self.frame.rotation.conjugate() * (self.before.floor.position - under_hips);
        let drift = if drift.length() < 4.0 { drift.with_y(0.0) } else { Vec3A::ZERO };
        self.after.floor = Similarity { position: under_hips + self.frame.rotation * drift, ..self.frame };
        if self.before.bodies != self.after.bodies || self.before.anchors != self.after.anchors {
            self.still_steps = 0;
        }
    }

    /// Returns whether the world had to be built, since the binding cannot change a body's mass.
    fn read_switches(&mut self, pose: &MmdPose) -> bool {
        let mut needs_world = self.world.is_none();
        for (is_simulated, body) in self.is_simulated.iter_mut().zip(&self.model.bodies) {
            let wanted = body.is_simulated && body.given.bone.is_none_or(|bone| pose.has_physics[bone]);
            needs_world |= std::mem::replace(is_simulated, wanted) != wanted;
        }
        if needs_world {
            self.world = World::new(&self.model, &self.is_simulated);
        }
        needs_world
    }

    fn has_jumped(&self, delta: f32, discontinuity: Discontinuity) -> bool {
        let has_jumped = |before, after| has_jumped(before, after, 1.0, delta, discontinuity);
        let mut anchors = self.before.anchors.iter().zip(&self.after.anchors);
        // A hand may turn over in one frame without a cut, so only the places of the other bodies count.
        let place = |body: &Similarity| Similarity { rotation: Quat::IDENTITY, ..*body };
        let mut followers = (0..self.latest.len()).filter(|&body| !self.is_simulated[body]);
        anchors.any(|(before, after)| has_jumped(*before, *after))
            || followers.any(|body| has_jumped(place(&self.before.bodies[body]), place(&self.after.bodies[body])))
    }

    fn advance(&mut self, delta: f32) {
        if self.is_at_rest() {
            return;
        }
        self.stepper.begin_frame(delta);
        while let Some(share) = self.stepper.next(delta) {
            self.step(share, self.stepper.seconds());
            self.read_bodies(share);
            self.still_steps += 1;
        }
    }

    /// Takes one step, with the followers at a share of the way from the last frame to this one.
    fn step(&mut self, share: f32, seconds: f32) {
        let Some(world) = &mut self.world else { return };
        for body in (0..self.latest.len()).filter(|&body| !self.is_simulated[body]) {
            self.placed[body] = self.before.bodies[body].towards(&self.after.bodies[body], share);
            world.place(body, &self.placed[body]);
        }
        world.place_floor(&self.after.floor);
        world.step(seconds);

        for body in (0..self.latest.len()).filter(|&body| self.is_simulated[body]) {
            self.placed[body] = world.transform(body);
        }
        leash::pull_in(&self.model, &self.is_simulated, &mut self.placed, &mut self.is_pulled);
        for (body, is_pulled) in self.is_pulled.iter_mut().enumerate() {
            if std::mem::take(is_pulled) {
                world.place(body, &self.placed[body]);
            }
        }
    }

    fn read_bodies(&mut self, share: f32) {
        for (anchor, inverse) in self.from_anchors.iter_mut().enumerate() {
            *inverse = self.before.anchors[anchor].towards(&self.after.anchors[anchor], share).inverse();
        }
        std::mem::swap(&mut self.earlier, &mut self.latest);
        for (index, body) in self.model.bodies.iter().enumerate().filter(|(_, body)| body.is_simulated) {
            self.latest[index] = self.from_anchors[body.anchor] * self.placed[index];
        }
    }

    /// Puts every body where `before` has it, with no velocity.
    fn place_all(&mut self) {
        let Some(world) = &mut self.world else { return };
        for (body, transform) in self.before.bodies.iter().enumerate() {
            world.place(body, transform);
        }
        world.place_floor(&self.after.floor);
        world.stop();
    }

    /// Lets the bodies find their rest in the present pose, whatever came before.
    fn settle(&mut self, pose: &MmdPose) {
        self.before.copy_from(&self.after);
        let floor = self.frame.inverse().point(self.after.floor.position).y;
        for (index, body) in self.model.bodies.iter().enumerate() {
            if let Some(start) = start::of_body(body, self.is_simulated[index], self.model.hips, floor, pose) {
                self.before.bodies[index] = self.frame * start;
            }
        }
        self.place_all();
        for number in 1..=POSING_STEPS {
            self.step(number as f32 / POSING_STEPS as f32, STEP);
        }
        self.stop();
        for _ in 0..HANGING_STEPS {
            self.step(1.0, STEP);
        }
        self.start_from_here();
    }

    /// Moves the bodies to where their anchors now are, keeping their shape.
    fn carry_over(&mut self) {
        self.before.copy_from(&self.after);
        for (index, body) in self.model.bodies.iter().enumerate().filter(|(index, _)| self.is_simulated[*index]) {
            self.before.bodies[index] = self.after.anchors[body.anchor] * self.latest[index];
        }
        self.place_all();
        for _ in 0..CALMING_STEPS {
            self.step(1.0, STEP);
            self.stop();
        }
        self.start_from_here();
    }

    fn stop(&mut self) {
        if let Some(world) = &mut self.world {
            world.stop();
        }
    }

    fn start_from_here(&mut self) {
        self.stop();
        self.read_bodies(1.0);
        self.earlier.copy_from_slice(&self.latest);
        self.stepper.restart();
        self.still_steps = 0;
    }

    fn is_sound(&self) -> bool {
        let is_near = |(index, body): (usize, &BoundBody)| {
            let found = self.after.anchors[body.anchor] * self.latest[index];
            found.rotation.is_finite() && found.position.distance(self.after.bodies[index].position) < MAX_STRAY
        };
        self.world.is_some() && self.model.bodies.iter().enumerate().filter(|(_, body)| body.is_simulated).all(is_near)
    }

    /// A frame between two steps continues the last one's movement. Interpolating would leave a skirt behind the legs.
    fn write(&self, pose: &mut MmdPose) {
        let share = 1.0 + self.stepper.progress();
        for &bone in &pose.rig.parents_first {
            let parent = pose.rig.bones[bone].parent.map_or_else(Similarity::default, |parent| pose.globals[parent]);
            if let Some(index) = self.model.drivers[bone].filter(|&body| self.is_simulated[body]) {
                let body = &self.model.bodies[index];
                let anchor = self.model.anchors[body.anchor].map_or_else(Similarity::default, |at| pose.globals[at]);
                let found = anchor * self.earlier[index].towards(&self.latest[index], share) * body.in_bone.inverse();
                let local = parent.inverse() * found;
                pose.locals[bone].rotation = local.rotation.normalize();
                if body.given.mode == BodyMode::MovesBone {
                    pose.locals[bone].position = local.position;
                }
            }
            pose.globals[bone] = parent * pose.locals[bone];
        }
    }
}

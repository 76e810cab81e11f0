//! VRM spring bones: hair and skirts.
//!
//! The specification's step depends on the frame rate, so it is run at a fixed 60 Hz, with the body interpolated
//! between frames and the sway between steps.

mod bounds;

use std::sync::Arc;

use glam::{Quat, Vec3A};

use super::LocalPose;
use super::stepper::{STEP, StepRate, Stepper, simulated};
use crate::avatar::SpringModel;
use crate::math::arc;
use crate::similarity::Similarity;
use bounds::{ColliderLanes, PlacedCollider};

const SETTLING_STEPS: usize = 24;
const SETTLING_DRAG: f32 = 0.5;

/// How a frame relates to the one before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Discontinuity {
    #[default]
    None,
    /// The motion started again, so the pose may or may not have jumped.
    Loop,
    /// Nothing carries over: the springs start at rest.
    Seek,
}

/// Whether a bone has moved faster than any dancer does, which means a teleport or a cut. `metre` is in its own space.
pub(super) fn has_jumped(before: Similarity, after: Similarity, metre: f32, delta: f32, kind: Discontinuity) -> bool {
    let frames = (delta / STEP).max(1.0);
    let (metres, radians) = match kind {
        Discontinuity::Loop => (0.04 * frames, 0.25 * frames),
        _ => (0.3 * frames, (0.9 * frames).min(2.0)),
    };
    before.position.distance(after.position) > metres * metre * after.scale
        || before.rotation.dot(after.rotation).abs() < (0.5 * radians).cos()
        || (before.scale / after.scale - 1.0).abs() > 0.1
}

pub struct Springs {
    model: Arc<SpringModel>,
    /// Where the anchors were on the last frame, and are on this one.
    before: Box<[Similarity]>,
    after: Box<[Similarity]>,
    /// Every node at the last step.
    globals: Box<[Similarity]>,
    centers: Box<[Similarity]>,
    colliders: Box<[PlacedCollider]>,
    collider_lanes: Box<[ColliderLanes]>,
    joints: Box<[JointState]>,
    stepper: Stepper,
    has_started: bool,
    /// For how many steps nothing has moved.
    still_steps: u32,
}

#[derive(Clone, Copy, Default)]
struct JointState {
    tail: Vec3A,
    velocity: Vec3A,
    /// Relative to the parent, at the last step and the one before.
    rotation: Quat,
    earlier: Quat,
}

impl Springs {
    pub fn new(model: Arc<SpringModel>) -> Self {
        let globals = |count| vec![Similarity::default(); count].into_boxed_slice();
        Self {
            before: globals(model.anchor_count),
            after: globals(model.anchor_count),
            globals: globals(model.nodes.len()),
            centers: globals(model.centers.len()),
            colliders: vec![Default::default(); model.colliders.len()].into(),
            collider_lanes: vec![Default::default(); model.colliders.len().div_ceil(4)].into(),
            joints: vec![JointState::default(); model.joints.len()].into(),
            stepper: Stepper::default(),
            has_started: false,
            still_steps: 0,
            model,
        }
    }

    pub fn set_rate(&mut self, rate: StepRate) {
        self.stepper.set_rate(rate);
    }

    /// Whether further frames would change nothing, as long as the body stays where it is.
    pub fn is_at_rest(&self) -> bool {
        self.still_steps > 10
    }

    /// Simulates `delta` seconds from a pose, and writes the springs' rotations into it.
    pub fn apply(&mut self, delta: f32, skeleton: Similarity, discontinuity: Discontinuity, pose: &mut impl LocalPose) {
        self.advance(delta, skeleton, discontinuity, |bone, rest| Similarity {
            rotation: pose.rotation(bone).unwrap_or(rest.rotation),
            position: pose.translation(bone).map_or(rest.position, Into::into),
            ..rest
        });
        for (bone, rotation) in self.rotations() {
            pose.set_rotation(bone, rotation);
        }
    }

    /// Simulates `delta` seconds. `local` gives each anchor's pose relative to its parent, from its bone and its rest.
    pub fn advance(
        &mut self,
        delta: f32,
        skeleton: Similarity,
        discontinuity: Discontinuity,
        mut local: impl FnMut(usize, Similarity) -> Similarity,
    ) {
        std::mem::swap(&mut self.before, &mut self.after);
        for (index, node) in self.model.nodes[..self.model.anchor_count].iter().enumerate() {
            self.after[index] = node.parent.map_or(skeleton, |parent| self.after[parent]) * local(node.bone, node.rest);
        }
        if self.before != self.after {
            self.still_steps = 0;
        }
        if !self.after.iter().all(Similarity::is_valid) {
            self.has_started = false;
            return;
        }
        if discontinuity == Discontinuity::Seek || !std::mem::replace(&mut self.has_started, true) {
            return self.settle();
        }
        let delta = simulated(delta);
        if self.has_jumped(delta, discontinuity) {
            self.carry_over();
        }

        self.stepper.begin_frame(delta);
        while let Some(share) = self.stepper.next(delta) {
            for ((global, before), after) in self.globals.iter_mut().zip(&self.before).zip(&self.after) {
                *global = before.towards(after, share);
            }
            self.step(0.0, self.stepper.seconds() > STEP);
        }
    }

    /// Each spring's bone, with its rotation relative to its parent.
    pub fn rotations(&self) -> impl Iterator<Item = (usize, Quat)> {
        let share = self.stepper.progress();
        let states = self.model.joints.iter().zip(&self.joints).filter(|_| self.has_started);
        states.map(move |(joint, state)| (joint.bone, state.earlier.lerp(state.rotation, share)))
    }

    fn has_jumped(&self, delta: f32, discontinuity: Discontinuity) -> bool {
        let mut roots = self.model.roots.iter();
        roots.any(|&(root, metre)| has_jumped(self.before[root], self.after[root], metre, delta, discontinuity))
    }

    /// Moves the chains to where the body is, keeping their shape and zeroing their velocity.
    fn carry_over(&mut self) {
        self.before.copy_from_slice(&self.after);
        self.globals[..self.after.len()].copy_from_slice(&self.after);
        for (index, node) in self.model.nodes.iter().enumerate().skip(self.model.anchor_count) {
            let rotation = node.joint.map_or(node.rest.rotation, |joint| self.joints[joint].rotation);
            self.globals[index] = self.globals[node.parent.unwrap_or(index)] * Similarity { rotation, ..node.rest };
            if let Some(joint) = node.joint {
                self.joints[joint].tail = self.globals[index].point(self.model.joints[joint].tail);
                self.joints[joint].velocity = Vec3A::ZERO;
            }
        }
        for (center, &node) in self.centers.iter_mut().zip(&self.model.centers) {
            *center = self.globals[node];
        }
    }

    fn settle(&mut self) {
        for (state, joint) in self.joints.iter_mut().zip(&self.model.joints) {
            state.rotation = joint.rest;
        }
        self.carry_over();
        for _ in 0..SETTLING_STEPS {
            self.step(SETTLING_DRAG, false);
        }
        for state in &mut self.joints {
            (state.earlier, state.velocity) = (state.rotation, Vec3A::ZERO);
        }
        self.stepper.restart();
        self.has_started = true;
    }

    /// A double step stands for two, with one test of the colliders.
    fn step(&mut self, min_drag: f32, is_double: bool) {
        let model = &*self.model;
        for (placed, (node, collider)) in self.colliders.iter_mut().zip(&model.colliders) {
            *placed = PlacedCollider::new(collider, &self.globals[*node]);
        }
        for (lanes, placed) in self.collider_lanes.iter_mut().zip(self.colliders.chunks(4)) {
            *lanes = ColliderLanes::new(placed);
        }
        // A joint with a centre reacts only to movement relative to that centre.
        for (center, &node) in self.centers.iter_mut().zip(&model.centers) {
            *center = self.globals[node] * center.inverse();
        }

        let mut fastest = 0f32;
        for (index, node) in model.nodes.iter().enumerate().skip(model.anchor_count) {
            let parent = self.globals[node.parent.unwrap_or(index)];
            let mut global = parent * node.rest;
            if let Some((joint, state)) = node.joint.map(|joint| (&model.joints[joint], &mut self.joints[joint])) {
                if let Some(moved) = joint.center.map(|center| self.centers[center]) {
                    (state.tail, state.velocity) = (moved.point(state.tail), moved.rotation * state.velocity);
                }
                let (rest_direction, length) = (global.rotation * joint.direction, joint.length * global.scale);
                let metre = joint.metre * global.scale;
                let allowed = |tail: Vec3A| {
                    let mut direction = (tail - global.position).normalize_or(rest_direction);
                    if let Some(limit) = &joint.limit {
                        direction = bounds::limited(direction, limit, global.rotation);
                    }
                    global.position + direction * length
                };
                let pull = (rest_direction * joint.stiffness + joint.gravity) * (STEP * metre);
                let kept = 1.0 - joint.drag.max(min_drag);
                let velocity = state.velocity * kept + pull;
                let mut tail = allowed(state.tail + if is_double { 2.0 * (velocity * kept + pull) } else { velocity });
                let radius = joint.radius * metre;
                let is_near = |&(group, own): &(usize, u32)| self.collider_lanes[group].near(tail, radius) & own != 0;
                if joint.collider_groups.iter().any(is_near) {
                    for &collider in &joint.colliders {
                        if let Some(pushed) = self.colliders[collider].push(tail, radius, rest_direction) {
                            tail = allowed(pushed);
                        }
                    }
                }
                (state.velocity, state.tail) = ((tail - state.tail) * if is_double { 0.5 } else { 1.0 }, tail);
                fastest = fastest.max(state.velocity.length_squared() / (metre * metre));
                global.rotation = swung(global.rotation, rest_direction, tail - global.position, length);
                (state.earlier, state.rotation) = (state.rotation, parent.rotation.conjugate() * global.rotation);
            }
            self.globals[index] = global;
        }

        for (center, &node) in self.centers.iter_mut().zip(&model.centers) {
            *center = self.globals[node];
        }
        self.still_steps = if fastest < 1e-10 { self.still_steps.saturating_add(1) } else { 0 };
    }
}

/// Swings a rotation so that its unit `direction` comes to lie along `bone`, which has this length.
#[inline]
fn swung(rotation: Quat, direction: Vec3A, bone: Vec3A, length: f32) -> Quat {
    // This is `arc` without its square roots, which the next joint of the chain would have to wait for.
    let cosine_part = length + direction.dot(bone);
    let swing = match cosine_part > 1e-3 * length {
        true => Quat::from_vec4(direction.cross(bone).extend(cosine_part)),
        false => arc(direction, bone / length),
    };
    (swing * rotation).normalize()
}

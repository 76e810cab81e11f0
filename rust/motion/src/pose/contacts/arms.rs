//! Finds smooth paths for the wrists' offsets that keep every frame's contacts. It works in the chest's axes.

use glam::Vec3A;

use super::keep_out::{ArmProbes, Solids};
use super::smoothing::smooth_paths;
use super::touch::{self, Goal};
use super::without_noise;
use crate::avatar::BodyShape;
use crate::humanoid::Side;
use crate::pose::figure::Part;
use crate::pose::pair::Pair;

const ROUNDS: usize = 14;
/// The most that a frame may leave the smooth path by. To clear the body, it is a share of how far the wrist moves in
/// that frame, which hides the change. To close a clap, it is in leg lengths.
const MAX_TOUCH_UP: f32 = 0.2;
const MAX_CLOSING: f32 = 0.08;

pub struct ArmsFrame {
    solids: Solids,
    arms: [ArmProbes; 2],
    /// The offset that rests each hand on the body.
    on_body: [Goal; 2],
    /// The left hand's offset less the right's that puts them together.
    together: Goal,
    /// How far each hand is from any contact, and so how firmly its arm keeps to its keys.
    freedoms: [f32; 2],
    up: Vec3A,
    /// The range of each offset along `up`.
    rises: [(f32, f32); 2],
    leg: f32,
}

impl ArmsFrame {
    pub fn measure(pair: &Pair) -> Self {
        let (source, avatar, chest) = (&pair.source, &pair.avatar, pair.chest());
        let in_chest = |goal: Goal| Goal { vector: chest.conjugate() * goal.vector, ..goal };
        let mut together = in_chest(touch::hand_to_hand(source, avatar));
        let ways_out = [Part::Head, Part::Trunk].map(|part| {
            // Hands that are together leave together. Short arms cannot meet over a large head, and meet before it.
            let own = Side::BOTH.map(|side| touch::way_out(source, part, side));
            let (shared, up) = (own[0].midpoint(own[1]), chest * Vec3A::Y);
            let shared = shared + chest * Vec3A::Z * shared.dot(up).max(0.0);
            own.map(|way| way.lerp(shared, together.weight).normalize_or(way))
        });
        let on_body = Side::BOTH.map(|side| in_chest(touch::hand_to_body(source, avatar, side)));
        let freedoms = Side::BOTH.map(|side| touch::freedom(source, side) * (1.0 - on_body[side as usize].weight));
        let arms = Side::BOTH.map(|side| {
            ArmProbes::new(avatar, chest, side, ways_out.map(|ways| ways[side as usize]), freedoms[side as usize])
        });
        together.vector = arms[1].knuckle() - arms[0].knuckle() - together.vector;
        Self {
            solids: Solids::new(avatar, chest),
            arms,
            on_body,
            together,
            freedoms,
            up: chest.conjugate() * Vec3A::Y,
            rises: Side::BOTH.map(|side| touch::hand_to_floor(source, avatar, side)),
            leg: avatar.leg,
        }
    }

    /// Allows for the whole body having been raised since it was measured.
    pub fn raise(&mut self, height: f32) {
        self.rises = self.rises.map(|(least, most)| (least - height, most - height));
    }

    /// The needs that give way to the others.
    fn prefer(&mut self, offsets: &mut [Vec3A; 2], shape: &BodyShape) {
        for (side, (arm, offset)) in self.arms.iter_mut().zip(offsets).enumerate() {
            *offset *= 1.0 - self.freedoms[side];
            *offset = arm.within_reach(*offset + pull(self.on_body[side], *offset, self.leg));
            *offset = arm.push_forearm_out(*offset, &self.solids, shape);
        }
    }

    fn require(&mut self, offsets: &mut [Vec3A; 2], shape: &BodyShape) {
        let closing = 0.5 * pull(self.together, offsets[0] - offsets[1], self.leg);
        for (side, closing) in [closing, -closing].into_iter().enumerate() {
            let (arm, (least, most)) = (&mut self.arms[side], self.rises[side]);
            let offset = offsets[side] + closing;
            let rise = offset.dot(self.up);
            let offset = arm.within_reach(offset + self.up * (rise.min(most).max(least) - rise));
            offsets[side] = arm.push_hand_out(offset, &self.solids, shape);
        }
    }
}

/// The least change that brings an offset as near to a goal as its weight asks. Asking twice changes nothing more.
fn pull(goal: Goal, offset: Vec3A, leg: f32) -> Vec3A {
    if goal.weight == 0.0 {
        return Vec3A::ZERO;
    }
    let looseness = 1.0 - goal.weight;
    let allowed = looseness * (goal.vector.length() + 0.2 * leg * looseness.powi(3));
    let error = goal.vector - offset;
    error * (1.0 - allowed / error.length().max(1e-9)).max(0.0)
}

/// Gives an arm time to go from its keys to a contact and back, however quickly the source's does.
fn delay_freedom(frames: &mut [ArmsFrame]) {
    let forward = (1..frames.len()).map(|index| (index, index - 1));
    let backward = forward.clone().rev().map(|(later, earlier)| (earlier, later));
    for (index, neighbour) in forward.chain(backward) {
        for side in 0..2 {
            // From nothing, this reaches 1 in three frames.
            let most = 4.0 * frames[neighbour].freedoms[side] + 0.1;
            frames[index].freedoms[side] = frames[index].freedoms[side].min(most);
        }
    }
}

/// Each frame's two offsets.
pub fn solve(frames: &mut [ArmsFrame], shape: &BodyShape) -> Vec<[Vec3A; 2]> {
    delay_freedom(frames);
    let mut path = smooth_paths(frames.len(), ROUNDS, |index, mut offsets| {
        frames[index].prefer(&mut offsets, shape);
        frames[index].require(&mut offsets, shape);
        offsets
    });
    for (index, offsets) in path.iter_mut().enumerate() {
        let [before, after] = [index.saturating_sub(1), (index + 1).min(frames.len() - 1)].map(|near| &frames[near]);
        let speeds = [0, 1].map(|side| 0.5 * before.arms[side].knuckle().distance(after.arms[side].knuckle()));
        let (frame, mut exact) = (&mut frames[index], *offsets);
        frame.require(&mut exact, shape);
        for side in 0..2 {
            offsets[side] += (exact[side] - offsets[side]).clamp_length_max(MAX_TOUCH_UP * speeds[side]);
        }
        let closing = 0.5 * pull(frame.together, offsets[0] - offsets[1], frame.leg);
        for (offset, closing) in offsets.iter_mut().zip([closing, -closing]) {
            let (direction, length) =
                (*offset + closing.clamp_length_max(MAX_CLOSING * frame.leg)).normalize_and_length();
            *offset = direction * without_noise(length, 5e-4 * frame.leg);
        }
    }
    path
}

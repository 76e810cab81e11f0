//! Hands a mix's travel across the floor to the avatar's node, or to a script.

use glam::Vec3A;
use godot::prelude::*;
use odori_motion::humanoid::HumanBone::Hips;
use odori_motion::playback::mix::Source;
use odori_motion::pose::Travel;

use super::VmdPlayer;
use crate::convert::{ToEngine, ToPlain, is_editor};

impl VmdPlayer {
    /// `before` is a time on the mix's timeline.
    pub(super) fn travel_since(&mut self, before: f64) {
        if self.root_motion_mode == Self::ROOT_MOTION_OFF || is_editor() || self.avatar().is_none() {
            return;
        }
        let options = self.pose_options();
        let (Some(Ok(avatar)), Some(mixing)) = (&self.avatar, self.mixing.as_deref_mut()) else { return };
        mixing.mix.sound(before, &mut mixing.sounding);
        let mut step = Vec3A::ZERO;
        for sounding in &mixing.sounding {
            let Source::Motion { id, .. } = sounding.cue.source else { continue };
            let Some(motion) = mixing.motions.get(&id) else { continue };
            let travel =
                mixing.travels.entry(id).or_insert_with(|| Travel::new(motion.bind().clip(), &avatar.rig, &options));
            let [(earlier_laps, earlier), (laps, time)] =
                [sounding.earlier_phase, sounding.phase].map(|phase| sounding.cue.place(phase));
            step += (travel.at(time) - travel.at(earlier) + travel.per_lap * (laps - earlier_laps) as f32)
                * sounding.shares[Hips];
        }
        if step == Vec3A::ZERO || !avatar.skeleton.is_inside_tree() {
            return;
        }
        let to_world = avatar.skeleton.get_global_transform().plain() * avatar.rig.to_skeleton;
        let step = glam::Vec3::from(to_world.transform_vector3a(step * self.influence.clamp(0.0, 1.0))).engine();
        match avatar.root.clone().try_cast::<Node3D>() {
            Ok(mut root) if self.root_motion_mode == Self::ROOT_MOTION_MOVE => root.global_translate(step),
            _ => mixing.travelled += step,
        }
    }
}

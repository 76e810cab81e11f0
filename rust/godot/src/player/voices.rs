//! Gives a dancer a voice for each source that its mix shows.

use std::sync::Arc;

use godot::prelude::*;
use odori_motion::clip::Clip;
use odori_motion::humanoid::HumanBone::{Hips, LeftFoot, RightFoot};
use odori_motion::playback::mix::{Sounding, Source};
use odori_motion::pose::BodyIk;
use odori_motion::pose::ground::Lift;
use odori_motion::timing::{self, Stage};
use odori_motion::voice::Voice;

use super::VmdPlayer;
use super::binding::Binding;
use crate::sync::tracked;

impl VmdPlayer {
    /// Returns the ground's lift, and whether the dancer has anything new to show.
    pub(super) fn cast_voices(&mut self, pace: f32, is_seek: bool) -> Option<(Lift, bool)> {
        self.binding()?;
        let (mut binding, mixing) = (self.binding.take()?, self.mixing.as_mut()?);
        let mut list = std::mem::take(&mut mixing.sounding);
        mixing.mix.sound(mixing.mix.now(), &mut list);
        binding.keep_voices(|voice| list.iter().any(|sounding| voice.is_for(&sounding.cue)));

        let (mut lift, mut has_changed) = (Lift::default(), false);
        for sounding in &list {
            let (id, time, shares) = (sounding.cue.voice, sounding.cue.place(sounding.phase).1, &sounding.shares);
            if binding.dancer().voices.iter().all(|voice| voice.id != id) {
                self.add_voice(sounding, &mut binding);
            }
            for voice in binding.dancer().voices.iter_mut().filter(|voice| voice.id == id) {
                if let Some((puppet, Source::Visitor { peer, .. })) = voice.puppet().zip(Some(sounding.cue.source)) {
                    tracked(&self.base(), peer).inspect(|(trackers, eye_height)| puppet.follow(trackers, *eye_height));
                    has_changed = true;
                }
                has_changed |= voice.time != time || voice.ingredient.shares != *shares;
                (voice.time, voice.ingredient.shares) = (time, shares.clone());
            }
            for (_, shown, ground) in binding.voice_grounds.iter_mut().filter(|ground| ground.0 == id) {
                let pace = pace.max((time - std::mem::replace(shown, time)).abs().min(0.1) as f32);
                let own = timing::time(Stage::Ground, || ground.lift(time, pace, is_seek));
                lift.add(&own, shares[Hips], [shares[LeftFoot], shares[RightFoot]]);
            }
        }
        has_changed |= binding.dancer().blend.as_ref().is_some_and(|blend| !blend.is_settled());
        (self.binding, self.mixing.as_mut()?.sounding) = (Some(binding), list);
        Some((lift, has_changed))
    }

    fn add_voice(&mut self, sounding: &Sounding, binding: &mut Binding) {
        if let (Source::Visitor { in_place, .. }, Some(Ok(avatar))) = (sounding.cue.source, &self.avatar) {
            return binding
                .dancer()
                .voices
                .push(Voice::of_puppet(&sounding.cue, BodyIk::new(avatar.rig.clone(), in_place)));
        }
        let motion = self.mix().and_then(|mixing| mixing.motion_of(sounding.cue.source));
        let (clip, name): (Arc<Clip>, _) =
            motion.map(|motion| (motion.bind().clip().clone(), motion.bind().name())).unwrap_or_default();
        let Some((solver, routes)) = self.bind_clip(&clip, &name, &mut binding.dancer().face) else { return };
        let id = sounding.cue.voice;
        binding.dancer().voices.push(Voice::of_clip(&sounding.cue, solver, routes));
        if let Some(mut ground) = self.new_ground(&clip) {
            ground.start_from(binding.lift());
            binding.voice_grounds.push((id, 0.0, ground));
        }
    }
}

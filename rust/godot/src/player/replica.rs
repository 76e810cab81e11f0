//! What a player shows of itself to other peers, and takes from its host.

use std::sync::atomic::{AtomicU64, Ordering};

use godot::prelude::*;
use odori_motion::playback::mix::{Looping, Mix, Source, Track, Transition};
use odori_motion::pose::springs::Discontinuity;

use super::VmdPlayer;
use super::mixing::source_of;
use crate::motion::DanceMotion;

/// The host sends a changing weight a few times a second, and this smooths the steps.
const GLIDE_PER_SECOND: f32 = 10.0;
const RELEASE_SECONDS: f64 = 0.3;

static REVISION: AtomicU64 = AtomicU64::new(0);

/// Of any player, so that a host need not ask each on every frame.
pub fn last_revision() -> u64 {
    REVISION.load(Ordering::Relaxed)
}

impl VmdPlayer {
    pub(super) fn revise(&mut self) {
        self.revision = REVISION.fetch_add(1, Ordering::Relaxed) + 1;
    }

    /// `None` off its scene's clock, where its times mean nothing to others.
    pub fn tracks_to_share(&self) -> Option<Vec<Track>> {
        let looping = if self.looping { Looping::Linear } else { Looping::None };
        let plain = || Mix::new(source_of(self.motion.as_ref()), looping, 0.0).tracks;
        (!self.is_on_own_clock()).then(|| self.mix().map_or_else(plain, |mixing| mixing.mix.tracks.clone()))
    }

    /// `motion_of` gives this peer's motion for one of the host's ids. One that is missing plays as the stance.
    pub fn adopt(&mut self, tracks: &[Track], motion_of: impl Fn(i64) -> Option<Gd<DanceMotion>>) {
        let mut motions = std::mem::take(&mut self.mixing().motions);
        let own_source = |source| match source {
            Source::Motion { id, length } => {
                let own = motion_of(id).map(|motion| (motion.instance_id().to_i64(), motion));
                let id = own.as_ref().map_or(0, |own| own.0);
                motions.extend(own);
                Source::Motion { id, length }
            }
            other => other,
        };
        self.mixing().mix.adopt(tracks, own_source);
        self.mixing().motions = motions;
        self.edit_mix(|_| {});
        self.show_edit(Discontinuity::None);
    }

    /// Moves its weights and the starts of its fades towards the host's. Returns whether any has further to go.
    pub fn glide(&mut self, tracks: &[Track], delta: f32) -> bool {
        let is_playing = self.is_playing();
        let mut is_gliding = self.mixing().mix.undo_delays(tracks, is_playing);
        for (own, wanted) in self.mixing().mix.tracks.iter_mut().zip(tracks) {
            let left = (own.weight - wanted.weight) * (-GLIDE_PER_SECOND * delta).exp();
            own.weight = wanted.weight + if left.abs() < 1e-3 { 0.0 } else { left };
            is_gliding |= own.weight != wanted.weight;
        }
        is_gliding
    }

    /// Fades out the tracks that show a visitor who has left.
    pub fn release_visitors(&mut self, has_left: impl Fn(i32) -> bool) {
        for track in 0..self.mix().map_or(0, |mixing| mixing.mix.tracks.len()) {
            if matches!(self.mixing().mix.current(track).source, Source::Visitor { peer, .. } if has_left(peer)) {
                self.transition(
                    track,
                    self.own_motion.clone().filter(|_| track == 0),
                    RELEASE_SECONDS,
                    Transition::Blend,
                );
            }
        }
    }

    /// Makes it the player of a visitor's own avatar, which follows no scene.
    pub fn embody(&mut self, peer: i32, avatar_name: String) {
        (self.avatar_name, self.lod_bias) = (Some(avatar_name), 0.0);
        self.transition_to_source(0, Source::Visitor { peer, in_place: false }, 0.0, Transition::Cut);
    }
}

//! The calls that change what a player's tracks play.

use std::sync::Arc;

use super::{HISTORY, Playback, State};
use crate::playback::mix::{Fade, Looping, Mask, Mix, Source, Track, Transition};
use crate::playback::{Event, Marker, Motion};
use crate::pose::springs::Discontinuity;

impl Playback {
    /// Changes the mix's entries, then prunes them and updates the state that depends on them.
    pub(super) fn edit<T>(&mut self, change: impl FnOnce(&mut Mix) -> T) -> T {
        self.update_direction();
        let result = change(&mut self.mix);
        self.after_edit();
        result
    }

    fn update_direction(&mut self) {
        self.mix.set_direction(if self.is_on_scene_clock() { 1.0 } else { self.transport.direction() });
    }

    fn after_edit(&mut self) {
        self.mix.prune(if self.is_on_scene_clock() { HISTORY } else { 0 });
        self.drop_unused_motions();
        self.has_something_to_show |= self.mix.entries().any(|entry| entry.source != Source::Silence);
        self.is_over &= self.mix.is_over();
        if self.is_on_scene_clock() {
            self.end = self.mix.end();
        }
        self.revision += 1;
    }

    pub(super) fn drop_unused_motions(&mut self) {
        self.motions.drop_unused(std::iter::once(&self.mix).chain(self.scene_mix.as_deref()));
    }

    /// Shows an edit at once, since the player may be paused or waiting for its next step.
    fn show_edit(&mut self, discontinuity: Discontinuity) {
        if self.state != State::Stopped {
            self.request_redraw(discontinuity);
        }
    }

    /// Replaces the main track's motion with no transition. On its own clock the new one starts from its beginning.
    pub fn set_motion(&mut self, motion: Option<Arc<Motion>>) {
        if self.own_motion.is_none() && !self.is_on_scene_clock() {
            self.own_motion.clone_from(&motion);
        }
        self.has_new_motion = true;
        self.before_transitions = None;
        self.cut_short.retain(|&track| track != 0);
        let source = self.add_motion(motion.as_ref());
        if source == self.mix.current(0).source {
            return;
        }
        let start_time = if self.has_something_to_show { 0.0 } else { self.start_time };
        let since = if self.is_on_scene_clock() { 0.0 } else { self.mix.now() };
        (self.has_something_to_show, self.has_finished, self.start_time) = (false, false, 0.0);
        self.forget_scene();
        self.edit(|mix| mix.replace(0, source, since));
        if start_time > 0.0 && !self.is_on_scene_clock() {
            let time = self.within_motion(start_time);
            self.edit(|mix| mix.seek(time));
        }
    }

    /// Like `set_motion`, for a motion that every peer gives this player in place of its first.
    pub fn replace_own_motion(&mut self, motion: Option<Arc<Motion>>) {
        self.own_motion.clone_from(&motion);
        self.set_motion(motion);
    }

    /// Registers a motion, and assigns to it any markers that were added without one.
    fn add_motion(&mut self, motion: Option<&Arc<Motion>>) -> Source {
        self.markers.assign(motion);
        self.motions.add(motion)
    }

    /// Adds the track if it is new. `None` if there is no room for it.
    pub fn find_or_add_track(&mut self, name: &str) -> Option<usize> {
        self.mix.find_track(name).or_else(|| self.edit(|mix| mix.find_or_add_track(name)))
    }

    /// Fades a track to a motion, or with `None` fades it out.
    pub fn transition(&mut self, track: usize, motion: Option<Arc<Motion>>, fade: Fade) {
        let source = self.add_motion(motion.as_ref());
        self.transition_to_source(track, source, fade);
    }

    pub fn transition_to_source(&mut self, track: usize, source: Source, fade: Fade) {
        self.update_direction();
        self.remember_main();
        self.drop_cut_short(track);
        // A stopped player shows none of its motion, so it has only the underlying pose to fade from.
        let is_fading_in = self.state == State::Stopped && source != Source::Silence && fade.seconds > 0.0;
        if is_fading_in {
            self.mix.replace(track, Source::Silence, self.mix.now());
        }
        if self.mix.is_playing(track, source, fade.start) {
            if self.state == State::Stopped && source != Source::Silence {
                (self.state, self.transport.is_playing) = (State::OwnClock, true);
            }
            return;
        }
        self.leave_ended_scene();
        self.edit(|mix| mix.transition(track, source, fade));
        (self.is_over, self.has_finished) = (false, false);
        if !self.is_on_scene_clock() {
            (self.state, self.transport.is_playing) = (State::OwnClock, true);
        }
        // Drops the old motion's pending events from later in this frame, which a shorter frame would not have reached.
        self.events
            .retain(|event| !matches!(event, Event::Marker { track: own, .. } | Event::Looped(own) if *own == track));
        self.show_edit(if fade.mode == Transition::Cut { Discontinuity::Loop } else { Discontinuity::None });
    }

    /// Keeps what the main track plays before the first transition, since that entry may be pruned.
    fn remember_main(&mut self) {
        if self.before_transitions.is_none() {
            self.before_transitions = Some((self.mix.current(0).looping, self.motion(0).cloned()));
        }
    }

    /// A stop empties the queues, so an emote that it cut short would start again with this track and never hand back.
    fn drop_cut_short(&mut self, starting: usize) {
        for track in std::mem::take(&mut self.cut_short) {
            if self.state == State::Stopped && track != starting && track < self.mix.tracks.len() {
                self.mix.replace(track, Source::Silence, self.mix.now());
            }
        }
    }

    /// Forgets every transition, past or queued. The caller must then put the player on its scene's clock.
    pub fn clear_transitions(&mut self) {
        self.remember_main();
        let Some((looping, motion)) = self.before_transitions.take() else { return };
        let source = self.motions.add(motion.as_ref());
        self.mix.clear(source, looping);
        (self.scene_mix, self.has_finished) = (None, false);
        self.events.clear();
        self.after_edit();
    }

    /// Queues a motion after a track's last entry. The cost does not grow with the length of the queue.
    pub fn queue(&mut self, track: usize, motion: Option<Arc<Motion>>, fade: Fade, looping: Looping) {
        let has_left_scene = self.leave_ended_scene();
        self.update_direction();
        self.remember_main();
        self.drop_cut_short(track);
        let is_idle = self.state == State::Stopped || (self.state == State::OwnClock && self.mix.is_over());
        let source = self.add_motion(motion.as_ref());
        if self.mix.queue(track, source, fade, looping) {
            self.has_something_to_show |= source != Source::Silence;
            if self.is_on_scene_clock() {
                self.end = self.end.max(self.mix.end_of_last(track));
            }
            self.revision += 1;
        } else {
            self.after_edit();
        }
        (self.is_over, self.has_finished) = (false, false);
        if is_idle || has_left_scene {
            (self.state, self.transport.is_playing) = (State::OwnClock, true);
        }
    }

    /// Turns looping of the main track on or off. Ping-pong counts as looping already, and so is kept.
    pub fn set_loop(&mut self, is_looping: bool) {
        if is_looping != self.is_looping() {
            self.set_looping(0, if is_looping { Looping::Linear } else { Looping::None });
        }
    }

    fn set_looping(&mut self, track: usize, looping: Looping) {
        let is_replayable = self.is_on_scene_clock();
        self.edit(|mix| mix.set_looping(track, looping, is_replayable));
    }

    pub fn set_track_looping(&mut self, track: usize, looping: Looping) {
        self.set_looping(track, looping);
        self.show_edit(Discontinuity::None);
    }

    pub fn set_track_time(&mut self, track: usize, seconds: f64) {
        if seconds.abs() < 1e9 {
            self.edit(|mix| mix.set_time(track, seconds));
            self.show_edit(Discontinuity::None);
        }
    }

    pub fn set_track_speed(&mut self, track: usize, speed: f64) {
        if speed.abs() < 1e6 {
            self.edit(|mix| mix.set_speed(track, speed));
            self.show_edit(Discontinuity::None);
        }
    }

    pub fn set_track_weight(&mut self, track: usize, weight: f32) {
        if !weight.is_nan() {
            self.mix.tracks[track].weight = weight.clamp(0.0, 1.0);
            self.revision += 1;
            self.show_edit(Discontinuity::None);
        }
    }

    pub fn set_track_mask(&mut self, track: usize, mask: Mask) {
        self.mix.tracks[track].mask = mask;
        self.revision += 1;
        self.show_edit(Discontinuity::None);
    }

    /// A marker with no motion belongs to the present one, or else to the next.
    pub fn add_marker(&mut self, mut marker: Marker) {
        marker.time = marker.time.max(0.0);
        marker.motion = marker.motion.or_else(|| self.motion(0).cloned());
        self.markers.add(marker);
    }

    /// In time order.
    pub fn markers(&self) -> &[Marker] {
        self.markers.all()
    }

    /// An empty name removes them all.
    pub fn remove_markers(&mut self, name: &str) {
        self.markers.remove(name);
    }

    /// Takes over a host's tracks.
    /// `motion_of` gives this peer's motion for one of the host's ids, and a missing motion plays as the stance.
    pub fn adopt(&mut self, tracks: &[Track], motion_of: impl Fn(i64) -> Option<Arc<Motion>>) {
        let motions = &mut self.motions;
        self.mix.adopt(tracks, |source| match source {
            Source::Motion { id, length } => {
                Source::Motion { id: motions.add(motion_of(id).as_ref()).motion().unwrap_or(0), length }
            }
            other => other,
        });
        self.scene_mix = None;
        self.after_edit();
        self.show_edit(Discontinuity::None);
    }

    /// Moves the weights and the starts of the fades towards the host's. Returns whether any has further to go.
    pub fn approach(&mut self, tracks: &[Track], delta: f32) -> bool {
        // The host sends a changing weight a few times a second, and this smooths the steps.
        const RATE_PER_SECOND: f32 = 10.0;
        let mut has_further_to_go = self.mix.undo_delays(tracks, self.transport.is_playing);
        for (own, wanted) in self.mix.tracks.iter_mut().zip(tracks) {
            let remaining = (own.weight - wanted.weight) * (-RATE_PER_SECOND * delta).exp();
            own.weight = wanted.weight + if remaining.abs() < 1e-3 { 0.0 } else { remaining };
            has_further_to_go |= own.weight != wanted.weight;
        }
        has_further_to_go
    }

    /// Fades out the tracks that show a visitor who has left.
    pub fn release_visitors(&mut self, has_left: impl Fn(i32) -> bool) {
        const FADE_SECONDS: f64 = 0.3;
        for track in 0..self.mix.tracks.len() {
            if matches!(self.mix.current(track).source, Source::Visitor { peer, .. } if has_left(peer)) {
                let motion = self.own_motion.clone().filter(|_| track == 0);
                self.transition(track, motion, Fade::new(FADE_SECONDS, Transition::Blend));
            }
        }
    }

    pub fn own_motion(&self) -> Option<&Arc<Motion>> {
        self.own_motion.as_ref()
    }

    /// Counts the edits to the mix's tracks, so that a caller can tell when they have changed.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Whether the player just plays its first motion from the start, as it does on another peer by default.
    pub fn is_as_loaded(&self) -> bool {
        let own = self.own_motion.as_ref().map_or(Source::Silence, |motion| motion.source());
        let [track] = self.mix.tracks.as_slice() else { return false };
        let [entry] = track.entries.as_slice() else { return false };
        let plays_from_start = entry.start == 0.0 && entry.phase == 0.0 && entry.rate == 1.0;
        let is_whole = track.weight == 1.0 && track.mask == Mask::ALL;
        entry.source == own && entry.looping == Looping::None && plays_from_start && is_whole
    }
}

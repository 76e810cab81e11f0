//! A player on its scene's clock. Every time here is on the player's timeline, except in `follow`.

use super::{Playback, State};
use crate::playback::mix::{AfterMove, Move};
use crate::playback::{MAX_LAPS, SceneClock, SceneStep};
use crate::pose::springs::Discontinuity;

impl Playback {
    pub fn is_on_scene_clock(&self) -> bool {
        matches!(self.state, State::SceneClock { .. })
    }

    /// Puts the player on the scene's clock, and jumps to the scene's time.
    pub fn join_scene(&mut self, scene: &SceneClock, delay: f64) {
        if !self.is_on_scene_clock() {
            self.state = State::SceneClock { has_ended: false };
            // Entries that were made on the player's own clock do not fit the scene's timeline.
            match self.scene_mix.take() {
                Some(scene_mix) => self.edit(|mix| mix.restore(&scene_mix)),
                None => self.edit(|mix| mix.restart(0.0)),
            }
        }
        self.copy_scene_state(scene);
        self.jump(scene.time() - delay);
    }

    /// Requests a redraw as after a seek, so that the next commit writes the pose.
    pub fn show_seek(&mut self) {
        self.request_redraw(Discontinuity::Seek);
    }

    pub fn copy_scene_state(&mut self, scene: &SceneClock) {
        if self.is_on_scene_clock() {
            self.state = State::SceneClock { has_ended: scene.has_ended() };
            self.transport.is_playing = scene.transport.is_playing;
        }
    }

    /// The player is no longer under its scene, and pauses where it is.
    pub fn leave_scene(&mut self) {
        if self.is_on_scene_clock() {
            self.pause();
        }
    }

    /// Drops what the player kept of a scene's timeline.
    pub fn forget_scene(&mut self) {
        (self.scene_mix, self.end) = (None, 0.0);
    }

    /// Moves the player onto its own clock. It goes on playing if it was playing.
    pub(super) fn take_own_clock(&mut self) {
        if self.is_on_scene_clock() {
            self.start_time = self.time();
            // Its own clock has no delay to wait out.
            let start = self.mix.tracks[0].entries[0].start;
            if self.mix.now() < start {
                self.mix.jump(start);
            }
        }
        self.state = State::OwnClock;
    }

    /// Moves the player onto its own clock if its scene has ended, so that new motions can still play, and returns
    /// whether it did. The scene's next play or seek restores the earlier mix.
    pub(super) fn leave_ended_scene(&mut self) -> bool {
        if self.state != (State::SceneClock { has_ended: true }) {
            return false;
        }
        self.scene_mix = self.has_something_to_show.then(|| Box::new(self.mix.clone()));
        self.take_own_clock();
        true
    }

    fn jump(&mut self, now: f64) {
        self.mix.jump(now);
        self.is_over = self.mix.is_over();
    }

    /// Plays through a step of the scene's time, unless a call has taken the player off that clock.
    pub fn follow(&mut self, step: &SceneStep, delay: f64) {
        if !self.is_on_scene_clock() {
            return;
        }
        let (had_finished, is_forward) = (self.has_finished, step.is_forward);
        if step.wraps > 0.0 {
            let [end, start] =
                if is_forward { [step.length, 0.0] } else { [0.0, step.length] }.map(|time| time - delay);
            let laps = step.wraps * step.length / step.length.min(self.mix.shortest_lap());
            let reported_wraps = if laps > MAX_LAPS { 1 } else { step.wraps as usize };
            for _ in 0..reported_wraps {
                if (self.mix.now() < end) == is_forward && self.mix.now() != end {
                    self.advance_mix(Move { to: end, is_forward, then: AfterMove::Wraps });
                }
                self.jump(start);
            }
        }
        let then = if step.has_ended { AfterMove::Ends } else { AfterMove::Continues };
        self.advance_mix(Move { to: step.time - delay, is_forward, then });

        // A player that lasts as long as its looping scene never finishes, and scrubbing back does not end a dance.
        let lasts_whole_lap = if is_forward { self.end + delay >= step.length - 1e-6 } else { delay <= 0.0 };
        if (step.is_looping && lasts_whole_lap) || (step.is_external && !is_forward) {
            self.has_finished = had_finished;
        }
        if step.is_external {
            self.request_redraw(Discontinuity::None);
        }
    }

    /// When its motions end on its scene's timeline. `None` if it has none.
    pub fn end_in_scene(&self) -> Option<f64> {
        if !self.has_something_to_show {
            return None;
        }
        if self.is_on_scene_clock() || self.scene_mix.is_some() {
            return Some(self.end);
        }
        // Joining the scene again starts each track's present motion at 0. Until then the scene must not get shorter.
        let lengths = (0..self.mix.tracks.len()).map(|track| self.mix.current(track).length());
        Some(lengths.fold(self.end, f64::max))
    }
}

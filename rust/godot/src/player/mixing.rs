//! Connects a player to its mix: the motions behind the cues, and the clock that moves them.

use std::collections::HashMap;

use godot::prelude::*;
use odori_motion::playback::mix::{Event, Happening, Looping, Mix, Sounding, Source, Transition};
use odori_motion::pose::Travel;
use odori_motion::pose::springs::Discontinuity;

use super::VmdPlayer;
use super::notices::Notice;
use super::playback::State;
use crate::motion::DanceMotion;
use crate::track::DanceTrack;

/// How many past transitions of a track a scene's seek can go back over.
const HISTORY: usize = 64;

pub struct Mixing {
    pub mix: Mix,
    /// By the ids in the cues.
    pub motions: HashMap<i64, Gd<DanceMotion>>,
    pub travels: HashMap<i64, Travel>,
    /// Kept, since a signal that is connected to one does not hold it.
    pub handles: HashMap<String, Gd<DanceTrack>>,
    /// Root motion that has not been taken.
    pub travelled: Vector3,
    /// Until something has played, the skeleton is left alone.
    pub has_played: bool,
    pub end: f64,
    // Kept between frames for their capacity.
    pub sounding: Vec<Sounding>,
    events: Vec<Event>,
    was_over: bool,
}

impl Mixing {
    pub fn motion_of(&self, source: Source) -> Option<&Gd<DanceMotion>> {
        self.motions.get(&source.motion()?)
    }

    pub fn source_of(&mut self, motion: Option<&Gd<DanceMotion>>) -> Source {
        self.motions.extend(motion.map(|motion| (motion.instance_id().to_i64(), motion.clone())));
        source_of(motion)
    }
}

pub fn source_of(motion: Option<&Gd<DanceMotion>>) -> Source {
    motion.map_or(Source::Silence, |motion| Source::Motion {
        id: motion.instance_id().to_i64(),
        length: motion.bind().get_length(),
    })
}

pub fn transition_of(mode: i32) -> Transition {
    [Transition::Freeze, Transition::Cut].into_iter().find(|&known| known as i32 == mode).unwrap_or_default()
}

pub fn looping_of(mode: i32) -> Looping {
    [Looping::Linear, Looping::PingPong].into_iter().find(|&known| known as i32 == mode).unwrap_or_default()
}

impl VmdPlayer {
    /// Takes over from plain playback, if that has not happened yet.
    pub(super) fn mixing(&mut self) -> &mut Mixing {
        if self.mixing.is_none() {
            self.go_solo();
            let looping = if self.looping { Looping::Linear } else { Looping::None };
            // On a scene's clock the timeline is the scene's, which runs on past the motion's end.
            let now = if self.is_on_own_clock() { self.time } else { self.scene_time };
            let mix = Mix::new(source_of(self.motion.as_ref()), looping, now);
            let mixing = self.mixing.insert(Box::new(Mixing {
                was_over: mix.is_over(),
                end: mix.end(),
                mix,
                motions: HashMap::new(),
                travels: HashMap::new(),
                handles: HashMap::new(),
                travelled: Vector3::ZERO,
                has_played: self.motion.is_some(),
                sounding: Vec::new(),
                events: Vec::new(),
            }));
            mixing.source_of(self.motion.as_ref());
            self.bind_for_mixing();
        }
        self.mixing.as_mut().expect("it was made above")
    }

    /// A binding that is showing stays, so that hair goes on swaying as it was.
    fn bind_for_mixing(&mut self) {
        let Some(mut binding) = self.binding.take() else { return };
        let neutral = self.bind_clip(&Default::default(), "", &mut binding.dancer().face);
        if let (Some((solver, routes)), Some(Ok(avatar))) = (neutral, &self.avatar) {
            binding.dancer().start_mixing(solver, routes, avatar.rig.clone());
            binding.ground = None;
            self.binding = Some(binding);
        }
    }

    pub fn mix(&self) -> Option<&Mixing> {
        self.mixing.as_deref()
    }

    pub fn edit_mix<T>(&mut self, edit: impl FnOnce(&mut Mix) -> T) -> T {
        let (kept, direction) = if self.is_on_own_clock() { (0, self.speed_scale) } else { (HISTORY, 1.0) };
        let mixing = self.mixing();
        mixing.mix.steer(direction);
        let result = edit(&mut mixing.mix);
        mixing.mix.prune(kept);
        let Mixing { mix, motions, travels, .. } = mixing;
        motions.retain(|&wanted, _| mix.cues().any(|cue| cue.source.motion() == Some(wanted)));
        travels.retain(|id, _| motions.contains_key(id));
        mixing.has_played |= mixing.mix.cues().any(|cue| cue.source != Source::Silence);
        (mixing.end, mixing.was_over) = (mixing.mix.end(), mixing.was_over && mixing.mix.is_over());
        self.has_finished &= self.mixing().was_over;
        self.revise();
        self.read_mix();
        result
    }

    pub(super) fn if_mixing(&mut self, edit: impl FnOnce(&mut Mix)) {
        if self.mixing.is_some() {
            self.edit_mix(edit);
        }
    }

    /// Shows an edit at once, since the player may be paused or waiting for its next step.
    pub fn show_edit(&mut self, cut: Discontinuity) {
        if self.state != State::Stopped {
            self.show_now(self.time, cut);
        }
    }

    pub fn track_index(&mut self, name: &str) -> Option<usize> {
        let known = self.mix().and_then(|mixing| mixing.mix.tracks.iter().position(|track| track.name == name));
        known.or_else(|| self.edit_mix(|mix| mix.track_named(name)))
    }

    pub fn transition(&mut self, track: usize, motion: Option<Gd<DanceMotion>>, seconds: f64, transition: Transition) {
        self.claim_markers(motion.as_ref());
        let source = self.mixing().source_of(motion.as_ref());
        self.transition_to_source(track, source, seconds, transition);
    }

    pub fn transition_to_source(&mut self, track: usize, source: Source, seconds: f64, transition: Transition) {
        // There is nothing to blend from.
        let transition = if track == 0 && !self.mixing().has_played { Transition::Cut } else { transition };
        let has_changed = self.edit_mix(|mix| mix.transition(track, source, seconds, transition));
        if self.is_on_own_clock() && (has_changed || (self.state == State::Stopped && source != Source::Silence)) {
            self.state = State::Playing;
        }
        if has_changed {
            // What the old motion passed later in this same frame would not have happened in a shorter one.
            self.notices.retain(|notice| !notice.is_of_motion_on(track));
            self.show_edit(if transition == Transition::Cut { Discontinuity::Loop } else { Discontinuity::None });
        }
    }

    pub fn enqueue(
        &mut self,
        track: usize,
        motion: Option<Gd<DanceMotion>>,
        seconds: f64,
        transition: Transition,
        looping: Looping,
    ) {
        let is_idle = self.state == State::Stopped || (self.state == State::Paused && self.mixing().mix.is_over());
        self.claim_markers(motion.as_ref());
        let source = self.mixing().source_of(motion.as_ref());
        self.edit_mix(|mix| mix.queue(track, source, seconds, transition, looping));
        if is_idle {
            self.state = State::Playing;
        }
    }

    pub(super) fn replace_main(&mut self, motion: Option<&Gd<DanceMotion>>) {
        let (source, is_on_own_clock) = (self.mixing().source_of(motion), self.is_on_own_clock());
        self.mixing().has_played = false;
        self.edit_mix(|mix| mix.replace(0, source, if is_on_own_clock { mix.now() } else { 0.0 }));
    }

    /// Every track's present motion starts again, at a time of the timeline or now.
    pub(super) fn restart_mix(&mut self, since: Option<f64>) {
        self.if_mixing(|mix| {
            if since.is_some() {
                mix.steer(1.0);
            }
            mix.restart(since.unwrap_or(mix.now()));
        });
    }

    pub(super) fn jump_mix(&mut self, now: f64) {
        self.scene_time = now;
        if let Some(mixing) = &mut self.mixing {
            mixing.mix.jump(now);
            mixing.was_over = mixing.mix.is_over();
            self.read_mix();
        }
    }

    /// On its own clock, whose timeline only goes forward.
    pub(super) fn advance_mix_by(&mut self, step: f64) {
        let mix = &mut self.mixing().mix;
        mix.steer(step);
        let to = mix.now() + step.abs();
        self.advance_mix_to(to);
        self.mixing().mix.prune(0);
    }

    pub(super) fn advance_mix_to(&mut self, now: f64) {
        let Some(mixing) = &mut self.mixing else { return };
        let before = mixing.mix.now();
        mixing.mix.advance_to(now, &self.markers, &mut mixing.events);
        self.notices.extend(mixing.events.drain(..).map(|Event { track, what, .. }| match what {
            Happening::Marker { index, is_forward } => {
                Notice::Marker { track, marker: Box::new(self.markers[index].clone()), is_forward }
            }
            Happening::Loop => Notice::Looped(track),
            Happening::TrackEnd => Notice::TrackFinished(track),
            Happening::TransitionEnd => Notice::TransitionFinished(track),
        }));
        let is_over = mixing.mix.is_over();
        self.has_finished |= !std::mem::replace(&mut mixing.was_over, is_over) && is_over;
        self.read_mix();
        self.travel_since(before);
    }

    /// The player's own properties are the main track's.
    fn read_mix(&mut self) {
        let Some(mixing) = &self.mixing else { return };
        let cue = mixing.mix.current(0);
        (self.time, self.length, self.looping) = (mixing.mix.time_of(0), cue.length(), cue.looping != Looping::None);
        if self.motion.as_ref() != mixing.motion_of(cue.source) {
            self.motion = mixing.motion_of(cue.source).cloned();
        }
    }
}

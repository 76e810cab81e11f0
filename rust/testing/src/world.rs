//! A runtime on the fake engine, driven as an engine would drive it.

use std::collections::HashMap;
use std::sync::Arc;

use odori_motion::avatar::AvatarAsset;
use odori_motion::clip::Clip;
use odori_motion::playback::{ClockMode, Event, FrameTime, Marker, Motion, Playback, SceneClock};
use odori_motion::runtime::{Dancer, DancerId, Effect, Runtime, SceneId, View};

use crate::avatar::{Avatar, Posture};
use crate::engine::{FakeAvatar, FakeEngine};
use crate::{clip, clip_of, translation_key};

pub const FRAME: f64 = 1.0 / 60.0;

pub struct World {
    pub runtime: Runtime,
    pub engine: FakeEngine,
    pub avatar: Avatar,
    pub asset: Arc<AvatarAsset>,
    pub view: Option<View>,
    /// Seconds on the wall clock.
    pub now: f64,
    events: HashMap<DancerId, Vec<Event>>,
    pub scene_events: Vec<Event>,
}

/// A motion in which the body sinks and moves forward at a steady pace.
pub fn motion(id: i64, seconds: f64) -> Arc<Motion> {
    let last = (30.0 * seconds).round() as u32;
    motion_of(
        id,
        clip([translation_key("センター", 0, [0.0; 3]), translation_key("センター", last, [0.0, -3.0, 10.0])]),
    )
}

pub fn motion_of(id: i64, clip: Arc<Clip>) -> Arc<Motion> {
    Arc::new(Motion::new(id, format!("{id}.vmd"), clip))
}

pub fn sample_dance() -> Arc<Motion> {
    motion_of(99, clip_of(&odori_sample::dance::body().to_bytes()))
}

/// A marker with no motion, which `add_marker` assigns to the player's current one.
pub fn marker(time: f64, name: &str) -> Marker {
    Marker { motion: None, time, name: name.into(), data: None }
}

impl Default for World {
    fn default() -> Self {
        let avatar = Avatar::sample();
        Self {
            runtime: Runtime::default(),
            engine: FakeEngine::default(),
            asset: avatar.asset(),
            avatar,
            view: None,
            now: 0.0,
            events: HashMap::new(),
            scene_events: Vec::new(),
        }
    }
}

impl World {
    /// Adds an active dancer that has this motion and is stopped.
    pub fn add_dancer(&mut self, motion: &Arc<Motion>) -> DancerId {
        let (id, asset) = (self.runtime.add_dancer(), self.asset.clone());
        self.engine.avatars.insert(id, FakeAvatar::default());
        self.events.insert(id, Vec::with_capacity(1000));
        self.runtime.set_active(id, true);
        self.edit(id, |dancer| {
            (dancer.surroundings.can_process, dancer.surroundings.is_avatar_in_world) = (true, true);
            dancer.set_avatar(Some(asset));
            dancer.playback.set_motion(Some(motion.clone()));
        });
        id
    }

    pub fn add_playing(&mut self, motion: &Arc<Motion>) -> DancerId {
        let id = self.add_dancer(motion);
        self.call(id, Playback::play);
        id
    }

    /// Adds a scene of these dancers, loaded and paused at its start.
    pub fn add_scene(&mut self, dancers: &[DancerId]) -> SceneId {
        let id = self.runtime.add_scene();
        for &dancer in dancers {
            self.runtime.set_scene(dancer, Some(id));
        }
        let scene = self.runtime.scene_mut(id).unwrap();
        (scene.can_process, scene.own_length) = (true, Some(0.0));
        self.call_scene(id, |clock| clock.finish_loading(false, true));
        id
    }

    pub fn edit<T>(&mut self, id: DancerId, edit: impl FnOnce(&mut Dancer) -> T) -> T {
        let result = edit(self.runtime.dancer_mut(id).unwrap());
        self.commit();
        result
    }

    pub fn call<T>(&mut self, id: DancerId, call: impl FnOnce(&mut Playback) -> T) -> T {
        self.edit(id, |dancer| call(&mut dancer.playback))
    }

    pub fn call_scene<T>(&mut self, id: SceneId, call: impl FnOnce(&mut SceneClock) -> T) -> T {
        let result = call(&mut self.runtime.scene_mut(id).unwrap().clock);
        self.commit();
        result
    }

    pub fn commit(&mut self) {
        self.runtime.commit(&mut self.engine);
        self.run_effects();
    }

    /// A physics tick, and then an idle frame.
    pub fn frame(&mut self, delta: f64) {
        self.now += delta;
        for tick in [ClockMode::Physics, ClockMode::Idle] {
            self.tick(tick, delta);
        }
    }

    pub fn tick(&mut self, tick: ClockMode, delta: f64) {
        self.runtime.advance(tick, FrameTime { delta, time_scale: 1.0, now: self.now }, &mut self.engine);
        self.runtime.finish_tick(tick, self.view.as_ref(), &mut self.engine);
        self.run_effects();
    }

    pub fn run_for(&mut self, seconds: f64) {
        for _ in 0..(seconds / FRAME).round() as usize {
            self.frame(FRAME);
        }
    }

    pub fn step_scene(&mut self, id: SceneId, delta: f64) {
        self.runtime.step_scene(id, FrameTime { delta, time_scale: 1.0, now: self.now }, &mut self.engine);
        self.run_effects();
    }

    fn run_effects(&mut self) {
        let mut effects = std::mem::take(&mut self.runtime.effects);
        for effect in effects.drain(..) {
            match effect {
                Effect::Move(id, step) => {
                    self.engine.avatar(id).transform = step.apply(self.engine.avatar(id).transform)
                }
                Effect::DancerEvents(id) => {
                    self.events.get_mut(&id).unwrap().extend(std::iter::from_fn(|| self.runtime.take_event(id)));
                }
                Effect::SceneEvents(id) => {
                    self.scene_events.extend(std::iter::from_fn(|| self.runtime.take_scene_event(id)));
                }
                _ => {}
            }
        }
        self.runtime.effects = effects;
    }

    pub fn playback(&self, id: DancerId) -> &Playback {
        &self.runtime.dancer(id).unwrap().playback
    }

    pub fn clock(&self, id: SceneId) -> &SceneClock {
        &self.runtime.scene(id).unwrap().clock
    }

    /// What a dancer's meshes show, which is its leader's pose if it has one.
    pub fn posture(&self, id: DancerId) -> Posture {
        let shown = self.engine.avatars[&id].leader.unwrap_or(id);
        self.avatar.posture(self.engine.avatars[&shown].pose.as_ref().unwrap())
    }

    /// Takes the events so far, as strings.
    /// A marker appears as its name, and a track other than the main one adds `@index`.
    pub fn take_events(&mut self, id: DancerId) -> Vec<String> {
        let on = |track: usize, word: &str| if track == 0 { word.into() } else { format!("{word}@{track}") };
        let word = |event| match event {
            Event::Marker { track, marker, .. } => on(track, &marker.name),
            Event::Looped(track) => on(track, "looped"),
            Event::TrackFinished(track) => on(track, "track_finished"),
            Event::TransitionFinished(track) => on(track, "transition_finished"),
            other => format!("{other:?}"),
        };
        self.events.get_mut(&id).unwrap().drain(..).map(word).collect()
    }

    /// Like `take_events`, but without the foot events, which depend on which poses are shown.
    pub fn take_playback_events(&mut self, id: DancerId) -> Vec<String> {
        self.take_events(id).into_iter().filter(|word| !word.starts_with("Foot")).collect()
    }
}

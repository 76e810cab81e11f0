//! A tick: time passes, sharing is derived, inputs are gathered, the batch is evaluated, and the poses are written.

use std::mem::take;

use super::batch::Job;
use super::gather::Gatherer;
use super::{Backend, DancerId, Driving, Effect, Runtime, SceneId, Stage, View};
use crate::playback::{ClockMode, FrameTime, Transport};
use crate::pose::LocalPose;
use crate::pose::springs::Discontinuity;
use crate::similarity::Similarity;

impl Runtime {
    /// Applies what callers have changed since the last commit, and writes the poses that it affects.
    pub fn commit(&mut self, backend: &mut impl Backend) {
        while let Some(id) = self.edited_scenes.pop() {
            let Some(scene) = self.scenes.get_mut(id) else { continue };
            scene.is_edited = false;
            scene.clock.update_music(&mut backend.music(id));
            self.tell_dancers(id, true);
        }
        if !self.edited.is_empty() {
            let mut list = take(&mut self.edited);
            self.update(&mut list, None, false, backend);
            self.edited = list;
        }
    }

    /// The first half of an idle frame or a physics tick: time passes for every scene and dancer.
    pub fn advance(&mut self, tick: ClockMode, time: FrameTime, backend: &mut impl Backend) {
        self.commit(backend);
        if tick == ClockMode::Physics {
            self.probe_ground(time.delta, backend);
        }
        let mut scenes = take(&mut self.edited_scenes);
        scenes.extend(self.scenes.iter().filter(|(_, scene)| scene.can_process).map(|(id, _)| id));
        for id in scenes.drain(..) {
            self.advance_scene_clock(id, tick, time, backend);
        }
        self.edited_scenes = scenes;

        self.ticked.reserve(self.active.len());
        for index in 0..self.active.len() {
            let id = self.active[index];
            let dancer = &mut self.dancers[id];
            let is_skipped = match tick {
                ClockMode::Idle => dancer.skip_frame(time.delta),
                _ => dancer.sharing.leader.is_some(),
            };
            if !is_skipped && dancer.surroundings.can_process {
                self.tick_dancer(id, tick, time.delta, backend);
            }
        }
    }

    /// The second half of a tick: poses are written, and events become effects. `view` decides the level of detail.
    pub fn finish_tick(&mut self, tick: ClockMode, view: Option<&View>, backend: &mut impl Backend) {
        let mut list = take(&mut self.ticked);
        self.batch.reserve(list.len());
        self.leader_foot_events.reserve(list.len());
        self.effects.reserve(self.active.len() + self.scenes.len());
        self.update(&mut list, view, tick == ClockMode::Idle, backend);
        self.ticked = list;
        // Scenes' events go last, so that a scene finishes after its dancers' events.
        let scenes = self.scenes.iter().filter(|(_, scene)| scene.can_process && scene.clock.has_events());
        self.effects.extend(scenes.map(|(id, _)| Effect::SceneEvents(id)));
        if tick == ClockMode::Idle {
            self.update_outlines(view, backend);
            self.timing.end_frame();
        }
    }

    /// A manual tick of one dancer, whatever its clock mode.
    pub fn step_dancer(&mut self, id: DancerId, delta: f64, backend: &mut impl Backend) {
        if self.dancer_mut(id).is_some() {
            self.pass_time(id, ClockMode::Manual, delta);
            self.commit(backend);
        }
    }

    /// A manual tick of one scene and the dancers on its clock.
    pub fn step_scene(&mut self, id: SceneId, time: FrameTime, backend: &mut impl Backend) {
        if !self.scenes.contains_key(id) {
            return;
        }
        self.commit(backend);
        self.advance_scene_clock(id, ClockMode::Manual, time, backend);
        for index in 0..self.scenes[id].dancers.len() {
            let dancer = self.scenes[id].dancers[index];
            if self.dancer_mut(dancer).is_some_and(|dancer| dancer.playback.is_on_scene_clock()) {
                self.pass_time(dancer, ClockMode::Manual, time.delta);
            }
        }
        self.commit(backend);
        self.effects.push(Effect::SceneEvents(id));
    }

    fn advance_scene_clock(&mut self, id: SceneId, tick: ClockMode, time: FrameTime, backend: &mut impl Backend) {
        let scene = &mut self.scenes[id];
        if tick == ClockMode::Physics && !scene.clock.transport.is_due(tick) {
            return;
        }
        if scene.clock.transport.is_playing() {
            scene.measure(&self.dancers);
        }
        scene.clock.advance(tick, time, backend.music(id));
        self.tell_dancers(id, false);
    }

    /// Passes a scene's changes to its dancers.
    /// With `is_call` they are marked as edited; in a tick they are about to be updated anyway.
    fn tell_dancers(&mut self, id: SceneId, is_call: bool) {
        let scene = &mut self.scenes[id];
        let mut has_changed = false;
        while let Some(change) = scene.clock.take_change() {
            has_changed = true;
            for &id in &scene.dancers {
                let dancer = &mut self.dancers[id];
                if !is_call && dancer.skip_change(change) {
                    continue;
                }
                dancer.follow_scene(change, &scene.clock);
                dancer.sharing.next_event_time = None;
                if is_call && !std::mem::replace(&mut dancer.pending.is_edited, true) {
                    self.edited.push(id);
                }
            }
        }
        if has_changed {
            self.effects.push(Effect::SceneTime(id));
        }
    }

    fn tick_dancer(&mut self, id: DancerId, tick: ClockMode, delta: f64, backend: &mut impl Backend) {
        if self.dancers[id].has_root_motion() {
            let clock = self.transport_of(id).clock_mode;
            self.dancers[id].pace_root_motion(id, [tick, clock], delta, backend, &mut self.effects);
        }
        // Every dancer is posed in an idle frame, since something else may have moved or overwritten it.
        if tick == ClockMode::Idle || self.transport_of(id).is_due(tick) {
            self.pass_time(id, tick, delta);
            self.ticked.push(id);
        }
    }

    fn pass_time(&mut self, id: DancerId, tick: ClockMode, delta: f64) {
        let transport = self.transport_of(id);
        let seconds = match tick {
            _ if !self.dancers[id].pacing.is_interpolated() => transport.spring_seconds(tick, delta),
            ClockMode::Physics => 0.0,
            _ => transport.spring_seconds(transport.clock_mode, delta),
        };
        let dancer = &mut self.dancers[id];
        dancer.playback.advance(tick, delta);
        dancer.pending.seconds += seconds as f32;
        (dancer.pending.is_ticked, dancer.pending.has_time_passed) = (true, seconds > 0.0);
    }

    /// The transport that drives a dancer's time: its scene's, or its own.
    fn transport_of(&self, id: DancerId) -> &Transport {
        let dancer = &self.dancers[id];
        match dancer.scene {
            Some(scene) if dancer.playback.is_on_scene_clock() => &self.scenes[scene].clock.transport,
            _ => &dancer.playback.transport,
        }
    }

    /// Poses the listed dancers as far as they need it, and empties the list.
    fn update(&mut self, list: &mut Vec<DancerId>, view: Option<&View>, is_frame: bool, backend: &mut impl Backend) {
        self.update_count += 1;
        // A handler may have removed a dancer between the halves of a tick.
        list.retain(|&id| self.dancers.contains_key(id));
        for &id in list.iter() {
            let dancer = &mut self.dancers[id];
            dancer.pending.update = self.update_count;
            if dancer.pending.is_edited {
                if let Some(scene) = dancer.scene {
                    dancer.apply_scene_delay(&self.scenes[scene].clock);
                }
                dancer.apply_edits(id, &self.retargeters);
            }
        }
        self.groups.derive(&mut self.dancers, &self.scenes, list, is_frame, backend);

        // From here on the list keeps only the dancers that were ticked, since only they report events.
        let mut gatherer = Gatherer { backend, effects: &mut self.effects, timing: &mut self.timing, view };
        list.retain(|&id| {
            let dancer = &mut self.dancers[id];
            let is_ticked = dancer.pending.is_ticked;
            if gatherer.gather(id, dancer)
                && let Some(binding) = dancer.binding.take()
            {
                self.batch.add(Job { dancer: id, binding });
            }
            is_ticked
        });

        self.evaluate_and_write(is_frame, backend);
        for id in list.drain(..) {
            if self.dancers[id].playback.has_events() {
                self.effects.push(Effect::DancerEvents(id));
            }
        }
    }

    fn evaluate_and_write(&mut self, is_frame: bool, backend: &mut impl Backend) {
        self.batch.evaluate(is_frame, |job, overlaps| {
            let (id, binding) = (job.dancer, &mut *job.binding);
            let evaluator = &binding.evaluator;
            self.timing.measure(Stage::Write, || {
                backend.write_pose(id, evaluator.pose(), &evaluator.input);
                backend.write_face(id, &evaluator.face, evaluator.face_influence());
            });
            if overlaps {
                backend.update_global_poses(id);
            }
            if let Some(times) = evaluator.times {
                self.timing.add(Stage::Solve, times.solve);
                self.timing.add(Stage::Springs, times.springs);
            }

            let dancer = &mut self.dancers[id];
            let seconds = match evaluator.discontinuity {
                Discontinuity::None if binding.shown_step > 0.0 => binding.shown_step as f32,
                Discontinuity::None => evaluator.delta,
                _ => 0.0,
            };
            let steps = match binding.counts_steps {
                true => binding.footfalls.update(evaluator.feet(), binding.asset.rig().leg_length(), seconds),
                false => [None, None],
            };
            for event in steps.iter().flatten() {
                dancer.playback.push_event(event.clone());
            }
            if dancer.sharing.follower_count > 0 && steps.iter().any(Option::is_some) {
                self.leader_foot_events.push((id, steps));
            }
        });
        for job in self.batch.drain() {
            self.dancers[job.dancer].binding = Some(job.binding);
        }
        if !self.leader_foot_events.is_empty() {
            self.pass_foot_events_to_followers(backend);
        }
    }

    /// Followers are never evaluated, so their feet land and lift with their leader's.
    fn pass_foot_events_to_followers(&mut self, backend: &mut impl Backend) {
        for (id, dancer) in &mut self.dancers {
            let steps = self.leader_foot_events.iter().find(|(leader, _)| Some(*leader) == dancer.sharing.leader);
            if let Some((_, steps)) = steps.filter(|_| backend.has_foot_listeners(id)) {
                for event in steps.iter().flatten() {
                    dancer.playback.push_event(event.clone());
                }
                self.effects.push(Effect::DancerEvents(id));
            }
        }
        self.leader_foot_events.clear();
    }

    /// Probes the ground for each dancer.
    /// It runs at the start of a physics tick, while every body is where the physics server has it.
    fn probe_ground(&mut self, delta: f64, backend: &mut impl Backend) {
        for &id in &self.active {
            let dancer = &mut self.dancers[id];
            let Some(settings) = &dancer.settings.ground else { continue };
            let is_running = dancer.surroundings.can_process && dancer.surroundings.is_avatar_in_world;
            let Some(binding) = dancer.binding.as_mut().filter(|binding| binding.driving != Driving::No) else {
                continue;
            };
            if !is_running || !backend.is_avatar_current(id) {
                continue;
            }
            let horizon = 2.0 * binding.shown_step + delta * dancer.playback.transport.speed().abs().max(1.0);
            let to_world = backend.skeleton_transform(id) * binding.asset.rig().to_skeleton;
            if let Some(mut terrain) = backend.terrain(id, settings, to_world) {
                self.timing.measure(Stage::Ground, || {
                    for (ground, time) in binding.grounds() {
                        ground.probe(time, horizon, &mut terrain);
                    }
                });
            }
        }
    }

    /// Runs a dancer's constraints and springs on the pose that its skeleton has after its modifiers.
    pub fn run_late_passes(&mut self, id: DancerId, skeleton: Similarity, pose: &mut impl LocalPose) {
        let Some(binding) = self.dancers.get_mut(id).and_then(|dancer| dancer.binding.as_mut()) else { return };
        let (delta, discontinuity) = take(&mut binding.late_springs);
        self.timing.measure(Stage::Springs, || binding.evaluator.run_late_passes(delta, skeleton, discontinuity, pose));
    }
}

//! Dancers that move alike can be skinned by one skeleton: the leader's.
//!
//! Who shares with whom is derived from a key of all that decides a pose. A key is worked out again whenever a caller
//! has had mutable access to its dancer, and whenever the dancer's mix reaches an event. In between, a follower's
//! time only needs adding up.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use slotmap::SlotMap;

use super::footfalls::Footfalls;
use super::{Backend, Dancer, DancerId, RootMotionMode, Scene, SceneId};
use crate::FRAMES_PER_SECOND;
use crate::playback::{ClockMode, SceneChange};
use crate::pose::springs::Discontinuity;

#[derive(Default)]
pub struct Sharing {
    pub leader: Option<DancerId>,
    pub follower_count: u32,
    /// For a follower, the time on its timeline before which nothing happens.
    pub next_event_time: Option<f64>,
    key: Option<SkeletonKey>,
    is_regrouping: bool,
}

/// Equal for dancers whose skeletons are in the same pose, and will stay so until an event.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SkeletonKey {
    /// The addresses of the retargeter and the clip.
    retargeter: usize,
    clip: usize,
    /// `frame`, `rate` and `delay` are the bits of floats, so that they can be hashed.
    frame: u32,
    rate: u64,
    delay: u64,
    scene: Option<SceneId>,
    /// A call on a leader reaches its followers' nodes, which only their own thread may touch.
    thread_group: i64,
    looping: u8,
    is_playing: bool,
    has_springs: bool,
    are_springs_at_half_rate: bool,
}

impl Dancer {
    fn skeleton_key(&self, scenes: &SlotMap<SceneId, Scene>) -> Option<SkeletonKey> {
        let (settings, playback) = (&self.settings, &self.playback);
        if !settings.may_share_skeleton {
            return None;
        }
        let scene = self.scene.filter(|_| playback.is_on_scene_clock());
        let transport = scene.map_or(&playback.transport, |scene| &scenes[scene].clock.transport);
        let is_plain = settings.influence >= 1.0
            && settings.ground.is_none()
            && settings.root_motion == RootMotionMode::Off
            && !settings.has_gaze_target
            && self.expressions.is_empty();
        let is_running = self.is_active
            && self.surroundings.can_process
            && self.surroundings.is_avatar_in_world
            && !playback.is_stopped()
            && !self.pending.restores
            && transport.clock_mode == ClockMode::Idle
            && !transport.is_controlled();
        let is_private =
            !self.surroundings.is_skeleton_exposed && !self.surroundings.has_parts && !self.needs_full_detail();
        if !(is_plain && is_running && is_private && playback.mix().has_nothing_queued()) {
            return None;
        }
        let entry = playback.mix().only_entry()?;
        let clip = &playback.motion_of(entry.source)?.clip;
        // A follower skips the frames on which it would be hidden or shown.
        if clip.has_hide_keys() {
            return None;
        }
        Some(SkeletonKey {
            retargeter: Arc::as_ptr(self.binding.as_ref()?.evaluator.retargeter()).addr(),
            clip: Arc::as_ptr(clip).addr(),
            frame: ((entry.phase_at(playback.mix().now()) * FRAMES_PER_SECOND) as f32).to_bits(),
            rate: (playback.mix().speed_of(0) * transport.speed()).to_bits(),
            delay: scene.map_or(0, |_| settings.scene_delay.to_bits()),
            scene,
            thread_group: self.surroundings.thread_group,
            looping: entry.looping as u8,
            is_playing: transport.is_playing(),
            has_springs: settings.has_springs,
            are_springs_at_half_rate: settings.are_springs_at_half_rate,
        })
    }

    /// Advances a follower's own clock cheaply if no event is due. Returns whether the frame can then skip the dancer.
    #[inline]
    pub(super) fn skip_frame(&mut self, delta: f64) -> bool {
        let step = if self.playback.is_on_scene_clock() { 0.0 } else { self.playback.transport.step(delta).abs() };
        self.skip_to(self.playback.mix().now() + step)
    }

    /// Follows a step of the scene's clock cheaply if no event is due. Returns whether the change needs nothing more.
    #[inline]
    pub(super) fn skip_change(&mut self, change: SceneChange) -> bool {
        match change {
            SceneChange::Stepped(_) if !self.playback.is_on_scene_clock() => true,
            SceneChange::Stepped(step)
                if step.is_forward && step.wraps == 0.0 && !step.has_ended && !step.is_external =>
            {
                self.skip_to(step.time - self.settings.scene_delay)
            }
            _ => false,
        }
    }

    #[inline]
    fn skip_to(&mut self, now: f64) -> bool {
        let is_quiet =
            self.sharing.next_event_time.is_some_and(|until| now < until || now == self.playback.mix().now());
        if is_quiet {
            self.playback.advance_without_events(now);
        }
        is_quiet
    }
}

#[derive(Default)]
pub struct SkeletonGroups {
    /// Kept between frames for its capacity.
    leaders: FxHashMap<SkeletonKey, DancerId>,
}

impl SkeletonGroups {
    /// Works out the leaders of the listed dancers. The followers of a leader that has changed join the list.
    ///
    /// Groups form only if `is_frame` is set, since only a frame's list has every leader on it.
    pub fn derive(
        &mut self,
        dancers: &mut SlotMap<DancerId, Dancer>,
        scenes: &SlotMap<SceneId, Scene>,
        list: &mut Vec<DancerId>,
        is_frame: bool,
        backend: &mut impl Backend,
    ) {
        self.leaders.clear();
        let (mut is_any_regrouping, mut update) = (false, 0);
        for &id in list.iter() {
            let dancer = &mut dancers[id];
            dancer.sharing.key = dancer.skeleton_key(scenes);
            if dancer.sharing.follower_count > 0 {
                let leads_on = dancer.sharing.key.is_some_and(|key| *self.leaders.entry(key).or_insert(id) == id);
                dancer.sharing.is_regrouping = dancer.pending.is_edited || !leads_on;
                is_any_regrouping |= dancer.sharing.is_regrouping;
            }
            update = dancer.pending.update;
        }
        if is_any_regrouping {
            let is_affected = |dancer: &Dancer| {
                let leader = dancer.sharing.leader.map(|leader| &dancers[leader]);
                dancer.pending.update != update && leader.is_some_and(|leader| leader.sharing.is_regrouping)
            };
            let first = list.len();
            list.extend(dancers.iter().filter(|(_, dancer)| is_affected(dancer)).map(|(id, _)| id));
            for &id in &list[first..] {
                dancers[id].sharing.key = dancers[id].skeleton_key(scenes);
            }
        }

        for &id in list.iter() {
            let Sharing { key, leader: old, .. } = dancers[id].sharing;
            let leader = match key {
                Some(key) if is_frame => Some(*self.leaders.entry(key).or_insert(id)).filter(|&leader| leader != id),
                Some(_) => old.filter(|&leader| dancers[leader].sharing.key == key),
                None => None,
            };
            if leader != old {
                set_leader(dancers, id, leader, backend);
            }
            let dancer = &mut dancers[id];
            dancer.sharing.is_regrouping = false;
            dancer.sharing.next_event_time =
                leader.filter(|_| is_frame).and_then(|_| dancer.playback.next_event_time());
        }
    }
}

fn set_leader(
    dancers: &mut SlotMap<DancerId, Dancer>,
    id: DancerId,
    leader: Option<DancerId>,
    backend: &mut impl Backend,
) {
    if let Some(old) = std::mem::replace(&mut dancers[id].sharing.leader, leader) {
        dancers[old].sharing.follower_count -= 1;
    }
    match leader {
        Some(leader) => dancers[leader].sharing.follower_count += 1,
        None => {
            // The dancer's own skeleton still has the pose from before it became a follower.
            let dancer = &mut dancers[id];
            if !dancer.pending.restores {
                dancer.request_redraw(Discontinuity::Loop);
            }
            if let Some(binding) = &mut dancer.binding {
                binding.footfalls = Footfalls::default();
            }
        }
    }
    backend.set_leader(id, leader);
}

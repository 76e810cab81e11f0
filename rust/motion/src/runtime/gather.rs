//! Before a dancer is evaluated: what callers have changed, whether a pose is due, and that pose's inputs.

use std::mem::take;

use glam::{Affine3A, Vec3A};
use slotmap::Key;

use super::binding::Binding;
use super::detail::Detail;
use super::footfalls::Footfalls;
use super::root_motion::Pacing;
use super::{Backend, Dancer, DancerId, Driving, Effect, Stage, Timing, View};
use crate::pose::ground::Lift;
use crate::pose::springs::Discontinuity;
use crate::pose::stepper::StepRate;
use crate::pose::{EvaluationInput, PassTimes, Retargeters};
use crate::threads::lock;

/// A dancer that moves further than this in one frame has been teleported.
const TELEPORT_METRES: f32 = 0.5;

/// What gathering needs besides the dancer.
pub struct Gatherer<'a, B> {
    pub backend: &'a mut B,
    pub effects: &'a mut Vec<Effect>,
    pub timing: &'a mut Timing,
    pub view: Option<&'a View>,
}

impl Dancer {
    /// Brings its binding up to date with its avatar, its settings and its motion.
    pub(super) fn apply_edits(&mut self, id: DancerId, retargeters: &Retargeters) {
        self.playback.set_records_travel(self.has_root_motion());
        if !self.has_root_motion() {
            self.pacing = Pacing::default();
        }
        let has_new_motion = self.playback.take_new_motion();
        let Some(asset) = self.asset().cloned() else { return };
        let retargeter = retargeters.get(&asset, self.files.fitting(self.settings.pose_options()));
        if self.new_asset.take().is_some() {
            let mut binding = Box::new(Binding::new(asset, self.files.clone(), retargeter.clone()));
            for (name, &weight) in &self.expressions {
                binding.evaluator.face.set_from_script(name, Some(weight));
            }
            self.binding = Some(binding);
        }
        let Some(binding) = &mut self.binding else { return };
        let has_new_settings = binding.apply(&self.settings, &self.files, retargeter);
        binding.evaluator.set_step_rate(match self.settings.are_springs_at_half_rate {
            true => StepRate::Half { is_offbeat: id.data().as_ffi() % 2 == 1 },
            false => StepRate::Full,
        });
        if has_new_motion {
            binding.forget_motions();
        }
        let is_unwanted =
            !self.playback.has_something_to_show() || (binding.shows_only_underlying && self.playback.is_stopped());
        if binding.shown.is_none() {
            self.pending.writes_face |= !self.expressions.is_empty();
        } else if is_unwanted && !self.settings.is_always_active {
            self.pending.restores = true;
        } else if has_new_motion || has_new_settings {
            // The change shows at once, since the next frame may be drawn first, or the game may be paused.
            self.request_redraw(if has_new_motion { Discontinuity::Seek } else { Discontinuity::Loop });
        }
    }
}

impl<B: Backend> Gatherer<'_, B> {
    /// Returns whether the dancer must be evaluated and written.
    pub fn gather(&mut self, id: DancerId, dancer: &mut Dancer) -> bool {
        if let Some(discontinuity) = dancer.playback.take_redraw() {
            dancer.request_redraw(discontinuity);
        }
        let (is_edited, is_ticked) = (take(&mut dancer.pending.is_edited), take(&mut dancer.pending.is_ticked));
        let is_always_active = dancer.settings.is_always_active;
        let is_playing = is_ticked && (is_always_active || !dancer.playback.is_stopped());
        let has_content = is_always_active || dancer.playback.has_something_to_show();
        let wants_pose = has_content && (is_playing || dancer.pending.redraw.is_some());
        if !wants_pose && !is_edited {
            return false;
        }
        if dancer.binding.is_some() && !self.backend.is_avatar_current(id) {
            dancer.set_avatar(None);
            self.effects.push(Effect::AvatarLost(id));
        }
        let Some(mut binding) = dancer.binding.take() else {
            dancer.playback.take_travel().for_each(drop);
            if dancer.pending.redraw.is_some() && dancer.needs_avatar() {
                self.effects.push(Effect::NeedsAvatar(id));
            }
            return false;
        };

        if is_edited {
            self.finish_edits(id, dancer, &mut binding);
        }
        // A dancer that shows again needs its pose at once, and a clip's hide keys are known only after its first pose.
        if self.update_hiding(id, dancer, &mut binding) && !binding.is_hidden && wants_pose {
            dancer.request_redraw(Discontinuity::Loop);
        }
        let is_due = wants_pose && dancer.sharing.leader.is_none() && self.prepare_pose(id, dancer, &mut binding);
        self.update_hiding(id, dancer, &mut binding);
        if !wants_pose || dancer.sharing.leader.is_some() {
            (dancer.pending.redraw, dancer.pending.seconds) = (None, 0.0);
        }
        self.update_driving(id, dancer, &mut binding, wants_pose);
        for problem in binding.take_new_problems() {
            self.effects.push(Effect::Problem(Box::new(problem.clone())));
        }
        for preparation in binding.take_preparations() {
            self.backend.prepare(preparation);
        }
        dancer.binding = Some(binding);
        is_due
    }

    fn finish_edits(&mut self, id: DancerId, dancer: &mut Dancer, binding: &mut Binding) {
        if take(&mut dancer.pending.restores) {
            self.backend.restore(id);
            binding.shown = None;
            dancer.pending.writes_face |= !dancer.expressions.is_empty();
        }
        if take(&mut dancer.pending.writes_face) {
            binding.evaluator.face.finish();
            let influence = if binding.shown.is_some() { binding.evaluator.face_influence() } else { 1.0 };
            self.backend.write_face(id, &binding.evaluator.face, influence);
        }
    }

    /// Follows the main track's hide keys. Returns whether that has changed anything.
    #[inline]
    fn update_hiding(&mut self, id: DancerId, dancer: &Dancer, binding: &mut Binding) -> bool {
        if !binding.has_hide_keys {
            return false;
        }
        let is_shown = binding.shown.is_some() && dancer.settings.influence > 0.0 && !dancer.shows_only_underlying();
        let motion = dancer.playback.motion(0).filter(|_| is_shown);
        let is_hidden = motion.is_some_and(|motion| motion.clip.hides_at(dancer.playback.time()));
        let has_changed = std::mem::replace(&mut binding.is_hidden, is_hidden) != is_hidden;
        if has_changed {
            self.effects.push(Effect::Hide(id, is_hidden));
        }
        has_changed
    }

    fn update_driving(&mut self, id: DancerId, dancer: &Dancer, binding: &mut Binding, wants_pose: bool) {
        let is_running = dancer.settings.is_always_active || !dancer.playback.is_stopped();
        let is_driving = dancer.is_active && is_running && (wants_pose || binding.shown.is_some());
        let has_work = binding.evaluator.has_physics() || !binding.asset.constraints().is_empty();
        let driving = match is_driving {
            false => Driving::No,
            true if has_work && has_late_passes(dancer) => Driving::WithLatePasses,
            true => Driving::Yes,
        };
        if std::mem::replace(&mut binding.driving, driving) != driving {
            self.backend.set_driving(id, driving);
            if driving == Driving::No {
                for (ground, _) in binding.grounds() {
                    ground.invalidate();
                }
            }
        }
    }

    /// Sets the evaluator's layers and input. Returns false if the pose is not due, or is showing already.
    fn prepare_pose(&mut self, id: DancerId, dancer: &mut Dancer, binding: &mut Binding) -> bool {
        // How large a stage or a prop is on screen is not known.
        let is_measurable = binding.shown.is_some() && binding.asset.is_humanoid();
        let view = self.view.filter(|view| is_measurable && may_lower_detail(dancer, view));
        let runs_springs = binding.evaluator.has_physics() && !has_late_passes(dancer);
        let settings = &dancer.settings;
        let needs_transform = view.is_some()
            || runs_springs
            || settings.ground.is_some()
            || settings.has_gaze_target
            || dancer.has_root_motion();
        let mut skeleton =
            (needs_transform && dancer.surroundings.is_avatar_in_world).then(|| self.backend.skeleton_transform(id));
        if dancer.has_root_motion() {
            dancer.apply_root_motion(id, binding, &mut skeleton, self.effects);
        }
        let to_world = skeleton.map(|skeleton| skeleton * binding.asset.rig().to_skeleton);

        let detail = match view.zip(to_world) {
            Some((view, to_world)) => self.detail(id, dancer, binding, view, to_world),
            None => Detail::FULL,
        };
        if dancer.pending.seconds < 0.9 * detail.interval {
            return false;
        }
        let delta = take(&mut dancer.pending.seconds);
        let discontinuity = discontinuity_of(dancer, binding, detail);
        let has_new_layers = self.update_layers(id, dancer, binding, delta, discontinuity);
        // Ground and springs follow the poses that are drawn, since those are behind the ticks' own.
        let undrawn = binding.shown.filter(|_| dancer.pacing.is_undrawn() && discontinuity != Discontinuity::Seek);
        binding.counts_steps = undrawn.is_none();
        // A clock that nothing follows would make a still pose look changed.
        let needs_clock = dancer.settings.auto_blink || binding.has_uv_animation;
        let input = EvaluationInput {
            influence: dancer.settings.influence,
            gaze_target: self.gaze_target(id, dancer, to_world),
            lift: match undrawn {
                Some(shown) => shown.lift,
                None => self.lift(id, dancer, binding, to_world, delta, discontinuity),
            },
            clock: if needs_clock { dancer.playback.clock() + binding.seconds_unplayed } else { 0.0 },
            auto_blink: dancer.settings.auto_blink,
            is_coarse: detail.is_coarse,
            has_late_passes: has_late_passes(dancer),
            skeleton: skeleton.filter(|_| runs_springs && !detail.is_coarse && undrawn.is_none()).map(Into::into),
            is_last: dancer.playback.is_stopped() && !dancer.settings.is_always_active,
        };
        pass_spring_time(dancer, binding, delta, discontinuity);

        let evaluator = &mut binding.evaluator;
        let is_swaying = input.skeleton.is_some() && !evaluator.is_at_rest();
        let is_moving = has_new_layers || is_swaying || discontinuity != Discontinuity::None;
        let is_redraw = dancer.pending.redraw.take().is_some();
        let is_showing = !is_redraw && !is_moving && binding.shown == Some(input) && evaluator.is_blend_settled();
        if is_showing && !self.backend.is_overwritten(id) {
            return false;
        }
        if discontinuity == Discontinuity::Seek {
            binding.footfalls = Footfalls::default();
        }
        (evaluator.input, evaluator.delta, evaluator.discontinuity) = (input, delta, discontinuity);
        evaluator.times = self.timing.is_on().then(PassTimes::default);
        binding.shown = Some(input);
        true
    }

    /// Brings the layers up to date with the mix and the underlying pose. Returns whether any has changed.
    fn update_layers(
        &mut self,
        id: DancerId,
        dancer: &mut Dancer,
        binding: &mut Binding,
        delta: f32,
        discontinuity: Discontinuity,
    ) -> bool {
        if discontinuity == Discontinuity::Seek {
            dancer.pacing.catch_up();
        }
        binding.shows_only_underlying = dancer.shows_only_underlying();
        let has_new_layers = match binding.shows_only_underlying {
            true => binding.show_underlying(&dancer.playback),
            false => {
                binding.update_layers(&dancer.playback, dancer.pacing.lag(), |peer| self.backend.visitor(id, peer))
            }
        };
        let is_unplayed = binding.shows_only_underlying || dancer.playback.is_over();
        if is_unplayed && !dancer.playback.is_on_scene_clock() && binding.evaluator.face_influence() == 0.0 {
            binding.seconds_unplayed += f64::from(delta);
        } else if discontinuity == Discontinuity::Seek {
            binding.seconds_unplayed = 0.0;
        }
        binding.evaluator.read_underlying(delta, |pose| self.backend.read_underlying(id, pose)) || has_new_layers
    }

    fn detail(&self, id: DancerId, dancer: &Dancer, binding: &Binding, view: &View, to_world: Affine3A) -> Detail {
        let (hips, height) = binding.hips_and_height(to_world);
        let detail = match self.backend.is_visible(id) {
            true => view.detail(hips, height, dancer.settings.lod_bias),
            false => Detail::UNSEEN,
        };
        // Footfalls are found in the poses that are shown.
        if detail == Detail::FULL || self.backend.has_foot_listeners(id) {
            return Detail::FULL;
        }
        if detail != Detail::UNSEEN && self.backend.is_animated(id) {
            Detail { interval: 0.0, ..detail }
        } else {
            detail
        }
    }

    /// The point that the dancer looks at, in the dancer's space.
    fn gaze_target(&self, id: DancerId, dancer: &Dancer, to_world: Option<Affine3A>) -> Option<Vec3A> {
        let to_world = to_world.filter(|_| dancer.settings.has_gaze_target)?;
        Some(to_world.inverse().transform_point3a(self.backend.gaze_target(id)?)).filter(|point| point.is_finite())
    }

    fn lift(
        &mut self,
        id: DancerId,
        dancer: &Dancer,
        binding: &mut Binding,
        to_world: Option<Affine3A>,
        delta: f32,
        discontinuity: Discontinuity,
    ) -> Lift {
        let to_world = to_world.filter(|_| binding.asset.is_humanoid());
        let (Some(settings), Some(to_world)) = (&dancer.settings.ground, to_world) else { return Lift::default() };
        let last_origin = binding.last_origin.replace(to_world.translation);
        let has_teleported = last_origin.is_none_or(|last| last.distance(to_world.translation) > TELEPORT_METRES);
        let has_jumped = has_teleported || discontinuity == Discontinuity::Seek;
        let pace = delta.max(binding.shown_step as f32);
        let lift = match self.backend.terrain(id, settings, to_world) {
            Some(mut terrain) => self.timing.measure(Stage::Ground, || binding.lift(pace, has_jumped, &mut terrain)),
            None => return Lift::default(),
        };
        if settings.has_overlay {
            let feet: Vec<_> = binding.grounds().flat_map(|(ground, time)| ground.contacts(time)).collect();
            self.backend.draw_ground(id, to_world, &feet);
        }
        lift
    }
}

/// Whether level of detail may apply. A leader's followers may be anywhere on screen, and a pose must be exact if it
/// will stay or an event's handler may read it.
fn may_lower_detail(dancer: &Dancer, view: &View) -> bool {
    dancer.settings.lod_bias > 0.0
        && dancer.surroundings.viewport == view.viewport
        && (dancer.playback.transport.is_playing() || dancer.shows_only_underlying())
        && dancer.pending.has_time_passed
        && dancer.pending.redraw.is_none()
        && dancer.sharing.follower_count == 0
        && !dancer.needs_full_detail()
        && !dancer.playback.has_events()
}

fn has_late_passes(dancer: &Dancer) -> bool {
    dancer.surroundings.has_modifiers || dancer.settings.influence < 1.0
}

/// How this pose relates to the last one.
fn discontinuity_of(dancer: &Dancer, binding: &mut Binding, detail: Detail) -> Discontinuity {
    let time = if dancer.shows_only_underlying() { 0.0 } else { dancer.playback.time() };
    let step = (time - std::mem::replace(&mut binding.shown_time, time)).abs();
    let has_wrapped = step > 0.5 * dancer.playback.length();
    let regains_springs = binding.shown.is_some_and(|shown| shown.is_coarse) && !detail.is_coarse;
    let seen = if has_wrapped || regains_springs { Discontinuity::Loop } else { Discontinuity::None };
    let discontinuity = seen.max(dancer.pending.redraw.unwrap_or_default());
    if discontinuity == Discontinuity::None {
        binding.shown_step = step;
    }
    discontinuity
}

/// Accumulates time for the springs that do not run with the pose: the late ones, and those of attached parts.
fn pass_spring_time(dancer: &Dancer, binding: &mut Binding, delta: f32, discontinuity: Discontinuity) {
    if has_late_passes(dancer) {
        binding.late_springs = (binding.late_springs.0 + delta, binding.late_springs.1.max(discontinuity));
    }
    if let Some(clock) = &dancer.spring_clock {
        let (seconds, seeks) = &mut *lock(clock);
        *seconds += f64::from(delta);
        *seeks += u64::from(discontinuity == Discontinuity::Seek);
    }
}

//! One dancer: its settings, its playback, and its binding to an avatar.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::binding::Binding;
use super::root_motion::{Pacing, Travelled};
use super::sharing::Sharing;
use super::{DancerSettings, MotionFiles, RootMotionMode, SceneId};
use crate::avatar::AvatarAsset;
use crate::playback::Playback;
use crate::pose::springs::Discontinuity;
use crate::pose::{Evaluator, Retargeters};
use crate::problem::Problem;

/// What the engine knows about a dancer's surroundings. It tells the runtime when any of it changes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Surroundings {
    /// False while the game is paused, for a dancer that pauses with it.
    pub can_process: bool,
    pub viewport: i64,
    /// Dancers in different groups may be called from different threads at once. 0 is the main thread's.
    pub thread_group: i64,
    pub is_avatar_in_world: bool,
    /// Something else changes the skeleton's pose after it is written.
    pub has_modifiers: bool,
    /// Something reads the skeleton's pose.
    pub has_attachments: bool,
    /// Other skeletons follow this one.
    pub has_parts: bool,
    /// A script has had the skeleton, and may hold on to it.
    pub is_skeleton_exposed: bool,
}

/// The total seconds and the number of seeks that a dancer's springs have seen. Attached parts' springs follow it.
pub type SpringClock = Arc<Mutex<(f64, u64)>>;

/// A guard that keeps its dancer posed in full on every frame while it is held.
pub struct FullDetail(#[expect(dead_code, reason = "it is held for its count")] Arc<()>);

#[derive(Default)]
pub struct Dancer {
    pub playback: Playback,
    pub settings: DancerSettings,
    pub files: MotionFiles,
    pub surroundings: Surroundings,
    /// What the same dancer is called on every peer of a session.
    pub name_in_scene: String,
    pub travelled: Travelled,
    pub(super) pacing: Pacing,
    pub(super) scene: Option<SceneId>,
    /// Outlasts `scene`, since a dancer leaves its scene whenever they both leave the tree.
    pub(super) last_scene: Option<SceneId>,
    pub(super) is_active: bool,
    pub(super) sharing: Sharing,
    /// An avatar that the next update binds.
    pub(super) new_asset: Option<Arc<AvatarAsset>>,
    pub(super) binding: Option<Box<Binding>>,
    /// The expression weights that scripts have set in place of the motion's.
    pub(super) expressions: BTreeMap<String, f32>,
    pub(super) pending: Pending,
    pub(super) spring_clock: Option<SpringClock>,
    full_detail: Option<Arc<()>>,
}

/// What the next update has to do for a dancer.
#[derive(Default)]
pub(super) struct Pending {
    /// A caller has had mutable access, so anything may have changed.
    pub is_edited: bool,
    /// A tick has reached the dancer, so it is posed unless it is stopped.
    pub is_ticked: bool,
    /// False in a hit-stop, and in the idle frames of a dancer on another clock.
    pub has_time_passed: bool,
    /// The seconds since the dancer was last posed.
    pub seconds: f32,
    /// Forces a pose even if the dancer is stopped, or level of detail would skip it.
    pub redraw: Option<Discontinuity>,
    pub restores: bool,
    pub writes_face: bool,
    /// The scene delay that was last applied to the dancer's timeline.
    pub scene_delay: f64,
    /// The `update_count` of the last update that listed the dancer.
    pub update: u64,
}

impl Dancer {
    pub fn scene(&self) -> Option<SceneId> {
        self.scene
    }

    pub fn asset(&self) -> Option<&Arc<AvatarAsset>> {
        self.new_asset.as_ref().or(self.binding.as_ref().map(|binding| &binding.asset))
    }

    fn has_shown(&self) -> bool {
        self.binding.as_ref().is_some_and(|binding| binding.shown.is_some())
    }

    /// Whether anything has been written to its skeleton or its face.
    pub fn has_written(&self) -> bool {
        self.has_shown() || !self.expressions.is_empty()
    }

    /// Whether another dancer's skeleton skins it, so that its own is not posed.
    pub fn has_leader(&self) -> bool {
        self.sharing.leader.is_some()
    }

    pub fn is_active(&self) -> bool {
        self.is_active
    }

    /// Whether it has something to write or outlines to hide, and no avatar to do that to.
    pub fn needs_avatar(&self) -> bool {
        let wants_pose = self.pending.redraw.is_some() || !self.playback.is_stopped();
        let has_work = (wants_pose && self.playback.has_something_to_show()) || !self.expressions.is_empty();
        (has_work || self.settings.is_always_active || !self.settings.has_outlines) && self.asset().is_none()
    }

    /// Whether it is posed only because it is always active.
    pub(super) fn shows_only_underlying(&self) -> bool {
        self.settings.is_always_active && (self.playback.is_stopped() || !self.playback.has_something_to_show())
    }

    /// Replaces the avatar; the caller must restore the old one.
    /// If a pose was showing, the new avatar is posed at once.
    pub fn set_avatar(&mut self, asset: Option<Arc<AvatarAsset>>) {
        if self.has_shown() {
            self.request_redraw(Discontinuity::Seek);
        }
        (self.new_asset, self.binding) = (asset, None);
    }

    /// Puts the avatar back as it was found. The next frame poses it again, unless it is stopped.
    pub fn restore_avatar(&mut self) {
        self.playback.take_redraw();
        (self.pending.restores, self.pending.redraw) = (true, None);
    }

    pub(super) fn request_redraw(&mut self, discontinuity: Discontinuity) {
        self.pending.redraw = self.pending.redraw.max(Some(discontinuity));
    }

    /// Sets an expression in place of the motion's weight, or with `None` hands it back. False if the avatar is known,
    /// and has no such name.
    pub fn set_expression(&mut self, name: &str, weight: Option<f32>) -> bool {
        match weight {
            Some(weight) => self.expressions.insert(name.into(), weight),
            None => self.expressions.remove(name),
        };
        self.pending.writes_face = true;
        // An MMD model's morph may move bones.
        if self.has_shown() && self.asset().is_some_and(|asset| asset.mmd().is_some()) {
            self.request_redraw(Discontinuity::None);
        }
        self.binding.as_mut().is_none_or(|binding| binding.evaluator.face.set_from_script(name, weight))
    }

    /// The weight that an expression shows.
    pub fn expression(&self, name: &str) -> f32 {
        self.binding.as_ref().map_or(0.0, |binding| binding.evaluator.face.weight(name))
    }

    /// Warnings about the bones and morphs that the dancer's motions move and its avatar lacks.
    pub fn problems(&mut self) -> &[Problem] {
        let Some(binding) = &mut self.binding else { return &[] };
        // The layers may now be ahead of the pose, which the next frame must notice.
        if binding.update_layers(&self.playback, 0.0, |_| None)
            && binding.shown.is_some()
            && !self.playback.is_stopped()
        {
            self.pending.redraw = self.pending.redraw.max(Some(Discontinuity::None));
        }
        binding.problems()
    }

    /// A new evaluator of the main track's motion alone, with no springs or ground, for baking and sampling.
    /// `in_place` says whether to leave root motion out of the pose, and by default the dancer's settings do.
    pub fn new_evaluator(&self, retargeters: &Retargeters, in_place: Option<bool>) -> Option<Evaluator> {
        let (binding, motion) = (self.binding.as_ref()?, self.playback.motion(0)?);
        let options =
            in_place.map_or(self.settings.pose_options(), |in_place| self.settings.pose_options_with(in_place));
        let mut evaluator =
            Evaluator::new(&binding.asset, retargeters.get(&binding.asset, self.files.fitting(options)));
        evaluator.add_clip(0, &motion.clip, self.files.face_map.as_deref());
        for (name, &weight) in &self.expressions {
            evaluator.face.set_from_script(name, Some(weight));
        }
        Some(evaluator)
    }

    /// Discards the ground probes, for when the dancer has gained physics bodies of its own or may be in another world.
    pub fn invalidate_ground(&mut self) {
        for (ground, _) in self.binding.iter_mut().flat_map(|binding| binding.grounds()) {
            ground.invalidate();
        }
    }

    pub fn spring_clock(&mut self) -> SpringClock {
        self.spring_clock.get_or_insert_default().clone()
    }

    pub fn keep_full_detail(&mut self) -> FullDetail {
        FullDetail(self.full_detail.get_or_insert_default().clone())
    }

    /// Whether anything but the camera depends on its pose.
    pub(super) fn needs_full_detail(&self) -> bool {
        let is_held = self.full_detail.as_ref().is_some_and(|token| Arc::strong_count(token) > 1);
        is_held || self.surroundings.has_modifiers || self.surroundings.has_attachments
    }

    pub(super) fn has_root_motion(&self) -> bool {
        matches!(self.settings.root_motion, RootMotionMode::Move | RootMotionMode::Report)
    }
}

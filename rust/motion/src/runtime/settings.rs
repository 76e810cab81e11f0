//! What the user has chosen about a dancer.

use std::sync::Arc;

use crate::avatar::SourceModel;
use crate::formats::body_adjust::BodyAdjust;
use crate::formats::face_map::FaceMap;
use crate::pose::ground::Reach;
use crate::pose::{Fitting, PoseOptions};

#[derive(Clone, Debug, PartialEq)]
pub struct DancerSettings {
    /// Its `in_place` and `keeps_heading` are ignored, since root motion decides those.
    pub pose: PoseOptions,
    pub root_motion: RootMotionMode,
    /// Whether root motion takes the body's turning as well as its travel.
    pub root_motion_rotates: bool,
    /// Whether the passes run on the underlying pose while the dancer is stopped, or has no motion.
    pub is_always_active: bool,
    pub ground: Option<GroundSettings>,
    /// From 0 to 1.
    pub influence: f32,
    /// Whether the eyes look at the back end's gaze target instead of following the motion.
    pub has_gaze_target: bool,
    pub auto_blink: bool,
    pub has_springs: bool,
    pub are_springs_at_half_rate: bool,
    pub has_outlines: bool,
    /// 0 turns level of detail off.
    pub lod_bias: f32,
    pub may_share_skeleton: bool,
    /// Seconds from its scene's start to its own.
    pub scene_delay: f64,
}

impl Default for DancerSettings {
    fn default() -> Self {
        Self {
            pose: PoseOptions::default(),
            root_motion: RootMotionMode::Off,
            root_motion_rotates: false,
            is_always_active: false,
            ground: None,
            influence: 1.0,
            has_gaze_target: false,
            auto_blink: false,
            has_springs: true,
            are_springs_at_half_rate: false,
            has_outlines: true,
            lod_bias: 1.0,
            may_share_skeleton: false,
            scene_delay: 0.0,
        }
    }
}

impl DancerSettings {
    pub fn pose_options(&self) -> PoseOptions {
        self.pose_options_with(self.root_motion != RootMotionMode::Off)
    }

    pub fn pose_options_with(&self, in_place: bool) -> PoseOptions {
        PoseOptions { in_place, keeps_heading: in_place && self.root_motion_rotates, ..self.pose }
    }
}

/// Where a motion's travel across the floor goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RootMotionMode {
    /// Into the hips.
    Off,
    /// Into `Effect::Move`.
    Move,
    /// Into `Dancer::travelled`.
    Report,
    /// Nowhere, as suits a preview in an editor.
    Discard,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GroundSettings {
    pub reach: Reach,
    /// The physics layers that count as ground.
    pub collision_mask: u32,
    pub has_overlay: bool,
}

/// The files that go with a dancer's motions.
#[derive(Clone, Debug, Default)]
pub struct MotionFiles {
    /// Without one, motions start from MMD's own stance.
    pub body_adjust: Option<Arc<BodyAdjust>>,
    /// Without one, morphs have their default mapping.
    pub face_map: Option<Arc<FaceMap>>,
    /// Without one, motions are taken to be made on the stock model.
    pub source_model: Option<Arc<SourceModel>>,
}

impl MotionFiles {
    pub fn fitting(&self, options: PoseOptions) -> Fitting {
        Fitting { adjust: self.body_adjust.clone(), source: self.source_model.clone(), options }
    }
}

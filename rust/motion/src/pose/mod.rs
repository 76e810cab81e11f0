//! From clips to an avatar's bones and blend shapes. `passes` lists the steps in their order.
//!
//! A clip poses a virtual MMD rig that has the avatar's own joints, and each humanoid bone then takes its rotation.

pub mod automatic_camera;
mod baker;
mod blend;
mod body;
mod body_ik;
pub mod constraints;
mod contacts;
mod evaluator;
pub mod face;
mod figure;
mod fitted_clip;
pub mod framing;
mod gaze;
pub mod ground;
mod heading;
mod layer;
mod leg_ik;
mod local;
mod mmd;
mod options;
mod pair;
mod passes;
mod profile;
mod recorder;
mod retarget;
mod retargeter;
pub mod rigid_bodies;
mod root_motion;
mod sample;
pub mod springs;
pub mod stepper;
pub mod trackers;
mod underlying;

pub use baker::{BakeOptions, Baker};
pub use contacts::Preparation;
pub use evaluator::{EvaluationInput, Evaluator};
pub use layer::{FACE, Layer};
pub use local::{LocalPose, Pose};
pub use options::{FootIkMode, PoseOptions};
pub use passes::PassTimes;
pub use recorder::Recorder;
pub use retargeter::{Fitting, Retargeter, Retargeters};
pub use root_motion::{RootMotion, Travel};

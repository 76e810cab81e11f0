//! What is the same for every copy of an avatar.

mod face;
mod gaze;
mod rig;
pub mod spheres;
mod springs;

pub use face::{Expression, FaceModel, Group, Override};
pub use gaze::{GazeModel, RangeMap};
pub use rig::{Bone, Joint, Rig};
pub use springs::{Collider, SpringJoint, SpringModel};

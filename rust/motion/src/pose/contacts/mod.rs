//! Keeps a motion's contacts on a body of other proportions.
//!
//! Each frame of a clip is posed on the avatar and on its source, and the two are compared. The result is a plan of how
//! far to move the wrists, the hips and the feet on each frame, smoothed over the frames around it. Playing only looks
//! that up, and bends the limbs to suit.

mod arm;
mod arms;
mod floor;
mod foot;
mod keep_out;
mod legs;
mod likeness;
mod mixed;
mod plan;
mod smoothing;
mod touch;

pub(super) use arm::move_wrist;
pub(super) use likeness::is_alike;
pub(super) use mixed::keep_blend_out;
pub use plan::Preparation;
pub(super) use plan::{Correction, Plan, Plans};

use crate::math::ramp;

/// Shrinks a value towards zero by `band`, and restores it by the time that it is three times that.
fn without_noise(value: f32, band: f32) -> f32 {
    value * ramp(band, 3.0 * band, value.abs())
}

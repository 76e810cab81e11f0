//! A motion of mouth shapes.

use godot::prelude::*;
use odori_motion::formats::vmd;
use odori_scene::music::Lips;

use super::DanceMotion;

const NAME: &str = "lips.vmd";

impl DanceMotion {
    /// The sound begins `delay` seconds into the motion. It is made by way of a VMD, which is what saving it stores.
    pub fn of_lips(lips: &Lips, delay: f64) -> Gd<Self> {
        let (bytes, _) = vmd::write(&lips.clip(delay), NAME);
        Self::from_bytes(&bytes.into(), NAME, &Variant::nil()).unwrap_or_else(Self::failed)
    }
}

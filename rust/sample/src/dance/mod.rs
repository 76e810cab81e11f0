//! The sample's dance and its camera work.
//!
//! Both are written in beats, degrees and metres of the sample character, who faces +Z with her left at +X.
//! `timeline` turns those into MMD's frames, units and axes.

mod arms;
mod choreography;
mod face;
mod feet;
mod hands;
pub mod moves;
mod shots;
mod timeline;
mod trunk;

use crate::vmd::Vmd;

/// Bones and morphs, for the stock MMD model.
pub fn body() -> Vmd {
    Vmd { bones: choreography::perform().into_keys(), morphs: face::keys(), ..Vmd::default() }
}

/// Camera and light, at 0.08 m per unit.
pub fn camera() -> Vmd {
    // MMD takes a file for a camera motion by this model name.
    Vmd {
        model_name: "カメラ・照明".into(), cameras: shots::cameras(), lights: shots::lights(), ..Vmd::default()
    }
}

//! A motion of mouth shapes, made from any of the engine's audio streams.

use godot::classes::{AudioServer, AudioStream};
use godot::prelude::*;
use odori_motion::formats::vmd;
use odori_motion::problem::Problem;
use odori_scene::cancel::Cancel;
use odori_scene::music::{LipAnalysis, Lips};

use super::DanceMotion;

const LONGEST_SECONDS: f64 = 3600.0;
const SAMPLES_PER_MIX: i64 = 16_384;
const NAME: &str = "lips.vmd";

/// Plays the stream through once, faster than it would be heard.
pub fn lips_of(mut audio: Gd<AudioStream>, cancel: &Cancel) -> Result<Lips, Problem> {
    let (length, rate) = (audio.get_length(), AudioServer::singleton().get_mix_rate());
    let playback = (length > 0.0 && length <= LONGEST_SECONDS).then(|| audio.instantiate_playback()).flatten();
    let Some(mut playback) = playback else {
        let name = Some(audio.get_path()).filter(|path| !path.is_empty()).unwrap_or(audio.get_class());
        return Err(Problem::error(name.to_string(), "mouth shapes need audio with a known length, of up to an hour"));
    };
    let (mut analysis, mut left) = (LipAnalysis::new(rate), (length * f64::from(rate)) as i64);
    playback.start();
    while left > 0 && playback.is_playing() && !cancel.is_cancelled() {
        let samples = playback.mix_audio(1.0, left.min(SAMPLES_PER_MIX) as i32);
        analysis.add(samples.as_slice().iter().map(|sample| [sample.x, sample.y]));
        left -= SAMPLES_PER_MIX;
    }
    playback.stop();
    Ok(analysis.finish())
}

impl DanceMotion {
    /// The sound begins `delay` seconds into the motion. It is made by way of a VMD, which is what saving it stores.
    pub fn of_lips(lips: &Lips, delay: f64) -> Gd<Self> {
        let (bytes, _) = vmd::write(&lips.clip(delay), NAME);
        Self::from_bytes(&bytes.into(), NAME, &Variant::nil()).unwrap_or_else(Self::failed)
    }
}

//! Analyses any of the engine's audio streams, by playing it through faster than it would be heard.

use godot::classes::{AudioServer, AudioStream};
use godot::prelude::*;
use odori_motion::pose::automatic_camera::Beat;
use odori_motion::problem::Problem;
use odori_scene::cancel::Cancel;
use odori_scene::music::{BeatAnalysis, LipAnalysis, Lips};

const LONGEST_SECONDS: f64 = 3600.0;
/// Finding a beat takes longer the more there is of the song, and a long mix changes its tempo anyway.
const BEAT_SECONDS: f64 = 420.0;
const SAMPLES_PER_MIX: i64 = 16_384;

pub fn lips_of(audio: Gd<AudioStream>, cancel: &Cancel) -> Result<Lips, Problem> {
    let mut analysis = LipAnalysis::new(AudioServer::singleton().get_mix_rate());
    let add = |samples: &[Vector2]| analysis.add(samples.iter().map(|sample| [sample.x, sample.y]));
    if audio.get_length() > LONGEST_SECONDS || !listen(audio.clone(), LONGEST_SECONDS, cancel, add) {
        let name = Some(audio.get_path()).filter(|path| !path.is_empty()).unwrap_or(audio.get_class());
        return Err(Problem::error(name.to_string(), "mouth shapes need audio with a known length, of up to an hour"));
    }
    Ok(analysis.finish())
}

/// `None` if the sound has no steady beat.
pub fn beat_of(audio: Gd<AudioStream>, cancel: &Cancel) -> Option<Beat> {
    let mut analysis = BeatAnalysis::new(AudioServer::singleton().get_mix_rate());
    listen(audio, BEAT_SECONDS, cancel, |samples| analysis.add(samples.iter().map(|sample| [sample.x, sample.y])));
    analysis.finish()
}

/// Returns false if the stream has no length, or cannot be played.
fn listen(mut audio: Gd<AudioStream>, seconds: f64, cancel: &Cancel, mut hear: impl FnMut(&[Vector2])) -> bool {
    let length = audio.get_length();
    let Some(mut playback) = (length > 0.0).then(|| audio.instantiate_playback()).flatten() else { return false };
    let mut left = (length.min(seconds) * f64::from(AudioServer::singleton().get_mix_rate())) as i64;
    playback.start();
    while left > 0 && playback.is_playing() && !cancel.is_cancelled() {
        hear(playback.mix_audio(1.0, left.min(SAMPLES_PER_MIX) as i32).as_slice());
        left -= SAMPLES_PER_MIX;
    }
    playback.stop();
    true
}

//! Turns a file of music into a stream.

use godot::classes::audio_stream_wav::Format;
use godot::classes::{AudioStream, AudioStreamMp3, AudioStreamOggVorbis, AudioStreamWav};
use godot::prelude::*;
use odori_motion::problem::Problem;
use odori_scene::music::{self, MusicFormat};
use odori_scene::progress;
use odori_scene::source::{Asset, Finder};

/// Returns the stream, and the memory that it takes.
pub fn load(
    bytes: Vec<u8>,
    finder: &Finder,
    asset: &Asset,
    problems: &mut Vec<Problem>,
) -> Result<(Gd<AudioStream>, u64), String> {
    progress::stage(1.0);
    let size = bytes.len() as u64;
    let stream = match MusicFormat::of(&bytes)? {
        MusicFormat::Mp3 => AudioStreamMp3::load_from_buffer(&bytes.into()).map(Gd::upcast),
        MusicFormat::Vorbis => AudioStreamOggVorbis::load_from_buffer(&bytes.into()).map(Gd::upcast),
        MusicFormat::Decoded => {
            let (pcm, loss) = music::decode(bytes, &finder.settings.limits, &finder.cancel)?;
            problems.extend(loss.map(|loss| Problem::error(asset.name(), loss)));
            let (mut stream, size) = (AudioStreamWav::new_gd(), pcm.data.len() as u64);
            stream.set_format(Format::FORMAT_16_BITS);
            stream.set_mix_rate(pcm.rate as i32);
            stream.set_stereo(pcm.is_stereo);
            stream.set_data(&pcm.data.into());
            return Ok((stream.upcast(), size));
        }
    };
    Ok((stream.ok_or("the music is damaged, and cannot be decoded")?, size))
}

/// Returns the stream, or a copy of it with looping off. The scene does the looping, and needs the stream's position to
/// run straight through.
pub fn without_loop(mut stream: Gd<AudioStream>) -> Gd<AudioStream> {
    for (property, off) in [("loop", false.to_variant()), ("loop_mode", 0.to_variant())] {
        if stream.get(property).booleanize() {
            stream = stream.duplicate_resource();
            stream.set(property, &off);
        }
    }
    stream
}

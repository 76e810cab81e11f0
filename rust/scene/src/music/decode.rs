//! Decodes a whole song into the samples that the engine mixes.

use std::io::Cursor;
use std::ops::Range;

use symphonia::core::audio::{Channels, Position};
use symphonia::core::codecs::audio::{AudioCodecParameters, AudioDecoderOptions};
use symphonia::core::errors::Error;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatReader, Track, TrackType};
use symphonia::core::io::MediaSourceStream;

use super::{mp4, wav};
use crate::cancel::Cancel;
use crate::limits::{Limits, too_large};
use crate::progress;

/// A song that falls short of its stated length by less than this many seconds is whole.
const SLACK: f64 = 0.25;

pub struct Pcm {
    /// 16-bit little-endian samples, left and then right if there are two channels.
    pub data: Vec<u8>,
    pub rate: u32,
    pub is_stereo: bool,
}

pub struct Reader {
    format: Box<dyn FormatReader>,
    track: Track,
    codec: AudioCodecParameters,
    rate: u32,
    /// The part of the decoded sound that is the music, in seconds.
    played: Range<f64>,
}

impl Reader {
    pub fn open(mut bytes: Vec<u8>) -> Result<Self, String> {
        wav::tidy(&mut bytes);
        let edit = mp4::edit(&bytes);
        let stream = MediaSourceStream::new(Box::new(Cursor::new(bytes)), Default::default());
        let probe = symphonia::default::get_probe();
        let mut format = probe.probe(&Hint::new(), stream, Default::default(), Default::default()).map_err(cause)?;
        let track = format.default_track(TrackType::Audio).ok_or("it has no sound in a format that Odori can play")?;
        let track = track.clone();
        let codec = track.codec_params.as_ref().and_then(|codec| codec.audio()).cloned().unwrap_or_default();
        let rate = codec.sample_rate.filter(|rate| (1000..=768_000).contains(rate));
        let rate = rate.ok_or("the music is damaged: its header gives no usable sample rate")?;

        let metadata = format.metadata();
        let mut tags = metadata.current().into_iter().flat_map(|revision| &revision.media.tags);
        let gapless = tags.find(|tag| tag.raw.key.ends_with("iTunSMPB"));
        let gapless = gapless.and_then(|tag| mp4::gapless_frames(&tag.raw.value.to_string()));
        let seconds = |frames: u64| frames as f64 / f64::from(rate);
        let played = gapless.map(|frames| seconds(frames.start)..seconds(frames.end)).or(edit);
        Ok(Self { format, track, codec, rate, played: played.unwrap_or(0.0..f64::INFINITY) })
    }

    /// The length in seconds that the file states, or 0.
    pub fn length(&self) -> f64 {
        let stated = self.track.time_base.zip(self.track.duration);
        let stated = stated.and_then(|(base, duration)| base.calc_duration(duration)).map(|time| time.as_secs_f64());
        (stated.unwrap_or(0.0).min(self.played.end) - self.played.start).max(0.0)
    }

    pub fn decode(mut self, limits: &Limits, cancel: &Cancel) -> Result<(Pcm, Option<String>), String> {
        let codecs = symphonia::default::get_codecs();
        let mut decoder = codecs.make_audio_decoder(&self.codec, &AudioDecoderOptions::default()).map_err(cause)?;
        let is_stereo = self.codec.channels.as_ref().is_none_or(|channels| channels.count() > 1);
        let (rate, frame_bytes) = (f64::from(self.rate), if is_stereo { 4 } else { 2 });
        let bytes_at = |seconds: f64| ((seconds * rate).round() as usize).saturating_mul(frame_bytes);
        let fits = |size: usize| match size as u64 <= limits.inflated_bytes {
            true => cancel.check(),
            false => Err(format!("once decoded {}", too_large(limits.inflated_bytes, "inflated_size_mb"))),
        };
        let length = self.length();
        fits(bytes_at(length))?;

        let (mut data, mut samples, mut damage) = (Vec::new(), Vec::<f32>::new(), None);
        while let Ok(Some(packet)) = self.format.next_packet() {
            if packet.track_id != self.track.id {
                continue;
            }
            match decoder.decode(&packet) {
                Ok(block) => {
                    block.copy_to_vec_interleaved(&mut samples);
                    mix_down(&samples, block.spec().channels(), is_stereo, &mut data);
                }
                Err(_) => {
                    // Silence of the same length keeps the rest in time with the dance.
                    damage.get_or_insert((data.len() / frame_bytes) as f64 / rate);
                    let lost = self.track.time_base.and_then(|base| base.calc_duration(packet.dur));
                    data.resize(data.len() + bytes_at(lost.map_or(0.0, |time| time.as_secs_f64()).min(1.0)), 0);
                }
            }
            fits(data.len())?;
            progress::reach(0.1 + 0.9 * data.len() as f32 / bytes_at(length).max(data.len()) as f32);
        }
        data.truncate(bytes_at(self.played.end));
        data.drain(..bytes_at(self.played.start).min(data.len()));

        let decoded = (data.len() / frame_bytes) as f64 / rate;
        let loss = match damage {
            _ if decoded + SLACK < length => {
                Some(format!("it ends after {decoded:.1} of its {length:.1} seconds. The file is cut short or damaged"))
            }
            Some(seconds) => Some(format!("it is damaged at {seconds:.1} seconds, and is silent there")),
            None => None,
        };
        Ok((Pcm { data, rate: self.rate, is_stereo }, loss))
    }
}

/// Appends interleaved samples as one channel or two.
fn mix_down(samples: &[f32], channels: &Channels, is_stereo: bool, data: &mut Vec<u8>) {
    let gains = gains(channels);
    for frame in samples.chunks_exact(gains.len().max(1)) {
        for side in 0..if is_stereo { 2 } else { 1 } {
            let value: f32 = frame.iter().zip(&gains).map(|(sample, gain)| sample * gain[side]).sum();
            data.extend(((value * 32768.0).round() as i16).to_le_bytes());
        }
    }
}

/// How much of each channel goes to the left and to the right. Centre and surround channels lose 3 dB, as is usual.
fn gains(channels: &Channels) -> Vec<[f32; 2]> {
    const LESS: f32 = std::f32::consts::FRAC_1_SQRT_2;
    let of_position = |position| match position {
        Position::FRONT_LEFT => [1.0, 0.0],
        Position::FRONT_RIGHT => [0.0, 1.0],
        Position::LFE1 => [0.0, 0.0],
        Position::REAR_LEFT | Position::SIDE_LEFT | Position::FRONT_LEFT_CENTER => [LESS, 0.0],
        Position::REAR_RIGHT | Position::SIDE_RIGHT | Position::FRONT_RIGHT_CENTER => [0.0, LESS],
        _ => [LESS, LESS],
    };
    match (channels, channels.count()) {
        (_, 1) => vec![[1.0, 1.0]],
        (Channels::Positioned(positions), 3..) => positions.iter().map(of_position).collect(),
        (_, count) => (0..count).map(|channel| [0, 1].map(|side| f32::from(channel == side))).collect(),
    }
}

fn cause(error: Error) -> String {
    match error {
        // An m4a often has its index at the end.
        Error::Unsupported(what) if what.contains("missing") => "the music is cut short, and has lost its index".into(),
        Error::Unsupported(what) => {
            format!("Odori cannot decode the codec or the channels in it ({what}). Convert it to stereo MP3 or FLAC")
        }
        Error::IoError(_) => "the music is cut short, and cannot be decoded".into(),
        other => format!("the music is damaged, and cannot be decoded ({other})"),
    }
}

//! The sample's tune.

pub(crate) mod score;

mod arrangement;
mod instruments;
mod mixer;

pub const BPM: f32 = 120.0;
/// The length of the tune, and of the dance.
pub const BEATS: f32 = 72.0;

const SAMPLE_RATE: u32 = 44_100;

/// 16-bit stereo.
pub fn wav() -> Vec<u8> {
    let samples = arrangement::perform().into_samples();
    let data_size = samples.len() as u32 * 2;
    let (pcm, channels, frame_size, bits) = (1u16, 2u16, 4u16, 16u16);
    let mut bytes = [b"RIFF".as_slice(), &(36 + data_size).to_le_bytes(), b"WAVEfmt ", &16u32.to_le_bytes()].concat();
    bytes.extend([pcm, channels].map(u16::to_le_bytes).as_flattened());
    bytes.extend([SAMPLE_RATE, SAMPLE_RATE * u32::from(frame_size)].map(u32::to_le_bytes).as_flattened());
    bytes.extend([frame_size, bits].map(u16::to_le_bytes).as_flattened());
    bytes.extend(b"data");
    bytes.extend(data_size.to_le_bytes());
    bytes.extend(samples.iter().flat_map(|sample| sample.to_le_bytes()));
    bytes
}

fn seconds(beats: f32) -> f32 {
    beats * 60.0 / BPM
}

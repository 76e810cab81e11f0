use odori_scene::cancel::Cancel;
use odori_scene::limits::Limits;
use odori_scene::music::{MusicFormat, Pcm, decode, length};
use proptest::prelude::*;

use crate::support::{assert_fails, seeded, wav};

const FLAC: &[u8] = include_bytes!("../data/tone.flac");
const M4A: &[u8] = include_bytes!("../data/tone.m4a");

fn tone(seconds: f64, _: u16) -> f64 {
    if seconds < 0.5 { 0.0 } else { 0.5 * (std::f64::consts::TAU * 1000.0 * seconds).sin() }
}

fn decoded(bytes: &[u8]) -> Result<(Pcm, Option<String>), String> {
    assert_eq!(MusicFormat::of(bytes)?, MusicFormat::Decoded);
    decode(bytes.to_vec(), &Limits::default(), &Cancel::default())
}

fn channel(pcm: &Pcm, side: usize) -> Vec<f64> {
    let samples = pcm.data.as_chunks().0.iter().map(|&sample| f64::from(i16::from_le_bytes(sample)) / 32768.0);
    samples.skip(side).step_by(if pcm.is_stereo { 2 } else { 1 }).collect()
}

#[test]
fn each_format_has_its_length_its_level_and_its_onset() {
    let depths = [(1, 8, 2), (1, 16, 1), (1, 24, 2), (1, 32, 2), (3, 32, 2), (3, 64, 1)];
    let wavs = depths.map(|(tag, bits, channels)| wav(tag, bits, channels, 1, tone));
    let tagged_flac = [b"ID3\x03\0\0\0\0\0\x04\0\0\0\0", FLAC].concat();
    for (index, bytes) in wavs.into_iter().chain([FLAC.into(), tagged_flac, M4A.into()]).enumerate() {
        let (pcm, loss) = decoded(&bytes).unwrap();
        let (samples, rate) = (channel(&pcm, 0), f64::from(pcm.rate));
        let onset = samples.iter().position(|sample| sample.abs() > 0.2).unwrap() as f64 / rate;
        let loud = &samples[(0.6 * rate) as usize..(0.9 * rate) as usize];
        let level = (2.0 * loud.iter().map(|sample| sample * sample).sum::<f64>() / loud.len() as f64).sqrt();
        assert!((onset - 0.5).abs() < 0.001 && (level - 0.5).abs() < 0.02, "{index}: {onset}, {level}");
        assert!((samples.len() as f64 / rate - 1.0).abs() < 0.001 && loss.is_none(), "{index}");
        assert!((length(bytes).unwrap() - 1.0).abs() < 0.001, "{index}");
    }
}

#[test]
fn a_singer_in_the_centre_channel_is_heard_on_both_sides() {
    let (pcm, _) = decoded(&wav(1, 24, 6, 1, |_, channel| if channel == 2 { 0.5 } else { 0.0 })).unwrap();
    assert!([0, 1].iter().all(|&side| (channel(&pcm, side)[100] - 0.354).abs() < 0.01));
}

#[test]
fn a_cut_song_plays_what_it_has_and_says_so() {
    let whole = wav(1, 16, 2, 4, tone);
    let (pcm, loss) = decoded(&whole[..whole.len() / 2]).unwrap();
    assert!(channel(&pcm, 0).len() > 14_000 && loss.unwrap().contains("of its 4.0 seconds"));
}

#[test]
fn anything_else_is_named() {
    for (start, words) in [
        (&b"OggS\0\x02\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x01\x13OpusHead"[..], "this is Opus"),
        (b"\x30\x26\xB2\x75\x8E\x66\xCF\x11\xA6\xD9\0\xAA\0\x62\xCE\x6C", "Windows Media"),
        (b"MThd\0\0\0\x06\0\x01", "MIDI"),
        (b"\x89PNG\r\n\x1A\n\0\0", "an image (PNG)"),
    ] {
        assert_fails(MusicFormat::of(start), words);
    }
}

#[test]
fn a_song_that_states_too_great_a_length_is_refused_from_its_header() {
    let mut bytes = FLAC.to_vec();
    // The count of samples in the stream's header.
    bytes[22..26].fill(0xFF);
    assert_fails(decoded(&bytes).map(drop), "odori/limits/inflated_size_mb");
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn no_damage_panics(file in 0..3usize, place in any::<prop::sample::Index>(), byte: u8) {
        let mut bytes = [FLAC.to_vec(), M4A.to_vec(), wav(1, 8, 1, 1, tone)[..200].to_vec()][file].clone();
        *place.get_mut(&mut bytes) = byte;
        let limits = Limits { inflated_bytes: 1 << 20, ..Limits::default() };
        if let Ok((pcm, _)) = decode(bytes, &limits, &Cancel::default()) {
            prop_assert!(pcm.data.len() <= 1 << 20);
        }
    }
}

#[test]
fn a_wav_with_wrong_sizes_or_a_broken_tag_is_whole() {
    let clean = wav(1, 16, 2, 1, tone);
    let data = clean.windows(4).position(|name| name == b"data").unwrap();
    let with = |at: usize, size: usize| [&clean[..at], &(size as u32).to_le_bytes(), &clean[at + 4..]].concat();
    let tagged = [&clean[..data], b"LIST\x0D\0\0\0INFOINAM\xFF\xFF\0\0x", &clean[data..]].concat();
    let expected = decoded(&clean).unwrap().0.data;
    for bytes in [with(4, 0), with(4, data), with(data + 4, clean.len()), with(data + 4, u32::MAX as usize), tagged] {
        let (pcm, loss) = decoded(&bytes).unwrap();
        assert!(pcm.data == expected && loss.is_none());
    }
}

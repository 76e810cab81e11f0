//! Finds where the music in an MP4 starts, which the decoding crate does not report.
//!
//! An AAC encoder puts 20 to 50 ms of its own before the music, and the file says how much a player must skip.

use std::ops::Range;

/// The part of the sound track that its edit list plays, in seconds of that track.
pub fn edit(file: &[u8]) -> Option<Range<f64>> {
    let movie = find(file, &[b"moov"])?;
    let is_sound = |track: &&[u8]| find(track, &[b"mdia", b"hdlr"]).and_then(|own| own.get(8..12)) == Some(b"soun");
    let track = boxes(movie, b"trak").find(is_sound)?;
    let list = find(track, &[b"edts", b"elst"])?;
    let width = if *list.first()? == 1 { 8 } else { 4 };
    // An entry is a duration, a start and a rate. A start of -1 stands for a wait.
    let entry = list.get(8..)?.chunks_exact(2 * width + 4).find(|entry| entry[width] < 0x80)?;
    let start = number(&entry[width..2 * width]) / time_scale(find(track, &[b"mdia", b"mdhd"])?)?;
    let duration = number(&entry[..width]) / time_scale(find(movie, &[b"mvhd"])?)?;
    // A file that was written in fragments gives no duration.
    Some(start..if duration > 0.0 { start + duration } else { f64::INFINITY })
}

/// The frames to play, from the text of the tag in which Apple's encoders give them.
pub fn gapless_frames(tag: &str) -> Option<Range<u64>> {
    let fields: Vec<_> = tag.split_whitespace().map_while(|field| u64::from_str_radix(field, 16).ok()).collect();
    let &[_, delay, _, count @ (1..), ..] = fields.as_slice() else { return None };
    Some(delay..delay.saturating_add(count))
}

/// The ticks per second in a movie's or a track's header.
fn time_scale(header: &[u8]) -> Option<f64> {
    let at = if *header.first()? == 1 { 20 } else { 12 };
    Some(number(header.get(at..at + 4)?)).filter(|&scale| scale > 0.0)
}

fn find<'a>(bytes: &'a [u8], path: &[&'static [u8; 4]]) -> Option<&'a [u8]> {
    path.iter().try_fold(bytes, |parent, name| boxes(parent, name).next())
}

/// The contents of each box of this name.
fn boxes<'a>(mut rest: &'a [u8], name: &'static [u8; 4]) -> impl Iterator<Item = &'a [u8]> {
    let all = std::iter::from_fn(move || {
        let (header, size) = match number(rest.get(..4)?) as usize {
            0 => (8, rest.len()),
            1 => (16, number(rest.get(8..16)?) as usize),
            size => (8, size),
        };
        let found = (rest.get(4..8)?, rest.get(header..size)?);
        rest = &rest[size..];
        Some(found)
    });
    all.filter(move |found| found.0 == name).map(|found| found.1)
}

fn number(big_endian: &[u8]) -> f64 {
    big_endian.iter().fold(0.0, |value, &byte| value * 256.0 + f64::from(byte))
}

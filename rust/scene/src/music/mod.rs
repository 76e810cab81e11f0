//! Reads music. The engine plays MP3 and Ogg Vorbis as they are, and the other formats are decoded here.

mod beat;
mod decode;
mod lips;
mod mp4;
mod wav;

pub use beat::BeatAnalysis;
pub use decode::Pcm;
pub use lips::{LipAnalysis, Lips};

use crate::cancel::Cancel;
use crate::limits::Limits;
use crate::signature::{Signature, is_mp3, name_of_other};

const PLAYABLE: &str = "MP3, Ogg Vorbis, WAV, FLAC or m4a";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MusicFormat {
    Mp3,
    Vorbis,
    /// One that `decode` reads.
    Decoded,
}

impl MusicFormat {
    /// Fails with the name of a format that cannot be played.
    pub fn of(bytes: &[u8]) -> Result<Self, String> {
        let untagged = after_id3(bytes);
        let header_has = |mark: &[u8]| bytes[..bytes.len().min(128)].windows(mark.len()).any(|window| window == mark);
        match untagged {
            [b'O', b'g', b'g', b'S', ..] if header_has(b"\x01vorbis") => Ok(Self::Vorbis),
            [b'O', b'g', b'g', b'S', ..] if header_has(b"OpusHead") => Err(unplayable("Opus")),
            [b'O', b'g', b'g', b'S', ..] if !header_has(b"\x7FFLAC") => Err(unplayable("an Ogg file without Vorbis")),
            [b'O', b'g', b'g', b'S', ..]
            | [_, _, _, _, _, _, _, _, b'W', b'A', b'V', b'E', ..]
            | [b'F', b'O', b'R', b'M', _, _, _, _, b'A', b'I', b'F', ..]
            | [b'f', b'L', b'a', b'C', ..]
            | [_, _, _, _, b'f', b't', b'y', b'p', ..]
            | [0xFF, 0xF0 | 0xF1 | 0xF8 | 0xF9, ..] => Ok(Self::Decoded),
            [0xFF, 0xF4 | 0xF5 | 0xFC | 0xFD, ..] => Err(unplayable("MP2")),
            _ if is_mp3(bytes) => Ok(Self::Mp3),
            _ => Err(match (Signature::of(bytes), name_of_other(bytes)) {
                (Signature::Music, Some(name)) => unplayable(&name),
                (_, Some(name)) => format!("byte 0: music was expected, but this is {name}"),
                (_, None) => format!("byte 0: this is not {PLAYABLE} music"),
            }),
        }
    }
}

/// Decodes a file whose format is `Decoded`. The second value says what is missing from a damaged one.
pub fn decode(bytes: Vec<u8>, limits: &Limits, cancel: &Cancel) -> Result<(Pcm, Option<String>), String> {
    decode::Reader::open(bytes)?.decode(limits, cancel)
}

/// The length in seconds that the file states or implies, or 0 if it does neither.
pub fn length(bytes: Vec<u8>) -> Result<f64, String> {
    match MusicFormat::of(&bytes)? {
        MusicFormat::Decoded => Ok(decode::Reader::open(bytes)?.length()),
        // The engine may play one that this reader refuses.
        _ => Ok(decode::Reader::open(bytes).map_or(0.0, |reader| reader.length())),
    }
}

fn unplayable(what: &str) -> String {
    format!("this is {what}, which Odori cannot play. Convert it to {PLAYABLE}")
}

/// Taggers put an ID3 tag before FLAC and AAC as well as MP3.
fn after_id3(bytes: &[u8]) -> &[u8] {
    const HEADER: usize = 10;
    let Some(size) = bytes.get(6..HEADER).filter(|_| bytes.starts_with(b"ID3")) else { return bytes };
    let size = size.iter().fold(0, |size, &byte| size << 7 | usize::from(byte & 0x7F));
    bytes.get(HEADER + size..).unwrap_or_default()
}

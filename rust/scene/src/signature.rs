//! Tells what a file is from its first bytes. Downloads often have no extension, and renamed files have the wrong one.

use infer::MatcherType;
use odori_motion::formats::mmd_model::Format;
use odori_motion::formats::{bvh, vmd, vpd};
use odori_motion::text;

/// How many bytes `Signature::of` looks at.
pub const SIGNATURE_BYTES: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Signature {
    Vmd,
    Vpd,
    Bvh,
    Fbx,
    Glb,
    MmdModel,
    Zip,
    /// Sound in any format, or a film that may have some.
    Music,
    /// Text that opens with a brace.
    Json,
    Text,
    Other,
}

impl Signature {
    pub fn of(bytes: &[u8]) -> Self {
        let start = &bytes[..bytes.len().min(SIGNATURE_BYTES)];
        let text = text::decode(start);
        let text = text.trim_start();
        let is_text = !text.is_empty() && !text.contains(|c: char| c.is_ascii_control() && !c.is_whitespace());
        if vmd::is_vmd(start) {
            Self::Vmd
        } else if vpd::is_vpd(text) {
            Self::Vpd
        } else if bvh::is_bvh(text) {
            Self::Bvh
        } else if start.starts_with(b"Kaydara FBX Binary") || text.starts_with("; FBX") {
            Self::Fbx
        } else if text.starts_with('{') {
            Self::Json
        } else if start.starts_with(b"glTF") && !is_text {
            Self::Glb
        } else if Format::of(start).is_some_and(|format| format == Format::X || !is_text) {
            // A readme may begin with "PMX" too.
            Self::MmdModel
        } else if is_zip(start) {
            Self::Zip
        } else if is_text {
            Self::Text
        } else if is_mp3(start) || start.starts_with(b"RF64") || infer::is_audio(start) || infer::is_video(start) {
            Self::Music
        } else {
            Self::Other
        }
    }
}

pub fn is_zip(start: &[u8]) -> bool {
    matches!(start.first_chunk(), Some(b"PK\x03\x04" | b"PK\x05\x06" | b"PK\x07\x08"))
}

pub fn is_mp3(bytes: &[u8]) -> bool {
    // Some encoders pad the start. With both of its layer bits clear, a frame is AAC.
    let first_frame = &bytes[bytes.iter().take_while(|&&byte| byte == 0).count()..];
    bytes.starts_with(b"ID3") || matches!(first_frame, [0xFF, second, ..] if second & 0xE0 == 0xE0 && second & 6 != 0)
}

/// Names a file in a format that is not the one wanted, such as "an image (PNG)".
pub fn name_of_other(bytes: &[u8]) -> Option<String> {
    const UNLISTED: [(&[u8], &str); 3] =
        [(b"Polygon Movie maker", "an MMD project (PMM)"), (b"caff", "sound (CAF)"), (b"\x0B\x77", "sound (AC-3)")];
    if let Some((_, name)) = UNLISTED.into_iter().find(|(start, _)| bytes.starts_with(start)) {
        return Some(name.into());
    }
    let known = infer::get(bytes)?;
    let family = match (known.matcher_type(), known.extension()) {
        // Windows Media has one container for both.
        (_, "wmv") => return Some("Windows Media (WMA or WMV)".into()),
        (_, "pdf" | "rtf") | (MatcherType::Book | MatcherType::Doc | MatcherType::Text, _) => "a document",
        (MatcherType::Archive, _) => "an archive",
        (MatcherType::Audio, _) => "sound",
        (MatcherType::Image, _) => "an image",
        (MatcherType::Video, _) => "a film",
        _ => "another kind of file",
    };
    Some(format!("{family} ({})", known.extension().to_uppercase()))
}

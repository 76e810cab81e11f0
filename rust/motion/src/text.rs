//! Decodes text files of unknown encoding, and finds line and column numbers in them.

use std::fmt;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{BIG5, EUC_JP, EUC_KR, Encoding, GBK, SHIFT_JIS, UTF_8, UTF_16BE, UTF_16LE};

/// Decodes UTF-8, UTF-16 or UTF-32, with or without a byte order mark, and else the likeliest code page.
pub fn decode(bytes: &[u8]) -> String {
    let with = |encoding: &'static Encoding| encoding.decode_without_bom_handling(bytes).0.into_owned();
    let zeros_from = |first: usize| bytes.iter().skip(first).step_by(2).filter(|&&byte| byte == 0).count();
    let text = match bytes {
        [0xFF, 0xFE, 0, 0, ..] | [1..=255, 0, 0, 0, ..] => utf32(bytes, u32::from_le_bytes),
        [0, 0, 0xFE, 0xFF, ..] | [0, 0, 0, 1..=255, ..] => utf32(bytes, u32::from_be_bytes),
        [0xFF, 0xFE, ..] => with(UTF_16LE),
        [0xFE, 0xFF, ..] => with(UTF_16BE),
        [0xEF, 0xBB, 0xBF, ..] => with(UTF_8),
        // Every format here contains ASCII, whose zero high bytes reveal UTF-16 that has no byte order mark.
        _ if zeros_from(1) > zeros_from(0) + bytes.len() / 32 => with(UTF_16LE),
        _ if zeros_from(0) > zeros_from(1) + bytes.len() / 32 => with(UTF_16BE),
        _ => std::str::from_utf8(bytes).map_or_else(|_| with(legacy_encoding(bytes)), str::to_owned),
    };
    // DOS tools end a file with Ctrl-Z.
    text.trim_start_matches('\u{FEFF}').trim_end_matches(['\0', '\u{1A}']).to_owned()
}

/// Guesses the encoding of bytes that are not valid UTF-8.
///
/// The detector needs several words to go by, and is put off by one stray byte. Many scene files and zips have a single
/// Japanese name, so what plainly reads as UTF-8 or Shift-JIS is taken as that.
pub fn legacy_encoding(bytes: &[u8]) -> &'static Encoding {
    let is_whole_shift_jis = !SHIFT_JIS.decode_without_bom_handling(bytes).1;
    // Chinese and Korean are often valid Shift-JIS too. They then read as half-width katakana and its rarest kanji.
    let has = |range: std::ops::RangeInclusive<u8>| bytes.iter().any(|byte| range.contains(byte));
    if is_whole_shift_jis && (has(0x81..=0x9F) || !has(0xE0..=0xFF)) {
        return SHIFT_JIS;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    let detected = detector.guess(None, Utf8Detection::Deny);
    let may_be_katakana = ![GBK, EUC_KR, BIG5, EUC_JP].contains(&detected);
    let is_mostly = |encoding: &'static Encoding| {
        let text = encoding.decode_without_bom_handling(bytes).0;
        let is_fault = |c: &char| *c == char::REPLACEMENT_CHARACTER || (!may_be_katakana && ('｡'..='ﾟ').contains(c));
        2 * text.chars().filter(is_fault).count() < text.chars().filter(|c| !c.is_ascii()).count()
    };
    let order = if is_whole_shift_jis { [SHIFT_JIS, detected] } else { [UTF_8, SHIFT_JIS] };
    order.into_iter().find(|encoding| is_mostly(encoding)).unwrap_or(detected)
}

fn utf32(bytes: &[u8], read: fn([u8; 4]) -> u32) -> String {
    let units = bytes.as_chunks().0.iter();
    units.map(|&unit| char::from_u32(read(unit)).unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}

/// A line and column as an editor shows them, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextPosition {
    pub line: usize,
    pub column: usize,
}

impl TextPosition {
    pub fn of(text: &str, offset: usize) -> Self {
        let before = &text[..text.floor_char_boundary(offset)];
        let breaks = before.matches(['\n', '\r']).count() - before.matches("\r\n").count();
        let column = before.chars().rev().take_while(|c| !matches!(c, '\n' | '\r')).count();
        Self { line: breaks + 1, column: column + 1 }
    }
}

impl fmt::Display for TextPosition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "line {}, column {}", self.line, self.column)
    }
}

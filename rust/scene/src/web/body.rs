//! Writes a response's body into the cache, and decodes it if it was sent compressed.
//!
//! The HTTP client could decode it, but would then hide the headers that say whether the body is known to be whole.

use std::io::{self, Write};

use flate2::write::MultiGzDecoder;
use reqwest::header::{self, HeaderMap, HeaderName};
use url::Url;

use super::store::{PartialDownload, Validator};
use crate::cache_folder::digest;

#[expect(clippy::large_enum_variant, reason = "there is one for each download")]
pub enum Body {
    Plain(PartialDownload),
    Gzip(MultiGzDecoder<PartialDownload>),
}

impl Body {
    /// Fails with the name of an encoding that was not asked for.
    pub fn new(headers: &HeaderMap, part: PartialDownload) -> Result<Self, String> {
        let encoding = words(headers, header::CONTENT_ENCODING).find(|word| word != "identity");
        match encoding.as_deref() {
            Some("gzip" | "x-gzip") => Ok(Self::Gzip(MultiGzDecoder::new(part))),
            Some(other @ ("br" | "compress" | "deflate" | "zstd")) => Err(other.into()),
            // Some servers put the name of a character set here.
            _ => Ok(Self::Plain(part)),
        }
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Self::Plain(part) => part.write_all(bytes),
            Self::Gzip(decoder) => decoder.write_all(bytes).and_then(|()| decoder.flush()),
        }
    }

    pub fn part(&self) -> &PartialDownload {
        match self {
            Self::Plain(part) => part,
            Self::Gzip(decoder) => decoder.get_ref(),
        }
    }

    /// Fails if a compressed body ends early.
    pub fn finish(self) -> io::Result<PartialDownload> {
        match self {
            Self::Plain(part) => Ok(part),
            Self::Gzip(decoder) => decoder.finish(),
        }
    }

    /// What revalidates the body. There is nothing if only the closing of the connection marked its end, because a cut
    /// looks the same.
    pub fn validator(&self, headers: &HeaderMap, source: &Url) -> Option<Validator> {
        let has_marked_end = matches!(self, Self::Gzip(_))
            || headers.contains_key(header::CONTENT_LENGTH)
            || words(headers, header::TRANSFER_ENCODING).any(|word| word == "chunked");
        let text = |name: HeaderName| headers.get(name)?.to_str().ok().map(str::to_owned);
        has_marked_end.then(|| Validator {
            source: digest(source.as_str().as_bytes()),
            etag: text(header::ETAG),
            last_modified: text(header::LAST_MODIFIED),
        })
    }
}

pub fn may_be_stored(headers: &HeaderMap) -> bool {
    words(headers, header::CACHE_CONTROL).all(|word| word != "no-store")
}

/// Whether a download begins like HTML. None of the formats that Odori reads starts with a tag.
pub fn is_web_page(start: &[u8]) -> bool {
    let text = String::from_utf8_lossy(start).to_lowercase();
    text.trim_start_matches(['\u{FEFF}', ' ', '\t', '\r', '\n']).starts_with('<')
        && ["<!doctype html", "<html", "<head", "<body", "<script", "<form"].iter().any(|tag| text.contains(tag))
}

/// The items of a header that is a list, in lower case.
fn words(headers: &HeaderMap, name: HeaderName) -> impl Iterator<Item = String> {
    let lines = headers.get_all(name).into_iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(',')).map(|word| word.trim().to_lowercase())
}

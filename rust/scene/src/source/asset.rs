//! A file that has been found, and not yet read.

use std::io::Read;
use std::sync::Arc;

use super::archive::{Archive, Entry};
use super::{Address, Blob, Trust};
use crate::cancel::Cancel;

pub(super) const NO_MEMORY: &str = "there is not enough memory to read it";

#[derive(Clone, Debug)]
pub struct Asset {
    pub address: Address,
    /// Changes whenever the content changes.
    pub version: String,
    /// What the paths inside this file may reach.
    pub trust: Trust,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub enum Content {
    Blob(Blob),
    Entry(Arc<Archive>, Entry),
    /// A plain file under `res://`, with its size.
    Packed(String, u64),
    /// The `res://` path of a file for the engine's own loader.
    Resource(String),
    /// An engine object that the application registered, by its id.
    Object(i64),
}

impl Asset {
    /// The address as shown in messages, without a URL's secrets.
    pub fn name(&self) -> String {
        self.address.to_string()
    }

    /// The size in bytes, or 0 for a resource of the engine.
    pub fn size(&self) -> u64 {
        match &self.content {
            Content::Blob(blob) => blob.size(),
            Content::Entry(_, entry) => entry.size,
            Content::Packed(_, size) => *size,
            Content::Resource(_) | Content::Object(_) => 0,
        }
    }
}

/// Reads to the end in pieces, so that cancelling is prompt and a false size reserves little memory. The reader must
/// end within a byte of `expected`.
pub(super) fn read_all(mut reader: impl Read, expected: u64, cancel: &Cancel) -> Result<Vec<u8>, String> {
    const PIECE: u64 = 4 << 20;
    let mut bytes = Vec::new();
    loop {
        // Left to itself, the vector would double past the file's size, and abort if memory is short.
        if bytes.len() == bytes.capacity() {
            let held = bytes.len() as u64;
            let more = expected.saturating_add(1).saturating_sub(held).min(held.max(16 * PIECE));
            bytes.try_reserve_exact(more as usize).map_err(|_| NO_MEMORY)?;
        }
        if (reader.by_ref().take(PIECE).read_to_end(&mut bytes).map_err(|error| error.to_string())? as u64) < PIECE {
            return Ok(bytes);
        }
        cancel.check()?;
    }
}

//! The download cache on disk: for each URL, a body and the metadata that revalidates it.
//!
//! Files are named by a hash, so that no access key in a URL is written to disk. A body's name has the content's hash
//! too, since Windows cannot replace a file that a load has open.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use ring::digest::{Context, SHA256};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use url::Url;

use crate::blob::Blob;
use crate::cache_folder::{self, digest, files, hex, key_of};

pub struct Store {
    folder: PathBuf,
    key: String,
}

pub struct CachedDownload {
    pub blob: Blob,
    pub metadata: Metadata,
    /// False if the server forbids keeping it.
    pub may_be_stored: bool,
}

#[derive(Deserialize, Serialize)]
pub struct Metadata {
    /// `None` unless the body is known to be whole.
    pub validator: Option<Validator>,
    pub digest: String,
    size: u64,
}

#[derive(Deserialize, Serialize)]
pub struct Validator {
    /// The hash of the address that sent the body, after any redirects. It means nothing to another address.
    pub source: String,
    pub etag: Option<String>,
    pub last_modified: Option<String>,
}

/// A download under way. Dropping it deletes it.
pub struct PartialDownload {
    file: NamedTempFile,
    hash: Context,
    size: u64,
    max_bytes: u64,
    start: Vec<u8>,
}

impl Write for PartialDownload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.size += bytes.len() as u64;
        if self.size > self.max_bytes {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.start.extend(bytes.iter().take(512 - self.start.len()));
        self.hash.update(bytes);
        self.file.as_file_mut().write_all(bytes)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl PartialDownload {
    /// The first few hundred bytes.
    pub fn start(&self) -> &[u8] {
        &self.start
    }

    pub fn is_too_large(&self) -> bool {
        self.size > self.max_bytes
    }
}

impl Store {
    pub fn new(folder: &Path, url: &Url) -> Self {
        Self { folder: folder.into(), key: digest(url.as_str().as_bytes()) }
    }

    pub fn key(&self) -> &str {
        &self.key
    }

    pub fn open(&self) -> Option<CachedDownload> {
        let metadata = self.metadata()?;
        // A cache from an earlier release names its bodies by the key alone.
        let path = [self.body_path(&metadata)?, self.folder.join(format!("{}.body", self.key))];
        let path = path.into_iter().find(|path| path.is_file())?;
        let blob = File::open(&path).and_then(Blob::of_file).ok().filter(|blob| blob.size() == metadata.size)?;
        cache_folder::mark_used(&path);
        Some(CachedDownload { blob, metadata, may_be_stored: true })
    }

    pub fn forget(&self) {
        _ = fs::remove_file(self.facts_path());
        for (path, _) in files(&self.folder, "body").filter(|(path, _)| key_of(path) == Some(&self.key)) {
            _ = fs::remove_file(path);
        }
    }

    /// Keeps the body for when the server cannot be reached, but has the next load download it again.
    pub fn drop_validator(&self) {
        if let Some(metadata) = self.metadata().filter(|metadata| metadata.validator.is_some()) {
            _ = self.write_metadata(&Metadata { validator: None, ..metadata });
        }
    }

    pub fn begin(&self, max_bytes: u64) -> io::Result<PartialDownload> {
        let file = cache_folder::begin(&self.folder, &self.key)?;
        Ok(PartialDownload { file, hash: Context::new(&SHA256), size: 0, max_bytes, start: Vec::new() })
    }

    /// Adds the download to the cache, evicting others to stay within `cache_bytes`. One that does not fit, or that has
    /// no `cache_bytes` since it must not be stored, is returned but not cached.
    pub fn finish(
        &self,
        part: PartialDownload,
        validator: Option<Validator>,
        cache_bytes: Option<u64>,
    ) -> io::Result<CachedDownload> {
        let blob = Blob::of_file(part.file.as_file().try_clone()?)?;
        let metadata = Metadata { validator, digest: hex(part.hash.finish()), size: blob.size() };
        self.forget();
        let room = cache_bytes.filter(|&room| metadata.size <= room);
        if let Some((room, path)) = room.zip(self.body_path(&metadata)) {
            trim(&self.folder, room);
            if cache_folder::finish(part.file, &path) {
                self.write_metadata(&metadata).inspect_err(|_| self.forget())?;
            }
        }
        Ok(CachedDownload { blob, metadata, may_be_stored: cache_bytes.is_some() })
    }

    fn facts_path(&self) -> PathBuf {
        self.folder.join(format!("{}.facts", self.key))
    }

    fn body_path(&self, metadata: &Metadata) -> Option<PathBuf> {
        Some(self.folder.join(format!("{}-{}.body", self.key, metadata.digest.get(..12)?)))
    }

    fn metadata(&self) -> Option<Metadata> {
        serde_json::from_slice(&fs::read(self.facts_path()).ok()?).ok()
    }

    fn write_metadata(&self, metadata: &Metadata) -> io::Result<()> {
        fs::write(self.facts_path(), serde_json::to_vec(metadata)?)
    }
}

/// Deletes the least recently used downloads until the rest fit, with those that are under way.
pub fn trim(folder: &Path, max_bytes: u64) {
    for key in cache_folder::trim(folder, "body", max_bytes) {
        _ = fs::remove_file(folder.join(format!("{key}.facts")));
    }
}

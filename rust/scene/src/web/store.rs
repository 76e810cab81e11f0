//! The download cache on disk: for each URL, a body and the metadata that revalidates it.
//!
//! Files are named by a hash, so that no access key in a URL is written to disk. A body gets its final name only when
//! it is complete.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use ring::digest::{Context, Digest, SHA256};
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use url::Url;

use crate::blob::Blob;

/// A partial download this old was left by a process that died.
const ABANDONED: Duration = Duration::from_secs(24 * 60 * 60);

pub struct Store {
    folder: PathBuf,
    key: String,
}

pub struct CachedDownload {
    pub blob: Blob,
    pub metadata: Metadata,
}

#[derive(Default)]
pub struct Metadata {
    pub etag: Option<String>,
    pub last_modified: Option<String>,
    pub digest: String,
}

/// A download under way. Dropping it deletes it.
pub struct PartialDownload {
    file: NamedTempFile,
    hash: Context,
}

impl PartialDownload {
    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.hash.update(bytes);
        self.file.as_file_mut().write_all(bytes)
    }
}

impl Store {
    pub fn new(folder: &Path, url: &Url) -> Self {
        Self { folder: folder.into(), key: digest(url.as_str().as_bytes()) }
    }

    pub fn key(&self) -> &str {
        &self.key
    }

    fn path(&self, extension: &str) -> PathBuf {
        self.folder.join(&self.key).with_extension(extension)
    }

    pub fn open(&self) -> Option<CachedDownload> {
        let metadata: Value = serde_json::from_slice(&fs::read(self.path("facts")).ok()?).ok()?;
        let blob = File::open(self.path("body"))
            .and_then(Blob::of_file)
            .ok()
            .filter(|blob| metadata["size"] == blob.size())?;
        // A body's modification time records its last use, for eviction.
        _ = File::options().write(true).open(self.path("body")).and_then(|file| file.set_modified(SystemTime::now()));
        let text = |key: &str| metadata[key].as_str().map(str::to_owned);
        Some(CachedDownload {
            blob,
            metadata: Metadata { etag: text("etag"), last_modified: text("last_modified"), digest: text("digest")? },
        })
    }

    pub fn forget(&self) {
        remove(&self.path("body"));
    }

    pub fn begin(&self) -> io::Result<PartialDownload> {
        fs::create_dir_all(&self.folder)?;
        let file = tempfile::Builder::new().prefix(&self.key).suffix(".part").tempfile_in(&self.folder)?;
        Ok(PartialDownload { file, hash: Context::new(&SHA256) })
    }

    /// Adds the download to the cache, evicting others to stay within `max_bytes`. A download larger than that is
    /// returned but not cached.
    pub fn finish(&self, part: PartialDownload, mut metadata: Metadata, max_bytes: u64) -> io::Result<CachedDownload> {
        let blob = Blob::of_file(part.file.reopen()?)?;
        metadata.digest = hex(part.hash.finish());
        self.forget();
        if let Some(room) = max_bytes.checked_sub(blob.size()) {
            trim(&self.folder, room);
            let text = json!({ "etag": metadata.etag, "last_modified": metadata.last_modified, "digest": metadata.digest, "size": blob.size() });
            let kept = fs::write(self.path("facts"), text.to_string())
                .and_then(|()| Ok(part.file.persist(self.path("body"))?));
            kept.inspect_err(|_| self.forget())?;
        }
        Ok(CachedDownload { blob, metadata })
    }
}

/// Deletes the least recently used downloads until the rest fit. Files that the cache did not write are left alone.
pub fn trim(folder: &Path, max_bytes: u64) {
    let mut bodies = Vec::new();
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let (path, Ok(metadata)) = (entry.path(), entry.metadata()) else { continue };
        let used = metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
        let is_ours =
            entry.file_name().as_encoded_bytes().get(..64).is_some_and(|key| key.iter().all(u8::is_ascii_hexdigit));
        match path.extension().and_then(|extension| extension.to_str()).filter(|_| is_ours) {
            Some("body") => bodies.push((used, metadata.len(), path)),
            Some("part") if used.elapsed().is_ok_and(|age| age > ABANDONED) => _ = fs::remove_file(path),
            _ => {}
        }
    }
    bodies.sort_unstable_by(|a, b| b.cmp(a));
    let mut total = 0;
    for (_, size, path) in bodies {
        total += size;
        if total > max_bytes || max_bytes == 0 {
            remove(&path);
        }
    }
}

fn remove(body: &Path) {
    _ = fs::remove_file(body.with_extension("facts"));
    _ = fs::remove_file(body);
}

pub fn digest(bytes: &[u8]) -> String {
    hex(ring::digest::digest(&SHA256, bytes))
}

fn hex(digest: Digest) -> String {
    digest.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

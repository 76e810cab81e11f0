//! The download cache on disk: for each URL, a body and the metadata that revalidates it.
//!
//! Files are named by a hash, so that no access key in a URL is written to disk. A body gets its final name only when
//! it is complete. That name has the content's hash too, since Windows cannot replace a file that a load has open.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use ring::digest::{Context, Digest, SHA256};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use url::Url;

use crate::blob::Blob;

/// Where files cannot be locked, a partial download that has not grown for this long was left by a process that died.
const ABANDONED: Duration = Duration::from_secs(10 * 60);
/// The length of a hash in hexadecimal.
const KEY_LENGTH: usize = 64;

pub struct Store {
    folder: PathBuf,
    key: String,
}

pub struct CachedDownload {
    pub blob: Blob,
    pub metadata: Metadata,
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
        // A body's modification time records its last use, for eviction.
        _ = File::options().write(true).open(path).and_then(|file| file.set_modified(SystemTime::now()));
        Some(CachedDownload { blob, metadata })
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
        fs::create_dir_all(&self.folder)?;
        remove_abandoned_parts(&self.folder);
        let file = tempfile::Builder::new().prefix(&self.key).suffix(".part").tempfile_in(&self.folder)?;
        // The lock ends with the process, which tells other processes that the file is abandoned.
        _ = file.as_file().try_lock();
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
            // On Windows a lock would keep other loads from reading the file.
            _ = part.file.as_file().unlock();
            if part.file.persist(&path).is_ok() || path.is_file() {
                self.write_metadata(&metadata).inspect_err(|_| self.forget())?;
            }
        }
        Ok(CachedDownload { blob, metadata })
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
    remove_abandoned_parts(folder);
    let mut total: u64 = files(folder, "part").map(|(_, facts)| facts.len()).sum();
    let mut bodies: Vec<_> = files(folder, "body").collect();
    bodies.sort_by_key(|(_, facts)| std::cmp::Reverse(facts.modified().ok()));
    for (path, facts) in bodies {
        total += facts.len();
        if let Some(key) = key_of(&path).filter(|_| total > max_bytes || max_bytes == 0) {
            _ = fs::remove_file(folder.join(format!("{key}.facts")));
            _ = fs::remove_file(&path);
        }
    }
}

fn remove_abandoned_parts(folder: &Path) {
    for (path, facts) in files(folder, "part") {
        let is_abandoned = match File::open(&path).map(|file| file.try_lock_shared()) {
            Ok(Ok(())) => true,
            Ok(Err(TryLockError::WouldBlock)) => false,
            _ => facts.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age > ABANDONED)),
        };
        if is_abandoned {
            _ = fs::remove_file(path);
        }
    }
}

/// The cache's own files that have this extension. Anything else in the folder is left alone.
fn files(folder: &Path, extension: &str) -> impl Iterator<Item = (PathBuf, fs::Metadata)> {
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let own = paths.filter(move |path| key_of(path).is_some() && path.extension().is_some_and(|own| own == extension));
    // On Windows, a folder's listing has an outdated size for a file that is open.
    own.filter_map(|path| path.metadata().ok().map(|facts| (path, facts)))
}

fn key_of(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()?.get(..KEY_LENGTH).filter(|key| key.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

pub fn digest(bytes: &[u8]) -> String {
    hex(ring::digest::digest(&SHA256, bytes))
}

fn hex(digest: Digest) -> String {
    digest.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

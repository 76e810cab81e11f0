//! A folder of cached files under a size budget, which several processes may use at once.
//!
//! A file is written under a temporary name, and gets its final one only when it is complete. Every name starts with a
//! hash, and anything else in the folder is left alone.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use ring::digest::{Digest, SHA256};
use tempfile::NamedTempFile;

/// Where files cannot be locked, a partial file that has not grown for this long was left by a process that died.
const ABANDONED: Duration = Duration::from_secs(10 * 60);
/// The length of a hash in hexadecimal.
const KEY_LENGTH: usize = 64;

/// Starts a file, which is deleted unless it is given to `finish`.
pub fn begin(folder: &Path, key: &str) -> io::Result<NamedTempFile> {
    fs::create_dir_all(folder)?;
    remove_abandoned_parts(folder);
    let file = tempfile::Builder::new().prefix(key).suffix(".part").tempfile_in(folder)?;
    // The lock ends with the process, which tells other processes that the file is abandoned.
    _ = file.as_file().try_lock();
    Ok(file)
}

/// Gives a file its final name. Returns whether there is now a file of that name.
pub fn finish(file: NamedTempFile, path: &Path) -> bool {
    // On Windows a lock would keep other loads from reading the file.
    _ = file.as_file().unlock();
    file.persist(path).is_ok() || path.is_file()
}

/// A file's modification time records its last use.
pub fn mark_used(path: &Path) {
    _ = File::options().write(true).open(path).and_then(|file| file.set_modified(SystemTime::now()));
}

/// Deletes the least recently used files of this extension until the rest fit, with those that are being written.
/// Returns the keys of the deleted ones.
pub fn trim(folder: &Path, extension: &str, max_bytes: u64) -> Vec<String> {
    remove_abandoned_parts(folder);
    let mut total: u64 = files(folder, "part").map(|(_, facts)| facts.len()).sum();
    let mut kept: Vec<_> = files(folder, extension).collect();
    kept.sort_by_key(|(_, facts)| std::cmp::Reverse(facts.modified().ok()));
    let mut deleted = Vec::new();
    for (path, facts) in kept {
        total += facts.len();
        if total > max_bytes || max_bytes == 0 {
            _ = fs::remove_file(&path);
            deleted.extend(key_of(&path).map(String::from));
        }
    }
    deleted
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

pub fn files(folder: &Path, extension: &str) -> impl Iterator<Item = (PathBuf, fs::Metadata)> {
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let own = paths.filter(move |path| key_of(path).is_some() && path.extension().is_some_and(|own| own == extension));
    // On Windows, a folder's listing has an outdated size for a file that is open.
    own.filter_map(|path| path.metadata().ok().map(|facts| (path, facts)))
}

pub fn key_of(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()?.get(..KEY_LENGTH).filter(|key| key.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

pub fn digest(bytes: &[u8]) -> String {
    hex(ring::digest::digest(&SHA256, bytes))
}

pub fn hex(digest: Digest) -> String {
    digest.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

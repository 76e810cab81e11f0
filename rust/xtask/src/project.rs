//! Where things are.

use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};

pub fn root() -> PathBuf {
    // Cargo sets it again on each run, which stays right when the checkout has moved since the build.
    let manifest = env::var_os("CARGO_MANIFEST_DIR").map_or_else(|| env!("CARGO_MANIFEST_DIR").into(), PathBuf::from);
    manifest.ancestors().nth(2).map(Path::to_owned).unwrap_or(manifest)
}

pub fn target() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "rust/target".into()))
}

/// Real avatars and motions, which their licences keep out of the repository.
pub fn corpus() -> Option<PathBuf> {
    root().join(env::var_os("ODORI_CORPUS").unwrap_or_else(|| "../shared/corpus".into())).canonicalize().ok()
}

/// An empty folder under the target folder.
pub fn scratch(name: &str) -> Result<PathBuf> {
    let folder = target().join("scratch").join(name);
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// Every file below a folder, sorted.
pub fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))? {
        let path = entry?.path();
        if path.is_dir() { found.extend(files(&path)?) } else { found.push(path) }
    }
    found.sort();
    Ok(found)
}

pub fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    for file in files(from)? {
        write(&to.join(file.strip_prefix(from)?), fs::read(&file)?)?;
    }
    Ok(())
}

/// Leaves an equal file alone, so that Godot does not import it again, and replaces any other whole, so that a
/// running Godot keeps the library that it has mapped.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == bytes.as_ref()) {
        return Ok(());
    }
    fs::create_dir_all(path.parent().context("no folder")?)?;
    _ = fs::remove_file(path);
    fs::write(path, bytes).with_context(|| format!("cannot write {}", path.display()))
}

pub fn write_zip(path: &Path, entries: Vec<(String, Vec<u8>)>) -> Result<()> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        zip.start_file(name, zip::write::SimpleFileOptions::default())?;
        zip.write_all(&bytes)?;
    }
    write(path, zip.finish()?.into_inner())
}

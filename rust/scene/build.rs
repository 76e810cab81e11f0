//! Derives the importer's version from its source, so that no build reads models that another has compiled.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::Path;

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for path in ["src", "../motion/src", "../../Cargo.lock"] {
        println!("cargo::rerun-if-changed={path}");
        hash_files(Path::new(path), &mut hasher)?;
    }
    println!("cargo::rustc-env=ODORI_IMPORTER_VERSION={:x}", hasher.finish());
    Ok(())
}

fn hash_files(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_file() {
        std::fs::read(path)?.hash(hasher);
        return Ok(());
    }
    let mut children = path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    children.sort();
    children.iter().try_for_each(|child| hash_files(child, hasher))
}

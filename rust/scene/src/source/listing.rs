//! Finds names that differ only in letter case or Unicode form, as Windows and macOS do.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use super::{Host, Location};

pub fn fold(name: &str) -> String {
    name.nfc().flat_map(char::to_lowercase).collect()
}

/// The names in a local folder, sorted, or `None` if it is no folder.
pub fn list(location: &Location, host: &dyn Host) -> Option<Vec<String>> {
    let mut names = match location {
        Location::Disk(folder) => list_disk(folder)?,
        Location::Project(folder) => host.list(folder)?,
        Location::Web(_) => return None,
    };
    names.retain(|name| !name.starts_with('.'));
    names.sort_by_cached_key(|name| fold(name));
    Some(names)
}

fn list_disk(folder: &Path) -> Option<Vec<String>> {
    Some(folder.read_dir().ok()?.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect())
}

fn alike(names: Vec<String>, wanted: &str) -> Option<String> {
    let folded = fold(wanted);
    names.into_iter().filter(|name| fold(name) == folded).min_by_key(|name| (name != wanted, name.clone()))
}

/// Finds the path on disk ignoring case and Unicode form, and returns its real spelling.
pub fn spell_disk(path: &Path) -> Option<PathBuf> {
    let existing = path.ancestors().find(|ancestor| ancestor.exists())?;
    path.strip_prefix(existing).ok()?.iter().try_fold(in_stored_case(existing), |folder, name| {
        Some(folder.join(alike(list_disk(&folder)?, name.to_str()?)?))
    })
}

/// Finds the path in the project ignoring case and Unicode form, and returns its real spelling.
pub fn spell_project(path: &str, host: &dyn Host) -> Option<String> {
    if path.is_empty() || host.stat(path).is_some() || host.is_resource(path) {
        let Some(folder) = host.project_folder() else { return Some(path.into()) };
        let stored = in_stored_case(&folder.join(path));
        let within = stored.strip_prefix(in_stored_case(&folder)).ok().and_then(Path::to_str);
        return Some(within.unwrap_or(path).replace(MAIN_SEPARATOR, "/"));
    }
    path.split('/').try_fold(String::new(), |folder, name| {
        let name = if name == ".." { name.into() } else { alike(host.list(&folder)?, name)? };
        Some(if folder.is_empty() { name } else { format!("{folder}/{name}") })
    })
}

/// Windows and macOS open a file by any case of its name, but the cache and an export must know it by one.
fn in_stored_case(path: &Path) -> PathBuf {
    let ignores_case = cfg!(any(windows, target_os = "macos"));
    let Some(real) = ignores_case.then(|| path.canonicalize().ok()).flatten() else { return path.into() };
    let mut names: Vec<_> = path.iter().collect();
    // Above a link or the drive, the two paths may have nothing in common.
    for (name, real) in names.iter_mut().rev().zip(real.iter().rev()) {
        if fold(&name.to_string_lossy()) != fold(&real.to_string_lossy()) {
            break;
        }
        *name = real;
    }
    names.into_iter().collect()
}

//! Saves a scene's layers as one JSON or one zip that opens anywhere.

mod bundle;

use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::path::Path;

use odori_motion::problem::Problem;
use tempfile::NamedTempFile;
use zip::write::SimpleFileOptions;
use zip::{AesMode, ZipWriter};

use crate::layers::{self, LayerSource, Merged};
use crate::loaded::wanted_assets;
use crate::pack;
use crate::source::{Address, Asset, Finder, Location, has_extension, without_secrets};
use bundle::Bundle;

const UNKNOWN_TERMS: &str =
    "the saved scene holds a copy of this model. Its terms are in its readme, and may forbid passing it on";

/// Saves the scene to `path`: a `.zip` holds every file, and any other path gets JSON that links to files on the web or
/// already beside it. With `copies_files` it has copies of the rest in a folder, and otherwise it links to them too. A
/// file that cannot be read is reported as a problem, and keeps its path as written.
pub fn save(
    finder: &mut Finder,
    layers: &[LayerSource],
    path: &Path,
    password: &str,
    copies_files: bool,
) -> Result<Vec<Problem>, String> {
    let is_zip = has_extension(&path.to_string_lossy(), &["zip"]);
    if !is_zip && !password.is_empty() {
        return Err("only a .zip can have a password".into());
    }
    let Merged { definition, mut problems, failure, .. } = layers::read(finder, layers);
    if let Some(error) = failure {
        return Err(error.cause().into());
    }
    let folder = path.parent().ok_or("it is not a file's path")?;
    let unwritable = |error: &dyn ToString| format!("it cannot be written: {}", error.to_string());
    // The old file may be one of the layers, and stays intact until the new file is complete.
    let mut file = NamedTempFile::new_in(folder).map_err(|error| unwritable(&error))?;
    let mut zip = is_zip.then(|| file.reopen().map(ZipWriter::new)).transpose().map_err(|error| unwritable(&error))?;
    let options = SimpleFileOptions::default();
    let options = if password.is_empty() { options } else { options.with_aes_encryption(AesMode::Aes256, password) };
    let mut store = |name: &str, bytes: &[u8]| match &mut zip {
        Some(zip) => {
            zip.start_file(name, options).and_then(|()| Ok(zip.write_all(bytes)?)).map_err(|error| unwritable(&error))
        }
        None => {
            let copy = folder.join(name);
            std::fs::create_dir_all(copy.parent().unwrap_or(folder))
                .and_then(|()| std::fs::write(&copy, bytes))
                .map_err(|error| unwritable(&error))
        }
    };

    let own_folder =
        if is_zip { "files".into() } else { format!("{}_files", path.file_stem().unwrap_or_default().display()) };
    let (mut by_identity, mut by_path) = (HashMap::<String, String>::new(), HashMap::new());
    let mut stored = HashSet::new();
    for (kind, written) in wanted_assets(&definition) {
        let found = pack::find(finder, &written, kind).map_err(|error| error.cause().to_owned());
        let known = found.as_ref().ok().and_then(|asset| match by_identity.get(&asset.address.identity()) {
            Some(name) => Some(name.clone()),
            None if is_zip => None,
            None if copies_files => link(asset, folder),
            None => Some(link(asset, folder).unwrap_or_else(|| distant_link(asset, folder, finder.parent()))),
        });
        if let Some(name) = known {
            by_path.insert((kind, written), name);
            continue;
        }
        let name = match found.and_then(|asset| Ok((Bundle::of(finder, &asset, kind)?, asset))) {
            Ok((bundle, asset)) => {
                // The folder is named by a content hash, so that names cannot clash and saving again overwrites nothing
                // that is in use.
                let own_folder = format!("{own_folder}/{}", &bundle.digest()[..8]);
                for (name, bytes) in &bundle.files {
                    let name = format!("{own_folder}/{name}");
                    if stored.insert(name.clone()) {
                        store(&name, bytes)?;
                    }
                }
                problems.extend(bundle.has_unknown_terms.then(|| Problem::warning(asset.name(), UNKNOWN_TERMS)));
                let name = format!("{own_folder}/{}", bundle.files[0].0);
                by_identity.insert(asset.address.identity(), name.clone());
                name
            }
            Err(cause) => {
                problems.push(Problem::error(
                    without_secrets(&written.text),
                    format!("it is not in the saved scene: {cause}"),
                ));
                continue;
            }
        };
        by_path.insert((kind, written), name);
    }
    finder.cancel.check()?;

    let json = definition.json_with(|kind, path| by_path.get(&(kind, path.clone())).cloned());
    let text = format!("{json:#}\n");
    if is_zip {
        store("scene.json", text.as_bytes())?
    } else {
        file.write_all(text.as_bytes()).map_err(|error| unwritable(&error))?
    }
    zip.map(ZipWriter::finish).transpose().map_err(|error| unwritable(&error))?;
    file.persist(path).map_err(|error| unwritable(&error))?;
    Ok(problems)
}

/// The path by which a JSON in `folder` can refer to the asset without copying it, if there is one.
fn link(asset: &Asset, folder: &Path) -> Option<String> {
    match (&asset.address.location, &asset.address.entry) {
        (Location::Web(_), _) => Some(asset.address.to_path()),
        (Location::Disk(path), entry) => {
            let path = path.strip_prefix(folder).ok()?.to_str()?.replace('\\', "/");
            Some(entry.as_ref().map_or(path.clone(), |entry| format!("{path}/{entry}")))
        }
        (Location::Project(_), _) => None,
    }
}

/// The path of an asset outside `folder`. Within the parent path it is relative, so that the whole of that can be moved.
fn distant_link(asset: &Asset, folder: &Path, parent: &Address) -> String {
    if let Location::Disk(parent) = &parent.location
        && let Ok(below) = folder.strip_prefix(parent)
        && let Some(path) = link(asset, parent)
    {
        return "../".repeat(below.components().count()) + &path;
    }
    asset.address.to_path()
}

//! Saves a scene's layers as one JSON or one zip that opens anywhere.

mod bundle;

use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::path::Path;
use std::sync::Mutex;

use odori_motion::problem::Problem;
use serde_json::Value;
use tempfile::NamedTempFile;
use zip::write::SimpleFileOptions;
use zip::{AesMode, ZipWriter};

use crate::format::kind_of_path;
use crate::load::{read_layers, wanted_assets};
use crate::source::{Asset, Finder, Kind, LayerSource, Location, has_extension, without_secrets};
use bundle::Bundle;

const UNKNOWN_TERMS: &str =
    "the saved scene holds a copy of this model. Its terms are in its readme, and may forbid passing it on";

/// Saves the scene to `path`: a `.zip` holds every file, and any other path gets JSON that links to files on the web or
/// already beside it, with copies of the rest in a folder. A file that cannot be read is reported as a problem, and
/// keeps its path as written.
pub fn save(finder: &mut Finder, layers: &[LayerSource], path: &Path, password: &str) -> Result<Vec<Problem>, String> {
    let is_zip = has_extension(&path.to_string_lossy(), &["zip"]);
    if !is_zip && !password.is_empty() {
        return Err("only a .zip can have a password".into());
    }
    let (definition, mut problems, failure) = read_layers(finder, layers, &Mutex::default());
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
        let found = finder
            .find(&written.text, kind, finder.trust_of_layer(written.layer))
            .map_err(|error| error.cause().to_owned());
        let known = found.as_ref().ok().and_then(|asset| {
            by_identity.get(&asset.address.identity()).cloned().or_else(|| link(asset, folder).filter(|_| !is_zip))
        });
        if let Some(name) = known {
            by_path.insert((kind, written.text), name);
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
        by_path.insert((kind, written.text), name);
    }
    finder.cancel.check()?;

    let mut json = definition.json;
    rewrite(&mut json, &by_path);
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
    let location = match &asset.address.location {
        Location::Web(url) => url.to_string(),
        Location::Disk(path) => path.strip_prefix(folder).ok()?.to_str()?.replace('\\', "/"),
        Location::Project(_) => return None,
    };
    let can_hold_entries = matches!(asset.address.location, Location::Web(ref url) if url.query().is_some())
        || has_extension(&location, &["zip"]);
    asset
        .address
        .entry
        .as_ref()
        .map_or(Some(location.clone()), |entry| can_hold_entries.then(|| format!("{location}/{entry}")))
}

fn rewrite(block: &mut Value, names: &HashMap<(Kind, String), String>) {
    for (key, value) in block.as_object_mut().into_iter().flatten() {
        // The other options are free data, whatever their names.
        let (key, value) = match (key.as_str(), value) {
            ("Options", options) => match options.get_mut("SourceModel") {
                Some(path) if path.is_string() => ("SourceModel", path),
                _ => continue,
            },
            entry => entry,
        };
        if value.is_object() {
            rewrite(value, names);
            continue;
        }
        let Some(kind) = kind_of_path(key) else { continue };
        for path in if let Value::Array(paths) = value { paths } else { std::slice::from_mut(value) } {
            if let Some(name) = path.as_str().and_then(|text| names.get(&(kind, text.into()))) {
                *path = name.as_str().into();
            }
        }
    }
}

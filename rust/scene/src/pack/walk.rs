//! Goes through a pack's folders and zips, within limits.

use std::collections::VecDeque;

use odori_motion::problem::Problem;

use super::Pack;
use super::identify::{Identifier, guess};
use crate::progress;
use crate::source::{Asset, Finder, Folder, Found, Trust, has_extension, without_secrets};

const MAX_FILES: usize = 10_000;
const MAX_PROBLEMS: usize = 8;
/// This also ends a loop of symbolic links.
const MAX_FOLDER_DEPTH: usize = 8;

pub fn loose(finder: &Finder, path: &str, asset: &Asset) -> Pack {
    let mut pack = Pack { name: without_secrets(path), is_loose: true, ..Pack::default() };
    match Identifier::new(finder).identify(asset, path, true) {
        Ok(items) => pack.items = items,
        Err(cause) => pack.problems.push(Problem::error(asset.name(), cause)),
    }
    pack
}

/// Lists the files whose names `is_wanted` accepts, the shallowest first.
pub fn folder(finder: &Finder, root: &Folder, trust: Trust, is_wanted: &dyn Fn(&str) -> bool) -> Pack {
    let mut pack = Pack { name: root.address.to_string(), ..Pack::default() };
    let mut identifier = Identifier::new(finder);
    let children = |folder: &Folder, prefix: &str, depth: usize| -> Vec<_> {
        let names = folder.names.iter().take(MAX_FILES + 1);
        names.map(|name| (folder.child(name), format!("{prefix}{name}"), depth)).collect()
    };
    let mut waiting = VecDeque::from(children(root, "", 0));
    let mut count = 0;
    while let Some((address, name, depth)) = waiting.pop_front().filter(|_| !finder.cancel.is_cancelled()) {
        count += 1;
        if count > MAX_FILES {
            let message = format!("it has over {MAX_FILES} files, and the rest are passed over. Open a smaller part");
            pack.problems.insert(0, Problem::warning(&pack.name, message));
            break;
        }
        progress::reach(count as f32 / (count + waiting.len() + 1) as f32);
        let is_named_zip = has_extension(&name, &["zip"]);
        match finder.locate_address(&address, trust) {
            // Office documents and the like are zips too.
            Ok(Found::Folder(inner)) if inner.address.entry.is_some() && !is_named_zip => {}
            Ok(Found::Folder(inner)) if depth < MAX_FOLDER_DEPTH => {
                waiting.extend(children(&inner, &format!("{name}/"), depth + 1));
                waiting.truncate(MAX_FILES + 1);
            }
            Ok(Found::Folder(_)) => {
                let message = format!("it lies over {MAX_FOLDER_DEPTH} folders deep, and is passed over");
                pack.problems.push(Problem::info(address.to_string(), message));
            }
            Ok(Found::File(asset)) if is_wanted(&name) => match identifier.identify(&asset, &name, false) {
                Ok(items) => pack.items.extend(items),
                Err(cause) => pack.problems.push(Problem::warning(asset.name(), cause)),
            },
            Err(error) if is_named_zip || guess(&name).is_some() => {
                pack.problems.push(Problem::error(address.to_string(), error.cause()));
            }
            Ok(Found::File(_)) | Err(_) => {}
        }
    }
    if pack.problems.len() > MAX_PROBLEMS + 1 {
        let rest = pack.problems.split_off(MAX_PROBLEMS);
        pack.problems.push(Problem::warning(&pack.name, format!("{} more of its files are passed over", rest.len())));
    }
    pack.problems.extend(identifier.finish().map(|message| Problem::warning(&pack.name, message)));
    pack
}

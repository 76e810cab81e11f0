//! Rewrites this machine's local paths into paths that another peer can resolve.

use std::path::{Path, PathBuf};

use odori_motion::problem::Problem;
use serde_json::Value;

use super::SharedLayer;
use crate::format::kind_of_path;
use crate::layers::LayerSource;
use crate::source::{Address, Location, ParsedPath};

/// In bytes. A whole readme could fill the message that a scene must fit in.
const LONGEST_README: usize = 2000;

pub struct PathRewriter {
    user_folder: PathBuf,
    parent: Option<Address>,
    pub problems: Vec<Problem>,
}

impl PathRewriter {
    pub fn new(parent_path: &str, user_folder: &Path) -> Self {
        let parent = if let Ok(ParsedPath::Absolute(mut candidates)) = ParsedPath::parse(parent_path, user_folder) {
            Some(candidates.swap_remove(0))
        } else {
            None
        };
        Self { user_folder: user_folder.into(), parent, problems: Vec::new() }
    }

    /// Makes a local path relative to the parent path. A file outside the parent path is shared by its name alone,
    /// which reveals nothing about this machine.
    pub fn path(&mut self, text: &str) -> String {
        let Ok(ParsedPath::Absolute(candidates)) = ParsedPath::parse(text, &self.user_folder) else {
            return text.into();
        };
        let Address { location: Location::Disk(path), entry } = &candidates[0] else { return text.into() };
        let within = match &self.parent {
            Some(Address { location: Location::Disk(parent), .. }) => path.strip_prefix(parent).ok(),
            _ => None,
        };
        let name = Path::new(path.file_name().unwrap_or_default());
        if within.is_none() {
            let message =
                format!("it lies outside parent_path, so the others look for {} in their own", name.display());
            self.problems.push(Problem::warning(path.display().to_string(), message));
        }
        let relative = within.unwrap_or(name).to_string_lossy().replace('\\', "/");
        let parts = [Some(if relative.is_empty() { "." } else { &relative }), entry.as_deref()];
        parts.into_iter().flatten().collect::<Vec<_>>().join("/")
    }

    pub fn layer(&mut self, source: &LayerSource) -> SharedLayer {
        match source {
            LayerSource::Path(path) => SharedLayer::Path(self.path(path)),
            LayerSource::Inline(value) => {
                let mut value = value.clone();
                self.rewrite(&mut value, false);
                SharedLayer::Json(value.to_string())
            }
        }
    }

    fn rewrite(&mut self, value: &mut Value, is_path: bool) {
        match value {
            Value::String(text) if is_path => *text = self.path(text),
            Value::Array(items) => {
                for item in items {
                    self.rewrite(item, is_path);
                }
            }
            Value::Object(members) => {
                if let Some(Value::String(readme)) = members.get_mut("Readme") {
                    readme.truncate(readme.floor_char_boundary(LONGEST_README));
                }
                for (key, item) in members {
                    self.rewrite(item, kind_of_path(key).is_some());
                }
            }
            _ => {}
        }
    }
}

//! What an exported game must hold for its scenes to open.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use odori_motion::problem::Problem;

use crate::format::is_scene;
use crate::model;
use crate::source::{
    Asset, Content, Finder, Kind, LayerSource, Location, MMD_EXTENSIONS, ParsedPath, Trust, has_extension,
    without_secrets,
};

/// Paths are within the project, without the `res://`.
#[derive(Debug, Default)]
pub struct ExportDependencies {
    /// Files to pack as they are.
    pub files: BTreeSet<String>,
    /// Files that the engine packs in their imported form.
    pub resources: BTreeSet<String>,
    /// The first file that names something on the web.
    pub web_user: Option<String>,
    pub missing: IndexSet<Problem>,
    /// Problems with `NAME as resource` paths, which are missing only if no script registers them.
    pub unregistered: IndexSet<Problem>,
}

impl ExportDependencies {
    /// Adds every path of every layer, even an overridden one, since a script may leave a layer out. `owner` is the
    /// file that lists the layers, and the finder must have the web turned off.
    pub fn add_layers(&mut self, finder: &mut Finder, layers: &[LayerSource], owner: &str) {
        let mut opened = Vec::new();
        for source in layers {
            let mut name = owner.to_owned();
            if let LayerSource::Path(path) = source {
                if path.trim().is_empty() || !self.is_packable(finder, path, owner) {
                    continue;
                }
                if let Ok(asset) = finder.find_layer(path) {
                    name = asset.name();
                    self.keep(finder, &asset);
                }
            }
            match finder.open_layer(source) {
                (Ok(layer), _) => opened.push((layer, name)),
                (Err(_), problems) => {
                    self.missing.extend(problems.iter().map(|problem| lacks(owner, &problem.path, &problem.message)))
                }
            }
        }
        // If a layer is on the web, a relative path may be found there, so it is not reported as missing.
        let may_be_on_web =
            layers.iter().any(|layer| matches!(layer, LayerSource::Path(path) if is_on_web(finder, path)));
        for (layer, name) in opened {
            for (kind, path) in layer.paths() {
                let is_excused = may_be_on_web && matches!(finder.parse(&path.text), Ok(ParsedPath::Relative(_)));
                let known = self.missing.len();
                self.add_file(finder, &path.text, kind, finder.trust_of_layer(path.layer), &name);
                if is_excused {
                    self.missing.truncate(known);
                }
            }
        }
    }

    pub fn add_file(&mut self, finder: &Finder, path: &str, kind: Kind, trust: Trust, owner: &str) {
        if path.is_empty() || !self.is_packable(finder, path, owner) {
            return;
        }
        match (finder.find(path, kind, trust), finder.parse(path)) {
            (Ok(asset), _) if matches!(asset.address.location, Location::Project(_)) => self.keep(finder, &asset),
            (Ok(_), _) => {}
            (Err(error), Ok(ParsedPath::Resource(_))) => {
                _ = self.unregistered.insert(lacks(owner, path, error.cause()))
            }
            (Err(error), _) => _ = self.missing.insert(lacks(owner, path, error.cause())),
        }
    }

    fn is_packable(&mut self, finder: &Finder, path: &str, owner: &str) -> bool {
        let Ok(ParsedPath::Absolute(candidates)) = finder.parse(path) else { return true };
        match &candidates[0].location {
            Location::Project(_) => return true,
            Location::Web(_) => _ = self.web_user.get_or_insert_with(|| owner.into()),
            Location::Disk(_) if path.trim().starts_with("user://") => {}
            Location::Disk(_) => _ = self.missing.insert(lacks(owner, path, "it lies outside the project")),
        }
        false
    }

    fn keep(&mut self, finder: &Finder, asset: &Asset) {
        let Location::Project(path) = &asset.address.location else { return };
        match asset.content {
            Content::Resource(_) => _ = self.resources.insert(path.clone()),
            _ if !self.files.insert(path.clone()) => {}
            _ if has_extension(path, &["gltf"]) => self.keep_parts(finder, asset),
            _ if has_extension(path, &MMD_EXTENSIONS) => self.keep_textures(finder, asset),
            _ => {}
        }
    }

    /// Adds an MMD model's textures. The engine would pack only what it has imported from them.
    fn keep_textures(&mut self, finder: &Finder, asset: &Asset) {
        let paths = finder.read(asset, Kind::Model).map(|bytes| model::mmd::texture_paths(&bytes)).unwrap_or_default();
        for texture in paths.iter().filter_map(|path| finder.find_beside(asset, path).ok()) {
            if let Location::Project(path) = texture.address.location {
                self.files.insert(path);
            }
        }
    }

    /// Adds the files that hold a `.gltf`'s buffers and textures.
    fn keep_parts(&mut self, finder: &Finder, asset: &Asset) {
        let parts = std::cell::RefCell::new(Vec::new());
        let read = |path: &str| {
            let part = finder.find_beside(asset, path)?;
            parts.borrow_mut().push(part.address.location.clone());
            finder.read(&part, Kind::Model)
        };
        _ = finder.read(asset, Kind::Model).and_then(|bytes| model::prepare(&bytes, &finder.settings.limits, &read));
        for location in parts.into_inner() {
            if let Location::Project(path) = location {
                self.files.insert(path);
            }
        }
    }
}

/// Whether a JSON file, zip or folder opens as a scene. A project has other JSON files and zips too.
pub fn holds_scene(finder: &Finder, path: &str) -> bool {
    let bytes = finder.find_layer(path).ok().and_then(|asset| finder.read(&asset, Kind::Scene).ok());
    bytes.is_some_and(|bytes| is_scene(&bytes, finder.settings.limits.json_depth))
}

pub fn is_on_web(finder: &Finder, path: &str) -> bool {
    matches!(finder.parse(path), Ok(ParsedPath::Absolute(candidates)) if matches!(candidates[0].location, Location::Web(_)))
}

fn lacks(owner: &str, path: &str, cause: &str) -> Problem {
    Problem::warning(owner, format!("{} will be missing from the export: {cause}", without_secrets(path)))
}

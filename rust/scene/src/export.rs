//! What an exported game must hold for its scenes to open.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use odori_motion::problem::Problem;

use crate::format::is_scene;
use crate::layers::{self, LayerSource, Opened};
use crate::pack::{self, Pack};
use crate::source::{
    Asset, Content, FindError, Finder, Found, Kind, Location, MMD_EXTENSIONS, ParsedPath, Role, Trust, has_extension,
    without_secrets,
};
use crate::{model, motion};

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
            if let LayerSource::Path(path) = source
                && (path.trim().is_empty() || !self.is_packable(finder, path, owner))
            {
                continue;
            }
            match layers::open(finder, source) {
                Ok(Opened::Layer(layer, _, file)) => {
                    if let Some(file) = &file {
                        self.keep(finder, file);
                    }
                    opened.push((layer, file.map_or(owner.into(), |file| file.name())));
                }
                Ok(Opened::Pack(pack)) => self.keep_pack(finder, &pack),
                Err((_, problem)) => _ = self.missing.insert(lacks(owner, &problem.path, &problem.message)),
            }
        }
        // If a layer is on the web, a relative path may be found there, so it is not reported as missing.
        let may_be_on_web =
            layers.iter().any(|layer| matches!(layer, LayerSource::Path(path) if is_on_web(finder, path)));
        for (layer, name) in opened {
            for (kind, path) in layer.paths() {
                let is_excused = may_be_on_web && matches!(finder.parse(&path.text), Ok(ParsedPath::Relative(_)));
                let known = self.missing.len();
                self.add_found(finder, &path.text, &name, || pack::find(finder, path, kind));
                if is_excused {
                    self.missing.truncate(known);
                }
            }
        }
    }

    pub fn add_file(&mut self, finder: &Finder, path: &str, kind: Kind, trust: Trust, owner: &str) {
        self.add_found(finder, path, owner, || finder.find(path, kind, trust));
    }

    /// Adds a glTF or an FBX itself, if it is a motion or an avatar.
    pub fn add_if_humanoid(&mut self, finder: &Finder, path: &str) {
        if let Ok(file @ Found::File(_)) = finder.locate_layer(path) {
            let pack = Pack::of(finder, path, file);
            if pack.items.iter().any(|item| item.fault.is_none() && item.role != Role::Stage) {
                self.keep_pack(finder, &pack);
            }
        }
    }

    pub fn report_missing(&mut self, owner: &str, path: &str, cause: &str) {
        self.missing.insert(lacks(owner, path, cause));
    }

    fn add_found(&mut self, finder: &Finder, path: &str, owner: &str, find: impl Fn() -> Result<Asset, FindError>) {
        if path.is_empty() || !self.is_packable(finder, path, owner) {
            return;
        }
        match (find(), finder.parse(path)) {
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

    /// Adds the files themselves, since the game must sort them as the editor does. The length of a pack's only song
    /// decides nothing unless there are several dances, so its imported form is enough.
    fn keep_pack(&mut self, finder: &Finder, pack: &Pack) {
        let has_choice = pack.with_role(Role::Music).count() > 1 || pack.with_role(Role::Dance).count() > 1;
        for item in &pack.items {
            if item.role != Role::Music || has_choice {
                if let Ok(Found::File(file)) = finder.locate_address(&item.address, item.trust) {
                    self.keep(finder, &file);
                }
            } else if let Ok(music) = finder.open(&item.address, Kind::Audio, item.trust) {
                self.keep(finder, &music);
            }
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
        let (limits, read) = (&finder.settings.limits, |path: &str| finder.read_beside(asset, path));
        let bytes = finder.read(asset, Kind::Model).unwrap_or_default();
        if model::prepare(bytes.as_slice(), limits, &read).is_err() {
            _ = motion::self_contained(bytes, limits, &read);
        }
        for address in finder.parts_of(asset).addresses() {
            if let Location::Project(path) = &address.location {
                self.files.insert(path.clone());
            }
        }
    }
}

/// Whether a JSON file, zip or folder opens as a scene. A project has other JSON files and zips too.
pub fn holds_scene(finder: &Finder, path: &str) -> bool {
    let bytes = layers::find_json(finder, path).and_then(|asset| finder.read(&asset, Kind::Scene).ok());
    bytes.is_some_and(|bytes| is_scene(&bytes, finder.settings.limits.json_depth))
}

pub fn is_on_web(finder: &Finder, path: &str) -> bool {
    matches!(finder.parse(path), Ok(ParsedPath::Absolute(candidates)) if matches!(candidates[0].location, Location::Web(_)))
}

fn lacks(owner: &str, path: &str, cause: &str) -> Problem {
    Problem::warning(owner, format!("{} will be missing from the export: {cause}", without_secrets(path)))
}

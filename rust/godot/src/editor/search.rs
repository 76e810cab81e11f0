//! Finds where a project names dance files: in scene JSON, in saved nodes, and in scripts.

use std::collections::BTreeSet;

use godot::classes::{DirAccess, FileAccess, ResourceLoader, SceneState};
use godot::prelude::*;
use odori_motion::avatar::SourceModel;
use odori_motion::text;
use odori_scene::cancel::Cancel;
use odori_scene::export::{ExportDependencies, holds_scene, is_on_web};
use odori_scene::layers::{self, LayerSource};
use odori_scene::source::{
    ANIMATED_MODEL_EXTENSIONS, Finder, Kind, MMD_EXTENSIONS, Trust, has_extension, has_known_extension,
};

use crate::assets::files::{is_loadable, path_of_uid, read_file};
use crate::assets::loading;
use crate::convert::to_json;

/// Loading a scene is slow, so a `.tscn` is loaded only if its text contains one of these.
const SCENE_WORDS: [&str; 4] = ["layers = PackedStringArray", "inline_layer", "face_map", "body_adjust"];

/// A script with one of these may name files by relative paths.
const LAYER_WORDS: [&str; 3] = ["inline_layer", "parent_path", "FilePath"];

#[derive(Default)]
pub struct Search {
    pub needs: ExportDependencies,
    /// A finder that knows every scene's folder, since a scene file that stands alone may be a layer over any other.
    everywhere: Option<Finder>,
    /// Every file of the project.
    files: Option<Vec<String>>,
    has_registrations: bool,
}

impl Search {
    pub fn scan_file(&mut self, path: &str) {
        let source = || read_file(&path.into()).map(|bytes| text::decode(bytes.as_slice())).unwrap_or_default();
        let source = if has_extension(path, &["gd", "cs", "tscn", "tres"]) { source() } else { String::new() };
        self.add_text(&source, path);
        if has_extension(path, &["json", "zip"]) {
            self.add_if_scene(path);
        } else if has_extension(path, &["scn"])
            || (has_extension(path, &["tscn"]) && SCENE_WORDS.iter().any(|word| source.contains(word)))
        {
            let scene = ResourceLoader::singleton().load(path).and_then(|scene| scene.try_cast::<PackedScene>().ok());
            if let Some(state) = scene.and_then(|scene| scene.get_state()) {
                for node in 0..state.get_node_count() {
                    self.add_node(&state, node, path);
                }
            }
        }
    }

    pub fn finish(mut self) -> ExportDependencies {
        if !self.has_registrations {
            self.needs.missing.extend(self.needs.unregistered.drain(..));
        }
        self.needs
    }

    fn add_if_scene(&mut self, path: &str) {
        let finder = self.everywhere.get_or_insert_with(finder_of_all_scenes);
        if holds_scene(finder, path) {
            self.needs.add_layers(finder, &[LayerSource::Path(path.into())], path);
        }
    }

    /// Adds the files that are named in a script, or in a saved scene's built-in scripts and exported strings.
    fn add_text(&mut self, source: &str, owner: &str) {
        self.has_registrations |= source.contains("register_resource");
        let plays_scenes = source.contains("DanceScene") || source.contains("ModelCache");
        // A saved scene's header names its dependencies by uid, and the engine packs those itself.
        let by_uid = source.lines().filter(|line| !line.starts_with('[')).flat_map(|line| quoted(line, "uid://"));
        let by_uid: Vec<_> = by_uid.filter_map(path_of_uid).collect();
        let body = source.lines().filter(|line| !is_imported_avatar(line)).flat_map(|line| quoted(line, "res://"));
        for path in body.chain(by_uid.iter().map(String::as_str)).filter(|path| !path.contains(['%', '{', '*'])) {
            let file = path.to_ascii_lowercase().find(".zip/").map_or(path, |at| &path[..at + 4]);
            let own_kind = [Kind::Motion, Kind::Model].into_iter().find(|kind| has_extension(path, kind.extensions()));
            if let Some(kind) = own_kind.filter(|_| !has_extension(path, &["glb", "gltf"])) {
                self.needs.add_file(&finder("res://"), path, kind, Trust::Application, owner);
            } else if has_dance_extension(file) && FileAccess::file_exists(file) {
                if has_extension(file, &["json"]) || !is_loadable(file) {
                    self.needs.files.insert(file.trim_start_matches("res://").into());
                }
                self.add_if_scene(path);
                // Godot's import of these has no motion that a dancer can play, and does not tell an avatar from a stage.
                if (plays_scenes || source.contains("DanceMotion")) && has_extension(file, &ANIMATED_MODEL_EXTENSIONS) {
                    self.needs.add_if_humanoid(&finder("res://"), path);
                }
            } else if plays_scenes && is_pack_folder(path) {
                self.needs.add_layers(&mut finder("res://"), &[LayerSource::Path(path.into())], owner);
            }
        }
        self.add_relative_paths(source, owner);
        let mut links = quoted(source, "http://").chain(quoted(source, "https://"));
        if source.contains("DanceSync")
            || (plays_scenes && links.any(|link| has_dance_extension(link.split('?').next().unwrap_or(link))))
        {
            self.needs.web_user.get_or_insert_with(|| owner.into());
        }
    }

    /// A script's relative path depends on `parent_path` and the layers, which are known only when it runs. So every
    /// file of the project that the path could mean is added.
    fn add_relative_paths(&mut self, source: &str, owner: &str) {
        let sets_layers = source.contains("DanceScene") && source.contains("layers");
        if has_extension(owner, &["tres"]) || !(sets_layers || LAYER_WORDS.iter().any(|word| source.contains(word))) {
            return;
        }
        let looks_elsewhere = source.lines().any(|line| line.contains("parent_path") && !line.contains("res://"));
        let expects_project = source.contains("inline_layer") && !looks_elsewhere;
        let lines = source.lines().filter(|line| !line.trim_start().starts_with(['#', '/']));
        // A saved node's own properties are read from the node. Only a built-in script has escaped quotes.
        let lines = lines.filter(|line| !has_extension(owner, &["tscn"]) || line.contains("\\\""));
        for line in lines {
            for path in strings(line).filter(|text| is_relative(text)) {
                let is_file = has_dance_extension(path);
                if !is_file && !path.contains('/') && !line.contains("layers") && !line.contains("FilePath") {
                    continue;
                }
                let found = self.meanings(path, is_file);
                if is_file && found.is_empty() && expects_project && !has_extension(path, &["json", "txt"]) {
                    self.needs.report_missing(owner, path, "no file of the project has this relative path");
                }
                for file in found {
                    self.add_text(&format!("DanceScene \"{file}\""), owner);
                }
            }
        }
    }

    /// The files of the project, or else its folders, whose paths end in this one.
    fn meanings(&mut self, path: &str, is_file: bool) -> BTreeSet<String> {
        let path = path.replace('\\', "/").replace("//", "/").to_lowercase();
        let path = path.trim_start_matches(['.', '/']).trim_end_matches('/');
        let ending = format!("/{}", path.find(".zip/").map_or(path, |at| &path[..at + 4]));
        let files = self.files.get_or_insert_with(project_files).iter();
        let files_and_folders = files.flat_map(|file| {
            let ends = file.match_indices('/').map(|found| found.0).filter(|_| !is_file);
            ends.chain([file.len()]).map(|end| &file[..end])
        });
        files_and_folders.filter(|own| own.to_lowercase().ends_with(&ending)).map(Into::into).collect()
    }

    /// Adds the files that a saved node's properties name. An instance of another scene has no type here, so it is
    /// recognised by its properties' names.
    fn add_node(&mut self, state: &Gd<SceneState>, node: i32, owner: &str) {
        let class = state.get_node_type(node);
        let property = |name: &str| {
            let index =
                (0..state.get_node_property_count(node)).find(|&at| state.get_node_property_name(node, at) == name);
            index.map(|index| state.get_node_property_value(node, index))
        };
        if class == "DanceScene" || class.is_empty() {
            let paths =
                property("layers").and_then(|paths| paths.try_to::<PackedStringArray>().ok()).unwrap_or_default();
            let inline = property("inline_layer").and_then(|layer| to_json(&layer, 64)).map(LayerSource::Inline);
            let layers: Vec<_> =
                paths.as_slice().iter().map(|path| LayerSource::Path(path.to_string())).chain(inline).collect();
            let parent = property("parent_path").map_or("res://".into(), |path| path.to_string());
            let mut finder = finder(&parent);
            let known = self.needs.missing.len();
            self.needs.add_layers(&mut finder, &layers, owner);
            if is_on_web(&finder, &parent) {
                self.needs.web_user.get_or_insert_with(|| owner.into());
            }
            // Files under a parent path outside `res://` may not exist until the game runs, so they are not missing.
            if parent.contains("://") && !parent.starts_with("res://") {
                self.needs.missing.truncate(known);
            }
        }
        if class == "VmdPlayer" || class.is_empty() {
            for (name, kind) in
                [("face_map", Kind::FaceMap), ("body_adjust", Kind::BodyAdjust), ("source_model", Kind::SourceModel)]
            {
                let path = property(name).and_then(|path| path.try_to::<String>().ok());
                if let Some(path) = path.filter(|path| kind != Kind::SourceModel || SourceModel::preset(path).is_none())
                {
                    self.needs.add_file(&finder("res://"), &path, kind, Trust::Application, owner);
                }
            }
        }
    }
}

/// The quoted strings that begin with `start`, outside comment lines. A built-in script's quotes are escaped.
fn quoted<'a>(source: &'a str, start: &'a str) -> impl Iterator<Item = &'a str> {
    source.lines().filter(|line| !line.trim_start().starts_with(['#', '/'])).flat_map(move |line| {
        line.match_indices(start).filter_map(|(at, _)| {
            let quote = line[..at].chars().last().filter(|c| matches!(c, '"' | '\''))?;
            Some(line[at..].split_once(quote)?.0.trim_end_matches('\\'))
        })
    })
}

/// Whether a line of a saved scene refers to what was imported from a model, and so does not need the file itself.
fn is_imported_avatar(line: &str) -> bool {
    line.starts_with(r#"[ext_resource type="PackedScene""#)
}

fn has_dance_extension(name: &str) -> bool {
    has_extension(name, &["zip"]) || has_known_extension(name)
}

fn finder(parent: &str) -> Finder {
    let mut finder = loading::finder(&parent.into(), &GString::new())(Cancel::default());
    finder.settings.web.enabled = false;
    finder
}

fn finder_of_all_scenes() -> Finder {
    let mut finder = finder("res://");
    for path in project_files() {
        if has_extension(&path, &["json", "zip"]) && holds_scene(&finder, &path) {
            _ = layers::open(&mut finder, &LayerSource::Path(path));
        }
    }
    finder
}

fn project_files() -> Vec<String> {
    let (mut files, mut folders) = (Vec::new(), vec![String::from("res://")]);
    while let Some(folder) = folders.pop() {
        let Some(access) = DirAccess::open(&folder).filter(|_| !FileAccess::file_exists(&format!("{folder}.gdignore")))
        else {
            continue;
        };
        let inner = access.get_directories();
        let inner = inner.as_slice().iter().filter(|&name| !name.begins_with(".") && !access.is_link(name));
        folders.extend(inner.map(|name| format!("{folder}{name}/")));
        files.extend(access.get_files().as_slice().iter().map(|name| format!("{folder}{name}")));
    }
    files
}

/// A text that starts with a dot or a slash is the end of a path that is put together when the script runs.
fn is_relative(text: &str) -> bool {
    let name = text.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    !text.contains([':', '%', '{', '*']) && !text.starts_with('/') && !name.is_empty() && !name.starts_with('.')
}

/// What stands in quotes of either kind in a line of a script.
fn strings(mut line: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let start = line.find(['"', '\''])?;
        let (text, rest) = line[start + 1..].split_once(&line[start..=start])?;
        line = rest;
        Some(text.trim_end_matches('\\'))
    })
}

/// Whether a path is a folder with files that only Odori reads. The project's root is named for other reasons.
fn is_pack_folder(path: &str) -> bool {
    let is_own = |file: &str| is_read_by_odori(file) || has_extension(file, Kind::Motion.extensions());
    let has_own =
        |folder: &str| DirAccess::get_files_at(folder).as_slice().iter().any(|file| is_own(&file.to_string()));
    let is_root = path.trim_start_matches("res://").is_empty();
    let inner = || DirAccess::get_directories_at(path).to_vec().into_iter().map(|name| format!("{path}/{name}"));
    DirAccess::dir_exists_absolute(path) && (has_own(path) || (!is_root && inner().any(|folder| has_own(&folder))))
}

/// Whether a path names a model that Godot has no importer of its own for.
fn is_read_by_odori(path: &str) -> bool {
    has_extension(path, &["vrm"]) || has_extension(path, &MMD_EXTENSIONS)
}

//! Finds where a project names dance files: in scene JSON, in saved nodes, and in scripts.

use godot::classes::{DirAccess, FileAccess, ResourceLoader, SceneState};
use godot::prelude::*;
use odori_motion::text;
use odori_scene::cancel::Cancel;
use odori_scene::export::{Needs, holds_scene, is_on_web};
use odori_scene::source::{Finder, Kind, LayerSource, Trust, has_extension};

use crate::convert::to_json;
use crate::loading::{self, read_file};

/// Loading a scene is slow, so one in text is loaded only if it has one of these.
const SCENE_WORDS: [&str; 5] =
    ["layers = PackedStringArray", "inline_layer", "face_map", "body_adjust", "\"DanceSync\""];

#[derive(Default)]
pub struct Search {
    pub needs: Needs,
    /// Knows every scene's folder, since a scene file that stands alone may be a layer over any other.
    everywhere: Option<Finder>,
    has_registrations: bool,
}

impl Search {
    pub fn look_into(&mut self, path: &str) {
        let source = || read_file(&path.into()).map(|bytes| text::decode(bytes.as_slice())).unwrap_or_default();
        let is_relevant = |source: String| SCENE_WORDS.iter().any(|word| source.contains(word));
        if has_extension(path, &["json", "zip"]) {
            self.add_if_scene(path);
        } else if has_extension(path, &["gd", "cs"]) {
            self.add_script(&source(), path);
        } else if has_extension(path, &["scn"]) || (has_extension(path, &["tscn"]) && is_relevant(source())) {
            let scene = ResourceLoader::singleton().load(path).and_then(|scene| scene.try_cast::<PackedScene>().ok());
            if let Some(state) = scene.and_then(|scene| scene.get_state()) {
                (0..state.get_node_count()).for_each(|node| self.add_node(&state, node, path));
            }
        }
    }

    pub fn finish(mut self) -> Needs {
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

    /// Any quoted `res://` path to an existing file of a kind that Odori reads.
    fn add_script(&mut self, source: &str, owner: &str) {
        self.has_registrations |= source.contains("register_resource");
        let plays_scenes = source.contains("DanceScene") || source.contains("ModelCache");
        for quoted in
            source.lines().flat_map(|line| line.split(['"', '\'']).skip(1)).filter(|text| text.contains("://"))
        {
            let file = quoted.to_ascii_lowercase().find(".zip/").map_or(quoted, |at| &quoted[..at + 4]);
            let name = file.split('?').next().unwrap_or_default();
            if !(has_extension(name, &["zip"]) || Kind::ALL.iter().any(|kind| has_extension(name, kind.extensions()))) {
                continue;
            }
            if let Some(inner) = file.strip_prefix("res://").filter(|_| FileAccess::file_exists(file)) {
                if has_extension(file, &["json"]) || !ResourceLoader::singleton().exists(file) {
                    self.needs.files.insert(inner.into());
                }
                self.add_if_scene(quoted);
            } else if plays_scenes && quoted.starts_with("http") {
                self.needs.web_user.get_or_insert_with(|| owner.into());
            }
        }
    }

    /// An instance of another scene has no type here, so the properties' names decide.
    fn add_node(&mut self, state: &Gd<SceneState>, node: i32, owner: &str) {
        let class = state.get_node_type(node);
        let property = |name: &str| {
            let index =
                (0..state.get_node_property_count(node)).find(|&at| state.get_node_property_name(node, at) == name);
            index.map(|index| state.get_node_property_value(node, index))
        };
        if class == "DanceSync" {
            self.needs.web_user.get_or_insert_with(|| owner.into());
        }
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
            // What lies under another parent is not there until the game runs.
            if parent.contains("://") && !parent.starts_with("res://") {
                self.needs.missing.truncate(known);
            }
        }
        if class == "VmdPlayer" || class.is_empty() {
            for (name, kind) in [("face_map", Kind::FaceMap), ("body_adjust", Kind::BodyAdjust)] {
                if let Some(path) = property(name).and_then(|path| path.try_to::<String>().ok()) {
                    self.needs.add_file(&finder("res://"), &path, kind, Trust::Application, owner);
                }
            }
        }
    }
}

fn finder(parent: &str) -> Finder {
    let mut finder = loading::finder(&parent.into(), &GString::new())(Cancel::default());
    finder.settings.web.enabled = false;
    finder
}

fn finder_of_all_scenes() -> Finder {
    let (mut finder, mut folders) = (finder("res://"), vec![String::from("res://")]);
    while let Some(folder) = folders.pop() {
        let Some(access) = DirAccess::open(&folder).filter(|_| !FileAccess::file_exists(&format!("{folder}.gdignore")))
        else {
            continue;
        };
        let inner = access.get_directories();
        let inner = inner.as_slice().iter().filter(|&name| !name.begins_with(".") && !access.is_link(name));
        folders.extend(inner.map(|name| format!("{folder}{name}/")));
        for path in access.get_files().as_slice().iter().map(|name| format!("{folder}{name}")) {
            if has_extension(&path, &["json", "zip"]) && holds_scene(&finder, &path) {
                _ = finder.open_layer(&LayerSource::Path(path));
            }
        }
    }
    finder
}

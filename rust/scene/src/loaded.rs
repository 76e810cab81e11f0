//! A scene with its assets, and what a later version of that scene can take over from it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexSet;
use odori_motion::avatar::SourceModel;
use odori_motion::problem::Problem;
use serde_json::Value;

use crate::cache::{Cache, Cached};
use crate::format::{Definition, ScenePath};
use crate::layers::Merged;
use crate::source::{Asset, FindError, Kind, Parts};

pub struct Built<T> {
    pub item: T,
    /// The file's own name, without its folder.
    pub file_name: String,
    pub problems: Vec<Problem>,
    pub(crate) parts: Parts,
    /// Its key in a cache, and the version of its file.
    pub(crate) key: String,
    pub(crate) version: String,
}

impl<T> Built<T> {
    pub fn new(item: T, asset: &Asset, problems: Vec<Problem>) -> Self {
        let (file_name, version) = (asset.address.file_name(), asset.version.clone());
        Self { item, file_name, problems, parts: Parts::default(), key: String::new(), version }
    }
}

impl<T: Cached> Cached for Built<T> {
    fn bytes(&self) -> u64 {
        self.item.bytes()
    }

    fn is_in_use(&self) -> bool {
        self.item.is_in_use()
    }
}

pub struct LoadedScene<T> {
    pub definition: Definition,
    pub problems: Vec<Problem>,
    /// Set if none of the layers could be read.
    pub failure: Option<FindError>,
    /// Set if any of them could not.
    pub lost_layer: Option<FindError>,
    files: HashMap<(Kind, ScenePath), Outcome<T>>,
}

/// What became of one path.
pub(crate) struct Outcome<T> {
    /// A path by which the application can name the same file. It is empty if the scene was refused that file.
    pub full_path: String,
    /// Whether the application wrote the path itself.
    pub is_trusted: bool,
    /// `None` if the file was found, and not loaded.
    pub result: Result<Option<Arc<Built<T>>>, Problem>,
}

impl<T> Clone for Outcome<T> {
    fn clone(&self) -> Self {
        Self { full_path: self.full_path.clone(), is_trusted: self.is_trusted, result: self.result.clone() }
    }
}

/// The outcomes of an earlier load, by the paths that stand for them in one of the application's own layers.
pub struct Known<T>(HashMap<(Kind, String), Outcome<T>>);

impl<T> Default for Known<T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<T> Known<T> {
    pub(crate) fn get(&self, kind: Kind, path: &ScenePath) -> Option<Outcome<T>> {
        Some(Outcome { is_trusted: true, ..self.0.get(&(kind, path.text.clone()))?.clone() })
    }
}

impl<T> LoadedScene<T> {
    pub fn failed(problem: Problem) -> Self {
        let failure = Some(FindError::Failed(problem.message.clone()));
        let (definition, lost_layer) = (Definition::default(), failure.clone());
        Self::without_files(Merged { definition, problems: vec![problem], failure, lost_layer })
    }

    /// Makes a scene of the application's own layers with no IO. `None` if they name a file that is not known.
    pub fn of_known(merged: Merged, known: &Known<T>) -> Option<Self> {
        let mut scene = Self::without_files(merged);
        for (kind, path) in wanted_assets(&scene.definition) {
            let outcome = known.get(kind, &path)?;
            scene.add(kind, path, outcome);
        }
        scene.drop_repeated_problems();
        Some(scene)
    }

    pub fn asset(&self, kind: Kind, path: &ScenePath) -> Option<&Arc<Built<T>>> {
        self.files.get(&(kind, path.clone()))?.result.as_ref().ok()?.as_ref()
    }

    /// Each file is known by its full path. With `has_same_folders`, it is also known as the application wrote it.
    /// One of which the cache has loaded another version since is not known.
    pub fn known(&self, has_same_folders: bool, cache: &Cache<Built<T>>) -> Known<T>
    where
        T: Cached,
    {
        let mut known = Known::default();
        for ((kind, path), outcome) in &self.files {
            if let Ok(Some(built)) = &outcome.result
                && cache.version_of(&built.key).is_some_and(|version| version != built.version)
            {
                continue;
            }
            if outcome.result.is_ok() || outcome.is_trusted || outcome.full_path == path.text {
                known.0.insert((*kind, outcome.full_path.clone()), outcome.clone());
            }
            // A bare zip or folder stands for another file in each role.
            if has_same_folders && outcome.is_trusted && outcome.full_path.ends_with(&path.text) {
                known.0.insert((*kind, path.text.clone()), outcome.clone());
            }
        }
        known
    }

    /// The scene as JSON that means the same as one of the application's own layers, and reaches no other files.
    pub fn json_with_full_paths(&self) -> Value {
        // A path that no load has checked, as under an entry with no model, must not gain the application's trust.
        self.definition.json_with(|kind, path| match self.files.get(&(kind, path.clone())) {
            Some(outcome) => Some(outcome.full_path.clone()),
            None if kind == Kind::SourceModel && SourceModel::preset(&path.text).is_some() => None,
            None => Some(String::new()),
        })
    }

    /// The full paths of the files that could not be found or loaded.
    pub fn failed_paths(&self) -> Vec<String> {
        let failures = self.files.values().filter(|outcome| outcome.result.is_err());
        let mut paths: Vec<_> = failures.map(|outcome| outcome.full_path.clone()).collect();
        paths.sort();
        paths
    }

    pub(crate) fn without_files(Merged { definition, problems, failure, lost_layer }: Merged) -> Self {
        Self { definition, problems, failure, lost_layer, files: HashMap::new() }
    }

    pub(crate) fn add(&mut self, kind: Kind, path: ScenePath, outcome: Outcome<T>) {
        match &outcome.result {
            Ok(built) => self.problems.extend(built.iter().flat_map(|built| &built.problems).cloned()),
            Err(problem) => self.problems.push(problem.clone()),
        }
        self.files.insert((kind, path), outcome);
    }

    pub(crate) fn drop_repeated_problems(&mut self) {
        let mut seen = HashSet::new();
        self.problems.retain(|problem| seen.insert(problem.clone()));
    }
}

/// Lists each asset of the scene once, in the order of a sequential load.
pub(crate) fn wanted_assets(definition: &Definition) -> IndexSet<(Kind, ScenePath)> {
    let mut wanted = IndexSet::new();
    let mut want = |kind, path: Option<&ScenePath>| wanted.extend(path.map(|path| (kind, path.clone())));
    want(Kind::Audio, definition.audio.path.as_ref());
    want(Kind::Motion, definition.camera.path.as_ref());
    want(Kind::Motion, definition.camera.light.as_ref());
    for (_, background) in &definition.backgrounds {
        want(Kind::Model, background.path.as_ref());
        want(Kind::Motion, background.path.as_ref().and(background.motion.as_ref()));
    }
    for (_, dancer) in definition.dancers.iter().filter(|(_, dancer)| dancer.model.path.is_some()) {
        want(Kind::Model, dancer.model.path.as_ref());
        for (_, attachment) in &dancer.attachments {
            want(Kind::Model, attachment.model.path.as_ref());
            want(Kind::Motion, attachment.model.path.as_ref().and(attachment.model.motion.as_ref()));
        }
        for path in dancer.animation.paths.iter().chain(&dancer.animation.face_motions) {
            want(Kind::Motion, Some(path));
        }
        want(Kind::FaceMap, dancer.animation.face_map.as_ref());
        want(Kind::BodyAdjust, dancer.animation.body_adjust.as_ref());
        let source_model = dancer.animation.source_model.as_ref();
        want(Kind::SourceModel, source_model.filter(|path| SourceModel::preset(&path.text).is_none()));
    }
    wanted
}

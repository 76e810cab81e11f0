//! A scene with its assets, and what a later version of that scene can take over from it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use odori_motion::avatar::SourceModel;
use odori_motion::problem::Problem;
use serde_json::Value;

use crate::cache::{Cache, Cached};
use crate::format::{Definition, ScenePath};
use crate::layers::Merged;
use crate::load::{Built, wanted_assets};
use crate::source::{FindError, Kind};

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

//! Loads a whole scene off the main thread. One bad asset costs that asset only.

use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use odori_motion::avatar::SourceModel;
use odori_motion::problem::Problem;
use odori_motion::threads::lock;

use crate::cache::{Cache, Cached};
use crate::format::{Definition, Merger, ScenePath};
use crate::source::{
    Address, Asset, Content, FindError, Finder, Kind, LayerSource, Location, ParsedPath, Trust, has_extension,
    without_secrets,
};

/// How many of a scene's assets load at once. The limit leaves threads of the pool free for other scenes.
const MAX_CONCURRENT: usize = 4;

/// The engine's half of loading: turns a found file into an item that the engine can use.
pub trait Builder: Send + Sync + 'static {
    type Item: Cached + Send + Sync;

    /// Problems that leave the item usable are kept with it, so that a cached item reports them again.
    fn build(&self, finder: &Finder, asset: &Asset, kind: Kind) -> Result<Built<Self::Item>, String>;

    /// Whether a file is a model or a motion.
    fn kind_of(&self, finder: &Finder, asset: &Asset) -> Kind;
}

pub struct Built<T> {
    pub item: T,
    /// The file's own name, without its folder.
    pub file_name: String,
    pub problems: Vec<Problem>,
}

impl<T: Cached> Cached for Built<T> {
    fn bytes(&self) -> u64 {
        self.item.bytes()
    }

    fn is_in_use(&self) -> bool {
        self.item.is_in_use()
    }
}

pub struct Loader<B: Builder> {
    pub builder: B,
    pub cache: Arc<Cache<Built<B::Item>>>,
}

pub struct LoadedScene<T> {
    pub definition: Definition,
    pub problems: Vec<Problem>,
    /// Set if none of the layers could be read.
    pub failure: Option<FindError>,
    assets: HashMap<(Kind, ScenePath), Arc<Built<T>>>,
}

impl<T> LoadedScene<T> {
    pub fn failed(problem: Problem) -> Self {
        let failure = Some(FindError::Failed(problem.message.clone()));
        Self { definition: Definition::default(), problems: vec![problem], failure, assets: HashMap::new() }
    }

    pub fn asset(&self, kind: Kind, path: &ScenePath) -> Option<&Arc<Built<T>>> {
        self.assets.get(&(kind, path.clone()))
    }
}

/// How far a load has come, for another thread to read.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    /// The number of assets to load, or 0 while the layers are being read.
    pub total: usize,
    pub done: usize,
    /// The file last started or finished.
    pub item: String,
}

/// An asset with its cache key.
pub type Keyed<T> = (String, Arc<Built<T>>);

type AssetResult<T> = Result<Keyed<T>, (FindError, Problem)>;

/// A scene whose layers have been read, while several jobs load its assets.
struct SceneLoad<B: Builder, F> {
    loader: Loader<B>,
    finder: Finder,
    scene: LoadedScene<B::Item>,
    wanted: Vec<(Kind, ScenePath)>,
    results: Vec<OnceLock<AssetResult<B::Item>>>,
    next: AtomicUsize,
    progress: Arc<Mutex<Progress>>,
    done: F,
}

impl<B: Builder, F: FnOnce(LoadedScene<B::Item>)> SceneLoad<B, F> {
    /// Loads assets until none is left. The last job to end finishes the scene.
    fn run(self: Arc<Self>) {
        while !self.finder.cancel.is_cancelled() {
            let index = self.next.fetch_add(1, Ordering::Relaxed);
            let Some((kind, path)) = self.wanted.get(index) else { break };
            lock(&self.progress).item = without_secrets(&path.text);
            let found = find(&self.finder, &path.text, *kind, self.finder.trust_of_layer(path.layer));
            _ = self.results[index].set(found.and_then(|asset| self.loader.build(&self.finder, &asset, *kind)));
            lock(&self.progress).done += 1;
        }
        if let Some(load) = Arc::into_inner(self) {
            load.finish();
        }
    }

    fn finish(self) {
        let mut scene = self.scene;
        for (wanted, result) in self.wanted.into_iter().zip(self.results) {
            match result.into_inner() {
                Some(Ok((_, built))) => {
                    scene.problems.extend(built.problems.iter().cloned());
                    scene.assets.insert(wanted, built);
                }
                Some(Err((_, problem))) => scene.problems.push(problem),
                None => {}
            }
        }
        scene.problems.extend(self.finder.take_warnings());
        let mut seen = HashSet::new();
        scene.problems.retain(|problem| seen.insert(problem.clone()));
        (self.done)(scene);
    }
}

impl<B: Builder> Loader<B> {
    /// Reads the layers, loads their assets on the pool that this is called on, and hands the scene to `done`.
    ///
    /// No job waits for another. A rayon thread that waits takes up other work meanwhile, which could be another
    /// scene's stalled download.
    pub fn scene(
        self,
        mut finder: Finder,
        layers: &[LayerSource],
        progress: Arc<Mutex<Progress>>,
        done: impl FnOnce(LoadedScene<B::Item>) + Send + Sync + 'static,
    ) {
        let (definition, problems, failure) = read_layers(&mut finder, layers, &progress);
        let wanted = wanted_assets(&definition);
        lock(&progress).total = wanted.len();
        let job_count = if finder.settings.sequential { 1 } else { wanted.len().min(MAX_CONCURRENT) };
        let load = Arc::new(SceneLoad {
            loader: self,
            finder,
            scene: LoadedScene { definition, problems, failure, assets: HashMap::new() },
            results: wanted.iter().map(|_| OnceLock::new()).collect(),
            wanted,
            next: AtomicUsize::new(0),
            progress,
            done,
        });
        for _ in 1..job_count {
            let load = load.clone();
            rayon::spawn_fifo(move || load.run());
        }
        load.run();
    }

    /// Loads one file that another peer has named. The path is confined like one in a scene file in the parent path.
    pub fn for_peer(&self, finder: &Finder, path: &str, kind: Kind) -> Result<Arc<Built<B::Item>>, Problem> {
        // A cached web asset is used without another request, which might download a whole zip.
        if let Ok(ParsedPath::Absolute(candidates)) = finder.parse(path) {
            let mut on_web = candidates.iter().filter(|address| matches!(address.location, Location::Web(_)));
            if let Some(built) = on_web.find_map(|address| self.cache.get(&key_of(address, kind))) {
                return Ok(built);
            }
        }
        let asset = find(finder, path, kind, Trust::LocalScene).map_err(|failure| failure.1)?;
        // Otherwise a peer could load any of the project's Godot scenes as a model, and run its scripts.
        if matches!(&asset.content, Content::Resource(own) if kind == Kind::Model && !has_extension(own, kind.extensions()))
            && !matches!(finder.parse(path), Ok(ParsedPath::Resource(_)))
        {
            return Err(Problem::error(asset.name(), "a peer may only choose a model file, or a registered resource"));
        }
        self.build(finder, &asset, kind).map(|keyed| keyed.1).map_err(|failure| failure.1)
    }

    /// Loads a path from the application that may name a model or a motion. A zip that holds both gives both.
    pub fn model_or_motion(&self, finder: &Finder, path: &str) -> Result<Vec<Keyed<B::Item>>, (FindError, Problem)> {
        let [model, motion] = [Kind::Model, Kind::Motion].map(|kind| find(finder, path, kind, Trust::Application));
        let found = match (model, motion) {
            (Ok(model), Ok(motion)) if model.address != motion.address => {
                vec![(model, Kind::Model), (motion, Kind::Motion)]
            }
            (Ok(asset), Ok(_)) => {
                let kind = self.builder.kind_of(finder, &asset);
                vec![(asset, kind)]
            }
            (Ok(model), Err(_)) => vec![(model, Kind::Model)],
            (Err(_), Ok(motion)) => vec![(motion, Kind::Motion)],
            (Err(failure), Err(_)) => return Err(failure),
        };
        found.into_iter().map(|(asset, kind)| self.build(finder, &asset, kind)).collect()
    }

    fn build(&self, finder: &Finder, asset: &Asset, kind: Kind) -> AssetResult<B::Item> {
        let key = key_of(&asset.address, kind);
        let build = || {
            catch_unwind(AssertUnwindSafe(|| self.builder.build(finder, asset, kind)))
                .unwrap_or_else(|_| Err("reading it hit a fault in Odori; please report this with the file".into()))
        };
        match self.cache.get_or_load(&key, &asset.version, &finder.cancel, build) {
            Ok(built) => Ok((key, built)),
            Err(cause) => Err((FindError::Failed(cause.clone()), Problem::error(asset.name(), cause))),
        }
    }
}

fn key_of(address: &Address, kind: Kind) -> String {
    format!("{kind:?}\n{}", address.identity())
}

fn find(finder: &Finder, path: &str, kind: Kind, trust: Trust) -> Result<Asset, (FindError, Problem)> {
    finder.find(path, kind, trust).map_err(|error| {
        let is_name_unknown = kind == Kind::SourceModel && matches!(error, FindError::Absent(_));
        let cause = if is_name_unknown { SourceModel::not_found(error.cause()) } else { error.cause().into() };
        let problem = Problem::error(without_secrets(path), cause);
        (error, problem)
    })
}

pub(crate) fn read_layers(
    finder: &mut Finder,
    layers: &[LayerSource],
    progress: &Mutex<Progress>,
) -> (Definition, Vec<Problem>, Option<FindError>) {
    let mut merger = Merger::new(&finder.settings.limits);
    let (mut problems, mut first_error, mut has_layer) = (Vec::new(), None, false);
    for source in layers {
        match source {
            LayerSource::Path(path) if path.trim().is_empty() => continue,
            LayerSource::Path(path) => lock(progress).item = without_secrets(path),
            LayerSource::Inline(_) => {}
        }
        let (layer, layer_problems) = finder.open_layer(source);
        problems.extend(layer_problems);
        has_layer |= layer.is_ok();
        match layer {
            Ok(layer) => merger.apply(&layer),
            Err(error) => _ = first_error.get_or_insert(error),
        }
    }
    let (definition, merge_problems) = merger.finish();
    problems.extend(merge_problems);
    (definition, problems, first_error.filter(|_| !has_layer))
}

/// Lists each asset of the scene once, in the order of a sequential load.
pub(crate) fn wanted_assets(definition: &Definition) -> Vec<(Kind, ScenePath)> {
    let mut wanted = indexmap::IndexSet::new();
    let mut want = |kind, path: Option<&ScenePath>| wanted.extend(path.map(|path| (kind, path.clone())));
    want(Kind::Audio, definition.audio.path.as_ref());
    want(Kind::Motion, definition.camera.path.as_ref());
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
        for path in &dancer.animation.paths {
            want(Kind::Motion, Some(path));
        }
        want(Kind::FaceMap, dancer.animation.face_map.as_ref());
        want(Kind::BodyAdjust, dancer.animation.body_adjust.as_ref());
        let source_model = dancer.animation.source_model.as_ref();
        want(Kind::SourceModel, source_model.filter(|path| SourceModel::preset(&path.text).is_none()));
    }
    wanted.into_iter().collect()
}

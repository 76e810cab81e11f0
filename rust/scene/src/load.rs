//! Loads a whole scene off the main thread. One bad asset costs that asset only.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use odori_motion::avatar::SourceModel;
use odori_motion::problem::{Problem, Severity};

use crate::cache::{Cache, Cached};
use crate::format::ScenePath;
use crate::layers::{self, LayerSource};
use crate::limits::MEGABYTE;
use crate::loaded::{Built, Known, LoadedScene, Outcome, wanted_assets};
use crate::pack;
use crate::progress::{self, Job, Progress};
use crate::source::{
    Address, Asset, Content, FindError, Finder, Kind, Location, ParsedPath, Role, Trust, has_extension, without_secrets,
};

/// How many of a scene's assets load at once. The limit leaves threads of the pool free for other scenes.
const MAX_CONCURRENT: usize = 4;
/// The size assumed for a file until it has been found.
const USUAL_BYTES: u64 = 8 * MEGABYTE;

/// The engine's half of loading: turns a found file into an item that the engine can use.
pub trait Builder: Send + Sync + 'static {
    type Item: Cached + Send + Sync;

    /// Problems that leave the item usable are kept with it, so that a cached item reports them again.
    fn build(&self, finder: &Finder, asset: &Asset, kind: Kind) -> Result<Built<Self::Item>, String>;

    /// Whether a resource of the engine is a model or a motion.
    fn kind_of_resource(&self, asset: &Asset) -> Kind;
}

pub struct Loader<B: Builder> {
    pub builder: B,
    pub cache: Arc<Cache<Built<B::Item>>>,
}

/// What a load does with the files that a scene names.
pub enum Files<T> {
    /// Loads those that it shows, unless they are known.
    Show(Known<T>),
    /// Finds them all, which for a file on the web means downloading it. It may load those that it would show.
    Read { loads: bool },
}

impl<T> Default for Files<T> {
    fn default() -> Self {
        Self::Show(Known::default())
    }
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
    /// How many of those the scene shows. They come first.
    shown_count: usize,
    files: Files<B::Item>,
    results: Vec<OnceLock<Outcome<B::Item>>>,
    next: AtomicUsize,
    jobs: Vec<Job>,
    done: F,
}

impl<B: Builder, F: FnOnce(LoadedScene<B::Item>)> SceneLoad<B, F> {
    /// Loads assets until none is left. The last job to end finishes the scene.
    fn run(self: Arc<Self>) {
        while !self.finder.cancel.is_cancelled() {
            let index = self.next.fetch_add(1, Ordering::Relaxed);
            let Some((kind, path)) = self.wanted.get(index) else { break };
            _ = self.results[index].set(self.jobs[index].run(|| self.load(*kind, path, index < self.shown_count)));
        }
        if let Some(load) = Arc::into_inner(self) {
            load.finish();
        }
    }

    fn load(&self, kind: Kind, path: &ScenePath, is_shown: bool) -> Outcome<B::Item> {
        let is_trusted = self.finder.trust_of_layer(path.layer) == Trust::Application
            && self.finder.pinned(path.layer, &path.text).is_none();
        if let Files::Show(known) = &self.files
            && let Some(outcome) = known.get(kind, path).filter(|outcome| is_trusted && outcome.result.is_ok())
        {
            return outcome;
        }
        let asset = match pack::find(&self.finder, path, kind) {
            Ok(asset) => asset,
            Err(error) => {
                // The application's trust would let these paths reach nothing more than they did.
                let is_on_web = path.text.starts_with("https://") || path.text.starts_with("http://");
                let is_harmless = is_trusted || is_on_web || matches!(error, FindError::Absent(_));
                let full_path = if is_harmless { path.text.clone() } else { String::new() };
                let result = if is_shown { Err(failure(error, &path.text, kind).1) } else { Ok(None) };
                return Outcome { full_path, is_trusted, result };
            }
        };
        let result = match self.files {
            Files::Read { loads } if !(loads && is_shown) => Ok(None),
            _ => {
                progress::expect(expected_seconds(kind, asset.size()));
                self.loader.build(&self.finder, &asset, kind).map(|keyed| Some(keyed.1)).map_err(|failure| failure.1)
            }
        };
        Outcome { full_path: asset.address.to_path(), is_trusted, result }
    }

    fn finish(self) {
        let mut scene = self.scene;
        for ((kind, path), outcome) in self.wanted.into_iter().zip(self.results) {
            if let Some(outcome) = outcome.into_inner() {
                scene.add(kind, path, outcome);
            }
        }
        scene.problems.extend(self.finder.take_warnings());
        scene.drop_repeated_problems();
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
        files: Files<B::Item>,
        progress: &Progress,
        done: impl FnOnce(LoadedScene<B::Item>) + Send + Sync + 'static,
    ) {
        // This job holds the assets' share until the layers have said what they are.
        let assets = progress.add("", expected_seconds(Kind::Model, USUAL_BYTES));
        let merged = progress.add("", 0.0).run(|| layers::read(&mut finder, layers));
        let mut wanted = wanted_assets(&merged.definition);
        let shown_count = wanted.len();
        if matches!(files, Files::Read { .. }) {
            wanted.extend(merged.definition.paths().map(|(kind, path)| (kind, path.clone())));
        }
        let wanted: Vec<_> = wanted.into_iter().collect();
        let job = |(kind, path): &(Kind, ScenePath)| {
            progress.add(&without_secrets(&path.text), expected_seconds(*kind, USUAL_BYTES))
        };
        let jobs = wanted.iter().map(job).collect();
        assets.expect(0.0);
        let job_count = if finder.settings.sequential { 1 } else { wanted.len().min(MAX_CONCURRENT) };
        let load = Arc::new(SceneLoad {
            loader: self,
            finder,
            scene: LoadedScene::without_files(merged),
            shown_count,
            files,
            results: wanted.iter().map(|_| OnceLock::new()).collect(),
            wanted,
            next: AtomicUsize::new(0),
            jobs,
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
        let asset = finder.find(path, kind, Trust::LocalScene).map_err(|error| failure(error, path, kind).1)?;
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
        let find = |kind, role| {
            pack::find_for(finder, path, kind, Some(role), Trust::Application)
                .map_err(|error| failure(error, path, kind))
        };
        let (model, motion) = (find(Kind::Model, Role::Avatar), find(Kind::Motion, Role::Dance));
        let found = match (model, motion) {
            (Ok(model), Ok(motion)) if model.address != motion.address => {
                vec![(model, Kind::Model), (motion, Kind::Motion)]
            }
            (Ok(model), Ok(motion)) => {
                let kinds = match motion.content {
                    Content::Resource(_) | Content::Object(_) => vec![self.builder.kind_of_resource(&motion)],
                    _ => pack::kinds_of(finder, &motion),
                };
                kinds
                    .into_iter()
                    .map(|kind| (if kind == Kind::Model { &model } else { &motion }.clone(), kind))
                    .collect()
            }
            (Ok(model), Err(_)) => vec![(model, Kind::Model)],
            (Err(_), Ok(motion)) => vec![(motion, Kind::Motion)],
            (Err(failure), Err(_)) => return Err(failure),
        };
        found.into_iter().map(|(asset, kind)| self.build(finder, &asset, kind)).collect()
    }

    fn build(&self, finder: &Finder, asset: &Asset, kind: Kind) -> AssetResult<B::Item> {
        let key = key_of(&asset.address, kind);
        if self.cache.get(&key).is_some_and(|kept| finder.has_changed(asset, &kept.parts)) {
            self.cache.remove(&key);
        }
        let build = || {
            let built = catch_unwind(AssertUnwindSafe(|| self.builder.build(finder, asset, kind)))
                .unwrap_or_else(|_| Err("reading it hit a fault in Odori; please report this with the file".into()));
            built.map(|built| Built { parts: finder.parts_of(asset), key: key.clone(), ..built })
        };
        let result = self.cache.get_or_load(&key, &asset.version, &finder.cancel, build);
        let fault = match &result {
            Ok(built) => built.problems.iter().find(|it| it.severity == Severity::Error).map(|it| &it.message),
            Err(cause) => Some(cause),
        };
        if let Some(cause) = fault {
            for address in finder.parts_of(asset).addresses().chain([&asset.address]) {
                finder.distrust(address, cause);
            }
        }
        match result {
            Ok(built) => Ok((key, built)),
            Err(cause) => Err((FindError::Failed(cause.clone()), Problem::error(asset.name(), cause))),
        }
    }
}

fn key_of(address: &Address, kind: Kind) -> String {
    format!("{kind:?}\n{}", address.identity())
}

fn failure(error: FindError, path: &str, kind: Kind) -> (FindError, Problem) {
    let is_name_unknown = kind == Kind::SourceModel && matches!(error, FindError::Absent(_));
    let cause = if is_name_unknown { SourceModel::not_found(error.cause()) } else { error.cause().into() };
    (error, Problem::error(without_secrets(path), cause))
}

/// A rough figure for a desktop. Only the proportions between assets matter.
fn expected_seconds(kind: Kind, bytes: u64) -> f32 {
    let megabytes = bytes as f32 / MEGABYTE as f32;
    if kind == Kind::Model { 0.05 + 0.03 * megabytes } else { 0.002 + 0.005 * megabytes }
}

//! Loads a whole scene off the main thread. One bad asset costs that asset only.

use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use odori_motion::crew::lock;
use odori_motion::problem::Problem;

use crate::cache::{Cache, Cached};
use crate::format::{Definition, Merger, ScenePath};
use crate::source::{
    Address, Asset, Content, Finder, Kind, LayerSource, Miss, Place, Trust, Written, has_extension, without_secrets,
};

/// Downloads mostly wait, so this is more than most headsets have cores for.
const MOST_THREADS: usize = 4;
/// The engine's importers recurse.
pub const STACK_BYTES: usize = 8 << 20;

/// The host's half of loading: from a found file to the thing that it uses.
pub trait Builder: Sync {
    type Item: Cached + Send + Sync;

    /// Problems that leave the item usable are kept with it, so that a cached item reports them again.
    fn build(&self, finder: &Finder, asset: &Asset, kind: Kind) -> Result<Built<Self::Item>, String>;

    /// Whether a file is a model or a motion.
    fn kind_of(&self, finder: &Finder, asset: &Asset) -> Kind;

    /// Called first on each thread that a load starts.
    fn prepare_thread(&self) {}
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

pub struct Loader<'a, B: Builder> {
    pub builder: &'a B,
    pub cache: &'a Cache<Built<B::Item>>,
}

pub struct LoadedScene<T> {
    pub definition: Definition,
    pub problems: Vec<Problem>,
    /// Set if not one layer could be read.
    pub failure: Option<Miss>,
    assets: HashMap<(Kind, ScenePath), Arc<Built<T>>>,
}

impl<T> LoadedScene<T> {
    pub fn failed(problem: Problem) -> Self {
        let failure = Some(Miss::Failed(problem.message.clone()));
        Self { definition: Definition::default(), problems: vec![problem], failure, assets: HashMap::new() }
    }

    pub fn asset(&self, kind: Kind, path: &ScenePath) -> Option<&Arc<Built<T>>> {
        self.assets.get(&(kind, path.clone()))
    }
}

/// How far a load has come, for another thread to read.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    /// 0 while the layers are read.
    pub total: usize,
    pub done: usize,
    /// The file last started or finished.
    pub item: String,
}

/// An asset with the key that the cache has it under.
pub type Keyed<T> = (String, Arc<Built<T>>);

impl<B: Builder> Loader<'_, B> {
    pub fn scene(
        &self,
        finder: &mut Finder,
        layers: &[LayerSource],
        progress: &Mutex<Progress>,
    ) -> LoadedScene<B::Item> {
        let (definition, mut problems, failure) = read_layers(finder, layers, progress);
        let wanted = wanted_assets(&definition);
        lock(progress).total = wanted.len();

        let (finder, next) = (&*finder, AtomicUsize::new(0));
        let results = Mutex::new(Vec::new());
        let work = || {
            while let index = next.fetch_add(1, Ordering::Relaxed)
                && let Some((kind, path)) = wanted.get(index).filter(|_| !finder.cancel.is_cancelled())
            {
                lock(progress).item = without_secrets(&path.text);
                let found = find(finder, &path.text, *kind, finder.trust_of_layer(path.layer));
                let result = found.and_then(|asset| self.build(finder, &asset, *kind));
                lock(&results).push((index, result));
                lock(progress).done += 1;
            }
        };
        std::thread::scope(|scope| {
            for _ in 1..if finder.settings.sequential { 1 } else { wanted.len().min(MOST_THREADS) } {
                // A thread that cannot start leaves its share to the others.
                _ = std::thread::Builder::new().name("odori load".into()).stack_size(STACK_BYTES).spawn_scoped(
                    scope,
                    || {
                        self.builder.prepare_thread();
                        work();
                    },
                );
            }
            work();
        });

        let mut results = std::mem::take(&mut *lock(&results));
        results.sort_by_key(|result| result.0);
        let mut assets = HashMap::new();
        for (index, result) in results {
            match result {
                Ok((_, built)) => {
                    problems.extend(built.problems.iter().cloned());
                    assets.insert(wanted[index].clone(), built);
                }
                Err((_, problem)) => problems.push(problem),
            }
        }
        problems.extend(finder.take_warnings());
        let mut seen = HashSet::new();
        problems.retain(|problem| seen.insert(problem.clone()));
        LoadedScene { definition, problems, failure, assets }
    }

    /// One file that another peer has named, which may reach what a scene file in the parent path may.
    pub fn for_peer(&self, finder: &Finder, path: &str, kind: Kind) -> Result<Arc<Built<B::Item>>, Problem> {
        // What the scene took from the web is not asked for again, since that may be a whole zip.
        if let Ok(Written::Absolute(meanings)) = finder.parse(path) {
            let mut on_web = meanings.iter().filter(|address| matches!(address.place, Place::Web(_)));
            if let Some(built) = on_web.find_map(|address| self.cache.get(&key_of(address, kind))) {
                return Ok(built);
            }
        }
        let asset = find(finder, path, kind, Trust::LocalScene).map_err(|failure| failure.1)?;
        // Any scene of the project would do as a model, scripts and all.
        if matches!(&asset.content, Content::Resource(own) if kind == Kind::Model && !has_extension(own, kind.extensions()))
            && !matches!(finder.parse(path), Ok(Written::Resource(_)))
        {
            return Err(Problem::error(asset.name(), "a peer may only choose a model file, or a registered resource"));
        }
        self.build(finder, &asset, kind).map(|keyed| keyed.1).map_err(|failure| failure.1)
    }

    /// For a path from the application that may be either. A zip that holds both gives both.
    pub fn model_or_motion(&self, finder: &Finder, path: &str) -> Result<Vec<Keyed<B::Item>>, (Miss, Problem)> {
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

    fn build(&self, finder: &Finder, asset: &Asset, kind: Kind) -> Result<Keyed<B::Item>, (Miss, Problem)> {
        let key = key_of(&asset.address, kind);
        let build = || {
            catch_unwind(AssertUnwindSafe(|| self.builder.build(finder, asset, kind)))
                .unwrap_or_else(|_| Err("reading it hit a fault in Odori; please report this with the file".into()))
        };
        match self.cache.get_or_load(&key, &asset.version, &finder.cancel, build) {
            Ok(built) => Ok((key, built)),
            Err(cause) => Err((Miss::Failed(cause.clone()), Problem::error(asset.name(), cause))),
        }
    }
}

fn key_of(address: &Address, kind: Kind) -> String {
    format!("{kind:?}\n{}", address.identity())
}

fn find(finder: &Finder, path: &str, kind: Kind, trust: Trust) -> Result<Asset, (Miss, Problem)> {
    finder.find(path, kind, trust).map_err(|miss| {
        let problem = Problem::error(without_secrets(path), miss.cause());
        (miss, problem)
    })
}

pub(crate) fn read_layers(
    finder: &mut Finder,
    layers: &[LayerSource],
    progress: &Mutex<Progress>,
) -> (Definition, Vec<Problem>, Option<Miss>) {
    let mut merger = Merger::new(&finder.settings.limits);
    let (mut problems, mut first_miss, mut has_layer) = (Vec::new(), None, false);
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
            Err(miss) => _ = first_miss.get_or_insert(miss),
        }
    }
    let (definition, merge_problems) = merger.finish();
    problems.extend(merge_problems);
    (definition, problems, first_miss.filter(|_| !has_layer))
}

/// Each once, in the order of a sequential load.
pub(crate) fn wanted_assets(definition: &Definition) -> Vec<(Kind, ScenePath)> {
    let mut wanted = indexmap::IndexSet::new();
    let mut want = |kind, path: Option<&ScenePath>| wanted.extend(path.map(|path| (kind, path.clone())));
    want(Kind::Audio, definition.audio.path.as_ref());
    want(Kind::Motion, definition.camera.path.as_ref());
    for (_, background) in &definition.backgrounds {
        want(Kind::Model, background.path.as_ref());
    }
    for (_, dancer) in definition.dancers.iter().filter(|(_, dancer)| dancer.model.path.is_some()) {
        want(Kind::Model, dancer.model.path.as_ref());
        dancer.attachments.iter().for_each(|(_, attachment)| want(Kind::Model, attachment.model.path.as_ref()));
        dancer.animation.paths.iter().for_each(|path| want(Kind::Motion, Some(path)));
        want(Kind::FaceMap, dancer.animation.face_map.as_ref());
        want(Kind::BodyAdjust, dancer.animation.body_adjust.as_ref());
    }
    wanted.into_iter().collect()
}

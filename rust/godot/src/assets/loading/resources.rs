//! Loads the project's resources for a worker.
//!
//! A worker that calls `load()` itself ends by waiting for the main thread's deferred calls, which never run once the
//! engine is quitting. So the engine's own threads do the loading, and the main thread takes the results.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::mpsc::{Sender, channel};
use std::time::{Duration, Instant};

use godot::classes::ResourceLoader;
use godot::classes::resource_loader::ThreadLoadStatus;
use godot::global::Error;
use godot::prelude::*;
use odori_motion::threads::lock;
use odori_scene::cancel::Cancel;

use super::shared::Shared;

const POLL_INTERVAL: Duration = Duration::from_millis(1);
/// Godot reports a load as done just before its thread lets go of it. Taking the result in between leaks an object.
const SETTLE_TIME: Duration = Duration::from_millis(50);

static REQUESTS: Mutex<Vec<Request>> = Mutex::new(Vec::new());

struct Request {
    /// A path is `None` if the engine refused to load it.
    paths: Vec<Option<String>>,
    reply: Sender<Vec<Option<Shared<Resource>>>>,
    /// When one of the engine's threads was last seen working on it.
    busy_at: Option<Instant>,
}

impl Request {
    fn is_settled(&mut self) -> bool {
        if self.paths.iter().flatten().any(|path| is_loading(path)) {
            self.busy_at = Some(Instant::now());
        }
        self.busy_at.is_none_or(|at| at.elapsed() > SETTLE_TIME)
    }
}

/// Resources by their paths, kept from the first import that needs them.
pub struct Kept(BTreeMap<String, Shared<Resource>>);

impl Kept {
    pub const fn new() -> Self {
        Self(BTreeMap::new())
    }

    /// Loads those that are not kept yet, on a worker. The only error is cancellation.
    pub fn load(&mut self, mut paths: Vec<String>, cancel: &Cancel) -> Result<(), String> {
        paths.retain(|path| !self.0.contains_key(path));
        if paths.is_empty() {
            return Ok(());
        }
        let loaded = load_all(&paths, cancel)?;
        for (path, resource) in paths.into_iter().zip(loaded) {
            if let Some(resource) = resource {
                self.0.insert(path, Shared::new(resource));
            }
        }
        Ok(())
    }

    pub fn get<T: Inherits<Resource>>(&self, path: &str) -> Option<Gd<T>> {
        self.0.get(path)?.get().try_cast().ok()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

/// Blocks a worker until every path has loaded, or has failed and is `None`. The only error is cancellation.
pub fn load_all(paths: &[String], cancel: &Cancel) -> Result<Vec<Option<Gd<Resource>>>, String> {
    let (mut loader, mut started) = (ResourceLoader::singleton(), Vec::new());
    let is_new = paths.iter().any(|path| !loader.has_cached(path));
    // One at a time, since scripts that depend on each other do not compile reliably in parallel.
    for path in paths.iter().take_while(|_| !cancel.is_cancelled()) {
        let has_started = loader.exists(path) && loader.load_threaded_request(path) == Error::OK;
        started.push(has_started.then(|| path.clone()));
        while has_started && is_loading(path) && !cancel.is_cancelled() {
            std::thread::sleep(POLL_INTERVAL);
        }
    }
    let (reply, result) = channel();
    lock(&REQUESTS).push(Request { paths: started, reply, busy_at: is_new.then(Instant::now) });
    // A shader needs nothing of the main thread, so a model's load need not sit out the settling time for it.
    let shaders: Option<Vec<_>> =
        paths.iter().map(|path| loader.get_cached_ref(path).filter(|it| it.is_class("Shader")).map(Some)).collect();
    if let Some(shaders) = shaders {
        return Ok(shaders);
    }
    loop {
        cancel.check()?;
        if let Ok(resources) = result.recv_timeout(POLL_INTERVAL) {
            return Ok(resources.iter().map(|resource| resource.as_ref().map(Shared::get)).collect());
        }
    }
}

/// Passes finished loads to their workers. The main thread calls this in each frame.
pub fn hand_over_loaded() {
    let loaded: Vec<_> = lock(&REQUESTS).extract_if(.., Request::is_settled).collect();
    for request in loaded {
        hand_over(request);
    }
}

/// Completes the remaining loads at exit, after the workers have ended. The engine would abort them, with errors.
pub fn finish_all() {
    let requests = std::mem::take(&mut *lock(&REQUESTS));
    for mut request in requests {
        // Asking for a load's status also serves the renderer, which the load may be waiting for.
        while !request.is_settled() {
            std::thread::sleep(POLL_INTERVAL);
        }
        hand_over(request);
    }
}

fn hand_over(request: Request) {
    let take = |path: &Option<String>| ResourceLoader::singleton().load_threaded_get(path.as_ref()?).map(Shared::new);
    _ = request.reply.send(request.paths.iter().map(take).collect());
}

fn is_loading(path: &str) -> bool {
    ResourceLoader::singleton().load_threaded_get_status(path) == ThreadLoadStatus::IN_PROGRESS
}

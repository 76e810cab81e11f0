//! The load pool, as it runs inside the engine.

use std::sync::mpsc::Sender;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use godot::classes::RenderingServer;
use godot::obj::Singleton;
use odori_motion::threads::lock;
use odori_scene::cancel::Cancel;
use odori_scene::pool::{self, LoadPool, TaskFailed};

use crate::convert::is_headless;

static POOL: Mutex<Option<LoadPool>> = Mutex::new(None);

/// Work on the load pool. Dropping this cancels it.
pub struct Task<T> {
    task: pool::Task<T>,
    start_frame: u64,
}

impl<T: Send + 'static> Task<T> {
    pub fn start(work: impl FnOnce(Cancel) -> T + Send + 'static) -> Self {
        Self::start_sending(|cancel, result| _ = result.send(work(cancel)))
    }

    /// Starts work that spreads over several jobs, the last of which sends the result.
    pub fn start_sending(work: impl FnOnce(Cancel, Sender<T>) + Send + 'static) -> Self {
        let task = lock(&POOL).get_or_insert_with(|| LoadPool::new(yield_to_frames)).spawn(work);
        Self { task, start_frame: super::frame_number() }
    }

    /// Takes the result if it is ready, but never on the frame that started the work.
    pub fn take(&mut self) -> Option<Result<T, TaskFailed>> {
        if super::frame_number() > self.start_frame { self.task.take() } else { None }
    }
}

/// Starts work that nobody waits for. It is cancelled only when the application quits.
pub fn start_detached(work: impl FnOnce(Cancel) + Send + 'static) {
    static RUNNING: Mutex<Vec<pool::Task<()>>> = Mutex::new(Vec::new());
    let task = lock(&POOL).get_or_insert_with(|| LoadPool::new(yield_to_frames)).spawn(|cancel, done| {
        work(cancel);
        _ = done.send(());
    });
    let mut running = lock(&RUNNING);
    running.retain_mut(|task| task.take().is_none());
    running.push(task);
}

/// Lowers this thread's priority, so that loading does not take a core from the frame.
fn yield_to_frames() {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    {
        _ = rustix::process::setpriority_process(Some(rustix::thread::gettid()), 10);
    }
}

/// Returns a guard to hold while making meshes, materials or textures. The headless renderer allocates them without a
/// lock, so two workers at once could be given the same object.
pub fn lock_renderer(cancel: &Cancel) -> Result<Option<MutexGuard<'static, ()>>, String> {
    static RENDERER: Mutex<()> = Mutex::new(());
    is_headless().then(|| cancel.wait_for(&RENDERER)).transpose()
}

pub fn shut_down() {
    let Some(pool) = lock(&POOL).take() else { return };
    pool.stop(|| {
        // A worker inside the engine may be waiting for the main thread to serve the renderer.
        RenderingServer::singleton().force_sync();
        std::thread::sleep(Duration::from_millis(1));
    });
}

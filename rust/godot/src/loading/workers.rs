//! The threads that loads run on. Nothing waits for them until the engine quits.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::thread::JoinHandle;
use std::time::Duration;

use godot::classes::{DisplayServer, RenderingServer};
use godot::prelude::*;
use odori_motion::crew::lock;
use odori_scene::cancel::Cancel;
use odori_scene::load::STACK_BYTES;

/// Further loads queue. Threads end when the queue is empty.
const MOST_THREADS: usize = 8;

static POOL: Mutex<Pool> =
    Mutex::new(Pool { queue: VecDeque::new(), threads: Vec::new(), running: 0, cancels: Vec::new() });

struct Pool {
    queue: VecDeque<Box<dyn FnOnce() + Send>>,
    threads: Vec<JoinHandle<()>>,
    running: usize,
    cancels: Vec<Weak<Cancel>>,
}

/// Work on another thread. Dropping this cancels it.
pub struct Task<T> {
    /// The inner `None` is work that panicked.
    result: Arc<Mutex<Option<Option<T>>>>,
    cancel: Arc<Cancel>,
    start_frame: u64,
}

impl<T: Send + 'static> Task<T> {
    pub fn start(work: impl FnOnce(Cancel) -> T + Send + 'static) -> Self {
        let task = Self { result: Arc::default(), cancel: Arc::default(), start_frame: super::frame_number() };
        let (result, cancel) = (task.result.clone(), Cancel::clone(&task.cancel));
        let mut pool = lock(&POOL);
        pool.cancels.retain(|cancel| cancel.strong_count() > 0);
        pool.cancels.push(Arc::downgrade(&task.cancel));
        pool.queue.push_back(Box::new(move || {
            if !cancel.is_cancelled() {
                let value = catch_unwind(AssertUnwindSafe(|| work(cancel))).ok();
                *lock(&result) = Some(value);
            }
        }));
        pool.threads.extract_if(.., |thread| thread.is_finished()).for_each(|thread| _ = thread.join());
        if pool.running < MOST_THREADS {
            match std::thread::Builder::new().name("odori load".into()).stack_size(STACK_BYTES).spawn(serve) {
                Ok(thread) => {
                    pool.threads.push(thread);
                    pool.running += 1;
                }
                Err(_) if pool.running == 0 => {
                    pool.queue.clear();
                    *lock(&task.result) = Some(None);
                }
                Err(_) => {}
            }
        }
        task
    }

    /// The result, once it is there and never on the frame that started the work. The inner `None` is work that
    /// panicked or could not start.
    pub fn take(&self) -> Option<Option<T>> {
        if super::frame_number() > self.start_frame { lock(&self.result).take() } else { None }
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

fn serve() {
    yield_to_frames();
    let next = || {
        let mut pool = lock(&POOL);
        let work = pool.queue.pop_front();
        pool.running -= usize::from(work.is_none());
        work
    };
    while let Some(work) = next() {
        work();
    }
}

/// Lowers this thread's priority, so that loading does not take a core from the frame.
pub fn yield_to_frames() {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    {
        _ = rustix::process::setpriority_process(Some(rustix::thread::gettid()), 10);
    }
}

/// To be held while making meshes, materials or textures. The headless renderer allocates them with no lock, and two
/// workers at once can be given the same one.
pub fn renderer_turn(cancel: &Cancel) -> Result<Option<MutexGuard<'static, ()>>, String> {
    static TURN: Mutex<()> = Mutex::new(());
    (DisplayServer::singleton().get_name() == "headless").then(|| cancel.wait_for(&TURN)).transpose()
}

pub fn shut_down() {
    let (threads, queue) = {
        let mut pool = lock(&POOL);
        pool.cancels.drain(..).filter_map(|cancel| cancel.upgrade()).for_each(|cancel| cancel.cancel());
        (std::mem::take(&mut pool.threads), std::mem::take(&mut pool.queue))
    };
    drop(queue);
    for thread in threads {
        // A worker inside the engine may be waiting for the main thread to serve the renderer.
        while !thread.is_finished() {
            RenderingServer::singleton().force_sync();
            std::thread::sleep(Duration::from_millis(1));
        }
        _ = thread.join();
    }
}

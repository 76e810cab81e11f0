//! Answers a worker's calls to the renderer more often than once a frame.
//!
//! Reading a mesh, a texture or a material's uniform waits until the main thread serves the renderer. Combining an
//! avatar's meshes makes hundreds of such calls, each of which would otherwise take a whole frame.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use godot::classes::RenderingServer;
use godot::obj::Singleton;

const TIME_PER_FRAME: Duration = Duration::from_millis(1);

static CALLER_COUNT: AtomicUsize = AtomicUsize::new(0);

/// A worker holds this while it makes such calls.
pub struct RoundTrips(());

impl RoundTrips {
    pub fn begin() -> Self {
        CALLER_COUNT.fetch_add(1, Ordering::Relaxed);
        Self(())
    }
}

impl Drop for RoundTrips {
    fn drop(&mut self) {
        CALLER_COUNT.fetch_sub(1, Ordering::Relaxed);
    }
}

/// Call this on the main thread, once a frame. A renderer with a thread of its own answers without it.
pub fn serve() {
    let start = Instant::now();
    while CALLER_COUNT.load(Ordering::Relaxed) > 0
        && start.elapsed() < TIME_PER_FRAME
        && RenderingServer::singleton().is_on_render_thread()
    {
        RenderingServer::singleton().force_sync();
        std::thread::yield_now();
    }
}

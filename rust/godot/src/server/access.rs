//! Borrowing the server, from any thread.

use std::cell::Cell;
use std::sync::{Arc, Mutex};

use godot::prelude::*;
use odori_motion::playback::UserData;
use odori_motion::threads::lock;

use super::Server;

static SERVER: Mutex<Option<Server>> = Mutex::new(None);
/// Values released while the server was borrowed. They are dropped after the borrow, since freeing an object may run
/// its script.
static RELEASED: Mutex<Vec<Held>> = Mutex::new(Vec::new());

thread_local! {
    static IS_BORROWED_HERE: Cell<bool> = const { Cell::new(false) };
}

// SAFETY: its engine objects are used only by the thread that holds the lock, on behalf of a call that the engine's
// own rules let that thread make.
unsafe impl Send for Server {}

pub fn start() {
    *lock(&SERVER) = Some(Server::new());
}

/// Nodes that are freed after this find no server, and do nothing.
pub fn shut_down() {
    let server = lock(&SERVER).take();
    drop(server);
}

/// Borrows the server, for reads and for changes that need not show before the next frame.
///
/// Returns the default if there is no server, or if this thread has already borrowed it, which means that a script ran
/// during the borrow.
pub fn with<T: Default>(work: impl FnOnce(&mut Server) -> T) -> T {
    struct Borrow;
    impl Drop for Borrow {
        fn drop(&mut self) {
            IS_BORROWED_HERE.set(false);
        }
    }

    if IS_BORROWED_HERE.replace(true) {
        godot_error!("Odori: a player or a scene was called while a pose was being written, so the call is ignored");
        return T::default();
    }
    let result = {
        let _borrow = Borrow;
        lock(&SERVER).as_mut().map(work).unwrap_or_default()
    };
    let released = std::mem::take(&mut *lock(&RELEASED));
    drop(released);
    result
}

/// Borrows the server, then writes the changed poses and carries out the effects before returning. This may run
/// scripts, so the caller must hold no borrow of a node.
pub fn call<T: Default>(work: impl FnOnce(&mut Server) -> T) -> T {
    let (result, effects) = with(|server| {
        let result = work(server);
        server.runtime.commit(&mut server.backend);
        (result, server.take_effects())
    });
    if let Some(effects) = effects {
        effects.carry_out();
    }
    result
}

/// A script's value, as the runtime holds it.
struct Held(Variant);

// SAFETY: it is only ever cloned and dropped, and the engine counts references atomically.
unsafe impl Send for Held {}
// SAFETY: as above.
unsafe impl Sync for Held {}

impl Drop for Held {
    fn drop(&mut self) {
        if IS_BORROWED_HERE.get() && !self.0.is_nil() {
            lock(&RELEASED).push(Self(std::mem::take(&mut self.0)));
        }
    }
}

pub fn hold(value: Variant) -> UserData {
    Arc::new(Held(value))
}

pub fn unwrap_held(data: Option<&UserData>) -> Variant {
    data.and_then(|data| data.downcast_ref::<Held>()).map(|held| held.0.clone()).unwrap_or_default()
}

//! Lets an object poll its loads once a frame, whether or not it is in the tree.

use std::collections::VecDeque;
use std::sync::Mutex;

use godot::classes::Engine;
use godot::prelude::*;
use odori_motion::threads::lock;

type Poll = fn(InstanceId);

static WAITING: Mutex<VecDeque<(InstanceId, Poll)>> = Mutex::new(VecDeque::new());

pub fn frame_number() -> u64 {
    Engine::singleton().get_process_frames()
}

/// Schedules one call of `poll`, at the end of this frame or the next. The object may have been freed by then.
pub fn poll_soon(id: InstanceId, poll: Poll) {
    let mut waiting = lock(&WAITING);
    if waiting.iter().all(|&(known, _)| known != id) {
        waiting.push_back((id, poll));
    }
}

pub fn poll_waiting() {
    // An object that schedules itself again during this loop waits for the next frame.
    let count = lock(&WAITING).len();
    for _ in 0..count {
        let Some((id, poll)) = lock(&WAITING).pop_front() else { return };
        poll(id);
    }
}

//! Watching together: the messages between a host and its guests, and how each side keeps time. No transport.

mod clock;
mod gate;
mod pace;
mod paths;
mod playout;
mod wire;

pub use clock::HostClock;
pub use gate::{Gate, Verdict};
pub use pace::Pace;
pub use paths::Sharer;
pub use playout::Playout;
pub use wire::{Beat, Look, Message, MotionName, Sample, SharedLayer, ToGuest, ToHost, Wish};

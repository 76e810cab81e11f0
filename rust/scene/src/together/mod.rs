//! Watching together: a session between a host and its guests, with no transport of its own.

mod clock;
mod gate;
mod guest;
mod host;
mod link;
mod mix_receiver;
mod mix_sender;
mod pace;
mod paths;
mod playout;
mod session;
mod visitors;
mod wire;

pub use clock::HostClock;
pub use gate::{Gate, Verdict};
pub use link::{HOST, Output, SessionEvent};
pub use pace::Pace;
pub use paths::Sharer;
pub use playout::Playout;
pub use session::{LoadedLayers, SceneStatus, Session, SessionInput};
pub use wire::{Message, MotionName, Sample, SharedLayer, ToGuest, ToHost, VisitorAvatar};

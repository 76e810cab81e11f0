//! Watching together: a session between a host and its guests, with no transport of its own.

mod clock;
mod guest;
mod host;
mod link;
mod mix_receiver;
mod mix_sender;
mod paths;
mod playout;
mod rate_limiter;
mod session;
mod speed_estimator;
mod visitors;
mod wire;

pub use clock::HostClock;
pub use link::{HOST, Output, SessionEvent};
pub use paths::PathRewriter;
pub use playout::Playout;
pub use rate_limiter::{RateLimiter, Verdict};
pub use session::{LoadedLayers, SceneStatus, Session, SessionInput};
pub use speed_estimator::SpeedEstimator;
pub use wire::{Message, MotionName, Sample, SharedLayer, ToGuest, ToHost, VisitorAvatar};

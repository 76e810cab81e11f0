//! What plays when. Nothing here knows a skeleton.
//!
//! A player's `Playback` is a transport and a mix, and a single clip is a mix of one entry. A `SceneClock` is the same
//! transport over a length, and the players in its scene take their time from it.

pub mod clock;
mod cues;
mod event;
mod guest;
pub mod mix;
mod motion;
mod player;
mod scene_clock;
mod transport;

pub use event::Event;
pub use guest::{ClockSnapshot, PlaybackRequest};
pub use motion::{Marker, Motion, MotionFile, UserData};
pub use player::{Playback, RootMotionSpan};
pub use scene_clock::{FrameTime, Music, MusicTime, SceneChange, SceneClock, SceneStep};
pub use transport::{ClockMode, Transport};

/// Times within this many seconds count as equal, which absorbs the rounding from summing frame lengths.
const TIME_EPSILON: f64 = 1e-7;
/// A step over more laps than this reports only its first lap and its last.
const MAX_LAPS: f64 = 1000.0;

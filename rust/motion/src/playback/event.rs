//! What playback tells its listeners.

use super::Marker;
use crate::humanoid::Side;

/// A `usize` is a track's index.
#[derive(Clone, Debug)]
pub enum Event {
    Marker { track: usize, marker: Marker, is_forward: bool },
    SceneMarker { marker: Marker, is_forward: bool },
    Beat(i64),
    Looped(usize),
    TrackFinished(usize),
    TransitionFinished(usize),
    FootLanded(Side),
    FootLifted(Side),
    ExternalControlStarted,
    ExternalControlEnded,
    Finished,
}

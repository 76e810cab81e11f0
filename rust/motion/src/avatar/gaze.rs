//! How far an avatar's eyes may turn.

use serde::{Deserialize, Serialize};

/// A VRM's `lookAt`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct GazeModel {
    pub by_expression: bool,
    pub inner: RangeMap,
    pub outer: RangeMap,
    pub up: RangeMap,
    pub down: RangeMap,
}

/// A gaze of `input` degrees or more gives `output`: degrees of an eye bone, or an expression's weight.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RangeMap {
    pub input: f32,
    pub output: f32,
}

impl GazeModel {
    /// The default for eye bones whose avatar states no ranges.
    pub(crate) const UNSTATED: Self = {
        let range = RangeMap { input: 60.0, output: 20.0 };
        Self { by_expression: false, inner: range, outer: range, up: range, down: range }
    };
}

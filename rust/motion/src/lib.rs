//! From a motion file's bytes to posed dancers. This crate knows no engine and does no IO.
//!
//! The layers are `clip`, `formats`, `avatar`, `pose`, `playback` and `runtime`. Each uses only those before it.
//!
//! Everything past the readers is in glTF's and Godot's axes: right-handed, +Y up, the dancer facing +Z with the
//! left hand at +X. Clips keep MMD's unit of length; rigs and poses are in metres.

pub mod avatar;
pub mod clip;
pub mod formats;
pub mod humanoid;
pub mod mmd;
pub mod playback;
pub mod pose;
pub mod problem;
pub mod runtime;
pub mod similarity;
pub mod text;
pub mod threads;

mod math;

pub const FRAMES_PER_SECOND: f64 = 30.0;
/// MMD's unit of length, by convention.
pub const METRES_PER_UNIT: f32 = 0.08;
/// The distance from hip joint to ankle on MMD's stock model, in MMD units.
pub const STOCK_LEG_UNITS: f32 = 9.42;

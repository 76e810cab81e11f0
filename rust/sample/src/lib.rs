//! Generates the sample avatar, dance, music and stage, for the demo and the tests. The output is deterministic.

pub mod avatar;
pub mod dance;
pub mod mmd;
pub mod music;
pub mod stage;
pub mod vmd;

mod model;
mod random;
mod scene;

pub use scene::write_sample;

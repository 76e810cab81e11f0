//! Generates the sample avatar, dance, music and stage, for the demo and the tests.

pub mod avatar;
pub mod vmd;

mod model;
mod random;

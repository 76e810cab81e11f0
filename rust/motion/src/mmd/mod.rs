//! MMD's standard bones and morphs, and the names that they go by.

mod bones;
pub mod morphs;

pub use bones::{Limb, MmdBone, Trunk, fold_name};

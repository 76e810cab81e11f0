//! Dance scenes and the files that they name. This crate knows no engine.

pub mod cache;
pub mod cancel;
pub mod combine;
pub mod export;
pub mod format;
pub mod layers;
pub mod limits;
pub mod load;
pub mod loaded;
pub mod model;
pub mod motion;
pub mod music;
pub mod pack;
pub mod pool;
pub mod progress;
pub mod share;
pub mod source;
pub mod together;
pub mod web;

mod blob;
mod error;
mod kind;
mod signature;

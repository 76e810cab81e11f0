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
pub mod texture;
pub mod together;
pub mod web;

mod blob;
mod cache_folder;
mod error;
mod kind;
mod parallel;
mod signature;

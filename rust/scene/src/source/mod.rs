//! From a path as someone wrote it to the bytes that it means: disk, project, zips and the web.

mod address;
mod archive;
mod asset;
mod blob;
mod confine;
mod finder;
mod host;
mod kind;
mod layers;
mod listing;

pub use address::{Address, Place, Written, without_secrets};
pub use asset::{Asset, Content};
pub use blob::Blob;
pub use confine::Trust;
pub use finder::{Finder, Miss, Settings};
pub use host::{Host, Registered};
pub use kind::{AudioFormat, Kind, has_extension};
pub use layers::LayerSource;

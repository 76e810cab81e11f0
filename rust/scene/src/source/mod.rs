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
mod miss;
mod once;
mod open;
mod resource;
mod settings;

pub use address::{Address, Place, Written, without_secrets};
pub use archive::{Archive, Entry};
pub use asset::{Asset, Content};
pub use blob::Blob;
pub use confine::Trust;
pub use finder::Finder;
pub use host::{Host, Registered};
pub use kind::{AudioFormat, Kind, has_extension};
pub use layers::LayerSource;
pub use miss::Miss;
pub use settings::Settings;

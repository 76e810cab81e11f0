//! Resolves a written path to a file's bytes: on disk, in the project, in a zip or on the web.

mod address;
mod archive;
mod asset;
mod confine;
mod finder;
mod host;
mod layers;
mod listing;
mod once;
mod open;
mod resource;
mod settings;

pub(crate) use address::tidy;
pub use address::{Address, Location, ParsedPath, without_secrets};
pub use archive::{Archive, Entry};
pub use asset::{Asset, Content};
pub use confine::Trust;
pub use finder::Finder;
pub use host::{Host, Registered};
pub use layers::LayerSource;
pub use settings::Settings;

pub use crate::blob::Blob;
pub use crate::error::FindError;
pub use crate::kind::{AudioFormat, Kind, MMD_EXTENSIONS, has_extension};

//! Resolves a written path to a file's bytes: on disk, in the project, in a zip or on the web.

mod address;
mod archive;
mod asset;
mod confine;
mod finder;
mod host;
mod listing;
mod once;
mod open;
mod parts;
mod resource;
mod settings;

pub(crate) use address::tidy;
pub use address::{Address, Location, ParsedPath, without_secrets};
pub use archive::{Archive, Entry};
pub use asset::{Asset, Content};
pub use confine::Trust;
pub use finder::Finder;
pub use host::{Host, Registered};
pub(crate) use listing::fold;
pub(crate) use open::{Folder, Found};
pub use parts::Parts;
pub use settings::Settings;

pub use crate::blob::Blob;
pub use crate::error::FindError;
pub use crate::kind::{ANIMATED_MODEL_EXTENSIONS, Kind, MMD_EXTENSIONS, Role, has_extension, has_known_extension};

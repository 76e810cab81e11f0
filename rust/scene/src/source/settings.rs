//! What the application chooses about a load.

use std::path::PathBuf;

use crate::limits::Limits;
use crate::texture::TextureSettings;
use crate::web::WebSettings;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub limits: Limits,
    pub web: WebSettings,
    pub textures: TextureSettings,
    /// Where compiled models are kept, and how much they may take there.
    pub compiled_folder: PathBuf,
    pub compiled_bytes: u64,
    /// The folder that is searched for `NAME as resource`.
    pub resource_folder: String,
    pub zip_password: String,
    /// Loads one asset and one image at a time, which lowers peak memory.
    pub sequential: bool,
}

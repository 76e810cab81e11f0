//! What the application chooses about a load.

use crate::limits::Limits;
use crate::web::WebSettings;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub limits: Limits,
    pub web: WebSettings,
    /// The folder that is searched for `NAME as resource`.
    pub resource_folder: String,
    pub zip_password: String,
    /// Loads one asset at a time, which lowers peak memory.
    pub sequential: bool,
}

//! What the application chooses about a load.

use crate::limits::Limits;
use crate::web::WebSettings;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub limits: Limits,
    pub web: WebSettings,
    /// Where `NAME as resource` is sought.
    pub resource_folder: String,
    pub zip_password: String,
    /// One asset at a time, which lowers peak memory.
    pub sequential: bool,
}

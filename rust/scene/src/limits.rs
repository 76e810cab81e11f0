//! Limits on the resources that an untrusted scene may use. The defaults are far above real use.

pub const MEGABYTE: u64 = 1 << 20;
/// How many zips a path may lead through.
pub const MAX_ZIP_DEPTH: usize = 3;

#[derive(Clone, Debug)]
pub struct Limits {
    pub download_bytes: u64,
    /// The size of one file in memory, whether read from disk, inflated from a zip or unpacked from a model's
    /// accessors.
    pub inflated_bytes: u64,
    /// A texture's longer side, in pixels.
    pub texture_size: usize,
    /// The size of a scene file, a face map or a body-adjust file.
    pub json_bytes: u64,
    pub json_depth: usize,
    /// Also limits the number of backgrounds, and of a layer's bases and wildcards.
    pub dancers: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            download_bytes: 2048 * MEGABYTE,
            inflated_bytes: 1024 * MEGABYTE,
            texture_size: 8192,
            json_bytes: 4 * MEGABYTE,
            json_depth: 64,
            dancers: 2000,
        }
    }
}

/// The error message for something over one of the size limits, which names the limit's project setting.
pub fn too_large(limit: u64, setting: &str) -> String {
    format!("it is larger than {} MB, the limit set by odori/limits/{setting}", limit as f64 / MEGABYTE as f64)
}

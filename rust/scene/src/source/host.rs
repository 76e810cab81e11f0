//! The engine's side of finding files: its folders, the project's files and the registered resources.

use std::path::PathBuf;
use std::sync::Arc;

/// These methods are called from worker threads. Their paths are within the project, without the `res://`.
pub trait Host: Send + Sync {
    /// Where `user://` is.
    fn user_folder(&self) -> PathBuf;
    /// Where `res://` is, unless it is packed.
    fn project_folder(&self) -> Option<PathBuf>;
    /// The names in a folder, or `None` if there is no such folder.
    fn list(&self, folder: &str) -> Option<Vec<String>>;
    /// A file's size and modification time, or `None` if there is no such file.
    fn stat(&self, path: &str) -> Option<(u64, u64)>;
    fn read(&self, path: &str) -> Result<Vec<u8>, String>;
    /// Whether the engine's own loader can load the path. An export holds imported files only as such resources.
    fn is_resource(&self, path: &str) -> bool;
    /// The `res://` path that a `uid://` stands for.
    fn path_of_uid(&self, uid: &str) -> Option<String>;
    /// What the application has registered for `NAME as resource`.
    fn registered(&self, name: &str) -> Option<Registered>;
}

#[derive(Clone, Debug)]
pub enum Registered {
    Path(String),
    Bytes(Arc<[u8]>),
    /// An engine object, by its id.
    Object(i64),
}

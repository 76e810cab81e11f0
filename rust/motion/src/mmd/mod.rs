//! MMD's standard bones and morphs, and the names that they go by.

mod bones;
pub mod morphs;

pub use bones::{Limb, MmdBone, Trunk, fold_name};

/// The name of the same bone or morph on the other side, if this one names a side.
pub fn mirrored_name(name: &str) -> Option<String> {
    let suffixes = [("左", "右"), ("右", "左"), ("Left", "Right"), ("Right", "Left"), ("_L", "_R"), ("_R", "_L")];
    for (own, other) in suffixes {
        if let Some(stem) = name.strip_suffix(own) {
            return Some(format!("{stem}{other}"));
        }
        if let Some(stem) = name.strip_prefix(own).filter(|_| !own.is_ascii()) {
            return Some(format!("{other}{stem}"));
        }
    }
    None
}

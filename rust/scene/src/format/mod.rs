//! Reads AnimLite's scene JSON: parses text into checked layers, and merges the layers into one definition.

mod combine;
mod definition;
mod fields;
mod item;
mod json;
mod layer;
mod look;
mod merge;
mod pattern;
mod schema;

pub use combine::{CombineMode, CombineOptions};
pub use definition::{Animation, Attachment, Audio, Camera, Dancer, Definition, Info, Marker, Model, ScenePath};
pub use fields::kind_of_path;
pub use layer::{Layer, is_meant_as_layer, is_scene};
pub use look::{Backdrop, Look, Rgb};
pub use merge::Merger;
pub use pattern::Pattern;
pub use schema::json_schema;

//! What the engine-free tests share: a measurable avatar, and a runtime on a fake engine. It is never shipped.

pub mod avatar;
pub mod engine;
pub mod mmd;
pub mod skin;
pub mod timing;
pub mod world;

mod compiler;
mod keys;

pub use compiler::with_compiler;
pub use keys::{clip, clip_of, degrees_between, rotation_key, translation_key};

//! The classes that scripts use. Each node holds only its settings and a handle, and calls the server.

pub mod enums;
mod modes;
mod player;
mod sampler;
mod scene;
mod sync;
mod track;
mod volumes;

//! Files and resources, turned into what can be played: motions, avatars, and models with combined meshes.

pub mod avatar;
pub mod combine;
pub mod files;
pub mod listening;
pub mod loading;
pub mod materials;
pub mod mmd;
pub mod motion;
pub mod motion_loader;

pub mod skin;
pub mod surfaces;
pub mod textures;
pub mod toon;

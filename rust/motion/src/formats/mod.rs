//! Readers that turn bytes into clips, and readers of the files that go with a motion.

pub mod body_adjust;
pub mod bvh;
pub mod capture;
pub mod face_map;
pub mod mmd_model;
pub mod take;
pub mod vmd;
pub mod vpd;

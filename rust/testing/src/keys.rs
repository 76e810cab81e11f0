//! Tiny motions, built key by key.

use std::sync::Arc;

use glam::Quat;
use odori_motion::clip::Clip;
use odori_sample::vmd::{BoneKey, Vmd};

pub fn clip_of(bytes: &[u8]) -> Arc<Clip> {
    let (clip, problems) = odori_motion::formats::vmd::read(bytes, "test.vmd").unwrap();
    assert_eq!(problems, []);
    Arc::new(clip)
}

pub fn clip(bones: impl IntoIterator<Item = BoneKey>) -> Arc<Clip> {
    clip_of(&Vmd { bones: bones.into_iter().collect(), ..Vmd::default() }.to_bytes())
}

/// A key with this rotation, given in Godot's axes.
pub fn rotation_key(name: &str, frame: u32, rotation: Quat) -> BoneKey {
    BoneKey { rotation: [-rotation.x, -rotation.y, rotation.z, rotation.w], ..BoneKey::new(name, frame) }
}

/// A key with this translation, given in Godot's axes and MMD's units.
pub fn translation_key(name: &str, frame: u32, [x, y, z]: [f32; 3]) -> BoneKey {
    BoneKey { offset: [x, y, -z], ..BoneKey::new(name, frame) }
}

pub fn degrees_between(a: Quat, b: Quat) -> f32 {
    let difference = a * b.conjugate();
    2.0 * difference.xyz().length().atan2(difference.w.abs()).to_degrees()
}

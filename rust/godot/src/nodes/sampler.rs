//! `PoseSampler`: poses as arrays, with no node.

use std::sync::Arc;

use glam::Affine3A;
use godot::prelude::*;
use odori_motion::avatar::AvatarAsset;
use odori_motion::pose::Evaluator;

/// Gives a dance's poses as arrays, for crowds that you draw yourself.
///
/// Make one with [method VmdPlayer.create_sampler]. It stays valid after the player or the avatar is freed.
#[derive(GodotClass)]
#[class(base = RefCounted, no_init, tool)]
pub struct PoseSampler {
    evaluator: Evaluator,
    asset: Arc<AvatarAsset>,
    /// The bones' indices, with parents before their children.
    order: Vec<usize>,
    globals: Vec<Affine3A>,
}

#[godot_api]
impl PoseSampler {
    /// Returns every bone's transform at this time, in the skeleton's space and bone order. Each is 12 numbers, laid
    /// out as in a [member MultiMesh.buffer]. Springs and ground are not applied.
    #[func]
    fn sample(&mut self, seconds: f64) -> PackedFloat32Array {
        let (pose, skeleton) = (self.evaluator.pose_at(seconds), &self.asset.description().skeleton);
        for &bone in &self.order {
            let local = pose.local(skeleton, bone);
            self.globals[bone] = skeleton.bones[bone].parent.map_or(local, |parent| self.globals[parent] * local);
        }
        let rows = |global: &Affine3A| {
            let columns = global.to_cols_array_2d();
            (0..12).map(move |at| columns[at % 4][at / 4])
        };
        self.globals.iter().flat_map(rows).collect::<Vec<_>>().into()
    }
}

impl PoseSampler {
    pub fn new(mut evaluator: Evaluator, asset: Arc<AvatarAsset>) -> Gd<Self> {
        evaluator.forget_morphs();
        let order = asset.description().skeleton.parents_first();
        Gd::from_object(Self { evaluator, asset, globals: vec![Affine3A::IDENTITY; order.len()], order })
    }
}

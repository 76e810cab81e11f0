//! `PoseSampler`: poses as arrays, with no node.

use glam::Affine3A;
use godot::prelude::*;
use odori_motion::avatar::Bone;
use odori_motion::pose::Solver;

/// Gives a dance's poses as arrays, for crowds that you draw yourself.
///
/// [method VmdPlayer.create_sampler] makes one. It keeps nothing of the player or the avatar, which may be freed.
#[derive(GodotClass)]
#[class(base = RefCounted, no_init, tool)]
pub struct PoseSampler {
    solver: Solver,
    bones: Vec<Bone>,
    /// Parents first.
    order: Vec<usize>,
    globals: Vec<Affine3A>,
}

#[godot_api]
impl PoseSampler {
    /// Every bone's transform in the skeleton's space, in the skeleton's order. Each is 12 numbers, laid out as in a
    /// [member MultiMesh.buffer]. There are no springs and no ground.
    #[func]
    fn sample(&mut self, seconds: f64) -> PackedFloat32Array {
        let pose = self.solver.solve(seconds);
        pose.bones.iter().zip(&pose.rotations).for_each(|(&bone, &rotation)| self.bones[bone].rotation = rotation);
        self.bones[pose.bones[0]].translation = pose.hips_position.into();
        for &index in &self.order {
            let bone = &self.bones[index];
            let local = Affine3A::from_scale_rotation_translation(bone.scale, bone.rotation, bone.translation);
            self.globals[index] = bone.parent.map_or(local, |parent| self.globals[parent] * local);
        }
        let rows = |global: &Affine3A| {
            let columns = global.to_cols_array_2d();
            (0..12).map(move |at| columns[at % 4][at / 4])
        };
        self.globals.iter().flat_map(rows).collect::<Vec<_>>().into()
    }
}

impl PoseSampler {
    pub fn new(solver: Solver, bones: Vec<Bone>) -> Gd<Self> {
        let mut order: Vec<_> = (0..bones.len()).collect();
        order.sort_by_cached_key(|&bone| std::iter::successors(Some(bone), |&bone| bones[bone].parent).count());
        Gd::from_object(Self { solver, globals: vec![Affine3A::IDENTITY; bones.len()], bones, order })
    }
}

//! Which bones move a mesh's vertices.

use glam::Vec3A;
use godot::classes::mesh::ArrayType;
use godot::classes::{BoneAttachment3D, MeshInstance3D, Skeleton3D, Skin};
use godot::meta::PackedElement;
use godot::prelude::*;

use crate::convert::{ToPlain, ancestors, transform_within};

/// One skin for all the meshes. A bone has an entry for each bind pose that it is used with.
#[derive(Default)]
pub struct Binds(Vec<(i32, Transform3D)>);

impl Binds {
    pub fn all(&self) -> &[(i32, Transform3D)] {
        &self.0
    }

    /// Adds the bind if it is new.
    pub fn index(&mut self, bind: (i32, Transform3D)) -> i32 {
        self.0.iter().position(|own| *own == bind).unwrap_or_else(|| {
            self.0.push(bind);
            self.0.len() - 1
        }) as i32
    }

    pub fn to_skin(&self) -> Gd<Skin> {
        let mut skin = Skin::new_gd();
        for &(bone, pose) in &self.0 {
            skin.add_bind(bone, pose);
        }
        skin
    }
}

/// One of a surface's arrays. It is empty if the surface lacks it.
pub fn array<T: PackedElement>(arrays: &VarArray, kind: ArrayType) -> Vec<T> {
    arrays
        .get(kind.ord() as usize)
        .and_then(|array| array.try_to::<PackedArray<T>>().ok())
        .map(|array| array.to_vec())
        .unwrap_or_default()
}

/// Adds each vertex of a mesh that a skeleton moves, with the bone that moves it most and in that bone's space.
/// `surfaces` are the arrays of the mesh's surfaces.
pub fn skin_points(
    instance: &Gd<MeshInstance3D>,
    surfaces: impl Iterator<Item = VarArray>,
    root: &Gd<Node>,
    skeleton: &Gd<Skeleton3D>,
    found: &mut Vec<(usize, Vec3A)>,
) {
    let mut binds = Binds::default();
    let Some((transform, own_binds)) = binding(instance, root, Some(skeleton), &mut binds) else { return };
    if own_binds.is_empty() {
        return;
    }
    for arrays in surfaces {
        let (vertices, indices): (Vec<Vector3>, Vec<i32>) =
            (array(&arrays, ArrayType::VERTEX), array(&arrays, ArrayType::INDEX));
        let (bones, weights): (Vec<i32>, Vec<f32>) =
            (array(&arrays, ArrayType::BONES), array(&arrays, ArrayType::WEIGHTS));
        // A VRM's surfaces often share one list of vertices.
        let mut is_used = vec![indices.is_empty(); vertices.len()];
        for index in indices {
            if let Some(is_used) = is_used.get_mut(index as usize) {
                *is_used = true;
            }
        }
        let per_vertex =
            if instance.get_skin().is_some() { bones.len().min(weights.len()) / vertices.len().max(1) } else { 0 };
        for (index, &vertex) in vertices.iter().enumerate().filter(|(index, _)| is_used[*index]) {
            let heaviest =
                (index * per_vertex..(index + 1) * per_vertex).max_by(|&a, &b| weights[a].total_cmp(&weights[b]));
            if let Some(&bind) = own_binds.get(heaviest.map_or(0, |at| bones[at] as usize)) {
                let (bone, pose) = binds.0[bind as usize];
                found.push((bone as usize, (pose * (transform * vertex)).plain().into()));
            }
        }
    }
}

/// The bone of each of a mesh's binds, or else the bone that the mesh is attached to. One that is missing is -1.
pub fn bind_bones(instance: &Gd<MeshInstance3D>, skeleton: &Gd<Skeleton3D>) -> Vec<i32> {
    if let Some(skin) = instance.get_skin() {
        let bone = |index| {
            let name = skin.get_bind_name(index);
            if name.is_empty() { skin.get_bind_bone(index) } else { skeleton.find_bone(&name.to_string()) }
        };
        return (0..skin.get_bind_count()).map(bone).collect();
    }
    let attachment = ancestors(instance).find_map(|node| node.try_cast::<BoneAttachment3D>().ok());
    // godot-vrm renames bones, and leaves their attachments with the old names.
    let bone = |attachment: Gd<BoneAttachment3D>| match skeleton.find_bone(&attachment.get_bone_name()) {
        -1 => attachment.get_bone_idx(),
        named => named,
    };
    attachment.map(bone).into_iter().collect()
}

/// Returns the transform to apply to a mesh's vertices, and the index in `binds` of each of the mesh's own binds. A
/// mesh under a `BoneAttachment3D` becomes skinned to that bone.
pub fn binding(
    instance: &Gd<MeshInstance3D>,
    root: &Gd<Node>,
    skeleton: Option<&Gd<Skeleton3D>>,
    binds: &mut Binds,
) -> Option<(Transform3D, Vec<i32>)> {
    let node = instance.clone().upcast::<Node>();
    let attachment = ancestors(&node).find_map(|node| node.try_cast::<BoneAttachment3D>().ok());
    let is_ours = |found: Option<Gd<Node>>| skeleton.filter(|&skeleton| found == Some(skeleton.clone().upcast()));
    if let Some(skin) = instance.get_skin() {
        let skeleton =
            is_ours(instance.get_node_or_null(&instance.get_skeleton_path())).and(is_ours(node.get_parent()))?;
        if instance.get_transform() != Transform3D::IDENTITY {
            return None;
        }
        let bones = (0..).zip(bind_bones(instance, skeleton));
        let own_binds = bones.map(|(index, bone)| binds.index((bone.max(0), skin.get_bind_pose(index))));
        Some((Transform3D::IDENTITY, own_binds.collect()))
    } else if let Some(attachment) = attachment {
        let bone = bind_bones(instance, is_ours(attachment.get_parent())?).pop().filter(|&bone| bone >= 0)?;
        Some((transform_within(&node, &attachment.upcast()), vec![binds.index((bone, Transform3D::IDENTITY))]))
    } else {
        Some((transform_within(&node, root), Vec::new()))
    }
}

/// Godot rounds skin weights down to 16 bits, and what they lack of 1 pulls a vertex towards the skeleton's origin: by
/// 2 mm for a dancer that is 40 m from it. This gives the rest to each vertex's heaviest bone.
pub fn make_whole(weights: &mut [f32], vertex_count: usize) {
    const STEPS: f32 = u16::MAX as f32;
    let per_vertex = weights.len() / vertex_count.max(1);
    for vertex in weights.chunks_mut(per_vertex.max(1)) {
        let lack = STEPS - vertex.iter().map(|weight| (weight * STEPS).round()).sum::<f32>();
        if let Some(heaviest) = vertex.iter_mut().max_by(|a, b| a.total_cmp(b)) {
            *heaviest += lack / STEPS;
        }
        // A little more keeps each one from being rounded down again.
        for weight in vertex.iter_mut().filter(|weight| **weight > 0.0) {
            *weight += 0.25 / STEPS;
        }
    }
}

//! Makes a PMX or PMD consistent, so that nothing after the reader has to check an index.

use glam::Vec3;

use super::file::{File, Read, Target};
use super::{Ik, MmdModel, ModelBone, Offsets, Vertex};
use crate::problem::Severity;

/// Each is several times what the heaviest real models have, and bounds the time that a load or a frame can take.
const MAX_BONES: usize = 8192;
const MAX_DEPTH: usize = 512;
pub const MAX_MATERIALS: usize = 4096;
const MAX_MORPHS: usize = 8192;
const MAX_BODIES: usize = 2048;
const MAX_JOINTS: usize = 8192;
const MAX_IK_CHAINS: usize = 512;

/// The vertex indices, which the materials share out in their order.
pub struct Faces {
    indices: Vec<u32>,
    taken: usize,
}

impl Faces {
    pub fn read(file: &mut File, width: usize) -> Read<Self> {
        file.enter("faces");
        let index = |file: &mut File| Ok(file.index(Target::Vertex, width)?.map_or(u32::MAX, |index| index as u32));
        Ok(Self { indices: file.list(4, width, index)?, taken: 0 })
    }

    /// Reads a material's count of indices, and returns its triangles.
    pub fn take(&mut self, file: &mut File) -> Read<Vec<[u32; 3]>> {
        let (offset, count, rest) = (file.offset(), file.unsigned(4)?, &self.indices[self.taken..]);
        if count > rest.len() {
            file.warn(offset, "a material has more faces than the model, and gets those that are left");
        }
        let own = &rest[..count.min(rest.len())];
        self.taken += own.len();
        Ok(own.as_chunks().0.to_vec())
    }
}

/// `later_sections` is the outcome of reading what follows the bones, without which a model can still be shown.
pub fn finish(mut model: MmdModel, mut file: File, later_sections: Read<()>) -> Read<MmdModel> {
    let chain_count = model.bones.iter().filter(|bone| bone.ik.is_some()).count();
    for (count, limit, noun) in [
        (model.bones.len(), MAX_BONES, "bones"),
        (chain_count, MAX_IK_CHAINS, "IK chains"),
        (model.materials.len(), MAX_MATERIALS, "materials"),
        (model.morphs.len(), MAX_MORPHS, "morphs"),
        (model.bodies.len(), MAX_BODIES, "rigid bodies"),
        (model.joints.len(), MAX_JOINTS, "joints"),
    ] {
        if count > limit {
            return Err(format!("byte {}: it has {count} {noun}, and the limit is {limit}", file.offset()));
        }
    }
    file.check_references(Target::Vertex, "vertex", model.vertices.len());
    file.check_references(Target::Bone, "bone", model.bones.len());
    file.check_references(Target::Material, "material", model.materials.len());
    if later_sections.is_ok() {
        file.check_references(Target::Morph, "morph", model.morphs.len());
        file.check_references(Target::Body, "rigid body", model.bodies.len());
    }

    mend_mesh(&mut model);
    mend_bones(&mut model.bones, &mut file);
    mend_morphs(&mut model);
    let (bone_count, body_count) = (model.bones.len(), model.bodies.len());
    for body in &mut model.bodies {
        body.bone.take_if(|bone| *bone >= bone_count);
    }
    model.joints.retain(|joint| joint.bodies[0] != joint.bodies[1] && joint.bodies.iter().all(|&at| at < body_count));

    model.problems = file.into_problems();
    if let Err(cause) = later_sections {
        model.problems.push((Severity::Error, format!("{cause}. It loads without those, and without physics")));
    }
    Ok(model)
}

fn mend_mesh(model: &mut MmdModel) {
    for vertex in &mut model.vertices {
        vertex.normal = vertex.normal.normalize_or(Vec3::Y);
        normalize_weights(vertex, model.bones.len());
    }
    for material in &mut model.materials {
        material.triangles.retain(|triangle| triangle.iter().all(|&index| (index as usize) < model.vertices.len()));
    }
}

fn normalize_weights(vertex: &mut Vertex, bone_count: usize) {
    for (bone, weight) in vertex.bones.iter_mut().zip(&mut vertex.weights) {
        if usize::from(*bone) >= bone_count {
            (*bone, *weight) = (0, 0.0);
        }
        *weight = weight.max(0.0);
    }
    let sum: f32 = vertex.weights.iter().sum();
    vertex.weights = match sum > 1e-6 {
        true => vertex.weights.map(|weight| weight / sum),
        false => [f32::from(bone_count > 0), 0.0, 0.0, 0.0],
    };
}

fn mend_bones(bones: &mut [ModelBone], file: &mut File) {
    let count = bones.len();
    for bone in bones.iter_mut() {
        bone.parent.take_if(|parent| *parent >= count);
        bone.append.take_if(|append| append.source >= count);
        bone.ik.take_if(|ik| ik.effector >= count);
        if let Some(ik) = &mut bone.ik {
            ik.loops = ik.loops.min(Ik::MAX_LOOPS);
            ik.links.retain(|link| link.bone < count);
            ik.links.truncate(MAX_DEPTH);
        }
    }
    for bone in 0..count {
        if ancestors(bones, bone).take(count).any(|ancestor| ancestor == bone) {
            file.warn(file.bone_offsets[bone], "a bone is its own ancestor, so it is given no parent");
            bones[bone].parent = None;
        }
    }
    for bone in 0..count {
        if ancestors(bones, bone).nth(MAX_DEPTH).is_some() {
            file.warn(file.bone_offsets[bone], format!("a bone is over {MAX_DEPTH} deep, so it is given no parent"));
            bones[bone].parent = None;
        }
    }
}

fn ancestors(bones: &[ModelBone], bone: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(bones[bone].parent, |&parent| bones[parent].parent)
}

fn mend_morphs(model: &mut MmdModel) {
    let morph_count = model.morphs.len();
    for morph in &mut model.morphs {
        match &mut morph.offsets {
            Offsets::Group(members) => members.retain(|member| member.0 < morph_count),
            Offsets::Vertex(offsets) => offsets.retain(|offset| offset.0 < model.vertices.len()),
            Offsets::Uv(offsets) => offsets.retain(|offset| offset.0 < model.vertices.len()),
            Offsets::Bone(offsets) => offsets.retain(|offset| offset.bone < model.bones.len()),
            Offsets::Material(offsets) => {
                offsets.retain(|offset| offset.material.is_none_or(|material| material < model.materials.len()));
            }
            Offsets::Unused => {}
        }
    }
}

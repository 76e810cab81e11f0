//! Puts the figure into a glTF file, which `v0` or `v1` then makes a VRM.

mod v0;
mod v1;

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::expressions::morph_targets;
use super::figure::face::Face;
use super::figure::{self, Part};
use super::materials::Material;
use super::palette::Palette;
use super::rig::Rig;
use super::{AvatarSpec, VrmVersion};
use crate::model::gltf::Gltf;
use crate::model::mesh::Mesh;
use crate::model::paint::weave_normals;

const AUTHOR: &str = "Odori";
const FACE_MESH: usize = 1;
const HEAVY_BODY_MESHES: usize = 11;
/// The gaze angle at which the eyes stop, and how far the eye bones have then turned.
const GAZE_INPUT_DEGREES: f32 = 30.0;
const GAZE_BONE_DEGREES: f32 = 10.0;

pub fn write(spec: &AvatarSpec) -> Vec<u8> {
    let rig = Rig::new(spec);
    let mut gltf = Gltf::new();
    Material::add_textures(&mut gltf, Palette::numbered(spec.palette), spec.is_heavy);
    gltf.json["materials"] = Material::ALL.map(Material::to_gltf).into();
    add_skeleton(&mut gltf, &rig);
    let mut pieces = body_pieces(&rig).into_iter();
    let body = add_body(&mut gltf, &rig, "karada", pieces.next().unwrap_or_default());
    let face = add_face(&mut gltf, &rig);
    let mut roots = vec![0, body, face];
    for (number, parts) in pieces.enumerate() {
        roots.push(add_body(&mut gltf, &rig, &format!("karada{}", number + 2), parts));
    }
    if spec.is_heavy {
        let normals = gltf.texture("weave", &weave_normals(2048));
        gltf.json["materials"][Material::Outfit as usize]["normalTexture"] = json!({ "index": normals });
    }
    match spec.version {
        VrmVersion::V0 => v0::extend(&mut gltf.json, &rig),
        VrmVersion::V1 => v1::extend(&mut gltf.json, &rig, face),
    }
    gltf.into_glb(&roots)
}

fn add_skeleton(gltf: &mut Gltf, rig: &Rig) {
    let all: Vec<usize> = (0..rig.joints.len()).collect();
    for (index, joint) in rig.joints.iter().enumerate() {
        let (translation, rotation) = (joint.translation.to_array(), joint.rotation.to_array());
        let mut node = json!({ "name": joint.name, "translation": translation, "rotation": rotation });
        let children: Vec<_> = all.iter().filter(|&&child| rig.joints[child].parent == Some(index)).collect();
        if !children.is_empty() {
            node["children"] = json!(children);
        }
        gltf.push("nodes", node);
    }
    add_skin(gltf, rig, &all);
}

fn add_skin(gltf: &mut Gltf, rig: &Rig, joints: &[usize]) -> usize {
    let all = rig.inverse_binds();
    let inverse_binds = gltf.matrices(&joints.iter().map(|&joint| all[joint]).collect::<Vec<_>>());
    gltf.push("skins", json!({ "joints": joints, "skeleton": 0, "inverseBindMatrices": inverse_binds }))
}

/// Adds a skin of the joints that move these surfaces and of their ancestors, and renumbers the vertices' joints for it.
fn add_own_skin(gltf: &mut Gltf, rig: &Rig, surfaces: &mut [(usize, Mesh)]) -> usize {
    let mut influences: Vec<_> =
        surfaces.iter_mut().flat_map(|surface| &mut surface.1.vertices).flat_map(|it| &mut it.influences).collect();
    let lineage = |joint: usize| std::iter::successors(Some(joint), |&joint| rig.joints[joint].parent);
    let joints: BTreeSet<_> = influences.iter().flat_map(|influence| lineage(influence.0)).collect();
    for influence in &mut influences {
        influence.0 = joints.range(..influence.0).count();
    }
    add_skin(gltf, rig, &Vec::from_iter(joints))
}

/// The parts of each of the body's meshes.
fn body_pieces(rig: &Rig) -> Vec<Vec<Part>> {
    let count = if rig.spec.is_heavy { HEAVY_BODY_MESHES } else { 1 };
    let mut pieces: Vec<_> = (0..count).map(|_| Vec::new()).collect();
    for (number, part) in figure::body(&rig.bones).into_iter().enumerate() {
        pieces[number % count].push(part);
    }
    pieces
}

fn add_body(gltf: &mut Gltf, rig: &Rig, name: &str, parts: Vec<Part>) -> usize {
    let mut surfaces = fit(parts, rig);
    let skin = if rig.spec.is_heavy { add_own_skin(gltf, rig, &mut surfaces) } else { 0 };
    let primitives: Vec<_> = surfaces.iter().map(|(material, mesh)| gltf.primitive(mesh, *material)).collect();
    add_skinned(gltf, json!({ "name": name, "primitives": primitives }), skin)
}

fn add_face(gltf: &mut Gltf, rig: &Rig) -> usize {
    let surfaces = |face: &Face| fit(face.parts(&rig.bones), rig);
    let (names, shapes): (Vec<_>, Vec<_>) = morph_targets().iter().map(|(name, face)| (*name, surfaces(face))).unzip();
    let extras = json!({ "targetNames": names });
    let mut primitives = Vec::new();
    for (at, (material, neutral)) in surfaces(&Face::NEUTRAL).iter().enumerate() {
        let mut primitive = gltf.primitive(neutral, *material);
        primitive["targets"] = shapes.iter().map(|shape| gltf.morph_target(neutral, &shape[at].1)).collect();
        primitive["extras"] = extras.clone();
        primitives.push(primitive);
    }
    add_skinned(gltf, json!({ "name": "kao", "primitives": primitives, "extras": extras }), 0)
}

fn add_skinned(gltf: &mut Gltf, mesh: Value, skin: usize) -> usize {
    let name = mesh["name"].clone();
    let mesh = gltf.push("meshes", mesh);
    gltf.push("nodes", json!({ "name": name, "mesh": mesh, "skin": skin }))
}

/// Takes parts out of design space, and joins them into one mesh for each material.
fn fit(parts: Vec<Part>, rig: &Rig) -> Vec<(usize, Mesh)> {
    let mut surfaces = vec![Mesh::default(); Material::ALL.len()];
    for Part { material, region, mesh } in parts {
        surfaces[material as usize].append(mesh.edited(|vertex| {
            vertex.normal = rig.spec.fit_normal(vertex.normal, vertex.position, region);
            vertex.position = rig.spec.fit_point(vertex.position, region);
            vertex.influences = joint_influences(&vertex.influences, rig);
        }));
    }
    surfaces.into_iter().enumerate().filter(|(_, mesh)| !mesh.vertices.is_empty()).collect()
}

/// glTF wants at most four joints, each once, with weights that sum to 1.
fn joint_influences(bone_influences: &[(usize, f32)], rig: &Rig) -> Vec<(usize, f32)> {
    let mut influences: Vec<(usize, f32)> = Vec::new();
    for &(bone, weight) in bone_influences.iter().filter(|influence| influence.1 > 1e-3) {
        let joint = rig.joint_of_bone[bone];
        match influences.iter_mut().find(|influence| influence.0 == joint) {
            Some(influence) => influence.1 += weight,
            None => influences.push((joint, weight)),
        }
    }
    influences.sort_by(|a, b| b.1.total_cmp(&a.1));
    influences.truncate(4);
    let total: f32 = influences.iter().map(|influence| influence.1).sum();
    influences.iter().map(|&(joint, weight)| (joint, weight / total)).collect()
}

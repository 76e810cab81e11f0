//! The older PMD format.

use std::collections::BTreeSet;

use encoding_rs::SHIFT_JIS;
use glam::Vec3;

use super::writer::Writer;
use super::{Model, Morph, Offsets, SphereMode, Toon, Vertex};

const NAME: usize = 20;
const COMMENT: usize = 256;
const FRAME_NAME: usize = 50;
const TOON_NAME: usize = 100;
const TOON_SLOTS: usize = 10;
const NO_TOON: u8 = 0xFF;

#[derive(Clone, Copy)]
enum BoneKind {
    Rotates = 0,
    Moves = 1,
    Ik = 2,
    IkLink = 4,
    AppendsWhole = 5,
    IkTarget = 6,
    Twists = 8,
    AppendsPart = 9,
}

type VertexMorph<'a> = (&'a Morph, &'a [(i32, Vec3)]);

impl Model {
    /// Keeps what PMD can hold: a vertex's two heaviest bones, vertex morphs, appended rotations, and a fixed axis
    /// that points at a child. Layers and IK limits are lost, and a sphere map's extension decides its mode.
    /// Names are cut to 20 bytes, and so is a material's `texture*sphere`.
    pub fn to_pmd(&self) -> Vec<u8> {
        let mut morphs = Vec::new();
        for morph in &self.morphs {
            if let Offsets::Vertex(offsets) = &morph.offsets {
                morphs.push((morph, offsets.as_slice()));
            }
        }
        let (toon_table, toon_slots) = toons(self);
        let mut writer = Writer::default();
        let out = &mut writer;
        out.bytes.extend(b"Pmd");
        out.floats(&[1.0]);
        write_text(out, &self.name, NAME);
        write_text(out, &self.comment, COMMENT);
        out.count(self.vertices.len(), 4);
        for vertex in &self.vertices {
            write_vertex(out, vertex);
        }
        out.count(self.indices.len(), 4);
        for &index in &self.indices {
            out.integer(index, 2);
        }
        write_materials(out, self, &toon_slots);
        write_bones(out, self);
        write_ik_chains(out, self);
        write_morphs(out, self, &morphs);
        write_display_frames(out, self.bones.len(), morphs.len());
        write_english_names(out, self.bones.len(), morphs.len());
        for path in &toon_table {
            write_text(out, path, TOON_NAME);
        }
        write_physics(out, self);
        writer.bytes
    }
}

fn write_vertex(out: &mut Writer, vertex: &Vertex) {
    let mut influences = vertex.skin.influences();
    if influences.len() > 2 {
        influences.sort_by(|a, b| b.1.total_cmp(&a.1));
    }
    let first = influences[0];
    let second = influences.get(1).copied().filter(|&(bone, _)| bone != -1).unwrap_or((first.0, 0.0));
    out.vec3s(&[vertex.position, vertex.normal]);
    out.floats(&vertex.uv.to_array());
    out.integer(first.0, 2);
    out.integer(second.0, 2);
    out.byte((100.0 * first.1 / (first.1 + second.1)).round() as u8);
    out.byte((vertex.edge_scale == 0.0).into());
}

/// The table of toon files, and each material's slot in it. A model's own toons take slots that no shared one needs.
fn toons(model: &Model) -> (Vec<String>, Vec<u8>) {
    let mut table: Vec<_> = (1..=TOON_SLOTS).map(|number| format!("toon{number:02}.bmp")).collect();
    let is_shared = |slot: usize| model.materials.iter().any(|material| material.toon == Toon::Shared(slot as u8));
    let mut free = (0..TOON_SLOTS).filter(|&slot| !is_shared(slot));
    let mut slots = Vec::new();
    for material in &model.materials {
        slots.push(match material.toon {
            Toon::None => NO_TOON,
            Toon::Shared(slot) => slot,
            Toon::Texture(texture) => {
                if let Some(path) = item(&model.textures, texture)
                    && let Some(slot) = table.iter().position(|known| known == path).or_else(|| free.next())
                {
                    table[slot].clone_from(path);
                    slot as u8
                } else {
                    NO_TOON
                }
            }
        });
    }
    (table, slots)
}

fn write_materials(out: &mut Writer, model: &Model, toon_slots: &[u8]) {
    out.count(model.materials.len(), 4);
    for (material, &toon) in model.materials.iter().zip(toon_slots) {
        let has_sphere = matches!(material.sphere_mode, SphereMode::Multiply | SphereMode::Add);
        let textures = [material.texture, if has_sphere { material.sphere } else { -1 }];
        let paths: Vec<_> = textures.iter().filter_map(|&texture| item(&model.textures, texture)).cloned().collect();
        out.vec4s(&[material.diffuse]);
        out.floats(&[material.specular_power]);
        out.vec3s(&[material.specular, material.ambient]);
        out.byte(toon);
        out.byte(material.edge.into());
        out.integer(material.index_count, 4);
        write_text(out, &paths.join("*"), NAME);
    }
}

fn write_bones(out: &mut Writer, model: &Model) {
    out.count(model.bones.len(), 2);
    for (index, bone) in model.bones.iter().enumerate() {
        let (kind, tail, related) = bone_role(model, index as i32);
        write_text(out, &bone.name, NAME);
        out.integer(bone.parent, 2);
        out.integer(tail, 2);
        out.byte(kind as u8);
        out.integer(related, 2);
        out.vec3s(&[bone.position]);
    }
}

/// A bone's kind, its tail and its related bone. The kind decides what the other two mean, and 0 stands for none.
fn bone_role(model: &Model, index: i32) -> (BoneKind, i32, i32) {
    let bone = &model.bones[index as usize];
    let children = || model.bones.iter().zip(0..).filter(|(child, _)| child.parent == index);
    let tail = children().next().map_or(0, |(_, child)| child);
    if bone.ik.is_some() {
        return (BoneKind::Ik, tail, 0);
    }
    if let Some(append) = bone.append.filter(|append| append.rotation) {
        if append.ratio == 1.0 {
            return (BoneKind::AppendsWhole, tail, append.source);
        }
        return (BoneKind::AppendsPart, append.source, (append.ratio * 100.0).round() as i32);
    }
    if let Some(axis) = bone.fixed_axis {
        let alignment = |position: Vec3| (position - bone.position).normalize_or_zero().dot(axis);
        let aligned = children().max_by(|a, b| alignment(a.0.position).total_cmp(&alignment(b.0.position)));
        if let Some((_, child)) = aligned {
            return (BoneKind::Twists, child, 0);
        }
    }
    for (owner, at) in model.bones.iter().zip(0..) {
        let Some(ik) = &owner.ik else { continue };
        if ik.links.iter().any(|link| link.bone == index) {
            return (BoneKind::IkLink, tail, at);
        }
        if ik.target == index && tail == 0 {
            return (BoneKind::IkTarget, tail, at);
        }
    }
    (if bone.movable { BoneKind::Moves } else { BoneKind::Rotates }, tail, 0)
}

fn write_ik_chains(out: &mut Writer, model: &Model) {
    out.count(model.bones.iter().filter(|bone| bone.ik.is_some()).count(), 2);
    for (bone, index) in model.bones.iter().zip(0..) {
        let Some(ik) = &bone.ik else { continue };
        out.integer(index, 2);
        out.integer(ik.target, 2);
        out.count(ik.links.len(), 1);
        out.integer(ik.loops, 2);
        out.floats(&[ik.unit_angle / 4.0]);
        for link in &ik.links {
            out.integer(link.bone, 2);
        }
    }
}

/// A base morph comes first, with the position of every vertex that moves. The others index into it.
fn write_morphs(out: &mut Writer, model: &Model, morphs: &[VertexMorph]) {
    if morphs.is_empty() {
        out.count(0, 2);
        return;
    }
    let moved: BTreeSet<i32> = morphs.iter().flat_map(|(_, offsets)| offsets.iter().map(|offset| offset.0)).collect();
    let base = Vec::from_iter(moved);
    out.count(morphs.len() + 1, 2);
    write_text(out, "base", NAME);
    out.count(base.len(), 4);
    out.byte(0);
    for &vertex in &base {
        out.integer(vertex, 4);
        out.vec3s(&[item(&model.vertices, vertex).map_or(Vec3::ZERO, |vertex| vertex.position)]);
    }
    for &(morph, offsets) in morphs {
        write_text(out, &morph.name, NAME);
        out.count(offsets.len(), 4);
        out.byte(morph.panel as u8);
        for &(vertex, offset) in offsets {
            out.count(base.partition_point(|&other| other < vertex), 4);
            out.vec3s(&[offset]);
        }
    }
}

/// The editor's lists: the morphs, then one frame with every bone but the first, which MMD lists by itself.
fn write_display_frames(out: &mut Writer, bones: usize, morphs: usize) {
    let listed_morphs = morphs.min(u8::MAX.into());
    out.count(listed_morphs, 1);
    for morph in 1..=listed_morphs {
        out.integer(morph as i32, 2);
    }
    out.count(1, 1);
    write_text(out, "ボーン\n", FRAME_NAME);
    out.count(bones.saturating_sub(1), 4);
    for bone in 1..bones {
        out.integer(bone as i32, 2);
        out.byte(1);
    }
}

/// Placeholders. The base morph has no English name.
fn write_english_names(out: &mut Writer, bones: usize, morphs: usize) {
    out.byte(1);
    write_text(out, "model", NAME);
    write_text(out, "comment", COMMENT);
    for bone in 0..bones {
        write_text(out, &format!("bone{bone}"), NAME);
    }
    for morph in 0..morphs {
        write_text(out, &format!("morph{morph}"), NAME);
    }
    write_text(out, "bones", FRAME_NAME);
}

fn write_physics(out: &mut Writer, model: &Model) {
    out.count(model.bodies.len(), 4);
    for body in &model.bodies {
        // A body is placed from its bone, or from the first bone if it has none.
        let origin = item(&model.bones, body.bone.max(0)).map_or(Vec3::ZERO, |bone| bone.position);
        write_text(out, &body.name, NAME);
        out.integer(body.bone, 2);
        out.body_fields(body, origin);
    }
    out.count(model.joints.len(), 4);
    for joint in &model.joints {
        write_text(out, &joint.name, NAME);
        for body in joint.bodies {
            out.integer(body, 4);
        }
        out.joint_fields(joint);
    }
}

/// Cut to the field even mid-character, else ended by a NUL and the filler that real files have.
fn write_text(out: &mut Writer, text: &str, width: usize) {
    let encoded = SHIFT_JIS.encode(text).0;
    out.bytes.extend(encoded.iter().copied().chain([0]).chain(std::iter::repeat(0xFD)).take(width));
}

fn item<T>(items: &[T], index: i32) -> Option<&T> {
    items.get(usize::try_from(index).ok()?)
}

//! The PMX format.

use glam::Vec3;

use super::writer::Writer;
use super::{Body, Bone, Joint, Material, Model, Morph, Offsets, Skin, Toon, Vertex};

/// The choices that a file makes apart from its model. The default is PMX 2.0 in UTF-16, with four-byte indices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    pub version: Version,
    pub encoding: TextEncoding,
    pub index_sizes: IndexSizes,
    pub additional_uvs: u8,
    /// How many placeholder soft bodies to write. Only version 2.1 has the section.
    pub soft_bodies: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Version {
    #[default]
    V2_0,
    V2_1,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TextEncoding {
    #[default]
    Utf16 = 0,
    Utf8 = 1,
}

/// In bytes: 1, 2 or 4. An index that does not fit loses its high bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IndexSizes {
    pub vertex: u8,
    pub texture: u8,
    pub material: u8,
    pub bone: u8,
    pub morph: u8,
    pub body: u8,
}

impl IndexSizes {
    pub fn all(size: u8) -> Self {
        Self { vertex: size, texture: size, material: size, bone: size, morph: size, body: size }
    }
}

impl Default for IndexSizes {
    fn default() -> Self {
        Self::all(4)
    }
}

impl Model {
    pub fn to_pmx(&self) -> Vec<u8> {
        self.to_pmx_with(&Layout::default())
    }

    pub fn to_pmx_with(&self, layout: &Layout) -> Vec<u8> {
        let mut pmx = Pmx { out: Writer::default(), layout: *layout, sizes: layout.index_sizes };
        pmx.header();
        pmx.name(&self.name);
        pmx.name(&self.comment);
        pmx.section(&self.vertices, Pmx::vertex);
        pmx.section(&self.indices, |pmx, &index| pmx.out.integer(index, pmx.sizes.vertex));
        pmx.section(&self.textures, |pmx, path| pmx.text(path));
        pmx.section(&self.materials, Pmx::material);
        pmx.section(&self.bones, Pmx::bone);
        pmx.section(&self.morphs, Pmx::morph);
        pmx.display_frames(self);
        pmx.section(&self.bodies, Pmx::body);
        pmx.section(&self.joints, Pmx::joint);
        if layout.version == Version::V2_1 {
            pmx.out.count(layout.soft_bodies, 4);
            for _ in 0..layout.soft_bodies {
                pmx.soft_body(self);
            }
        }
        pmx.out.bytes
    }
}

struct Pmx {
    out: Writer,
    layout: Layout,
    sizes: IndexSizes,
}

impl Pmx {
    fn header(&mut self) {
        let IndexSizes { vertex, texture, material, bone, morph, body } = self.sizes;
        let settings =
            [self.layout.encoding as u8, self.layout.additional_uvs, vertex, texture, material, bone, morph, body];
        self.out.bytes.extend(b"PMX ");
        self.out.floats(&[if self.layout.version == Version::V2_0 { 2.0 } else { 2.1 }]);
        self.out.count(settings.len(), 1);
        self.out.bytes.extend(settings);
    }

    fn vertex(&mut self, vertex: &Vertex) {
        self.out.vec3s(&[vertex.position, vertex.normal]);
        self.out.floats(&vertex.uv.to_array());
        for at in 0..usize::from(self.layout.additional_uvs) {
            self.out.vec4s(&[vertex.additional_uvs.get(at).copied().unwrap_or_default()]);
        }
        match vertex.skin {
            Skin::Bdef1 { bone } => self.skin(0, &[bone], &[]),
            Skin::Bdef2 { bones, weight } => self.skin(1, &bones, &[weight]),
            Skin::Bdef4 { bones, weights } => self.skin(2, &bones, &weights),
            Skin::Sdef { bones, weight, center, r0, r1 } => {
                self.skin(3, &bones, &[weight]);
                self.out.vec3s(&[center, r0, r1]);
            }
            Skin::Qdef { bones, weights } => self.skin(4, &bones, &weights),
        }
        self.out.floats(&[vertex.edge_scale]);
    }

    fn skin(&mut self, kind: u8, bones: &[i32], weights: &[f32]) {
        self.out.byte(kind);
        for &bone in bones {
            self.out.integer(bone, self.sizes.bone);
        }
        self.out.floats(weights);
    }

    fn material(&mut self, material: &Material) {
        self.name(&material.name);
        self.out.vec4s(&[material.diffuse]);
        self.out.vec3s(&[material.specular]);
        self.out.floats(&[material.specular_power]);
        self.out.vec3s(&[material.ambient]);
        self.flags(&[
            material.double_sided,
            material.ground_shadow,
            material.casts_shadow,
            material.receives_shadow,
            material.edge,
            material.vertex_color,
            material.draws_points,
            material.draws_lines,
        ]);
        self.out.vec4s(&[material.edge_color]);
        self.out.floats(&[material.edge_size]);
        self.out.integer(material.texture, self.sizes.texture);
        self.out.integer(material.sphere, self.sizes.texture);
        self.out.byte(material.sphere_mode as u8);
        self.out.byte(matches!(material.toon, Toon::Shared(_)).into());
        match material.toon {
            Toon::None => self.out.integer(-1, self.sizes.texture),
            Toon::Texture(texture) => self.out.integer(texture, self.sizes.texture),
            Toon::Shared(number) => self.out.byte(number),
        }
        self.text(&material.memo);
        self.out.integer(material.index_count, 4);
    }

    fn bone(&mut self, bone: &Bone) {
        self.name(&bone.name);
        self.out.vec3s(&[bone.position]);
        self.out.integer(bone.parent, self.sizes.bone);
        self.out.integer(bone.layer, 4);
        // The tail only guides an editor. Real files give it both as a bone and as an offset, so both forms appear.
        let tail_is_bone = bone.ik.is_none();
        let (rotatable, visible, enabled, unused) = (true, true, true, false);
        let local = bone.append.is_some_and(|append| append.local);
        self.flags(&[tail_is_bone, rotatable, bone.movable, visible, enabled, bone.ik.is_some(), unused, local]);
        self.flags(&[
            bone.append.is_some_and(|append| append.rotation),
            bone.append.is_some_and(|append| append.translation),
            bone.fixed_axis.is_some(),
            bone.local_axes.is_some(),
            bone.after_physics,
            bone.external_parent.is_some(),
        ]);
        if tail_is_bone {
            self.out.integer(-1, self.sizes.bone);
        } else {
            self.out.vec3s(&[Vec3::Z]);
        }
        if let Some(append) = bone.append.filter(|append| append.rotation || append.translation) {
            self.out.integer(append.source, self.sizes.bone);
            self.out.floats(&[append.ratio]);
        }
        if let Some(axis) = bone.fixed_axis {
            self.out.vec3s(&[axis]);
        }
        if let Some(axes) = bone.local_axes {
            self.out.vec3s(&axes);
        }
        if let Some(key) = bone.external_parent {
            self.out.integer(key, 4);
        }
        if let Some(ik) = &bone.ik {
            self.out.integer(ik.target, self.sizes.bone);
            self.out.integer(ik.loops, 4);
            self.out.floats(&[ik.unit_angle]);
            self.section(&ik.links, |pmx, link| {
                pmx.out.integer(link.bone, pmx.sizes.bone);
                pmx.out.byte(link.limits.is_some().into());
                if let Some(limits) = link.limits {
                    pmx.out.vec3s(&limits);
                }
            });
        }
    }

    fn morph(&mut self, morph: &Morph) {
        self.name(&morph.name);
        self.out.byte(morph.panel as u8);
        self.out.byte(match morph.offsets {
            Offsets::Group(_) => 0,
            Offsets::Vertex(_) => 1,
            Offsets::Bone(_) => 2,
            Offsets::Uv(_) => 3,
            Offsets::AdditionalUv(channel, _) => channel.wrapping_add(4),
            Offsets::Material(_) => 8,
            Offsets::Flip(_) => 9,
            Offsets::Impulse(_) => 10,
        });
        match &morph.offsets {
            Offsets::Group(members) | Offsets::Flip(members) => self.section(members, |pmx, &(morph, ratio)| {
                pmx.out.integer(morph, pmx.sizes.morph);
                pmx.out.floats(&[ratio]);
            }),
            Offsets::Vertex(offsets) => self.section(offsets, |pmx, &(vertex, offset)| {
                pmx.out.integer(vertex, pmx.sizes.vertex);
                pmx.out.vec3s(&[offset]);
            }),
            Offsets::Bone(offsets) => self.section(offsets, |pmx, offset| {
                pmx.out.integer(offset.bone, pmx.sizes.bone);
                pmx.out.vec3s(&[offset.translation]);
                pmx.out.floats(&offset.rotation.to_array());
            }),
            Offsets::Uv(offsets) | Offsets::AdditionalUv(_, offsets) => self.section(offsets, |pmx, &(vertex, uv)| {
                pmx.out.integer(vertex, pmx.sizes.vertex);
                pmx.out.vec4s(&[uv]);
            }),
            Offsets::Material(offsets) => self.section(offsets, |pmx, offset| {
                pmx.out.integer(offset.material, pmx.sizes.material);
                pmx.out.byte(offset.operation as u8);
                pmx.out.vec4s(&[offset.diffuse]);
                pmx.out.vec3s(&[offset.specular]);
                pmx.out.floats(&[offset.specular_power]);
                pmx.out.vec3s(&[offset.ambient]);
                pmx.out.vec4s(&[offset.edge_color]);
                pmx.out.floats(&[offset.edge_size]);
                pmx.out.vec4s(&[offset.texture_tint, offset.sphere_tint, offset.toon_tint]);
            }),
            Offsets::Impulse(impulses) => self.section(impulses, |pmx, impulse| {
                pmx.out.integer(impulse.body, pmx.sizes.body);
                pmx.out.byte(impulse.local.into());
                pmx.out.vec3s(&[impulse.velocity, impulse.torque]);
            }),
        }
    }

    /// The two special frames that every real file has: one for the first bone and one for the morphs.
    fn display_frames(&mut self, model: &Model) {
        let frames =
            [("Root", 0, model.bones.len().min(1), self.sizes.bone), ("表情", 1, model.morphs.len(), self.sizes.morph)];
        self.section(&frames, |pmx, &(name, item_kind, count, index_size)| {
            pmx.name(name);
            pmx.out.byte(1);
            pmx.out.count(count, 4);
            for index in 0..count {
                pmx.out.byte(item_kind);
                pmx.out.integer(index as i32, index_size);
            }
        });
    }

    fn body(&mut self, body: &Body) {
        self.name(&body.name);
        self.out.integer(body.bone, self.sizes.bone);
        self.out.body_fields(body, Vec3::ZERO);
    }

    fn joint(&mut self, joint: &Joint) {
        self.name(&joint.name);
        self.out.byte(joint.kind);
        for body in joint.bodies {
            self.out.integer(body, self.sizes.body);
        }
        self.out.joint_fields(joint);
    }

    /// It has an anchor and a pin where the model allows, so that a reader must walk both lists.
    fn soft_body(&mut self, model: &Model) {
        let (shape, material, group, mask, flags) = (0, 0, 0, 0xFFFF, 0);
        let (link_distance, clusters, mass, margin, aero_model) = (2, 0, 1.0, 0.05, 0);
        self.name("布");
        self.out.byte(shape);
        self.out.integer(material, self.sizes.material);
        self.out.byte(group);
        self.out.integer(mask, 2);
        self.out.byte(flags);
        self.out.integer(link_distance, 4);
        self.out.integer(clusters, 4);
        self.out.floats(&[mass, margin]);
        self.out.integer(aero_model, 4);
        // Solver and cluster coefficients, iteration counts, then stiffnesses.
        self.out.floats(&[0.5; 12 + 6]);
        for _ in 0..4 {
            self.out.integer(1, 4);
        }
        self.out.floats(&[1.0; 3]);
        let pins: &[i32] = if model.vertices.is_empty() { &[] } else { &[0] };
        let anchors = if model.bodies.is_empty() { &[] } else { pins };
        self.section(anchors, |pmx, &vertex| {
            let (body, near_mode) = (0, 0);
            pmx.out.integer(body, pmx.sizes.body);
            pmx.out.integer(vertex, pmx.sizes.vertex);
            pmx.out.byte(near_mode);
        });
        self.section(pins, |pmx, &vertex| pmx.out.integer(vertex, pmx.sizes.vertex));
    }

    fn section<T>(&mut self, records: &[T], write: impl Fn(&mut Self, &T)) {
        self.out.count(records.len(), 4);
        for record in records {
            write(self, record);
        }
    }

    /// One byte, from its lowest bit up.
    fn flags(&mut self, bits: &[bool]) {
        self.out.byte(bits.iter().enumerate().map(|(at, &bit)| u8::from(bit) << at).sum());
    }

    /// A Japanese text and an empty English one.
    fn name(&mut self, name: &str) {
        self.text(name);
        self.text("");
    }

    fn text(&mut self, text: &str) {
        let encoded: Vec<u8> = match self.layout.encoding {
            TextEncoding::Utf16 => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            TextEncoding::Utf8 => text.into(),
        };
        self.out.count(encoded.len(), 4);
        self.out.bytes.extend(encoded);
    }
}

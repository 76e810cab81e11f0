//! The face's shapes under MMD's names, and one morph of each other common kind.

use glam::{Quat, Vec3, vec3, vec4};

use super::{Builder, materials};
use crate::avatar::expressions::morph_targets;
use crate::avatar::figure::Part;
use crate::avatar::figure::face::Face;
use crate::avatar::materials::Material;
use crate::mmd::{BoneOffset, Morph, Offsets, Panel};

const SHAPES: [(&str, Panel, &str); 20] = [
    ("あ", Panel::Mouth, "Fcl_MTH_A"),
    ("い", Panel::Mouth, "Fcl_MTH_I"),
    ("う", Panel::Mouth, "Fcl_MTH_U"),
    ("え", Panel::Mouth, "Fcl_MTH_E"),
    ("お", Panel::Mouth, "Fcl_MTH_O"),
    ("ワ", Panel::Mouth, "Fcl_MTH_Joy"),
    ("にやり", Panel::Mouth, "Fcl_MTH_Fun"),
    ("∧", Panel::Mouth, "Fcl_MTH_Angry"),
    ("まばたき", Panel::Eyes, "Fcl_EYE_Close"),
    ("笑い", Panel::Eyes, "Fcl_EYE_Joy"),
    ("ウィンク", Panel::Eyes, "Fcl_EYE_Joy_L"),
    ("ウィンク右", Panel::Eyes, "Fcl_EYE_Joy_R"),
    ("ウィンク２", Panel::Eyes, "Fcl_EYE_Close_L"),
    ("ｳｨﾝｸ２右", Panel::Eyes, "Fcl_EYE_Close_R"),
    ("じと目", Panel::Eyes, "Fcl_EYE_Fun"),
    ("びっくり", Panel::Eyes, "Fcl_EYE_Surprised"),
    ("にこり", Panel::Brows, "Fcl_BRW_Joy"),
    ("怒り", Panel::Brows, "Fcl_BRW_Angry"),
    ("困る", Panel::Brows, "Fcl_BRW_Sorrow"),
    ("上", Panel::Brows, "Fcl_BRW_Surprised"),
];

impl Builder {
    /// `face_starts` is the first vertex of each of the face's parts.
    pub(super) fn add_morphs(&mut self, face_starts: &[i32]) {
        let targets = morph_targets();
        for (name, panel, target) in SHAPES {
            let (_, face) = targets.iter().find(|(known, _)| *known == target).expect("a morph target's name");
            let offsets = self.vertex_offsets(&face.parts(&self.design), face_starts);
            self.model.morphs.push(Morph { name: name.into(), panel, offsets: Offsets::Vertex(offsets) });
        }

        let mut irises = Vec::new();
        for (part, &start) in Face::NEUTRAL.parts(&self.design).iter().zip(face_starts) {
            if part.material == Material::Iris {
                irises.extend((start..).take(part.mesh.vertices.len()).map(|at| (at, vec4(0.08, 0.0, 0.0, 0.0))));
            }
        }
        let tilt = vec![
            BoneOffset { bone: self.model.bone("頭"), translation: Vec3::ZERO, rotation: Quat::from_rotation_z(0.25) },
            BoneOffset {
                bone: self.model.bone("アホ毛ＩＫ"),
                translation: vec3(-0.02, 0.02, 0.0) * self.scale(),
                rotation: Quat::IDENTITY,
            },
        ];
        self.model.morphs.extend([
            Morph::new("照れ", Offsets::Material(vec![materials::full_blush()])),
            Morph::new("瞳ずらし", Offsets::Uv(irises)),
            Morph::new("首かしげ", Offsets::Bone(tilt)),
        ]);
        let members = [("笑い", 1.0), ("にこり", 1.0), ("ワ", 0.8), ("照れ", 0.5)];
        let members = members.map(|(name, ratio)| (self.model.morph(name), ratio));
        self.model.morphs.push(Morph::new("笑顔", Offsets::Group(members.into())));
    }

    fn vertex_offsets(&self, parts: &[Part], starts: &[i32]) -> Vec<(i32, Vec3)> {
        let mut offsets = Vec::new();
        for (part, &start) in parts.iter().zip(starts) {
            for (vertex, index) in part.mesh.vertices.iter().zip(start..) {
                let offset = self.point(vertex.position, part.region) - self.model.vertices[index as usize].position;
                if offset.length() > 1e-4 {
                    offsets.push((index, offset));
                }
            }
        }
        offsets.sort_by_key(|offset| offset.0);
        offsets
    }
}

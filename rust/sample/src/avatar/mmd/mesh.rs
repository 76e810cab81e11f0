//! The vertices, their skin and the faces.

use super::{Builder, MIRROR, materials};
use crate::avatar::bones::{ELBOW, Side, UPPER_ARM, WRIST};
use crate::avatar::figure::face::Face;
use crate::avatar::figure::{self, Part, hair};
use crate::avatar::materials::Material;
use crate::avatar::proportions::Region;
use crate::mmd::{Skin, Vertex};
use crate::model::mesh;

/// No other part of the outfit comes this near the middle of the hairpin.
const PIN_REACH: f32 = 0.03;
/// How far to either side of the elbow its two bones share the skin.
const ELBOW_BLEND: f32 = 0.025;

impl Builder {
    /// Adds the materials too. Returns the first vertex of each of the face's parts.
    pub(super) fn add_mesh(&mut self) -> Vec<i32> {
        let mut parts = Face::NEUTRAL.parts(&self.design);
        let face_parts = parts.len();
        parts.extend(figure::body(&self.design));
        let mut starts = vec![0; parts.len()];
        for material in Material::ALL {
            let first_index = self.model.indices.len();
            for (part, start) in parts.iter().zip(&mut starts) {
                if part.material == material {
                    *start = self.model.vertices.len() as i32;
                    self.add_part(part);
                }
            }
            self.model.materials.push(materials::convert(material, self.model.indices.len() - first_index));
        }
        starts.truncate(face_parts);
        starts
    }

    fn add_part(&mut self, part: &Part) {
        let first = self.model.vertices.len() as i32;
        for vertex in &part.mesh.vertices {
            self.model.vertices.push(Vertex {
                position: self.point(vertex.position, part.region),
                normal: self.spec.fit_normal(vertex.normal, vertex.position, part.region) * MIRROR,
                uv: vertex.uv,
                skin: self.skin(vertex, part),
                edge_scale: if part.material.is_lit() { 1.0 } else { 0.0 },
                ..Vertex::default()
            });
        }
        // Both the handedness and the front face's direction differ from design space.
        for &[a, b, c] in &part.mesh.triangles {
            self.model.indices.extend([a, c, b].map(|index| first + index as i32));
        }
    }

    fn skin(&self, vertex: &mesh::Vertex, part: &Part) -> Skin {
        if part.material == Material::Outfit && vertex.position.distance(hair::pin_center()) < PIN_REACH {
            return Skin::Bdef1 { bone: self.model.bone("髪飾り") };
        }
        let side = if vertex.position.x > 0.0 { Side::Left } else { Side::Right };
        let along_arm = vertex.position.x.abs();
        let mut influences: Vec<_> =
            vertex.influences.iter().map(|&(bone, weight)| (self.skin_bones[bone], weight)).collect();
        if part.region == Region::Arm {
            for (limb, twist, from, to) in [("腕", "腕捩", UPPER_ARM.x, ELBOW.x), ("ひじ", "手捩", ELBOW.x, WRIST.x)]
            {
                let fraction = (along_arm - from) / (to - from);
                self.share_with_twist(&mut influences, &side.mmd(limb), &side.mmd(twist), fraction);
            }
        }
        let influences = heaviest(&influences);
        match influences[..] {
            [(bone, _)] => Skin::Bdef1 { bone },
            [(first, weight), (second, _)] => {
                let bones = [first, second];
                if part.region != Region::Arm || (along_arm - ELBOW.x).abs() >= ELBOW_BLEND {
                    return Skin::Bdef2 { bones, weight };
                }
                let [center, r0, r1] = [along_arm, ELBOW.x - ELBOW_BLEND, ELBOW.x + ELBOW_BLEND]
                    .map(|x| self.point(ELBOW.with_x(x) * side.mirror(), Region::Arm));
                Skin::Sdef { bones, weight, center, r0, r1 }
            }
            _ => {
                let four: [_; 4] = std::array::from_fn(|at| influences.get(at).copied().unwrap_or((-1, 0.0)));
                Skin::Bdef4 { bones: four.map(|influence| influence.0), weights: four.map(|influence| influence.1) }
            }
        }
    }

    /// Hands a limb's weight on to its twist bone through the helpers, over the middle of the limb's length.
    fn share_with_twist(&self, influences: &mut Vec<(i32, f32)>, limb: &str, twist: &str, fraction: f32) {
        let limb = self.model.bone(limb);
        let Some(at) = influences.iter().position(|influence| influence.0 == limb) else { return };
        let weight = influences.remove(at).1;
        let [quarter, half, most, whole] = ["1", "2", "3", ""].map(|end| self.model.bone(&format!("{twist}{end}")));
        let step = ((fraction - 0.2) / 0.6).clamp(0.0, 1.0) * 4.0;
        for (at, bone) in [limb, quarter, half, most, whole].into_iter().enumerate() {
            influences.push((bone, weight * (1.0 - (step - at as f32).abs()).max(0.0)));
        }
    }
}

/// At most four bones, each once and parents first, with weights that sum to 1.
fn heaviest(influences: &[(i32, f32)]) -> Vec<(i32, f32)> {
    let mut merged: Vec<(i32, f32)> = Vec::new();
    for &(bone, weight) in influences.iter().filter(|influence| influence.1 > 1e-3) {
        match merged.iter_mut().find(|influence| influence.0 == bone) {
            Some(influence) => influence.1 += weight,
            None => merged.push((bone, weight)),
        }
    }
    merged.sort_by(|a, b| b.1.total_cmp(&a.1));
    merged.truncate(4);
    merged.sort_by_key(|influence| influence.0);
    let total: f32 = merged.iter().map(|influence| influence.1).sum();
    merged.iter().map(|&(bone, weight)| (bone, weight / total)).collect()
}

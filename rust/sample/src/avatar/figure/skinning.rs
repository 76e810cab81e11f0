//! Skin weights.

use glam::Vec3;

use crate::model::mesh::Mesh;
use crate::model::ramp;

/// A bone, and the span of some measure over which it takes the skin from the bones before it.
pub type Handover = (usize, f32, f32);

pub fn blend(first: usize, handovers: &[Handover], measure: f32) -> Vec<(usize, f32)> {
    let mut influences = vec![(first, 1.0)];
    for &(bone, from, to) in handovers {
        let share = ramp(from, to, measure);
        for influence in influences.iter_mut() {
            influence.1 *= 1.0 - share;
        }
        influences.push((bone, share));
    }
    influences
}

impl Mesh {
    pub(super) fn bound_to(self, bone: usize) -> Self {
        self.edited(|vertex| vertex.influences = vec![(bone, 1.0)])
    }

    /// Skins by how far each vertex lies along `axis`.
    pub(super) fn bound_along(self, axis: Vec3, first: usize, handovers: &[Handover]) -> Self {
        self.edited(|vertex| vertex.influences = blend(first, handovers, vertex.position.dot(axis)))
    }

    /// Skins by the V coordinate, to bones that are spread over it at intervals of `step`.
    pub(super) fn bound_to_strand(self, parent: usize, strand: &[usize], step: f32) -> Self {
        let handover = |(at, &bone): (usize, &usize)| (bone, (at as f32 - 0.4) * step, (at as f32 + 0.4) * step);
        let handovers: Vec<_> = strand.iter().enumerate().map(handover).collect();
        self.edited(|vertex| vertex.influences = blend(parent, &handovers, vertex.uv.y))
    }
}

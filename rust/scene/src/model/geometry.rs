//! A surface's vertices and triangles, as the engine takes them.

use glam::{Vec2, Vec3, Vec4};
use serde::{Deserialize, Serialize};

/// A list of vertex data is either empty or covers every vertex.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Geometry {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    /// W is the sign of the binormal.
    pub tangents: Vec<Vec4>,
    pub uvs: Vec<Vec2>,
    pub second_uvs: Vec<Vec2>,
    pub colors: Vec<Vec4>,
    /// Four for each vertex.
    pub bones: Vec<i32>,
    pub weights: Vec<f32>,
    /// Triangles, clockwise from the front.
    pub indices: Vec<i32>,
}

/// What a blend shape adds to the vertices that it changes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ShapeOffsets {
    pub positions: Vec<(usize, Vec3)>,
    pub normals: Vec<(usize, Vec3)>,
    pub tangents: Vec<(usize, Vec3)>,
}

impl Geometry {
    /// Makes MikkTSpace tangents, as glTF asks for. It needs normals and UVs.
    pub(super) fn generate_tangents(&mut self) {
        self.tangents = vec![Vec4::new(1.0, 0.0, 0.0, 1.0); self.positions.len()];
        _ = bevy_mikktspace::generate_tangents(self);
    }

    fn vertex(&self, face: usize, corner: usize) -> usize {
        self.indices[3 * face + corner] as usize
    }
}

impl bevy_mikktspace::Geometry for Geometry {
    fn num_faces(&self) -> usize {
        self.indices.len() / 3
    }

    fn num_vertices_of_face(&self, _face: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.positions[self.vertex(face, corner)].into()
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.normals[self.vertex(face, corner)].into()
    }

    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        self.uvs[self.vertex(face, corner)].into()
    }

    fn set_tangent(&mut self, space: Option<bevy_mikktspace::TangentSpace>, face: usize, corner: usize) {
        let (space, vertex) = (space.unwrap_or_default(), self.vertex(face, corner));
        // V points down the texture, and the engine's binormal points up it.
        let (tangent, binormal) = (Vec3::from(space.tangent()), -Vec3::from(space.bi_tangent()));
        let is_mirrored = binormal.dot(self.normals[vertex].cross(tangent)) < 0.0;
        self.tangents[vertex] = tangent.extend(if is_mirrored { -1.0 } else { 1.0 });
    }
}

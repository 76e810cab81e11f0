//! Triangle meshes.

use std::collections::HashMap;

use glam::{Affine3A, Vec2, Vec3};

#[derive(Clone, Default)]
pub struct Mesh {
    pub vertices: Vec<Vertex>,
    pub triangles: Vec<[u32; 3]>,
}

#[derive(Clone, Default)]
pub struct Vertex {
    pub position: Vec3,
    pub normal: Vec3,
    pub uv: Vec2,
    /// Bone indices and their weights; empty where the mesh is not skinned.
    pub influences: Vec<(usize, f32)>,
}

impl Mesh {
    /// A smooth sheet of `columns` × `rows` cells. `point` and the UVs take fractions across and down it,
    /// and it faces the viewer who sees columns run to the right and rows downwards.
    pub fn sheet(columns: usize, rows: usize, point: impl Fn(f32, f32) -> Vec3) -> Self {
        Self::grid(columns, rows, |column, row| point(column as f32 / columns as f32, row as f32 / rows as f32))
    }

    /// As `sheet`, with `point` taking a column and a row.
    pub fn grid(columns: usize, rows: usize, point: impl Fn(usize, usize) -> Vec3) -> Self {
        let mut mesh = Self::default();
        let index = |column: usize, row: usize| (row * (columns + 1) + column) as u32;
        for row in 0..=rows {
            for column in 0..=columns {
                let uv = Vec2::new(column as f32 / columns as f32, row as f32 / rows as f32);
                mesh.vertices.push(Vertex { position: point(column, row), uv, ..Vertex::default() });
                if column < columns && row < rows {
                    mesh.triangles.push([index(column, row), index(column, row + 1), index(column + 1, row + 1)]);
                    mesh.triangles.push([index(column, row), index(column + 1, row + 1), index(column + 1, row)]);
                }
            }
        }
        mesh.smoothed()
    }

    pub fn append(&mut self, other: Self) {
        let first = self.vertices.len() as u32;
        self.vertices.extend(other.vertices);
        self.triangles.extend(other.triangles.iter().map(|triangle| triangle.map(|index| index + first)));
    }

    pub fn edited(mut self, edit: impl FnMut(&mut Vertex)) -> Self {
        self.vertices.iter_mut().for_each(edit);
        self
    }

    pub fn transformed(self, transform: Affine3A) -> Self {
        let normal_matrix = transform.matrix3.inverse().transpose();
        let mut mesh = self.edited(|vertex| {
            vertex.position = transform.transform_point3(vertex.position);
            vertex.normal = (normal_matrix * vertex.normal).normalize();
        });
        if transform.matrix3.determinant() < 0.0 {
            for triangle in &mut mesh.triangles {
                triangle.swap(1, 2);
            }
        }
        mesh
    }

    pub fn moved(self, offset: Vec3) -> Self {
        self.edited(|vertex| vertex.position += offset)
    }

    pub fn scaled(self, scale: Vec3) -> Self {
        self.transformed(Affine3A::from_scale(scale))
    }

    /// Gives every triangle its own vertices and normal, for hard edges.
    pub fn faceted(self) -> Self {
        let mut mesh = Self::default();
        for &triangle in &self.triangles {
            if let Some(normal) = self.area_vector(triangle).try_normalize() {
                let vertices = triangle.map(|index| Vertex { normal, ..self.vertices[index as usize].clone() });
                mesh.append(Self { vertices: vertices.into(), triangles: vec![[0, 1, 2]] });
            }
        }
        mesh
    }

    /// Vertices in one place share a normal, which hides seams and poles.
    fn smoothed(self) -> Self {
        let place = |vertex: &Vertex| (vertex.position * 2e4 + 0.37).floor().as_ivec3();
        let mut sums = HashMap::new();
        for &triangle in &self.triangles {
            for index in triangle {
                *sums.entry(place(&self.vertices[index as usize])).or_insert(Vec3::ZERO) += self.area_vector(triangle);
            }
        }
        self.edited(|vertex| vertex.normal = sums[&place(vertex)].normalize_or(Vec3::Y))
    }

    fn area_vector(&self, triangle: [u32; 3]) -> Vec3 {
        let [a, b, c] = triangle.map(|index| self.vertices[index as usize].position);
        (b - a).cross(c - a)
    }
}

impl FromIterator<Mesh> for Mesh {
    fn from_iter<T: IntoIterator<Item = Mesh>>(parts: T) -> Self {
        let mut whole = Self::default();
        for part in parts {
            whole.append(part);
        }
        whole
    }
}

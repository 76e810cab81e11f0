//! One surface of a model, as plain arrays in the space of the mesh that it will join.

use godot::classes::mesh::{ArrayType, BlendShapeMode, PrimitiveType};
use godot::classes::{ArrayMesh, Material, MeshInstance3D, Skeleton3D, StandardMaterial3D};
use godot::prelude::*;

use crate::assets::skin::{Binds, array, binding, make_whole};

#[derive(Clone, Copy, PartialEq)]
pub enum Group {
    Static,
    Skinned,
    Shaped,
}

impl Group {
    pub const ALL: [Self; 3] = [Self::Static, Self::Skinned, Self::Shaped];

    pub fn name(self) -> &'static str {
        ["CombinedStatic", "CombinedSkin", "CombinedShapes"][self as usize]
    }
}

#[derive(Clone, Default)]
pub struct Shape {
    pub vertices: Vec<Vector3>,
    pub normals: Vec<Vector3>,
    pub tangents: Vec<f32>,
}

/// An array that the surface lacks is empty.
pub struct Piece {
    pub group: Group,
    pub material: Gd<Material>,
    pub rest: Shape,
    pub shapes: Vec<(StringName, Shape)>,
    pub uvs: Vec<Vector2>,
    pub second_uvs: Vec<Vector2>,
    pub colors: Vec<Color>,
    /// Four or eight bind indices for each vertex.
    pub bones: Vec<i32>,
    pub weights: Vec<f32>,
    pub indices: Vec<i32>,
}

impl Shape {
    fn of(arrays: &VarArray, transform: Transform3D) -> Self {
        let mut shape = Self {
            vertices: array(arrays, ArrayType::VERTEX),
            normals: array(arrays, ArrayType::NORMAL),
            tangents: array(arrays, ArrayType::TANGENT),
        };
        if transform != Transform3D::IDENTITY {
            let for_normals = transform.basis.inverse().transposed();
            for vertex in &mut shape.vertices {
                *vertex = transform * *vertex;
            }
            for normal in &mut shape.normals {
                *normal = (for_normals * *normal).normalized_or_zero();
            }
            for tangent in shape.tangents.as_chunks_mut::<4>().0 {
                let Vector3 { x, y, z } =
                    (transform.basis * Vector3::new(tangent[0], tangent[1], tangent[2])).normalized_or_zero();
                *tangent = [x, y, z, tangent[3] * transform.basis.determinant().signum()];
            }
        }
        shape
    }
}

impl Piece {
    /// Makes a piece of each of a mesh's surfaces. `None` for a mesh that must stay as it is, such as one that is
    /// hidden, not made of triangles, or on another skeleton.
    pub fn all_of(
        instance: &Gd<MeshInstance3D>,
        root: &Gd<Node>,
        skeleton: Option<&Gd<Skeleton3D>>,
        binds: &mut Binds,
    ) -> Option<Vec<Self>> {
        let mesh = instance.get_mesh()?.try_cast::<ArrayMesh>().ok().filter(|_| instance.is_visible())?;
        let (surfaces, has_shapes) = (0..mesh.get_surface_count(), mesh.get_blend_shape_count() > 0);
        let is_plain =
            surfaces.clone().all(|surface| mesh.surface_get_primitive_type(surface) == PrimitiveType::TRIANGLES);
        if !is_plain || (has_shapes && mesh.get_blend_shape_mode() != BlendShapeMode::NORMALIZED) {
            return None;
        }
        let (transform, own_binds) = binding(instance, root, skeleton, binds)?;
        // One mesh cannot mix skinned and unskinned surfaces.
        let would_mix_skinning = has_shapes && own_binds.is_empty() && skeleton.is_some();
        let has_volume = transform.basis.determinant().abs() > 1e-20;
        if would_mix_skinning || !has_volume {
            return None;
        }

        let piece = |surface| {
            let arrays = mesh.surface_get_arrays(surface);
            let rest = Shape::of(&arrays, transform);
            let count = rest.vertices.len();
            let shapes = mesh.surface_get_blend_shape_arrays(surface);
            let shapes = shapes
                .iter_shared()
                .zip(0..)
                .map(|(arrays, index)| (mesh.get_blend_shape_name(index), Shape::of(&arrays, transform)));
            let shapes: Vec<_> = shapes.filter(|(_, shape)| shape.vertices != rest.vertices).collect();
            let mut indices: Vec<i32> = Some(array(&arrays, ArrayType::INDEX))
                .filter(|list| !list.is_empty())
                .unwrap_or_else(|| (0..count as i32).collect());
            if transform.basis.determinant() < 0.0 {
                for triangle in indices.as_chunks_mut::<3>().0 {
                    triangle.swap(1, 2);
                }
            }
            let (mut bones, mut weights): (Vec<i32>, _) =
                (array(&arrays, ArrayType::BONES), array(&arrays, ArrayType::WEIGHTS));
            if own_binds.is_empty() {
                (bones, weights) = Default::default();
            } else if instance.get_skin().is_none() || bones.is_empty() {
                (bones, weights) = (vec![0; 4 * count], [1.0, 0.0, 0.0, 0.0].repeat(count));
            }
            make_whole(&mut weights, count);
            for bone in &mut bones {
                *bone = *own_binds.get(*bone as usize).unwrap_or(&own_binds[0]);
            }
            Self {
                group: if !shapes.is_empty() {
                    Group::Shaped
                } else if bones.is_empty() {
                    Group::Static
                } else {
                    Group::Skinned
                },
                material: instance
                    .get_active_material(surface)
                    .unwrap_or_else(|| StandardMaterial3D::new_gd().upcast()),
                uvs: array(&arrays, ArrayType::TEX_UV),
                second_uvs: array(&arrays, ArrayType::TEX_UV2),
                colors: array(&arrays, ArrayType::COLOR),
                rest,
                shapes,
                bones,
                weights,
                indices,
            }
        };
        Some(surfaces.map(piece).collect())
    }

    /// Whether its UVs stay within the texture, as they must in an atlas.
    pub fn fits_one_tile(&self) -> bool {
        self.uvs.iter().flat_map(|uv| uv.to_array()).all(|value| (-0.002..=1.002).contains(&value))
    }
}

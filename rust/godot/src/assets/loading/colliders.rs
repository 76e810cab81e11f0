//! Triangle colliders for scenery, made on a worker.

use std::time::{Duration, Instant};

use godot::classes::mesh::{ArrayType, PrimitiveType};
use godot::classes::{ArrayMesh, CollisionShape3D, ConcavePolygonShape3D, MeshInstance3D, StaticBody3D, TriangleMesh};
use godot::prelude::*;
use odori_scene::cancel::Cancel;

use super::shared::Shared;
use crate::convert::{subtree, transform_within};

/// The physics server indexes a shape on the main thread, whichever thread made it. To spread that cost, it is given
/// one piece of at most this size each frame.
const TRIANGLES_PER_PIECE: usize = 2048;
const LONGEST_WAIT: Duration = Duration::from_millis(30);

pub struct Colliders(Vec<Shared<ConcavePolygonShape3D>>);

impl Colliders {
    /// Builds colliders in the space of `model`, which is not in the tree. `None` if cancelled.
    pub fn of(model: &Gd<Node>, cancel: &Cancel) -> Option<Self> {
        let mut triangles = triangles(model);
        let mut pieces = Vec::new();
        split(&mut triangles, &mut pieces);
        let shapes = pieces.into_iter().map(|piece| {
            let mut shape = ConcavePolygonShape3D::new_gd();
            shape.set_faces(&piece.as_flattened().into());
            let (frame, start) = (super::frame_number(), Instant::now());
            while super::frame_number() == frame && start.elapsed() < LONGEST_WAIT {
                std::thread::sleep(Duration::from_micros(500));
            }
            (!cancel.is_cancelled()).then(|| Shared::new(shape))
        });
        shapes.collect::<Option<_>>().map(Self)
    }

    pub fn new_body(&self, layer: u32) -> Gd<StaticBody3D> {
        let mut body = StaticBody3D::new_alloc();
        body.set_name("Ground");
        body.set_collision_layer(layer);
        body.set_collision_mask(0);
        for shape in &self.0 {
            let mut node = CollisionShape3D::new_alloc();
            node.set_shape(&shape.get());
            body.add_child(&node);
        }
        body
    }
}

/// The model's triangles for rays that need no physics, in its own space. `None` if it has none.
pub fn walls_of(model: &Gd<Node>) -> Option<Shared<TriangleMesh>> {
    let (triangles, mut walls) = (triangles(model), TriangleMesh::new_gd());
    (!triangles.is_empty() && walls.create_from_faces(&triangles.as_flattened().into())).then(|| Shared::new(walls))
}

fn triangles(model: &Gd<Node>) -> Vec<[Vector3; 3]> {
    let mut triangles = Vec::new();
    for instance in subtree(model).into_iter().filter_map(|node| node.try_cast::<MeshInstance3D>().ok()) {
        let Some(mesh) = instance.get_mesh() else { continue };
        let transform = transform_within(&instance.upcast(), model);
        let arrays_mesh = mesh.clone().try_cast::<ArrayMesh>().ok();
        let has_triangles = |&surface: &i32| {
            arrays_mesh.as_ref().is_none_or(|mesh| mesh.surface_get_primitive_type(surface) == PrimitiveType::TRIANGLES)
        };
        for arrays in
            (0..mesh.get_surface_count()).filter(has_triangles).map(|surface| mesh.surface_get_arrays(surface))
        {
            let array = |kind: ArrayType| arrays.get(kind.ord() as usize).unwrap_or_default();
            let vertices = array(ArrayType::VERTEX).try_to::<PackedVector3Array>().unwrap_or_default().to_vec();
            let indices = array(ArrayType::INDEX)
                .try_to::<PackedInt32Array>()
                .map_or_else(|_| (0..vertices.len() as i32).collect(), |list| list.to_vec());
            triangles.extend(indices.as_chunks().0.iter().filter_map(|&[a, b, c]| {
                // A mirrored node would turn its floors to face down.
                let [a, b, c] = if transform.basis.determinant() < 0.0 { [a, c, b] } else { [a, b, c] }
                    .map(|index| vertices.get(index as usize));
                Some([a?, b?, c?].map(|&vertex| transform * vertex))
                    .filter(|corners| corners.iter().all(|corner| corner.is_finite()))
            }));
        }
    }
    triangles
}

/// Halves the triangles recursively along the longer horizontal axis, so that a ray from above meets few pieces.
fn split<'a>(triangles: &'a mut [[Vector3; 3]], pieces: &mut Vec<&'a [[Vector3; 3]]>) {
    if triangles.len() <= TRIANGLES_PER_PIECE {
        return pieces.extend(Some(&*triangles).filter(|piece| !piece.is_empty()));
    }
    let size = triangles
        .iter()
        .fold(Aabb::new(triangles[0][0], Vector3::ZERO), |bounds, triangle| bounds.expand(triangle[0]))
        .size;
    let along = |triangle: &[Vector3; 3]| if size.x > size.z { triangle[0].x } else { triangle[0].z };
    let middle = triangles.len() / 2;
    triangles.select_nth_unstable_by(middle, |a, b| along(a).total_cmp(&along(b)));
    let (low, high) = triangles.split_at_mut(middle);
    split(low, pieces);
    split(high, pieces);
}

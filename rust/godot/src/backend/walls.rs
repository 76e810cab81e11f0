//! Scenery that the automatic camera keeps in front of.

use std::cell::RefCell;

use glam::{Affine3A, Vec3A};
use godot::classes::TriangleMesh;
use godot::prelude::*;

use crate::convert::{ToEngine, ToPlain, alive};

const FURTHEST: f32 = 200.0;
/// More rays than any one shot casts.
const MAX_REMEMBERED: usize = 256;

pub struct Walls {
    node: InstanceId,
    triangles: Gd<TriangleMesh>,
    /// The ends of the latest rays in the walls' space, each with how far it went. A shot casts the same ones on every frame.
    remembered: RefCell<Vec<([Vec3A; 2], f32)>>,
}

impl Walls {
    pub fn new(node: InstanceId, triangles: Gd<TriangleMesh>) -> Self {
        Self { node, triangles, remembered: Vec::with_capacity(MAX_REMEMBERED).into() }
    }

    /// The transform from the world's space to the walls'. `None` unless they are in the tree.
    pub fn inverse_transform(&self) -> Option<Affine3A> {
        Some(alive::<Node3D>(self.node).filter(|node| node.is_inside_tree())?.get_global_transform().plain().inverse())
    }

    /// How far a ray goes before it meets the walls, which may be infinite. `to_walls` leads from its space to theirs.
    pub fn distance(&self, to_walls: Affine3A, from: Vec3A, direction: Vec3A) -> f32 {
        let ends = [from, from + direction * FURTHEST].map(|point| to_walls.transform_point3a(point));
        let mut remembered = self.remembered.borrow_mut();
        if let Some(&(_, distance)) = remembered.iter().find(|known| known.0 == ends) {
            return distance;
        }
        let [start, end] = ends.map(|end| end.to_vec3().engine());
        let hit = self.triangles.intersect_segment(start, end).get("position").map(|hit| hit.to::<Vector3>());
        let distance = hit.map_or(f32::INFINITY, |hit| FURTHEST * start.distance_to(hit) / start.distance_to(end));
        if remembered.len() == MAX_REMEMBERED {
            remembered.clear();
        }
        remembered.push((ends, distance));
        distance
    }
}

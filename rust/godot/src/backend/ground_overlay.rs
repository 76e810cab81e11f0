//! Draws a dancer's casts in yellow, its ankles' targets in cyan, and its contacts with their normals in green.

use std::collections::VecDeque;

use glam::{Affine3A, Vec3, Vec3A};
use godot::classes::base_material_3d::{Flags, ShadingMode};
use godot::classes::mesh::PrimitiveType;
use godot::classes::{ImmediateMesh, RenderingServer, Skeleton3D, StandardMaterial3D};
use godot::prelude::*;
use odori_motion::pose::ground::Hit;

use crate::convert::ToEngine;

const CASTS_SHOWN: usize = 24;

/// The overlay is drawn through the rendering server, so that the tree gains no node.
pub struct Overlay {
    instance: Rid,
    mesh: Gd<ImmediateMesh>,
    material: Gd<StandardMaterial3D>,
    /// The ends of the most recent casts, newest first.
    casts: VecDeque<[Vec3A; 2]>,
}

impl Overlay {
    pub fn new() -> Self {
        let (mut server, mesh, mut material) =
            (RenderingServer::singleton(), ImmediateMesh::new_gd(), StandardMaterial3D::new_gd());
        material.set_shading_mode(ShadingMode::UNSHADED);
        material.set_flag(Flags::ALBEDO_FROM_VERTEX_COLOR, true);
        material.set_flag(Flags::DISABLE_DEPTH_TEST, true);
        let instance = server.instance_create();
        server.instance_set_base(instance, mesh.get_rid());
        Self { instance, mesh, material, casts: VecDeque::new() }
    }

    pub fn add_cast(&mut self, ends: [Vec3A; 2]) {
        self.casts.truncate(CASTS_SHOWN - 1);
        self.casts.push_front(ends);
    }

    pub fn draw(&mut self, skeleton: &Gd<Skeleton3D>, to_world: Affine3A, feet: &[(Vec3A, Option<Hit>)]) {
        let cross = |at: Vec3A, color| Vec3A::AXES.map(|axis| ([at - axis * 0.04, at + axis * 0.04], color));
        let mut lines: Vec<_> = self.casts.iter().map(|&cast| (cast, Color::YELLOW)).collect();
        for &(ankle, contact) in feet {
            lines.extend(cross(ankle, Color::CYAN));
            if let Some(hit) = contact {
                lines.extend(cross(hit.point, Color::GREEN));
                lines.push(([hit.point, hit.point + hit.normal * 0.2], Color::GREEN));
            }
        }
        self.mesh.clear_surfaces();
        let Some(world) = skeleton.get_world_3d().filter(|_| !lines.is_empty()) else { return };
        self.mesh.surface_begin_ex(PrimitiveType::LINES).material(&self.material).done();
        for (ends, color) in lines {
            self.mesh.surface_set_color(color);
            for end in ends {
                self.mesh.surface_add_vertex(Vec3::from(to_world.transform_point3a(end)).engine());
            }
        }
        self.mesh.surface_end();
        RenderingServer::singleton().instance_set_scenario(self.instance, world.get_scenario());
    }
}

impl Drop for Overlay {
    fn drop(&mut self) {
        RenderingServer::singleton().free_rid(self.instance);
    }
}

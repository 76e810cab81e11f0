//! Has the renderer compile what it needs to draw a model, before a dance would have to wait for that.

use std::collections::HashSet;

use godot::classes::rendering_server::{ArrayFormat, PrimitiveType};
use godot::classes::{ArrayMesh, Material, MeshInstance3D, RenderingServer, ShaderMaterial};
use godot::obj::EngineBitfield;
use godot::prelude::*;
use odori_scene::cancel::Cancel;

use super::poll_soon;
use crate::assets::materials::passes;
use crate::convert::{alive, find_all, is_compatibility, is_headless};

/// The engine's limit for one mesh.
const MAX_SURFACES: usize = 256;
const VERTEX_COUNT: i32 = 3;

/// Compiles the pipelines of every pass of a model's materials, and waits for them. Call this on a worker.
///
/// Mobile and Forward+ do so only for a mesh that is made in one call, and only for each surface's first pass. So they
/// are given a mesh of empty triangles, with the model's vertex formats and a surface for each pass.
pub fn compile(model: &Gd<Node>, cancel: &Cancel) {
    if is_headless() || is_compatibility() {
        return;
    }
    let (mut known, mut renderer) = (HashSet::new(), RenderingServer::singleton());
    for instance in find_all::<MeshInstance3D>(model).into_iter().take_while(|_| !cancel.is_cancelled()) {
        let Some(mesh) = instance.get_mesh().and_then(|mesh| mesh.try_cast::<ArrayMesh>().ok()) else { continue };
        // A mesh with blend shapes is drawn as a skinned one is, and this call cannot give the stand-in any.
        let skin =
            if mesh.get_blend_shape_count() > 0 { ArrayFormat::BONES.ord() | ArrayFormat::WEIGHTS.ord() } else { 0 };
        let mut surfaces = Vec::new();
        for surface in 0..mesh.get_surface_count() {
            let format = mesh.surface_get_format(surface).ord() & !ArrayFormat::INDEX.ord() | skin;
            let primitive = PrimitiveType::from_ord(mesh.surface_get_primitive_type(surface).ord());
            for pass in passes(instance.get_active_material(surface)) {
                if known.insert((shader_of(&pass), format, primitive)) {
                    surfaces.push(empty_surface(ArrayFormat::from_ord(format), primitive, &pass));
                }
            }
        }
        for surfaces in surfaces.chunks(MAX_SURFACES) {
            let surfaces: Array<AnyDictionary> = surfaces.iter().map(|it| it.clone().upcast_any_dictionary()).collect();
            let stand_in = renderer.mesh_create_from_surfaces(&surfaces);
            renderer.free_rid(stand_in);
        }
    }
}

/// The engine's own materials do not tell which shader they have, so each stands for itself.
fn shader_of(material: &Gd<Material>) -> InstanceId {
    let shader = material.clone().try_cast::<ShaderMaterial>().ok().and_then(|material| material.get_shader());
    shader.map_or(material.instance_id(), |shader| shader.instance_id())
}

fn empty_surface(format: ArrayFormat, primitive: PrimitiveType, material: &Gd<Material>) -> VarDictionary {
    let renderer = RenderingServer::singleton();
    let zeros = |stride: u32| PackedByteArray::from(vec![0; stride as usize * VERTEX_COUNT as usize]);
    let vertex_stride = renderer.mesh_surface_get_format_vertex_stride(format, VERTEX_COUNT)
        + renderer.mesh_surface_get_format_normal_tangent_stride(format, VERTEX_COUNT);
    vdict! {
        "primitive" => primitive.ord(),
        "format" => format.ord() as i64,
        "vertex_count" => VERTEX_COUNT,
        "vertex_data" => &zeros(vertex_stride),
        "attribute_data" => &zeros(renderer.mesh_surface_get_format_attribute_stride(format, VERTEX_COUNT)),
        "skin_data" => &zeros(renderer.mesh_surface_get_format_skin_stride(format, VERTEX_COUNT)),
        "aabb" => Aabb::default(),
        "material" => material.get_rid(),
    }
}

/// Has the next frame draw a model that has just entered the tree, even if it is out of view. Every renderer compiles
/// its variants for the lights that shine on a model only on drawing it, and Compatibility compiles nothing before.
pub fn draw_once(model: &Gd<Node>) {
    if !is_headless() {
        ignore_culling(model.instance_id(), true);
        poll_soon(model.instance_id(), |model| ignore_culling(model, false));
    }
}

fn ignore_culling(model: InstanceId, ignores: bool) {
    for mesh in alive(model).iter().flat_map(find_all::<MeshInstance3D>) {
        RenderingServer::singleton().instance_set_ignore_culling(mesh.get_instance(), ignores);
    }
}

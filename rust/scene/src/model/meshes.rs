//! Reads a glTF's skinned and morphing meshes.
//!
//! Godot's importer builds every blend shape as a whole mesh, with its own tangents, which is most of a face's load. So
//! it is given a stand-in for each of these meshes. A mesh with anything unusual is left to it.

use glam::{Vec3, Vec4, Vec4Swizzles};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::accessor::Accessor;
use super::container::Gltf;
use super::geometry::{Geometry, ShapeOffsets};
use super::{index, items};

const ATTRIBUTES: [&str; 8] =
    ["POSITION", "NORMAL", "TANGENT", "TEXCOORD_0", "TEXCOORD_1", "COLOR_0", "JOINTS_0", "WEIGHTS_0"];
const TRIANGLES: usize = 4;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Primitive {
    pub geometry: Geometry,
    pub shapes: Vec<ShapeOffsets>,
}

/// `None` for a mesh that is left to Godot.
pub fn read(gltf: &Gltf, mesh: usize) -> Option<Vec<Primitive>> {
    let primitives = items(&gltf.json["meshes"][mesh]["primitives"]);
    let shape_count = items(&primitives.first()?["targets"]).len();
    let is_skinned = primitives.iter().any(|primitive| primitive["attributes"].get("JOINTS_0").is_some());
    let is_even = primitives.iter().all(|primitive| items(&primitive["targets"]).len() == shape_count);
    if !is_even || (!is_skinned && shape_count == 0) {
        return None;
    }
    primitives.iter().map(|primitive| read_primitive(gltf, primitive)).collect()
}

fn read_primitive(gltf: &Gltf, given: &Value) -> Option<Primitive> {
    let attributes = &given["attributes"];
    let has = |name: &str| attributes.get(name).is_some();
    let is_known = attributes.as_object()?.keys().all(|name| ATTRIBUTES.contains(&name.as_str()));
    let has_triangles = given.get("mode").is_none_or(|mode| index(mode) == Some(TRIANGLES));
    if !is_known || !has_triangles || !has("NORMAL") || has("JOINTS_0") != has("WEIGHTS_0") {
        return None;
    }
    let (vertices, indices) = triangles(gltf, given)?;
    let values = |set: &Value, name: &str| match set.get(name) {
        Some(accessor) => Accessor::new(gltf, accessor)?.gather(&vertices),
        None => Some(Vec::new()),
    };
    let has_alpha = Accessor::new(gltf, &attributes["COLOR_0"]).is_some_and(|colors| colors.width == 4);
    let with_alpha = |color: Vec4| if has_alpha { color } else { color.with_w(1.0) };
    let summing_to_one =
        |weights: Vec4| if weights.element_sum() > 0.0 { weights / weights.element_sum() } else { weights };
    let mut geometry = Geometry {
        positions: values(attributes, "POSITION")?.into_iter().map(Vec4::truncate).collect(),
        normals: values(attributes, "NORMAL")?.into_iter().map(Vec4::truncate).collect(),
        tangents: values(attributes, "TANGENT")?,
        uvs: values(attributes, "TEXCOORD_0")?.into_iter().map(Vec4::xy).collect(),
        second_uvs: values(attributes, "TEXCOORD_1")?.into_iter().map(Vec4::xy).collect(),
        colors: values(attributes, "COLOR_0")?.into_iter().map(with_alpha).collect(),
        bones: values(attributes, "JOINTS_0")?.into_iter().flat_map(|joints| joints.as_ivec4().to_array()).collect(),
        weights: values(attributes, "WEIGHTS_0")?.into_iter().flat_map(|it| summing_to_one(it).to_array()).collect(),
        indices,
    };
    let is_finite = geometry.positions.iter().chain(&geometry.normals).all(|vector| vector.is_finite());
    if !is_finite || !geometry.uvs.iter().all(|uv| uv.is_finite()) {
        return None;
    }
    if !has("TANGENT") && has("TEXCOORD_0") {
        geometry.generate_tangents();
    }

    let mut shapes = Vec::new();
    for target in items(&given["targets"]) {
        let tangents = if has("TANGENT") { offsets(values(target, "TANGENT")?) } else { Vec::new() };
        let (positions, normals) = (offsets(values(target, "POSITION")?), offsets(values(target, "NORMAL")?));
        shapes.push(ShapeOffsets { positions, normals, tangents });
    }
    Some(Primitive { geometry, shapes })
}

/// The file's vertices that the triangles use, in ascending order, and the triangles as indices of that list. A VRM's
/// primitives often share one list of vertices.
fn triangles(gltf: &Gltf, primitive: &Value) -> Option<(Vec<usize>, Vec<i32>)> {
    let vertex_count = Accessor::new(gltf, &primitive["attributes"]["POSITION"])?.count;
    let corners = match primitive.get("indices") {
        Some(indices) => Accessor::new(gltf, indices)?.indices()?,
        None => (0..vertex_count).collect(),
    };
    let (triangles, rest) = corners.as_chunks::<3>();
    if triangles.is_empty() || !rest.is_empty() {
        return None;
    }
    let mut vertices = corners.clone();
    vertices.sort_unstable();
    vertices.dedup();
    let own_index = |corner: usize| vertices.partition_point(|&vertex| vertex < corner) as i32;
    let indices = triangles.iter().flat_map(|&[a, b, c]| [a, c, b].map(own_index)).collect();
    Some((vertices, indices))
}

fn offsets(values: Vec<Vec4>) -> Vec<(usize, Vec3)> {
    values.into_iter().map(Vec4::truncate).enumerate().filter(|(_, offset)| *offset != Vec3::ZERO).collect()
}

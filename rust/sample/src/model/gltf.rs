//! Writes binary glTF.

use glam::{Mat4, Vec3};
use serde_json::{Value, json};

use super::mesh::{Mesh, Vertex};

const UNSIGNED_SHORT: u32 = 5123;
const UNSIGNED_INT: u32 = 5125;
const FLOAT: u32 = 5126;
const VERTEX_BUFFER: u32 = 34962;
const INDEX_BUFFER: u32 = 34963;
const LINEAR: u32 = 9729;
const CLAMP_TO_EDGE: u32 = 33071;

pub struct Gltf {
    pub json: Value,
    buffer: Vec<u8>,
}

impl Gltf {
    pub fn new() -> Self {
        Self { json: json!({ "asset": { "version": "2.0", "generator": "Odori" } }), buffer: Vec::new() }
    }

    /// Adds to one of the top-level arrays, and returns the item's index.
    pub fn push(&mut self, array: &str, item: Value) -> usize {
        let Some(items) = self.json[array].as_array_mut() else {
            self.json[array] = json!([item]);
            return 0;
        };
        items.push(item);
        items.len() - 1
    }

    pub fn texture(&mut self, name: &str, png: &[u8]) -> usize {
        let view = self.view(png.iter().copied(), None);
        let image = self.push("images", json!({ "name": name, "mimeType": "image/png", "bufferView": view }));
        self.json["samplers"] =
            json!([{ "magFilter": LINEAR, "minFilter": LINEAR, "wrapS": CLAMP_TO_EDGE, "wrapT": CLAMP_TO_EDGE }]);
        self.push("textures", json!({ "source": image, "sampler": 0 }))
    }

    /// Stores a mesh's data, and returns the primitive that refers to it.
    pub fn primitive(&mut self, mesh: &Mesh, material: usize) -> Value {
        let vertices = &mesh.vertices;
        let mut attributes = json!({
            "POSITION": self.attribute(vertices, FLOAT, "VEC3", |vertex| floats(vertex.position.to_array())),
            "NORMAL": self.attribute(vertices, FLOAT, "VEC3", |vertex| floats(vertex.normal.to_array())),
            "TEXCOORD_0": self.attribute(vertices, FLOAT, "VEC2", |vertex| floats(vertex.uv.to_array())),
        });
        let positions = attributes["POSITION"].as_u64().expect("an accessor's index") as usize;
        self.set_bounds(positions, vertices.iter().map(|vertex| vertex.position));
        if vertices.iter().any(|vertex| !vertex.influences.is_empty()) {
            let slots = |vertex: &Vertex| [0, 1, 2, 3].map(|at| vertex.influences.get(at).copied().unwrap_or((0, 0.0)));
            let joints = |vertex: &Vertex| slots(vertex).into_iter().flat_map(|(bone, _)| (bone as u16).to_le_bytes());
            let weights = |vertex: &Vertex| floats(slots(vertex).map(|(_, weight)| weight));
            attributes["JOINTS_0"] = self.attribute(vertices, UNSIGNED_SHORT, "VEC4", joints).into();
            attributes["WEIGHTS_0"] = self.attribute(vertices, FLOAT, "VEC4", weights).into();
        }
        let indices = mesh.triangles.as_flattened();
        let view = self.view(indices.iter().flat_map(|index| index.to_le_bytes()), Some(INDEX_BUFFER));
        let indices = self.accessor(view, UNSIGNED_INT, "SCALAR", indices.len());
        json!({ "attributes": attributes, "indices": indices, "material": material })
    }

    /// Stores what turns `base` into `shaped`, which has the same vertices in the same order.
    pub fn morph_target(&mut self, base: &Mesh, shaped: &Mesh) -> Value {
        let change = |of: fn(&Vertex) -> Vec3| -> Vec<Vec3> {
            base.vertices.iter().zip(&shaped.vertices).map(|(from, to)| of(to) - of(from)).collect()
        };
        json!({
            "POSITION": self.sparse(&change(|vertex| vertex.position)),
            "NORMAL": self.sparse(&change(|vertex| vertex.normal)),
        })
    }

    pub fn matrices(&mut self, matrices: &[Mat4]) -> usize {
        let view = self.view(matrices.iter().flat_map(|matrix| floats(matrix.to_cols_array())), None);
        self.accessor(view, FLOAT, "MAT4", matrices.len())
    }

    pub fn into_glb(mut self, root_nodes: &[usize]) -> Vec<u8> {
        self.json["scene"] = self.push("scenes", json!({ "nodes": root_nodes })).into();
        self.push("buffers", json!({ "byteLength": self.buffer.len() }));
        let mut text = self.json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |value: usize| (value as u32).to_le_bytes();
        let header = [*b"glTF", word(2), word(12 + 8 + text.len() + 8 + self.buffer.len())];
        [header.as_flattened(), &word(text.len()), b"JSON", &text, &word(self.buffer.len()), b"BIN\0", &self.buffer]
            .concat()
    }

    fn attribute<Bytes: Iterator<Item = u8>>(
        &mut self,
        vertices: &[Vertex],
        component: u32,
        kind: &str,
        bytes: impl Fn(&Vertex) -> Bytes,
    ) -> usize {
        let view = self.view(vertices.iter().flat_map(bytes), Some(VERTEX_BUFFER));
        self.accessor(view, component, kind, vertices.len())
    }

    fn sparse(&mut self, values: &[Vec3]) -> usize {
        // The first value is always stored, since a sparse accessor may not be empty.
        let stored: Vec<usize> = (0..values.len()).filter(|&at| at == 0 || values[at] != Vec3::ZERO).collect();
        let indices = self.view(stored.iter().flat_map(|&at| (at as u32).to_le_bytes()), None);
        let vectors = self.view(stored.iter().flat_map(|&at| floats(values[at].to_array())), None);
        let sparse = json!({
            "count": stored.len(),
            "indices": { "bufferView": indices, "componentType": UNSIGNED_INT },
            "values": { "bufferView": vectors },
        });
        let accessor = json!({ "componentType": FLOAT, "type": "VEC3", "count": values.len(), "sparse": sparse });
        let accessor = self.push("accessors", accessor);
        self.set_bounds(accessor, values.iter().copied());
        accessor
    }

    fn set_bounds(&mut self, accessor: usize, values: impl Iterator<Item = Vec3> + Clone) {
        let accessor = &mut self.json["accessors"][accessor];
        accessor["min"] = json!(values.clone().fold(Vec3::MAX, Vec3::min).to_array());
        accessor["max"] = json!(values.fold(Vec3::MIN, Vec3::max).to_array());
    }

    fn accessor(&mut self, view: usize, component: u32, kind: &str, count: usize) -> usize {
        self.push("accessors", json!({ "bufferView": view, "componentType": component, "type": kind, "count": count }))
    }

    fn view(&mut self, bytes: impl Iterator<Item = u8>, target: Option<u32>) -> usize {
        let start = self.buffer.len();
        self.buffer.extend(bytes);
        let mut view = json!({ "buffer": 0, "byteOffset": start, "byteLength": self.buffer.len() - start });
        if let Some(target) = target {
            view["target"] = target.into();
        }
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }
}

/// A matt material that gives off the share `glow` of its own colour, which keeps shadows soft and pastel.
pub fn matt_material(name: &str, texture: usize, glow: f32) -> Value {
    let lit = 1.0 - glow;
    json!({
        "name": name,
        "pbrMetallicRoughness": {
            "baseColorTexture": { "index": texture },
            "baseColorFactor": [lit, lit, lit, 1.0],
            "metallicFactor": 0.0,
            "roughnessFactor": 0.9,
        },
        "emissiveTexture": { "index": texture },
        "emissiveFactor": [glow, glow, glow],
    })
}

/// Needs `KHR_materials_unlit` among the file's `extensionsUsed`.
pub fn unlit_material(name: &str, texture: usize) -> Value {
    json!({
        "name": name,
        "pbrMetallicRoughness": { "baseColorTexture": { "index": texture }, "metallicFactor": 0.0 },
        "extensions": { "KHR_materials_unlit": {} },
    })
}

fn floats<const N: usize>(values: [f32; N]) -> impl Iterator<Item = u8> {
    values.into_iter().flat_map(f32::to_le_bytes)
}

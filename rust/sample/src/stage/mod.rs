//! A round stage under a rainbow at dusk.
//!
//! Measures are in metres, as the stage stands in a scene: dancers face +Z, and the backdrop is at −Z.

mod backdrop;
mod colors;
mod ground;

use glam::vec3;
use serde_json::json;

use crate::model::gltf::{Gltf, matt_material, unlit_material};

/// The file itself faces −Z, since a scene turns every `.glb` half round.
pub fn glb() -> Vec<u8> {
    let mut gltf = Gltf::new();
    let texture = gltf.texture("swatches", &colors::swatches());
    let matt = gltf.push("materials", matt_material("Matt", texture, 0.35));
    let glowing = gltf.push("materials", unlit_material("Glowing", texture));
    gltf.json["extensionsUsed"] = json!(["KHR_materials_unlit"]);
    let nodes = [
        ("Floor", ground::floor(), matt),
        ("Steps", ground::steps(), matt),
        ("Slopes", ground::slopes(), matt),
        ("Scenery", backdrop::scenery(), matt),
        ("Sky", backdrop::sky(), glowing),
        ("Lights", backdrop::lights(), glowing),
    ]
    .map(|(name, mesh, material)| {
        let primitive = gltf.primitive(&mesh.scaled(vec3(-1.0, 1.0, -1.0)), material);
        let mesh = gltf.push("meshes", json!({ "name": name, "primitives": [primitive] }));
        gltf.push("nodes", json!({ "name": name, "mesh": mesh }))
    });
    gltf.into_glb(&nodes)
}

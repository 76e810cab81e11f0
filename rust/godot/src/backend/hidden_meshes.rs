//! Hides the meshes and materials of one copy of a model by name.

use godot::classes::{ArrayMesh, Mesh, MeshInstance3D};
use godot::prelude::*;

use crate::convert::meta_of;

/// Metadata on a mesh node that shows only some of its surfaces. It holds the whole mesh.
const WHOLE_META: &str = "odori_whole_mesh";

/// Changes a mesh from hiding one list of names to hiding another. This may run scripts.
pub fn change(mut node: Gd<MeshInstance3D>, before: &[String], after: &[String]) {
    let Some(whole) = meta_of::<Gd<Mesh>>(&node, WHOLE_META).or_else(|| node.get_mesh()) else { return };
    let [before, after] = [before, after].map(|names| hidden_surfaces(&node, &whole, names));
    if before == after {
        return;
    }
    let is_partial = after.contains(&true) && after.contains(&false);
    match whole.clone().try_cast::<ArrayMesh>() {
        Ok(mesh) if is_partial => {
            node.set_meta(WHOLE_META, &whole.to_variant());
            node.set_mesh(&without_triangles(&mesh, &after));
        }
        _ if node.has_meta(WHOLE_META) => {
            node.remove_meta(WHOLE_META);
            node.set_mesh(&whole);
        }
        _ => {}
    }
    if before.contains(&false) != after.contains(&false) {
        node.set_visible(after.contains(&false));
    }
}

/// Whether hiding this name hides any of the mesh.
pub fn is_named(node: &Gd<MeshInstance3D>, name: &String) -> bool {
    node.get_mesh().is_some_and(|mesh| hidden_surfaces(node, &mesh, std::slice::from_ref(name)).contains(&true))
}

fn is_same_name(given: &str, own: &str) -> bool {
    !own.is_empty() && given.trim().eq_ignore_ascii_case(own.trim())
}

fn hidden_surfaces(node: &Gd<MeshInstance3D>, mesh: &Gd<Mesh>, names: &[String]) -> Vec<bool> {
    let is_named = |own: String| names.iter().any(|name| is_same_name(name, &own));
    let is_hidden =
        |surface| mesh.surface_get_material(surface).is_some_and(|own| is_named(own.get_name().to_string()));
    (0..mesh.get_surface_count()).map(|surface| is_named(node.get_name().to_string()) || is_hidden(surface)).collect()
}

/// A copy in which some surfaces' triangles have no area. Surfaces keep their numbers and their overrides are left
/// free, since expressions and outlines need both.
fn without_triangles(mesh: &Gd<ArrayMesh>, hidden: &[bool]) -> Gd<ArrayMesh> {
    let surfaces = mesh.get("_surfaces").try_to::<VarArray>().unwrap_or_default();
    for (surface, _) in surfaces.iter_shared().zip(hidden).filter(|(_, is_hidden)| **is_hidden) {
        let Ok(mut surface) = surface.try_to::<VarDictionary>() else { continue };
        let key = if surface.contains_key("index_data") { "index_data" } else { "vertex_data" };
        let mut data = surface.get_or_nil(key).try_to::<PackedByteArray>().unwrap_or_default();
        data.fill(0);
        surface.set(key, &data.to_variant());
        surface.remove("lods");
    }
    let mut copy = ArrayMesh::new_gd();
    for property in ["_blend_shape_names", "blend_shape_mode", "custom_aabb"] {
        copy.set(property, &mesh.get(property));
    }
    copy.set("_surfaces", &surfaces.to_variant());
    copy
}

//! Finds the indices in a VRM's extensions that point past the end of their list. The readers pass over those.

use serde_json::Value;

use super::members;
use crate::model::{index, items};

/// One warning for the whole file, which names the first such place.
pub fn check(json: &Value) -> Option<String> {
    let mut search = Search { json, first: None, count: 0 };
    for name in ["VRM", "VRMC_vrm", "VRMC_springBone"] {
        search.visit(&json["extensions"][name], &mut format!("extensions.{name}"), "", None);
    }
    for (number, material) in items(&json["materials"]).iter().enumerate() {
        let name = "VRMC_materials_mtoon";
        search.visit(&material["extensions"][name], &mut format!("materials[{number}].extensions.{name}"), "", None);
    }
    let first = search.first?;
    Some(if search.count == 1 { first } else { format!("{first} ({} such places in all)", search.count) })
}

/// The top-level list that a member's number is an index into.
fn list_of(parent: &str, key: &str) -> Option<&'static str> {
    match key {
        "node" | "bones" | "center" => Some("nodes"),
        "mesh" => Some("meshes"),
        "material" => Some("materials"),
        "index" if parent.ends_with("Texture") => Some("textures"),
        _ if parent == "textureProperties" => Some("textures"),
        _ => None,
    }
}

struct Search<'a> {
    json: &'a Value,
    first: Option<String>,
    count: usize,
}

impl Search<'_> {
    /// `key` is the name of the member that holds `value`, and `list` is what a number there is an index into.
    /// The list is passed rather than the parent's key, since Rust 1.95 miscompiles a recursion that shifts `key` into
    /// another parameter.
    fn visit(&mut self, value: &Value, place: &mut String, key: &str, list: Option<&str>) {
        // Unity writes −1 for nothing, which is not an index.
        if let (Some(list), Some(number)) = (list, index(value))
            && number >= items(&self.json[list]).len()
        {
            self.first.get_or_insert_with(|| format!("{place}: there is no {list}[{number}], so it is ignored"));
            self.count += 1;
        }
        let length = place.len();
        for (number, item) in items(value).iter().enumerate() {
            *place += &format!("[{number}]");
            self.visit(item, place, key, list);
            place.truncate(length);
        }
        for (name, member) in members(value) {
            *place += &format!(".{name}");
            self.visit(member, place, name, list_of(key, name));
            place.truncate(length);
        }
    }
}

//! Finds the indices in a VRM's extensions that point past the end of their list. The readers pass over those.

use serde_json::Value;

use super::members;
use crate::model::{index, items};

/// One warning for the whole file, which names the first such place.
pub fn check(json: &Value) -> Option<String> {
    let mut search = Search { json, first: None, count: 0 };
    for name in ["VRM", "VRMC_vrm", "VRMC_springBone"] {
        search.visit(&json["extensions"][name], &mut format!("extensions.{name}"), "", "");
    }
    for (number, material) in items(&json["materials"]).iter().enumerate() {
        let name = "VRMC_materials_mtoon";
        search.visit(&material["extensions"][name], &mut format!("materials[{number}].extensions.{name}"), "", "");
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
    /// `key` is the name of the member that holds `value`, and `parent` that of the member above.
    fn visit(&mut self, value: &Value, place: &mut String, parent: &str, key: &str) {
        // Unity writes −1 for nothing, which is not an index.
        if let (Some(list), Some(number)) = (list_of(parent, key), index(value))
            && number >= items(&self.json[list]).len()
        {
            self.first.get_or_insert_with(|| format!("{place}: there is no {list}[{number}], so it is ignored"));
            self.count += 1;
        }
        let length = place.len();
        for (number, item) in items(value).iter().enumerate() {
            *place += &format!("[{number}]");
            self.visit(item, place, parent, key);
            place.truncate(length);
        }
        for (name, member) in members(value) {
            *place += &format!(".{name}");
            self.visit(member, place, key, name);
            place.truncate(length);
        }
    }
}

//! Reads which meshes an avatar's wearer sees.

use std::collections::HashMap;

use serde_json::Value;

use crate::model::{index, items};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FirstPerson {
    /// The wearer sees the triangles that the head does not move. A mesh without an annotation has this.
    Auto,
    Both,
    ThirdPersonOnly,
    FirstPersonOnly,
}

impl FirstPerson {
    const ALL: [Self; 4] = [Self::Auto, Self::Both, Self::ThirdPersonOnly, Self::FirstPersonOnly];

    /// Its name in VRM 1.0.
    pub fn name(self) -> &'static str {
        ["auto", "both", "thirdPersonOnly", "firstPersonOnly"][self as usize]
    }

    pub fn from_name(name: &str) -> Self {
        Self::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(name)).unwrap_or(Self::Auto)
    }
}

/// Each annotated node with its annotation. VRM 1.0 annotates nodes, and 0.x meshes.
pub fn read(root: &Value, json: &Value) -> Vec<(usize, FirstPerson)> {
    let by = |owner: &str, key: &str| -> HashMap<_, _> {
        let read = |given: &Value| Some((index(&given[owner])?, FirstPerson::from_name(given[key].as_str()?)));
        items(&root["firstPerson"]["meshAnnotations"]).iter().filter_map(read).collect()
    };
    let (by_node, by_mesh) = (by("node", "type"), by("mesh", "firstPersonFlag"));
    let annotation = |(number, node): (usize, &Value)| {
        let mesh = index(&node["mesh"])?;
        Some((number, *by_node.get(&number).or(by_mesh.get(&mesh))?))
    };
    items(&json["nodes"]).iter().enumerate().filter_map(annotation).collect()
}

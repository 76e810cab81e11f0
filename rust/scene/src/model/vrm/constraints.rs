//! Reads `VRMC_node_constraint`.

use glam::{Quat, Vec3};
use odori_motion::avatar::ConstraintKind;
use serde_json::Value;

use super::rests::RestTransforms;
use crate::model::number;

#[derive(Clone, Copy, Debug)]
pub struct VrmConstraint {
    /// Its axis is in the node's own space.
    pub kind: ConstraintKind,
    pub weight: f32,
    /// The constrained node, and then its source.
    pub nodes: [usize; 2],
    /// The rest rotations of each of those nodes and of its parent, in the file's space.
    pub rotations: [(Quat, Quat); 2],
}

/// Adds a warning for each constraint that cannot be used.
pub fn read(rests: &RestTransforms, warnings: &mut Vec<String>) -> Vec<VrmConstraint> {
    let mut constraints = Vec::new();
    for (node, given) in rests.nodes.iter().enumerate() {
        if let Some(extension) = given["extensions"].get("VRMC_node_constraint") {
            match read_one(node, &extension["constraint"], rests) {
                Ok(constraint) => constraints.push(constraint),
                Err(cause) => warnings.push(format!("nodes[{node}]: its constraint is ignored, since {cause}")),
            }
        }
    }
    constraints
}

fn read_one(node: usize, all: &Value, rests: &RestTransforms) -> Result<VrmConstraint, &'static str> {
    let named = ["roll", "aim", "rotation"].into_iter().find_map(|name| Some((name, all.get(name)?)));
    let (name, given) = named.ok_or("it is not a roll, an aim or a rotation")?;
    let kind = match name {
        "roll" => ConstraintKind::Roll(axis(&given["rollAxis"]).ok_or("its rollAxis is not X, Y or Z")?),
        "aim" => ConstraintKind::Aim(axis(&given["aimAxis"]).ok_or("its aimAxis is not an axis, such as PositiveX")?),
        _ => ConstraintKind::Rotation,
    };
    let nodes = [node, rests.node(&given["source"]).ok_or("its source is not a node of the file")?];
    if nodes.iter().any(|&node| rests.nodes[node].get("skin").is_some()) {
        return Err("it involves a skinned mesh, which cannot be a bone");
    }
    let rotations =
        nodes.map(|node| (rests.rotation(node), rests.parents[node].map_or(Quat::IDENTITY, |it| rests.rotation(it))));
    Ok(VrmConstraint { kind, weight: number(&given["weight"], 1.0).clamp(0.0, 1.0), nodes, rotations })
}

fn axis(name: &Value) -> Option<Vec3> {
    let name = name.as_str()?;
    let (sign, letter) = match name.strip_prefix("Negative") {
        Some(letter) => (-1.0, letter),
        None => (1.0, name.trim_start_matches("Positive")),
    };
    Some(sign * Vec3::AXES[["X", "Y", "Z"].iter().position(|&own| own == letter)?])
}

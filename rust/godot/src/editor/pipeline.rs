//! Keeps an avatar whole through the steps that Godot's scene import takes after the importer's own.

use godot::classes::Skeleton3D;
use godot::prelude::*;

use crate::convert::{find_all, subtree};

/// The import would put a node named like `Hair_wheel` inside a vehicle part, away from its skeleton.
pub fn hide_name_hints(root: &Gd<Node3D>) {
    for mut node in subtree(&root.clone().upcast()) {
        let name = node.get_name().to_string();
        let lowercase = name.to_ascii_lowercase();
        let stem = lowercase.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_' || c == ' ');
        if let Some(at) = stem.rfind(['-', '_']).filter(|at| ["wheel", "vehicle"].contains(&&stem[at + 1..])) {
            node.set_name(&format!("{} {}", &name[..at], &name[at + 1..]));
        }
    }
}

/// Applying Root Scale moves the nodes and bones, but would leave the finished meshes and the springs as they are. So the
/// root takes the scale, and everything else is moved the other way first.
pub fn keep_scale_on_root(root: &mut Gd<Node3D>, options: &VarDictionary) {
    let scale = options.get("nodes/root_scale").and_then(|scale| scale.try_to::<f32>().ok()).unwrap_or(1.0);
    let is_applied = options.get("nodes/apply_root_scale").is_some_and(|is_applied| is_applied.booleanize());
    if !is_applied || scale == 1.0 || scale == 0.0 {
        return;
    }
    root.scale_object_local(Vector3::splat(scale));
    let root = root.clone().upcast();
    for mut node in find_all::<Node3D>(&root) {
        let position = node.get_position();
        node.set_position(position / scale);
    }
    for mut skeleton in find_all::<Skeleton3D>(&root) {
        for bone in 0..skeleton.get_bone_count() {
            let rest = skeleton.get_bone_rest(bone);
            skeleton.set_bone_rest(bone, Transform3D::new(rest.basis, rest.origin / scale));
            skeleton.set_bone_pose_position(bone, rest.origin / scale);
        }
    }
}

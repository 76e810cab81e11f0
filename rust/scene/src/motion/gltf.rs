//! Reads the motion in a glTF: a VRMA, which maps its nodes to the humanoid, or one whose bones have known names.

use glam::{Mat4, Vec3, Vec4};
use odori_motion::FRAMES_PER_SECOND;
use odori_motion::clip::{Clip, MorphTrack, Track};
use odori_motion::formats::capture::{self, JointMap, Joints, MAX_JOINTS, Recording};
use odori_motion::humanoid::{HumanBone, PerBone};
use odori_motion::problem::Problem;
use serde_json::Value;

use super::channel::Channel;
use super::nodes::{Node, NodeTree, longest, unit};
use crate::limits::Limits;
use crate::model::{Gltf, embed_buffers, index, indices, items, node_names};

pub(super) const EXTENSION: &str = "VRMC_vrm_animation";
/// Bounds the keys that a file can ask for by using one accessor many times.
const MAX_KEYS: usize = 32_000_000;

/// Whether a glTF's JSON is that of a VRMA, or has an animation and a humanoid of known names.
pub fn holds_motion(json: &Value) -> bool {
    let is_humanoid = || capture::joints_by_name(&node_names(json), &Vec::new()).is_ok();
    json["extensions"][EXTENSION].is_object() || (!items(&json["animations"]).is_empty() && is_humanoid())
}

/// Packs a `.gltf` and its buffers into one GLB. Any other file is returned as it is.
pub fn self_contained(
    bytes: Vec<u8>,
    limits: &Limits,
    read_beside: &dyn Fn(&str) -> Result<Vec<u8>, String>,
) -> Result<Vec<u8>, String> {
    let Some(mut gltf) = (!bytes.starts_with(b"glTF")).then(|| Gltf::read(bytes.as_slice()).ok()).flatten() else {
        return Ok(bytes);
    };
    embed_buffers(&mut gltf, limits, read_beside)?;
    Ok(gltf.to_glb())
}

pub fn read(bytes: &[u8], path: &str, map: &JointMap) -> Result<(Clip, Vec<Problem>), String> {
    let mut gltf = Gltf::read(bytes)?;
    let elsewhere = |_: &str| Err("its data is in another file. Load it through a scene or a ModelCache".into());
    let is_vrma = gltf.json["extensions"][EXTENSION].is_object();
    // A VRMA's first animation is its motion, as the specification says.
    let (animation, warning) = if is_vrma { (0, None) } else { longest(&animations(&gltf.json), path)? };
    embed_buffers(&mut gltf, &Limits::default(), &elsewhere)?;
    let (json, mut problems, mut keys_left) = (&gltf.json, Vec::from_iter(warning), MAX_KEYS);
    let mut channel = |node: usize, property: &str| {
        Channel::find(&gltf, animation, node, property, &mut keys_left).unwrap_or_else(|fault| {
            problems.push(Problem::error(path, format!("{fault}. That channel is left out")));
            None
        })
    };

    let vrma = &json["extensions"][EXTENSION];
    let targets = if is_vrma { mapped_joints(vrma) } else { capture::joints_by_name(&node_names(json), map)? };
    let gaze = index(&vrma["lookAt"]["node"]).and_then(|node| channel(node, "rotation"));
    let tree = NodeTree::new(&parents(json), &targets, gaze, |node| Node {
        rotation_keys: channel(node, "rotation"),
        translation_keys: channel(node, "translation"),
        ..at_rest(&json["nodes"][node])
    })?;
    if !is_vrma && tree.frame_count() == 0 {
        return Err(format!("animations[{animation}] moves none of the humanoid's bones"));
    }

    let expressions = ["preset", "custom"].into_iter().flat_map(|kind| vrma["expressions"][kind].as_object()).flatten();
    let morphs = expressions.take(MAX_JOINTS).filter_map(|(name, expression)| {
        let channel = channel(index(&expression["node"])?, "translation")?;
        let key = |seconds: f32| (seconds * FRAMES_PER_SECOND as f32, channel.at(seconds).x.clamp(0.0, 1.0));
        let weights = Track::new(channel.sample_times().map(key).collect());
        Some(MorphTrack { name: name.clone(), name_is_truncated: false, is_expression: true, weights })
    });
    let morphs = morphs.collect();
    let (mut clip, warning) = capture::from_t_pose(&tree, tree.joints.clone());
    clip.morphs = morphs;
    problems.extend(warning.map(|message| Problem::warning(path, message)));
    Ok((clip, problems))
}

fn mapped_joints(vrma: &Value) -> Joints {
    PerBone::from_fn(|bone| {
        let mut named = vrma["humanoid"]["humanBones"].as_object().into_iter().flatten();
        index(&named.find(|(name, _)| HumanBone::from_name(name) == Some(bone))?.1["node"])
    })
}

/// Each animation's name, and its length as its accessors state it.
fn animations(json: &Value) -> Vec<(String, f64)> {
    let end = |sampler: &Value| json["accessors"][index(&sampler["input"])?]["max"][0].as_f64();
    let describe = |(number, animation): (usize, &Value)| {
        let name = animation["name"].as_str().map_or_else(|| format!("animations[{number}]"), str::to_owned);
        (name, items(&animation["samplers"]).iter().filter_map(end).fold(0.0, f64::max))
    };
    items(&json["animations"]).iter().enumerate().map(describe).collect()
}

fn parents(json: &Value) -> Vec<Option<usize>> {
    let nodes = items(&json["nodes"]);
    let mut parents = vec![None; nodes.len()];
    for (parent, node) in nodes.iter().enumerate() {
        for child in indices(&node["children"]).filter(|&child| child < nodes.len()) {
            parents[child] = Some(parent);
        }
    }
    parents
}

fn at_rest(node: &Value) -> Node {
    fn numbers<const N: usize>(value: &Value) -> Option<[f32; N]> {
        items(value).iter().map(|item| Some(item.as_f64()? as f32)).collect::<Option<Vec<_>>>()?.try_into().ok()
    }
    let (scale, rotation, translation) = match numbers(&node["matrix"]) {
        Some(matrix) => Mat4::from_cols_array(&matrix).to_scale_rotation_translation(),
        None => (
            numbers(&node["scale"]).map_or(Vec3::ONE, Vec3::from),
            unit(numbers(&node["rotation"]).map_or(Vec4::W, Vec4::from)),
            numbers(&node["translation"]).map_or(Vec3::ZERO, Vec3::from),
        ),
    };
    Node { scale, rotation, translation, rotation_keys: None, translation_keys: None }
}

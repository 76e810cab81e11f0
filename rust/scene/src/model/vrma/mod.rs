//! Reads VRM Animation: a glTF whose nodes stand for humanoid bones, expressions and the gaze.

mod channel;

use glam::{Affine3A, Mat4, Quat, Vec3, Vec4};
use odori_motion::FRAMES_PER_SECOND;
use odori_motion::clip::{Clip, MorphTrack, Performer, RestPose, Track};
use odori_motion::formats::capture::{self, Frame, MAX_FRAMES, MAX_JOINTS};
use odori_motion::humanoid::HumanBone::{self, *};
use odori_motion::humanoid::PerBone;
use serde_json::Value;

use super::container::Gltf;
use super::{embed, index, indices, items};
use crate::limits::Limits;
use channel::Channel;

const EXTENSION: &str = "VRMC_vrm_animation";
/// Bounds the keys that a file can ask for by using one accessor many times.
const MAX_KEYS: usize = 32_000_000;

pub fn is_vrma(bytes: &[u8]) -> bool {
    Gltf::read(bytes).is_ok_and(|gltf| gltf.json["extensions"][EXTENSION].is_object())
}

struct Node {
    /// The node's index in the file.
    index: usize,
    /// The parent's index in the list of `Node`s, not in the file.
    parent: Option<usize>,
    rest: (Vec3, Quat, Vec3),
    rotation: Option<Channel>,
    translation: Option<Channel>,
}

/// Returns the clip, and a message for each channel that had to be left out.
pub fn read(bytes: &[u8]) -> Result<(Clip, Vec<String>), String> {
    let mut gltf = Gltf::read(bytes)?;
    if !gltf.json["extensions"][EXTENSION].is_object() {
        return Err(format!("extensions.{EXTENSION} is missing, so this is a model and not a VRMA motion"));
    }
    embed::buffers(&mut gltf, &Limits::default(), &|_| Err("a motion must hold its own data".into()))?;
    let (vrma, mut faults, mut keys_left) = (&gltf.json["extensions"][EXTENSION], Vec::new(), MAX_KEYS);
    let mut channel = |node: usize, path: &str| {
        Channel::find(&gltf, node, path, &mut keys_left).unwrap_or_else(|fault| {
            faults.push(format!("{fault}. That channel is left out"));
            None
        })
    };

    let targets = PerBone::from_fn(|bone| {
        let mut named = vrma["humanoid"]["humanBones"].as_object().into_iter().flatten();
        index(&named.find(|(name, _)| HumanBone::from_name(name) == Some(bone))?.1["node"])
    });
    let nodes = skeleton(&gltf.json, &targets, &mut channel)?;
    let bones = PerBone::from_fn(|bone| nodes.iter().position(|node| Some(node.index) == targets[bone]));
    let gaze = index(&vrma["lookAt"]["node"]).and_then(|node| channel(node, "rotation"));
    let expressions = ["preset", "custom"].into_iter().flat_map(|kind| vrma["expressions"][kind].as_object()).flatten();
    let morphs = expressions.take(MAX_JOINTS).filter_map(|(name, expression)| {
        let channel = channel(index(&expression["node"])?, "translation")?;
        let key = |seconds: f32| (seconds * FRAMES_PER_SECOND as f32, channel.at(seconds).x.clamp(0.0, 1.0));
        let weights = Track::new(channel.sample_times().map(key).collect());
        Some(MorphTrack { name: name.clone(), name_is_truncated: false, is_expression: true, weights })
    });
    let morphs = morphs.collect();

    let channels = nodes.iter().flat_map(|node| [&node.rotation, &node.translation]).chain([&gaze]).flatten();
    let mut times = Vec::new();
    for channel in channels {
        times.extend(channel.sample_times());
        times.sort_by(f32::total_cmp);
        times.dedup();
        if times.len() > MAX_FRAMES {
            return Err(format!("animations[0] has keys at more than {MAX_FRAMES} different times"));
        }
    }
    let (frames, performer) = frames(&nodes, &bones, gaze.as_ref(), times);
    let mut clip = capture::to_clip(frames, RestPose::TPose, performer);
    clip.morphs = morphs;
    Ok((clip, faults))
}

/// The humanoid's nodes and all their ancestors, parents first.
fn skeleton(
    json: &Value,
    targets: &PerBone<Option<usize>>,
    channel: &mut impl FnMut(usize, &str) -> Option<Channel>,
) -> Result<Vec<Node>, String> {
    let all = items(&json["nodes"]);
    let mut parents = vec![None; all.len()];
    for (parent, node) in all.iter().enumerate() {
        for child in indices(&node["children"]).filter(|&child| child < all.len()) {
            parents[child] = Some(parent);
        }
    }
    let mut nodes = Vec::<Node>::new();
    for (bone, target) in targets.iter().filter_map(|(bone, &target)| Some((bone, target?))) {
        if target >= all.len() {
            return Err(format!("humanBones: {} names node {target}, which is not there", bone.name()));
        }
        let chain: Vec<_> = std::iter::successors(Some(target), |&node| parents[node]).take(MAX_JOINTS).collect();
        for &index in chain.iter().rev() {
            let place = |wanted| nodes.iter().position(|node| Some(node.index) == wanted);
            if chain.len() == MAX_JOINTS || nodes.len() == MAX_JOINTS {
                return Err(format!(
                    "nodes[{target}] is its own ancestor, or the humanoid has over {MAX_JOINTS} nodes"
                ));
            } else if place(Some(index)).is_none() {
                let [rotation, translation] = ["rotation", "translation"].map(|path| channel(index, path));
                nodes.push(Node {
                    index,
                    parent: place(parents[index]),
                    rest: rest_of(&all[index]),
                    rotation,
                    translation,
                });
            }
        }
    }
    Ok(nodes)
}

fn rest_of(node: &Value) -> (Vec3, Quat, Vec3) {
    fn numbers<const N: usize>(value: &Value) -> Option<[f32; N]> {
        items(value).iter().map(|item| Some(item.as_f64()? as f32)).collect::<Option<Vec<_>>>()?.try_into().ok()
    }
    match numbers(&node["matrix"]) {
        Some(matrix) => Mat4::from_cols_array(&matrix).to_scale_rotation_translation(),
        None => (
            numbers(&node["scale"]).map_or(Vec3::ONE, Vec3::from),
            unit(numbers(&node["rotation"]).map_or(Vec4::W, Vec4::from)),
            numbers(&node["translation"]).map_or(Vec3::ZERO, Vec3::from),
        ),
    }
}

fn unit(rotation: Vec4) -> Quat {
    Quat::from_vec4(rotation.normalize_or(Vec4::W))
}

/// The pose at each time, and the skeleton at rest.
fn frames(
    nodes: &[Node],
    bones: &PerBone<Option<usize>>,
    gaze: Option<&Channel>,
    times: Vec<f32>,
) -> (impl Iterator<Item = Frame>, Performer) {
    // Each node's rotation and transform in the file's space, at the given time, or at rest for `None`.
    let globals_at = move |seconds: Option<f32>| {
        let mut globals = Vec::<(Quat, Affine3A)>::with_capacity(nodes.len());
        for node in nodes {
            let keyed = |channel: &Option<Channel>| Some(channel.as_ref()?.at(seconds?));
            let (scale, rest_rotation, rest_translation) = node.rest;
            let rotation = keyed(&node.rotation).map_or(rest_rotation, unit);
            let translation = keyed(&node.translation).map_or(rest_translation, Vec4::truncate);
            let local = Affine3A::from_scale_rotation_translation(scale, rotation, translation);
            let (parent_rotation, parent_transform) =
                node.parent.map_or_else(Default::default, |parent| globals[parent]);
            globals.push((parent_rotation * rotation, parent_transform * local));
        }
        globals
    };
    let at = move |globals: &[(Quat, Affine3A)], bone: HumanBone| Some(globals[bones[bone]?].1.translation);
    let hips = move |globals: &[_]| {
        at(globals, LeftUpperLeg).zip(at(globals, RightUpperLeg)).map(|(a, b)| a.midpoint(b)).or(at(globals, Hips))
    };
    let rest = globals_at(None);
    let home = hips(&rest).unwrap_or_default();
    let leg = at(&rest, LeftUpperLeg).zip(at(&rest, LeftFoot)).map_or(0.9 * home.y, |(hip, ankle)| hip.distance(ankle));
    let performer = PerBone::from_fn(|bone| Some(((at(&rest, bone)? - home.with_y(0.0)) / leg).into()));
    let frames = times.into_iter().map(move |seconds| {
        let now = globals_at(Some(seconds));
        Frame {
            seconds: seconds.into(),
            rotations: PerBone::from_fn(|bone| Some(now[bones[bone]?].0 * rest[bones[bone]?].0.conjugate())),
            travel: hips(&now).filter(|_| leg > 1e-6).map_or(Vec3::ZERO, |hips| ((hips - home) / leg).into()),
            gaze: gaze.map(|gaze| unit(gaze.at(seconds))),
        }
    });
    (frames, performer)
}

//! Writes a take and a face as a VRMA.

use glam::{Quat, Vec3};
use odori_motion::FRAMES_PER_SECOND;
use odori_motion::clip::{Clip, frame_at};
use odori_motion::formats::take::Take;
use odori_motion::humanoid::HumanBone::{self, Hips};
use serde_json::{Value, json};

use super::gltf::EXTENSION;
use crate::model::Gltf;

const HIPS_TOLERANCE_METRES: f32 = 1e-4;
/// glTF's number for a 32-bit float.
const FLOAT: u32 = 5126;

/// The face comes from `clip`, and so does whether there is a body to animate.
pub fn write(take: &Take, clip: &Clip) -> Vec<u8> {
    let mut file = Writer::default();
    let (mut roots, mut extension) = (vec![0], json!({ "specVersion": "1.0" }));
    extension["humanoid"]["humanBones"] = file.add_skeleton(take);
    if clip.bones().iter().any(|bone| bone.role.is_some_and(|role| !role.is_eye())) {
        file.animate_body(take);
    }

    for expression in clip.expressions() {
        let (node, kind) = (file.add_node(&expression.name), if expression.is_preset { "preset" } else { "custom" });
        extension["expressions"][kind][&expression.name] = json!({ "node": node });
        let keys = expression.weights.keys().iter();
        file.animate(node, keys.map(|&(frame, weight)| (f64::from(frame) / FRAMES_PER_SECOND, [weight, 0.0, 0.0])));
        roots.push(node);
    }
    if let Some(mut gaze_at) = clip.gaze() {
        let node = file.add_node("lookAt");
        extension["lookAt"] = json!({ "node": node });
        let gazes = take.frames.iter().map(|frame| gaze_at(frame_at(frame.seconds)));
        file.rotate(node, take, &gazes.collect::<Vec<_>>());
        roots.push(node);
    }
    // An animation must have a channel, and a face that never moves has given it none.
    if file.channels.is_empty() {
        file.animate_body(take);
    }

    let json = json!({
        "asset": { "version": "2.0", "generator": "Odori" },
        "extensionsUsed": [EXTENSION],
        "extensions": { EXTENSION: extension },
        "scene": 0,
        "scenes": [{ "nodes": roots }],
        "nodes": file.nodes,
        "animations": [{ "channels": file.channels, "samplers": file.samplers }],
        "accessors": file.accessors,
        "bufferViews": file.views,
    });
    Gltf { json, binary: file.binary }.to_glb()
}

/// The take's bones are the first nodes, in their order.
#[derive(Default)]
struct Writer {
    nodes: Vec<Value>,
    channels: Vec<Value>,
    samplers: Vec<Value>,
    accessors: Vec<Value>,
    views: Vec<Value>,
    binary: Vec<u8>,
}

impl Writer {
    fn add_node(&mut self, name: &str) -> usize {
        self.nodes.push(json!({ "name": name }));
        self.nodes.len() - 1
    }

    /// Returns the map from VRM's bone names to the nodes.
    fn add_skeleton(&mut self, take: &Take) -> Value {
        let (mut map, node_of) = (json!({}), |bone: HumanBone| take.bones().position(|other| other == bone));
        for bone in take.bones() {
            let name = bone.name()[..1].to_ascii_lowercase() + &bone.name()[1..];
            let (node, children) = (self.add_node(&name), take.children(bone).map(node_of).collect::<Vec<_>>());
            self.nodes[node]["translation"] = json!(take.offset(bone));
            if !children.is_empty() {
                self.nodes[node]["children"] = json!(children);
            }
            map[name] = json!({ "node": node });
        }
        map
    }

    fn animate_body(&mut self, take: &Take) {
        for (node, bone) in take.bones().enumerate() {
            self.rotate(node, take, &take.frames.iter().map(|frame| take.local(frame, bone)).collect::<Vec<_>>());
            if bone == Hips {
                let points: Vec<Vec3> = take.frames.iter().map(|frame| frame.hips).collect();
                let needed = take.needed_points(&points, HIPS_TOLERANCE_METRES).into_iter();
                self.animate(node, needed.map(|frame| (take.frames[frame].seconds, points[frame].to_array())));
            }
        }
    }

    fn rotate(&mut self, node: usize, take: &Take, rotations: &[Quat]) {
        // Some players interpolate the numbers as they are, so each key is put in its predecessor's hemisphere.
        let mut before = Quat::IDENTITY;
        let key_at = |frame: usize| {
            before = rotations[frame] * rotations[frame].dot(before).signum();
            (take.frames[frame].seconds, before.to_array())
        };
        self.animate(node, take.needed_rotations(rotations).into_iter().map(key_at));
    }

    /// Keys of four numbers are rotations, and those of three are translations. Each has its time in seconds.
    fn animate<const N: usize>(&mut self, node: usize, keys: impl Iterator<Item = (f64, [f32; N])>) {
        let (times, values): (Vec<_>, Vec<_>) = keys.map(|(seconds, value)| (seconds as f32, value)).unzip();
        let (input, output) = (self.add_accessor(&times, 1), self.add_accessor(values.as_flattened(), N));
        self.accessors[input]["min"] = json!([times.first()]);
        self.accessors[input]["max"] = json!([times.last()]);
        let target = json!({ "node": node, "path": if N == 4 { "rotation" } else { "translation" } });
        self.channels.push(json!({ "sampler": self.samplers.len(), "target": target }));
        self.samplers.push(json!({ "input": input, "output": output, "interpolation": "LINEAR" }));
    }

    fn add_accessor(&mut self, numbers: &[f32], width: usize) -> usize {
        let (index, kind) = (self.views.len(), if width == 1 { "SCALAR".into() } else { format!("VEC{width}") });
        self.views.push(json!({ "buffer": 0, "byteOffset": self.binary.len(), "byteLength": size_of_val(numbers) }));
        self.binary.extend(numbers.iter().flat_map(|number| number.to_le_bytes()));
        self.accessors
            .push(json!({ "bufferView": index, "componentType": FLOAT, "count": numbers.len() / width, "type": kind }));
        index
    }
}

//! Reads the motion in an FBX whose bones have known names.
//!
//! ufbx is the parser inside Godot's importer too. Used directly, it takes a limit on memory and opens no other file.

use glam::{Vec3, Vec4};
use odori_motion::clip::Clip;
use odori_motion::formats::capture::{self, JointMap, Recording};
use odori_motion::problem::Problem;
use ufbx::{AllocatorOpts, BakeOpts, CoordinateAxes, ErrorType, FileFormat, LoadOpts};

use super::channel::Channel;
use super::nodes::{Node, NodeTree, longest, unit};

/// For the parsed file, and again for its baked keys. An hour's dance at 30 frames a second fits.
const MAX_MEGABYTES: usize = 512;

pub fn read(bytes: &[u8], path: &str, map: &JointMap) -> Result<(Clip, Vec<Problem>), String> {
    let allocator = || AllocatorOpts { memory_limit: MAX_MEGABYTES << 20, ..AllocatorOpts::default() };
    let options = LoadOpts {
        temp_allocator: allocator(),
        result_allocator: allocator(),
        file_format: FileFormat::Fbx,
        ignore_geometry: true,
        ignore_embedded: true,
        target_axes: CoordinateAxes::right_handed_y_up(),
        ..LoadOpts::default()
    };
    let scene = ufbx::load_memory(bytes, options).map_err(cause)?;
    // Mixamo's files also have an animation with no keys, which may claim to be longer.
    let has_keys = |stack: &&ufbx::AnimStack| stack.layers.iter().any(|layer| !layer.anim_props.is_empty());
    let stacks: Vec<&ufbx::AnimStack> = scene.anim_stacks.iter().map(AsRef::as_ref).filter(has_keys).collect();
    let lengths: Vec<_> =
        stacks.iter().map(|stack| (stack.element.name.to_string(), stack.time_end - stack.time_begin)).collect();
    let (chosen, warning) = longest(&lengths, path)?;
    let names: Vec<_> = scene.nodes.iter().map(|node| node.element.name.to_string()).collect();
    let targets = capture::joints_by_name(&names, map)?;

    let options = BakeOpts {
        temp_allocator: allocator(),
        result_allocator: allocator(),
        trim_start_time: true,
        ..BakeOpts::default()
    };
    let baked = ufbx::bake_anim(&scene, &stacks[chosen].anim, options).map_err(cause)?;
    let parent = |node: &ufbx::Node| Some(node.parent.as_ref()?.element.typed_id as usize);
    let parents: Vec<_> = scene.nodes.iter().map(|node| parent(node)).collect();
    let tree = NodeTree::new(&parents, &targets, None, |index| {
        let rest = scene.nodes[index].local_transform;
        let keys = baked.nodes.iter().find(|node| node.typed_id as usize == index);
        let rotations = keys.iter().flat_map(|node| node.rotation_keys.iter());
        let translations = keys.iter().flat_map(|node| node.translation_keys.iter());
        Node {
            scale: vector(rest.scale),
            rotation: unit(quaternion(rest.rotation)),
            translation: vector(rest.translation),
            rotation_keys: Channel::linear(rotations.map(|key| (key.time, quaternion(key.value))), true),
            translation_keys: Channel::linear(translations.map(|key| (key.time, vector(key.value).extend(0.0))), false),
        }
    })?;
    if tree.frame_count() == 0 {
        return Err(format!("its animation {} moves none of the humanoid's bones", lengths[chosen].0));
    }
    let (clip, fault) = capture::from_t_pose(&tree, tree.joints.clone());
    Ok((clip, warning.into_iter().chain(fault.map(|message| Problem::warning(path, message))).collect()))
}

fn cause(error: ufbx::Error) -> String {
    match error.type_ {
        ErrorType::MemoryLimit => format!("its animation takes more than {MAX_MEGABYTES} MB to read"),
        ErrorType::TruncatedFile => "the FBX is cut short".into(),
        _ => format!("the FBX is damaged or cut short: {}", error.description),
    }
}

fn vector(value: ufbx::Vec3) -> Vec3 {
    Vec3::new(value.x as f32, value.y as f32, value.z as f32)
}

fn quaternion(value: ufbx::Quat) -> Vec4 {
    Vec4::new(value.x as f32, value.y as f32, value.z as f32, value.w as f32)
}

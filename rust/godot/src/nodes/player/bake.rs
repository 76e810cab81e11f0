//! Bakes a motion on an avatar into an Animation.

use godot::classes::Animation;
use godot::classes::animation::{LoopMode, TrackType};
use godot::prelude::*;
use odori_motion::pose::Evaluator;

use crate::assets::avatar::Avatar;
use crate::convert::ToEngine;

/// An hour at 120 keys a second.
const MAX_KEYS: f64 = 432_000.0;

/// What a track animates. Each holds the index of a bone or a blend shape.
#[derive(Clone, Copy)]
enum Channel {
    Position(usize),
    Rotation(usize),
    Shape(usize),
}

pub fn bake(
    avatar: &Avatar,
    mut evaluator: Evaluator,
    length: f64,
    is_looping: bool,
    keys_per_second: f64,
) -> Gd<Animation> {
    let step_count = (length * keys_per_second).ceil().clamp(1.0, MAX_KEYS).max(1.0);
    let time_of = |step: usize| length * step as f64 / step_count;
    // An AnimationPlayer multiplies position keys by this, which godot-vrm sets to the height of the hips.
    let motion_scale = avatar.skeleton.get_motion_scale();
    evaluator.pose_at(0.0);
    let mut tracks: Vec<_> = values(&evaluator, motion_scale).map(|(channel, _)| (channel, Vec::new())).collect();
    for step in 0..=step_count as usize {
        evaluator.pose_at(time_of(step));
        for ((_, keys), (_, value)) in tracks.iter_mut().zip(values(&evaluator, motion_scale)) {
            keys.push(value);
        }
    }

    let mut animation = Animation::new_gd();
    animation.set_length(length.max(0.001) as f32);
    animation.set_loop_mode(if is_looping { LoopMode::LINEAR } else { LoopMode::NONE });
    for (channel, keys) in tracks {
        let Some((kind, path)) = track_of(channel, avatar) else { continue };
        let track = animation.add_track(kind);
        animation.track_set_path(track, &path);
        for (step, key) in keys.iter().enumerate() {
            // A key is redundant if it equals both of its neighbours.
            if step == 0 || keys[step - 1] != *key || keys.get(step + 1).is_some_and(|next| next != key) {
                animation.track_insert_key(track, time_of(step), key);
            }
        }
    }
    animation
}

/// The value of each channel in the evaluator's current pose. The channels and their order are the same at any time.
fn values(evaluator: &Evaluator, motion_scale: f32) -> impl Iterator<Item = (Channel, Variant)> {
    let (pose, bones) = (evaluator.pose(), 0..evaluator.pose().bone_count());
    let position =
        move |bone| Some((Channel::Position(bone), (pose.translation(bone)? / motion_scale).engine().to_variant()));
    let rotation = |bone| Some((Channel::Rotation(bone), pose.rotation(bone)?.engine().to_variant()));
    let shapes = evaluator.face.shapes().map(|(shape, weight)| (Channel::Shape(shape), weight.to_variant()));
    bones.clone().filter_map(position).chain(bones.filter_map(rotation)).chain(shapes)
}

/// The type and path of a channel's track. `None` for a blend shape whose mesh is gone.
fn track_of(channel: Channel, avatar: &Avatar) -> Option<(TrackType, NodePath)> {
    let (description, skeleton) = (avatar.asset.description(), avatar.skeleton.clone().upcast::<Node>());
    let (kind, node, name) = match channel {
        Channel::Position(bone) => (TrackType::POSITION_3D, skeleton, &description.skeleton.bones[bone].name),
        Channel::Rotation(bone) => (TrackType::ROTATION_3D, skeleton, &description.skeleton.bones[bone].name),
        Channel::Shape(shape) => {
            let shape = &description.blend_shapes[shape];
            (TrackType::BLEND_SHAPE, skeleton.get_node_or_null(&description.meshes[shape.mesh])?, &shape.name)
        }
    };
    Some((kind, NodePath::from(&format!("{}:{name}", avatar.root.get_path_to(&node)))))
}

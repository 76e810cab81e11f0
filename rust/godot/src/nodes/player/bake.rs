//! Bakes a motion on an avatar into an Animation.

use glam::Affine3A;
use godot::classes::Animation;
use godot::classes::animation::{LoopMode, TrackType};
use godot::prelude::*;
use odori_motion::playback::mix::MAIN;
use odori_motion::playback::{Event, Marker, Motion};
use odori_motion::pose::{Baker, Evaluator};

use crate::assets::avatar::Avatar;
use crate::convert::ToEngine;
use crate::server::arguments_of;

/// The engine takes two times for the same unless they differ by this share.
const MARKER_GAP: f64 = 2e-5;

/// What a track animates. A number is the index of a bone or a blend shape.
#[derive(Clone, Copy)]
enum Channel {
    RootPosition,
    RootRotation,
    Position(usize),
    Rotation(usize),
    Shape(usize),
}

pub fn bake(avatar: &Avatar, mut baker: Baker) -> Gd<Animation> {
    // An AnimationPlayer multiplies position keys by this, which godot-vrm sets to the height of the hips.
    let (times, motion_scale) = (baker.times(), avatar.skeleton.get_motion_scale());
    let mut tracks: Vec<(Channel, Vec<Variant>)> = Vec::new();
    for &time in &times {
        let root = baker.options.has_root_motion.then(|| root_values(baker.root_at(time)));
        let values = root.into_iter().flatten().chain(values(baker.pose_at(time), motion_scale));
        for (index, (channel, value)) in values.enumerate() {
            if index == tracks.len() {
                tracks.push((channel, Vec::with_capacity(times.len())));
            }
            tracks[index].1.push(value);
        }
    }

    let mut animation = Animation::new_gd();
    animation.set_length(baker.length.max(0.001) as f32);
    animation.set_loop_mode(if baker.options.is_looping { LoopMode::LINEAR } else { LoopMode::NONE });
    for (channel, keys) in tracks {
        let Some((kind, path)) = track_of(channel, avatar) else { continue };
        let track = animation.add_track(kind);
        animation.track_set_path(track, &path);
        for (step, key) in keys.iter().enumerate() {
            // A key is redundant if it equals both of its neighbours.
            if step == 0 || keys[step - 1] != *key || keys.get(step + 1).is_some_and(|next| next != key) {
                animation.track_insert_key(track, times[step], key);
            }
        }
    }
    animation
}

/// Adds a motion's markers for the editor's timeline, and a track that has `player` emit them.
pub fn add_markers(animation: &mut Animation, markers: &[Marker], motion: &Motion, root: &Gd<Node>, player: &Gd<Node>) {
    let markers = markers.iter().filter(|marker| marker.belongs_to(motion.id) && marker.time <= motion.length + 1e-6);
    let is_related = root.is_ancestor_of(player)
        || player.is_ancestor_of(root)
        || (root.is_inside_tree() && player.is_inside_tree());
    let (mut track, mut time) = (None, f64::MIN);
    for marker in markers {
        // An animation holds one marker of each name, and one marker or key at each time.
        time = marker.time.max(time + MARKER_GAP * time.max(1.0));
        let mut names =
            (1..).map(|count| if count == 1 { marker.name.to_string() } else { format!("{} {count}", marker.name) });
        let name = names.find(|name| !animation.has_marker(name.as_str())).unwrap_or_default();
        animation.add_marker(name.as_str(), time);
        if is_related {
            let track = *track.get_or_insert_with(|| animation.add_track(TrackType::METHOD));
            animation.track_set_path(track, &root.get_path_to(player));
            let event = Event::Marker { track: 0, marker: marker.clone(), is_forward: true };
            let signal = StringName::from("marker_reached").to_variant();
            let arguments: VarArray = std::iter::once(signal).chain(arguments_of(&event, |_| MAIN).0).collect();
            // The motion is left out, or saving the animation would store it too.
            arguments.at(3).to::<VarDictionary>().set("motion", &Variant::nil());
            animation.track_insert_key(
                track,
                time,
                &vdict! { "method" => "emit_signal", "args" => &arguments }.to_variant(),
            );
        }
    }
}

fn root_values(root: Affine3A) -> [(Channel, Variant); 2] {
    let (_, rotation, position) = root.to_scale_rotation_translation();
    [
        (Channel::RootPosition, position.engine().to_variant()),
        (Channel::RootRotation, rotation.normalize().engine().to_variant()),
    ]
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
        Channel::RootPosition => return Some((TrackType::POSITION_3D, ".".into())),
        Channel::RootRotation => return Some((TrackType::ROTATION_3D, ".".into())),
        Channel::Position(bone) => (TrackType::POSITION_3D, skeleton, &description.skeleton.bones[bone].name),
        Channel::Rotation(bone) => (TrackType::ROTATION_3D, skeleton, &description.skeleton.bones[bone].name),
        Channel::Shape(shape) => {
            let shape = &description.blend_shapes[shape];
            (TrackType::BLEND_SHAPE, skeleton.get_node_or_null(&description.meshes[shape.mesh])?, &shape.name)
        }
    };
    Some((kind, NodePath::from(&format!("{}:{name}", avatar.root.get_path_to(&node)))))
}

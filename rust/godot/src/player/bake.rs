//! Bakes a bound motion into an Animation.

use godot::classes::Animation;
use godot::classes::animation::{LoopMode, TrackType};
use godot::prelude::*;
use odori_motion::crew::Job;
use odori_motion::dancer::Moment;
use odori_motion::pose::springs::Discontinuity;

use super::VmdPlayer;
use crate::convert::ToEngine;

/// An hour at 120 keys a second.
const MOST_KEYS: f64 = 432_000.0;

impl VmdPlayer {
    pub(super) fn bake(&mut self, keys_per_second: f64) -> Option<Gd<Animation>> {
        let (length, mut animation) = (self.motion_length()?, Animation::new_gd());
        animation.set_length(length.max(0.001) as f32);
        animation.set_loop_mode(if self.looping { LoopMode::LINEAR } else { LoopMode::NONE });
        let avatar = self.avatar()?;
        let (root, skeleton, traits) = (avatar.root.clone(), avatar.skeleton.clone(), avatar.traits().clone());
        // A binding of its own leaves what is showing alone.
        let mut dancer = self.new_dancer(self.clip())?;

        let bones = dancer.solver.pose().bones.clone();
        let bone_path =
            |bone: usize| format!("{}:{}", root.get_path_to(&skeleton), skeleton.get_bone_name(bone as i32));
        let shape_path = |shape: usize| {
            let (mesh, index) = traits.shapes[shape];
            let instance = skeleton.try_get_node_as::<godot::classes::MeshInstance3D>(&traits.meshes[mesh])?;
            let name = instance.get_mesh()?.try_cast::<godot::classes::ArrayMesh>().ok()?.get_blend_shape_name(index);
            Some(format!("{}:{name}", root.get_path_to(&instance)))
        };
        let mut tracks = vec![(TrackType::POSITION_3D, Some(bone_path(bones[0])))];
        tracks.extend(bones.iter().map(|&bone| (TrackType::ROTATION_3D, Some(bone_path(bone)))));
        tracks.extend(dancer.face.shapes().map(|(shape, _)| (TrackType::BLEND_SHAPE, shape_path(shape))));

        let steps = (length * keys_per_second).ceil().clamp(1.0, MOST_KEYS);
        let time_of = |step: usize| length * step as f64 / steps;
        let mut values = vec![Vec::new(); tracks.len()];
        for step in 0..=steps as usize {
            dancer.ask(Moment { time: time_of(step), influence: 1.0, ..Moment::default() }, 0.0, Discontinuity::None);
            dancer.catch_up();
            let pose = dancer.solver.pose();
            let row = [glam::Vec3::from(pose.hips_position).engine().to_variant()].into_iter();
            let row = row.chain(pose.rotations.iter().map(|rotation| rotation.engine().to_variant()));
            values
                .iter_mut()
                .zip(row.chain(dancer.face.shapes().map(|(_, weight)| weight.to_variant())))
                .for_each(|(track, value)| track.push(value));
        }
        for ((kind, path), values) in tracks.into_iter().zip(values) {
            let Some(path) = path else { continue };
            let track = animation.add_track(kind);
            animation.track_set_path(track, &NodePath::from(&path));
            // A key between two equal ones says nothing.
            let is_needed = |&step: &usize| {
                step == 0
                    || values[step - 1] != values[step]
                    || values.get(step + 1).is_some_and(|next| *next != values[step])
            };
            (0..values.len())
                .filter(is_needed)
                .for_each(|step| _ = animation.track_insert_key(track, time_of(step), &values[step]));
        }
        Some(animation)
    }
}

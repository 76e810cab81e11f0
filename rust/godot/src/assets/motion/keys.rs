//! A clip's tracks and keys, as scripts read them.

use godot::prelude::*;
use odori_motion::clip::{BoneTrack, CameraKey, Clip, Named, Track};
use odori_motion::{FRAMES_PER_SECOND, METRES_PER_UNIT};

use crate::convert::ToEngine;

pub struct TrackRef<'a> {
    kind: &'static str,
    name: &'a str,
    key_count: usize,
    keys: Keys<'a>,
}

enum Keys<'a> {
    Bone(&'a BoneTrack),
    Weights(&'a Track<f32>),
    Switch(&'a Track<bool>),
    Camera,
    Light,
    Shadow,
}

/// The tracks that have keys.
pub fn tracks(clip: &Clip) -> Vec<TrackRef<'_>> {
    let mut tracks = Vec::new();
    let mut add = |kind, name, key_count, keys| tracks.push(TrackRef { kind, name, key_count, keys });
    for Named { name, track, .. } in clip.bones() {
        add("bone", name, track.key_count(), Keys::Bone(track.as_keyed().unwrap_or(track)));
    }
    for morph in &clip.morphs {
        add("morph", &morph.name, morph.weights.keys().len(), Keys::Weights(&morph.weights));
    }
    for Named { name, track, .. } in &clip.switches {
        add("ik", name, track.keys().len(), Keys::Switch(track));
    }
    add("camera", "", clip.camera.keys().len(), Keys::Camera);
    add("light", "", clip.light.keys().len(), Keys::Light);
    add("shadow", "", clip.shadow.keys().len(), Keys::Shadow);
    add("visibility", "", clip.visibility.keys().len(), Keys::Switch(&clip.visibility));
    tracks.retain(|track| track.key_count > 0);
    tracks
}

impl TrackRef<'_> {
    pub fn describe(&self) -> VarDictionary {
        vdict! { "kind" => self.kind, "name" => self.name.replace('\0', ""), "key_count" => self.key_count as i64 }
    }

    pub fn keys(&self, clip: &Clip) -> Array<VarDictionary> {
        match self.keys {
            Keys::Bone(track) => self.bone_keys(track, clip),
            Keys::Weights(track) => keys_of(track, |&weight| vdict! { "weight" => weight }),
            Keys::Switch(track) => keys_of(track, |&is_on| vdict! { "enabled" => is_on }),
            Keys::Camera => keys_of(&clip.camera, camera_key),
            Keys::Light => keys_of(&clip.light, |key| {
                let [red, green, blue] = key.color.to_array();
                vdict! { "color" => Color::from_rgb(red, green, blue), "direction" => key.direction.engine() }
            }),
            Keys::Shadow => keys_of(&clip.shadow, |key| vdict! { "mode" => key.mode, "range" => key.range }),
        }
    }

    fn bone_keys(&self, track: &BoneTrack, clip: &Clip) -> Array<VarDictionary> {
        let mut keys = Array::new();
        for key in track.keys() {
            let values = vdict! {
                "position" => (key.offset * METRES_PER_UNIT).engine(),
                "rotation" => key.rotation.engine(),
                "curves" => &curves_of(&key.curves),
                "physics" => clip.has_physics_at(self.name, key.frame),
            };
            keys.push(&timed(key.frame, values));
        }
        keys
    }
}

fn camera_key(key: &CameraKey) -> VarDictionary {
    vdict! {
        "target" => (key.target * METRES_PER_UNIT).engine(),
        "distance" => -key.distance * METRES_PER_UNIT,
        "rotation" => key.euler.engine(),
        "fov" => key.fov_degrees,
        "orthographic" => key.orthographic,
        "curves" => &curves_of(&key.points),
    }
}

fn keys_of<T>(track: &Track<T>, values: impl Fn(&T) -> VarDictionary) -> Array<VarDictionary> {
    track.keys().iter().map(|(frame, key)| timed(*frame, values(key))).collect()
}

fn timed(frame: f32, mut values: VarDictionary) -> VarDictionary {
    values.set("time", f64::from(frame) / FRAMES_PER_SECOND);
    values
}

fn curves_of(curves: &[[u8; 4]]) -> PackedVector4Array {
    curves.iter().map(|points| Vector4::from_array(points.map(|value| f32::from(value.min(127)) / 127.0))).collect()
}

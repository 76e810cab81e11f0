//! Looks up what a scene's paths have loaded.

use std::sync::Arc;

use godot::classes::{Animation, AudioStream};
use godot::prelude::*;
use odori_motion::avatar::SourceModel;
use odori_motion::formats::body_adjust::BodyAdjust;
use odori_motion::runtime::MotionFiles;
use odori_scene::format::{self, ScenePath};
use odori_scene::loaded::LoadedScene;
use odori_scene::source::Kind;

use crate::assets::loading::{Item, Model};
use crate::assets::motion::DanceMotion;

pub type Loaded = LoadedScene<Item>;

pub fn motion_files(loaded: &Loaded, animation: &format::Animation) -> MotionFiles {
    let body_adjust = animation.body_adjust.as_ref().map(|path| match item(loaded, Kind::BodyAdjust, path) {
        Some(Item::BodyAdjust(adjust)) => adjust.clone(),
        _ => Arc::new(BodyAdjust::t_pose()),
    });
    let face_map = match animation.face_map.as_ref().and_then(|path| item(loaded, Kind::FaceMap, path)) {
        Some(Item::FaceMap(map)) => Some(map.clone()),
        _ => None,
    };
    let source_model = animation.source_model.as_ref().and_then(|path| match item(loaded, Kind::SourceModel, path) {
        Some(Item::SourceModel(model)) => Some(model.clone()),
        _ => SourceModel::preset(&path.text).cloned(),
    });
    MotionFiles { body_adjust, face_map, source_model }
}

pub fn item<'a>(loaded: &'a Loaded, kind: Kind, path: &ScenePath) -> Option<&'a Item> {
    loaded.asset(kind, path).map(|built| &built.item)
}

pub fn motion(loaded: &Loaded, path: &ScenePath) -> Option<Gd<DanceMotion>> {
    if let Item::Motion(motion, _) = item(loaded, Kind::Motion, path)? { Some(motion.get()) } else { None }
}

/// The music that the layers name.
pub fn music(loaded: &Loaded) -> Option<Gd<AudioStream>> {
    match item(loaded, Kind::Audio, loaded.definition.audio.path.as_ref()?)? {
        Item::Audio(stream, _) => Some(stream.get()),
        _ => None,
    }
}

pub fn at_speed(motion: Gd<DanceMotion>, speed: f32) -> Gd<DanceMotion> {
    if speed == 1.0 { motion } else { motion.bind().retimed(speed) }
}

pub fn model<'a>(loaded: &'a Loaded, entry: &format::Model) -> Option<&'a Model> {
    if let Item::Model(model) = item(loaded, Kind::Model, entry.path.as_ref()?)? { Some(model) } else { None }
}

/// The Godot animation that a dancer names in place of a motion.
pub fn native_animation(loaded: &Loaded, animation: &format::Animation) -> Option<Gd<Animation>> {
    if let Item::Animation(own) = item(loaded, Kind::Motion, animation.paths.first()?)? {
        Some(own.get())
    } else {
        None
    }
}

//! Compares two versions of a scene's entry, and changes its nodes from one to the other.

use std::sync::Arc;

use godot::prelude::*;
use odori_scene::format::{Dancer, Model, ScenePath};
use odori_scene::source::Kind;

use super::entries::{Entry, add_markers, player_options};
use super::files::{Loaded, native_animation};
use super::prepare::Prepared;
use crate::convert::alive;
use crate::server::{self, motion_of};

/// Each pair, here and in the arguments, is the earlier version and then the later.
pub struct Versions<'a> {
    pub loaded: [&'a Loaded; 2],
    pub prepared: [&'a Prepared; 2],
}

impl Versions<'_> {
    /// Whether the nodes that were made for one version of a model can show the other.
    pub fn keeps_model(&self, [old, new]: [&Model; 2]) -> bool {
        self.is_same_file(Kind::Model, [&old.path, &new.path])
            && self.is_same_file(Kind::Motion, [&old.motion, &new.motion])
            && (old.speed, &old.combine) == (new.speed, &new.combine)
    }

    pub fn keeps_background(&self, models: [&Model; 2]) -> bool {
        let [old, new] = self.loaded.map(|loaded| loaded.definition.wants_ground());
        old == new && self.keeps_model(models)
    }

    pub fn keeps_dancer(&self, dancers: [&Dancer; 2]) -> bool {
        let [old, new] = dancers.map(|dancer| &dancer.animation);
        let natives = [native_animation(self.loaded[0], old), native_animation(self.loaded[1], new)];
        self.keeps_model(dancers.map(|dancer| &dancer.model))
            && self.is_same_file(Kind::FaceMap, [&old.face_map, &new.face_map])
            && self.is_same_file(Kind::BodyAdjust, [&old.body_adjust, &new.body_adjust])
            && self.is_same_file(Kind::SourceModel, [&old.source_model, &new.source_model])
            && natives[0] == natives[1]
            && (natives[0].is_none() || old.delay == new.delay)
    }

    pub fn keeps_attachments(&self, dancers: [&Dancer; 2]) -> bool {
        let [old, new] = dancers.map(|dancer| &dancer.attachments);
        old.len() == new.len()
            && old.iter().zip(new).all(|(old, new)| {
                old.0 == new.0 && old.1.bone == new.1.bone && self.keeps_model([&old.1.model, &new.1.model])
            })
    }

    fn is_same_file(&self, kind: Kind, paths: [&Option<ScenePath>; 2]) -> bool {
        let [Some(old), Some(new)] = paths else { return paths.iter().all(|path| path.is_none()) };
        match (self.loaded[0].asset(kind, old), self.loaded[1].asset(kind, new)) {
            (Some(old), Some(new)) => Arc::ptr_eq(old, new),
            (None, None) => old.text == new.text,
            _ => false,
        }
    }

    /// Sets only what differs, so that a script's own changes to the rest are kept. This may run scripts.
    pub fn change_dancer(&self, entry: &Entry, dancers: [&Dancer; 2]) {
        change_model(entry, dancers.map(|dancer| &dancer.model));
        let [old, new] = dancers.map(|dancer| &dancer.animation);
        for (before, after) in player_options(old).into_iter().zip(player_options(new)) {
            if let Some(mut player) = alive::<Node>(entry.player).filter(|_| before != after) {
                player.set(after.0, &after.1);
            }
        }

        let motions = [self.prepared[0].motion(self.loaded[0], old), self.prepared[1].motion(self.loaded[1], new)];
        let has_new_motion = motions[0] != motions[1];
        if !has_new_motion && old.markers == new.markers {
            return;
        }
        let motion = motions[1].as_ref().map(motion_of);
        server::call(|server| {
            let id = server.dancer_of(entry.player?)?;
            let playback = &mut server.runtime.dancer_mut(id)?.playback;
            for marker in old.markers.iter().filter(|marker| !marker.name.is_empty()) {
                playback.remove_markers(&marker.name);
            }
            if has_new_motion {
                playback.replace_own_motion(motion);
            }
            add_markers(playback, &new.markers);
            if has_new_motion {
                server.runtime.join_scene_clock(id, true);
            }
            Some(())
        });
    }
}

/// This may run scripts.
pub fn change_model(entry: &Entry, [old, new]: [&Model; 2]) {
    if (old.position, old.rotation, old.scale) != (new.position, new.rotation, new.scale) {
        entry.place(new);
    }
    entry.hide_meshes(&old.hidden_meshes, &new.hidden_meshes);
    if let Some(mut player) = alive::<Node>(entry.scenery.as_ref().map(|own| own.0)).filter(|_| old.delay != new.delay)
    {
        player.set("scene_delay", &new.delay.to_variant());
    }
}

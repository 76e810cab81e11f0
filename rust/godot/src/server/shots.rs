//! Works out a scene's camera shot, which may depend on its dancers.

use glam::Affine3A;
use godot::prelude::*;
use odori_motion::clip::CameraPose;
use odori_motion::pose::automatic_camera::{self, Beat, MAX_PERFORMERS, Performer};
use odori_motion::pose::framing::Subjects;
use odori_motion::runtime::{DancerId, SceneId};

use super::Server;
use crate::backend::camera::CameraRig;
use crate::convert::{ToPlain, alive};

impl Server {
    pub(super) fn shot(&mut self, id: SceneId, rig: &CameraRig, time: f64) -> Option<CameraPose> {
        let state = self.scenes.get(id).filter(|_| rig.camera.is_some())?;
        if let Some(beat) = rig.automatic {
            return self.automatic_shot(id, beat, time);
        }
        let is_given = state.camera_scale > 0.0 && state.camera_scale.is_finite();
        let scale = if is_given { state.camera_scale } else { state.visuals.dancer_size.unwrap_or(1.0) };
        let is_fitted = state.is_camera_fitted || rig.is_fitted;
        let first =
            if is_fitted { self.filmed(id).min_by_key(|&own| self.players[own].model_name.is_none()) } else { None };
        match first.and_then(|dancer| self.subjects(id, dancer)) {
            Some((subjects, placement)) => rig.shot(time, 1.0).map(|shot| subjects.fit(shot, placement)),
            None => rig.shot(time, scale),
        }
    }

    /// The scene's own tempo goes before the beat that was found in the music.
    fn automatic_shot(&mut self, id: SceneId, heard: Beat, time: f64) -> Option<CameraPose> {
        let mut dancers = [None; MAX_PERFORMERS];
        for (slot, dancer) in dancers.iter_mut().zip(self.filmed(id)) {
            *slot = Some(dancer);
        }
        let (mut performers, mut count) = ([Performer::default(); MAX_PERFORMERS], 0);
        for (subjects, placement) in dancers.into_iter().flatten().filter_map(|dancer| self.subjects(id, dancer)) {
            performers[count] = subjects.performer(placement);
            count += 1;
        }
        let beat = self.runtime.scene(id)?.clock.cues.beat().unwrap_or(heard);
        let scene = alive::<Node3D>(self.scenes[id].node)?;
        let (size, to_world) = (scene.get_viewport()?.get_visible_rect().size, scene.get_global_transform().plain());
        let walls = |from, direction| {
            let rooms = self.scenes[id]
                .walls
                .iter()
                .filter_map(|walls| Some(walls.distance(walls.inverse_transform()? * to_world, from, direction)));
            rooms.fold(f32::INFINITY, f32::min)
        };
        let shot = automatic_camera::shot(time, beat, &performers[..count], size.x.max(1.0) / size.y.max(1.0), &walls);
        Some(shot).filter(|shot| shot.position.is_finite() && shot.rotation.is_finite())
    }

    /// The scene's humanoid dancers, without its scenery.
    fn filmed(&self, id: SceneId) -> impl Iterator<Item = DancerId> {
        self.runtime.dancers_of(id).map(|(dancer, _)| dancer).filter(|&dancer| {
            let avatar = self.backend.avatar(dancer).map(|bound| &bound.avatar);
            !self.players[dancer].is_scenery && avatar.is_some_and(|own| own.is_current() && own.asset.is_humanoid())
        })
    }

    /// What a camera frames of a dancer, and the transform from that dancer's space to the scene's.
    fn subjects(&mut self, id: SceneId, dancer: DancerId) -> Option<(Subjects, Affine3A)> {
        let (scene, avatar) = (alive::<Node3D>(self.scenes.get(id)?.node)?, &self.backend.avatar(dancer)?.avatar);
        if !scene.is_inside_tree() || !avatar.skeleton.is_inside_tree() {
            return None;
        }
        let to_world = avatar.skeleton.get_global_transform().plain() * avatar.rig().to_skeleton;
        Some((self.runtime.subjects(dancer)?, scene.get_global_transform().plain().inverse() * to_world))
    }
}

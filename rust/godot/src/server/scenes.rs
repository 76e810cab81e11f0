//! What the server keeps for each scene, and the calls that scenes make.

use std::sync::Arc;

use godot::classes::{AnimationPlayer, AudioStream, AudioStreamPlayer};
use godot::prelude::*;
use odori_motion::playback::{Music, SceneClock};
use odori_motion::runtime::{DancerId, SceneId};
use odori_scene::cancel::Cancel;
use odori_scene::format::Audio;
use odori_scene::layers::LayerSource;
use odori_scene::source::{Finder, Trust};
use odori_scene::together::SceneStatus;

use super::{Server, call, with};
use crate::assets::loading::{self, AssetCache, ModelCache};
use crate::backend::camera::CameraRig;
use crate::backend::music::MusicPlayer;
use crate::backend::walls::Walls;
use crate::convert::{alive, is_editor};

pub struct SceneState {
    pub node: InstanceId,
    pub status: SceneStatus,
    pub files: SceneFiles,
    pub visuals: Arc<Visuals>,
    /// The scale of the camera's path. If it is not positive, the path is fitted to the first dancer.
    pub camera_scale: f32,
    /// Whether each shot is framed for the first dancer, in place of that scale.
    pub is_camera_fitted: bool,
    /// The backgrounds that the automatic camera keeps in front of, each with its triangles.
    pub walls: Vec<Walls>,
}

/// Where a scene's files come from. A session loads motions and avatars in the same way.
#[derive(Default)]
pub struct SceneFiles {
    pub parent_path: GString,
    pub zip_password: GString,
    pub shared_assets: Option<Arc<AssetCache>>,
    /// The scene's own cache, which is made only if there is no shared one.
    pub own_assets: Option<Arc<AssetCache>>,
    /// On a guest, the host's layers, which replace the scene's own.
    pub host_layers: Option<Vec<LayerSource>>,
}

/// What a scene animates besides its dancers.
#[derive(Clone, Default)]
pub struct Visuals {
    pub camera: Option<CameraRig>,
    /// The `AnimationPlayer`s that play a native Godot animation in place of a motion, each with its delay in seconds.
    pub animators: Vec<(InstanceId, f64)>,
    /// The size of the first dancer, where 1 is MMD's own size.
    pub dancer_size: Option<f32>,
}

impl SceneFiles {
    pub fn assets(&mut self) -> Arc<AssetCache> {
        self.shared_assets.clone().unwrap_or_else(|| self.own_assets.get_or_insert_with(ModelCache::new_assets).clone())
    }

    /// Returns a closure that makes the scene's `Finder`. A host's layers come from another machine, so they get only a
    /// scene file's trust.
    pub fn finder(&self) -> impl FnOnce(Cancel) -> Finder + Send + use<> {
        let finder = loading::finder(&self.parent_path, &self.zip_password);
        let layer_trust = if self.host_layers.is_some() { Trust::LocalScene } else { Trust::Application };
        move |cancel| {
            let mut finder = finder(cancel);
            finder.layer_trust = layer_trust;
            finder
        }
    }
}

impl Server {
    pub fn add_scene(&mut self, node: InstanceId) -> SceneId {
        let id = self.runtime.add_scene();
        if let Some(scene) = self.runtime.scene_mut(id) {
            scene.clock.scrubs_silently = is_editor();
        }
        let (status, visuals) = Default::default();
        let files = SceneFiles { parent_path: "res://".into(), ..SceneFiles::default() };
        self.scenes.insert(
            id,
            SceneState { node, status, files, visuals, camera_scale: 1.0, is_camera_fitted: false, walls: Vec::new() },
        );
        self.scene_ids.insert(node, id);
        id
    }

    /// Returns the scene's state for the caller to drop after the borrow, since freeing its assets may run scripts.
    pub fn remove_scene(&mut self, id: SceneId) -> Option<SceneState> {
        self.runtime.remove_scene(id, &mut self.backend);
        if let Some(mut music) = self.backend.music.remove(id) {
            music.stop();
        }
        let state = self.scenes.remove(id)?;
        self.scene_ids.remove(&state.node);
        Some(state)
    }

    /// Updates whether a scene's time may pass, after it enters or leaves the tree, or is paused or resumed.
    pub fn update_scene_processing(&mut self, id: SceneId, node: &Node, is_in_tree: bool) {
        if is_in_tree {
            self.start_driver(node);
        }
        let Some(scene) = self.runtime.scene_mut(id) else { return };
        scene.can_process = is_in_tree && node.can_process();
        if !is_in_tree {
            scene.clock.restart_clock();
        }
    }

    pub fn set_scene_camera(&mut self, id: SceneId, camera: CameraRig) {
        let Some(state) = self.scenes.get_mut(id) else { return };
        Arc::make_mut(&mut state.visuals).camera = Some(camera);
        self.measure_scene(id);
    }

    /// Keeps the music playing if it is the same. Returns the nodes to add to the tree and to free.
    pub fn set_scene_music(
        &mut self,
        id: SceneId,
        stream: Option<&Gd<AudioStream>>,
        audio: &Audio,
    ) -> [Option<Gd<AudioStreamPlayer>>; 2] {
        let mut nodes = [None, None];
        let must_restart = match self.backend.music.get_mut(id) {
            Some(music) if Some(music.stream()) == stream => music.set_volume_and_delay(audio.volume, audio.delay),
            None if stream.is_none() => false,
            _ => {
                if let Some(mut old) = self.backend.music.remove(id) {
                    old.stop();
                    nodes[1] = old.node();
                }
                if let Some(music) = stream.map(|stream| MusicPlayer::new(stream, audio.volume, audio.delay)) {
                    nodes[0] = music.node();
                    self.backend.music.insert(id, music);
                }
                true
            }
        };
        if let Some(scene) = self.runtime.scene_mut(id).filter(|_| must_restart) {
            scene.clock.restart_clock();
        }
        self.measure_scene(id);
        nodes
    }

    /// Adds a dancer that a scene has made, and poses it at the scene's time, so that it is never seen in a T-pose.
    pub fn add_scene_dancer(&mut self, id: SceneId, player: InstanceId, name: &str, animator: Option<InstanceId>) {
        let (Some(dancer_id), Some(state)) = (self.dancer_of(player), self.scenes.get_mut(id)) else { return };
        let Some(dancer) = self.runtime.dancer_mut(dancer_id) else { return };
        dancer.name_in_scene = name.into();
        if let Some(animator) = animator {
            Arc::make_mut(&mut state.visuals).animators.push((animator, dancer.settings.scene_delay));
            self.measure_scene(id);
        }
        self.runtime.set_scene(dancer_id, Some(id));
        self.runtime.join_scene_clock(dancer_id, true);
    }

    /// Takes players that a scene has made, and a native animation, out of that scene.
    pub fn remove_scene_dancers(&mut self, id: SceneId, players: &[InstanceId], animator: Option<InstanceId>) {
        for &player in players {
            if let Some(dancer) = self.dancer_of(player) {
                self.runtime.set_scene(dancer, None);
            }
        }
        if let Some(state) = self.scenes.get_mut(id).filter(|_| animator.is_some()) {
            Arc::make_mut(&mut state.visuals).animators.retain(|own| Some(own.0) != animator);
            self.measure_scene(id);
        }
    }

    /// Resets a scene's clock, music and visuals, and detaches `players`, which are the players that the scene made.
    pub fn unload_scene(&mut self, id: SceneId, players: &[InstanceId]) {
        self.remove_scene_dancers(id, players, None);
        if let Some(mut music) = self.backend.music.remove(id) {
            music.stop();
        }
        if let Some((scene, state)) = self.runtime.scene_mut(id).zip(self.scenes.get_mut(id)) {
            scene.clock.unload();
            (scene.own_length, state.status, state.visuals, state.walls) = Default::default();
        }
    }

    /// Computes the time at which the scene's music, camera and native animations have all ended.
    fn measure_scene(&mut self, id: SceneId) {
        let (Some(scene), Some(state)) = (self.runtime.scene_mut(id), self.scenes.get(id)) else { return };
        let mut ends = vec![self.backend.music.get(id).map(|music| music.end())];
        ends.push(state.visuals.camera.as_ref().map(CameraRig::end));
        for &(animator, delay) in &state.visuals.animators {
            ends.push(
                alive::<AnimationPlayer>(animator).map(|animator| animator.get_current_animation_length() + delay),
            );
        }
        scene.own_length = Some(ends.into_iter().flatten().fold(0.0, f64::max));
    }

    /// Ends the editor's preview for each player that the user has placed under the scene.
    pub fn end_previews(&mut self, id: SceneId) {
        for dancer in self.dancers_of(id) {
            if self.players[dancer].model_name.is_none() {
                self.end_preview(dancer);
            }
        }
    }

    /// The scene's dancers that need `avatars::prepare` before a manual step.
    pub fn unprepared_dancers_of(&self, id: SceneId) -> Vec<DancerId> {
        let dancers =
            self.runtime.dancers_of(id).filter(|(id, dancer)| dancer.needs_avatar() || self.unscanned.contains(id));
        dancers.map(|(id, _)| id).collect()
    }

    /// The dancers that a scene has made, and then the players that were placed under it. Scenery is left out.
    pub fn dancers_of(&self, id: SceneId) -> Vec<DancerId> {
        let mut dancers: Vec<_> = self.runtime.dancers_of(id).map(|(dancer, _)| dancer).collect();
        dancers.retain(|&dancer| !self.players[dancer].is_scenery);
        dancers.sort_by_key(|&dancer| self.players[dancer].model_name.is_none());
        dancers
    }
}

/// Changes a scene's clock, and writes the poses before returning.
pub fn edit<T: Default>(id: SceneId, change: impl FnOnce(&mut SceneClock) -> T) -> T {
    call(|server| server.runtime.scene_mut(id).map(|scene| change(&mut scene.clock)).unwrap_or_default())
}

pub fn read<T: Default>(id: SceneId, read: impl FnOnce(&SceneClock) -> T) -> T {
    with(|server| server.runtime.scene(id).map(|scene| read(&scene.clock)).unwrap_or_default())
}

/// Reads or changes what the server keeps for a scene.
pub fn with_state<T: Default>(id: SceneId, work: impl FnOnce(&mut SceneState) -> T) -> T {
    with(|server| server.scenes.get_mut(id).map(work).unwrap_or_default())
}

/// Shows the scene's time on its camera, its light and its native animations. This may run scripts.
pub fn show_time(id: SceneId) {
    let shown = with(|server| {
        let (visuals, time) = (server.scenes.get(id)?.visuals.clone(), server.runtime.scene(id)?.clock.time());
        let shot = visuals.camera.as_ref().and_then(|camera| server.shot(id, camera, time));
        Some((visuals, time, shot))
    });
    let Some((visuals, time, shot)) = shown else { return };
    if let Some(camera) = &visuals.camera {
        camera.show(time, shot);
    }
    for &(animator, delay) in &visuals.animators {
        if let Some(mut animator) = alive::<AnimationPlayer>(animator) {
            let length = animator.get_current_animation_length();
            animator.seek_ex((time - delay).clamp(0.0, length)).update(true).done();
        }
    }
}

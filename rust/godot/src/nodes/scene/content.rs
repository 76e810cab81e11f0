//! The nodes and data that a load has made, all of which an unload removes.

use std::collections::HashMap;
use std::sync::Arc;

use godot::classes::Camera3D;
use godot::classes::node::InternalMode;
use godot::prelude::*;
use odori_motion::clip::Clip;
use odori_motion::problem::Problem;
use odori_motion::runtime::SceneId;
use serde_json::Value;

use super::DanceScene;
use super::entries::{Entry, Loaded, motion, music};
use crate::assets::loading;
use crate::backend::camera::CameraRig;
use crate::backend::music::MusicPlayer;
use crate::convert::{alive, is_editor};
use crate::problems;
use crate::server;

#[derive(Default)]
pub struct Content {
    pub loaded: Option<Arc<Loaded>>,
    pub problems: Vec<Problem>,
    pub root: Option<InstanceId>,
    pub backgrounds: Entries,
    pub dancers: Entries,
    camera: Option<InstanceId>,
    /// The camera that was current before the load.
    viewer: Option<InstanceId>,
}

/// A scene's dancers or backgrounds, in the order that its files give them.
#[derive(Default)]
pub struct Entries {
    list: Vec<Entry>,
    by_name: HashMap<String, usize>,
}

impl Entries {
    pub fn push(&mut self, entry: Entry) {
        self.by_name.entry(entry.name.clone()).or_insert(self.list.len());
        self.list.push(entry);
    }

    pub fn find(&self, name: &GString) -> Option<&Entry> {
        self.by_name.get(&name.to_string()).map(|&index| &self.list[index])
    }

    pub fn iter(&self) -> impl Iterator<Item = &Entry> {
        self.list.iter()
    }
}

impl Content {
    pub fn definition(&self) -> &Value {
        self.loaded.as_ref().map_or(&Value::Null, |loaded| &loaded.definition.json)
    }

    pub fn report(&mut self, found: Vec<Problem>) {
        problems::log(&found);
        self.problems.extend(found);
    }

    /// Stops the scene, and frees its nodes. This may run scripts.
    pub fn remove(self, scene: SceneId) {
        let players: Vec<_> =
            self.dancers.iter().chain(self.backgrounds.iter()).flat_map(Entry::players).map(|own| own.0).collect();
        server::call(|server| server.unload_scene(scene, &players));
        if alive::<Camera3D>(self.camera).is_some_and(|own| own.is_current())
            && let Some(mut viewer) = alive::<Camera3D>(self.viewer)
        {
            viewer.make_current();
        }
        // Not removed at once, because this may run inside a signal of one of those nodes.
        if let Some(mut root) = alive::<Node3D>(self.root) {
            root.queue_free();
            root.hide();
        }
    }
}

impl DanceScene {
    /// Adds the root node of the loaded content, with its music and its camera.
    pub(super) fn add_content_root(mut this: Gd<Self>, loaded: Loaded) {
        let viewer = this.get_viewport().and_then(|viewport| viewport.get_camera_3d());
        let is_xr = this.get_viewport().is_some_and(|viewport| viewport.is_using_xr())
            || viewer.as_ref().is_some_and(|viewer| viewer.is_class("XRCamera3D"));
        let root = this.bind_mut().make_content_root(loaded);
        this.bind_mut().content.viewer = viewer.map(|viewer| viewer.instance_id());
        let (camera, is_current) = (this.bind().content.camera, this.bind().camera_current && !is_xr);
        // Internal, so that a duplicate of the scene loads its own content and gets no copy of this.
        this.add_child_ex(&root).internal(InternalMode::BACK).done();
        // A viewport's first camera makes itself current, so `current` is set explicitly either way.
        let camera = alive::<Self>(this.instance_id_unchecked())
            .filter(|scene| scene.bind().content.camera == camera)
            .and(alive::<Camera3D>(camera));
        if let Some(mut camera) = camera.filter(|camera| camera.is_inside_tree() && !is_editor()) {
            camera.set_current(is_current);
        }
    }

    fn make_content_root(&mut self, mut loaded: Loaded) -> Gd<Node3D> {
        self.content.report(std::mem::take(&mut loaded.problems));
        let (mut root, audio, camera) = (Node3D::new_alloc(), &loaded.definition.audio, &loaded.definition.camera);

        let stream = music(&loaded).or_else(|| self.music.clone().map(loading::without_loop));
        let music = stream.map(|stream| MusicPlayer::new(&stream, audio.volume, audio.delay));
        if let Some(node) = music.as_ref().and_then(MusicPlayer::node) {
            root.add_child(&node);
        }

        let rig = self.camera_clip(&loaded).map(|clip| CameraRig::new(clip, camera.delay, &mut root));
        self.content.camera = rig.as_ref().and_then(|rig| rig.camera);
        server::with(|server| server.set_scene_media(self.id, music, rig));
        self.send_audio_settings();
        (self.content.root, self.content.loaded) = (Some(root.instance_id()), Some(Arc::new(loaded)));
        root
    }

    /// The camera motion, with the light motion over it.
    fn camera_clip(&self, loaded: &Loaded) -> Option<Arc<Clip>> {
        let camera = &loaded.definition.camera;
        let [own, light] = [&camera.path, &camera.light].map(|path| motion(loaded, path.as_ref()?));
        let mut clip = own.or_else(|| self.camera_motion.clone()).map(|motion| motion.bind().clip().clone());
        if let Some(light) = light {
            Arc::make_mut(clip.get_or_insert_default()).overlay(&light.bind().clip().lighting(), "");
        }
        clip.map(|clip| if camera.speed == 1.0 { clip } else { Arc::new(clip.retimed(camera.speed)) })
    }
}

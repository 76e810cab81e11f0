//! A scene's music, camera and look, which a load makes and an update changes in the same way.

use std::sync::Arc;

use godot::classes::{AudioStream, Camera3D, DirectionalLight3D};
use godot::prelude::*;
use odori_motion::clip::Clip;
use odori_motion::runtime::SceneId;
use odori_motion::{METRES_PER_UNIT, STOCK_LEG_UNITS};

use super::DanceScene;
use super::entries::retire;
use super::files::{Loaded, model, motion, music};
use crate::assets::loading;
use crate::assets::mmd::MMD_META;
use crate::backend::camera::CameraRig;
use crate::backend::look::{KeyLight, LookRig, Shading};
use crate::backend::walls::Walls;
use crate::convert::{alive, ancestors, is_editor, subtree};
use crate::server::{self, avatars, scenes};

#[derive(Default)]
pub struct Media {
    camera: Option<InstanceId>,
    /// The camera that was current before the scene made its own.
    viewer: Option<InstanceId>,
    look: Option<LookRig>,
    /// The node's own `music`, and the stream that plays it without a loop.
    own_music: Option<[Gd<AudioStream>; 2]>,
}

impl Media {
    /// Makes the earlier camera current again if the scene's own is. This may run scripts.
    pub fn hand_back_view(&self) {
        hand_back_view(self.camera, self.viewer);
    }

    pub fn floor(&self) -> Option<InstanceId> {
        self.look.as_ref().map(|look| look.floor)
    }

    pub fn look_root(&self) -> Option<InstanceId> {
        self.look.as_ref().map(|look| look.root)
    }
}

impl DanceScene {
    /// Makes the music, the camera and the look those of the loaded files. Each step may run scripts.
    pub(super) fn show_media(id: InstanceId, generation: u64) {
        for step in [Self::show_music, Self::show_camera, Self::show_look] {
            let Some(scene) = Self::of_generation(id, generation) else { return };
            let content = scene.bind().content.loaded.clone().zip(alive::<Node3D>(scene.bind().content.root));
            if let Some((loaded, root)) = content {
                step(scene, &loaded, root);
            }
        }
    }

    fn show_music(mut this: Gd<Self>, loaded: &Loaded, mut root: Gd<Node3D>) {
        let id = this.bind().id;
        let stream = music(loaded).or_else(|| this.bind_mut().own_music());
        let [added, removed] =
            server::with(|server| server.set_scene_music(id, stream.as_ref(), &loaded.definition.audio));
        this.bind().send_audio_settings();
        if let Some(node) = removed {
            retire(node.instance_id());
        }
        if let Some(node) = added {
            root.add_child(&node);
        }
    }

    fn own_music(&mut self) -> Option<Gd<AudioStream>> {
        let music = self.music.clone()?;
        let known = self.content.media.own_music.take().filter(|known| known[0] == music);
        let pair = known.unwrap_or_else(|| [music.clone(), loading::without_loop(music)]);
        Some(self.content.media.own_music.insert(pair)[1].clone())
    }

    fn show_camera(mut this: Gd<Self>, loaded: &Loaded, mut root: Gd<Node3D>) {
        let (id, mut rig) = (this.bind().id, this.bind().new_camera_rig(loaded));
        let old = scenes::with_state(id, |state| state.visuals.camera.clone()).unwrap_or_default();
        let wants_camera = rig.automatic.is_some() || !rig.clip.camera.keys().is_empty();
        let wants_light = !rig.clip.light.keys().is_empty();
        rig.camera = old.camera.filter(|_| wants_camera);
        rig.light = old.light.filter(|_| wants_light && old.key_light.is_some() == rig.key_light.is_some());
        let camera = (wants_camera && rig.camera.is_none()).then(|| CameraRig::new_node::<Camera3D>("Camera"));
        let light = (wants_light && rig.light.is_none()).then(|| CameraRig::new_node::<DirectionalLight3D>("Light"));
        rig.camera = rig.camera.or(camera.as_ref().map(Gd::instance_id));
        rig.light = rig.light.or(light.as_ref().map(Gd::instance_id));
        if let Some((key_light, mut light)) = rig.key_light.zip(alive::<DirectionalLight3D>(rig.light)) {
            key_light.apply(&mut light);
        }

        let viewer = this.get_viewport().and_then(|viewport| viewport.get_camera_3d());
        let is_xr = this.bind().is_in_xr() || viewer.as_ref().is_some_and(|viewer| viewer.is_class("XRCamera3D"));
        let (is_current, earlier_viewer) = {
            let scene = &mut *this.bind_mut();
            scene.content.media.camera = rig.camera;
            if camera.is_some() {
                scene.content.media.viewer = viewer.map(|viewer| viewer.instance_id());
            }
            (scene.camera_current && !is_xr, scene.content.media.viewer)
        };
        let removed = [old.camera.filter(|_| !wants_camera), old.light.filter(|_| old.light != rig.light)];
        server::with(|server| server.set_scene_camera(id, rig));

        hand_back_view(removed[0], earlier_viewer);
        for node in removed.into_iter().flatten() {
            retire(node);
        }
        if let Some(light) = light {
            add_or_free(&mut root, light.upcast());
        }
        if let Some(mut camera) = camera {
            add_or_free(&mut root, camera.clone().upcast());
            // A viewport's first camera makes itself current, so `current` is set explicitly either way.
            if camera.is_instance_valid() && camera.is_inside_tree() && !is_editor() {
                camera.set_current(is_current);
            }
        }
    }

    /// A rig with no nodes yet.
    fn new_camera_rig(&self, loaded: &Loaded) -> CameraRig {
        let (camera, look) = (&loaded.definition.camera, loaded.definition.look.as_ref().filter(|_| self.look_enabled));
        CameraRig {
            clip: self.camera_clip(loaded).unwrap_or_default(),
            delay: camera.delay,
            is_fitted: camera.is_fitted,
            automatic: self.properties().wants_automatic_camera(loaded).then(|| self.content.prepared.beat(loaded)),
            key_light: look.map(|look| KeyLight::of(look, shading(loaded))),
            ..CameraRig::default()
        }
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

    fn show_look(mut this: Gd<Self>, loaded: &Loaded, mut root: Gd<Node3D>) {
        let (id, is_enabled) = (this.bind().id, this.bind().look_enabled);
        let known = this.bind_mut().content.media.look.take();
        let Some(look) = loaded.definition.look.as_ref().filter(|_| is_enabled) else {
            return remove_look(known.map(|rig| rig.root));
        };
        let (mut rig, node) = match known {
            Some(rig) => (rig, None),
            None => {
                let (rig, node) = LookRig::new();
                (rig, Some(node))
            }
        };
        this.bind_mut().content.media.look = Some(rig.clone());
        if this.bind().first_floor.is_none() {
            this.bind_mut().first_floor = Some(rig.floor_material.clone().upcast());
        }
        let has_light_keys = scenes::with_state(id, |state| state.visuals.camera.as_ref()?.light).is_some();
        rig.show(look, shading(loaded), has_light_keys);
        if let Some(node) = node {
            add_or_free(&mut root, node.upcast());
        }
    }

    fn walls(&self) -> Vec<Walls> {
        let Some(loaded) = &self.content.loaded else { return Vec::new() };
        let walls_of = |(name, entry): &(String, _)| {
            let triangles = model(loaded, entry)?.walls.get()?.as_ref()?.get();
            Some(Walls::new(self.content.backgrounds.find(name)?.instance, triangles))
        };
        loaded.definition.backgrounds.iter().filter_map(walls_of).collect()
    }

    /// Suits the camera's scale and the light to the dancers and the stage, once those are made.
    pub(super) fn suit_media_to_entries(this: &Gd<Self>) {
        let id = this.bind().id;
        let dancer_size = first_dancer_size(id);
        let holders = alive::<Node>(this.bind().content.root).into_iter().chain([this.clone().upcast()]);
        let light = scenes::with_state(id, |state| state.visuals.camera.as_ref()?.light);
        let lights_mmd_models =
            light.is_some() && holders.flat_map(|holder| subtree(&holder)).any(|node| is_mmd_dancer_or_stage(&node));
        let walls = this.bind().walls();
        scenes::with_state(id, |state| {
            state.walls = walls;
            let visuals = Arc::make_mut(&mut state.visuals);
            visuals.dancer_size = dancer_size;
            if let Some(camera) = visuals.camera.as_mut().filter(|_| lights_mmd_models) {
                camera.light_mmd_models();
            }
        });
    }
}

/// Takes a look's environment out of the world at once, so that a new one can have its place.
pub fn remove_look(root: Option<InstanceId>) {
    let Some(root) = alive::<Node>(root) else { return };
    if let Some(mut world) = root.get_node_or_null("Environment") {
        world.set("environment", &Variant::nil());
    }
    retire(root.instance_id());
}

fn add_or_free(root: &mut Gd<Node3D>, node: Gd<Node>) {
    if root.is_instance_valid() { root.add_child(&node) } else { node.free() }
}

fn hand_back_view(own: Option<InstanceId>, viewer: Option<InstanceId>) {
    if alive::<Camera3D>(own).is_some_and(|own| own.is_current())
        && let Some(mut viewer) = alive::<Camera3D>(viewer)
    {
        viewer.make_current();
    }
}

fn shading(loaded: &Loaded) -> Shading {
    let mut models = loaded.definition.dancers.iter().filter_map(|(_, dancer)| model(loaded, &dancer.model)).peekable();
    if models.peek().is_some() && models.all(|model| model.asset.as_ref().is_some_and(|asset| asset.mmd().is_some())) {
        Shading::Mmd
    } else if loading::is_godot_vrm_used() {
        Shading::GodotVrm
    } else {
        Shading::Toon
    }
}

/// The size of the scene's first dancer, where 1 is MMD's own size.
fn first_dancer_size(scene: SceneId) -> Option<f32> {
    let avatar = server::with(|server| server.dancers_of(scene))
        .into_iter()
        .filter_map(avatars::get)
        .find(|it| it.asset.is_humanoid())?;
    let scale = avatar.root.clone().try_cast::<Node3D>().map_or(1.0, |root| root.get_scale().y.abs());
    Some(scale * avatar.rig().leg_length() / (STOCK_LEG_UNITS * METRES_PER_UNIT))
}

/// What a dancer holds or wears does not count, so that a prop cannot change a scene's light.
fn is_mmd_dancer_or_stage(node: &Gd<Node>) -> bool {
    node.has_meta(MMD_META)
        && !ancestors(node).any(|above| above.is_class("Skeleton3D") || above.is_queued_for_deletion())
}

//! The methods that scripts call on a scene. A method that may run a script does not borrow the scene meanwhile.

use std::collections::HashSet;

use godot::classes::{AudioStream, Camera3D, DirectionalLight3D, MeshInstance3D};
use godot::prelude::*;
use odori_motion::playback::{Marker, SceneClock};
use odori_motion::problem::Problem;
use odori_motion::problem::Severity;
use odori_motion::runtime::SceneId;

use super::{DanceScene, credits, options};
use crate::convert::{OrNull, alive, is_editor, to_dictionary};
use crate::nodes::player::VmdPlayer;
use crate::problems;
use crate::server::{self, avatars, players, scenes};

#[godot_api(secondary)]
impl DanceScene {
    /// Saves the layers as one scene, off the main thread. A `.zip` holds every file, and is encrypted if there is a
    /// password. A `.json` cannot have a password; it links to files on the web or beside it, and the other files are
    /// copied into a folder. With `copies_files` off it links to those too, and then opens only where
    /// [member parent_path] holds them. Nodes and resources that were added in the editor or by script are not saved.
    #[func]
    fn save_scene(
        &mut self,
        path: GString,
        #[opt(default = "")] password: GString,
        #[opt(default = true)] copies_files: bool,
    ) {
        self.start_save(&path, password.to_string(), copies_files);
    }

    /// Returns the camera that the scene's camera motion or its automatic camera moves, or `null`.
    #[func]
    fn get_camera(&self) -> Option<Gd<Camera3D>> {
        alive(scenes::with_state(self.id, |state| state.visuals.camera.as_ref()?.camera))
    }

    /// Returns the light that takes its colour and direction from the camera motion's light keys, or `null`.
    #[func]
    fn get_light(&self) -> Option<Gd<DirectionalLight3D>> {
        alive(scenes::with_state(self.id, |state| state.visuals.camera.as_ref()?.light))
    }

    /// Returns the floor of the layers' `Look`, or `null`. It is hidden if the look has no floor.
    #[func]
    fn get_floor(&self) -> Option<Gd<MeshInstance3D>> {
        alive(self.content.media.floor())
    }

    /// Returns the music that the scene plays, or `null`.
    #[func]
    fn get_audio_stream(&self) -> Option<Gd<AudioStream>> {
        server::with(|server| server.backend.music.get(self.id).map(|music| music.stream().clone()))
    }

    /// Returns the credits for the music and then for each dancer's model and motion, each as
    /// `{kind, dancer, caption, author, url, description, license}`. `kind` is `music`, `model` or `motion`. A credit
    /// that the scene file leaves wholly blank is filled in from VRM meta, an MMD model's name and comment, or the
    /// file's name, or else with `不明` or `作者不明`, which mean unknown. `license` has a VRM's terms, in the words of
    /// VRM 1.0. For an MMD model it refers to the readme, and otherwise it is empty. Stages and attachments that are a
    /// PMX or PMD come last, each as a `model` with an empty `dancer`.
    #[func(gd_self)]
    fn get_credits(this: Gd<Self>) -> Array<VarDictionary> {
        let (id, loaded, music) = {
            let scene = this.bind();
            (scene.id, scene.content.loaded.clone(), scene.music.clone())
        };
        credits::of_scene(id, loaded.as_deref(), music)
    }

    /// Loads the [member layers], in place of what is loaded or loading.
    #[func(gd_self)]
    fn load_scene(this: Gd<Self>) {
        Self::reload(this);
    }

    /// Like [method load_scene], but changes only what differs from the loaded scene, which plays on meanwhile. Nodes
    /// are kept unless their model changes. If a layer cannot be read, nothing changes, and [signal load_finished] has
    /// the error.
    ///
    /// If [member inline_layer] is the only layer and names no new file, the change shows before this returns.
    #[func(gd_self)]
    fn update_scene(this: Gd<Self>) {
        Self::update(this);
    }

    /// Cancels a load, and frees what is loaded.
    #[func(gd_self)]
    fn unload(this: Gd<Self>) {
        let own_assets = scenes::with_state(id_of(&this), |state| state.files.own_assets.take());
        Self::clear(this);
        drop(own_assets);
    }

    /// Plays from [member time], or from the start if the scene has ended. During a load, it takes effect when the load
    /// finishes.
    #[func(gd_self)]
    fn play(this: Gd<Self>) {
        scenes::edit(id_of(&this), SceneClock::play);
    }

    /// Stops the clock and the music where they are.
    #[func(gd_self)]
    fn pause(this: Gd<Self>) {
        scenes::edit(id_of(&this), SceneClock::pause);
    }

    /// Pauses and goes back to the start, which is that of the [member count_in] if there is one.
    #[func(gd_self)]
    fn stop(this: Gd<Self>) {
        let id = id_of(&this);
        scenes::edit(id, SceneClock::stop);
        if is_editor() {
            server::call(|server| server.end_previews(id));
        }
    }

    /// Goes to a time and writes every pose before returning. During or before a load, it sets the time to start at.
    #[func(gd_self)]
    fn seek(this: Gd<Self>, seconds: f64) {
        scenes::edit(id_of(&this), |clock| clock.seek(seconds));
    }

    /// Advances the scene by `delta` seconds, and writes every pose and emits the signals before returning. It is meant
    /// for [constant VmdPlayer.CLOCK_MANUAL], under which the music plays as long as the calls keep pace with it. It
    /// does nothing unless the scene is playing.
    #[func(gd_self)]
    fn advance(this: Gd<Self>, delta: f64) {
        if delta >= 0.0 && delta.is_finite() {
            let id = id_of(&this);
            for dancer in server::with(|server| server.unprepared_dancers_of(id)) {
                avatars::prepare(dancer);
            }
            server::call(|server| server.runtime.step_scene(id, server::frame_time(delta), &mut server.backend));
        }
    }

    /// Forgets every transition and queued motion of the scene's players, as for a retry. Each plays the last
    /// [member VmdPlayer.motion] that it was assigned, on the scene's clock, and its other tracks are emptied.
    #[func(gd_self)]
    fn clear_transitions(this: Gd<Self>) {
        let id = id_of(&this);
        server::call(|server| server.runtime.clear_transitions(id));
    }

    /// Adds a marker, so that [signal marker_reached] is emitted each time the scene's [member time] passes `seconds`,
    /// whatever its dancers play. Markers outlast a load.
    #[func(gd_self)]
    fn add_marker(this: Gd<Self>, seconds: f64, name: StringName, #[opt(default = OrNull::default())] data: OrNull) {
        let marker =
            Marker { motion: None, time: seconds, name: name.to_string().into(), data: Some(server::hold(data.0)) };
        scenes::edit(id_of(&this), |clock| clock.cues.add_marker(marker));
    }

    /// Removes the scene's markers with this name, or all of them if no name is given.
    #[func(gd_self)]
    fn remove_markers(this: Gd<Self>, #[opt(default = "")] name: StringName) {
        scenes::edit(id_of(&this), |clock| clock.cues.remove_markers(&name.to_string()));
    }

    /// Returns the beats since [member beat_offset], with their fraction, or 0 without a [member tempo].
    #[func]
    fn get_beat(&self) -> f64 {
        scenes::read(self.id, |clock| clock.cues.beat_at(clock.time()))
    }

    /// Returns whether the scene's clock is running.
    #[func]
    fn is_playing(&self) -> bool {
        scenes::read(self.id, |clock| clock.transport.is_playing())
    }

    /// Returns the time in seconds at which the music, the motions and the camera motion have all ended, including
    /// their delays.
    #[func]
    fn get_length(&self) -> f64 {
        server::with(|server| server.runtime.scene_mut(self.id).map_or(0.0, |scene| scene.clock.length()))
    }

    /// Returns the names of the dancers that have a model in the layers, in order. Players that were placed as nodes
    /// are not included.
    #[func]
    fn get_dancer_names(&self) -> PackedStringArray {
        self.content.dancers.iter().map(|dancer| GString::from(&dancer.name.replace('\0', ""))).collect()
    }

    /// Returns the node that holds a dancer and sets its position, rotation and scale, or `null`.
    #[func]
    fn get_dancer(&self, name: GString) -> Option<Gd<Node3D>> {
        alive(self.content.dancers.find(&name)?.node)
    }

    /// Returns a dancer's player, or `null`. Calling the player's own `play`, `pause`, `stop` or `seek` takes it off
    /// the scene's clock until the scene's next [method play] or [method seek].
    #[func]
    fn get_player(&self, name: GString) -> Option<Gd<VmdPlayer>> {
        alive(self.content.dancers.find(&name)?.player)
    }

    /// Returns the node that holds a background and sets its position, rotation and scale, or `null`.
    #[func]
    fn get_background(&self, name: GString) -> Option<Gd<Node3D>> {
        alive(self.content.backgrounds.find(&name)?.node)
    }

    /// Returns the merged layers, with the scene format's own keys and axes. Keys that no layer set are absent.
    #[func]
    fn get_definition(&self) -> VarDictionary {
        to_dictionary(self.content.definition())
    }

    /// Returns the `Options` of a block, such as `"Motions/lead/Animation"`. `""` gives the scene's own.
    #[func]
    fn get_options(&self, block: GString) -> VarDictionary {
        options::find(self.content.definition(), &block.to_string()).map(to_dictionary).unwrap_or_default()
    }

    /// Copies a block's `Options` into the matching script variables of `defaults`, and leaves its other variables as
    /// they are. For example, `WindSpeed` sets `wind_speed`.
    #[func(gd_self)]
    fn apply_options(this: Gd<Self>, block: GString, defaults: Option<Gd<Object>>) {
        let options = options::find(this.bind().content.definition(), &block.to_string()).cloned();
        match defaults {
            Some(mut defaults) => options::apply(&options.unwrap_or_default(), &mut defaults),
            None => problems::log(&[Problem::error("apply_options", "the object is null, or has been freed")]),
        }
    }

    /// Returns the problems found while loading or playing, each as `{severity, path, message}`. A severity is
    /// `error`, `warning` or `info`. The keys that an avatar has no use for are only in [method VmdPlayer.get_problems].
    #[func(gd_self)]
    fn get_problems(this: Gd<Self>) -> Array<VarDictionary> {
        let (id, mut all) = (id_of(&this), this.bind().content.problems.clone());
        for dancer in server::with(|server| server.runtime.dancers_of(id).map(|dancer| dancer.0).collect::<Vec<_>>()) {
            all.extend(players::problems(dancer).into_iter().filter(|problem| problem.severity != Severity::Info));
        }
        let mut seen = HashSet::new();
        problems::to_array(all.iter().filter(|&problem| seen.insert(problem)))
    }
}

fn id_of(scene: &Gd<DanceScene>) -> SceneId {
    scene.bind().id
}

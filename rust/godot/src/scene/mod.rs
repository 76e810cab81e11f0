//! `DanceScene`: its properties, methods and signals. `load` and `transport` have what they do.

mod camera;
mod cast;
mod credits;
mod load;
mod music;
mod options;
mod remote;
mod save;
mod transport;

use std::sync::Arc;
use std::time::Instant;

use godot::classes::{AudioStream, Camera3D, DirectionalLight3D};
use godot::prelude::*;
use odori_motion::playback::clock::{self, Clock, OutsideControl};
use odori_motion::problem::{Problem, Severity};
use odori_scene::together::Wish;
use serde_json::Value;

use crate::convert::{alive, is_editor, subtree, to_dictionary};
use crate::loading::{AssetCache, ModelCache};
use crate::motion::DanceMotion;
use crate::player::{VmdPlayer, default_mask, mode_or_default};
use crate::{driver, problems};
use camera::CameraRig;
pub use cast::face_forward;
use cast::{Entry, Loaded};
use load::Load;
use music::Music;
pub use music::wait_for_mixer;
pub use remote::{LoadedLayers, Remote};

/// Loads a scene of dancers, scenery and music, and plays it on one clock.
///
/// ```gdscript
/// var scene := DanceScene.new()
/// scene.layers = ["res://dance/scene.json"]
/// add_child(scene)
/// await scene.load_finished
/// ```
///
/// Files load off the main thread. One that fails becomes a problem in [method get_problems], and the rest plays.
#[derive(GodotClass)]
#[class(base = Node3D, init, tool)]
pub struct DanceScene {
    /// Scene files, zips, folders or URLs, each applied over the ones before it.
    /// They load when the node first enters the tree, and after that on [method load_scene].
    #[export]
    #[var(set, hint = TYPE_STRING, hint_string = "4/13:*.json,*.zip")]
    layers: PackedStringArray,
    /// A scene in the same format, applied over the [member layers]. Its paths are trusted.
    #[export]
    inline_layer: VarDictionary,

    /// The music, where no layer names any. Like the layers, it is taken up by the next load.
    #[export]
    #[var(set)]
    music: Option<Gd<AudioStream>>,

    /// Starts playing when a load has finished.
    #[export_group(name = "Playback")]
    #[export]
    #[init(val = true)]
    autoplay: bool,
    /// Starts again at the end. A looping scene never emits [signal finished].
    #[export]
    #[var(rename = loop, set = set_loop)]
    looping: bool,
    /// How fast time passes. The music's pitch follows; backwards there is no music.
    #[export(range = (-4.0, 4.0, 0.01, or_greater, or_less))]
    #[init(val = 1.0)]
    speed_scale: f64,
    /// The position in the scene, in seconds. Setting it is [method seek].
    #[var(get, set, usage_flags = [EDITOR], hint = NONE, hint_string = "suffix:s")]
    time: PhantomVar<f64>,

    /// What makes time pass, for its dancers too: one of [VmdPlayer]'s `CLOCK_*` constants.
    #[export(enum = (Idle = 0, Physics = 1, Manual = 2))]
    #[var(set)]
    clock_mode: i32,

    /// How much later the music is heard than the audio driver says, as with Bluetooth. The dance waits that long.
    #[export_group(name = "Audio")]
    #[export(range = (-0.5, 0.5, 0.001, or_greater, or_less, suffix = "s"))]
    audio_offset: f64,
    /// The bus that the music plays on.
    #[export]
    #[var(set)]
    #[init(val = "Master".into())]
    audio_bus: StringName,

    /// A camera motion, where no layer names one. It is taken up by the next load.
    #[export_group(name = "Camera", prefix = "camera_")]
    #[export]
    #[var(set)]
    camera_motion: Option<Gd<DanceMotion>>,
    /// Makes the scene's camera the current one when it loads. In XR it never is.
    #[export]
    #[init(val = true)]
    camera_current: bool,
    /// Scales the camera's path: 1 is MMD's own size, and 0 suits the first dancer.
    #[export(range = (0.0, 4.0, 0.01, or_greater))]
    #[init(val = 1.0)]
    camera_scale: f32,

    /// Where relative layers start, and the last place where a scene's files are sought.
    /// Besides the layers' own folders and `res://`, it is the only local folder that a scene file may reach.
    #[export_group(name = "Loading")]
    #[export(dir)]
    #[init(val = "res://".into())]
    pub parent_path: GString,
    /// Shares assets with other scenes. Without one, the scene keeps its own until [method unload].
    #[export]
    model_cache: Option<Gd<ModelCache>>,
    /// The layers that the next load's dancers stand on. Backgrounds get their colliders on the lowest of them.
    /// By default the one named `foot IK target`, or else the first.
    #[export(flags_3d_physics)]
    #[init(val = default_mask())]
    ground_collision_mask: u32,
    /// Opens password-protected zips. It is never saved.
    #[var]
    zip_password: GString,

    content: Content,
    load: Option<Load>,
    /// Counts loads and unloads, so that code can tell whether a signal handler started another.
    generation: u64,
    /// The frame on which each load was cancelled that has not yet said so.
    cancelled_on: Vec<u64>,
    has_loaded: bool,
    own_assets: Option<Arc<AssetCache>>,
    clock: Clock,
    playing: bool,
    /// Set by `play`, `pause` or `stop` during a load, over `autoplay`.
    wish_to_play: Option<bool>,
    has_finished: bool,
    /// The players that were placed under it.
    children: Vec<InstanceId>,
    control: OutsideControl,
    /// How far outside control has moved the time since the last frame.
    outside_step: f64,
    saves: Vec<save::Save>,
    /// There while it is a guest of another peer's scene.
    pub remote: Option<Remote>,
    /// Its clock waits for guests to load.
    pub is_held: bool,
    /// When its time was last worked out.
    #[init(val = Instant::now())]
    ticked_at: Instant,
    base: Base<Node3D>,
}

/// All that an unload takes away.
#[derive(Default)]
struct Content {
    layers: Option<Arc<LoadedLayers>>,
    loaded: Option<Arc<Loaded>>,
    /// How the load ended, once it has.
    outcome: Option<godot::global::Error>,
    problems: Vec<Problem>,
    root: Option<InstanceId>,
    backgrounds: Vec<Entry>,
    dancers: Vec<Entry>,
    music: Option<Music>,
    rig: Option<CameraRig>,
    /// The camera that was current before the load.
    viewer: Option<InstanceId>,
    /// Of the first dancer, against MMD's own.
    dancer_size: Option<f32>,
    length: f64,
    time: f64,
}

#[godot_api]
impl INode3D for DanceScene {
    fn enter_tree(&mut self) {
        driver::enrol(&self.to_gd().upcast());
        if !std::mem::replace(&mut self.has_loaded, true) && self.has_something_to_play() {
            self.start_load();
            self.signals().load_started().emit();
        }
    }

    #[func(gd_self)]
    fn get_configuration_warnings(this: Gd<Self>) -> PackedStringArray {
        let scene = this.bind();
        let advice =
            "There is nothing to play. Add a scene file or zip to Layers, or an avatar with a VmdPlayer as a child.";
        let errors =
            scene.content.problems.iter().filter(|problem| problem.severity == Severity::Error).map(Problem::to_string);
        errors.chain((!scene.has_something_to_play()).then(|| advice.into())).map(|text| GString::from(&text)).collect()
    }

    fn exit_tree(&mut self) {
        driver::withdraw(self.base().instance_id());
        self.content.music.iter_mut().for_each(Music::stop);
        self.clock.restart_at(self.get_time());
    }
}

#[godot_api]
impl DanceScene {
    /// A load has begun.
    #[signal]
    fn load_started();

    /// `fraction` rises to 1, and `item` is the file being loaded.
    #[signal]
    fn load_progressed(fraction: f32, item: GString);

    /// Emitted once for each load, on a later frame. `error` is [constant OK] if any layer could be read,
    /// [member inline_layer] included, and [constant ERR_SKIP] if the load was cancelled. Otherwise it is one of the
    /// `ERR_FILE_*` constants, and [method get_problems] has the cause.
    #[signal]
    fn load_finished(error: i32);

    /// The music and every motion have ended.
    #[signal]
    fn finished();

    /// Something, such as an [AnimationPlayer], has begun to set [member time] on every frame. Meanwhile time does
    /// not pass by itself.
    #[signal]
    fn external_control_started();

    /// [member time] is no longer being set.
    #[signal]
    fn external_control_ended();

    /// A [method save_scene] has ended. `problems` lists the files that it had to leave out.
    #[signal]
    fn save_finished(error: i32, problems: Array<VarDictionary>);

    /// Saves the layers as one scene, off the main thread. A `.zip` holds every file, encrypted if there is a
    /// password. A `.json` takes none, links to the web and to files beside it, and copies the others into a folder.
    /// Nodes and resources that were added in the editor or by script are not part of it.
    #[func]
    fn save_scene(&mut self, path: GString, #[opt(default = "")] password: GString) {
        self.start_save(&path, password.to_string());
    }

    /// The camera that the scene's camera motion moves, or `null`.
    #[func]
    fn get_camera(&self) -> Option<Gd<Camera3D>> {
        alive(self.content.rig.as_ref()?.camera)
    }

    /// The light whose colour and direction the camera motion's light keys set, or `null`.
    #[func]
    fn get_light(&self) -> Option<Gd<DirectionalLight3D>> {
        alive(self.content.rig.as_ref()?.light)
    }

    /// The music's credit, then each dancer's model and motion, as
    /// `{kind, dancer, caption, author, url, description, license}`. `kind` is `music`, `model` or `motion`. A credit
    /// that the scene file leaves wholly blank is filled in from VRM meta or the file's name, or else with `不明` or
    /// `作者不明`, for unknown. `license` has a VRM's terms, in the words of VRM 1.0, and is otherwise empty.
    #[func]
    fn get_credits(&self) -> Array<VarDictionary> {
        self.credits()
    }

    /// Loads the [member layers], in place of what is loaded or loading.
    #[func(gd_self)]
    fn load_scene(mut this: Gd<Self>) {
        // Hiding the old scene runs handlers, which may start a load of their own.
        while this.is_instance_valid() && (this.bind().load.is_some() || this.bind().content.root.is_some()) {
            Self::clear(&mut this);
        }
        if this.is_instance_valid() {
            this.bind_mut().wish_to_play = None;
            this.bind_mut().start_load();
            this.signals().load_started().emit();
        }
    }

    /// Cancels a load, and frees what is loaded.
    #[func(gd_self)]
    fn unload(mut this: Gd<Self>) {
        this.bind_mut().own_assets = None;
        Self::clear(&mut this);
    }

    /// Plays on from [member time], or from the start if the scene has ended. During a load, it applies at the end.
    #[func(gd_self)]
    fn play(mut this: Gd<Self>) {
        let mut scene = this.bind_mut();
        if scene.asks_host(&[Wish::Play]) {
            return scene.lead_players(VmdPlayer::rejoin);
        }
        scene.wish_to_play = Some(true);
        if scene.playing {
            return scene.lead_players(VmdPlayer::rejoin);
        }
        let (time, length) = (scene.get_time(), scene.length_now());
        let is_over = !scene.awaits_load() && clock::fit(time, length, scene.speed_scale, scene.looping).1;
        let start = if scene.speed_scale < 0.0 { length } else { 0.0 };
        drop(scene);
        Self::go_to(this, if is_over { start } else { time }, true);
    }

    /// Stops the clock and the music where they are.
    #[func]
    fn pause(&mut self) {
        if !self.asks_host(&[Wish::Pause]) {
            self.wish_to_play = Some(false);
            self.halt();
            self.lead_players(VmdPlayer::follow);
        }
    }

    /// Pauses and goes back to the start.
    #[func(gd_self)]
    fn stop(mut this: Gd<Self>) {
        if this.bind_mut().asks_host(&[Wish::Pause, Wish::Seek(0.0)]) {
            return;
        }
        this.bind_mut().wish_to_play = Some(false);
        Self::go_to(this.clone(), 0.0, false);
        if is_editor() {
            this.bind()
                .children
                .iter()
                .filter_map(|&child| alive::<VmdPlayer>(child))
                .for_each(|mut player| player.bind_mut().end_preview());
        }
    }

    /// Goes to a time and writes every pose before returning. Until the load has finished, it sets the time to start at.
    #[func(gd_self)]
    fn seek(mut this: Gd<Self>, seconds: f64) {
        let playing = this.bind().playing;
        if !this.bind_mut().asks_host(&[Wish::Seek(seconds.clamp(0.0, 1e9))]) {
            Self::go_to(this, seconds, playing);
        }
    }

    /// Lets time pass, and writes every pose and emits the signals before returning. It is meant for
    /// [constant VmdPlayer.CLOCK_MANUAL], under which the music plays along while time keeps its pace. It does nothing
    /// unless the scene is playing.
    #[func(gd_self)]
    fn advance(this: Gd<Self>, delta: f64) {
        if delta >= 0.0 && delta.is_finite() {
            Self::step(this, delta, false);
        }
    }

    /// Whether the clock is running.
    #[func]
    fn is_playing(&self) -> bool {
        self.playing
    }

    /// When the last of the music and the motions ends, delays included.
    #[func]
    fn get_length(&self) -> f64 {
        self.length_now()
    }

    /// The dancers that the layers give a model, in their order. Players that were placed as nodes are not among them.
    #[func]
    fn get_dancer_names(&self) -> PackedStringArray {
        self.content.dancers.iter().map(|dancer| GString::from(&dancer.name.replace('\0', ""))).collect()
    }

    /// The node that carries a dancer's placement, or `null`.
    #[func]
    fn get_dancer(&self, name: GString) -> Option<Gd<Node3D>> {
        alive(Content::find(&self.content.dancers, &name)?.node)
    }

    /// A dancer's player, or `null`. Calling its own `play`, `pause`, `stop` or `seek` takes it off the scene's
    /// clock until the scene's next [method play] or [method seek].
    #[func]
    fn get_player(&self, name: GString) -> Option<Gd<VmdPlayer>> {
        alive(Content::find(&self.content.dancers, &name)?.player)
    }

    /// The node that carries a background's placement, or `null`.
    #[func]
    fn get_background(&self, name: GString) -> Option<Gd<Node3D>> {
        alive(Content::find(&self.content.backgrounds, &name)?.node)
    }

    /// The merged scene, in the file's own keys and axes. Keys that no layer set are absent.
    #[func]
    fn get_definition(&self) -> VarDictionary {
        to_dictionary(self.definition())
    }

    /// The `Options` of a block, such as `"Motions/lead/Animation"`, or the scene's own for `""`.
    #[func]
    fn get_options(&self, block: GString) -> VarDictionary {
        options::find(self.definition(), &block.to_string()).map(to_dictionary).unwrap_or_default()
    }

    /// Sets the script variables of `defaults` that a block's `Options` name, and leaves the others as they are.
    /// `WindSpeed` sets `wind_speed`.
    #[func(gd_self)]
    fn apply_options(this: Gd<Self>, block: GString, mut defaults: Gd<Object>) {
        let options = options::find(this.bind().definition(), &block.to_string()).cloned();
        options::apply(&options.unwrap_or_default(), &mut defaults);
    }

    /// What could not be loaded or played, each as `{severity, path, message}`.
    #[func]
    fn get_problems(&self) -> Array<VarDictionary> {
        let mut all = self.content.problems.clone();
        all.extend(self.players().flat_map(|mut player| player.bind_mut().problems()));
        let mut seen = std::collections::HashSet::new();
        problems::to_array(all.iter().filter(|&problem| seen.insert(problem)))
    }

    #[func]
    fn get_time(&self) -> f64 {
        if self.awaits_load() { self.clock.time() } else { self.content.time }
    }

    #[func]
    fn set_time(&mut self, seconds: f64) {
        let (this, is_step) = (
            self.to_gd(),
            !self.awaits_load() && self.remote.is_none() && self.control.set(self.content.time, seconds),
        );
        let _reentrant = self.base_mut();
        if is_step { Self::step_to(this, seconds) } else { Self::seek(this, seconds) }
    }

    #[func]
    fn set_layers(&mut self, layers: PackedStringArray) {
        self.layers = layers;
        self.reload_in_editor();
    }

    #[func]
    fn set_music(&mut self, music: Option<Gd<AudioStream>>) {
        self.music = music;
        self.reload_in_editor();
    }

    #[func]
    fn set_camera_motion(&mut self, motion: Option<Gd<DanceMotion>>) {
        self.camera_motion = motion;
        self.reload_in_editor();
    }

    #[func]
    fn set_loop(&mut self, looping: bool) {
        self.looping = looping;
        // In a loop the clock runs on past the length, which without one would be the end.
        if !looping && self.clock.time() > self.get_time() {
            self.clock.restart_at(self.content.time);
            self.content.music.iter_mut().for_each(Music::stop);
        }
    }

    #[func]
    fn set_clock_mode(&mut self, mode: i32) {
        self.clock_mode = mode_or_default(mode);
        let is_stepped = self.is_stepped();
        self.players().for_each(|mut player| player.bind_mut().is_scene_stepped = is_stepped);
    }

    #[func]
    fn set_audio_bus(&mut self, bus: StringName) {
        self.audio_bus = bus;
        self.route_music();
    }
}

impl DanceScene {
    /// Its length is not known yet, so the clock only holds the time to start at.
    fn awaits_load(&self) -> bool {
        self.load.is_some() || !self.has_loaded
    }

    fn has_something_to_play(&self) -> bool {
        let has_entries = !self.layers.is_empty()
            || !self.inline_layer.is_empty()
            || self.music.is_some()
            || self.camera_motion.is_some();
        has_entries || subtree(&self.to_gd().upcast()).iter().any(|node| node.is_class("VmdPlayer"))
    }

    fn reload_in_editor(&mut self) {
        if is_editor() && self.has_loaded {
            self.base().clone().call_deferred("load_scene", &[]);
        }
    }

    fn definition(&self) -> &Value {
        self.content.loaded.as_ref().map_or(&Value::Null, |loaded| &loaded.definition.json)
    }
}

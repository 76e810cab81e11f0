//! `DanceScene`: its properties, methods and signals. `load` and `transport` have what they do.

mod cast;
mod load;
mod music;
mod options;
mod transport;

use std::sync::Arc;

use godot::prelude::*;
use odori_motion::clock::{self, Clock};
use odori_motion::problem::Problem;
use serde_json::Value;

use crate::convert::{alive, to_dictionary};
use crate::loading::{AssetCache, ModelCache};
use crate::player::{VmdPlayer, default_mask};
use crate::{driver, problems};
use cast::{Entry, Loaded};
use load::Load;
use music::Music;
pub use music::wait_for_mixer;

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
#[class(base = Node3D, init)]
pub struct DanceScene {
    /// Scene files, zips, folders or URLs, each applied over the ones before it.
    /// They load when the node first enters the tree, and after that on [method load_scene].
    #[export]
    layers: PackedStringArray,
    /// A scene in the same format, applied over the [member layers]. Its paths are trusted.
    #[export]
    inline_layer: VarDictionary,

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

    /// How much later the music is heard than the audio driver says, as with Bluetooth. The dance waits that long.
    #[export_group(name = "Audio")]
    #[export(range = (-0.5, 0.5, 0.001, or_greater, or_less, suffix = "s"))]
    audio_offset: f64,
    /// The bus that the music plays on.
    #[export]
    #[var(set)]
    #[init(val = "Master".into())]
    audio_bus: StringName,

    /// Where relative layers start, and the last place where a scene's files are sought.
    /// Besides the layers' own folders and `res://`, it is the only local folder that a scene file may reach.
    #[export_group(name = "Loading")]
    #[export(dir)]
    #[init(val = "res://".into())]
    parent_path: GString,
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
    own_shelf: Option<Arc<AssetCache>>,
    clock: Clock,
    playing: bool,
    /// Set by `play`, `pause` or `stop` during a load, over `autoplay`.
    wish_to_play: Option<bool>,
    has_finished: bool,
    base: Base<Node3D>,
}

/// All that an unload takes away.
#[derive(Default)]
struct Content {
    loaded: Option<Arc<Loaded>>,
    problems: Vec<Problem>,
    root: Option<InstanceId>,
    backgrounds: Vec<Entry>,
    dancers: Vec<Entry>,
    music: Option<Music>,
    length: f64,
    time: f64,
}

#[godot_api]
impl INode3D for DanceScene {
    fn enter_tree(&mut self) {
        driver::enrol(&self.to_gd().upcast());
        if !std::mem::replace(&mut self.has_loaded, true) && !(self.layers.is_empty() && self.inline_layer.is_empty()) {
            self.start_load();
            self.signals().load_started().emit();
        }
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

    /// Emitted once for each load, on a later frame. `error` is [constant OK] if any layer could be read, and
    /// [constant ERR_SKIP] if the load was cancelled.
    #[signal]
    fn load_finished(error: i32);

    /// The music and every motion have ended.
    #[signal]
    fn finished();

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
        this.bind_mut().own_shelf = None;
        Self::clear(&mut this);
    }

    /// Plays on from [member time], or from the start if the scene has ended. During a load, it applies at the end.
    #[func(gd_self)]
    fn play(mut this: Gd<Self>) {
        let mut scene = this.bind_mut();
        scene.wish_to_play = Some(true);
        if scene.playing {
            return scene.lead_players(VmdPlayer::rejoin);
        }
        let (time, length) = (scene.get_time(), scene.length_now());
        let is_over = scene.load.is_none() && clock::fit(time, length, scene.speed_scale, scene.looping).1;
        let start = if scene.speed_scale < 0.0 { length } else { 0.0 };
        drop(scene);
        Self::go_to(this, if is_over { start } else { time }, true);
    }

    /// Stops the clock and the music where they are.
    #[func]
    fn pause(&mut self) {
        self.wish_to_play = Some(false);
        self.halt();
        self.lead_players(VmdPlayer::follow);
    }

    /// Pauses and goes back to the start.
    #[func(gd_self)]
    fn stop(mut this: Gd<Self>) {
        this.bind_mut().wish_to_play = Some(false);
        Self::go_to(this, 0.0, false);
    }

    /// Goes to a time and writes every pose before returning. During a load, it applies at the end.
    #[func(gd_self)]
    fn seek(this: Gd<Self>, seconds: f64) {
        let playing = this.bind().playing;
        Self::go_to(this, seconds, playing);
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

    /// The dancers that have a model, in the scene's order.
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
        let players = self.content.dancers.iter().filter_map(|dancer| alive::<VmdPlayer>(dancer.player));
        let mut all = self.content.problems.clone();
        all.extend(players.flat_map(|mut player| player.bind_mut().problems()));
        let mut seen = std::collections::HashSet::new();
        problems::to_array(all.iter().filter(|&problem| seen.insert(problem)))
    }

    #[func]
    fn get_time(&self) -> f64 {
        if self.load.is_some() { self.clock.time() } else { self.content.time }
    }

    #[func]
    fn set_time(&mut self, seconds: f64) {
        let this = self.to_gd();
        let _reentrant = self.base_mut();
        Self::seek(this, seconds);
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
    fn set_audio_bus(&mut self, bus: StringName) {
        self.audio_bus = bus;
        self.route_music();
    }
}

impl DanceScene {
    fn definition(&self) -> &Value {
        self.content.loaded.as_ref().map_or(&Value::Null, |loaded| &loaded.definition.json)
    }
}

//! `DanceScene`: its properties and signals. `methods` has the rest of what scripts see.

mod changes;
mod content;
mod credits;
mod entries;
mod files;
mod lifecycle;
mod load;
mod media;
mod methods;
mod options;
mod prepare;
mod progress;
mod save;
mod update;

use godot::classes::{AudioStream, AudioStreamPlayer3D, Material};
use godot::prelude::*;
use odori_motion::playback::SceneClock;
use odori_motion::runtime::SceneId;

use super::modes::clock_mode_of;
use crate::assets::loading::ModelCache;
use crate::assets::motion::DanceMotion;
use crate::convert::alive;
use crate::server::{self, scenes};
use crate::settings::default_ground_mask;
use content::Content;
use load::Loading;

/// Loads a scene of dancers, scenery and music, and plays it on one clock.
///
/// ```gdscript
/// var scene := DanceScene.new()
/// scene.layers = ["res://dance/scene.json"]
/// add_child(scene)
/// await scene.load_finished
/// ```
///
/// Files load off the main thread. A file that fails is reported in [method get_problems], and the rest still plays.
#[derive(GodotClass)]
#[class(base = Node3D, init, tool)]
pub struct DanceScene {
    /// Scene files, zips, folders, loose models, motions and music, or URLs, each applied over the ones before it.
    /// They load when the node first enters the tree, and after that on [method load_scene] or [method update_scene].
    #[export]
    #[var(set, hint = TYPE_STRING, hint_string = "4/13:*.json,*.zip")]
    layers: PackedStringArray,
    /// One more layer, as a dictionary in the scene file format, applied over the [member layers]. Its paths are
    /// trusted.
    #[export]
    inline_layer: VarDictionary,

    /// The music to play if no layer names any. Like the layers, it takes effect on the next load.
    #[export]
    #[var(set)]
    music: Option<Gd<AudioStream>>,

    /// Adds the sky, floor and light of the layers' `Look`, if they have one. Turn it off to keep your own. It takes
    /// effect on the next load.
    #[export]
    #[init(val = true)]
    look_enabled: bool,

    /// Starts playing when a load has finished.
    #[export_group(name = "Playback")]
    #[export]
    #[init(val = true)]
    autoplay: bool,
    /// Starts again at the end. A looping scene never emits [signal finished].
    #[export]
    #[var(rename = loop, get = get_loop, set = set_loop)]
    looping: PhantomVar<bool>,
    /// The playback speed, which also changes the music's pitch. There is no music while the scene plays backwards.
    #[export(range = (-4.0, 4.0, 0.01, or_greater, or_less))]
    #[var(get, set)]
    speed_scale: PhantomVar<f64>,
    /// The position in the scene, in seconds. Setting it acts like [method seek].
    #[var(get, set, usage_flags = [EDITOR], hint = NONE, hint_string = "suffix:s")]
    time: PhantomVar<f64>,

    /// What advances time for the scene and its dancers: see [enum VmdPlayer.ClockMode].
    #[export(enum = (Idle = 0, Physics = 1, Manual = 2))]
    #[var(set)]
    clock_mode: i32,

    /// The music's beats per minute, for [signal beat_reached]. At 0 there are no beats.
    #[export_group(name = "Rhythm")]
    #[export(range = (0.0, 300.0, 0.01, or_greater, suffix = "BPM"))]
    #[var(set)]
    tempo: f64,
    /// The scene's [member time] at beat 0.
    #[export(range = (-10.0, 10.0, 0.001, or_greater, or_less, suffix = "s"))]
    #[var(set)]
    beat_offset: f64,
    /// Starts the scene this long before [member time] 0, at a negative time. Dancers hold their first pose meanwhile,
    /// and beats and markers fire. A loop goes back only to 0.
    #[export(range = (0.0, 10.0, 0.001, or_greater, suffix = "s"))]
    #[var(set)]
    count_in: f64,

    /// Audio latency beyond what the audio driver reports, as with Bluetooth. The dance is delayed by this much.
    #[export_group(name = "Audio")]
    #[export(range = (-0.5, 0.5, 0.001, or_greater, or_less, suffix = "s"))]
    #[var(set)]
    audio_offset: f64,
    /// The bus that the music plays on.
    #[export]
    #[var(set)]
    #[init(val = "Master".into())]
    audio_bus: StringName,
    /// Multiplies the volume that the layers give the music. The music keeps the scene's time even at 0.
    #[export(range = (0.0, 1.0, 0.01, or_greater))]
    #[var(set)]
    #[init(val = 1.0)]
    audio_volume: f32,
    /// Plays the music from this node's place, with its attenuation. The scene sets its stream, volume, pitch and bus.
    #[export]
    #[var(get, set)]
    audio_player: PhantomVar<Option<Gd<AudioStreamPlayer3D>>>,
    /// Moves the mouths of the layers' dancers to the music, where their motions have no lip keys. It takes effect on
    /// the next load. For other players, see [method DanceMotion.from_audio].
    #[export]
    lip_sync: bool,

    /// The camera motion to play if no layer names one. It takes effect on the next load.
    #[export_group(name = "Camera", prefix = "camera_")]
    #[export]
    #[var(set)]
    camera_motion: Option<Gd<DanceMotion>>,
    /// Films the dancers with Odori's own shots if there is no camera motion. It cuts on the beats of the
    /// [member tempo], or else on those that it finds in the music. It takes effect on the next load.
    #[export]
    camera_automatic: bool,
    /// Makes the scene's camera the current one when it loads. This is ignored in XR.
    #[export]
    #[init(val = true)]
    camera_current: bool,
    /// Scales the camera's path: 1 keeps MMD's own size, and 0 fits the path to the first dancer's size.
    #[export(range = (0.0, 4.0, 0.01, or_greater))]
    #[init(val = 1.0)]
    #[var(set)]
    camera_scale: f32,
    /// Frames each shot for the first dancer's body, in place of [member camera_scale]. A close-up holds its face as it
    /// held that of the [member VmdPlayer.source_model], and a full shot keeps its head and feet.
    #[export]
    #[var(set)]
    camera_fit: bool,

    /// The folder that relative layer paths start from, and the last one that is searched for a scene's files. Besides
    /// the layers' own folders and `res://`, it is the only local folder that a scene file may reach.
    #[export_group(name = "Loading")]
    #[export(dir)]
    #[init(val = "res://".into())]
    #[var(set)]
    parent_path: GString,
    /// A cache that shares assets with other scenes. Without one, the scene caches its own until [method unload].
    #[export]
    #[var(set)]
    model_cache: Option<Gd<ModelCache>>,
    /// The physics layers that dancers stand on, from the next load onwards. Backgrounds get their colliders on the
    /// lowest of them. The default is the layer named `foot IK target`, or else the first.
    #[export(flags_3d_physics)]
    #[init(val = default_ground_mask())]
    ground_collision_mask: u32,
    /// The password for protected zips. It is never saved.
    #[var(set)]
    zip_password: GString,

    #[init(val = server::with(|server| server.add_scene(base.to_init_gd().instance_id())))]
    id: SceneId,
    audio_player_id: Option<InstanceId>,
    content: Content,
    /// Godot drops a shader with its last material. This one keeps the floor's from being compiled for every load.
    first_floor: Option<Gd<Material>>,
    loading: Loading,
    saves: Vec<save::Save>,
    base: Base<Node3D>,
}

#[godot_api]
impl DanceScene {
    /// Emitted when a load or an update begins, or at the end of the frame for the load that starts on entering the tree.
    #[signal]
    fn load_started();

    /// Emitted as a load progresses. `fraction` rises to 1, and `item` is the file being loaded.
    #[signal]
    fn load_progressed(fraction: f32, item: GString);

    /// Emitted once for each load or update, on a later frame. `error` is [constant OK] if any layer could be read,
    /// [member inline_layer] included, and [constant ERR_SKIP] if the load was cancelled. Otherwise it is one of the
    /// `ERR_FILE_*` constants, and [method get_problems] has the cause.
    #[signal]
    fn load_finished(error: i32);

    /// Emitted when the music and every motion, including the camera's, have ended.
    #[signal]
    fn finished();

    /// Emitted when the scene's time passes one of its own markers. `info` has the marker's `time`, and the `direction`
    /// of playback, 1 or -1.
    #[signal]
    fn marker_reached(name: StringName, data: Variant, info: VarDictionary);

    /// Emitted on each beat of the [member tempo]. The beat at [member beat_offset] is 0, and those of a
    /// [member count_in] are negative.
    #[signal]
    fn beat_reached(beat: i64);

    /// Emitted when something, such as an [AnimationPlayer], begins to set [member time] on every frame. While it does,
    /// time does not pass by itself.
    #[signal]
    fn external_control_started();

    /// Emitted when [member time] is no longer being set on every frame.
    #[signal]
    fn external_control_ended();

    /// Emitted when a [method save_scene] has ended. `problems` lists the files that it had to leave out, and those whose
    /// licence may forbid sharing.
    #[signal]
    fn save_finished(error: i32, problems: Array<VarDictionary>);

    #[func(gd_self)]
    fn _on_viewport_resized(this: Gd<Self>) {
        let id = this.bind().id;
        scenes::show_time(id);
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
    fn get_loop(&self) -> bool {
        scenes::read(self.id, SceneClock::is_looping)
    }

    #[func]
    fn set_loop(&mut self, looping: bool) {
        self.edit_clock(|clock| clock.set_looping(looping));
    }

    #[func]
    fn get_speed_scale(&self) -> f64 {
        scenes::read(self.id, |clock| clock.transport.speed())
    }

    #[func]
    fn set_speed_scale(&mut self, value: f64) {
        self.edit_clock(|clock| clock.transport.set_speed(value));
    }

    #[func]
    fn get_time(&self) -> f64 {
        scenes::read(self.id, SceneClock::time)
    }

    #[func]
    fn set_time(&mut self, seconds: f64) {
        self.edit_clock(|clock| clock.set_time(seconds));
    }

    #[func]
    fn set_clock_mode(&mut self, mode: i32) {
        self.clock_mode = clock_mode_of(mode) as i32;
        self.edit_clock(|clock| clock.transport.clock_mode = clock_mode_of(mode));
    }

    #[func]
    fn set_audio_offset(&mut self, value: f64) {
        self.audio_offset = value;
        self.edit_clock(|clock| clock.audio_offset = value);
    }

    #[func]
    fn set_audio_bus(&mut self, bus: StringName) {
        self.audio_bus = bus;
        self.send_audio_settings();
    }

    #[func]
    fn set_audio_volume(&mut self, value: f32) {
        self.audio_volume = if value > 0.0 { value.min(1e3) } else { 0.0 };
        self.send_audio_settings();
    }

    #[func]
    fn get_audio_player(&self) -> Option<Gd<AudioStreamPlayer3D>> {
        alive(self.audio_player_id)
    }

    #[func]
    fn set_audio_player(&mut self, player: Option<Gd<AudioStreamPlayer3D>>) {
        self.audio_player_id = player.map(|player| player.instance_id());
        self.send_audio_settings();
    }

    #[func]
    fn set_tempo(&mut self, value: f64) {
        self.tempo = value;
        self.edit_clock(|clock| clock.cues.tempo = value);
    }

    #[func]
    fn set_beat_offset(&mut self, value: f64) {
        self.beat_offset = value;
        self.edit_clock(|clock| clock.cues.beat_offset = value);
    }

    #[func]
    fn set_count_in(&mut self, seconds: f64) {
        self.count_in = seconds;
        self.edit_clock(|clock| clock.set_count_in(seconds));
    }

    #[func]
    fn set_camera_scale(&mut self, value: f32) {
        self.camera_scale = value;
        scenes::with_state(self.id, |state| state.camera_scale = value);
    }

    #[func]
    fn set_camera_fit(&mut self, enabled: bool) {
        self.camera_fit = enabled;
        let (id, _reentrant) = (self.id, self.base_mut());
        scenes::with_state(id, |state| state.is_camera_fitted = enabled);
        scenes::show_time(id);
    }

    #[func]
    fn set_parent_path(&mut self, value: GString) {
        self.parent_path = value.clone();
        scenes::with_state(self.id, |state| state.files.parent_path = value);
    }

    #[func]
    fn set_zip_password(&mut self, value: GString) {
        self.zip_password = value.clone();
        scenes::with_state(self.id, |state| state.files.zip_password = value);
    }

    #[func]
    fn set_model_cache(&mut self, value: Option<Gd<ModelCache>>) {
        let assets = value.as_ref().map(|cache| cache.bind().assets());
        scenes::with_state(self.id, |state| state.files.shared_assets = assets);
        self.model_cache = value;
    }
}

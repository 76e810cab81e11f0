//! `VmdPlayer`: its properties, constants and signals. `methods` has the rest of what scripts see.

mod bake;
mod lifecycle;
mod methods;
mod settings;

use std::collections::HashMap;

use godot::classes::BoneMap;
use godot::prelude::*;
use odori_motion::playback::Playback;
use odori_motion::playback::mix::Looping;
use odori_motion::pose::FootIkMode;
use odori_motion::pose::ground::Reach;
use odori_motion::runtime::DancerId;

use super::modes::{START_BEGINNING, START_IN_STEP, clock_mode_of, one_of_three};
use super::track::DanceTrack;
use crate::assets::motion::DanceMotion;
use crate::convert::alive;
use crate::server::{self, motion_of, players, resource_of};
use crate::settings::default_ground_mask;

/// Plays a [DanceMotion] on a humanoid avatar, or on any PMX or PMD model.
///
/// ```gdscript
/// var player := VmdPlayer.new()
/// avatar.add_child(player)
/// player.motion = load("res://dance.vmd")
/// player.play()
/// ```
///
/// It writes bone poses after the avatar's own [AnimationPlayer] and before its [SkeletonModifier3D]s. That
/// animation is what fades start from and end on, and what shows outside a track's mask.
#[derive(GodotClass)]
#[class(base = Node, init, tool)]
pub struct VmdPlayer {
    /// The motion to play. Replacing it starts the new one from its beginning; [method transition_to] blends to it.
    #[export]
    #[var(get, set)]
    motion: PhantomVar<Option<Gd<DanceMotion>>>,
    /// The avatar: a node with the [Skeleton3D] of a humanoid or an MMD model at or below it. If empty, the player's parent
    /// is used.
    #[export]
    #[var(get, set)]
    target: PhantomVar<Option<Gd<Node>>>,

    /// Starts playing when the node is ready.
    #[export_group(name = "Playback")]
    #[export]
    autoplay: bool,
    /// Starts again at the end. A looping player never emits [signal finished].
    #[export]
    #[var(rename = loop, get = get_loop, set = set_loop)]
    looping: PhantomVar<bool>,
    /// The playback speed of every track and transition. A negative value plays the motions backwards.
    #[export(range = (-4.0, 4.0, 0.01, or_greater, or_less))]
    #[init(val = 1.0)]
    #[var(set)]
    speed_scale: f64,
    /// The position in the motion, in seconds. Setting it acts like [method seek].
    #[var(get, set, usage_flags = [EDITOR], hint = NONE, hint_string = "suffix:s")]
    time: PhantomVar<f64>,
    /// Under a [DanceScene], how long after the scene's start the motion starts. A negative delay starts part-way in.
    #[export(range = (-60.0, 60.0, 0.01, or_greater, or_less, suffix = "s"))]
    #[var(set)]
    scene_delay: f64,
    /// How much of the dance shows over the pose that the avatar would otherwise have.
    #[export(range = (0.0, 1.0, 0.01))]
    #[init(val = 1.0)]
    #[var(set)]
    influence: f32,
    /// Applies springs, gaze, blinks and ground to the avatar's own animation even while the player is stopped, or has
    /// had no motion. If off, it leaves the avatar alone at those times.
    #[export]
    #[var(set)]
    always_active: bool,

    /// What advances time while the player is on its own clock: see [enum ClockMode].
    #[export(enum = (Idle = 0, Physics = 1, Manual = 2))]
    #[var(set)]
    clock_mode: i32,
    /// Frees the [member target] after [signal finished], unless a handler has started something new. With no target,
    /// it frees this player and the avatar's own model.
    #[export]
    #[var(set)]
    free_when_finished: bool,

    /// Fits the motion to the avatar's proportions: claps meet, hands stay out of the head and trunk, and soles, knees
    /// and seat rest on the floor. If off, the avatar takes the keyed rotations as they are. A PMX or PMD is
    /// fitted to a VMD only when [member source_model] is named.
    #[export_group(name = "Body")]
    #[export]
    #[var(set)]
    #[init(val = true)]
    keep_contacts: bool,
    /// The body that a VMD or VPD was made on, whose contacts are kept: `miku_v2`, `miku`, or the path of a PMX or PMD
    /// file. If empty, it is `miku_v2`, and a PMX or PMD dancer stands for itself.
    #[export]
    #[var(set, hint = ENUM_SUGGESTION, hint_string = "miku_v2,miku")]
    source_model: GString,
    /// Whether legs and feet follow their IK targets: see [enum FootIkMode].
    #[export(enum = (Off = 0, LegOnly = 1, FootOnly = 2, On = 3, Auto = 8))]
    #[var(set)]
    #[init(val = FootIkMode::Auto as i32)]
    foot_ik_mode: i32,
    /// Scales the body's rise and fall. On each axis, 1 keeps MMD's own size and 0 fits it to the avatar's legs. A
    /// PMX or PMD keeps MMD's size at 0, unless [member source_model] is named.
    #[export]
    #[var(set)]
    body_scale: Vector3,
    /// Scales the feet's steps, like [member body_scale]. If it differs from [member move_scale], feet slide.
    #[export]
    #[var(set)]
    foot_scale: Vector3,
    /// Scales travel across the floor, like [member body_scale].
    #[export]
    #[var(set)]
    move_scale: Vector3,
    /// How the motion's travel across the floor is applied: see [enum RootMotionMode].
    #[export(enum = (Off = 0, Move = 1, Report = 2))]
    #[var(set)]
    root_motion_mode: i32,
    /// Makes root motion hand over the body's turning about the vertical as well as its travel.
    #[export]
    #[var(set)]
    root_motion_rotates: bool,
    /// A body-adjust file, which sets the stance and damps individual bones. If empty, MMD's own stance is used.
    #[export(file = "*.txt")]
    #[var(set)]
    body_adjust: GString,
    /// Identifies the humanoid bones of a skeleton that is not a VRM's and has unusual bone names.
    #[export]
    #[var(set)]
    bone_map: Option<Gd<BoneMap>>,

    /// Puts the feet on the colliders under them, and lets the body follow.
    #[export_group(name = "Ground", prefix = "ground_")]
    #[export]
    #[var(set)]
    ground_enabled: bool,
    /// The physics layers that count as ground. The default is the layer named `foot IK target`, or else the first.
    #[export(flags_3d_physics)]
    #[var(set)]
    #[init(val = default_ground_mask())]
    ground_collision_mask: u32,
    /// How far above the avatar's own floor to search for the ground.
    #[export(range = (0.0, 10.0, 0.01, or_greater, suffix = "m"))]
    #[var(set)]
    #[init(val = Reach::default().above)]
    ground_above: f32,
    /// How far below the avatar's own floor to search for the ground.
    #[export(range = (0.0, 10.0, 0.01, or_greater, suffix = "m"))]
    #[var(set)]
    #[init(val = Reach::default().below)]
    ground_below: f32,
    /// Draws the ground casts in yellow, the ankles' targets in cyan and the contacts in green.
    #[export]
    #[var(set)]
    ground_overlay: bool,

    /// A face map file, which says what each morph drives. If empty, the default mapping is used.
    #[export_group(name = "Face and hair")]
    #[export(file = "*.txt")]
    #[var(set)]
    face_map: GString,
    /// Where the eyes look: see [enum GazeMode].
    #[export(enum = (Motion = 0, Target = 1, Camera = 2))]
    #[var(set)]
    gaze_mode: i32,
    /// What the eyes look at under [constant GAZE_TARGET].
    #[export]
    #[var(get, set)]
    gaze_target: PhantomVar<Option<Gd<Node3D>>>,
    /// Blinks every few seconds while the motion has no blinks of its own. The blinks are a function of time, so seeks
    /// and recordings repeat them.
    #[export]
    #[var(set)]
    auto_blink: bool,
    /// Sways hair and clothes, by a VRM's springs or by the rigid bodies of a PMX or PMD. While a player drives an
    /// avatar, godot-vrm's own springs are off, whatever this is set to.
    #[export]
    #[var(set)]
    #[init(val = true)]
    springs_enabled: bool,
    /// Steps the springs or rigid bodies 30 times a second in place of 60, for about half the cost. Hair then lags a
    /// little more, and passes through a fast limb more easily.
    #[export]
    #[var(set)]
    springs_half_rate: bool,

    /// Controls level of detail: a dancer that is small on screen or far off it is posed less often, and then without
    /// fingers, face and springs. A small one also loses its outlines. A higher value reduces detail sooner; 0 never
    /// reduces it, which mirrors and second cameras need.
    #[export_group(name = "Crowds")]
    #[export(range = (0.0, 16.0, 0.1))]
    #[init(val = 1.0)]
    #[var(set)]
    lod_bias: f32,
    /// With this off the avatar has no toon outlines, whatever its size. They can double its draw calls.
    #[export]
    #[var(set)]
    #[init(val = true)]
    outlines_enabled: bool,
    /// Lets dancers with the same model, motion, options and time be skinned by one skeleton, during which their faces
    /// do not move. Calling [method get_skeleton], or adding an attachment or a modifier, gives a dancer its own
    /// skeleton back.
    #[export]
    #[var(set)]
    share_skeleton: bool,

    #[init(val = server::with(|server| server.add_player(base.to_init_gd())))]
    id: DancerId,
    gaze_target_id: Option<InstanceId>,
    /// Keeps the tracks alive, since a tween or a signal connection does not hold a reference to them.
    tracks: HashMap<String, Gd<DanceTrack>>,
    base: Base<Node>,
}

#[godot_api]
impl VmdPlayer {
    /// As the `start` of a transition: the motion begins at its first frame, or at its last if it plays backwards.
    #[constant]
    const START_BEGINNING: i32 = START_BEGINNING;
    /// As the `start` of a transition: the motion begins where it would be had it played since the scene's start, or
    /// without a scene since the start of [member motion]. The track's own speed does not count.
    #[constant]
    const START_IN_STEP: i32 = START_IN_STEP;

    /// The motion holds its last pose.
    #[constant]
    const LOOP_NONE: i32 = Looping::None as i32;
    /// The motion starts again at its end.
    #[constant]
    const LOOP_LINEAR: i32 = Looping::Linear as i32;
    /// The motion plays back and forth.
    #[constant]
    const LOOP_PINGPONG: i32 = Looping::PingPong as i32;

    /// Emitted when every track, transition and queued motion has played to its end.
    #[signal]
    fn finished();

    /// Emitted when playback passes a marker. `info` has the marker's `track`, `motion` and `time`, and the `direction`
    /// of playback, 1 or -1.
    #[signal]
    fn marker_reached(name: StringName, data: Variant, info: VarDictionary);

    /// Emitted when a track's motion starts another loop, or reverses under [constant LOOP_PINGPONG].
    #[signal]
    fn looped(track: StringName);

    /// Emitted when a track's motion has played to its end, or backwards to its start.
    #[signal]
    fn track_finished(track: StringName);

    /// Emitted when a transition ends without being interrupted.
    #[signal]
    fn transition_finished(track: StringName);

    /// Emitted when a foot comes down on the ground. `bone` is `LeftFoot` or `RightFoot`.
    #[signal]
    fn foot_landed(bone: StringName);

    /// Emitted when a foot leaves the ground. `bone` is `LeftFoot` or `RightFoot`.
    #[signal]
    fn foot_lifted(bone: StringName);

    /// Emitted when something, such as an [AnimationPlayer], begins to set [member time] on every frame. While it does,
    /// time does not pass by itself.
    #[signal]
    fn external_control_started();

    /// Emitted when [member time] is no longer being set on every frame.
    #[signal]
    fn external_control_ended();

    #[func]
    fn get_motion(&self) -> Option<Gd<DanceMotion>> {
        players::read(self.id, |playback| resource_of(playback.motion(0)))
    }

    #[func]
    fn set_motion(&mut self, motion: Option<Gd<DanceMotion>>) {
        let motion = motion.as_ref().map(motion_of);
        self.update_warnings();
        self.edit(|dancer| dancer.playback.set_motion(motion));
    }

    #[func]
    fn get_target(&self) -> Option<Gd<Node>> {
        alive(server::with(|server| server.players.get(self.id)?.target))
    }

    #[func]
    fn set_target(&mut self, target: Option<Gd<Node>>) {
        self.change_avatar(|state| state.target = target.map(|target| target.instance_id()));
    }

    #[func]
    fn set_bone_map(&mut self, map: Option<Gd<BoneMap>>) {
        // The old map is dropped after the server's borrow has ended, since freeing it may run a script.
        let _old = std::mem::replace(&mut self.bone_map, map.clone());
        self.change_avatar(|state| state.bone_map = map);
    }

    #[func]
    fn get_loop(&self) -> bool {
        players::read(self.id, Playback::is_looping)
    }

    #[func]
    fn set_loop(&mut self, value: bool) {
        self.edit(|dancer| dancer.playback.set_loop(value));
    }

    #[func]
    fn get_time(&self) -> f64 {
        players::read(self.id, Playback::time)
    }

    #[func]
    fn set_time(&mut self, seconds: f64) {
        self.edit(|dancer| dancer.playback.set_time(seconds));
    }

    #[func]
    fn set_speed_scale(&mut self, value: f64) {
        self.speed_scale = value;
        self.edit(|dancer| dancer.playback.transport.set_speed(value));
    }

    #[func]
    fn set_clock_mode(&mut self, mode: i32) {
        self.clock_mode = clock_mode_of(mode) as i32;
        self.edit(|dancer| dancer.playback.transport.clock_mode = clock_mode_of(mode));
    }

    #[func]
    fn set_free_when_finished(&mut self, value: bool) {
        self.free_when_finished = value;
        self.configure(|state| state.frees_when_finished = value);
    }

    #[func]
    fn set_body_adjust(&mut self, path: GString) {
        self.body_adjust = path.clone();
        self.configure(|state| state.body_adjust.unread = Some(path.to_string()));
    }

    #[func]
    fn set_face_map(&mut self, path: GString) {
        self.face_map = path.clone();
        self.configure(|state| state.face_map.unread = Some(path.to_string()));
    }

    #[func]
    fn set_source_model(&mut self, name: GString) {
        self.source_model = name.clone();
        self.configure(|state| state.source_model.unread = Some(name.to_string()));
    }

    #[func]
    fn set_keep_contacts(&mut self, enabled: bool) {
        self.keep_contacts = enabled;
        self.send_settings();
    }

    #[func]
    fn get_gaze_target(&self) -> Option<Gd<Node3D>> {
        alive(self.gaze_target_id)
    }

    #[func]
    fn set_gaze_target(&mut self, target: Option<Gd<Node3D>>) {
        self.gaze_target_id = target.map(|target| target.instance_id());
        self.send_settings();
    }

    #[func]
    fn set_scene_delay(&mut self, value: f64) {
        self.scene_delay = if value.is_finite() { value } else { 0.0 };
        self.send_settings();
    }

    #[func]
    fn set_influence(&mut self, value: f32) {
        self.influence = if value.is_nan() { 1.0 } else { value.clamp(0.0, 1.0) };
        self.send_settings();
    }

    #[func]
    fn set_foot_ik_mode(&mut self, mode: i32) {
        self.foot_ik_mode = FootIkMode::from_number(mode.into()).unwrap_or_default() as i32;
        self.send_settings();
    }

    #[func]
    fn set_body_scale(&mut self, scale: Vector3) {
        self.body_scale = scale;
        self.send_settings();
    }

    #[func]
    fn set_foot_scale(&mut self, scale: Vector3) {
        self.foot_scale = scale;
        self.send_settings();
    }

    #[func]
    fn set_move_scale(&mut self, scale: Vector3) {
        self.move_scale = scale;
        self.send_settings();
    }

    #[func]
    fn set_root_motion_mode(&mut self, mode: i32) {
        self.root_motion_mode = one_of_three(mode);
        self.send_settings();
    }

    #[func]
    fn set_root_motion_rotates(&mut self, enabled: bool) {
        self.root_motion_rotates = enabled;
        self.send_settings();
    }

    #[func]
    fn set_always_active(&mut self, enabled: bool) {
        self.always_active = enabled;
        self.send_settings();
    }

    #[func]
    fn set_ground_enabled(&mut self, enabled: bool) {
        self.ground_enabled = enabled;
        self.send_settings();
    }

    #[func]
    fn set_ground_collision_mask(&mut self, mask: u32) {
        self.ground_collision_mask = mask;
        self.send_settings();
    }

    #[func]
    fn set_ground_above(&mut self, metres: f32) {
        self.ground_above = metres;
        self.send_settings();
    }

    #[func]
    fn set_ground_below(&mut self, metres: f32) {
        self.ground_below = metres;
        self.send_settings();
    }

    #[func]
    fn set_ground_overlay(&mut self, shown: bool) {
        self.ground_overlay = shown;
        self.send_settings();
    }

    #[func]
    fn set_gaze_mode(&mut self, value: i32) {
        self.gaze_mode = one_of_three(value);
        self.send_settings();
    }

    #[func]
    fn set_auto_blink(&mut self, enabled: bool) {
        self.auto_blink = enabled;
        self.send_settings();
    }

    #[func]
    fn set_springs_enabled(&mut self, enabled: bool) {
        self.springs_enabled = enabled;
        self.send_settings();
    }

    #[func]
    fn set_springs_half_rate(&mut self, enabled: bool) {
        self.springs_half_rate = enabled;
        self.send_settings();
    }

    #[func]
    fn set_outlines_enabled(&mut self, enabled: bool) {
        self.outlines_enabled = enabled;
        self.send_settings();
    }

    #[func]
    fn set_lod_bias(&mut self, value: f32) {
        self.lod_bias = value;
        self.send_settings();
    }

    #[func]
    fn set_share_skeleton(&mut self, value: bool) {
        self.share_skeleton = value;
        self.send_settings();
    }
}

//! `VmdPlayer`: its properties, constants and signals. `methods` has the rest of what scripts see.

mod bake;
mod lifecycle;
mod methods;
mod settings;

use std::collections::HashMap;

use godot::classes::BoneMap;
use godot::prelude::*;
use odori_motion::playback::mix::{Looping, Transition};
use odori_motion::playback::{ClockMode, Playback};
use odori_motion::pose::FootIkMode;
use odori_motion::pose::ground::Reach;
use odori_motion::runtime::DancerId;

use super::modes::{clock_mode_of, one_of_three};
use super::track::DanceTrack;
use crate::assets::motion::DanceMotion;
use crate::convert::alive;
use crate::server::{self, motion_of, players, resource_of};
use crate::settings::default_ground_mask;

/// Plays a [DanceMotion] on a humanoid avatar.
///
/// ```gdscript
/// var player := VmdPlayer.new()
/// avatar.add_child(player)
/// player.motion = load("res://dance.vmd")
/// player.play()
/// ```
///
/// It writes bone poses after the avatar's own [AnimationPlayer] and before its [SkeletonModifier3D]s.
#[derive(GodotClass)]
#[class(base = Node, init, tool)]
pub struct VmdPlayer {
    /// The motion to play. Replacing it starts the new one from its beginning; [method transition_to] blends to it.
    #[export]
    #[var(get, set)]
    motion: PhantomVar<Option<Gd<DanceMotion>>>,
    /// The avatar: a node with a humanoid [Skeleton3D] at or below it. If empty, the parent.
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
    /// How fast time passes, for every track and transition. A negative value plays the motions backwards.
    #[export(range = (-4.0, 4.0, 0.01, or_greater, or_less))]
    #[init(val = 1.0)]
    #[var(set)]
    speed_scale: f64,
    /// The position in the motion, in seconds. Setting it is [method seek].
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

    /// What makes time pass while the player is on its own clock: one of the `CLOCK_*` constants.
    #[export(enum = (Idle = 0, Physics = 1, Manual = 2))]
    #[var(set)]
    clock_mode: i32,
    /// Frees the avatar after [signal finished], unless a handler has started something new. That is the
    /// [member target], or with none the avatar's own model and this player.
    #[export]
    #[var(set)]
    free_when_finished: bool,

    /// Whether legs and feet follow their IK targets: one of the `FOOT_IK_*` constants.
    #[export_group(name = "Body")]
    #[export(enum = (Off = 0, LegOnly = 1, FootOnly = 2, On = 3, Auto = 8))]
    #[var(set)]
    #[init(val = FootIkMode::Auto as i32)]
    foot_ik_mode: i32,
    /// Scales the body's rise and fall. On each axis, 1 is MMD's own size and 0 fits the avatar's legs.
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
    /// Where travel across the floor goes: one of the `ROOT_MOTION_*` constants.
    #[export(enum = (Off = 0, Move = 1, Report = 2))]
    #[var(set)]
    root_motion_mode: i32,
    /// A body-adjust file, which sets the stance and damps single bones. If empty, MMD's own stance.
    #[export(file = "*.txt")]
    #[var(set)]
    body_adjust: GString,
    /// Names the humanoid bones of a skeleton that is not a VRM's and has unusual names.
    #[export]
    #[var(set)]
    bone_map: Option<Gd<BoneMap>>,

    /// Puts the feet on the colliders under them, and lets the body follow.
    #[export_group(name = "Ground", prefix = "ground_")]
    #[export]
    #[var(set)]
    ground_enabled: bool,
    /// The layers that count as ground. By default the one named `foot IK target`, or else the first.
    #[export(flags_3d_physics)]
    #[var(set)]
    #[init(val = default_ground_mask())]
    ground_collision_mask: u32,
    /// How far above the avatar's own floor the ground is sought.
    #[export(range = (0.0, 10.0, 0.01, or_greater, suffix = "m"))]
    #[var(set)]
    #[init(val = Reach::default().above)]
    ground_above: f32,
    /// How far below it the ground is sought.
    #[export(range = (0.0, 10.0, 0.01, or_greater, suffix = "m"))]
    #[var(set)]
    #[init(val = Reach::default().below)]
    ground_below: f32,
    /// Draws the casts in yellow, the ankles' targets in cyan and the contacts in green.
    #[export]
    #[var(set)]
    ground_overlay: bool,

    /// A face map, which says what each morph drives. If empty, the default mapping.
    #[export_group(name = "Face and hair")]
    #[export(file = "*.txt")]
    #[var(set)]
    face_map: GString,
    /// Where the eyes look: one of the `GAZE_*` constants.
    #[export(enum = (Motion = 0, Target = 1, Camera = 2))]
    #[var(set)]
    gaze_mode: i32,
    /// What the eyes look at under [constant GAZE_TARGET].
    #[export]
    #[var(get, set)]
    gaze_target: PhantomVar<Option<Gd<Node3D>>>,
    /// Sways a VRM's hair and clothes. While a player drives an avatar, godot-vrm's own springs are off either way.
    #[export]
    #[var(set)]
    #[init(val = true)]
    springs_enabled: bool,

    /// Poses a dancer less often, and then without fingers, face and springs, where it is too small or too far off
    /// screen for that to show. A higher value does so sooner; 0 never does, as mirrors and second cameras need.
    #[export_group(name = "Crowds")]
    #[export(range = (0.0, 16.0, 0.1))]
    #[init(val = 1.0)]
    #[var(set)]
    lod_bias: f32,
    /// Lets dancers with the same model, motion, options and time be skinned by one skeleton. Their faces stand
    /// still. [method get_skeleton], an attachment or a modifier gives a dancer its own back.
    #[export]
    #[var(set)]
    share_skeleton: bool,

    #[init(val = server::with(|server| server.add_player(base.to_init_gd())))]
    id: DancerId,
    gaze_target_id: Option<InstanceId>,
    /// Kept, since a tween or a signal that is connected to one does not hold it.
    tracks: HashMap<String, Gd<DanceTrack>>,
    base: Base<Node>,
}

#[godot_api]
impl VmdPlayer {
    /// Keyed rotations only.
    #[constant]
    const FOOT_IK_OFF: i32 = FootIkMode::Off as i32;
    /// Ankles follow their targets; feet keep their keyed rotation.
    #[constant]
    const FOOT_IK_LEG_ONLY: i32 = FootIkMode::LegOnly as i32;
    /// Keyed legs; feet turn with their targets.
    #[constant]
    const FOOT_IK_FOOT_ONLY: i32 = FootIkMode::FootOnly as i32;
    /// Both, whatever the motion's IK switches say.
    #[constant]
    const FOOT_IK_ON: i32 = FootIkMode::On as i32;
    /// As the motion's IK switches say.
    #[constant]
    const FOOT_IK_AUTO: i32 = FootIkMode::Auto as i32;

    /// The eyes follow the motion's eye bones.
    #[constant]
    const GAZE_MOTION: i32 = 0;
    /// They look at [member gaze_target].
    #[constant]
    const GAZE_TARGET: i32 = 1;
    /// They look at the current camera.
    #[constant]
    const GAZE_CAMERA: i32 = 2;

    /// A cross-fade.
    #[constant]
    const TRANSITION_BLEND: i32 = Transition::Blend as i32;
    /// What was playing stops where it is, and fades.
    #[constant]
    const TRANSITION_FREEZE: i32 = Transition::Freeze as i32;
    /// No blending.
    #[constant]
    const TRANSITION_CUT: i32 = Transition::Cut as i32;

    /// The motion holds its last pose.
    #[constant]
    const LOOP_NONE: i32 = Looping::None as i32;
    /// It starts again at its end.
    #[constant]
    const LOOP_LINEAR: i32 = Looping::Linear as i32;
    /// It plays back and forth.
    #[constant]
    const LOOP_PINGPONG: i32 = Looping::PingPong as i32;

    /// Time passes in each drawn frame.
    #[constant]
    const CLOCK_IDLE: i32 = ClockMode::Idle as i32;
    /// Time passes at the start of each physics tick.
    #[constant]
    const CLOCK_PHYSICS: i32 = ClockMode::Physics as i32;
    /// Time passes only in [method advance].
    #[constant]
    const CLOCK_MANUAL: i32 = ClockMode::Manual as i32;

    /// Travel goes into the hips, and the avatar's node stays.
    #[constant]
    const ROOT_MOTION_OFF: i32 = 0;
    /// Travel moves the [member target].
    #[constant]
    const ROOT_MOTION_MOVE: i32 = 1;
    /// Travel adds up for [method take_root_motion].
    #[constant]
    const ROOT_MOTION_REPORT: i32 = 2;

    /// Every track, transition and queued motion has played to its end.
    #[signal]
    fn finished();

    /// Playback has passed a marker. `info` has its `track`, its `motion`, its own `time`, and the `direction`,
    /// 1 or -1.
    #[signal]
    fn marker_reached(name: StringName, data: Variant, info: VarDictionary);

    /// A track's motion has started another lap, or turned round.
    #[signal]
    fn looped(track: StringName);

    /// A track's motion has played to its end, or backwards to its start.
    #[signal]
    fn track_finished(track: StringName);

    /// A transition has ended without being interrupted.
    #[signal]
    fn transition_finished(track: StringName);

    /// `LeftFoot` or `RightFoot` has come down on the ground.
    #[signal]
    fn foot_landed(bone: StringName);

    /// `LeftFoot` or `RightFoot` has left the ground.
    #[signal]
    fn foot_lifted(bone: StringName);

    /// Something, such as an [AnimationPlayer], has begun to set [member time] on every frame. Meanwhile time does
    /// not pass by itself.
    #[signal]
    fn external_control_started();

    /// [member time] is no longer being set.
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
        // The old map outlives the server's borrow, since it may have a script.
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
    fn set_springs_enabled(&mut self, enabled: bool) {
        self.springs_enabled = enabled;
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

//! `VmdPlayer`: its properties, constants and signals. `methods` has the rest of what scripts see.

mod bake;
mod bind;
mod binding;
mod detail;
mod face_writer;
mod ground;
mod methods;
mod mixing;
mod notices;
mod output;
mod playback;
mod replica;
mod root_motion;
mod sharing;
mod spring_host;
mod voices;
mod writer;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use godot::classes::BoneMap;
use godot::classes::notify::NodeNotification;
use godot::prelude::*;
use odori_motion::formats::body_adjust::BodyAdjust;
use odori_motion::formats::face_map::FaceMap;
use odori_motion::playback::clock::OutsideControl;
use odori_motion::playback::mix::{Looping, Marker, Transition};
use odori_motion::pose::FootIkMode;
use odori_motion::pose::ground::Reach;
use odori_motion::problem::Problem;

pub use detail::Eye;
pub use ground::{carrier_of, default_mask, own_bodies, take_query_count};
pub use mixing::{looping_of, transition_of};
pub use output::Pending;
pub use replica::last_revision;
pub use spring_host::run_on as run_springs;

use crate::attach::Grip;
use crate::avatar::Avatar;
use crate::convert::{alive, is_editor};
use crate::driver;
use crate::motion::DanceMotion;
use bind::Parsed;
use binding::Binding;
use mixing::Mixing;
use notices::{Mark, Notice};
use playback::State;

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
    #[var(set)]
    motion: Option<Gd<DanceMotion>>,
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
    #[var(rename = loop, set = set_loop)]
    looping: bool,
    /// How fast time passes, for every track and transition. A negative value plays the motions backwards.
    #[export(range = (-4.0, 4.0, 0.01, or_greater, or_less))]
    #[init(val = 1.0)]
    #[var(set)]
    speed_scale: f64,
    /// The position in the motion, in seconds. Setting it is [method seek].
    #[var(get, set, usage_flags = [EDITOR], hint = NONE, hint_string = "suffix:s")]
    time: f64,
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
    /// Frees the avatar after [signal finished], unless a handler has started something new.
    #[export]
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
    #[init(val = default_mask())]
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
    lod_bias: f32,
    /// Lets dancers with the same model, motion, options and time be skinned by one skeleton. Their faces stand
    /// still. [method get_skeleton], an attachment or a modifier gives a dancer its own back.
    #[export]
    #[var(set)]
    share_skeleton: bool,

    sharing: sharing::Sharing,
    /// There once more is asked of it than one plain motion. It then decides `motion`, `time` and `length`.
    mixing: Option<Box<Mixing>>,
    /// In time order.
    markers: Vec<Marker<Mark>>,
    /// Signals that are due.
    #[init(val = VecDeque::with_capacity(4))]
    notices: VecDeque<Notice>,
    /// How many things need its pose exact on every frame.
    pub watchers: u32,
    has_foot_listeners: bool,
    /// The first motion that it was given, which its twin on another peer has too.
    pub own_motion: Option<Gd<DanceMotion>>,
    /// When a script last changed what it plays, or 0.
    pub revision: u64,
    grips: Vec<Grip>,
    /// The seconds and the seeks that its springs have been through, for those of its parts.
    pub spring_clock: (f64, u64),
    /// Its scene's time does not pass in idle frames.
    pub is_scene_stepped: bool,
    /// The scene whose clock it is on.
    pub lead_by: Option<InstanceId>,
    viewport: Option<InstanceId>,
    /// Seconds since it was last posed.
    unshown: f32,
    is_coarse: bool,
    target_id: Option<InstanceId>,
    gaze_target_id: Option<InstanceId>,
    /// What scripts have set over the motion.
    expressions: BTreeMap<String, f32>,
    shown_time: f64,
    /// Its scene's time, less its delay.
    scene_time: f64,
    /// How far the time moved in the last frame.
    step: f64,
    state: State,
    length: f64,
    /// What problems call the avatar, where its file is known.
    avatar_name: Option<String>,
    /// Each of these is `None` until it is next needed.
    avatar: Option<Result<Avatar, Problem>>,
    adjust: Option<Parsed<Arc<BodyAdjust>>>,
    map: Option<Parsed<Option<Arc<FaceMap>>>>,
    binding: Option<Binding>,
    /// What the binding found no target for.
    unmatched: Vec<Problem>,
    has_finished: bool,
    /// Seconds since it last looked for an avatar that it could not find.
    since_search: f64,
    control: OutsideControl,
    /// The scene that it was placed under.
    scene: Option<InstanceId>,
    base: Base<Node>,
}

#[godot_api]
impl INode for VmdPlayer {
    fn enter_tree(&mut self) {
        driver::enrol(&self.to_gd().upcast());
        self.viewport = self.base().get_viewport().map(|viewport| viewport.instance_id());
        self.book_physics();
        self.join_scene();
    }

    fn exit_tree(&mut self) {
        self.go_solo();
        driver::withdraw(self.base().instance_id());
        self.leave_scene();
        if is_editor() && self.avatar_name.is_none() {
            self.end_preview();
        }
        self.binding.iter_mut().for_each(Binding::let_go);
    }

    fn ready(&mut self) {
        if self.autoplay && matches!(self.state, State::Stopped | State::Paused) && !is_editor() {
            self.play();
        }
    }

    fn on_notification(&mut self, what: NodeNotification) {
        match what {
            NodeNotification::PARENTED if self.target_id.is_none() => self.forget_avatar(),
            NodeNotification::PAUSED | NodeNotification::UNPAUSED => self.go_solo(),
            // The next frame poses it again.
            NodeNotification::EDITOR_PRE_SAVE => self.unbind(),
            _ => {}
        }
    }

    #[func(gd_self)]
    fn get_configuration_warnings(mut this: Gd<Self>) -> PackedStringArray {
        this.bind_mut().warnings()
    }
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
    pub const CLOCK_IDLE: i32 = 0;
    /// Time passes at the start of each physics tick.
    #[constant]
    pub const CLOCK_PHYSICS: i32 = 1;
    /// Time passes only in [method advance].
    #[constant]
    pub const CLOCK_MANUAL: i32 = 2;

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
    pub fn set_motion(&mut self, motion: Option<Gd<DanceMotion>>) {
        self.go_solo();
        if self.motion.is_some() && self.motion != motion {
            self.time = 0.0;
        }
        if self.own_motion.is_none() && self.lead_by.is_none() {
            self.own_motion = motion.clone();
        } else {
            self.revise();
        }
        self.claim_markers(motion.as_ref());
        if self.mixing.is_some() && self.motion != motion {
            self.replace_main(motion.as_ref());
        }
        self.length = motion.as_ref().map_or(0.0, |motion| motion.bind().get_length());
        self.motion = motion;
        self.rebind(Self::unbind);
    }

    #[func]
    fn get_target(&self) -> Option<Gd<Node>> {
        alive(self.target_id)
    }

    #[func]
    fn set_target(&mut self, target: Option<Gd<Node>>) {
        self.target_id = target.map(|target| target.instance_id());
        self.rebind(Self::forget_avatar);
    }

    #[func]
    fn get_time(&self) -> f64 {
        self.current_time()
    }

    #[func]
    fn set_speed_scale(&mut self, value: f64) {
        self.go_solo();
        self.speed_scale = value;
    }

    #[func]
    fn set_scene_delay(&mut self, value: f64) {
        self.go_solo();
        let scene_time = self.scene_time + self.scene_delay;
        self.scene_delay = if value.is_finite() { value } else { 0.0 };
        // A scene that is playing shows it on its next frame.
        if self.state == (State::Following { playing: false }) {
            self.attach(scene_time, false);
        }
    }

    #[func]
    fn set_influence(&mut self, value: f32) {
        self.go_solo();
        self.influence = if value.is_nan() { 1.0 } else { value.clamp(0.0, 1.0) };
    }

    #[func]
    fn set_gaze_mode(&mut self, value: i32) {
        self.go_solo();
        self.gaze_mode = mode_or_default(value);
    }

    #[func]
    fn set_loop(&mut self, value: bool) {
        self.go_solo();
        if self.looping != value && self.lead_by.is_some() {
            self.revise();
        }
        if std::mem::replace(&mut self.looping, value) != value && self.mixing.is_some() {
            self.edit_mix(|mix| mix.set_looping(0, if value { Looping::Linear } else { Looping::None }));
        }
    }

    #[func]
    fn set_share_skeleton(&mut self, value: bool) {
        self.go_solo();
        self.share_skeleton = value;
    }

    #[func]
    fn set_time(&mut self, seconds: f64) {
        self.go_solo();
        if self.control.set(self.time, seconds) { self.step_to(seconds) } else { self.seek(seconds) }
    }

    #[func]
    fn set_clock_mode(&mut self, mode: i32) {
        self.go_solo();
        self.clock_mode = mode_or_default(mode);
        self.book_physics();
    }

    #[func]
    fn set_root_motion_mode(&mut self, mode: i32) {
        let mode = mode_or_default(mode);
        if std::mem::replace(&mut self.root_motion_mode, mode) != mode {
            self.mixing();
            self.rebind(Self::unbind);
        }
    }

    #[func]
    fn set_foot_ik_mode(&mut self, mode: i32) {
        self.foot_ik_mode = FootIkMode::from_number(mode.into()).unwrap_or_default() as i32;
        self.rebind(Self::unbind);
    }

    #[func]
    fn set_body_scale(&mut self, scale: Vector3) {
        self.body_scale = scale;
        self.rebind(Self::unbind);
    }

    #[func]
    fn set_foot_scale(&mut self, scale: Vector3) {
        self.foot_scale = scale;
        self.rebind(Self::unbind);
    }

    #[func]
    fn set_move_scale(&mut self, scale: Vector3) {
        self.move_scale = scale;
        self.rebind(Self::unbind);
    }

    #[func]
    fn set_body_adjust(&mut self, path: GString) {
        (self.body_adjust, self.adjust) = (path, None);
        self.rebind(Self::unbind);
    }

    #[func]
    fn set_ground_enabled(&mut self, enabled: bool) {
        self.ground_enabled = enabled;
        self.book_physics();
        self.rebind(Self::unbind);
    }

    #[func]
    pub fn set_ground_collision_mask(&mut self, mask: u32) {
        self.ground_collision_mask = mask;
        self.rebind(Self::unbind);
    }

    #[func]
    fn set_ground_above(&mut self, metres: f32) {
        self.ground_above = metres;
        self.rebind(Self::unbind);
    }

    #[func]
    fn set_ground_below(&mut self, metres: f32) {
        self.ground_below = metres;
        self.rebind(Self::unbind);
    }

    #[func]
    fn set_ground_overlay(&mut self, shown: bool) {
        self.ground_overlay = shown;
        self.rebind(Self::unbind);
    }

    #[func]
    fn set_face_map(&mut self, path: GString) {
        (self.face_map, self.map) = (path, None);
        self.rebind(Self::unbind);
    }

    #[func]
    fn get_gaze_target(&self) -> Option<Gd<Node3D>> {
        alive(self.gaze_target_id)
    }

    #[func]
    fn set_gaze_target(&mut self, target: Option<Gd<Node3D>>) {
        self.gaze_target_id = target.map(|target| target.instance_id());
    }

    #[func]
    fn set_springs_enabled(&mut self, enabled: bool) {
        if std::mem::replace(&mut self.springs_enabled, enabled) != enabled {
            self.rebind(Self::unbind);
        }
    }

    #[func]
    fn set_bone_map(&mut self, map: Option<Gd<BoneMap>>) {
        self.bone_map = map;
        self.rebind(Self::forget_avatar);
    }
}

/// For the properties that have three modes, of which the first is the default.
pub fn mode_or_default(mode: i32) -> i32 {
    if (0..3).contains(&mode) { mode } else { 0 }
}

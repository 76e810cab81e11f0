//! The methods that scripts call on a player.

use godot::classes::{Animation, Skeleton3D};
use godot::prelude::*;
use odori_motion::humanoid::HumanBone;
use odori_motion::pose::springs::Discontinuity;
use odori_motion::problem::Problem;

use super::binding::Binding;
use super::notices::Mark;
use super::playback::State;
use super::{VmdPlayer, looping_of, transition_of};
use crate::attach::Grip;
use crate::avatar::bones_of;
use crate::convert::{OrNull, is_editor};
use crate::motion::DanceMotion;
use crate::sampler::PoseSampler;
use crate::track::DanceTrack;
use crate::{attach, problems};

#[godot_api(secondary)]
impl VmdPlayer {
    /// Plays on from [member time], or from the start if the motion has ended.
    #[func]
    pub fn play(&mut self) {
        self.start();
    }

    /// Holds the current pose.
    #[func]
    pub fn pause(&mut self) {
        self.go_solo();
        if self.state != State::Stopped {
            self.state = State::Paused;
        }
    }

    /// Shows the first frame and leaves the skeleton to others. In the editor, it puts the rest pose back.
    #[func]
    fn stop(&mut self) {
        if is_editor() {
            return self.end_preview();
        }
        self.restart_mix(None);
        self.seek(0.0);
        self.state = State::Stopped;
        self.binding.iter_mut().for_each(Binding::let_go);
    }

    /// Goes to a time and writes the pose before returning, playing or not. Other tracks move by as much,
    /// transitions end, and no marker fires.
    #[func]
    pub fn seek(&mut self, seconds: f64) {
        self.go_solo();
        self.state = if self.is_playing() { State::Playing } else { State::Paused };
        let time = self.fitted(seconds);
        self.if_mixing(|mix| mix.seek(time));
        self.show_now(time, Discontinuity::Seek);
    }

    /// Lets time pass, and writes the pose and emits the signals before returning. It is meant for
    /// [constant CLOCK_MANUAL], and does nothing unless the player is playing on its own clock.
    #[func(gd_self)]
    pub fn advance(mut this: Gd<Self>, delta: f64) {
        if delta >= 0.0 && delta.is_finite() {
            this.bind_mut().step(delta);
            Self::emit_pending(this);
        }
    }

    /// Changes to another motion over `seconds`, and plays. `mode` is one of the `TRANSITION_*` constants. It
    /// keeps [member loop], so set that afterwards. Asking for the motion that is playing does nothing; to start that
    /// again, [method seek] to 0.
    #[func]
    fn transition_to(&mut self, motion: Option<Gd<DanceMotion>>, seconds: f64, #[opt(default = 0)] mode: i32) {
        self.transition(0, motion, seconds, transition_of(mode));
    }

    /// Like [method transition_to], once what is playing or queued has reached its end, or the end of its lap.
    /// `loop_mode`, one of the `LOOP_*` constants, then replaces [member loop]. A transition to another motion empties the queue.
    #[func]
    fn queue(
        &mut self,
        motion: Option<Gd<DanceMotion>>,
        seconds: f64,
        #[opt(default = 0)] mode: i32,
        #[opt(default = 0)] loop_mode: i32,
    ) {
        self.enqueue(0, motion, seconds, transition_of(mode), looping_of(loop_mode));
    }

    /// The track of this name, which is added over the others if it is new. The player's own motion is on `"main"`.
    /// `null` past 32 tracks.
    #[func]
    fn get_track(&mut self, name: StringName) -> Option<Gd<DanceTrack>> {
        let (id, name) = (self.base().instance_id(), name.to_string());
        self.track_index(&name)?;
        Some(self.mixing().handles.entry(name.clone()).or_insert_with(|| DanceTrack::new(id, name)).clone())
    }

    /// Has [signal marker_reached] emitted each time that `motion` passes `seconds`, on any track. By default that
    /// is the present [member motion], or if there is none the next.
    #[func]
    pub fn add_marker(
        &mut self,
        seconds: f64,
        name: StringName,
        #[opt(default = OrNull::default())] data: OrNull,
        #[opt(default = OrNull::default())] motion: OrNull,
    ) {
        match motion.0.try_to::<Option<Gd<DanceMotion>>>() {
            Ok(motion) => self.mark(seconds, Mark { name, data: data.0, motion: motion.or(self.motion.clone()) }),
            Err(_) => problems::log(&[Problem::error("add_marker", "its last argument must be a DanceMotion")]),
        }
    }

    /// Removes the markers of this name, or with none given all of them.
    #[func]
    fn remove_markers(&mut self, #[opt(default = "")] name: StringName) {
        self.markers.retain(|marker| !name.is_empty() && marker.payload.name != name);
    }

    /// Under [constant ROOT_MOTION_REPORT], how far the motion has travelled in the world since the last call.
    #[func]
    fn take_root_motion(&mut self) -> Vector3 {
        self.mixing.as_mut().map_or(Vector3::ZERO, |mixing| std::mem::take(&mut mixing.travelled))
    }

    /// A node that follows a humanoid bone, for props to be added to. Its axes are the same on any avatar: with the
    /// avatar in a T-pose, +X is its left, +Y up and +Z forward. A hand's grip is in the palm. `null` without the bone.
    #[func(gd_self)]
    pub fn get_grip(mut this: Gd<Self>, bone: StringName) -> Option<Gd<Node3D>> {
        let (bone, avatar) = (HumanBone::from_name(&bone.to_string())?, this.bind_mut().own_avatar()?);
        this.bind_mut().grips.retain(|grip| grip.is_on(&avatar.skeleton));
        if let Some(known) = this.bind().grips.iter().find(|grip| grip.bone == bone) {
            return known.node();
        }
        let grip = Grip::new(&avatar, bone)?;
        this.is_instance_valid().then(|| this.bind_mut().grips.push(grip))?;
        grip.node()
    }

    /// Puts a separately skinned model, such as hair or an outfit, on the avatar. Its bones follow those of the same
    /// name, and its blend shapes likewise. Free it to take it off. False if none of its bones matches.
    #[func(gd_self)]
    pub fn attach_part(mut this: Gd<Self>, part: Gd<Node3D>) -> bool {
        let avatar = this.bind_mut().own_avatar();
        let attached = avatar
            .ok_or("there is no humanoid avatar to put it on".into())
            .and_then(|avatar| attach::part(&avatar, this.instance_id(), &part));
        attached.inspect_err(|cause| problems::log(&[Problem::error(part.get_name().to_string(), cause)])).is_ok()
    }

    /// Whether time is passing, on its own clock or its scene's.
    #[func]
    pub fn is_playing(&self) -> bool {
        matches!(self.state, State::Playing | State::Following { playing: true })
    }

    /// The motion's length in seconds.
    #[func]
    pub fn get_length(&self) -> f64 {
        self.length
    }

    /// The skeleton that it drives, or `null` if the avatar has no humanoid one.
    #[func]
    fn get_skeleton(&mut self) -> Option<Gd<Skeleton3D>> {
        self.own_avatar().map(|avatar| avatar.skeleton)
    }

    /// The skeleton's index of a bone, by its name in [SkeletonProfileHumanoid], or -1.
    #[func]
    fn find_humanoid_bone(&mut self, name: StringName) -> i32 {
        let bone = HumanBone::from_name(&name.to_string());
        bone.and_then(|bone| self.avatar()?.humanoid[bone]).map_or(-1, |index| index as i32)
    }

    /// The motion on this avatar as an [Animation] of its bones and blend shapes, for an [AnimationPlayer] or
    /// [AnimationTree] whose root node is the avatar. It has no springs or ground. `null` without a motion or avatar.
    #[func]
    fn bake_animation(&mut self, #[opt(default = 30.0)] keys_per_second: f64) -> Option<Gd<Animation>> {
        self.bake(keys_per_second)
    }

    /// The motion on this avatar, as something that gives poses as arrays. `null` without a motion or avatar.
    #[func]
    fn create_sampler(&mut self) -> Option<Gd<PoseSampler>> {
        let bones = bones_of(&self.motion.is_some().then(|| self.avatar())??.skeleton);
        Some(PoseSampler::new(self.new_dancer(self.clip())?.solver, bones))
    }

    /// Sets an expression or a blend shape, from 0 to 1, in place of what the motion gives it.
    #[func]
    fn set_expression(&mut self, name: StringName, weight: f32) {
        self.expressions.insert(name.to_string(), weight);
        self.pin(&name.to_string(), Some(weight));
    }

    /// Hands an expression back to the motion.
    #[func]
    fn clear_expression(&mut self, name: StringName) {
        self.expressions.remove(&name.to_string());
        self.pin(&name.to_string(), None);
    }

    /// The weight that an expression shows, after the avatar's own rules for binary and overriding expressions.
    #[func]
    fn get_expression(&mut self, name: StringName) -> f32 {
        self.binding().map_or(0.0, |binding| binding.dancer().face.weight(&name.to_string()))
    }

    /// The avatar's expressions, with presets under their VRM 1.0 names, and then its blend shapes.
    #[func]
    fn get_expression_names(&mut self) -> PackedStringArray {
        self.avatar().into_iter().flat_map(|avatar| avatar.traits().face.names()).map(GString::from).collect()
    }

    /// What keeps the motion from playing in full on this avatar, each as `{severity, path, message}`.
    #[func]
    fn get_problems(&mut self) -> Array<VarDictionary> {
        let of_motion = self.motion.iter().flat_map(|motion| motion.bind().problems().to_vec()).collect::<Vec<_>>();
        problems::to_array(of_motion.iter().chain(&self.problems()))
    }
}

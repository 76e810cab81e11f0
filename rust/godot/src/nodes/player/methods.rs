//! The methods that scripts call on a player. A method that may run a script does not borrow the player meanwhile.

use godot::classes::{Animation, Skeleton3D};
use godot::global::Error;
use godot::prelude::*;
use odori_motion::humanoid::HumanBone;
use odori_motion::playback::{Marker, Playback};
use odori_motion::pose::{BakeOptions, Baker, Evaluator, Recorder};
use odori_motion::problem::Problem;
use odori_motion::runtime::DancerId;

use super::VmdPlayer;
use super::bake::{add_markers, bake};
use crate::assets::avatar::Avatar;
use crate::assets::motion::{DanceMotion, save};
use crate::convert::{OrNull, ToEngine, is_editor};
use crate::nodes::enums;
use crate::nodes::modes::{START_BEGINNING, fade_of, looping_of};
use crate::nodes::sampler::PoseSampler;
use crate::nodes::track::DanceTrack;
use crate::problems;
use crate::server::{self, attachments, avatars, motion_of, players, resource_of};

#[godot_api(secondary)]
impl VmdPlayer {
    /// Plays from [member time], or from the start if the motion has ended.
    #[func(gd_self)]
    pub fn play(this: Gd<Self>) {
        let id = id_of(&this);
        server::call(|server| {
            // The avatar may have been given a skeleton since the last search.
            server.forget_fault(id);
            if let Some(dancer) = server.runtime.dancer_mut(id) {
                dancer.playback.play();
            }
        });
    }

    /// Pauses playback, and holds the current pose.
    #[func(gd_self)]
    fn pause(this: Gd<Self>) {
        players::edit(id_of(&this), |dancer| dancer.playback.pause());
    }

    /// Stops, shows the first frame, and then leaves the skeleton alone. In the editor, it restores the rest pose.
    #[func(gd_self)]
    fn stop(this: Gd<Self>) {
        let id = id_of(&this);
        if is_editor() {
            server::call(|server| server.end_preview(id));
        } else {
            players::edit(id, |dancer| dancer.playback.stop());
        }
    }

    /// Goes to a time and writes the pose before returning, whether or not the player is playing. Other tracks move by
    /// the same amount, transitions end, and no marker fires.
    #[func(gd_self)]
    fn seek(this: Gd<Self>, seconds: f64) {
        players::edit(id_of(&this), |dancer| dancer.playback.seek(seconds));
    }

    /// Advances playback by `delta` seconds, and writes the pose and emits the signals before returning. It is meant
    /// for [constant CLOCK_MANUAL], and does nothing unless the player is playing on its own clock.
    #[func(gd_self)]
    fn advance(this: Gd<Self>, delta: f64) {
        let id = id_of(&this);
        if delta >= 0.0 && delta.is_finite() {
            avatars::prepare(id);
            server::call(|server| server.runtime.step_dancer(id, delta, &mut server.backend));
        }
    }

    /// Changes to another motion over `seconds`, and plays; `null` hands back to the avatar's own animation. `mode` is
    /// a [enum TransitionMode]. `start` is the time in the new motion to begin at, or [constant START_IN_STEP].
    ///
    /// The new motion inherits [member loop], so set that afterwards. Asking for the motion that is already playing
    /// does nothing, unless `start` says that it should be elsewhere.
    #[func(gd_self)]
    fn transition_to(
        this: Gd<Self>,
        motion: Option<Gd<DanceMotion>>,
        seconds: f64,
        #[opt(default = 0)] mode: i32,
        #[opt(default = START_BEGINNING as f64)] start: f64,
    ) {
        let motion = motion.as_ref().map(motion_of);
        players::edit(id_of(&this), |dancer| dancer.playback.transition(0, motion, fade_of(seconds, mode, start)));
    }

    /// Like [method transition_to], but waits until the last motion that is playing or queued has reached its end, or
    /// the end of its current loop. `loop_mode`, one of the `LOOP_*` constants, then replaces [member loop]. A
    /// transition to another motion empties the queue.
    #[func(gd_self)]
    fn queue(
        this: Gd<Self>,
        motion: Option<Gd<DanceMotion>>,
        seconds: f64,
        #[opt(default = 0)] mode: i32,
        #[opt(default = 0)] loop_mode: i32,
        #[opt(default = START_BEGINNING as f64)] start: f64,
    ) {
        let (motion, fade, looping) =
            (motion.as_ref().map(motion_of), fade_of(seconds, mode, start), looping_of(loop_mode));
        players::edit(id_of(&this), |dancer| dancer.playback.queue(0, motion, fade, looping));
    }

    /// Returns the track with this name, and adds it on top of the others if it is new. The player's own motion is on
    /// `"main"`. Returns `null` if that would make more than 32 tracks.
    #[func]
    fn get_track(&mut self, name: StringName) -> Option<Gd<DanceTrack>> {
        let (id, name) = (self.id, name.to_string());
        server::with(|server| server.runtime.dancer_mut(id)?.playback.find_or_add_track(&name))?;
        Some(self.tracks.entry(name.clone()).or_insert_with(|| DanceTrack::new(id, name)).clone())
    }

    /// Adds a marker, so that [signal marker_reached] is emitted each time `motion` passes `seconds`, on any track.
    /// `motion` defaults to the current [member motion], or to the next one if there is none.
    #[func(gd_self)]
    fn add_marker(
        this: Gd<Self>,
        seconds: f64,
        name: StringName,
        #[opt(default = OrNull::default())] data: OrNull,
        #[opt(default = OrNull::default())] motion: OrNull,
    ) {
        let Ok(motion) = motion.0.try_to::<Option<Gd<DanceMotion>>>() else {
            return problems::log(&[Problem::error("add_marker", "its last argument must be a DanceMotion")]);
        };
        let (motion, name, data) =
            (motion.as_ref().map(motion_of), name.to_string().into(), Some(server::hold(data.0)));
        players::edit(id_of(&this), |dancer| dancer.playback.add_marker(Marker { motion, time: seconds, name, data }));
    }

    /// Removes the markers with this name, or all markers if no name is given.
    #[func(gd_self)]
    fn remove_markers(this: Gd<Self>, #[opt(default = "")] name: StringName) {
        players::edit(id_of(&this), |dancer| dancer.playback.remove_markers(&name.to_string()));
    }

    /// Returns how far the motion has travelled in world space since the last call, under
    /// [constant ROOT_MOTION_REPORT].
    #[func(gd_self)]
    fn take_root_motion(this: Gd<Self>) -> Vector3 {
        players::edit(id_of(&this), |dancer| std::mem::take(&mut dancer.travelled.translation)).engine()
    }

    /// Returns how far the motion has turned in world space since the last call, under [constant ROOT_MOTION_REPORT]
    /// with [member root_motion_rotates].
    #[func(gd_self)]
    fn take_root_rotation(this: Gd<Self>) -> Quaternion {
        players::edit(id_of(&this), |dancer| std::mem::take(&mut dancer.travelled.rotation)).engine()
    }

    /// Returns a node that follows a humanoid bone, to which props can be added, or `null` if the avatar lacks the
    /// bone. Its axes are the same on any avatar: in a T-pose, +X is the avatar's left, +Y up and +Z forward. A hand's
    /// grip is in the palm.
    #[func(gd_self)]
    fn get_grip(this: Gd<Self>, bone: StringName) -> Option<Gd<Node3D>> {
        attachments::grip(id_of(&this), HumanBone::from_name(&bone.to_string())?)
    }

    /// Puts a separately skinned model, such as hair or an outfit, on the avatar; free the part to take it off. Its
    /// bones and blend shapes follow the avatar's that have the same names. Returns `false` if it cannot be attached,
    /// as when none of its bones matches.
    #[func(gd_self)]
    fn attach_part(this: Gd<Self>, part: Option<Gd<Node3D>>) -> bool {
        let name = part.as_ref().map_or("attach_part".into(), |part| part.get_name().to_string());
        let attached = match part {
            Some(part) => attachments::attach_part(id_of(&this), part),
            None => Err("the part is null, or has been freed".into()),
        };
        if let Err(cause) = &attached {
            problems::log(&[Problem::error(name, cause)]);
        }
        attached.is_ok()
    }

    /// Returns whether the player is playing, on its own clock or its scene's.
    #[func]
    fn is_playing(&self) -> bool {
        players::read(self.id, |playback| playback.transport.is_playing())
    }

    /// Returns the motion's length in seconds.
    #[func]
    fn get_length(&self) -> f64 {
        players::read(self.id, Playback::length)
    }

    /// Returns the skeleton that the player drives, or `null` if the avatar is neither a humanoid nor an MMD model.
    #[func(gd_self)]
    fn get_skeleton(this: Gd<Self>) -> Option<Gd<Skeleton3D>> {
        avatars::get_for_script(id_of(&this)).map(|avatar| avatar.skeleton)
    }

    /// Returns the skeleton's index of a bone, given its name in [SkeletonProfileHumanoid], or -1 if there is none.
    #[func(gd_self)]
    fn find_humanoid_bone(this: Gd<Self>, name: StringName) -> i32 {
        let bone = HumanBone::from_name(&name.to_string());
        bone.and_then(|bone| avatars::get(id_of(&this))?.bone(bone)).unwrap_or(-1)
    }

    /// Bakes the motion on this avatar into an [Animation] of bones and blend shapes, for an [AnimationPlayer] or
    /// [AnimationTree] whose root node is the avatar. `flags` is a sum of [enum BakeFlags]. Ground is not baked.
    /// Returns `null` without a motion or an avatar.
    #[func(gd_self)]
    fn bake_animation(
        this: Gd<Self>,
        #[opt(default = 30.0)] keys_per_second: f64,
        #[opt(default = 0)] flags: i32,
    ) -> Option<Gd<Animation>> {
        let id = id_of(&this);
        let [has_markers, has_root_motion, has_springs] =
            [enums::BAKE_MARKERS, enums::BAKE_ROOT_MOTION, enums::BAKE_SPRINGS].map(|flag| flags & flag != 0);
        let (avatar, evaluator) = new_evaluator(id, has_root_motion.then_some(true))?;
        let (motion, is_looping, markers) = players::read(id, |playback| {
            Some((playback.motion(0)?.clone(), playback.is_looping(), playback.markers().to_vec()))
        })?;
        let options = BakeOptions { keys_per_second, is_looping, has_root_motion, has_springs };
        let mut animation = bake(&avatar, Baker::new(&avatar.asset, evaluator, &motion.clip, options));
        if has_markers {
            add_markers(&mut animation, &markers, &motion, &avatar.root, &this.upcast());
        }
        Some(animation)
    }

    /// Saves the motion as it plays on this avatar, with its contacts, scales and foot IK, as a `.vmd`, `.vrma` or
    /// `.bvh`. Played on this avatar with [member keep_contacts] off, the file gives the same poses.
    #[func(gd_self)]
    fn save_fitted_motion(this: Gd<Self>, path: GString) -> Error {
        let found = new_evaluator(id_of(&this), Some(false)).filter(|(avatar, _)| avatar.asset.is_humanoid());
        save(&path, |format, path| {
            let recorder = found.and_then(|(avatar, evaluator)| Recorder::new(&avatar.asset, evaluator));
            let lacks = || Problem::error(path, "the player needs a motion and a humanoid avatar to save it for");
            format.write_recorded(recorder.ok_or_else(lacks)?, path)
        })
    }

    /// Returns a [PoseSampler] for the motion on this avatar, or `null` without a motion or an avatar.
    #[func(gd_self)]
    fn create_sampler(this: Gd<Self>) -> Option<Gd<PoseSampler>> {
        let (avatar, evaluator) = new_evaluator(id_of(&this), None)?;
        Some(PoseSampler::new(evaluator, avatar.asset))
    }

    /// Sets the weight of an expression or a blend shape, from 0 to 1, overriding the motion. A morph of a PMX or PMD
    /// takes any weight.
    #[func(gd_self)]
    fn set_expression(this: Gd<Self>, name: StringName, weight: f32) {
        set_expression(&this, &name.to_string(), Some(weight));
    }

    /// Undoes [method set_expression], so that the motion drives the expression again.
    #[func(gd_self)]
    fn clear_expression(this: Gd<Self>, name: StringName) {
        set_expression(&this, &name.to_string(), None);
    }

    /// Returns an expression's final weight, after the avatar's own rules for binary and overriding expressions.
    #[func(gd_self)]
    fn get_expression(this: Gd<Self>, name: StringName) -> f32 {
        let id = id_of(&this);
        avatars::get(id);
        server::with(|server| server.runtime.dancer(id).map_or(0.0, |dancer| dancer.expression(&name.to_string())))
    }

    /// Returns the names of the avatar's expressions, and then of its blend shapes. Presets have their VRM 1.0 names,
    /// and the morphs of a PMX or PMD their own.
    #[func(gd_self)]
    fn get_expression_names(this: Gd<Self>) -> PackedStringArray {
        let avatar = avatars::get(id_of(&this));
        avatar.iter().flat_map(|avatar| avatar.asset.face().names()).map(GString::from).collect()
    }

    /// Returns the problems that keep the motion from playing in full on this avatar, each as
    /// `{severity, path, message}`. Bones and morphs that the avatar lacks are listed with the severity `info`, and are
    /// not logged.
    #[func(gd_self)]
    fn get_problems(this: Gd<Self>) -> Array<VarDictionary> {
        let id = id_of(&this);
        let motion = players::read(id, |playback| resource_of(playback.motion(0)));
        let of_motion = motion.map(|motion| motion.bind().problems().to_vec()).unwrap_or_default();
        problems::to_array(of_motion.iter().chain(&players::problems(id)))
    }
}

fn id_of(player: &Gd<VmdPlayer>) -> DancerId {
    player.bind().id
}

/// `None` without a motion or an avatar.
fn new_evaluator(id: DancerId, in_place: Option<bool>) -> Option<(Avatar, Evaluator)> {
    if players::read(id, |playback| playback.motion(0).is_none()) {
        return None;
    }
    let avatar = avatars::get(id)?;
    Some((
        avatar,
        server::call(|server| server.runtime.dancer(id)?.new_evaluator(&server.runtime.retargeters, in_place))?,
    ))
}

fn set_expression(player: &Gd<VmdPlayer>, name: &str, weight: Option<f32>) {
    let (id, player_name) = (id_of(player), player.get_name());
    avatars::get(id);
    if !players::edit(id, |dancer| dancer.set_expression(name, weight)) {
        let message = format!("the avatar has no expression or blend shape named {name}");
        problems::log_once(&[Problem::warning(player_name.to_string(), message)]);
    }
}

//! `DanceTrack`: a script's handle on one track of a player's mix.

use godot::prelude::*;
use odori_motion::playback::mix::{Mask, Mix, Source, Transition};
use odori_motion::pose::springs::Discontinuity;
use odori_motion::problem::Problem;

use crate::convert::alive;
use crate::motion::DanceMotion;
use crate::player::{VmdPlayer, looping_of, transition_of};
use crate::problems;

/// One of the motions that a [VmdPlayer] mixes. [method VmdPlayer.get_track] gives it.
///
/// ```gdscript
/// var wave := player.get_track("wave")
/// wave.mask = ["RightShoulder"]
/// wave.transition_to(load("res://wave.vrma"), 0.2)
/// wave.queue(null, 0.2)
/// ```
///
/// From the newest track down, each takes its [member weight] of a bone, as far as any is left. If less than all is
/// taken, the weights count in proportion.
#[derive(GodotClass)]
#[class(base = RefCounted, no_init, tool)]
pub struct DanceTrack {
    /// The position in its motion, in seconds. Setting it fires no marker.
    #[var(get, set)]
    time: PhantomVar<f64>,
    /// How fast its motion plays. It does not change how long a transition takes.
    #[var(get, set)]
    speed: PhantomVar<f64>,
    /// From 0 to 1.
    #[var(get, set)]
    weight: PhantomVar<f32>,
    /// The humanoid bones that it moves, each with all that hangs from it. A leading `!` takes one away again, and
    /// `Face`, which hangs from `Head`, stands for the expressions. If empty, the whole body.
    #[var(get, set)]
    mask: PhantomVar<PackedStringArray>,
    /// What its motion does at its end: one of [VmdPlayer]'s `LOOP_*` constants. A transition keeps it.
    #[var(get, set)]
    loop_mode: PhantomVar<i32>,
    player: InstanceId,
    name: String,
}

#[godot_api]
impl DanceTrack {
    /// Like [method VmdPlayer.transition_to]. `null` fades the track out.
    #[func]
    fn transition_to(&self, motion: Option<Gd<DanceMotion>>, seconds: f64, #[opt(default = 0)] mode: i32) {
        self.with_player(|player, track| player.transition(track, motion, seconds, transition_of(mode)));
    }

    /// Like [method VmdPlayer.queue].
    #[func]
    fn queue(
        &self,
        motion: Option<Gd<DanceMotion>>,
        seconds: f64,
        #[opt(default = 0)] mode: i32,
        #[opt(default = 0)] loop_mode: i32,
    ) {
        self.with_player(|player, track| {
            player.enqueue(track, motion, seconds, transition_of(mode), looping_of(loop_mode))
        });
    }

    /// Fades over to a [DanceSync] visitor's head and hands, by their peer id. The avatar keeps its own spot and facing.
    #[func]
    fn transition_to_visitor(&self, peer: i32, seconds: f64) {
        let source = Source::Visitor { peer, in_place: true };
        self.with_player(|player, track| player.transition_to_source(track, source, seconds, Transition::Blend));
    }

    /// What it is playing or fading in, or `null`.
    #[func]
    fn get_motion(&self) -> Option<Gd<DanceMotion>> {
        self.with_player(|player, track| {
            player.mix().and_then(|mixing| mixing.motion_of(mixing.mix.current(track).source).cloned())
        })
    }

    #[func]
    fn get_time(&self) -> f64 {
        self.read(Mix::time_of)
    }

    #[func]
    fn set_time(&self, seconds: f64) {
        self.edit_if(seconds.abs() < 1e9, |mix, track| mix.set_time(track, seconds));
    }

    #[func]
    fn get_speed(&self) -> f64 {
        self.read(Mix::speed_of)
    }

    #[func]
    fn set_speed(&self, speed: f64) {
        self.edit_if(speed.abs() < 1e6, |mix, track| mix.set_speed(track, speed));
    }

    #[func]
    fn get_weight(&self) -> f32 {
        self.read(|mix, track| mix.tracks[track].weight)
    }

    #[func]
    fn set_weight(&self, weight: f32) {
        self.edit_if(!weight.is_nan(), |mix, track| mix.tracks[track].weight = weight.clamp(0.0, 1.0));
    }

    #[func]
    fn get_mask(&self) -> PackedStringArray {
        self.read(|mix, track| mix.tracks[track].mask.names().iter().map(GString::from).collect())
    }

    #[func]
    fn set_mask(&self, names: PackedStringArray) {
        match Mask::parse(&names.as_slice().iter().map(GString::to_string).collect::<Vec<_>>()) {
            Ok(mask) => self.edit_if(true, |mix, track| mix.tracks[track].mask = mask),
            Err(name) => problems::log(&[Problem::error(
                &self.name,
                format!("{name} in its mask is not a humanoid bone's name"),
            )]),
        }
    }

    #[func]
    fn get_loop_mode(&self) -> i32 {
        self.read(|mix, track| mix.current(track).looping as i32)
    }

    #[func]
    fn set_loop_mode(&self, mode: i32) {
        self.edit_if(true, |mix, track| mix.set_looping(track, looping_of(mode)));
    }
}

impl DanceTrack {
    pub fn new(player: InstanceId, name: String) -> Gd<Self> {
        let (time, speed, weight, mask, loop_mode) = Default::default();
        Gd::from_object(Self { time, speed, weight, mask, loop_mode, player, name })
    }

    /// It does nothing once its player is freed.
    fn with_player<T: Default>(&self, act: impl FnOnce(&mut VmdPlayer, usize) -> T) -> T {
        let Some(mut player) = alive::<VmdPlayer>(self.player) else { return T::default() };
        let mut player = player.bind_mut();
        player.track_index(&self.name).map(|track| act(&mut player, track)).unwrap_or_default()
    }

    fn read<T: Default>(&self, read: impl FnOnce(&Mix, usize) -> T) -> T {
        self.with_player(|player, track| player.mix().map(|mixing| read(&mixing.mix, track)).unwrap_or_default())
    }

    fn edit_if(&self, is_sound: bool, edit: impl FnOnce(&mut Mix, usize)) {
        if is_sound {
            self.with_player(|player, track| {
                player.edit_mix(|mix| edit(mix, track));
                player.show_edit(Discontinuity::None);
            });
        }
    }
}

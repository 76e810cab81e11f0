//! `DanceTrack`: a script's handle on one track of a player's mix.

use godot::prelude::*;
use odori_motion::playback::Playback;
use odori_motion::playback::mix::{Fade, Mask, Source, Transition};
use odori_motion::problem::Problem;
use odori_motion::runtime::DancerId;

use super::modes::{START_BEGINNING, fade_of, looping_of};
use crate::assets::motion::DanceMotion;
use crate::problems;
use crate::server::{motion_of, players, resource_of};

/// One track of the motions that a [VmdPlayer] mixes. Get it from [method VmdPlayer.get_track].
///
/// ```gdscript
/// var wave := player.get_track("wave")
/// wave.mask = ["RightShoulder"]
/// wave.transition_to(load("res://wave.vrma"), 0.2)
/// wave.queue(null, 0.2)
/// ```
///
/// The newest track gets its [member weight], and older tracks share what remains: 0.7 over the main track leaves
/// that 0.3. If the weights add up to less than 1, they are scaled up until they do. Where the main
/// track plays nothing, what remains goes to the avatar's own animation.
#[derive(GodotClass)]
#[class(base = RefCounted, no_init, tool)]
pub struct DanceTrack {
    /// The position in the track's motion, in seconds. Setting it fires no marker.
    #[var(get, set)]
    time: PhantomVar<f64>,
    /// How fast the track's motion plays. It does not change how long a transition takes.
    #[var(get, set)]
    speed: PhantomVar<f64>,
    /// The track's blend weight, from 0 to 1.
    #[var(get, set)]
    weight: PhantomVar<f32>,
    /// The humanoid bones that the track moves, each with its descendants; if empty, it moves the whole body. A leading
    /// `!` excludes a bone and its descendants. `Face` stands for the expressions, and counts as a child of `Head`.
    #[var(get, set)]
    mask: PhantomVar<PackedStringArray>,
    /// What the track's motion does at its end: one of [VmdPlayer]'s `LOOP_*` constants. A transition keeps this mode.
    #[var(get, set)]
    loop_mode: PhantomVar<i32>,
    dancer: DancerId,
    name: String,
}

#[godot_api]
impl DanceTrack {
    /// Like [method VmdPlayer.transition_to]. `null` fades the track out.
    #[func]
    fn transition_to(
        &self,
        motion: Option<Gd<DanceMotion>>,
        seconds: f64,
        #[opt(default = 0)] mode: i32,
        #[opt(default = START_BEGINNING as f64)] start: f64,
    ) {
        let motion = motion.as_ref().map(motion_of);
        self.edit(|playback, track| playback.transition(track, motion, fade_of(seconds, mode, start)));
    }

    /// Like [method VmdPlayer.queue].
    #[func]
    fn queue(
        &self,
        motion: Option<Gd<DanceMotion>>,
        seconds: f64,
        #[opt(default = 0)] mode: i32,
        #[opt(default = 0)] loop_mode: i32,
        #[opt(default = START_BEGINNING as f64)] start: f64,
    ) {
        let (motion, fade, looping) =
            (motion.as_ref().map(motion_of), fade_of(seconds, mode, start), looping_of(loop_mode));
        self.edit(|playback, track| playback.queue(track, motion, fade, looping));
    }

    /// Fades to following the head and hands of the [DanceSync] visitor with this peer id. The avatar keeps its own
    /// position and facing.
    #[func]
    fn transition_to_visitor(&self, peer: i32, seconds: f64) {
        let source = Source::Visitor { peer, in_place: true };
        self.edit(|playback, track| {
            playback.transition_to_source(track, source, Fade::new(seconds, Transition::Blend))
        });
    }

    /// Returns the motion that the track is playing or fading in, or `null`.
    #[func]
    fn get_motion(&self) -> Option<Gd<DanceMotion>> {
        self.read(|playback, track| resource_of(playback.motion(track)))
    }

    #[func]
    fn get_time(&self) -> f64 {
        self.read(|playback, track| playback.mix().time_of(track))
    }

    #[func]
    fn set_time(&self, seconds: f64) {
        self.edit(|playback, track| playback.set_track_time(track, seconds));
    }

    #[func]
    fn get_speed(&self) -> f64 {
        self.read(|playback, track| playback.mix().speed_of(track))
    }

    #[func]
    fn set_speed(&self, speed: f64) {
        self.edit(|playback, track| playback.set_track_speed(track, speed));
    }

    #[func]
    fn get_weight(&self) -> f32 {
        self.read(|playback, track| playback.mix().tracks[track].weight)
    }

    #[func]
    fn set_weight(&self, weight: f32) {
        self.edit(|playback, track| playback.set_track_weight(track, weight));
    }

    #[func]
    fn get_mask(&self) -> PackedStringArray {
        self.read(|playback, track| playback.mix().tracks[track].mask.names().iter().map(GString::from).collect())
    }

    #[func]
    fn set_mask(&self, names: PackedStringArray) {
        match Mask::parse(&names.as_slice().iter().map(GString::to_string).collect::<Vec<_>>()) {
            Ok(mask) => self.edit(|playback, track| playback.set_track_mask(track, mask)),
            Err(name) => {
                let message = format!("{name} in its mask is not a humanoid bone's name");
                problems::log(&[Problem::error(&self.name, message)]);
            }
        }
    }

    #[func]
    fn get_loop_mode(&self) -> i32 {
        self.read(|playback, track| playback.mix().current(track).looping as i32)
    }

    #[func]
    fn set_loop_mode(&self, mode: i32) {
        self.edit(|playback, track| playback.set_track_looping(track, looping_of(mode)));
    }
}

// A track does nothing once its player is freed. It is looked up by name, since a host may replace a guest's tracks.
impl DanceTrack {
    pub fn new(dancer: DancerId, name: String) -> Gd<Self> {
        let (time, speed, weight, mask, loop_mode) = Default::default();
        Gd::from_object(Self { time, speed, weight, mask, loop_mode, dancer, name })
    }

    fn read<T: Default>(&self, read: impl FnOnce(&Playback, usize) -> T) -> T {
        players::read(self.dancer, |playback| {
            playback.mix().find_track(&self.name).map(|track| read(playback, track)).unwrap_or_default()
        })
    }

    fn edit(&self, change: impl FnOnce(&mut Playback, usize)) {
        players::edit(self.dancer, |dancer| {
            if let Some(track) = dancer.playback.find_or_add_track(&self.name) {
                change(&mut dancer.playback, track);
            }
        });
    }
}

use std::sync::Arc;

use glam::{Quat, Vec3};
use odori_motion::clip::Clip;
use odori_motion::humanoid::HumanBone::{self, *};
use odori_motion::humanoid::Side;
use odori_motion::mmd::morphs::mirrored_morph;
use odori_motion::playback::mix::{
    ActiveEntry, AfterMove, EventKind, Fade, Looping, Mask, Mix, Move, TimedEvent, Transition,
};
use odori_motion::playback::{Marker, Motion, Playback};
use odori_motion::pose::FACE;
use odori_motion::runtime::DancerId;
use odori_testing::avatar::{Avatar, Posture};
use odori_testing::world::{World, marker, motion, motion_of};
use odori_testing::{clip, clip_of, degrees_between, rotation_key, translation_key};
use proptest::prelude::*;

use crate::support::seeded;

/// A dancer with a few motions, which plays the first.
struct Stage {
    world: World,
    dancer: DancerId,
    motions: Vec<Arc<Motion>>,
}

impl Stage {
    fn new(clips: Vec<Arc<Clip>>, is_looping: bool) -> Self {
        let motions: Vec<_> = (1..).zip(clips).map(|(id, clip)| motion_of(id, clip)).collect();
        let mut world = World::default();
        let dancer = world.add_playing(&motions[0]);
        world.call(dancer, |playback| playback.set_loop(is_looping));
        Self { world, dancer, motions }
    }

    fn call<T>(&mut self, call: impl FnOnce(&mut Playback) -> T) -> T {
        self.world.call(self.dancer, call)
    }

    /// An index past the motions fades the track out.
    fn transition(&mut self, track: usize, index: usize, seconds: f64, mode: Transition) {
        let motion = self.motions.get(index).cloned();
        self.call(|playback| playback.transition(track, motion, Fade::new(seconds, mode)));
    }

    fn active_entries(&self) -> Vec<ActiveEntry> {
        let mut list = Vec::new();
        self.world.playback(self.dancer).mix().active_entries(0.0, &mut list);
        list
    }

    fn advance(&mut self, delta: f64) -> Posture {
        self.world.frame(delta);
        let list = self.active_entries();
        for bone in HumanBone::ALL {
            let total: f32 = list.iter().map(|active| active.weights[bone]).sum();
            assert!((total - 1.0).abs() < 1e-4 && list.iter().all(|active| active.weights[bone] >= 0.0), "{total}");
        }
        self.world.posture(self.dancer)
    }
}

fn advance(mix: &mut Mix, seconds: f64, markers: &[Marker], events: &mut Vec<TimedEvent>) {
    mix.advance(Move { to: mix.now() + seconds, is_forward: true, then: AfterMove::Continues }, markers, events);
}

fn furthest(a: &Posture, b: &Posture) -> f32 {
    a.at.iter().map(|(bone, at)| at.distance(b.at[bone])).fold(0.0, f32::max)
}

/// Seamless loops: a spin, a crouch with a wave, and a pose that faces away.
fn loops() -> Vec<Arc<Clip>> {
    let spin =
        (0..=4).map(|key| rotation_key("全ての親", 15 * key, Quat::from_rotation_y(key as f32 * 90f32.to_radians())));
    let wave = [0.0, 1.5, 0.0]
        .into_iter()
        .zip(0..)
        .map(|(angle, key)| rotation_key("左腕", 20 * key, Quat::from_rotation_z(angle)));
    let away = [rotation_key("全ての親", 30, Quat::from_rotation_y(3.1))];
    vec![clip(spin), clip(wave.chain([translation_key("センター", 0, [1.0, -3.0, 0.0])])), clip(away)]
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn weights_sum_to_one_and_only_a_cut_jumps(
        steps in prop::collection::vec((0..3usize, 0..4usize, 0.3..0.8, 0..7, 0..40), 1..14),
        weight in 0.0f32..1.0,
    ) {
        let mut stage = Stage::new(loops(), true);
        for (name, mask) in [("all", Mask::ALL), ("arm", Mask::parse(&["LeftShoulder"]).unwrap())] {
            stage.call(|playback| {
                let track = playback.find_or_add_track(name).unwrap();
                playback.set_track_weight(track, weight);
                playback.set_track_mask(track, mask);
            });
        }
        let mut last = stage.advance(0.0);
        for (track, id, seconds, mode, frames) in steps {
            let transition = [Transition::Cut, Transition::Freeze, Transition::Freeze].get(mode as usize).copied().unwrap_or_default();
            stage.transition(track, id, seconds, transition);
            for frame in 0..=frames {
                let now = stage.advance(if frame == 0 { 0.0 } else { 1.0 / 120.0 });
                // The fastest hand, half a turn round in 0.3 s on top of the spin, goes about 8 cm a frame.
                let limit = if frame == 0 { 0.002 } else { 0.12 };
                prop_assert!(furthest(&now, &last) < limit || (frame == 0 && transition == Transition::Cut), "{} on frame {frame}", furthest(&now, &last));
                last = now;
            }
        }
    }

    #[test]
    fn markers_are_the_same_whatever_the_frame_lengths(
        frames in prop::collection::vec(1..240u32, 1..60),
        times in prop::collection::vec(0..=8u32, 0..6),
        (looping, speed, direction) in (0..3usize, prop::sample::select(vec![0.5, 1.0, 3.0, -1.0]), prop::sample::select(vec![1.0, -1.0])),
    ) {
        let motions = [motion(1, 1.0), motion(2, 1.0)];
        let of_either = |(&time, motion): (&u32, &Arc<Motion>)| Marker { motion: Some(motion.clone()), ..marker(time as f64 / 8.0, "") };
        let mut markers: Vec<_> = times.iter().zip(motions.iter().cycle()).map(of_either).collect();
        markers.sort_by(|a, b| a.time.total_cmp(&b.time));
        let play = |frames: &[u32]| {
            let [first, second] = [motions[0].source(), motions[1].source()];
            let (mut mix, mut events) = (Mix::new(first, [Looping::None, Looping::Linear, Looping::PingPong][looping], 0.0), Vec::new());
            mix.set_direction(direction);
            mix.set_speed(0, speed);
            mix.restart(0.0);
            let other = mix.find_or_add_track("other").unwrap();
            mix.transition(other, second, Fade::new(0.3, Transition::Blend));
            mix.queue(other, first, Fade::new(0.25, Transition::Freeze), Looping::Linear);
            for &frame in frames {
                advance(&mut mix, frame as f64 / 120.0, &markers, &mut events);
                mix.prune(0);
            }
            events
        };
        let (stepped, at_once) = (play(&frames), play(&[frames.iter().sum()]));
        prop_assert!(stepped.is_sorted_by(|a, b| a.at <= b.at + 1e-5));
        for track in 0..2 {
            let [stepped, at_once] = [&stepped, &at_once].map(|events| events.iter().filter(|event| event.track == track).map(|event| event.kind).collect::<Vec<_>>());
            prop_assert_eq!(stepped, at_once);
        }
    }
}

#[test]
fn each_marker_fires_once_per_pass() {
    let motion = motion(1, 1.0);
    let markers = [0.0, 0.5, 1.0].map(|time| Marker { motion: Some(motion.clone()), ..marker(time, "") });
    let heard = |looping, direction, seconds| {
        let (mut mix, mut events) = (Mix::new(motion.source(), looping, 0.0), Vec::new());
        mix.set_direction(direction);
        mix.restart(0.0);
        advance(&mut mix, seconds, &markers, &mut events);
        let letter = |kind| match kind {
            EventKind::Marker { index, is_forward } => (if is_forward { b"abc" } else { b"ABC" })[index] as char,
            EventKind::Loop => '|',
            _ => '.',
        };
        events.iter().map(|event| letter(event.kind)).collect::<String>()
    };
    assert_eq!(heard(Looping::None, 1.0, 5.0), "abc.");
    assert_eq!(heard(Looping::None, -1.0, 5.0), "CBA.");
    assert_eq!(heard(Looping::Linear, 1.0, 2.2), "abc|abc|a");
    assert_eq!(heard(Looping::Linear, -1.0, 1.5), "CBA|CB");
    assert_eq!(heard(Looping::PingPong, 1.0, 2.5), "abc|BA|b");
}

#[test]
fn an_interrupted_blend_starts_from_the_weights_as_they_are() {
    let mut stage = Stage::new(loops(), true);
    for (id, seconds) in [(1, 0.25), (0, 0.5)] {
        stage.transition(0, id, 1.0, Transition::Blend);
        stage.advance(seconds);
    }
    // Asking for the motion that is playing does nothing.
    stage.transition(0, 0, 1.0, Transition::Cut);
    let shown: Vec<_> = stage.active_entries().iter().map(|active| (active.time(), active.weights[Hips])).collect();
    assert_eq!(shown, [(0.75, 0.875), (0.75, 0.125)], "the first loop is taken up where it was");
}

#[test]
fn tracks_share_each_bone_by_weight_and_mask_and_planted_feet_stay_down() {
    let nod = |angle| rotation_key("頭", 0, Quat::from_rotation_x(angle));
    let mut stage =
        Stage::new(vec![clip([nod(0.0)]), clip([nod(1.0), translation_key("センター", 0, [0.0, -5.0, 0.0])])], false);
    let (other, rest) =
        (stage.call(|playback| playback.find_or_add_track("other")).unwrap(), stage.world.avatar.rest());
    stage.transition(other, 1, 0.0, Transition::Blend);
    for main in [0.3, 1.0] {
        stage.call(|playback| playback.set_track_weight(0, main));
        stage.call(|playback| playback.set_track_weight(other, 0.7));
        let posture = stage.advance(0.0);
        assert!(degrees_between(posture.rotation[Head], Quat::from_rotation_x(0.7)) < 0.01);
        assert!(posture.at[LeftFoot].distance(rest.at[LeftFoot]) < 1e-3 && posture.at[Hips].y < rest.at[Hips].y - 0.2);
    }
    let mask = Mask::parse(&["Spine", "!Face"]).unwrap();
    assert!(mask.has(LeftEye) && !mask.has(FACE) && mask.names() == ["Spine", "!Face"]);
    stage.call(|playback| playback.set_track_weight(other, 1.0));
    stage.call(|playback| playback.set_track_mask(other, mask));
    let posture = stage.advance(0.0);
    assert!(
        degrees_between(posture.rotation[Head], Quat::from_rotation_x(1.0)) < 0.01
            && posture.at[Hips].distance(rest.at[Hips]) < 1e-4
    );
}

#[test]
fn a_mirrored_dance_is_its_mirror_image() {
    let (avatar, dance) = (Avatar::sample(), clip_of(&odori_sample::dance::body().to_bytes()));
    for seconds in [3.3, 10.0, 21.7] {
        let [own, image] = [dance.clone(), Arc::new(dance.mirrored())]
            .map(|clip| avatar.posed(&clip, &Default::default(), &Default::default(), seconds));
        for left in [LeftIndexDistal, LeftLowerLeg, LeftToes, LeftEye] {
            assert!(
                own.at[left].abs_diff_eq(image.at[left.on(Side::Right)] * Vec3::new(-1.0, 1.0, 1.0), 1e-4),
                "{left:?}"
            );
        }
    }
    for pair in [
        ["ウィンク", "ウィンク右"],
        ["ウィンク2", "ウィンク2右"],
        ["blinkLeft", "blinkRight"],
        ["左眉", "右眉"],
        ["あ", "あ"],
    ] {
        assert_eq!(pair.map(mirrored_morph), [pair[1], pair[0]]);
    }
}

use std::sync::Arc;

use glam::{Quat, Vec3};
use odori_motion::clip::Clip;
use odori_motion::humanoid::HumanBone::{self, *};
use odori_motion::humanoid::Side;
use odori_motion::mmd::morphs::mirrored_morph;
use odori_motion::playback::mix::{FACE, Happening, Looping, Marker, Mask, Mix, Source, Transition};
use odori_motion::pose::{Blend, Solver};
use odori_motion::voice::Voice;
use proptest::prelude::*;

use crate::support::avatar::{Avatar, Posture};
use crate::support::{clip, clip_of, degrees_between, seeded, shift, turn};

/// A dancer of a few clips, whose ids are their places in the list.
struct Stage {
    avatar: Avatar,
    clips: Vec<Arc<Clip>>,
    mix: Mix,
    voices: Vec<Voice>,
    blend: Blend,
    finisher: Solver,
}

impl Stage {
    fn new(clips: Vec<Arc<Clip>>, looping: Looping) -> Self {
        let avatar = Avatar::sample();
        let mix = Mix::new(Source::Motion { id: 0, length: clips[0].length() }, looping, 0.0);
        let finisher = avatar.solver(&Arc::default(), &Default::default(), &Default::default());
        Self { blend: Blend::new(Arc::new(avatar.rig())), avatar, clips, mix, voices: Vec::new(), finisher }
    }

    fn source(&self, id: usize) -> Source {
        self.clips.get(id).map_or(Source::Silence, |clip| Source::Motion { id: id as i64, length: clip.length() })
    }

    fn advance(&mut self, delta: f64) -> Posture {
        let mut list = Vec::new();
        self.mix.advance_to::<()>(self.mix.now() + delta, &[], &mut Vec::new());
        self.mix.prune(0);
        self.mix.sound(0.0, &mut list);
        for bone in HumanBone::ALL {
            let total: f32 = list.iter().map(|sounding| sounding.shares[bone]).sum();
            assert!((total - 1.0).abs() < 1e-4 && list.iter().all(|sounding| sounding.shares[bone] >= 0.0), "{total}");
        }
        let mut old = std::mem::take(&mut self.voices);
        for sounding in list {
            let (id, clip) = match sounding.cue.source {
                Source::Motion { id, .. } => (sounding.cue.voice, self.clips[id as usize].clone()),
                _ => (sounding.cue.voice, Arc::default()),
            };
            let solver = || self.avatar.solver(&clip, &Default::default(), &Default::default());
            let known = old.iter().position(|voice| voice.id == id).map(|index| old.remove(index));
            let mut voice = known.unwrap_or_else(|| Voice::of_clip(&sounding.cue, solver(), Default::default()));
            (voice.time, voice.ingredient.shares) = (sounding.cue.place(sounding.phase).1, sounding.shares);
            voice.solve(0.0);
            self.voices.push(voice);
        }
        self.avatar.posture(self.finisher.solve_body(&self.blend.mix(&mut self.voices, delta as f32)))
    }
}

fn furthest(a: &Posture, b: &Posture) -> f32 {
    a.at.iter().map(|(bone, at)| at.distance(b.at[bone])).fold(0.0, f32::max)
}

/// Seamless loops: a spin, a crouch with a wave, and a pose that faces away.
fn loops() -> Vec<Arc<Clip>> {
    let spin = (0..=4).map(|key| turn("全ての親", 15 * key, Quat::from_rotation_y(key as f32 * 90f32.to_radians())));
    let wave =
        [0.0, 1.5, 0.0].into_iter().zip(0..).map(|(angle, key)| turn("左腕", 20 * key, Quat::from_rotation_z(angle)));
    let away = [turn("全ての親", 30, Quat::from_rotation_y(3.1))];
    vec![clip(spin), clip(wave.chain([shift("センター", 0, [1.0, -3.0, 0.0])])), clip(away)]
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn weights_sum_to_one_and_only_a_cut_jumps(
        steps in prop::collection::vec((0..3usize, 0..4usize, 0.3..0.8, 0..7, 0..40), 1..14),
        weight in 0.0f32..1.0,
    ) {
        let mut stage = Stage::new(loops(), Looping::Linear);
        for (name, mask) in [("all", Mask::ALL), ("arm", Mask::parse(&["LeftShoulder"]).unwrap())] {
            let track = stage.mix.track_named(name).unwrap();
            (stage.mix.tracks[track].weight, stage.mix.tracks[track].mask) = (weight, mask);
        }
        let mut last = stage.advance(0.0);
        for (track, id, seconds, mode, frames) in steps {
            let transition = [Transition::Cut, Transition::Freeze, Transition::Freeze].get(mode as usize).copied().unwrap_or_default();
            stage.mix.transition(track, stage.source(id), seconds, transition);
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
        let mut markers: Vec<_> = times.iter().zip(0..).map(|(&time, index)| Marker { motion: index % 2, time: time as f64 / 8.0, payload: () }).collect();
        markers.sort_by(|a, b| a.time.total_cmp(&b.time));
        let play = |frames: &[u32]| {
            let [first, second] = [0, 1].map(|id| Source::Motion { id, length: 1.0 });
            let (mut mix, mut events) = (Mix::new(first, [Looping::None, Looping::Linear, Looping::PingPong][looping], 0.0), Vec::new());
            mix.steer(direction);
            mix.set_speed(0, speed);
            mix.restart(0.0);
            let other = mix.track_named("other").unwrap();
            mix.transition(other, second, 0.3, Transition::Blend);
            mix.queue(other, first, 0.25, Transition::Freeze, Looping::Linear);
            for &frame in frames {
                mix.advance_to(mix.now() + frame as f64 / 120.0, &markers, &mut events);
                mix.prune(0);
            }
            events
        };
        let (stepped, at_once) = (play(&frames), play(&[frames.iter().sum()]));
        prop_assert!(stepped.is_sorted_by(|a, b| a.at <= b.at + 1e-5));
        for track in 0..2 {
            let [stepped, at_once] = [&stepped, &at_once].map(|events| events.iter().filter(|event| event.track == track).map(|event| event.what).collect::<Vec<_>>());
            prop_assert_eq!(stepped, at_once);
        }
    }
}

#[test]
fn each_marker_fires_once_per_pass() {
    let markers = [0.0, 0.5, 1.0].map(|time| Marker { motion: 0, time, payload: () });
    let heard = |looping, direction, seconds| {
        let (mut mix, mut events) = (Mix::new(Source::Motion { id: 0, length: 1.0 }, looping, 0.0), Vec::new());
        mix.steer(direction);
        mix.restart(0.0);
        mix.advance_to(seconds, &markers, &mut events);
        let letter = |what| match what {
            Happening::Marker { index, is_forward } => (if is_forward { b"abc" } else { b"ABC" })[index] as char,
            Happening::Loop => '|',
            _ => '.',
        };
        events.iter().map(|event| letter(event.what)).collect::<String>()
    };
    assert_eq!(heard(Looping::None, 1.0, 5.0), "abc.");
    assert_eq!(heard(Looping::None, -1.0, 5.0), "CBA.");
    assert_eq!(heard(Looping::Linear, 1.0, 2.2), "abc|abc|a");
    assert_eq!(heard(Looping::Linear, -1.0, 1.5), "CBA|CB");
    assert_eq!(heard(Looping::PingPong, 1.0, 2.5), "abc|BA|b");
}

#[test]
fn an_interrupted_blend_starts_from_the_weights_as_they_are() {
    let mut stage = Stage::new(loops(), Looping::Linear);
    for (id, seconds) in [(1, 0.25), (0, 0.5)] {
        assert!(stage.mix.transition(0, stage.source(id), 1.0, Transition::Blend));
        stage.advance(seconds);
    }
    assert!(!stage.mix.transition(0, stage.source(0), 1.0, Transition::Cut));
    let heard: Vec<_> = stage.voices.iter().map(|voice| (voice.time, voice.ingredient.shares[Hips])).collect();
    assert_eq!(heard, [(0.75, 0.875), (0.75, 0.125)], "the first loop is taken up where it was");
}

#[test]
fn tracks_share_each_bone_by_weight_and_mask_and_planted_feet_stay_down() {
    let nod = |angle| turn("頭", 0, Quat::from_rotation_x(angle));
    let mut stage =
        Stage::new(vec![clip([nod(0.0)]), clip([nod(1.0), shift("センター", 0, [0.0, -5.0, 0.0])])], Looping::None);
    let (other, rest) = (stage.mix.track_named("other").unwrap(), stage.avatar.rest());
    stage.mix.transition(other, stage.source(1), 0.0, Transition::Blend);
    for main in [0.3, 1.0] {
        (stage.mix.tracks[0].weight, stage.mix.tracks[other].weight) = (main, 0.7);
        let posture = stage.advance(0.0);
        assert!(degrees_between(posture.turn[Head], Quat::from_rotation_x(0.7)) < 0.01);
        assert!(posture.at[LeftFoot].distance(rest.at[LeftFoot]) < 1e-3 && posture.at[Hips].y < rest.at[Hips].y - 0.2);
    }
    let mask = Mask::parse(&["Spine", "!Face"]).unwrap();
    assert!(mask.has(LeftEye) && !mask.has(FACE) && mask.names() == ["Spine", "!Face"]);
    (stage.mix.tracks[other].weight, stage.mix.tracks[other].mask) = (1.0, mask);
    let posture = stage.advance(0.0);
    assert!(
        degrees_between(posture.turn[Head], Quat::from_rotation_x(1.0)) < 0.01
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

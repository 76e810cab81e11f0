use std::sync::Arc;

use odori_motion::avatar::{AvatarAsset, AvatarDescription, BlendShape};
use odori_motion::pose::{Evaluator, Fitting, Retargeters};
use odori_sample::vmd::{MorphKey, Vmd};
use odori_testing::avatar::Avatar;
use odori_testing::clip_of;

/// An evaluator of an avatar whose only shape is a blink, and a motion that holds one morph.
fn holding(morph: &str, weight: f32) -> Evaluator {
    let description = AvatarDescription {
        meshes: vec!["face".into()],
        blend_shapes: vec![BlendShape { name: "vrc.blink".into(), mesh: 0, index: 0 }],
        ..Avatar::sample().description()
    };
    let asset = Arc::new(AvatarAsset::new(description.into()).unwrap());
    let retargeter = Retargeters::default().get(&asset, Fitting::default());
    let mut evaluator = Evaluator::new(&asset, retargeter);
    let morphs = vec![MorphKey { name: morph.into(), frame: 0, weight }];
    evaluator.add_clip(0, &clip_of(&Vmd { morphs, ..Vmd::default() }.to_bytes()), None);
    evaluator.input.auto_blink = true;
    evaluator
}

fn closure(evaluator: &mut Evaluator, frame: u32) -> f32 {
    evaluator.input.clock = f64::from(frame) / 30.0;
    evaluator.evaluate(None);
    evaluator.face.weight("blink")
}

fn a_minute_of(evaluator: &mut Evaluator) -> Vec<f32> {
    (0..1800).map(|frame| closure(evaluator, frame)).collect()
}

#[test]
fn blinks_are_brief_irregular_and_a_function_of_time() {
    let mut evaluator = holding("あ", 1.0);
    let minute = a_minute_of(&mut evaluator);
    let shut: Vec<_> = (1..minute.len()).filter(|&frame| minute[frame] == 1.0 && minute[frame - 1] < 1.0).collect();
    assert!((15..=18).contains(&shut.len()), "{shut:?}");
    let gaps = || shut.windows(2).map(|pair| pair[1] - pair[0]);
    assert!(gaps().min().unwrap() > 15 && gaps().max().unwrap() > gaps().min().unwrap() + 45, "{shut:?}");
    assert!(minute.iter().filter(|&&weight| weight > 0.0).count() < 130);
    for frame in (0..1800).rev() {
        assert_eq!(closure(&mut evaluator, frame), minute[frame as usize]);
    }
}

#[test]
fn only_a_motion_without_blinks_gets_them() {
    assert!(a_minute_of(&mut holding("まばたき", 0.25)).iter().all(|&weight| weight == 0.25));
    assert!(a_minute_of(&mut holding("じと目", 1.0)).contains(&1.0), "narrowed eyes still blink");
    let mut turned_off = holding("あ", 1.0);
    turned_off.input.auto_blink = false;
    assert!(a_minute_of(&mut turned_off).iter().all(|&weight| weight == 0.0));
}

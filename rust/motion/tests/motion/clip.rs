use glam::Quat;
use odori_motion::clip::{Clip, Sampler};
use odori_sample::vmd::{PropertyKey, Vmd};
use odori_testing::{clip, clip_of, degrees_between, rotation_key};

fn rotation_at(clip: &Clip, name: &str, frame: f32) -> Option<Quat> {
    let bone = clip.bones().iter().find(|bone| bone.name == name)?;
    let mut sampler = Sampler::new(&[Some(&bone.track)]);
    sampler.seek(frame);
    Some(sampler.rotation(0usize))
}

fn swing(name: &str, radians: f32) -> [odori_sample::vmd::BoneKey; 2] {
    [rotation_key(name, 0, Quat::IDENTITY), rotation_key(name, 10, Quat::from_rotation_z(radians))]
}

fn assert_swings(clip: &Clip, name: &str, radians: f32) {
    let halfway = rotation_at(clip, name, 5.0).unwrap_or_else(|| panic!("{name} has no track"));
    assert!(degrees_between(halfway, Quat::from_rotation_z(0.5 * radians)) < 0.01, "{name}");
}

#[test]
fn every_bone_keeps_its_keys_under_the_files_own_name() {
    let motion = clip([swing("左髪１", 1.0), swing("head", 0.4), swing("頭", 0.2)].concat());
    for (name, radians) in [("左髪１", 1.0), ("head", 0.4), ("頭", 0.2)] {
        assert_swings(&motion, name, radians);
    }
    assert_eq!(motion.moving_bones(|_| true), ["頭", "左髪１"]);
}

#[test]
fn mirroring_and_merging_carry_the_other_bones_along() {
    let mut motion = clip([swing("左髪１", 1.0), swing("tail", 0.6), swing("head", 0.4)].concat()).mirrored();
    assert_swings(&motion, "右髪１", -1.0);
    motion.overlay(&clip([swing("右髪1", 0.3), swing("頭", 0.1)].concat()), "later.vmd");
    assert_eq!(motion.bones().len(), 3);
    for (name, radians) in [("右髪1", 0.3), ("tail", -0.6), ("頭", 0.1)] {
        assert_swings(&motion, name, radians);
    }
}

#[test]
fn the_switch_of_any_ik_bone_is_kept() {
    let properties = vec![PropertyKey { frame: 3, visible: true, ik_switches: vec![("ﾈｸﾀｲIK".into(), false)] }];
    let motion = clip_of(&Vmd { properties, ..Vmd::default() }.to_bytes());
    assert_eq!((motion.switches[0].name.as_str(), motion.switches[0].track.step(4.0)), ("ﾈｸﾀｲIK", Some(&false)));
}

use odori_sample::vmd::{BoneKey, Vmd};
use odori_sample::{dance, music};

const FRAMES_PER_BEAT: u32 = (1800.0 / music::BPM) as u32;
const LAST_FRAME: u32 = music::BEATS as u32 * FRAMES_PER_BEAT;

fn track<'a>(vmd: &'a Vmd, bone: &str) -> Vec<&'a BoneKey> {
    vmd.bones.iter().filter(|key| key.name == bone).collect()
}

fn weight(vmd: &Vmd, morph: &str, frame: u32) -> f32 {
    let mut keys = vmd.morphs.iter().filter(|key| key.name == morph);
    let before = keys.clone().rfind(|key| key.frame <= frame).unwrap();
    keys.find(|key| key.frame > frame).map_or(before.weight, |after| {
        let fraction = (frame - before.frame) as f32 / (after.frame - before.frame) as f32;
        before.weight + (after.weight - before.weight) * fraction
    })
}

#[test]
fn planted_feet_hold_still_and_land_on_quavers() {
    let vmd = dance::body();
    for foot in ["左足ＩＫ", "右足ＩＫ"] {
        let mut landings = 0;
        for pair in track(&vmd, foot).windows(2).filter(|pair| pair[1].offset[1] == 0.0) {
            let (from, to) = (pair[0], pair[1]);
            if from.offset[1] == 0.0 {
                assert_eq!((from.offset, from.rotation), (to.offset, to.rotation), "{foot} at {}", to.frame);
            } else {
                landings += 1;
                assert!(to.frame * 2 % FRAMES_PER_BEAT <= 1, "{foot} at {}", to.frame);
            }
        }
        assert!(landings > 20);
    }
}

#[test]
fn the_dance_stays_near_its_origin_and_ends_with_the_music() {
    let vmd = dance::body();
    assert!(vmd.bones.iter().all(|key| key.offset[0].hypot(key.offset[2]) * 0.08 < 0.8));
    assert_eq!(vmd.bones.iter().map(|key| key.frame).max(), Some(LAST_FRAME));
    assert_eq!(dance::camera().cameras.last().unwrap().frame, LAST_FRAME);
    let stereo_frames = (music::wav().len() as u32 - 44) / 4;
    assert_eq!(stereo_frames * 30 / 44_100, LAST_FRAME);
}

#[test]
fn morphs_never_add_up_past_a_shut_eye_or_an_open_mouth() {
    let vmd = dance::body();
    for frame in 0..LAST_FRAME {
        let sum = |morphs: &[&str]| morphs.iter().map(|morph| weight(&vmd, morph, frame)).sum::<f32>();
        assert!(sum(&["まばたき", "笑い", "ウィンク", "ウィンク右"]) <= 1.001, "eyes at {frame}");
        assert!(sum(&["あ", "い", "う", "え", "お"]) <= 1.001, "mouth at {frame}");
    }
}

#[test]
fn the_camera_cuts_on_bars() {
    let keys = dance::camera().cameras;
    let cuts: Vec<_> = keys.windows(2).filter(|pair| pair[1].frame == pair[0].frame + 1).collect();
    assert!(cuts.len() >= 3);
    assert!(cuts.iter().all(|pair| pair[1].frame % (4 * FRAMES_PER_BEAT) == 0));
}

#[test]
fn the_music_sounds_in_every_second_and_never_clips() {
    let wav = music::wav();
    let levels: Vec<_> =
        wav[44..].chunks(2).map(|pair| i16::from_le_bytes([pair[0], pair[1]]).unsigned_abs()).collect();
    for second in levels.chunks(2 * 44_100) {
        assert!((1_000..32_000).contains(second.iter().max().unwrap()));
    }
}

use odori_motion::playback::SceneClock;
use odori_motion::playback::mix::{Fade, Looping, Transition};
use odori_motion::pose::ground::Reach;
use odori_motion::runtime::{Dancer, GroundSettings, RootMotionMode};
use odori_testing::world::{World, marker, motion, sample_dance};

fn assert_frames_allocate_nothing(count: usize, set_up: fn(&mut Dancer)) {
    for is_under_scene in [false, true] {
        let (mut world, dance) = (World::default(), sample_dance());
        let dancers: Vec<_> = (0..count).map(|_| world.add_playing(&dance)).collect();
        if is_under_scene {
            let scene = world.add_scene(&dancers);
            world.call_scene(scene, SceneClock::play);
        }
        for &id in &dancers {
            world.engine.avatar(id).discards_poses = true;
            world.edit(id, set_up);
        }
        world.run_for(1.0);
        assert_eq!(
            allocation_counter::measure(|| world.run_for(3.0)).count_total,
            0,
            "under a scene: {is_under_scene}"
        );
    }
}

#[test]
fn a_frame_of_one_clip_allocates_nothing() {
    assert_frames_allocate_nothing(1, |dancer| dancer.playback.add_marker(marker(2.0, "beat")));
}

#[test]
fn a_frame_of_a_crowd_allocates_nothing() {
    assert_frames_allocate_nothing(30, |_| {});
    assert_frames_allocate_nothing(30, |dancer| dancer.settings.may_share_skeleton = true);
}

#[test]
fn a_frame_of_a_mix_with_ground_and_root_motion_allocates_nothing() {
    assert_frames_allocate_nothing(2, |dancer| {
        dancer.settings.ground =
            Some(GroundSettings { reach: Reach::default(), collision_mask: 1, has_overlay: false });
        dancer.settings.root_motion = RootMotionMode::Move;
        let track = dancer.playback.find_or_add_track("wave").unwrap();
        dancer.playback.transition(0, Some(motion(1, 20.0)), Fade::new(3.0, Transition::Blend));
        dancer.playback.transition(track, Some(motion(2, 0.7)), Fade::new(2.0, Transition::Blend));
        dancer.playback.set_track_looping(track, Looping::Linear);
        dancer.playback.set_track_weight(track, 0.5);
    });
}

use glam::{Affine3A, Vec2, Vec3};
use odori_motion::avatar::{AvatarAsset, AvatarDescription, Material};
use odori_motion::humanoid::HumanBone::Hips;
use odori_motion::runtime::{DancerId, View};
use odori_testing::avatar::Avatar;
use odori_testing::world::{FRAME, World, marker, motion};

/// The camera is at the origin and looks along −Z.
fn dancer_at(z: f32) -> (World, DancerId) {
    let mut world = World::default();
    world.view = Some(View::new(0, Affine3A::IDENTITY, Vec2::new(1280.0, 720.0), 0.7));
    let dancer = world.add_playing(&motion(1, 60.0));
    world.engine.avatar(dancer).transform = Affine3A::from_translation(Vec3::Z * z);
    world.frame(FRAME);
    (world, dancer)
}

fn poses_in_a_second(world: &mut World, dancer: DancerId) -> u32 {
    let before = world.engine.avatar(dancer).writes;
    world.run_for(1.0);
    world.engine.avatar(dancer).writes - before
}

#[test]
fn a_dancer_is_posed_less_often_the_smaller_it_is() {
    for (z, poses, is_coarse) in [(-5.0, 60, false), (-25.0, 30, false), (-80.0, 15, true), (50.0, 2, true)] {
        let (mut world, dancer) = dancer_at(z);
        assert_eq!(poses_in_a_second(&mut world, dancer), poses, "at {z} m");
        assert_eq!(world.engine.avatar(dancer).is_coarse, is_coarse, "at {z} m");
    }
    let (mut world, dancer) = dancer_at(-5.0);
    world.engine.avatar(dancer).is_hidden = true;
    assert_eq!(poses_in_a_second(&mut world, dancer), 2);
}

#[test]
fn detail_is_full_only_while_something_needs_it() {
    let needs: [fn(&mut World, DancerId, bool); 4] = [
        |world, dancer, is_on| world.engine.avatar(dancer).has_foot_listeners = is_on,
        |world, dancer, is_on| world.edit(dancer, |dancer| dancer.surroundings.has_attachments = is_on),
        |world, dancer, is_on| world.edit(dancer, |dancer| dancer.surroundings.viewport = is_on.into()),
        |world, dancer, is_on| world.edit(dancer, |dancer| dancer.settings.lod_bias = f32::from(!is_on)),
    ];
    for (index, need) in needs.into_iter().enumerate() {
        let (mut world, dancer) = dancer_at(50.0);
        for (is_on, poses) in [(true, 60), (false, 2)] {
            need(&mut world, dancer, is_on);
            assert_eq!(poses_in_a_second(&mut world, dancer), poses, "need {index}");
        }
    }
    let (mut world, dancer) = dancer_at(50.0);
    let token = world.edit(dancer, |dancer| dancer.keep_full_detail());
    assert_eq!(poses_in_a_second(&mut world, dancer), 60);
    drop(token);
    assert_eq!(poses_in_a_second(&mut world, dancer), 2);
}

#[test]
fn an_unseen_dancer_is_exact_at_a_marker_and_when_it_pauses() {
    let (mut unseen, far) = dancer_at(50.0);
    let (mut seen, near) = dancer_at(-5.0);
    unseen.call(far, |playback| playback.add_marker(marker(0.21, "beat")));
    for world in [&mut unseen, &mut seen] {
        world.run_for(0.2);
    }
    assert_eq!(unseen.take_playback_events(far), ["beat"]);
    assert_eq!(unseen.posture(far).at[Hips], seen.posture(near).at[Hips]);
    for (world, dancer) in [(&mut unseen, far), (&mut seen, near)] {
        world.run_for(0.1);
        world.call(dancer, |playback| playback.pause());
        world.frame(FRAME);
    }
    assert_eq!(unseen.posture(far).at[Hips], seen.posture(near).at[Hips]);
}

#[test]
fn outlines_go_on_a_small_dancer_even_while_it_is_paused() {
    let (mut world, dancer) = dancer_at(-1.0);
    let outlined = Material { has_outline: true, ..Material::default() };
    let description = AvatarDescription { materials: vec![outlined], ..Avatar::sample().description() };
    world.edit(dancer, |dancer| dancer.set_avatar(Some(AvatarAsset::new(description.into()).unwrap().into())));
    world.call(dancer, |playback| playback.pause());
    // At 6.5 m the dancer is between the two heights, and stays as it was.
    for (metres, bias, are_hidden) in [
        (3.0, 1.0, false),
        (6.5, 1.0, false),
        (9.0, 1.0, true),
        (6.5, 1.0, true),
        (3.0, 1.0, false),
        (3.0, 4.0, true),
        (90.0, 0.0, false),
    ] {
        world.engine.avatar(dancer).transform = Affine3A::from_translation(Vec3::NEG_Z * metres);
        world.edit(dancer, |dancer| dancer.settings.lod_bias = bias);
        world.frame(FRAME);
        assert_eq!(world.engine.avatar(dancer).are_outlines_hidden, are_hidden, "at {metres} m with a bias of {bias}");
    }
    for has_outlines in [false, true] {
        world.edit(dancer, |dancer| dancer.settings.has_outlines = has_outlines);
        world.frame(FRAME);
        assert_eq!(world.engine.avatar(dancer).are_outlines_hidden, !has_outlines);
    }
}

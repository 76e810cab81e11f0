use glam::{Affine3A, Quat, Vec3};
use odori_motion::clip::{CameraPose, camera_at};
use odori_motion::humanoid::HumanBone::*;
use odori_motion::runtime::{DancerId, RootMotionMode};
use odori_sample::vmd::Vmd;
use odori_testing::skin::{Physique, SkinnedAvatar};
use odori_testing::world::{World, motion_of};
use odori_testing::{clip_of, rotation_key, translation_key};
use proptest::prelude::*;

use crate::support::{corpus, physiques, seeded, stock};

/// A point's height in the picture: -0.5 at its bottom and 0.5 at its top.
fn height_on_screen(shot: &CameraPose, point: Vec3) -> f32 {
    let seen = shot.rotation.conjugate() * (point - shot.position);
    seen.y / shot.size.unwrap_or(-2.0 * seen.z * (0.5 * shot.fov_degrees.to_radians()).tan())
}

fn level_shot(height: f32, distance: f32) -> CameraPose {
    CameraPose { position: Vec3::new(0.0, height, distance), rotation: Quat::IDENTITY, fov_degrees: 30.0, size: None }
}

fn dancer(body: &SkinnedAvatar, vmd: &[u8]) -> (World, DancerId) {
    let mut world = World::default();
    (world.asset, world.avatar) = (body.avatar.asset(), body.avatar.clone());
    let id = world.add_playing(&motion_of(1, clip_of(vmd)));
    (world, id)
}

/// The shot that is fitted to a dancer at rest.
fn fitted(body: &SkinnedAvatar, shot: CameraPose, placement: Affine3A) -> CameraPose {
    let (mut world, id) = dancer(body, &Vmd::default().to_bytes());
    world.runtime.subjects(id).unwrap().fit(shot, placement)
}

/// The 90th percentile of how far the eyes are from the stock model's height on screen, in picture heights: with a
/// fitted camera, and with one that is scaled by the legs.
fn eye_errors(body: &SkinnedAvatar, dance: &[u8], camera: &[u8]) -> [f32; 2] {
    let ((mut world, id), mut stock, camera) = (dancer(body, dance), stock::perform(dance), clip_of(camera));
    let mut errors = [Vec::new(), Vec::new()];
    for frame in (0..(30.0 * camera.length()) as u16).step_by(3) {
        let time = f64::from(frame) / 30.0;
        world.call(id, |playback| playback.seek(time));
        stock.go_to(frame.into(), false);
        let (shot, at) = (camera_at(&camera, time, 1.0).unwrap(), world.posture(id).at);
        let wanted = height_on_screen(&shot, stock.bone("左目").0.midpoint(stock.bone("右目").0));
        let scaled = camera_at(&camera, time, body.leg / (9.42 * 0.08)).unwrap();
        let shots = [world.runtime.subjects(id).unwrap().fit(shot, Affine3A::IDENTITY), scaled];
        for (errors, shot) in errors.iter_mut().zip(shots) {
            errors.push((height_on_screen(&shot, at[LeftEye].midpoint(at[RightEye])) - wanted).abs());
        }
    }
    errors.map(|mut errors| {
        errors.sort_by(f32::total_cmp);
        errors[errors.len() * 9 / 10]
    })
}

proptest! {
    #![proptest_config(seeded(10))]

    #[test]
    fn the_eyes_are_where_the_sources_were(physique in physiques()) {
        let [dance, camera] = [odori_sample::dance::body(), odori_sample::dance::camera()].map(|vmd| vmd.to_bytes());
        let [error, _] = eye_errors(&physique.build(), &dance, &camera);
        prop_assert!(error < 0.03, "{error}");
    }

    #[test]
    fn a_full_shot_keeps_head_and_feet_and_a_close_up_the_size_of_the_head(physique in physiques(), is_flat: bool) {
        let body = physique.build();
        let head = body.solids[0];
        let [chin, crown] = [-1.0, 1.0].map(|sign| head.center + Vec3::Y * sign * head.radii);
        let shot = |height, distance: f32| CameraPose { size: is_flat.then_some(0.536 * distance), ..level_shot(height, distance) };

        let full = fitted(&body, shot(0.82, 3.3), Affine3A::IDENTITY);
        let [top, bottom] = [crown, Vec3::ZERO].map(|point| height_on_screen(&full, point));
        prop_assert!(top < 0.5 && bottom > -0.5 && top - bottom > 0.3, "{bottom} to {top}");

        // The stock model's head is 28 cm tall, which is 0.66 of this picture.
        let close = fitted(&body, shot(1.45, 0.82), Affine3A::IDENTITY);
        let [top, bottom] = [crown, chin].map(|point| height_on_screen(&close, point));
        prop_assert!(top < 0.5 && (0.4..0.7).contains(&(top - bottom)), "{bottom} to {top}");
    }
}

#[test]
fn a_shot_of_the_feet_keeps_the_feet_and_a_low_camera_stays_over_the_floor() {
    let child = Physique::between_child_and_giant(0.0).build();
    let feet = level_shot(0.15, 1.2);
    let heights = [feet, fitted(&child, feet, Affine3A::IDENTITY)].map(|shot| height_on_screen(&shot, Vec3::ZERO));
    assert!((heights[0] - heights[1]).abs() < 0.02, "{heights:?}");

    let from_below = CameraPose { rotation: Quat::from_rotation_x(0.55), ..level_shot(0.05, 1.3) };
    let (shot, rest) = (fitted(&child, from_below, Affine3A::IDENTITY), child.avatar.rest().at);
    let wanted = height_on_screen(&from_below, stock::joints()[LeftEye]);
    assert!(shot.position.y > 0.0 && (height_on_screen(&shot, rest[LeftEye]) - wanted).abs() < 0.03, "{shot:?}");
}

#[test]
fn a_dancer_that_is_moved_turned_and_scaled_is_framed_where_it_stands() {
    let body = Physique::between_child_and_giant(0.2).build();
    let stand = Affine3A::from_rotation_translation(Quat::from_rotation_y(0.3), Vec3::new(0.1, 0.2, -0.5));
    let (placement, shot) = (stand * Affine3A::from_scale(Vec3::splat(3.0)), level_shot(1.5, 1.0));
    let eyes = placement.transform_point3(body.avatar.rest().at[LeftEye].with_x(0.0));
    let wanted = height_on_screen(&shot, stand.transform_point3(stock::joints()[LeftEye].with_x(0.0)));
    assert!((height_on_screen(&fitted(&body, shot, placement), eyes) - wanted).abs() < 0.01);
}

#[test]
#[ignore = "needs the corpus"]
fn a_real_dance_camera_keeps_the_eyes_within_a_twentieth_of_the_picture() {
    let read = |name| std::fs::read(corpus(&format!("vmd/{name}.vmd"))).unwrap();
    for dance in ["dance_galaxias", "dance_magic_of_xyz"] {
        for share in [0.0, 1.0] {
            let body = Physique::between_child_and_giant(share).build();
            let [fitted, scaled] = eye_errors(&body, &read(dance), &read("camera_dance_cuts"));
            println!("{dance}, body {share}: eyes off by {fitted:.3} of the picture, against {scaled:.3}");
            assert!(fitted < 0.05 && scaled > 0.05);
        }
    }
}

#[test]
fn a_still_camera_does_not_zoom_with_each_bow() {
    let bow = |beat: u32| rotation_key("上半身", 15 * beat, Quat::from_rotation_x(0.9 * (beat % 2) as f32));
    let vmd = Vmd { bones: (0..20).map(bow).collect(), ..Vmd::default() }.to_bytes();
    let (mut world, id) = dancer(&Physique::between_child_and_giant(0.0).build(), &vmd);
    let mut distance = |frame: u32| {
        world.call(id, |playback| playback.seek(f64::from(frame) / 30.0));
        world.runtime.subjects(id).unwrap().fit(level_shot(0.8, 3.6), Affine3A::IDENTITY).position.z
    };
    let distances: Vec<_> = (90..200).map(&mut distance).collect();
    let spread = distances.iter().map(|distance| (distance / distances[0] - 1.0).abs()).fold(0.0, f32::max);
    assert!(spread < 0.1, "{spread}");
}

#[test]
fn root_motion_does_not_change_the_shot() {
    let vmd = Vmd {
        bones: vec![translation_key("全ての親", 0, [0.0; 3]), translation_key("全ての親", 90, [8.0, 0.0, 12.0])],
        ..Vmd::default()
    };
    let [fixed, moved] = [RootMotionMode::Off, RootMotionMode::Move].map(|mode| {
        let (mut world, id) = dancer(&Physique::between_child_and_giant(0.0).build(), &vmd.to_bytes());
        world.edit(id, |dancer| dancer.settings.root_motion = mode);
        world.run_for(2.0);
        world.runtime.subjects(id).unwrap().fit(level_shot(1.2, 3.0), world.engine.avatar(id).transform).position
    });
    assert!(fixed.distance(moved) < 0.002, "{fixed} against {moved}");
}

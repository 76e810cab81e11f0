//! The automatic camera, on dancers that walk about by a formula.

use glam::{Vec2, Vec3A};
use odori_motion::clip::CameraPose;
use odori_motion::pose::automatic_camera::{self, Beat, Performer};

fn shot(time: f64, beat: Beat, performers: &[Performer], aspect: f32) -> CameraPose {
    automatic_camera::shot(time, beat, performers, aspect, &|_, _| f32::INFINITY)
}

fn performer(origin: Vec3A, eye_height: f32, time: f64) -> Performer {
    let travel = Vec3A::new(1.5 * (0.4 * time).sin() as f32, 0.0, 0.8 * (0.3 * time).sin() as f32);
    let step = Vec3A::new(0.15 * (3.0 * time).sin() as f32, 0.05 * (6.0 * time).sin() as f32, 0.0);
    let settled_eyes = origin + (Vec3A::Y * 1.4 + travel) * eye_height / 1.4;
    let eyes = settled_eyes + step * eye_height;
    Performer { eyes, settled_eyes, origin, forward: Vec3A::Z, eye_height, crown: 0.15 * eye_height }
}

/// From −1 to 1 within the picture.
fn on_screen(shot: CameraPose, aspect: f32, point: Vec3A) -> Vec2 {
    let seen = shot.rotation.conjugate() * (point - Vec3A::from(shot.position));
    assert!(seen.z < 0.0);
    Vec2::new(seen.x / aspect, seen.y) / (-seen.z * (0.5 * shot.fov_degrees.to_radians()).tan())
}

#[test]
fn every_frame_has_a_face_and_group_shots_have_everyone_from_head_to_foot() {
    for (aspect, height) in [(16.0 / 9.0, 1.4), (9.0 / 16.0, 1.4), (1.0, 0.3), (2.4, 12.0)] {
        let mut whole_frames = 0;
        for frame in 0..2400 {
            let time = f64::from(frame) / 30.0;
            let origins = [Vec3A::ZERO, Vec3A::new(1.0, 0.0, -0.5), Vec3A::new(-1.0, 0.2, -0.5)];
            let cast = origins.map(|origin| performer(origin * height, height, time));
            let shot = shot(time, Beat::default(), &cast, aspect);
            let shows = |point| on_screen(shot, aspect, point).abs().max_element() < 1.0;
            let has_face = |own: &Performer| shows(own.eyes) && shows(own.eyes + Vec3A::Y * own.crown);
            assert!(cast.iter().any(has_face), "{aspect} {height} {time}");
            assert!(shot.position.y > 0.0);
            whole_frames += usize::from(cast.iter().all(|own| has_face(own) && shows(own.eyes.with_y(own.origin.y))));
        }
        assert!((960..2000).contains(&whole_frames), "{aspect} {height}: {whole_frames}");
    }
}

#[test]
fn it_cuts_on_bars_every_few_seconds_and_is_smooth_between() {
    for beat in [Beat::default(), Beat { tempo: 171.0, offset: 0.37 }, Beat { tempo: 64.0, offset: -20.2 }] {
        let at = |time: f64| shot(time, beat, &[performer(Vec3A::ZERO, 1.4, time)], 1.5).position;
        let times = (1..6000).map(|step| f64::from(step) / 100.0);
        let cuts: Vec<_> = times.filter(|&time| at(time).distance(at(time - 0.01)) > 0.05).collect();
        assert!((12..=24).contains(&cuts.len()), "{beat:?}: {cuts:?}");
        for cut in cuts {
            let bars = (cut - beat.offset) / (4.0 * beat.seconds());
            assert!((bars - bars.round()).abs() * 4.0 * beat.seconds() < 0.0101, "{beat:?}: {cut}");
        }
    }
}

#[test]
fn it_films_from_where_the_dancers_face_and_passes_over_a_hidden_soloist() {
    for step in 0..200 {
        let time = f64::from(step) * 0.7;
        let turned = Performer { forward: Vec3A::NEG_X, ..performer(Vec3A::ZERO, 1.4, 0.0) };
        let position = shot(time, Beat::default(), &[turned], 1.5).position;
        assert!(-position.x > position.z.abs(), "{time}: {position}");

        let file = [0.0, -0.8].map(|z| performer(Vec3A::Z * z, 1.4, 0.0));
        let shot = shot(time, Beat::default(), &file, 1.5);
        assert!(on_screen(shot, 1.5, file[0].eyes).abs().max_element() < 0.9, "{time}");
    }
    assert!(shot(-5.0, Beat::default(), &[], 1.0).position.is_finite());
}

#[test]
fn it_stays_inside_a_small_room_and_widens_its_view() {
    let (low, high) = (Vec3A::new(-2.2, 0.0, -3.0), Vec3A::new(4.0, 2.6, 4.0));
    let walls = |from: Vec3A, direction: Vec3A| ((low - from) / direction).max((high - from) / direction).min_element();
    let (mut widest, mut last) = (0.0f32, Vec3A::ZERO);
    for frame in 0..2400 {
        let time = f64::from(frame) / 30.0;
        let cast = [0.0, 1.2, -1.2].map(|x| performer(Vec3A::X * x, 1.4, 0.0));
        let shot = automatic_camera::shot(time, Beat::default(), &cast, 16.0 / 9.0, &walls);
        let position = Vec3A::from(shot.position);
        assert!(position.cmpgt(low).all() && position.cmplt(high).all(), "{time}: {position}");
        assert!(cast.iter().any(|own| on_screen(shot, 16.0 / 9.0, own.eyes).abs().max_element() < 0.9), "{time}");
        assert!(frame % 120 == 0 || position.distance(last) < 0.05, "{time}");
        (widest, last) = (widest.max(shot.fov_degrees), position);
    }
    assert!(widest > 40.0);
}

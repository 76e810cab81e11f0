//! Films dancers that have no camera motion. A shot depends only on the time and on where the dancers are then.

use glam::{EulerRot, Quat, Vec3A};

use crate::clip::CameraPose;

/// More dancers than this are a crowd, of which the first are filmed.
pub const MAX_PERFORMERS: usize = 12;
const FOV_DEGREES: f32 = 30.0;
/// A camera that a wall keeps near widens its view up to this.
const WIDEST_DEGREES: f32 = 80.0;
/// In eye heights: the room that a shot needs behind the camera's nearest subject, and the gap that it keeps to a wall.
const MIN_CLEARANCE: f32 = 2.0;
const WALL_GAP: f32 = 0.3;
/// A shot lasts the number of beats, doubling from 1, that comes nearest to this many seconds.
const SHOT_SECONDS: f64 = 3.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Beat {
    /// In beats per minute.
    pub tempo: f64,
    /// The time of a bar's first beat.
    pub offset: f64,
}

impl Default for Beat {
    fn default() -> Self {
        Self { tempo: 120.0, offset: 0.0 }
    }
}

impl Beat {
    pub fn seconds(&self) -> f64 {
        60.0 / self.tempo
    }

    /// The number of the shot at a time, and how much of it has passed. The first shot takes in all that comes before.
    pub fn shot_at(&self, time: f64) -> (usize, f32) {
        let length = self.seconds() * (SHOT_SECONDS / self.seconds()).log2().round().max(0.0).exp2();
        let first_cut = (self.offset - 0.5 * length).rem_euclid(length) + 0.5 * length;
        // A frame that falls on a cut shows the new shot, however its time was rounded.
        let shots = (time - first_cut + 1e-6) / length;
        if shots < 0.0 { (0, (time / first_cut).max(0.0) as f32) } else { (shots as usize + 1, shots.fract() as f32) }
    }
}

/// A dancer, in the camera's space.
#[derive(Clone, Copy, Debug, Default)]
pub struct Performer {
    pub eyes: Vec3A,
    /// The eyes, averaged over a few seconds.
    pub settled_eyes: Vec3A,
    /// Where it has been placed, on the floor, and which way it faces there.
    pub origin: Vec3A,
    pub forward: Vec3A,
    /// The height of its eyes at rest, and from them to the top of its hair.
    pub eye_height: f32,
    pub crown: f32,
}

#[derive(Clone, Copy, PartialEq)]
enum Size {
    Group,
    Full,
    Waist,
    Bust,
}

/// Each pair is a value at the shot's start and at its end.
#[derive(Clone, Copy)]
struct Shot {
    size: Size,
    /// Degrees from the front, and above the horizontal.
    yaw: [f32; 2],
    pitch: [f32; 2],
    /// The distance, where 1 just holds the subject.
    distance: [f32; 2],
}

const SHOTS: [Shot; 9] = [
    Shot { size: Size::Group, yaw: [0.0, 0.0], pitch: [6.0, 4.0], distance: [1.3, 1.05] },
    Shot { size: Size::Waist, yaw: [-16.0, -6.0], pitch: [3.0, 3.0], distance: [1.1, 1.0] },
    Shot { size: Size::Group, yaw: [28.0, 12.0], pitch: [-4.0, -2.0], distance: [1.05, 1.05] },
    Shot { size: Size::Full, yaw: [-4.0, 6.0], pitch: [4.0, 4.0], distance: [1.0, 1.1] },
    Shot { size: Size::Bust, yaw: [14.0, 6.0], pitch: [0.0, 2.0], distance: [1.15, 1.0] },
    Shot { size: Size::Group, yaw: [-26.0, -14.0], pitch: [24.0, 14.0], distance: [1.15, 1.05] },
    Shot { size: Size::Waist, yaw: [2.0, 14.0], pitch: [-6.0, -3.0], distance: [1.0, 1.1] },
    Shot { size: Size::Group, yaw: [-12.0, 12.0], pitch: [5.0, 5.0], distance: [1.02, 1.02] },
    Shot { size: Size::Full, yaw: [30.0, 20.0], pitch: [12.0, 6.0], distance: [1.15, 1.0] },
];

/// How far a ray from a point in a direction goes before it meets scenery. That may be infinite.
pub type Walls<'a> = &'a dyn Fn(Vec3A, Vec3A) -> f32;

/// `aspect` is the picture's width over its height. With nobody to film, the camera looks at where a dancer would be.
pub fn shot(time: f64, beat: Beat, performers: &[Performer], aspect: f32, walls: Walls) -> CameraPose {
    let eyes = Vec3A::Y * 1.4;
    let stand_in = [Performer { eyes, settled_eyes: eyes, eye_height: eyes.y, crown: 0.2, ..Performer::default() }];
    let performers = if performers.is_empty() { &stand_in } else { performers };

    let (number, progress) = beat.shot_at(time);
    let (index, round) = (number % SHOTS.len(), number / SHOTS.len());
    let facing: Vec3A = performers.iter().map(|performer| performer.forward).sum();
    let front = facing.x.atan2(facing.z + 1e-3).to_degrees();
    let from_side = |side: f32| Shot { yaw: SHOTS[index].yaw.map(|yaw| front + side * yaw), ..SHOTS[index] };
    let side = if round % 2 == 0 { 1.0 } else { -1.0 };

    let solos_before = SHOTS[..index].iter().filter(|shot| shot.size != Size::Group).count();
    let subjects = match SHOTS[index].size {
        Size::Group => performers,
        _ => std::slice::from_ref(soloist(performers, round + solos_before, from_side(side).yaw.map(f32::to_radians))),
    };
    let frontal = Shot { pitch: [3.0; 2], ..from_side(0.0) };
    let (shot, clearance) = roomiest([from_side(side), from_side(-side), frontal], subjects, walls);
    shot.frame(subjects, progress, aspect, clearance)
}

/// The first shot that has enough room, or else the one with the most, and that room.
fn roomiest(shots: [Shot; 3], subjects: &[Performer], walls: Walls) -> (Shot, f32) {
    let mut best = (shots[0], f32::MIN);
    for shot in shots {
        let clearance = shot.clearance(subjects, walls);
        if clearance > best.1 {
            best = (shot, clearance);
        }
        if clearance >= MIN_CLEARANCE * subjects[0].eye_height {
            break;
        }
    }
    best
}

/// The dancers take turns. One is passed over if another has been placed between it and the camera.
fn soloist(performers: &[Performer], turn: usize, yaws: [f32; 2]) -> &Performer {
    let is_hidden = |own: &Performer, yaw: f32| {
        performers.iter().any(|other| {
            let seen = Quat::from_rotation_y(-yaw) * (other.origin - own.origin);
            seen.z > 0.2 * other.eye_height && seen.x.abs() < 0.45 * other.eye_height
        })
    };
    let in_turn = |later: usize| &performers[(turn + later) % performers.len()];
    (0..performers.len()).map(in_turn).find(|own| !yaws.iter().any(|&yaw| is_hidden(own, yaw))).unwrap_or(in_turn(0))
}

impl Shot {
    fn rotation(&self, progress: f32) -> Quat {
        let [yaw, pitch] = [self.yaw, self.pitch].map(|pair| between(pair, progress).to_radians());
        Quat::from_euler(EulerRot::YXZ, yaw, -pitch, 0.0)
    }

    /// How far back from the subjects' middle the camera may go. It is measured from where they have been placed, and
    /// over the whole shot, so that it holds still while they dance.
    fn clearance(&self, subjects: &[Performer], walls: Walls) -> f32 {
        let (middle, height) = (middle_of(subjects), subjects[0].eye_height);
        let mut clearance = f32::INFINITY;
        for back in [0.0, 0.5, 1.0].map(|progress| self.rotation(progress) * Vec3A::Z) {
            for origin in subjects.iter().map(|subject| subject.origin).chain([middle]) {
                for share in [0.7, 1.25] {
                    let room = walls(origin + Vec3A::Y * share * height, back);
                    clearance = clearance.min(room + (origin - middle).dot(back));
                }
            }
        }
        clearance - WALL_GAP * height
    }

    fn frame(&self, subjects: &[Performer], progress: f32, aspect: f32, clearance: f32) -> CameraPose {
        let (rotation, height) = (self.rotation(progress), subjects[0].eye_height);
        let corners = || subjects.iter().flat_map(|subject| subject.corners(self.size, rotation));
        let (low, high) =
            corners().fold((Vec3A::MAX, Vec3A::MIN), |(low, high), corner| (low.min(corner), high.max(corner)));
        let (middle, usual_tangent) = (0.5 * (low + high), (0.5 * FOV_DEGREES.to_radians()).tan());
        // Each corner's depth before the middle, and the half height of a picture that holds it.
        let extents =
            || corners().map(|corner| corner - middle).map(|seen| (seen.z, (seen.x.abs() / aspect).max(seen.y.abs())));
        let fitting = extents().map(|(depth, extent)| depth + extent / usual_tangent).fold(0.0, f32::max);
        let wanted = between(self.distance, progress) * fitting;

        let wall = (rotation.conjugate() * (middle_of(subjects) + Vec3A::Y * height)).z + clearance - middle.z;
        let distance = wanted.min(wall.max(high.z - middle.z + 0.5 * height));
        let tangent_at =
            |distance: f32| extents().map(|(depth, extent)| extent / (distance - depth)).fold(0.0, f32::max);
        let tangent = usual_tangent * tangent_at(distance) / tangent_at(wanted);
        let position = rotation * (middle + Vec3A::Z * distance);
        // A low shot must not go under the floor.
        let position = position.with_y(position.y.max(subjects[0].origin.y + 0.1 * height)).into();
        let fov_degrees =
            if distance < wanted { (2.0 * tangent.atan()).to_degrees().min(WIDEST_DEGREES) } else { FOV_DEGREES };
        CameraPose { position, rotation, fov_degrees, size: None }
    }
}

fn between([from, to]: [f32; 2], progress: f32) -> f32 {
    from + (to - from) * progress
}

fn middle_of(subjects: &[Performer]) -> Vec3A {
    subjects.iter().map(|subject| subject.origin).sum::<Vec3A>() / subjects.len() as f32
}

impl Performer {
    /// The corners of what a shot of this size must hold, in the axes of a camera with this rotation.
    fn corners(&self, size: Size, rotation: Quat) -> [Vec3A; 4] {
        let height = self.eye_height;
        // Each is a share of the eye height: what shows below the eyes, above the hair and to each side.
        let (below, above, radius) = match size {
            Size::Group | Size::Full => (1.1, 0.2, 0.5),
            Size::Waist => (0.55, 0.12, 0.3),
            Size::Bust => (0.32, 0.07, 0.2),
        };
        // The camera ignores small steps and nods, and follows large ones.
        let (moved, slack) = (self.eyes - self.settled_eyes, 0.35 * below * height);
        let eyes = self.settled_eyes + moved * (moved.length_squared() / (moved.length_squared() + slack * slack));
        let (top, bottom) = match size {
            Size::Group | Size::Full => {
                (eyes.y.max(self.origin.y + 0.9 * height), self.origin.y - (below - 1.0) * height)
            }
            _ => (eyes.y, eyes.y - below * height),
        };
        let [bottom, top] = [bottom, top + self.crown + above * height].map(|y| rotation.conjugate() * eyes.with_y(y));
        let side = Vec3A::X * radius * height;
        [bottom - side, bottom + side, top - side, top + side]
    }
}

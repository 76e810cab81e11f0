//! Fits a camera motion to a dancer whose body is not the one that it was made for.
//!
//! The shot is scaled about the eyes, so they stay where they were in the picture. The scale is that of the whole body
//! in a full shot, and that of the head in a close-up.

use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3A};

use super::automatic_camera::Performer;
use super::contacts::Plan;
use super::pair::Pair;
use super::{Retargeter, RootMotion};
use crate::METRES_PER_UNIT;
use crate::avatar::{BodyShape, Rig};
use crate::clip::{CameraPose, Clip, RestPose, frame_at};
use crate::humanoid::HumanBone::Head;
use crate::math::{arc, ramp};

/// The head's share of the picture's height in a full shot and in a close-up.
const HEAD_SHARES: (f32, f32) = (0.2, 0.45);
/// The eyes may stray by this share of the picture's height, so that a still camera does not follow every nod.
const MAX_STRAY: f32 = 0.025;
/// A shot is sized by where the eyes have been and will be over these seconds each way, or it would zoom with every step.
const SETTLING_SECONDS: f64 = 2.0;
const SETTLING_SAMPLES: usize = 10;
/// In picture heights. A camera that follows the dancer closely is sized by where the eyes are now.
const MAX_SETTLING: f32 = 0.5;
/// Hair stands above the measured head.
const HAIR_RATIO: f32 = 1.15;

/// What a shot is framed by, in the dancer's space.
#[derive(Clone, Copy, Debug)]
pub struct Subject {
    /// The point between the eyes, and where that is at rest.
    pub eyes: Vec3A,
    pub resting_eyes: Vec3A,
    pub head_height: f32,
    /// From the eyes to the top of the hair.
    pub crown: f32,
}

impl Subject {
    fn at_rest(rig: &Rig, shape: &BodyShape) -> Self {
        let (eyes, (head_height, crown)) = (rig.position(Head) + shape.eyes, shape.head_heights());
        Self { eyes, resting_eyes: eyes, head_height: head_height.max(1e-4), crown: HAIR_RATIO * crown.max(1e-4) }
    }
}

/// The body that a camera motion was made for, and the avatar in its place.
#[derive(Clone, Copy, Debug)]
pub struct Subjects {
    pub source: Subject,
    pub avatar: Subject,
    /// The height of the ground that the avatar stands on.
    pub ground: f32,
    /// The source's eyes, averaged over a few seconds.
    settled_eyes: Vec3A,
    settled_avatar_eyes: Vec3A,
    /// How far root motion has taken the dancer's space from where the camera motion has it.
    travel: Vec3A,
}

impl Subjects {
    pub fn at_rest(retargeter: &Retargeter) -> Self {
        let source = retargeter.source();
        let avatar = Subject::at_rest(retargeter.rig(), retargeter.shape());
        let source = Subject::at_rest(&source.rig, &source.shape);
        Self {
            source,
            avatar,
            ground: 0.0,
            settled_eyes: source.eyes,
            settled_avatar_eyes: avatar.eyes,
            travel: Vec3A::ZERO,
        }
    }

    /// Moves the eyes as a clip does, by its weight in a mix.
    pub fn add(&mut self, clip: &mut EyeTrack, seconds: f64, weight: f32) {
        let (now, settled) = (clip.at(seconds), clip.settled_at(seconds));
        // A camera motion is made for an MMD model, and not for the performer of a capture.
        let (is_mmd, body_ratio) = (clip.clip.rest == RestPose::Mmd, self.body_ratio());
        let of_source = |eyes: Eyes| if is_mmd { eyes.source } else { eyes.avatar / body_ratio };
        self.source.eyes += (of_source(now) - self.source.resting_eyes) * weight;
        self.settled_eyes += (of_source(settled) - self.source.resting_eyes) * weight;
        self.avatar.eyes += (now.avatar - self.avatar.resting_eyes) * weight;
        self.settled_avatar_eyes += (settled.avatar - self.avatar.resting_eyes) * weight;
        self.travel += clip.root_motion.as_mut().map_or(Vec3A::ZERO, |[_, own]| own.at(seconds)) * weight;
    }

    /// `placement` transforms from the dancer's space to the camera's.
    pub fn performer(&self, placement: Affine3A) -> Performer {
        let placement = placement * Affine3A::from_translation((Vec3A::Y * self.ground - self.travel).into());
        let size = placement.matrix3.y_axis.length();
        Performer {
            eyes: placement.transform_point3a(self.avatar.eyes),
            settled_eyes: placement.transform_point3a(self.settled_avatar_eyes),
            origin: placement.translation,
            forward: placement.matrix3.z_axis.normalize_or_zero(),
            eye_height: size * self.avatar.resting_eyes.y.max(1e-4),
            crown: size * self.avatar.crown,
        }
    }

    fn body_ratio(&self) -> f32 {
        self.avatar.resting_eyes.y.max(1e-4) / self.source.resting_eyes.y.max(1e-4)
    }

    /// `shot` is at MMD's own scale. `placement` transforms from the dancer's space to the camera motion's.
    pub fn fit(&self, shot: CameraPose, placement: Affine3A) -> CameraPose {
        let placement = placement * Affine3A::from_translation((-self.travel).into());
        let (size, rotation, origin) = placement.to_scale_rotation_translation();
        let (size, rotation) = (size.y.abs(), rotation.normalize());
        let position = Vec3A::from(rotation.conjugate() * (shot.position - origin));
        let view = View { position, shot: CameraPose { rotation: rotation.conjugate() * shot.rotation, ..shot } };
        let (position, scale, aim) = self.fit_view(&view);
        let fitted = CameraPose {
            position: placement.transform_point3a(position).into(),
            rotation: (rotation * aim * view.shot.rotation).normalize(),
            size: shot.size.map(|height| height * scale * size),
            ..shot
        };
        if fitted.position.is_finite() && fitted.rotation.is_finite() { fitted } else { shot }
    }

    /// The camera's position, the scale of the shot, and a rotation to add to the camera's.
    fn fit_view(&self, view: &View) -> (Vec3A, f32, Quat) {
        let (source, avatar, body_ratio) = (&self.source, &self.avatar, self.body_ratio());
        let live_height = view.project(source.eyes).1;
        let settled = source.eyes + (self.settled_eyes - source.eyes).clamp_length_max(MAX_SETTLING * live_height);
        let (on_screen, picture_height) = view.project(settled);
        // A shot of the feet or of the hands has no head to size it by.
        let has_face = ramp(1.0, 0.55, on_screen.y.abs()) * ramp(1.6, 1.0, on_screen.x.abs());

        let closeness = ramp(HEAD_SHARES.0, HEAD_SHARES.1, source.head_height / picture_height);
        let scale = body_ratio + (avatar.head_height / source.head_height - body_ratio) * closeness;
        // The room above the eyes must do for when the dancer stands upright.
        let upright = view.project(settled.with_y(source.resting_eyes.y)).0.y;
        let headroom = (0.5 - MAX_STRAY - upright) * picture_height;
        let scale = scale.max(avatar.crown / headroom.max(source.crown));
        let scale = body_ratio + (scale - body_ratio) * has_face;

        let resting = avatar.resting_eyes - source.resting_eyes * scale;
        let moving = avatar.eyes - source.eyes * scale - resting;
        let slack = (2.0 * MAX_STRAY * live_height * scale).powi(2);
        let followed = moving * (moving.length_squared() / (moving.length_squared() + slack));
        let position = view.position * scale + resting + followed;

        // Backing away from a large head must not take a low camera under the floor.
        let raised = position.with_y(position.y.max((view.position.y * body_ratio).min(0.1 * avatar.resting_eyes.y)));
        let is_flat = view.shot.size.is_some();
        let position_shown = if is_flat { position } else { raised };
        let aim = arc(avatar.eyes - position, avatar.eyes - position_shown);
        (position_shown + Vec3A::Y * self.ground, scale, aim)
    }
}

/// A shot in the dancer's space.
struct View {
    position: Vec3A,
    shot: CameraPose,
}

impl View {
    /// A point's offset from the middle of the picture, in picture heights, and that height in metres at the point.
    fn project(&self, point: Vec3A) -> (Vec3A, f32) {
        let seen = self.shot.rotation.conjugate() * (point - self.position);
        let perspective = 2.0 * (0.5 * self.shot.fov_degrees.to_radians()).tan() * -seen.z;
        let height = self.shot.size.unwrap_or(perspective).max(1e-4);
        (seen / height, height)
    }
}

#[derive(Clone, Copy, Default)]
struct Eyes {
    source: Vec3A,
    avatar: Vec3A,
}

/// Where one clip has the eyes of its source and of an avatar.
pub struct EyeTrack {
    clip: Arc<Clip>,
    length: f64,
    pair: Pair,
    plan: Option<Arc<Plan>>,
    /// The source's and the avatar's travel, if their poses leave it out.
    root_motion: Option<[RootMotion; 2]>,
    /// The eyes at evenly spaced times around the present, each with its number.
    samples: [Option<(i64, Eyes)>; SETTLING_SAMPLES],
}

impl EyeTrack {
    pub fn new(clip: &Arc<Clip>, retargeter: &Arc<Retargeter>) -> Self {
        let source_scale = Vec3A::new(METRES_PER_UNIT, 0.0, METRES_PER_UNIT);
        let root_motion = || [RootMotion::with(clip, source_scale, None), RootMotion::new(clip, retargeter)];
        Self {
            clip: clip.clone(),
            length: clip.length(),
            pair: Pair::new(clip, retargeter),
            plan: retargeter.plan(clip),
            root_motion: retargeter.options().in_place.then(root_motion),
            samples: [None; SETTLING_SAMPLES],
        }
    }

    pub fn is_of(&self, clip: &Arc<Clip>) -> bool {
        Arc::ptr_eq(&self.clip, clip)
    }

    fn at(&mut self, seconds: f64) -> Eyes {
        let frame = frame_at(seconds);
        let fit = self.plan.as_ref().map(|plan| plan.at(frame, &self.clip, self.pair.retargeter()).legs);
        self.pair.pose(frame, &fit.unwrap_or_default());
        let travel = self.root_motion.as_mut().map(|both| both.each_mut().map(|path| path.at(seconds)));
        let [source, avatar] = travel.unwrap_or_default();
        Eyes { source: self.pair.source.eyes() + source, avatar: self.pair.avatar.eyes() + avatar }
    }

    /// A weighted mean of samples whose times are fixed, so that it changes as smoothly as their weights do.
    fn settled_at(&mut self, seconds: f64) -> Eyes {
        let (seconds, step) = (seconds.max(0.0).min(self.length), 2.0 * SETTLING_SECONDS / SETTLING_SAMPLES as f64);
        let first = ((seconds - SETTLING_SECONDS) / step).ceil() as i64;
        let (mut sum, mut total) = (Eyes::default(), 0.0);
        for number in first..first + SETTLING_SAMPLES as i64 {
            let (slot, time) = (number.rem_euclid(SETTLING_SAMPLES as i64) as usize, number as f64 * step);
            let eyes = match self.samples[slot] {
                Some((known, eyes)) if known == number => eyes,
                _ => self.at(time),
            };
            self.samples[slot] = Some((number, eyes));
            let weight = ramp(1.0, 0.0, ((time - seconds).abs() / SETTLING_SECONDS) as f32);
            sum = Eyes { source: sum.source + eyes.source * weight, avatar: sum.avatar + eyes.avatar * weight };
            total += weight;
        }
        Eyes { source: sum.source / total, avatar: sum.avatar / total }
    }
}

//! Records a clip as it plays on a body, to be saved in a format with another rest pose.

use std::sync::Arc;

use glam::{Quat, Vec3, Vec3A};

use super::body::Body;
use super::{Evaluator, Fitting, PoseOptions, Retargeter};
use crate::avatar::{AvatarAsset, AvatarDescription, Rig, skeleton_of, stock_joints};
use crate::clip::{BoneKey, BoneTrack, Clip, RestPose};
use crate::formats::capture::{MAX_FRAMES, keyed_by};
use crate::formats::take::{Take, TakeFrame, rotation_error};
use crate::humanoid::HumanBone::{self, *};
use crate::humanoid::{PerBone, Side};
use crate::mmd::{MmdBone, Trunk};
use crate::{FRAMES_PER_SECOND, METRES_PER_UNIT, STOCK_LEG_UNITS};

/// In radians, and in seconds.
const MAX_BEND: f32 = 1.5e-3;
const SHORTEST_STEP: f64 = 4e-4;

pub struct Recorder {
    clip: Arc<Clip>,
    evaluator: Evaluator,
    /// The body with nothing fitted to it, on which the result gives the recorded poses again.
    plain: Arc<Retargeter>,
}

impl Recorder {
    /// Records the evaluator's only clip on its avatar. `None` if it has no such clip.
    pub fn new(asset: &AvatarAsset, evaluator: Evaluator) -> Option<Self> {
        Some(Self { clip: evaluator.only_clip()?.clip()?.clone(), evaluator, plain: plain_retargeter(asset) })
    }

    /// Records a clip on the body that it was made on, which for a VMD is taken to be MMD's stock model.
    pub fn without_avatar(clip: &Arc<Clip>) -> Self {
        let asset = match clip.rest {
            RestPose::Mmd => stock_asset(clip),
            // With straight limbs, the rests of VRMA and BVH are the same pose, and no rotation changes between them.
            _ => {
                let asset = performer_asset(clip).unwrap_or_else(|| stock_asset(clip));
                asset_of(&joints_in(asset.rig(), &asset.rig().straight_stance())).unwrap_or(asset)
            }
        };
        let plain = plain_retargeter(&asset);
        let mut evaluator = Evaluator::new(&asset, plain.clone());
        evaluator.add_clip(0, clip, None);
        Self { clip: clip.clone(), evaluator, plain }
    }

    pub fn clip(&self) -> &Arc<Clip> {
        &self.clip
    }

    /// The poses as rotations from `rest`, at about this rate, from the clip's start to exactly its end.
    pub fn take(&mut self, rest: RestPose, frames_per_second: f64) -> Take {
        let length = self.clip.length();
        let steps = (length * frames_per_second - 1e-3).ceil().max(0.0);
        self.record(rest, steps as usize, length / steps.max(1.0))
    }

    /// Adds frames to a take of `rest` wherever a bone is far from the straight path between two, as when a knee
    /// snaps straight.
    pub fn refine(&mut self, take: &mut Take, rest: RestPose) {
        let mut later: Vec<_> = take.frames.drain(1..).rev().collect();
        while let (Some(from), Some(to)) = (take.frames.last(), later.last()) {
            let has_room =
                to.seconds - from.seconds > SHORTEST_STEP && take.frames.len() + later.len() < MAX_FRAMES / 2;
            let is_bent = |middle: &TakeFrame| {
                let error =
                    |bone| rotation_error(from.rotations[bone], to.rotations[bone], 0.5, middle.rotations[bone]);
                take.bones().any(|bone| error(bone) > MAX_BEND)
            };
            match has_room.then(|| self.frame_at(from.seconds.midpoint(to.seconds), rest)).filter(is_bent) {
                Some(middle) => later.push(middle),
                None => take.frames.extend(later.pop()),
            }
        }
    }

    /// The clip with its body keyed on MMD's rig, frame by frame.
    pub fn keyed_clip(&mut self) -> Clip {
        let steps = (self.clip.length() * FRAMES_PER_SECOND - 1e-3).ceil().max(0.0) as usize;
        let mut take = self.record(RestPose::Mmd, steps, FRAMES_PER_SECOND.recip());
        // Few models have 上半身3, so the neck and the shoulders take its rotation.
        take.joints[UpperChest] = None;

        // Both halves of the body turn about the waist, so センター only has to put that in its place.
        let profile = self.plain.profile(RestPose::Mmd);
        let (to_waist, home) = (Vec3A::from(take.offset(Spine)), profile.pivots.iter().sum::<Vec3A>());
        let offset_of = |frame: &TakeFrame| {
            Vec3::from((Vec3A::from(frame.hips) + frame.rotations[Hips] * to_waist - home) / profile.body_scale)
        };
        let offsets: Vec<_> = take.frames.iter().map(offset_of).collect();
        let keys = take
            .needed_points(&offsets, 1e-3)
            .into_iter()
            .map(|at| BoneKey::linear(at as f32, offsets[at], Quat::IDENTITY));
        let mut tracks = vec![(MmdBone::from(Trunk::Center), keys.collect())];
        for bone in take.bones() {
            let rotation_of = |frame: &TakeFrame| {
                if bone == Spine { frame.rotations[Spine].normalize() } else { take.local(frame, bone) }
            };
            let rotations: Vec<_> = take.frames.iter().map(rotation_of).collect();
            let keys = take
                .needed_rotations(&rotations)
                .into_iter()
                .map(|at| BoneKey::linear(at as f32, Vec3::ZERO, rotations[at]));
            let role = if bone == Hips { Some(Trunk::LowerBody.into()) } else { keyed_by(bone) };
            tracks.extend(role.map(|role| (role, keys.collect::<Vec<_>>())));
        }
        self.clip.with_keyed_body(tracks.into_iter().filter_map(|(role, keys)| Some((role, BoneTrack::new(keys)?))))
    }

    fn record(&mut self, rest: RestPose, steps: usize, seconds_per_frame: f64) -> Take {
        let joints = joints_in(self.plain.rig(), &self.plain.profile(rest).stance);
        Take { joints, frames: (0..=steps).map(|step| self.frame_at(step as f64 * seconds_per_frame, rest)).collect() }
    }

    fn frame_at(&mut self, seconds: f64, rest: RestPose) -> TakeFrame {
        self.evaluator.pose_at(seconds);
        let (body, stance) = (self.evaluator.body(), &self.plain.profile(rest).stance);
        TakeFrame { seconds, hips: body.joint(self.plain.rig(), Hips).into(), rotations: body.to_rig(stance).rotations }
    }
}

fn plain_retargeter(asset: &AvatarAsset) -> Arc<Retargeter> {
    let options = PoseOptions { keep_contacts: false, ..PoseOptions::default() };
    Arc::new(Retargeter::new(asset, Fitting { options, ..Fitting::default() }))
}

/// Where a rig's joints are in a stance, without its eyes.
fn joints_in(rig: &Rig, stance: &PerBone<Quat>) -> PerBone<Option<Vec3>> {
    let body = Body { rotations: stance.clone(), waist: rig.position(Spine), looks: [0.0; 4] };
    PerBone::from_fn(|bone| {
        (rig.has(bone) && !matches!(bone, LeftEye | RightEye)).then(|| body.joint(rig, bone).into())
    })
}

fn asset_of(joints: &PerBone<Option<Vec3>>) -> Option<AvatarAsset> {
    let skeleton = skeleton_of(joints).ok()?.0;
    AvatarAsset::new(Arc::new(AvatarDescription { skeleton, ..AvatarDescription::default() })).ok()
}

/// `None` unless the clip came with a whole humanoid.
fn performer_asset(clip: &Clip) -> Option<AvatarAsset> {
    let performer = clip.performer.as_ref()?;
    asset_of(&PerBone::from_fn(|bone| Some(performer[bone]? * STOCK_LEG_UNITS * METRES_PER_UNIT)))
}

/// The stock model with every finger, and with an upper chest if the clip moves that.
fn stock_asset(clip: &Clip) -> AvatarAsset {
    let mut joints = stock_joints(&[]);
    if clip.moves(Trunk::UpperBody3.into()) {
        joints[UpperChest] = joints[Chest].zip(joints[Neck]).map(|(chest, neck)| chest.lerp(neck, 0.4));
    }
    for side in Side::BOTH {
        let [wrist, knuckle] = [LeftHand, LeftMiddleProximal].map(|bone| joints[bone.on(side)].unwrap_or_default());
        let (along, forward) = (knuckle - wrist, Vec3::Z * knuckle.distance(wrist));
        for (index, &bone) in
            HumanBone::ALL[LeftThumbMetacarpal as usize..=LeftLittleDistal as usize].iter().enumerate()
        {
            let (finger, joint) = ((index / 3) as f32, (index % 3) as f32);
            joints[bone.on(side)] = Some(match index / 3 {
                0 => wrist + (along + forward) * (0.2 + 0.22 * joint),
                _ => knuckle + along * (0.3 * joint) + forward * (0.18 * (2.0 - finger)),
            });
        }
    }
    asset_of(&joints).expect("the stock model is a whole humanoid")
}

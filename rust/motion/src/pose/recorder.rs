//! Records a clip as it plays on a body, to be saved in a format with another rest pose.

use std::sync::Arc;

use glam::{Quat, Vec3, Vec3A};

use super::body::Body;
use super::{Evaluator, Fitting, PoseOptions, Retargeter};
use crate::avatar::{AvatarAsset, AvatarDescription, Rig, skeleton_of, stock_joints};
use crate::clip::{BoneKey, BoneTrack, Clip, RestPose};
use crate::formats::capture::keyed_by;
use crate::formats::take::{Take, TakeFrame, needed_points, needed_rotations};
use crate::humanoid::HumanBone::{self, *};
use crate::humanoid::{PerBone, Side};
use crate::mmd::{MmdBone, Trunk};
use crate::{FRAMES_PER_SECOND, METRES_PER_UNIT, STOCK_LEG_UNITS};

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
        self.record(rest, steps as usize, if steps > 0.0 { length / steps } else { frames_per_second.recip() })
    }

    /// The clip with its body keyed on MMD's rig, frame by frame.
    pub fn keyed_clip(&mut self) -> Clip {
        let steps = (self.clip.length() * FRAMES_PER_SECOND - 1e-3).ceil().max(0.0) as usize;
        let mut take = self.record(RestPose::Mmd, steps, FRAMES_PER_SECOND.recip());
        // Few models have 上半身3, so 上半身2 takes its rotation.
        if take.joints[UpperChest].is_some() {
            take.joints[Chest] = take.joints[Chest].or(take.joints[UpperChest]);
            take.joints[UpperChest] = None;
            for frame in &mut take.frames {
                frame.rotations[Chest] = frame.rotations[UpperChest];
            }
        }

        // Both halves of the body turn about the waist, so センター only has to put that in its place.
        let profile = self.plain.profile(RestPose::Mmd);
        let (to_waist, home) = (Vec3A::from(take.offset(Spine)), profile.pivots.iter().sum::<Vec3A>());
        let offset_of = |frame: &TakeFrame| {
            Vec3::from((Vec3A::from(frame.hips) + frame.rotations[Hips] * to_waist - home) / profile.body_scale)
        };
        let offsets: Vec<_> = take.frames.iter().map(offset_of).collect();
        let keys =
            needed_points(&offsets, 1e-3).into_iter().map(|at| BoneKey::linear(at as f32, offsets[at], Quat::IDENTITY));
        let mut tracks = vec![(MmdBone::from(Trunk::Center), keys.collect())];
        for bone in take.bones() {
            let rotation_of = |frame: &TakeFrame| {
                if bone == Spine { frame.rotations[Spine].normalize() } else { take.local(frame, bone) }
            };
            let rotations: Vec<_> = take.frames.iter().map(rotation_of).collect();
            let keys = needed_rotations(&rotations)
                .into_iter()
                .map(|at| BoneKey::linear(at as f32, Vec3::ZERO, rotations[at]));
            let role = if bone == Hips { Some(Trunk::LowerBody.into()) } else { keyed_by(bone) };
            tracks.extend(role.map(|role| (role, keys.collect::<Vec<_>>())));
        }
        self.clip.with_keyed_body(tracks.into_iter().filter_map(|(role, keys)| Some((role, BoneTrack::new(keys)?))))
    }

    fn record(&mut self, rest: RestPose, steps: usize, seconds_per_frame: f64) -> Take {
        let (rig, stance) = (self.plain.rig(), &self.plain.profile(rest).stance);
        let frame_at = |step: usize| {
            self.evaluator.pose_at(step as f64 * seconds_per_frame);
            let body = self.evaluator.body();
            TakeFrame { hips: body.joint(rig, Hips).into(), rotations: body.to_rig(stance).rotations }
        };
        Take { joints: joints_in(rig, stance), seconds_per_frame, frames: (0..=steps).map(frame_at).collect() }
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

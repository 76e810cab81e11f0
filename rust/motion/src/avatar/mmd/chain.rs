//! An IK chain, with everything worked out that does not depend on the pose.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{EulerRot, Vec3, Vec3A};

use crate::avatar::Skeleton;
use crate::formats::mmd_model::{Ik, ModelBone};

/// The most bones that a model's chains may visit in a frame, which is many times what real models need.
const MAX_WORK: usize = 400_000;

#[derive(Debug)]
pub struct Chain {
    /// The IK bone, which the effector is to reach.
    pub goal: usize,
    /// Every bone from the topmost link down to the effector.
    pub path: Vec<usize>,
    /// In the order in which they turn.
    pub links: Vec<Link>,
    pub loops: u32,
}

#[derive(Debug)]
pub struct Link {
    pub bone: usize,
    /// Its index in the chain's path.
    pub place: usize,
    /// The most that it turns in one loop.
    pub max_angle: f32,
    pub limits: Option<Limits>,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub low: Vec3,
    pub high: Vec3,
    /// An order in which the middle angle can be found for anything within the limits.
    pub order: EulerRot,
    /// The only axis that it may turn about, if it has just one.
    pub hinge: Option<usize>,
}

impl Chain {
    pub fn all_of(skeleton: &Skeleton, bones: &[ModelBone]) -> Vec<Self> {
        let of_bone = |(goal, bone): (usize, &ModelBone)| Self::new(skeleton, goal, bone.ik.as_ref()?);
        let mut chains: Vec<_> = bones.iter().enumerate().filter_map(of_bone).collect();
        let work: usize = chains.iter().map(|chain| chain.loops as usize * chain.path.len() * chain.links.len()).sum();
        let excess = work.div_ceil(MAX_WORK).max(1) as u32;
        for chain in &mut chains {
            chain.loops /= excess;
        }
        chains
    }

    /// A link that is no ancestor of the effector cannot move it, and is left out. `None` if that leaves no link.
    fn new(skeleton: &Skeleton, goal: usize, ik: &Ik) -> Option<Self> {
        let mut path: Vec<_> = skeleton.lineage(ik.effector).collect();
        let top =
            path.iter().rposition(|&bone| bone != ik.effector && ik.links.iter().any(|link| link.bone == bone))?;
        path.truncate(top + 1);
        path.reverse();

        let unit_angle = if ik.unit_angle > 0.0 { ik.unit_angle } else { PI };
        let mut links = Vec::new();
        for (number, link) in ik.links.iter().enumerate() {
            if let Some(place) = path[..top].iter().position(|&bone| bone == link.bone) {
                let (max_angle, limits) = (unit_angle * (number + 1) as f32, link.limits.map(Limits::new));
                links.push(Link { bone: link.bone, place, max_angle, limits });
            }
        }
        // A chain with small steps gets the loops that it needs to go round twice.
        let loops = ik.loops.max((4.0 * PI / unit_angle) as u32).clamp(1, Ik::MAX_LOOPS);
        Some(Self { goal, path, links, loops })
    }
}

impl Limits {
    fn new([a, b]: [Vec3; 2]) -> Self {
        let (low, high) = (a.min(b), a.max(b));
        let is_narrow = |axis: usize| low[axis].abs().max(high[axis].abs()) < FRAC_PI_2 - 1e-5;
        let order = match (is_narrow(0), is_narrow(1)) {
            (true, _) => EulerRot::YXZ,
            (false, true) => EulerRot::ZYX,
            (false, false) => EulerRot::XZY,
        };
        let free: Vec<_> = (0..3).filter(|&axis| low[axis] != 0.0 || high[axis] != 0.0).collect();
        Self { low, high, order, hinge: free.first().copied().filter(|_| free.len() == 1) }
    }

    pub fn hinge_axis(&self) -> Option<Vec3A> {
        self.hinge.map(|axis| Vec3A::AXES[axis])
    }
}

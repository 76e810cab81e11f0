//! VRM node constraints: bones that turn with other bones, as sleeves and twist bones do.

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::{Bone, Skeleton};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Constraint {
    pub bone: usize,
    pub source: usize,
    pub kind: ConstraintKind,
    pub weight: f32,
    /// Carries a rotation from the source's axes to the bone's.
    pub from_source: Quat,
}

/// An axis is in the constrained bone's own space.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum ConstraintKind {
    /// Copies the source's rotation from its rest.
    Rotation,
    /// Copies only the twist about this axis.
    Roll(Vec3),
    /// Points this axis at the source.
    Aim(Vec3),
}

/// A bone's rotation at rest, in the model's space. An importer may give a bone other axes than its file did.
#[derive(Clone, Copy, Debug)]
pub struct RestAxes {
    pub in_file: Quat,
    pub parent_in_file: Quat,
    pub imported: Quat,
}

impl Constraint {
    /// Converts a constraint as its file states it to the imported bones' axes.
    pub fn from_file(
        kind: ConstraintKind,
        weight: f32,
        (bone, bone_axes): (usize, RestAxes),
        (source, source_axes): (usize, RestAxes),
    ) -> Self {
        let to_imported = |axes: RestAxes| (axes.imported.conjugate() * axes.in_file).normalize();
        let local_rest = |axes: RestAxes| axes.parent_in_file.conjugate() * axes.in_file;
        let (kind, in_file) = match kind {
            ConstraintKind::Rotation => (kind, Quat::IDENTITY),
            ConstraintKind::Aim(axis) => (ConstraintKind::Aim(to_imported(bone_axes) * axis), Quat::IDENTITY),
            // The specification measures a roll in each bone's parent's space.
            ConstraintKind::Roll(axis) => (
                ConstraintKind::Roll(to_imported(bone_axes) * axis),
                local_rest(bone_axes).conjugate() * local_rest(source_axes),
            ),
        };
        let from_source = (to_imported(bone_axes) * in_file * to_imported(source_axes).conjugate()).normalize();
        Self { bone, source, kind, weight, from_source }
    }
}

/// An avatar's constraints, each after those that it depends on. It is shared by all copies of the avatar.
#[derive(Debug, Default)]
pub struct ConstraintModel {
    pub(crate) steps: Vec<Step>,
    pub(crate) rests: Vec<Bone>,
    looped: Vec<usize>,
}

#[derive(Debug)]
pub(crate) struct Step {
    pub constraint: Constraint,
    /// For an aim, the bones that lead from a common ancestor down to the bone's parent, and down to the source.
    pub to_parent: Vec<usize>,
    pub to_source: Vec<usize>,
}

impl ConstraintModel {
    /// Skips a constraint that names a missing bone, and those that depend on each other in a loop.
    pub fn new(skeleton: &Skeleton, given: &[Constraint]) -> Self {
        let bone_count = skeleton.bones.len();
        let usable = given.iter().filter(|constraint| {
            constraint.bone < bone_count && constraint.source < bone_count && constraint.from_source.is_finite()
        });
        let mut waiting: Vec<_> = usable.map(|&constraint| Step::new(constraint, skeleton)).collect();
        let mut is_waiting = vec![false; bone_count];
        for step in &waiting {
            is_waiting[step.constraint.bone] = true;
        }

        let mut steps = Vec::new();
        loop {
            let first_new = steps.len();
            steps.extend(waiting.extract_if(.., |step| step.inputs().all(|bone| !is_waiting[bone])));
            if steps.len() == first_new {
                break;
            }
            for step in &steps[first_new..] {
                is_waiting[step.constraint.bone] = false;
            }
        }
        let rests = if steps.is_empty() { Vec::new() } else { skeleton.bones.clone() };
        Self { steps, rests, looped: waiting.iter().map(|step| step.constraint.bone).collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// The bones whose constraints were skipped because of a loop.
    pub fn looped_bones(&self) -> &[usize] {
        &self.looped
    }
}

impl Step {
    fn new(constraint: Constraint, skeleton: &Skeleton) -> Self {
        let (mut to_parent, mut to_source) = (Vec::new(), Vec::new());
        if matches!(constraint.kind, ConstraintKind::Aim(_)) {
            to_parent.extend(skeleton.lineage(constraint.bone).skip(1));
            to_source.extend(skeleton.lineage(constraint.source));
            while !to_parent.is_empty() && to_parent.last() == to_source.last() {
                to_parent.pop();
                to_source.pop();
            }
            to_parent.reverse();
            to_source.reverse();
        }
        Self { constraint, to_parent, to_source }
    }

    /// The bones whose rotations the constraint reads.
    fn inputs(&self) -> impl Iterator<Item = usize> {
        let source = self.constraint.source;
        let reads_source = !matches!(self.constraint.kind, ConstraintKind::Aim(_));
        let above_source = self.to_source.iter().filter(move |&&bone| bone != source);
        self.to_parent.iter().chain(above_source).copied().chain(reads_source.then_some(source))
    }
}

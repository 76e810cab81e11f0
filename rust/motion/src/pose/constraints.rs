//! The constraints pass. Each constraint sets one bone's rotation, starting from its rest.

use glam::{Affine3A, Quat, Vec3A};

use super::LocalPose;
use crate::avatar::{Bone, ConstraintKind, ConstraintModel};
use crate::math::arc;

pub fn apply(model: &ConstraintModel, pose: &mut impl LocalPose) {
    for step in &model.steps {
        let constraint = &step.constraint;
        let rest = &model.rests[constraint.bone];
        let copied = || {
            let source_rest = model.rests[constraint.source].rotation;
            let from_rest = source_rest.conjugate() * pose.rotation(constraint.source).unwrap_or(source_rest);
            constraint.from_source * from_rest * constraint.from_source.conjugate()
        };
        let rotation = match constraint.kind {
            ConstraintKind::Rotation => copied(),
            ConstraintKind::Roll(axis) => {
                let (copied, axis) = (copied(), Vec3A::from(axis));
                arc(axis, copied * axis).conjugate() * copied
            }
            ConstraintKind::Aim(axis) => {
                let source = along(&step.to_source, &model.rests, pose).translation;
                let in_parent = along(&step.to_parent, &model.rests, pose).inverse().transform_point3a(source);
                let own = pose.translation(constraint.bone).unwrap_or(rest.translation);
                arc(axis.into(), rest.rotation.conjugate() * (in_parent - Vec3A::from(own)))
            }
        };
        let rotation = (rest.rotation * Quat::IDENTITY.slerp(rotation, constraint.weight)).normalize();
        pose.set_rotation(constraint.bone, if rotation.is_finite() { rotation } else { rest.rotation });
    }
}

/// The transform of the last bone of a path, relative to the parent of its first.
fn along(path: &[usize], rests: &[Bone], pose: &impl LocalPose) -> Affine3A {
    let mut transform = Affine3A::IDENTITY;
    for &bone in path {
        let rest = &rests[bone];
        let rotation = pose.rotation(bone).unwrap_or(rest.rotation).normalize();
        let translation = pose.translation(bone).unwrap_or(rest.translation);
        transform *= Affine3A::from_scale_rotation_translation(rest.scale, rotation, translation);
    }
    transform
}

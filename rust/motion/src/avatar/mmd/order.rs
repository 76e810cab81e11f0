//! The order in which MMD works on bones: by layer, and then as the file lists them.

use super::{Chain, MmdHumanoid};
use crate::avatar::Skeleton;
use crate::formats::mmd_model::{Append, ModelBone};
use crate::humanoid::HumanBone;

/// A bone that only follows its keys needs no step.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    Append(usize, Append),
    /// Holds the chain's index.
    Ik(usize),
    /// Takes the humanoid pose, when something other than the model's own keys decides that.
    Follow(usize, HumanBone),
}

/// The steps before physics, and those after it.
pub fn steps(
    skeleton: &Skeleton,
    bones: &[ModelBone],
    chains: &[Chain],
    humanoid: Option<&MmdHumanoid>,
) -> [Vec<Step>; 2] {
    // MMD would read a later parent's pose from the frame before. Here the child waits, so that a seek is exact.
    let mut turns = vec![(0, 0, 0); bones.len()];
    for bone in skeleton.parents_first() {
        let own = (bones[bone].layer, bone, 0);
        let parent = skeleton.bones[bone].parent.map(|parent| turns[parent]);
        turns[bone] = parent.map_or(own, |(layer, index, wait)| own.max((layer, index.max(bone), wait + 1)));
    }
    let mut order: Vec<_> = (0..bones.len()).collect();
    order.sort_by_key(|&bone| turns[bone]);

    let (mut steps, mut has_appended) = ([Vec::new(), Vec::new()], vec![false; bones.len()]);
    for bone in order {
        let own = &mut steps[usize::from(bones[bone].is_after_physics)];
        // For the same reason, a source whose turn is still to come appends early, as well as in its turn.
        let (first, mut next) = (own.len(), bone);
        while let Some(append) = bones[next].append.filter(|_| next == bone || !has_appended[next]) {
            own.insert(first, Step::Append(next, append));
            has_appended[next] = true;
            next = append.source;
            if next == bone {
                break;
            }
        }
        own.extend(chains.iter().position(|chain| chain.goal == bone).map(Step::Ik));
        steps[0].extend(humanoid.and_then(|humanoid| humanoid.roles[bone]).map(|role| Step::Follow(bone, role)));
    }
    steps
}

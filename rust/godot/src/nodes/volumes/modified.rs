//! A skeleton's pose after its modifiers, which the engine undoes as soon as it has skinned the meshes.

use godot::builtin::math::ApproxEq;
use godot::classes::Skeleton3D;
use godot::prelude::*;

/// Records some bones before and after each run of the modifiers, for as long as it is held.
#[derive(GodotClass)]
#[class(base = RefCounted, no_init, tool, internal, rename = OdoriModifiedPose)]
pub struct ModifiedPose {
    skeleton: Gd<Skeleton3D>,
    bones: Vec<RecordedBone>,
}

/// Its transforms are in the skeleton's space.
struct RecordedBone {
    index: i32,
    before: Transform3D,
    /// `None` if the modifiers left it as it was.
    after: Option<Transform3D>,
}

#[godot_api]
impl ModifiedPose {
    #[func]
    fn _on_pose_updated(&mut self) {
        for bone in self.bones.iter_mut().filter(|bone| bone.index < self.skeleton.get_bone_count()) {
            bone.before = self.skeleton.get_bone_global_pose(bone.index);
        }
    }

    #[func]
    fn _on_skeleton_updated(&mut self) {
        for bone in self.bones.iter_mut().filter(|bone| bone.index < self.skeleton.get_bone_count()) {
            bone.after =
                Some(self.skeleton.get_bone_global_pose(bone.index)).filter(|after| !after.approx_eq(&bone.before));
        }
    }
}

impl ModifiedPose {
    pub fn new(skeleton: &Gd<Skeleton3D>, bones: impl Iterator<Item = i32>) -> Gd<Self> {
        let bones =
            bones.map(|index| RecordedBone { index, before: skeleton.get_bone_global_pose(index), after: None });
        let pose = Gd::from_object(Self { skeleton: skeleton.clone(), bones: bones.collect() });
        for signal in ["pose_updated", "skeleton_updated"] {
            skeleton.clone().connect(signal, &pose.callable(&format!("_on_{signal}")));
        }
        pose
    }

    /// Where a modifier last put the bone with this place in the list. `None` if none moved it.
    pub fn get(&self, place: usize) -> Option<Transform3D> {
        self.bones.get(place)?.after
    }
}

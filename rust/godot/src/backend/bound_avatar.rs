//! An avatar that a dancer drives, with a record of the changes made to its nodes.

use godot::classes::{BoneAttachment3D, Skeleton3D};
use godot::prelude::*;

use super::bone_writer::BoneWriter;
use super::direct::Bones;
use super::face_writer::FaceWriter;
use super::hidden::HiddenNodes;
use super::material_writer::MaterialWriter;
use super::modifiers::Modifiers;
use super::shared_skin::SharedSkin;
use super::terrain::Queries;
use crate::assets::avatar::{Avatar, stored_description};
use crate::convert::{find_all, is_editor};

/// Dropping it leaves the pose as it is, and undoes everything else.
pub struct BoundAvatar {
    pub avatar: Avatar,
    pub modifiers: Modifiers,
    pub hidden: HiddenNodes,
    pub(super) bones: BoneWriter,
    pub(super) face: FaceWriter,
    /// For the outlines of the attached parts.
    part_materials: Vec<MaterialWriter>,
    pub(super) ground: Option<Box<Queries>>,
    pub(super) shared_skin: Option<SharedSkin>,
}

impl BoundAvatar {
    pub fn new(avatar: Avatar) -> Self {
        let (bones, face) = (BoneWriter::default(), FaceWriter::new(&avatar));
        Self {
            avatar,
            modifiers: Modifiers::default(),
            hidden: HiddenNodes::default(),
            bones,
            face,
            part_materials: Vec::new(),
            ground: None,
            shared_skin: None,
        }
    }

    /// Undoes every write to the bones and the face.
    pub fn restore(&mut self) {
        if let Some(skeleton) = Bones::of(&self.avatar.skeleton).filter(|_| self.avatar.is_current()) {
            self.bones.restore(skeleton);
            self.face.restore(self.avatar.asset.description());
            // An attachment follows its bone only at the end of the frame, and the editor may save the scene before.
            if is_editor() && self.avatar.skeleton.is_inside_tree() {
                for mut attachment in find_all::<BoneAttachment3D>(&self.avatar.root) {
                    attachment.on_skeleton_update();
                }
            }
        }
    }

    /// These parts' outlines go and return with the avatar's own.
    pub fn set_parts(&mut self, parts: &[Gd<Node>]) {
        self.part_materials.clear();
        for skeleton in parts.iter().flat_map(find_all::<Skeleton3D>) {
            if let Some(description) = stored_description(&skeleton) {
                self.part_materials.push(MaterialWriter::new(description, &skeleton));
            }
        }
        self.show_outlines(self.face.materials.are_outlines_shown());
    }

    pub(super) fn show_outlines(&mut self, are_shown: bool) {
        for materials in std::iter::once(&mut self.face.materials).chain(&mut self.part_materials) {
            materials.show_outlines(are_shown);
        }
    }

    /// While it shares a skeleton, the meshes that it has gained must use that one too.
    pub fn share_new_meshes(&mut self) {
        if let Some(shared_skin) = &mut self.shared_skin {
            shared_skin.redirect_meshes(&self.avatar);
        }
    }

    /// Drops the cached physics queries, which is needed when the ground settings change.
    pub fn forget_ground(&mut self) {
        self.ground = None;
    }

    pub(super) fn is_overwritten(&self) -> bool {
        Bones::of(&self.avatar.skeleton).is_some_and(|skeleton| self.bones.is_overwritten(skeleton))
            || self.face.is_overwritten(self.avatar.asset.description())
    }
}

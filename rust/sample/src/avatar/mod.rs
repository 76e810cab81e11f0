//! The sample character, as a VRM file or an MMD model.
//!
//! She is drawn once, in *design space*: 1.45 m tall, in a T-pose, facing +Z with her left at +X.
//! `proportions` then fits her bones and meshes to a spec.

mod bones;
mod expressions;
mod figure;
mod materials;
mod mmd;
mod palette;
mod proportions;
mod rig;
mod springs;
mod vrm;

use glam::{Quat, Vec3};

pub use mmd::MmdAvatar;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VrmVersion {
    V0,
    V1,
}

/// The default is the sample character.
#[derive(Clone, Debug)]
pub struct AvatarSpec {
    pub version: VrmVersion,
    /// Metres from the soles to the crown, whatever the ratios.
    pub height: f32,
    /// Multiplies the length from hip to ankle.
    pub leg_ratio: f32,
    /// Multiplies the length from shoulder to wrist.
    pub arm_ratio: f32,
    /// Multiplies the width between the upper arms.
    pub shoulder_ratio: f32,
    /// 0 is the T-pose that VRM asks for; more lowers the arms into an A-pose.
    pub arm_drop_degrees: f32,
    /// Gives every bone an arbitrary rest rotation, and moves nothing. Only VRM 1.0 allows such rests.
    pub rest_rotation_seed: Option<u64>,
    /// VRM 1.0 names of bones to leave out. Their children and skin weights go to their parents.
    pub omitted_bones: Vec<String>,
    /// Puts nodes that are not humanoid bones into the spine, the neck and the limbs.
    pub helper_bones: bool,
    /// Aims the eyes with expressions instead of bones.
    pub gaze_by_expression: bool,
    /// The colouring of hair, eyes and outfit. There are three, and higher numbers wrap round.
    pub palette: usize,
    /// Makes the VRM as heavy as a typical exported one: twelve meshes with a skin each, and 44 MB of textures.
    pub is_heavy: bool,
}

/// A node of the skeleton, exactly as the file has it: a VRM 0.x faces −Z.
#[derive(Clone, Debug, PartialEq)]
pub struct Joint {
    pub name: String,
    /// The VRM 1.0 name, whatever the version.
    pub humanoid: Option<String>,
    /// Always an earlier joint.
    pub parent: Option<usize>,
    pub translation: Vec3,
    pub rotation: Quat,
}

impl Default for AvatarSpec {
    fn default() -> Self {
        Self {
            version: VrmVersion::V1,
            height: bones::HEIGHT,
            leg_ratio: 1.0,
            arm_ratio: 1.0,
            shoulder_ratio: 1.0,
            arm_drop_degrees: 0.0,
            rest_rotation_seed: None,
            omitted_bones: Vec::new(),
            helper_bones: false,
            gaze_by_expression: false,
            palette: 0,
            is_heavy: false,
        }
    }
}

impl AvatarSpec {
    pub fn to_vrm(&self) -> Vec<u8> {
        vrm::write(self)
    }

    /// The same character at 0.08 m per unit, with MMD's usual bones, morphs and physics. Of the spec, only the
    /// height, ratios, palette and arm drop count, and a drop of 0 gives MMD's usual 35 degrees.
    pub fn to_mmd(&self) -> MmdAvatar {
        mmd::build(self)
    }

    /// The name in the file's meta, which goes with the palette.
    pub fn character_name(&self) -> &'static str {
        palette::Palette::numbered(self.palette).character
    }

    /// The file's first nodes, in order. Builds no mesh.
    pub fn joints(&self) -> Vec<Joint> {
        rig::Rig::new(self).joints
    }
}

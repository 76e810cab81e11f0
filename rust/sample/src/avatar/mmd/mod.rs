//! Makes the figure a typical MMD model.

mod materials;
mod mesh;
mod morphs;
mod physics;
mod skeleton;

use glam::{Vec3, vec3};

use super::bones::{Bones, Side};
use super::palette::Palette;
use super::proportions::Region;
use super::{AvatarSpec, VrmVersion};
use crate::mmd::Model;

const METRES_PER_UNIT: f32 = 0.08;
const ARM_DROP_DEGREES: f32 = 35.0;
/// MMD's models face −Z, with their left still at +X.
const MIRROR: Vec3 = vec3(1.0, 1.0, -1.0);

#[derive(Clone, Debug)]
pub struct MmdAvatar {
    pub model: Model,
    /// Each file's path from the model's folder and its bytes. The paths have `/` where the model has `\`.
    pub textures: Vec<(String, Vec<u8>)>,
}

struct Builder {
    spec: AvatarSpec,
    design: Bones,
    /// For each design bone that carries skin, the model's bone that takes it over.
    skin_bones: Vec<i32>,
    model: Model,
}

pub fn build(spec: &AvatarSpec) -> MmdAvatar {
    let arm_drop_degrees = if spec.arm_drop_degrees == 0.0 { ARM_DROP_DEGREES } else { spec.arm_drop_degrees };
    let textures = materials::textures(Palette::numbered(spec.palette));
    let design = Bones::new();
    let mut builder = Builder {
        spec: AvatarSpec { version: VrmVersion::V1, arm_drop_degrees, ..spec.clone() },
        skin_bones: vec![-1; design.0.len()],
        design,
        model: Model {
            name: spec.character_name().into(),
            comment: "Odori のサンプルモデル".into(),
            textures: textures.iter().map(|(path, _)| path.replace('/', "\\")).collect(),
            ..Model::default()
        },
    };
    builder.add_skeleton();
    let face_starts = builder.add_mesh();
    builder.add_morphs(&face_starts);
    builder.add_physics();
    MmdAvatar { model: builder.model, textures }
}

impl Builder {
    /// A point of design space, in the model's.
    fn point(&self, point: Vec3, region: Region) -> Vec3 {
        self.spec.fit_point(point, region) * MIRROR / METRES_PER_UNIT
    }

    /// Model units for each metre of design space.
    fn scale(&self) -> f32 {
        self.spec.scale() / METRES_PER_UNIT
    }

    fn position(&self, bone: i32) -> Vec3 {
        self.model.bones[bone as usize].position
    }

    /// The model's bones for a design strand, from root to tip.
    fn strand(&self, name: &str) -> Vec<i32> {
        self.design.strand(name).iter().map(|&bone| self.skin_bones[bone]).collect()
    }
}

impl Side {
    fn kanji(self) -> &'static str {
        if self == Self::Left { "左" } else { "右" }
    }

    fn mmd(self, name: &str) -> String {
        format!("{}{name}", self.kanji())
    }
}

//! What is the same for every copy of an avatar: an importer's description of it, and what is measured from that.

mod asset;
mod constraints;
mod description;
mod face;
mod gaze;
mod hull;
mod materials;
mod meta;
pub mod mmd;
mod rig;
mod shape;
mod skin;
mod source;
pub mod spheres;
mod springs;
mod stand_ins;

pub use asset::{AssetId, AssetRegistry, AvatarAsset};
pub use constraints::{Constraint, ConstraintKind, ConstraintModel, RestAxes};
pub use description::{AvatarDescription, BlendShape, Skeleton};
pub use face::{Expression, FaceModel, Group, Override};
pub use gaze::{GazeModel, RangeMap};
pub use hull::Hull;
pub use materials::{AlphaMode, Material, MaterialValue, Shading, Surface, ValueKind};
pub use meta::Meta;
pub use rig::{Bone, Joint, Rig};
pub use shape::{BodyShape, TRUNK, estimated_sole};
pub use skin::BoneHull;
pub use source::SourceModel;
pub(crate) use source::{skeleton_of, stock_joints};
pub use springs::{AngleLimit, Collider, ColliderKind, LimitShape, SpringJoint, SpringModel};

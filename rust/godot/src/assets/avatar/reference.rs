//! How each copy of a model that Odori loaded refers to the model's one asset.

use std::sync::Arc;

use godot::classes::Skeleton3D;
use godot::prelude::*;
use odori_motion::avatar::{AvatarAsset, AvatarDescription};

use crate::convert::meta_of;

// Saved scenes hold this name and the class's, so neither may change.
const META: &str = "odori_traits";

/// Lives in a skeleton's metadata, so that instances and duplicates of the model share it. Its fields are not saved.
#[derive(GodotClass)]
#[class(base = Resource, init, tool, internal, rename = OdoriTraits)]
struct AssetReference {
    description: Option<Arc<AvatarDescription>>,
    /// `None` for a model that is not humanoid without a bone map, such as a wig.
    asset: Option<Arc<AvatarAsset>>,
}

/// Measures the model, and has its skeleton refer to the result.
pub fn store(description: AvatarDescription, skeleton: &mut Gd<Skeleton3D>) {
    let description = Arc::new(description);
    let asset = AvatarAsset::new(description.clone()).ok().map(Arc::new);
    skeleton.set_meta(META, &Gd::from_object(AssetReference { description: Some(description), asset }).to_variant());
}

pub fn stored_description(skeleton: &Gd<Skeleton3D>) -> Option<Arc<AvatarDescription>> {
    meta_of::<Gd<AssetReference>>(skeleton, META)?.bind().description.clone()
}

pub fn stored_asset(skeleton: &Gd<Skeleton3D>) -> Option<Arc<AvatarAsset>> {
    meta_of::<Gd<AssetReference>>(skeleton, META)?.bind().asset.clone()
}

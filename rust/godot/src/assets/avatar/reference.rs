//! How each copy of a model that Odori loaded refers to the model's one asset.

use std::sync::Arc;

use godot::classes::Skeleton3D;
use godot::prelude::*;
use odori_motion::avatar::{AvatarAsset, AvatarDescription};
use odori_motion::problem::Problem;

use super::skeleton::HUMANOID_META;
use crate::convert::meta_of;
use crate::problems;

// Saved scenes hold this name and the class's, so neither may change.
const META: &str = "odori_traits";

/// Lives in a skeleton's metadata, so that instances and duplicates of the model share it.
#[derive(GodotClass)]
#[class(base = Resource, init, tool, internal, rename = OdoriTraits)]
struct AssetReference {
    /// What a scene saves: the description as JSON.
    #[var(get, set, usage_flags = [STORAGE])]
    json: PhantomVar<GString>,
    description: Option<Arc<AvatarDescription>>,
    /// `None` for a model that is not humanoid without a bone map, such as a wig.
    asset: Option<Arc<AvatarAsset>>,
}

#[godot_api]
impl AssetReference {
    #[func]
    fn get_json(&self) -> GString {
        let json = self.description.as_deref().and_then(|description| serde_json::to_string(description).ok());
        GString::from(&json.unwrap_or_default())
    }

    #[func]
    fn set_json(&mut self, json: GString) {
        if json.is_empty() {
            return;
        }
        let cause = match serde_json::from_str::<AvatarDescription>(&json.to_string()) {
            Ok(description) if description.is_consistent() => return self.measure(description),
            Ok(_) => "it refers to a part that it lacks".into(),
            Err(error) => error.to_string(),
        };
        let message = format!("its saved description is damaged, so it has no expressions or springs: {cause}");
        problems::log(&[Problem::warning("An avatar in a scene", message)]);
    }

    fn measure(&mut self, description: AvatarDescription) {
        let description = Arc::new(description);
        self.asset = AvatarAsset::new(description.clone()).ok().map(Arc::new);
        self.description = Some(description);
    }
}

/// Measures the model, and has its skeleton refer to the result.
pub fn store(description: AvatarDescription, skeleton: &mut Gd<Skeleton3D>) {
    let mut reference = AssetReference::new_gd();
    reference.bind_mut().measure(description);
    skeleton.set_meta(META, &reference.to_variant());
}

/// Like `store`, for a skeleton that was made from the description, and so lacks only its humanoid roles.
pub fn store_with_roles(description: AvatarDescription, skeleton: &mut Gd<Skeleton3D>) {
    let (bones, mut names) = (&description.skeleton, VarDictionary::new());
    for (role, bone) in bones.humanoid.iter().filter_map(|(role, &bone)| Some((role, bone?))) {
        names.set(role.name(), bones.bones[bone].name.as_str());
    }
    skeleton.set_meta(HUMANOID_META, &names.to_variant());
    store(description, skeleton);
}

pub fn stored_description(skeleton: &Gd<Skeleton3D>) -> Option<Arc<AvatarDescription>> {
    meta_of::<Gd<AssetReference>>(skeleton, META)?.bind().description.clone()
}

pub fn stored_asset(skeleton: &Gd<Skeleton3D>) -> Option<Arc<AvatarAsset>> {
    meta_of::<Gd<AssetReference>>(skeleton, META)?.bind().asset.clone()
}

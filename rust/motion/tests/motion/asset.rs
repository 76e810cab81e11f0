use std::sync::Arc;

use odori_motion::avatar::{
    AssetRegistry, AvatarAsset, AvatarDescription, BlendShape, Expression, Material, Shading, Surface,
};
use odori_testing::avatar::Avatar;

fn dressed(mesh: &str) -> AvatarDescription {
    AvatarDescription {
        meshes: vec![mesh.into()],
        blend_shapes: vec![BlendShape { name: "smile".into(), mesh: 0, index: 0 }],
        expressions: vec![Expression { name: "happy".into(), shapes: vec![(0, 1.0)], ..Expression::default() }],
        materials: vec![Material {
            shading: Shading::MToon,
            surfaces: vec![Surface { mesh: 0, index: 0 }],
            ..Material::default()
        }],
        ..Avatar::sample().description()
    }
}

#[test]
fn an_asset_comes_back_from_its_bytes_and_damaged_bytes_are_refused() {
    let asset = AvatarAsset::new(Arc::new(dressed("Body"))).unwrap();
    let bytes = asset.to_bytes();
    let copy = AvatarAsset::from_bytes(&bytes).unwrap();
    assert!(copy.id() == asset.id() && copy.description() == asset.description() && copy.rig() == asset.rig());
    assert_eq!(copy.face().names().collect::<Vec<_>>(), ["happy", "smile"]);
    for index in (0..bytes.len()).step_by(37) {
        let mut damaged = bytes.clone();
        damaged[index] ^= 1;
        assert!(AvatarAsset::from_bytes(&damaged).is_err() && AvatarAsset::from_bytes(&bytes[..index]).is_err());
    }
}

#[test]
fn a_model_is_measured_once_and_two_outfits_have_one_body() {
    let registry = AssetRegistry::default();
    let [first, again, other] = ["Body", "Body", "Coat"].map(|mesh| registry.get_or_measure(dressed(mesh)).unwrap());
    assert!(Arc::ptr_eq(&first, &again));
    assert!(other.id() != first.id() && other.body_id() == first.body_id());
}

#[test]
fn a_description_that_refers_to_what_it_lacks_is_refused() {
    let without_meshes = AvatarDescription { meshes: Vec::new(), ..dressed("Body") };
    let mut circular = dressed("Body");
    circular.skeleton.bones[0].parent = Some(1);
    for description in [without_meshes, circular] {
        assert!(AvatarAsset::new(Arc::new(description)).unwrap_err().contains("refers to a part that it lacks"));
    }
}

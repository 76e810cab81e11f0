use odori_scene::limits::Limits;
use odori_scene::model::{CompiledGltf, prepare};
use odori_scene::source::Settings;
use odori_scene::texture::{Channels, Compression, TextureSettings};
use odori_testing::with_compiler;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::model::{changed, split};
use crate::support::seeded;

/// What is compiled of the sample after a change, and the GLB that is left for Godot.
fn compiled(wants_thumbnail: bool, change: impl FnOnce(&mut Value)) -> (CompiledGltf, Vec<u8>) {
    let textures = TextureSettings { compression: Some(Compression::Bc), max_size: None };
    let (mut model, settings) =
        (changed(&Limits::default(), change).unwrap(), Settings { textures, ..Settings::default() });
    (with_compiler(&settings, |compiler| model.compile(wants_thumbnail, compiler)).unwrap(), model.glb())
}

#[test]
fn godot_is_left_a_valid_file_without_what_was_compiled() {
    let whole = changed(&Limits::default(), |_| {}).unwrap().glb();
    let (compiled, rest) = compiled(false, |_| {});
    assert!(compiled.meshes.iter().all(Option::is_some) && compiled.textures.iter().all(Option::is_some));
    let ((before, data), (after, rest_data)) = (split(&whole), split(&rest));
    assert!(rest_data.len() < data.len() / 20, "{} of {}", rest_data.len(), data.len());
    let binds = |json: &Value, data: &[u8]| {
        let accessor = &json["accessors"][json["skins"][0]["inverseBindMatrices"].as_u64().unwrap() as usize];
        let view = &json["bufferViews"][accessor["bufferView"].as_u64().unwrap() as usize];
        data[view["byteOffset"].as_u64().unwrap() as usize..][..view["byteLength"].as_u64().unwrap() as usize].to_vec()
    };
    assert_eq!(binds(&before, data), binds(&after, rest_data));
    prepare(rest, &Limits::default(), &|_| unreachable!()).unwrap();
}

#[test]
fn a_mesh_with_anything_unusual_is_left_whole_to_godot() {
    let changes: [fn(&mut Value); 4] = [
        |primitive| primitive["mode"] = 1.into(),
        |primitive| primitive["attributes"]["JOINTS_1"] = primitive["attributes"]["JOINTS_0"].clone(),
        |primitive| primitive["attributes"]["TEXCOORD_2"] = primitive["attributes"]["TEXCOORD_0"].clone(),
        |primitive| _ = primitive["attributes"].as_object_mut().unwrap().remove("NORMAL"),
    ];
    for change in changes {
        let (compiled, rest) = compiled(false, |json| change(&mut json["meshes"][0]["primitives"][1]));
        assert_eq!(compiled.meshes.iter().map(Option::is_some).collect::<Vec<_>>(), [false, true]);
        let json = split(&rest).0;
        let positions = json["meshes"][0]["primitives"][0]["attributes"]["POSITION"].as_u64().unwrap() as usize;
        assert!(json["accessors"][positions]["count"].as_u64().unwrap() > 100);
        prepare(rest, &Limits::default(), &|_| unreachable!()).unwrap();
    }
}

#[test]
fn an_image_is_compressed_as_its_uses_allow() {
    let channels = |change: fn(&mut Value)| {
        compiled(false, change).0.textures.swap_remove(0).unwrap().blocks.map(|blocks| blocks.1)
    };
    assert_eq!(channels(|_| {}), Some(Channels::Rgb));
    assert_eq!(channels(|json| json["samplers"][0]["magFilter"] = 9728.into()), None);
    assert_eq!(channels(|json| json["materials"][0]["normalTexture"] = json!({ "index": 0 })), Some(Channels::Rgb));
    let only_normals =
        |json: &mut Value| json["materials"] = vec![json!({ "normalTexture": { "index": 0 } }); 6].into();
    assert_eq!(channels(only_normals), Some(Channels::Rg));
}

#[test]
fn a_thumbnail_is_decoded_only_if_it_is_wanted_or_shown() {
    let width = |is_wanted, image: usize| {
        let (mut compiled, _) = compiled(is_wanted, |json| {
            let copy = json["images"][0].clone();
            json["images"].as_array_mut().unwrap().push(copy);
            json["extensions"]["VRMC_vrm"]["meta"]["thumbnailImage"] = image.into();
        });
        compiled.textures.swap_remove(image).unwrap().width
    };
    assert_eq!([width(false, 4), width(true, 4), width(false, 0)], [1, 2048, 2048]);
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn a_damaged_accessor_is_refused_or_gives_whole_geometry(accessor in 0..40usize, key in 0..5usize, number in 0..5130u32) {
        let Ok(mut model) = changed(&Limits::default(), |json| {
            let key = ["count", "byteOffset", "bufferView", "componentType", "type"][key];
            json["accessors"][accessor][key] = match key {
                "type" => ["SCALAR", "VEC2", "VEC3", "VEC4"][number as usize % 4].into(),
                "componentType" => (5120 + number % 7).into(),
                "bufferView" => (number % 50).into(),
                _ => (number % 300).into(),
            };
        }) else { return Ok(()) };
        let compiled = with_compiler(&Settings::default(), |compiler| model.compile(false, compiler)).unwrap();
        for geometry in compiled.meshes.iter().flatten().flatten().map(|primitive| &primitive.geometry) {
            let count = geometry.positions.len();
            prop_assert_eq!([geometry.normals.len(), geometry.tangents.len(), geometry.weights.len() / 4], [count; 3]);
            prop_assert!(geometry.indices.iter().all(|&index| (index as usize) < count));
        }
    }
}

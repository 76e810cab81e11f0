use odori_motion::humanoid::HumanBone;
use odori_sample::avatar::{AvatarSpec, VrmVersion};
use odori_scene::limits::Limits;
use odori_scene::model::prepare;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::model::{changed, split};
use crate::support::{assert_fails, seeded};

#[test]
fn both_versions_give_the_same_humanoid_bones() {
    let [old, new] = [VrmVersion::V0, VrmVersion::V1].map(|version| {
        prepare(AvatarSpec { version, ..AvatarSpec::default() }.to_vrm(), &Limits::default(), &|_| unreachable!())
            .unwrap()
            .vrm
            .unwrap()
    });
    assert!(old.humanoid == new.humanoid && old.humanoid[HumanBone::LeftThumbMetacarpal].is_some());
}

#[test]
fn the_result_names_no_outside_file() {
    let model = changed(&Limits::default(), |json| json["images"][0] = json!({ "uri": "gone.png" })).unwrap();
    assert!(!split(&model.glb()).0.to_string().contains("\"uri\""));
    assert_eq!(model.losses, ["images[0] is left blank: absent"]);
}

#[test]
fn what_would_break_the_importer_is_refused_with_its_place() {
    for (pointer, value, words) in [
        ("/nodes/3/children/0", json!(9999), "nodes[3].children[0] names one of the nodes"),
        ("/nodes/3/children/0", json!(0), "own ancestor"),
        ("/skins/0/joints/2", json!(-1), "skins[0].joints[2]"),
        ("/accessors/0/count", json!(4e9), "accessors[0]"),
        ("/bufferViews/1/byteLength", json!(1e12), "bufferViews[1]"),
        ("/asset/version", json!("1.0"), "not a glTF 2"),
    ] {
        assert_fails(
            changed(&Limits::default(), |json| *json.pointer_mut(pointer).unwrap() = value).map(|_| ()),
            words,
        );
    }
    let hollow = json!({ "componentType": 5126, "type": "MAT4", "count": 2e9 });
    assert_fails(
        changed(&Limits::default(), |json| json["accessors"].as_array_mut().unwrap().push(hollow)).map(|_| ()),
        "inflated_size_mb",
    );
    assert_fails(changed(&Limits::default(), |json| json["images"] = vec![json!({}); 4097].into()).map(|_| ()), "4096");
    let small = Limits { texture_size: 4, ..Limits::default() };
    assert!(changed(&small, |_| {}).unwrap().losses[0].contains("odori/limits/texture_size"));
}

#[test]
fn a_sparse_accessor_stays_within_its_data_and_its_count() {
    let with = |count: u32, replaced: u32| {
        let sparse = json!({
            "count": replaced, "indices": { "bufferView": 0, "componentType": 5121 }, "values": { "bufferView": 0 },
        });
        let model = json!({
            "asset": { "version": "2.0" },
            "buffers": [{ "uri": "a.bin" }],
            "bufferViews": [{ "buffer": 0, "byteLength": 8 }],
            "accessors": [{ "componentType": 5126, "type": "SCALAR", "count": count, "sparse": sparse }],
        });
        prepare(model.to_string().as_bytes(), &Limits::default(), &|_| Ok((3..11).collect())).map(|m| m.mesh_bytes)
    };
    assert_eq!(with(5, 2), Ok(20));
    assert_fails(with(4, 2), "accessors[0].sparse");
    assert_fails(with(9, 3), "accessors[0].sparse");
}

#[test]
fn an_attribute_of_the_wrong_type_is_refused() {
    let result = changed(&Limits::default(), |json| {
        let attributes = &mut json["meshes"][0]["primitives"][0]["attributes"];
        attributes["NORMAL"] = attributes["WEIGHTS_0"].clone();
    });
    assert_fails(result.map(|_| ()), "meshes[0]: an attribute's accessor is of the wrong type");
}

#[test]
fn old_univrms_ways_of_saying_none_are_left_out() {
    let model = changed(&Limits::default(), |json| {
        let target = json!({ "extra": { "name": "smile" }, "NORMAL": -1 });
        json["meshes"][0]["primitives"][0] =
            json!({ "attributes": { "NORMAL": -1 }, "material": -1, "targets": [target] });
    });
    assert_eq!(
        split(&model.unwrap().glb()).0["meshes"][0]["primitives"][0],
        json!({ "attributes": {}, "targets": [{}], "extras": { "targetNames": ["smile"] } })
    );
}

#[test]
fn every_surface_of_a_mesh_gets_the_same_named_shapes() {
    let model = changed(&Limits::default(), |json| {
        let named = json!({ "attributes": {}, "targets": [{}], "extras": { "targetNames": ["smile"] } });
        json["meshes"][0] = json!({ "primitives": [named, { "attributes": {}, "targets": [{}, {}] }] });
    });
    let mesh = &split(&model.unwrap().glb()).0["meshes"][0];
    assert_eq!(mesh["extras"]["targetNames"], json!(["smile", "morph_1"]));
    assert_eq!(mesh["primitives"][0]["extras"], mesh["extras"]);
    assert_eq!(mesh["primitives"][0]["targets"], json!([{}, {}]));
}

#[test]
fn only_extensions_that_the_engine_must_know_stay_required() {
    let requiring = |names: Value| {
        changed(&Limits::default(), |json| json["extensionsRequired"] = names).map(|model| model.required_extensions)
    };
    assert_eq!(requiring(json!(["KHR_mesh_quantization", "VRMC_vrm", "EXT_other"])).unwrap(), ["EXT_other"]);
    assert_fails(requiring(json!(["EXT_meshopt_compression"])), "without meshopt compression");
}

#[test]
fn parts_that_the_importer_takes_for_granted_are_checked() {
    let with = |mut model: Value| {
        model["asset"] = json!({ "version": "2.0" });
        prepare(model.to_string().as_bytes(), &Limits::default(), &|_| unreachable!()).map(|m| split(&m.glb()).0)
    };
    assert_eq!(with(json!({ "scene": -1 })).unwrap().get("scene"), None);
    assert_fails(with(json!({ "cameras": [{}] })), "cameras[0] has no type");
    let animations = json!([{ "channels": [{ "target": { "node": 0, "path": "weights" } }] }]);
    assert_fails(with(json!({ "nodes": [{ "mesh": 0 }], "meshes": [{}], "animations": animations })), "animations[0]");
}

#[test]
fn a_crowd_of_namesakes_is_numbered() {
    let model = json!({ "asset": { "version": "2.0" }, "nodes": vec![json!({ "name": "leaf" }); 101] });
    let model = prepare(model.to_string().as_bytes(), &Limits::default(), &|_| unreachable!()).unwrap();
    let nodes = &split(&model.glb()).0["nodes"];
    assert_eq!([&nodes[99]["name"], &nodes[100]["name"]], ["leaf", "leaf_100"]);
}

#[test]
fn an_animation_too_long_to_bake_is_refused() {
    let model = json!({
        "asset": { "version": "2.0" },
        "buffers": [{ "uri": "a.bin" }],
        "bufferViews": [{ "buffer": 0, "byteLength": 8 }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "type": "SCALAR", "count": 2 }],
        "animations": [{ "samplers": [{ "input": 0 }], "channels": [{ "sampler": 0 }] }],
    });
    let ending_at = |end: f32| {
        let times = [0.0, end].map(f32::to_le_bytes).concat();
        prepare(model.to_string().as_bytes(), &Limits::default(), &|_| Ok(times.clone())).map(|m| m.mesh_bytes)
    };
    assert_eq!(ending_at(3600.0), Ok(8));
    assert_fails(ending_at(1e8), "with its animations baked");
    assert_fails(ending_at(f32::NAN), "animations[0]");
}

#[test]
fn json_that_would_swell_in_memory_is_refused() {
    let model = format!(r#"{{"asset":{{"version":"2.0"}},"extras":[{}0]}}"#, "0,".repeat(4_000_000));
    assert_fails(prepare(model.as_bytes(), &Limits::default(), &|_| unreachable!()).map(|_| ()), "4000000 values");
}

fn pointers(value: &Value, here: String, all: &mut Vec<String>) {
    match value {
        Value::Array(items) => {
            for (index, item) in items.iter().take(2).enumerate() {
                pointers(item, format!("{here}/{index}"), all);
            }
        }
        Value::Object(members) => {
            for (key, item) in members {
                pointers(item, format!("{here}/{key}"), all);
            }
        }
        _ => {}
    }
    all.push(here);
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn any_value_anywhere_gives_a_model_or_a_cause(place: prop::sample::Index, value in prop::sample::select(vec![json!(null), json!(-1), json!(1e30), json!("x"), json!([7]), json!({})])) {
        let result = changed(&Limits::default(), |json| {
            let mut all = Vec::new();
            pointers(json, String::new(), &mut all);
            *json.pointer_mut(place.get::<String>(&all)).unwrap() = value;
        });
        prop_assert!(result.map_or_else(|cause| !cause.is_empty(), |model| split(&model.glb()).0["buffers"][0]["uri"].is_null()));
    }
}

use glam::{BVec4A, Vec4};
use odori_scene::limits::Limits;
use odori_scene::model::{FirstPerson, Vrm};
use serde_json::{Value, json};

use crate::support::model::changed;

/// The sample's nodes and meshes, described as VRM 0.x. The root of that extension is made from the file's JSON.
fn old_vrm(root: impl FnOnce(&Value) -> Value) -> Vrm {
    let model = changed(&Limits::default(), |json| json["extensions"] = json!({ "VRM": root(json) }));
    model.unwrap().vrm.unwrap()
}

#[test]
fn an_unknown_preset_is_known_by_its_name_unless_that_preset_exists() {
    let binds = json!([{ "mesh": 0, "index": 0 }]);
    let group = |name: &str, preset: &str| json!({ "name": name, "presetName": preset, "binds": binds });
    let groups = [
        group("A", "unknown"),
        group("Joy", "unknown"),
        group("Grin", "joy"),
        group("a", "unknown"),
        group("Hat", "unknown"),
    ];
    let vrm = old_vrm(|_| json!({ "blendShapeMaster": { "blendShapeGroups": groups } }));
    let names: Vec<_> = vrm.expressions.iter().map(|expression| expression.name.as_str()).collect();
    assert_eq!(names, ["aa", "Joy", "happy", "a", "Hat"]);
}

#[test]
fn an_old_uv_bind_may_set_one_axis_alone() {
    let values = ["_MainTex_ST_S", "_MainTex_ST_T", "_MainTex_ST"]
        .map(|name| json!({ "materialName": "Iris", "propertyName": name, "targetValue": [2, 0.5, 0.25, 0.125] }));
    let vrm = old_vrm(|_| json!({ "blendShapeMaster": { "blendShapeGroups": [{ "materialValues": values }] } }));
    let binds = &vrm.expressions[0].materials;
    let axes: Vec<_> = binds.iter().map(|bind| bind.is_set).collect();
    assert_eq!(axes, [BVec4A::new(true, false, true, false), BVec4A::new(false, true, false, true), BVec4A::TRUE]);
    assert_eq!(binds[1].target, Vec4::new(2.0, 0.5, 0.25, 0.375));
}

#[test]
fn an_old_first_person_annotation_reaches_the_node_of_its_mesh() {
    let mut node = None;
    let vrm = old_vrm(|json| {
        node = json["nodes"].as_array().unwrap().iter().position(|node| node["mesh"] == 1);
        json!({ "firstPerson": { "meshAnnotations": [{ "mesh": 1, "firstPersonFlag": "ThirdPersonOnly" }] } })
    });
    assert_eq!(vrm.first_person, [(node.unwrap(), FirstPerson::ThirdPersonOnly)]);
}

#[test]
fn an_index_past_the_end_of_its_list_is_named() {
    let warnings = |change: fn(&mut Value)| changed(&Limits::default(), change).unwrap().vrm.unwrap().warnings;
    assert_eq!(warnings(|json| json["extensions"]["VRMC_springBone"]["springs"][0]["center"] = (-1).into()), [""; 0]);
    assert_eq!(
        warnings(|json| json["extensions"]["VRMC_springBone"]["springs"][0]["joints"][1]["node"] = 999.into()),
        ["extensions.VRMC_springBone.springs[0].joints[1].node: there is no nodes[999], so it is ignored"]
    );
    let two_textures = warnings(|json| {
        for material in [0, 1] {
            json["materials"][material]["extensions"]["VRMC_materials_mtoon"]["matcapTexture"] = json!({ "index": 99 });
        }
    });
    let place = "materials[0].extensions.VRMC_materials_mtoon.matcapTexture.index";
    assert_eq!(two_textures, [format!("{place}: there is no textures[99], so it is ignored (2 such places in all)")]);
}

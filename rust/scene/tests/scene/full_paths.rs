//! A loaded scene as one of the application's own layers, and a saved one that refers to its files.

use odori_scene::layers::{LayerSource, merge_inline};
use odori_scene::loaded::LoadedScene;
use odori_scene::share;
use serde_json::{Value, json};

use crate::support::{World, scene_naming};

#[test]
fn full_paths_name_the_same_files_and_none_that_the_scene_was_refused() {
    let world = World::new();
    let (model, secret) = (world.write("show/a.vrm", "model"), world.write("private/secret.vmd", "secret"));
    let dancer = |model: &str, motion: &str| json!({ "Model": { "ModelFilePath": model }, "Animation": { "AnimationFilePath": motion } });
    let dancers = json!({
        "found": dancer("A.VRM", "absent.vmd"),
        "outside": dancer("a.vrm", &secret),
        "above": dancer("a.vrm", "../private/secret.vmd"),
        "unseen": dancer("", &world.path("private/other.vmd")),
    });
    let scene = world.load(&[&world.write("show/s.json", json!({ "Motions": dancers }).to_string())]);
    let full = scene.json_with_full_paths();
    assert_eq!(full["Motions"]["found"]["Model"]["ModelFilePath"], model.replace('\\', "/"));
    assert_eq!(full["Motions"]["found"]["Animation"]["AnimationFilePath"], json!(["absent.vmd"]));
    assert!(!full.to_string().contains("private"), "{full}");

    let again = |layer: &Value| {
        let merged = merge_inline(&[LayerSource::Inline(layer.clone())], &world.settings.limits).unwrap();
        LoadedScene::of_known(merged, &scene.known(false, &world.cache))
    };
    assert_eq!(again(&full).unwrap().failed_paths(), ["absent.vmd"]);
    assert!(again(&json!({ "Motions": { "a": dancer(&model, &secret) } })).is_none(), "a new file needs a worker");
}

#[test]
fn a_json_can_refer_to_its_files_and_copy_none() {
    let world = World::new();
    let saved = world.write("parent/shows/s.json", "");
    for (file, written) in [
        ("parent/shows/near/a.vrm", "near/a.vrm".to_owned()),
        ("parent/avatars/a.vrm", "../avatars/a.vrm".to_owned()),
        ("downloads/a.vrm", world.path("downloads/a.vrm").replace('\\', "/")),
    ] {
        let layer = LayerSource::Inline(serde_json::from_str(&scene_naming(&world.write(file, file))).unwrap());
        share::save(&mut world.finder(Default::default()), &[layer], saved.as_ref(), "", false).unwrap();
        let json: Value = serde_json::from_slice(&std::fs::read(&saved).unwrap()).unwrap();
        assert_eq!(json["Motions"]["a"]["Model"]["ModelFilePath"], written);
        assert_eq!(world.model(&[&saved]).is_ok_and(|content| content == file), file.starts_with("parent"));
    }
    assert!(!std::path::Path::new(&world.path("parent/shows/s_files")).exists());
}

use odori_scene::source::{FindError, Kind};
use zip::write::SimpleFileOptions;

use crate::support::{World, all, assert_fails, patched, scene_naming, zip, zip_with};

#[test]
fn a_relative_path_is_sought_in_the_last_layer_first_and_the_parent_last() {
    let world = World::new();
    let layers = [world.write("one/s.json", scene_naming("m.vrm")), world.write("two/s.json", "{}")];
    for folder in ["parent", "one", "two"] {
        world.write(&format!("{folder}/m.vrm"), folder);
        assert_eq!(world.model(&[&layers[0], " ", &layers[1]]).unwrap(), folder);
    }
}

#[test]
fn a_missing_layer_is_reported_and_the_others_are_kept() {
    let world = World::new();
    world.write("parent/s.json", scene_naming(""));
    let loaded = world.load(&["s.json", "absent.json"]);
    assert_eq!((loaded.definition.dancers.len(), &loaded.failure), (1, &None));
    assert!(all(&loaded.problems).starts_with("absent.json: "));
    assert!(matches!(world.load(&["absent.json"]).failure, Some(FindError::Absent(_))));
}

#[test]
fn names_are_found_in_any_case_and_unicode_form() {
    let world = World::new();
    world.write("stranger/Models/か\u{3099}.VRM", "disk");
    world.write("project/Data/A.vrm", "project");
    world.write("stranger/Pack.zip", zip(&[("D/か\u{3099}.vrm", "entry"), ("x.vrm", "lower"), ("X.vrm", "upper")]));
    for (path, found) in [
        (r"models\が.vrm", "disk"),
        ("res://data/a.VRM", "project"),
        ("pack.zip/d/が.VRM", "entry"),
        ("pack.zip/X.vrm", "upper"),
    ] {
        assert_eq!(world.model_at(path).unwrap(), found);
    }
}

#[test]
fn a_uid_stands_for_a_file_of_the_project() {
    let world = World::new();
    world.write("project/by_uid.vmd", "found");
    assert_eq!(world.model_at("uid://known").unwrap(), "found");
    assert_fails(world.model_at("uid://other"), "no file of the project has this uid");
}

#[test]
fn zip_names_are_decoded_before_they_are_split() {
    let world = World::new();
    for name in [encoding_rs::SHIFT_JIS.encode(r"表\ソ.vrm").0.into_owned(), r"表\ソ.vrm".into()] {
        let placeholder = "#".repeat(name.len());
        world.write("stranger/a.zip", patched(zip(&[(&placeholder, "found")]), placeholder.as_bytes(), &name));
        assert_eq!(world.model_at("a.zip/表/ソ.vrm").unwrap(), "found");
    }
}

#[test]
fn a_bare_zip_or_folder_is_a_scene_or_its_first_asset() {
    let world = World::new();
    let scene = scene_naming("m.vrm");
    let debris = ("__MACOSX/d/._s.json", "\0");
    let cases: [(&[_], _, _); 4] = [
        (&[debris, ("d/s.JSON", &scene), ("d/m.vrm", "beside")], "", "beside"),
        (&[("d/s.json", &scene), ("d/m.vrm", "beside"), ("m.vrm", "root")], "", "root"),
        (&[("a.json", "{}"), ("e/f/s.json", &scene), ("e/m.vrm", "named")], "/e", "named"),
        (&[("readme.txt", ""), ("d/x.vrm", "loose"), ("d/x.vmd", "")], "", "loose"),
    ];
    for (files, folder, found) in cases {
        assert_eq!(world.model(&[&(world.write(&format!("{found}.zip"), zip(files)) + folder)]).unwrap(), found);
    }
    assert_eq!(world.load(&[&world.path("loose.zip")]).definition.dancers[0].1.animation.paths[0].text, "d/x.vmd");
    world.write("parent/show/b.json", "not this one");
    world.write("parent/show/a.json", scene_naming("../../beside.zip"));
    world.write("parent/beside.zip", "");
    assert_fails(world.model(&["show"]), "parent_path");
    world.write("parent/show/a.json", scene_naming("../pack.zip"));
    world.write("parent/pack.zip", zip(&[("a.vmd", ""), ("d/b.glb", "first"), ("c.vrm", "")]));
    assert_eq!(world.model(&["show"]).unwrap(), "first");
}

#[test]
fn an_editors_hidden_files_are_not_a_zips_scene() {
    let world = World::new();
    let scene = scene_naming(".models/m.vrm");
    let files = [("d/.vscode/settings.json", "{}"), ("d/z.json", &scene), ("d/a.json", "{}"), ("d/.models/m.vrm", "m")];
    let path = world.write("a.zip", zip(&files));
    assert_eq!(world.model(&[&path]).unwrap(), "m");
    assert_eq!(world.model(&[&(path + "/D")]).unwrap(), "m");
}

#[test]
fn resources_are_registered_or_found_by_name() {
    let world = World::new();
    world.write("project/resources/avatars/Rin.vrm", "in the folder");
    world.write("project/resources/rin.vmd", "a motion");
    assert_eq!(world.model_at("miku as resource").unwrap(), "registered");
    assert_eq!(world.model_at("rin as resource").unwrap(), "in the folder");
    assert_fails(world.model_at("../resources/in as resource"), "register_resource");
}

#[test]
fn a_protected_zip_opens_only_with_its_password() {
    use zip::unstable::write::FileOptionsExt;
    let old = SimpleFileOptions::default().with_deprecated_encryption(&[0x94, 0xE9, 0x96, 0xA7]).unwrap();
    for options in [SimpleFileOptions::default().with_aes_encryption(zip::AesMode::Aes256, "秘密"), old] {
        let mut world = World::new();
        world.write("stranger/a.zip", zip_with(options, &[("m.vrm", "inside")]));
        world.settings.zip_password = "秘密".into();
        assert_eq!(world.model_at("a.zip").unwrap(), "inside");
        for (password, words) in [("", "needs a password"), ("wrong", "does not open it")] {
            world.settings.zip_password = password.into();
            assert_fails(world.model_at("a.zip"), words);
        }
    }
}

#[test]
fn a_damaged_or_swollen_zip_is_refused() {
    let mut world = World::new();
    let content = "x".repeat(0x0012_3456);
    let whole = zip(&[("m.vrm", &content)]);
    world.write("stranger/cut.zip", &whole[..whole.len() - 30]);
    world.write("stranger/lying.zip", patched(whole.clone(), &[0x56, 0x34, 0x12, 0], &[9, 0, 0, 0]));
    world.write("stranger/big.zip", whole);
    world.settings.limits.inflated_bytes = 1 << 20;
    assert_fails(world.model_at("cut.zip/m.vrm"), "not a whole zip");
    assert_fails(world.model_at("lying.zip/m.vrm"), "zip entry");
    assert_fails(world.model_at("big.zip/m.vrm"), "larger than 1 MB, the limit set by odori/limits/inflated_size_mb");
}

#[test]
fn a_large_file_takes_no_more_memory_than_its_size() {
    let world = World::new();
    let (path, size) = (world.write("m.vrm", ""), 68 << 20);
    std::fs::File::create(&path).unwrap().set_len(size as u64).unwrap();
    let bytes = world.fetch(&path, Default::default()).unwrap();
    assert_eq!((bytes.len(), bytes.capacity()), (size, size + 1));
}

#[test]
fn parallel_and_sequential_loads_agree_and_a_panic_costs_one_asset() {
    for sequential in [false, true] {
        let mut world = World::new();
        world.settings.sequential = sequential;
        let files: Vec<_> = (0..40)
            .map(|n| (format!("{n}.vrm"), if n == 7 { "panic".into() } else { n.to_string().repeat(9999) }))
            .collect();
        let entries: String = files.iter().map(|(name, _)| format!("'{name}': {{ModelFilePath: '{name}'}},")).collect();
        let scene = format!("{{BackGrounds: {{{entries}}}}}");
        let zipped: Vec<_> = files.iter().map(|(name, text)| (&**name, &**text)).chain([("s.json", &*scene)]).collect();
        let loaded = world.load(&[&world.write("a.zip", zip(&zipped))]);
        for ((_, model), (_, text)) in loaded.definition.backgrounds.iter().zip(&files) {
            let found = loaded.asset(Kind::Model, model.path.as_ref().unwrap()).map(|built| &built.item.0);
            assert_eq!(found, Some(text).filter(|text| *text != "panic"));
        }
        assert!(loaded.problems.len() == 1 && loaded.problems[0].path.ends_with("a.zip/7.vrm"));
    }
}

#[test]
fn a_relative_layer_is_sought_in_the_parent_whatever_layers_came_before() {
    let world = World::new();
    for layer in ["sub/a.json", "b.json", "c.json"] {
        world.write(&format!("parent/{layer}"), "{}");
    }
    assert_eq!(all(&world.load(&["sub/a.json", "b.json", "c.json"]).problems), "");
}

#[test]
fn a_model_is_loaded_again_when_a_file_beside_it_changes() {
    let world = World::new();
    world.write("stranger/m.gltf", "include m.bin");
    for (content, loads) in [("one", 1), ("", 1), ("another", 2)] {
        if !content.is_empty() {
            world.write("stranger/m.bin", content);
        }
        assert!(world.model_at("m.gltf").unwrap().contains(content));
        assert_eq!(world.cache.stats().loads, loads);
    }
}

use glam::Quat;
use odori_sample::avatar::AvatarSpec;
use odori_sample::vmd::{BoneKey, MorphKey, Vmd};
use odori_sample::{dance, stage};
use odori_scene::format::ScenePath;
use odori_scene::loaded::LoadedScene;
use odori_scene::pack::Pack;
use odori_scene::source::{Kind, Role};
use odori_testing::{rotation_key, translation_key};
use serde_json::json;

use crate::support::{Text, World, all, scene_naming, wav, zip, zip_of_bytes};

fn avatar() -> Vec<u8> {
    br#"{"asset": {"version": "2.0"}, "extensions": {"VRMC_vrm": {}}}"#.into()
}

fn pmx(texture: &str) -> Vec<u8> {
    let mut model = AvatarSpec::default().to_mmd().model;
    for (index, path) in model.textures.iter_mut().enumerate() {
        *path = format!("{texture}{index}.png");
    }
    model.to_pmx()
}

fn dance_from(x: f32, seconds: u32) -> Vec<u8> {
    let turn = rotation_key("上半身", 30 * seconds, Quat::from_rotation_y(1.0));
    Vmd {
        bones: vec![translation_key("センター", 0, [x, 0.0, 0.0]), BoneKey::new("上半身", 0), turn],
        ..Vmd::default()
    }
    .to_bytes()
}

fn dance(seconds: u32) -> Vec<u8> {
    dance_from(0.0, seconds)
}

/// As MMD saves it, with a resting key on the body.
fn face(morph: &str, seconds: u32) -> Vec<u8> {
    let morphs = [0, seconds].map(|at| MorphKey { name: morph.into(), frame: 30 * at, weight: at.min(1) as f32 });
    Vmd { bones: vec![BoneKey::new("上半身", 0)], morphs: morphs.into(), ..Vmd::default() }.to_bytes()
}

fn camera() -> Vec<u8> {
    Vmd { lights: Vec::new(), ..dance::camera() }.to_bytes()
}

fn light() -> Vec<u8> {
    let both = dance::camera();
    Vmd { cameras: both.cameras[..1].to_vec(), ..both }.to_bytes()
}

fn song(seconds: u32) -> Vec<u8> {
    wav(1, 8, 1, seconds, |_, _| 0.0)
}

fn write_all(world: &World, folder: &str, files: &[(&str, Vec<u8>)]) -> Vec<String> {
    files.iter().map(|(name, bytes)| world.write(&format!("{folder}/{name}"), bytes)).collect()
}

fn load_zip(files: &[(&str, Vec<u8>)]) -> LoadedScene<Text> {
    let world = World::new();
    world.load(&[&world.write("pack.zip", zip_of_bytes(files))])
}

/// The names of the files that were loaded: each dancer's, then the camera, the light, the music and the stages.
fn summary(scene: &LoadedScene<Text>) -> String {
    let name = |kind, path: &ScenePath| scene.asset(kind, path).map_or("missing", |built| &built.file_name).to_owned();
    let (definition, mut names) = (&scene.definition, Vec::new());
    for (_, dancer) in &definition.dancers {
        names.extend(dancer.model.path.iter().map(|path| name(Kind::Model, path)));
        names.extend(dancer.animation.paths.iter().map(|path| name(Kind::Motion, path)));
        names.extend(dancer.animation.face_motions.iter().map(|path| format!("face:{}", name(Kind::Motion, path))));
    }
    names.extend(definition.camera.path.iter().map(|path| format!("camera:{}", name(Kind::Motion, path))));
    names.extend(definition.camera.light.iter().map(|path| format!("light:{}", name(Kind::Motion, path))));
    names.extend(definition.audio.path.iter().map(|path| format!("music:{}", name(Kind::Audio, path))));
    let stages = definition.backgrounds.iter().filter_map(|stage| stage.1.path.as_ref());
    names.extend(stages.map(|path| format!("stage:{}", name(Kind::Model, path))));
    names.join(" ")
}

#[test]
fn a_folder_a_zip_and_loose_files_give_one_scene_in_any_order() {
    let mut files = vec![
        ("1.vmd", camera()),
        ("2.vmd", face("あ", 4)),
        ("3.vmd", light()),
        ("4", dance(4)),
        ("5.glb", stage::glb()),
        ("6.vrm", avatar()),
        ("7.mp3", song(4)),
        ("8.txt", encoding_rs::SHIFT_JIS.encode("再配布は禁止です。\r\n").0.into()),
    ];
    for _ in 0..files.len() {
        files.rotate_left(1);
        let world = World::new();
        let loose = write_all(&world, "folder", &files);
        let mut with_debris = files.clone();
        with_debris.extend([("0.json", br#"{"volume": 3}"#.into()), ("0.fx", b"float4 x;".into())]);
        let zip = world.write("a.zip", zip_of_bytes(&with_debris));
        for layers in [vec![world.path("folder")], vec![zip], loose] {
            let scene = world.load(&layers.iter().map(String::as_str).collect::<Vec<_>>());
            assert_eq!(summary(&scene), "6.vrm 4 face:2.vmd camera:1.vmd light:3.vmd music:7.mp3 stage:5.glb");
            assert_eq!(all(&scene.problems), "");
            assert_eq!(scene.definition.dancers[0].1.animation_info.readme, "再配布は禁止です。");
        }
    }
}

#[test]
fn one_file_of_any_kind_is_a_scene_or_is_named() {
    let world = World::new();
    for (bytes, expected, words) in [
        (avatar(), "file", ""),
        (song(1), "music:file", ""),
        (camera(), "camera:file", ""),
        (stage::glb(), "stage:file", ""),
        (dance(1), "missing", "no avatar, and needs one"),
        (b"Thank you for downloading.".into(), "", "only text"),
        (b"\x89PNG\r\n\x1A\n\0\0".into(), "", "an image (PNG)"),
        (b"Rar!\x1A\x07\0\0".into(), "", "an archive (RAR)"),
    ] {
        let scene = world.load(&[&world.write("file", bytes)]);
        let problems = all(&scene.problems);
        assert_eq!((summary(&scene).as_str(), scene.failure.is_some()), (expected, expected.is_empty()), "{problems}");
        assert!(problems.contains(words) && problems.is_empty() == words.is_empty(), "{problems}");
    }
}

#[test]
fn a_choice_is_stated_with_what_else_there_was() {
    let scene = load_zip(&[
        ("a.vrm", avatar()),
        ("source.pmx", pmx("t")),
        ("60fps.vmd", dance(40)),
        ("full.vmd", dance(20)),
        ("short.vmd", dance(8)),
        ("lips.vmd", face("あ", 20)),
        ("lips2.vmd", face("あ", 19)),
        ("eyes.vmd", face("まばたき", 20)),
        ("cut.vmd", b"Vocal".into()),
    ]);
    assert_eq!(summary(&scene), "a.vrm full.vmd face:lips.vmd face:eyes.vmd");
    let problems = all(&scene.problems);
    for words in
        ["full.vmd is used. There is also 60fps.vmd, short.vmd", "also source.pmx", "also lips2.vmd", "cut.vmd: "]
    {
        assert!(problems.contains(words), "{problems}");
    }
    let scene = load_zip(&[("a.vrm", avatar()), ("full.vmd", dance(20)), ("short.vmd", dance(8)), ("s.wav", song(8))]);
    assert_eq!(summary(&scene), "a.vrm short.vmd music:s.wav");
}

#[test]
fn a_dance_takes_the_files_of_its_own_folder() {
    let scene = load_zip(&[
        ("model/a.vrm", avatar()),
        ("model/readme.txt", b"of the model".into()),
        ("x/dance.vmd", dance(9)),
        ("x/x-camera.vmd", camera()),
        ("x/x-eyes.vmd", face("まばたき", 9)),
        ("x/readme.txt", b"of the other".into()),
        ("y/y.vmd", dance(12)),
        ("y/y-camera.vmd", camera()),
        ("y/readme.txt", b"of the dance".into()),
    ]);
    assert_eq!(summary(&scene), "a.vrm y.vmd camera:y-camera.vmd");
    let dancer = &scene.definition.dancers[0].1;
    assert_eq!([&dancer.model_info.readme, &dancer.animation_info.readme], ["of the model", "of the dance"]);
}

#[test]
fn several_avatars_stand_in_a_line_unless_their_dances_place_them() {
    let places =
        |scene: &LoadedScene<Text>| scene.definition.dancers.iter().map(|it| it.1.model.position.x).collect::<Vec<_>>();
    let scene =
        load_zip(&[("a.pmx", pmx("a")), ("a (no hat).pmx", pmx("a")), ("b.pmx", pmx("b")), ("d.vmd", dance(4))]);
    assert_eq!((summary(&scene).as_str(), places(&scene)), ("a.pmx d.vmd b.pmx d.vmd", vec![-0.6, 0.6]));
    let duet =
        [("a.vrm", avatar()), ("b.vrm", avatar()), ("l.vmd", dance_from(-8.0, 4)), ("r.vmd", dance_from(8.0, 4))];
    let scene = load_zip(&duet);
    assert_eq!((summary(&scene).as_str(), places(&scene)), ("a.vrm l.vmd b.vrm r.vmd", vec![0.0, 0.0]));
}

#[test]
fn a_motion_pack_takes_its_avatar_from_any_other_layer() {
    let world = World::new();
    let pack = world.write("pack.zip", zip_of_bytes(&[("c.vmd", camera()), ("d.vmd", dance(4))]));
    let model = world.write("model.zip", zip_of_bytes(&[("m/m.vrm", avatar()), ("m/sample.vmd", dance(9))]));
    let earlier = world.write("model.json", scene_naming(&format!("{model}/m/m.vrm")));
    for layers in [[&pack, &model], [&model, &pack], [&earlier, &pack]] {
        assert_eq!(summary(&world.load(&layers.map(String::as_str))), "m.vrm d.vmd camera:c.vmd");
    }
    assert!(all(&world.load(&[&pack]).problems).contains("pack.zip: it has a dance but no avatar"));
}

#[test]
fn loose_files_over_a_scene_swap_their_parts_and_credits() {
    let world = World::new();
    let old = json!({
        "Model": { "ModelFilePath": "old.vrm" },
        "Animation": { "AnimationFilePath": "old.vmd", "FaceMotionFilePath": "lips.vmd", "FrameRate": 60 },
        "ModelInformation": { "Author": "old" },
    });
    let scene = json!({ "Motions": { "a": old, "b": old } }).to_string().into();
    let files = [("s.json", scene), ("new.vmd", dance(4)), ("new.vrm", avatar()), ("old.vrm", avatar())];
    let paths = write_all(&world, "show", &files);
    let scene = world.load(&[&paths[0], &paths[1], &paths[2]]);
    assert_eq!(summary(&scene), "new.vrm new.vmd old.vrm new.vmd");
    let [a, b] = [0, 1].map(|index| &scene.definition.dancers[index].1);
    assert_eq!((a.model_info.author.as_str(), b.model_info.author.as_str(), a.animation.speed), ("", "old", 1.0));
}

#[test]
fn a_bare_zip_gives_each_key_the_file_that_suits_it() {
    let world = World::new();
    let files = [
        ("1.vmd", face("あ", 4)),
        ("2.vmd", camera()),
        ("3.vmd", dance(4)),
        ("4.glb", stage::glb()),
        ("5.vrm", avatar()),
    ];
    world.write("p.zip", zip_of_bytes(&files));
    let scene = json!({
        "Camera": { "AnimationFilePath": "p.zip" },
        "BackGrounds": { "s": { "ModelFilePath": "p.zip" } },
        "Motions": { "a": { "Model": { "ModelFilePath": "p.zip" }, "Animation": { "AnimationFilePath": "p.zip" } } },
    });
    let layer = world.write("s.json", scene.to_string());
    let saved = world.path("saved.zip");
    let layers = [odori_scene::layers::LayerSource::Path(layer.clone())];
    odori_scene::share::save(&mut world.finder(Default::default()), &layers, saved.as_ref(), "", true).unwrap();
    for path in [layer, saved] {
        assert_eq!(summary(&world.load(&[&path])), "5.vrm 3.vmd camera:2.vmd stage:4.glb");
    }
}

#[test]
fn a_listing_has_roles_lengths_and_the_readme() {
    let world = World::new();
    let inner = zip_of_bytes(&[("d.vmd", dance(4)), ("s.wav", song(3))]);
    let files = [("in.zip", inner), ("readme.txt", b"Credit me.".into()), ("more.rar", b"Rar!".into())];
    let path = world.write("a.zip", zip_of_bytes(&files));
    let pack = Pack::list(&mut world.finder(Default::default()), &path).unwrap();
    let items: Vec<_> = pack.items.iter().map(|item| (item.role, item.name.as_str(), item.length)).collect();
    assert_eq!(items[1..], [(Role::Dance, "in.zip/d.vmd", 4.0), (Role::Music, "in.zip/s.wav", 3.0)]);
    assert!(
        pack.needs_avatar() && pack.readme() == "Credit me." && all(&pack.problems).contains("more.rar: of archives")
    );
}

#[test]
fn a_pack_past_the_limits_says_so() {
    let mut world = World::new();
    let names: Vec<_> = (0..10_001).map(|number| format!("{number}.png")).collect();
    let many = world.write("many.zip", zip(&names.iter().map(|name| (name.as_str(), "")).collect::<Vec<_>>()));
    assert!(all(&world.load(&[&many]).problems).contains("over 10000 files"));

    world.settings.limits.inflated_bytes = 1 << 20;
    let songs = world.write("songs.zip", zip_of_bytes(&["a.wav", "b.wav", "c.wav"].map(|name| (name, song(100)))));
    assert!(all(&world.load(&[&songs]).problems).contains("over 2 MB to read"));
}

#[cfg(unix)]
#[test]
fn a_folders_links_lead_neither_out_nor_round() {
    let world = World::new();
    let (secret, folder) = (world.write("secret.txt", "secret"), world.path("pack"));
    world.write("pack/a.vrm", avatar());
    std::os::unix::fs::symlink(secret, world.path("pack/readme.txt")).unwrap();
    std::os::unix::fs::symlink(&folder, world.path("pack/again")).unwrap();
    let scene = world.load(&[&folder]);
    assert_eq!((summary(&scene).as_str(), scene.definition.json.to_string().contains("secret")), ("a.vrm", false));
}

#[test]
fn what_came_with_another_dance_or_an_avatar_is_left_out() {
    let world = World::new();
    let model =
        world.write("m.zip", zip_of_bytes(&[("m.vrm", avatar()), ("v.wav", song(2)), ("f.vmd", face("あ", 2))]));
    let files = [("a/d.vmd", dance(9)), ("a/c.vmd", camera()), ("b/e.vmd", dance(12))];
    let scene = world.load(&[&model, &world.write("d.zip", zip_of_bytes(&files))]);
    assert_eq!(summary(&scene), "m.vrm e.vmd");
    assert!(all(&scene.problems).contains("none is used. There is also a/c.vmd"));
}

#[test]
fn each_of_a_duet_has_her_own_dance_and_lips() {
    let pair = [("miku.vrm", avatar()), ("rin.vrm", avatar())];
    let parts =
        [("1/rin.vmd", dance(4)), ("1/r.vmd", face("あ", 4)), ("2/miku.vmd", dance(4)), ("2/m.vmd", face("あ", 4))];
    assert_eq!(
        summary(&load_zip(&[&pair[..], &parts].concat())),
        "miku.vrm miku.vmd face:m.vmd rin.vrm rin.vmd face:r.vmd"
    );
    let parts = [("1.vmd", dance(4)), ("1b.vmd", face("あ", 4)), ("2.vmd", dance(4)), ("2b.vmd", face("あ", 4))];
    assert_eq!(
        summary(&load_zip(&[&pair[..], &parts].concat())),
        "miku.vrm 1.vmd face:1b.vmd rin.vrm 2.vmd face:2b.vmd"
    );
}

#[test]
fn a_dance_twice_as_long_as_its_song_is_a_warning_until_its_rate_is_set() {
    let world = World::new();
    let pack = world.write("p.zip", zip_of_bytes(&[("a.vrm", avatar()), ("d.vmd", dance(24)), ("s.wav", song(12))]));
    let rate = world.write("r.json", json!({ "Motions": { "*": { "Animation": { "FrameRate": 60 } } } }).to_string());
    assert!(all(&world.load(&[&pack]).problems).contains("FrameRate to 60"));
    assert_eq!(all(&world.load(&[&pack, &rate]).problems), "");
}

use glam::Vec3;
use odori_motion::pose::FootIkMode;
use odori_scene::format::{Backdrop, Definition, Layer, Look, Merger, Pattern, json_schema};
use odori_scene::limits::Limits;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{all, seeded};

fn merge_within(limits: &Limits, layers: &[impl AsRef<[u8]>]) -> (Definition, String) {
    let (mut merger, mut problems) = (Merger::new(limits), Vec::new());
    for (index, text) in layers.iter().enumerate() {
        match Layer::read(text.as_ref(), "s.json", index, limits.json_depth) {
            Ok((layer, found)) => {
                merger.apply(&layer);
                problems.extend(found);
            }
            Err(problem) => problems.push(problem),
        }
    }
    let (definition, found) = merger.finish();
    (definition, all(&problems) + &all(&found))
}

fn merge(layers: &[impl AsRef<[u8]>]) -> (Definition, String) {
    merge_within(&Limits::default(), layers)
}

/// Every number as a float, so that 2 equals 2.0.
fn plain(value: &Value) -> Value {
    match value {
        Value::Number(number) => number.as_f64().into(),
        Value::Array(items) => items.iter().map(plain).collect(),
        Value::Object(members) => members.iter().map(|(key, value)| (key.clone(), plain(value))).collect(),
        other => other.clone(),
    }
}

#[track_caller]
fn check_backgrounds(layers: &[&str], expected: Value) {
    let (definition, problems) =
        merge(&layers.iter().map(|layer| format!("{{BackGrounds: {{{layer}}}}}")).collect::<Vec<_>>());
    assert_eq!(
        (plain(&definition.json["BackGrounds"]).to_string(), problems),
        (plain(&expected).to_string(), String::new())
    );
}

#[test]
#[ignore = "needs the corpus"]
fn animlites_merge_cases_hold() {
    let path = std::path::PathBuf::from(std::env::var_os("ODORI_CORPUS").unwrap()).join("../merge-cases.json");
    let cases: Vec<Value> = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    assert!(cases.len() >= 12);
    for case in cases {
        let (definition, problems) =
            merge(&case["layers"].as_array().unwrap().iter().map(Value::to_string).collect::<Vec<_>>());
        assert_eq!((plain(&definition.json), problems), (plain(&case["expect"]), String::new()), "{}", case["name"]);
    }
}

#[test]
fn wildcards_beat_entries_which_beat_bases() {
    check_backgrounds(
        &["'x*': {Scale: 3}, '_*': {Scale: 2}, p: {}, q: {Scale: 5}, x1: {Scale: 9}"],
        json!({ "p": { "Scale": 2 }, "q": { "Scale": 5 }, "x1": { "Scale": 3 } }),
    );
    check_backgrounds(
        &["'n１': {}, 'n#x': {}, nn: {}", "'n#': {Scale: 4}"],
        json!({ "n１": { "Scale": 4 }, "nn": {} }),
    );
    check_backgrounds(
        &["'_*': {Options: {l: [1]}}", "early: {}, '_*': {}, late: {}"],
        json!({ "early": {}, "late": { "Options": { "l": [1] } } }),
    );
}

#[test]
fn vectors_take_every_spelling() {
    let layers = [
        "a: {Position: 7}",
        "a: {position: ['1', null]}",
        "a: {POSITION: {Z: 3}}",
        "a: {Position: null, EulerAngles: [1, 2, 3, 4]}",
    ];
    check_backgrounds(&layers, json!({ "a": { "Position": [1, 7, 3], "EulerAngles": [1, 2, 3] } }));
}

#[test]
fn options_are_free_data_with_known_keys_among_them() {
    let layers = [
        "Options: {k: [1]}, a: {Options: {meshmaterialname: 'm', Mine: {x: 1}}}",
        "Options: {k: [2]}, '*': {Options: {Mine: {y: 2}, mine: 0}}",
    ];
    let options = json!({ "MeshMaterialOnSingleMesh": "m", "Mine": { "x": 1, "y": 2 }, "mine": 0 });
    check_backgrounds(&layers, json!({ "Options": { "k": [1, 2] }, "a": { "Options": options } }));
    assert!(merge(&["{BackGrounds: {Options: {}}}"]).0.backgrounds.is_empty());
}

#[test]
fn a_definition_has_defaults_and_godots_axes() {
    let text = "{motions: {a: {model: {position: [1, 2, 3], eulerangles: [0, 90, 0], scale: 0}, options: {FootIkMode: 'on'},
        animation: {options: {footikmode: 'LEG_ONLY_with_ground', movescalefromhuman: 2}}}, b: {Animation: {Options: {FootIkMode: 2}}}}}";
    let (definition, problems) = merge(&[text]);
    let [(_, a), (_, b)] = &definition.dancers[..] else { panic!("{problems}") };
    assert_eq!((a.model.position, a.model.scale, definition.audio.volume), (Vec3::new(-1.0, 2.0, 3.0), 1.0, 1.0));
    assert!((a.model.rotation * Vec3::Z).abs_diff_eq(Vec3::NEG_X, 1e-6));
    assert_eq!(
        (a.animation.pose.foot_ik, a.animation.pose.move_scale, b.animation.pose.foot_ik),
        (FootIkMode::LegOnly, Vec3::splat(2.0), FootIkMode::FootOnly)
    );
}

#[test]
fn text_is_read_as_people_save_it() {
    let text = "// it's a note\r\n{ /* \"\\q */ audio: {'AudioFilePath': \"表ソ.mp3\", volume: \" 0.5\",},\r\n}";
    let utf16: Vec<u8> = format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [format!("\u{FEFF}{text}").into_bytes(), encoding_rs::SHIFT_JIS.encode(text).0.into(), utf16] {
        let (definition, problems) = merge(&[bytes]);
        assert_eq!(
            (definition.json, problems),
            (json!({ "Audio": { "AudioFilePath": "表ソ.mp3", "Volume": 0.5 } }), String::new())
        );
    }
}

#[test]
fn backslashes_in_paths_mean_what_their_writer_meant() {
    for (written, meant) in [
        (r"a?k=1\&dl=1", "a?k=1&dl=1"),
        (r"a?k=1\\&dl=1", "a?k=1&dl=1"),
        (r"C:\Users\new.mp3", r"C:\Users\new.mp3"),
        (r"songs\title.mp3", r"songs\title.mp3"),
        (r"a\\b\/\u3042", r"a\b/あ"),
    ] {
        let (definition, problems) = merge(&[format!("{{Audio: {{AudioFilePath: \"{written}\"}}}}")]);
        assert_eq!((definition.audio.path.unwrap().text.as_str(), problems.as_str()), (meant, ""));
    }
    assert_eq!(merge(&[r"{Audio: {AudioFilePath: 'Music\it\'s.mp3'}}"]).0.audio.path.unwrap().text, r"Music\it's.mp3");
}

#[test]
fn faults_give_their_place_and_cost_only_their_value() {
    let text = "{\n  Motoins: {},\n  Audio: {Volume: 'loud', DelayTime: 2},\n  Motions: {a: null, b: {Animation: {Options: {FootIkMode: 'up'}}}},\n  BackGrounds: []}";
    let (definition, problems) = merge(&[text]);
    assert_eq!((definition.audio.delay, definition.audio.volume, definition.dancers.len()), (2.0, 1.0, 1));
    for words in [
        "s.json: line 2, column 3: unknown key \"Motoins\" is ignored. The nearest known one is \"Motions\"",
        "line 3, column 19: Audio.Volume: expected a number",
        "line 4, column 16: Motions.a: expected an object",
        "Motions.b.Animation.Options.FootIkMode: expected one of off, leg_only",
        "line 5, column 16: BackGrounds: a list is ignored",
    ] {
        assert!(problems.contains(words), "no {words} in {problems}");
    }
    assert!(merge(&["{\r\n  \"あ\": 1 \"b\": 2}"]).1.starts_with("s.json: line 2, column "));
}

#[test]
fn a_misspelt_option_is_kept_with_a_warning() {
    let (definition, problems) = merge(&["{DefaultAnimation: {Options: {FootIkMod: 'off', Mood: 1}}}"]);
    assert_eq!(definition.json["DefaultAnimation"]["Options"], json!({ "FootIkMod": "off", "Mood": 1 }));
    assert_eq!(
        problems,
        "s.json: line 1, column 31: DefaultAnimation.Options: unknown key \"FootIkMod\" is only kept as data. \
         The nearest known one is \"FootIkMode\"\n"
    );
}

#[test]
fn a_copied_entry_that_kept_its_name_is_pointed_out() {
    let (definition, problems) = merge(&["{BackGrounds: {a: {Scale: 2},\na: {Scale: 3}}}"]);
    assert_eq!(definition.json["BackGrounds"], json!({ "a": { "Scale": 3.0 } }));
    assert!(problems.starts_with("s.json: line 2, column 1: BackGrounds: \"a\" is written twice"), "{problems}");
}

#[test]
fn a_look_alike_character_is_shown() {
    assert_eq!(merge(&["{“Audio”: {}}"]).1, "s.json: line 1, column 2: unexpected '“'. Use straight quotes\n");
    assert!(merge(&["{\"Audio\"：{}}"]).1.contains("'：'. Use half-width"));
}

#[test]
fn a_dancer_has_a_bounded_list_of_motions() {
    let (definition, problems) =
        merge(&[json!({ "Motions": { "a": { "Animation": { "AnimationFilePath": vec!["m"; 65] } } } }).to_string()]);
    assert_eq!(definition.dancers[0].1.animation.paths.len(), 64);
    assert!(problems.contains("only the first 64"), "{problems}");
}

#[test]
fn a_long_key_is_shortened_in_problems() {
    let key = "k".repeat(10_000);
    let problems = merge(&[format!("{{Motions: {{{key}: {{{key}: 1}}}}}}")]).1;
    assert!(problems.contains("unknown key") && problems.len() < 300, "{problems}");
}

#[test]
fn a_stray_byte_costs_only_its_own_character() {
    let scene = "{Audio: {AudioFilePath: '表情.mp3'}} // ";
    let shift_jis = encoding_rs::SHIFT_JIS.encode(scene).0;
    for (text, path) in [
        (scene.as_bytes(), "表情.mp3"),
        (&shift_jis, "表情.mp3"),
        (b"\xEF\xBB\xBF{Audio: {AudioFilePath: 'a.mp3'}} // \xE9 ", "a.mp3"),
        (b"{Audio: {AudioFilePath: 'caf\xE9.mp3'}} // ", "café.mp3"),
    ] {
        assert_eq!(merge(&[[text, b"\xE9"].concat()]).0.audio.path.unwrap().text, path);
    }
}

#[test]
fn limits_are_named_and_keep_what_fits() {
    let limits = Limits { dancers: 2, json_depth: 5, json_bytes: 100, ..Limits::default() };
    let (definition, problems) = merge_within(&limits, &["{Motions: {a: {}, b: {}, c: {}}}"]);
    assert!(definition.dancers.len() == 2 && problems.contains("odori/limits/dancers"), "{problems}");
    assert!(merge_within(&limits, &["{Options: {a: [[[[[1]]]]]}}"]).1.contains("odori/limits/json_depth"));
    assert!(merge(&["[".repeat(100_000)]).1.contains("odori/limits/json_depth"));
    let searching = format!("{{Motions: {{{}: {{}}, '{}b': {{}}}}}}", "a".repeat(100), "*a".repeat(50));
    assert!(merge_within(&limits, &[searching]).1.contains("odori/limits/json_size_mb"));
    let unfolding = format!("{{Motions: {{'_*': {{Options: {{text: '{}'}}}}, a: {{}}, b: {{}}}}}}", "x".repeat(1000));
    assert!(merge_within(&limits, &[unfolding]).1.contains("odori/limits/json_size_mb"));
}

/// `ODORI_UPDATE_SCHEMA=1` rewrites it.
#[test]
fn attachments_have_bases_and_wildcards_too() {
    let (definition, problems) = merge(&[
        r#"{Motions: {"_*": {Attachments: {"_*": {Scale: 2}, hat: {Bone: "Head"}}}, a: {Attachments: {fan: {}}}}}"#,
        r#"{Motions: {"*": {Attachments: {"h*": {ModelFilePath: "cap.glb"}}}}}"#,
    ]);
    let expected = json!({ "hat": { "Scale": 2, "Bone": "Head", "ModelFilePath": "cap.glb" }, "fan": {} });
    assert_eq!((plain(&definition.json["Motions"]["a"]["Attachments"]), problems), (plain(&expected), String::new()));
}

#[test]
fn the_shipped_schema_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../addons/odori/scene.schema.json");
    if std::env::var_os("ODORI_UPDATE_SCHEMA").is_some() {
        std::fs::write(path, format!("{:#}\n", json_schema())).unwrap();
    }
    assert_eq!(serde_json::from_slice::<Value>(&std::fs::read(path).unwrap()).unwrap(), json_schema());
}

fn slow_match(pattern: &[char], name: &[char]) -> bool {
    match (pattern, name) {
        ([], _) => name.is_empty(),
        (['*', rest @ ..], _) => (0..=name.len()).any(|skip| slow_match(rest, &name[skip..])),
        ([wanted, rest @ ..], [found, others @ ..]) => {
            (wanted == found || *wanted == '?' || (*wanted == '#' && found.is_numeric())) && slow_match(rest, others)
        }
        _ => false,
    }
}

fn layer() -> impl Strategy<Value = String> {
    let body = "(Scale: [0-9]|Position: \\[(null|[0-9]), [0-9]\\]|ModelFilePath: '[xy]?'|Options: \\{[kl]: ([0-9]|\\{m: 1\\})\\})";
    let entries = prop::collection::vec(("_?[ab*?]{1,2}", body), 0..6);
    entries.prop_map(|entries| {
        format!(
            "{{BackGrounds: {{{}}}}}",
            entries.iter().map(|(key, body)| format!("'{key}': {{{body}}},")).collect::<String>()
        )
    })
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn patterns_match_as_defined(pattern in "[a.*?#あ]{0,5}", name in "[a.#1５あA]{0,5}") {
        let [wanted, found] = [&pattern, &name].map(|text| text.chars().collect::<Vec<_>>());
        prop_assert_eq!(Pattern::of_key(&pattern).matches(&name), slow_match(&wanted, &found));
    }

    #[test]
    fn a_merged_scene_is_its_own_definition_and_loses_no_entry(layers in prop::collection::vec(layer(), 1..4)) {
        let (merged, problems) = merge(&layers);
        prop_assert!(problems.lines().all(|line| line.contains("written twice")), "{}", problems);
        prop_assert_eq!(merge(&[merged.json.to_string()]).0.json.to_string(), merged.json.to_string());
        let names = |definition: &Definition| definition.backgrounds.iter().map(|entry| entry.0.clone()).collect::<Vec<_>>();
        prop_assert!(names(&merged).starts_with(&names(&merge(&layers[..1]).0)));
        prop_assert!(names(&merged).iter().all(|name| !name.starts_with('_') && !Pattern::is_wild(name)));
    }

    #[test]
    fn any_text_is_a_scene_or_a_placed_problem(text in "([{}\\[\\],:'\"\\\\/*\n]|Motions|Audio|Volume|null|1e999|あ|\\\\u12){0,24}") {
        prop_assert!(merge(&[text]).1.lines().filter(|line| line.starts_with("s.json")).all(|line| line.starts_with("s.json: line ")));
    }
}

#[test]
fn a_look_has_defaults_and_names_a_bad_colour() {
    assert_eq!(merge(&["{}"]).0.look, None);
    let (plain, problems) = merge(&["{look: {}}"]);
    assert_eq!((plain.look, problems.as_str()), (Some(Look::default()), ""));

    let layers = [
        "{Look: {SkyColor: '#FF8000', Backdrop: 'COLOR', Bloom: 7}, BackGrounds: {a: {ModelFilePath: 'a.glb'}}}",
        "{Look: {SkyColor: 'red', FloorColor: ' 0a0b0c ', LightEnergy: -1}}",
    ];
    let (definition, problems) = merge(&layers);
    let expected = Look {
        backdrop: Backdrop::Color,
        sky_color: [255, 128, 0],
        floor_color: [10, 11, 12],
        has_floor: false,
        bloom: 1.0,
        light_energy: 0.0,
        ..Look::default()
    };
    assert_eq!(definition.look, Some(expected));
    assert!(problems.contains("column 19: Look.SkyColor: expected a colour"), "{problems}");
}

#[test]
fn a_later_layer_replaces_the_hidden_meshes() {
    let layer = |names: &str| format!("{{Motions: {{a: {{Model: {{HiddenMeshes: {names}}}}}}}}}");
    let hidden =
        |later: &str| merge(&[layer("['hat', 'coat']"), layer(later)]).0.dancers[0].1.model.hidden_meshes.clone();
    assert_eq!([hidden("'shoes'"), hidden("[]"), hidden("null")], [vec!["shoes"], vec![], vec!["hat", "coat"]]);
}

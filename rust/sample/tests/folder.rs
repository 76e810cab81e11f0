use serde_json::Value;

#[test]
fn the_scene_names_only_files_that_were_written() {
    let parent = tempfile::tempdir().unwrap();
    let folder = parent.path().join("new/sample");
    odori_sample::write_sample(&folder).unwrap();
    let scene: Value = serde_json::from_slice(&std::fs::read(folder.join("scene.json")).unwrap()).unwrap();
    let mut paths = vec![
        &scene["Audio"]["AudioFilePath"],
        &scene["Camera"]["AnimationFilePath"],
        &scene["BackGrounds"]["stage"]["ModelFilePath"],
    ];
    for dancer in ["lead", "left", "right"].map(|name| &scene["Motions"][name]) {
        paths.extend([&dancer["Model"]["ModelFilePath"], &dancer["Animation"]["AnimationFilePath"]]);
    }
    for path in paths {
        assert!(folder.join(path.as_str().unwrap()).is_file(), "{path}");
    }
}

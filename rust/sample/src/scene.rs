//! The sample as a folder: a scene file and everything that it names.

use std::path::Path;
use std::{fs, io};

use serde_json::json;

use crate::avatar::AvatarSpec;
use crate::{dance, music, stage};

/// Writes `scene.json` and its assets into `folder`, creating it if need be. The lead also goes into `mmd/` as a
/// PMX and a PMD, which the scene does not name.
pub fn write_sample(folder: &Path) -> io::Result<()> {
    let credit = |caption: &str| json!({ "Caption": caption, "Author": "Odori" });
    let mut scene = json!({
        "Audio": { "AudioFilePath": "music.wav" },
        "AudioInformation": credit("Rainbow Steps"),
        "Camera": { "AnimationFilePath": "camera.vmd" },
        "BackGrounds": { "stage": { "ModelFilePath": "stage.glb" } },
    });
    let lead = AvatarSpec::default();
    let left = AvatarSpec { palette: 1, height: 1.56, leg_ratio: 1.1, ..lead.clone() };
    let right = AvatarSpec { palette: 2, height: 1.27, leg_ratio: 0.88, ..lead.clone() };
    fs::create_dir_all(folder)?;
    write_mmd(&lead, &folder.join("mmd"))?;
    // In a scene file's axes, +X is on the audience's left.
    for (name, file, spec, position) in [
        ("lead", "avatar.vrm", lead, [0.0, 0.0, 0.0]),
        ("left", "avatar_left.vrm", left, [1.35, 0.0, -0.7]),
        ("right", "avatar_right.vrm", right, [-1.35, 0.0, -0.7]),
    ] {
        fs::write(folder.join(file), spec.to_vrm())?;
        scene["Motions"][name] = json!({
            "Model": { "ModelFilePath": file, "Position": position },
            "Animation": { "AnimationFilePath": "dance.vmd" },
            "ModelInformation": credit(spec.character_name()),
            "AnimationInformation": credit("Rainbow Steps"),
        });
    }
    fs::write(folder.join("dance.vmd"), dance::body().to_bytes())?;
    fs::create_dir_all(folder.join("moves"))?;
    for (name, motion) in dance::moves::all() {
        fs::write(folder.join(format!("moves/{name}.vmd")), motion.to_bytes())?;
    }
    fs::write(folder.join("camera.vmd"), dance::camera().to_bytes())?;
    fs::write(folder.join("music.wav"), music::wav())?;
    fs::write(folder.join("stage.glb"), stage::glb())?;
    fs::write(folder.join("scene.json"), format!("{scene:#}\n"))
}

fn write_mmd(spec: &AvatarSpec, folder: &Path) -> io::Result<()> {
    let avatar = spec.to_mmd();
    for (path, bytes) in &avatar.textures {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, bytes)?;
    }
    fs::write(folder.join("avatar.pmx"), avatar.model.to_pmx())?;
    fs::write(folder.join("avatar.pmd"), avatar.model.to_pmd())
}

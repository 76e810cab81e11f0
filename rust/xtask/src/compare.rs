//! `cargo xtask compare` and `compare-vrma`: Odori's pictures and saved motions against three-vrm's.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::godot::{Godot, is_complaint};
use crate::tools::{self, Screen};
use crate::{addon, fixtures, process, project};

const PACKAGES: [&str; 4] =
    ["three@0.188.0", "@pixiv/three-vrm@3.5.5", "@pixiv/three-vrm-animation@3.5.5", "playwright-core"];
const RENDERERS: [&str; 3] = ["forward_plus", "mobile", "gl_compatibility"];
/// The mean difference of a channel that a view may have, of 255.
const LIMIT: f32 = 8.0;

/// The degrees that any bone of a saved VRMA may be from where Odori has it.
const DEGREES_LIMIT: f32 = 0.5;

/// Returns Godot, a project with this script in it, and a folder with the JavaScript and its packages.
fn prepare(script: &str) -> Result<(Godot, PathBuf, PathBuf)> {
    let (godot, folder) = (Godot::find()?, project::scratch("compare")?);
    addon::build()?;
    fixtures::write_sample()?;
    let game = addon::new_project("compare-project", &project::root().join("addons/odori"), "", None)?;
    let sources = project::root().join("tests/compare");
    std::fs::copy(sources.join(script), game.join(script))?;
    godot.import(&game)?;
    project::copy_folder(&sources, &folder)?;
    let npm = tools::from_debian("npm")?;
    process::run(Command::new(npm).args(["install", "--silent", "--prefix"]).arg(&folder).args(PACKAGES))?;
    Ok((godot, game, folder))
}

/// `files` is an avatar and then motions, or nothing for the sample's.
pub fn vrma(files: &[&str]) -> Result<()> {
    let (godot, game, folder) = prepare("save.gd")?;
    let mut paths = files.iter().map(std::path::absolute).collect::<Result<Vec<_>, _>>()?;
    let sample = ["avatar.vrm", "dance.vmd"].map(|file| project::root().join("demo/sample").join(file));
    paths.extend(sample.into_iter().skip(files.len()));
    let mut largest = 0f32;
    for motion in &paths[1..] {
        let mut save = godot.command(&game);
        process::run(
            save.args(["--headless", "--no-header", "--script", "save.gd", "--"]).args([&paths[0], motion, &folder]),
        )?;
        for kind in ["fitted", "plain"] {
            let mut node = Command::new("node");
            node.current_dir(&folder)
                .arg("vrma.mjs")
                .arg(&paths[0])
                .args([format!("{kind}.vrma"), format!("{kind}.json")]);
            let output = process::capture(node, Duration::from_secs(300), |_| {})?;
            let figures = output.lines.iter().find_map(|line| line.strip_prefix("DEGREES ")?.split_once(' '));
            let (usual, most) = figures.with_context(|| format!("it was not played:\n{}", output.lines.join("\n")))?;
            println!("{}, {kind}: {usual}° at the 99.9th percentile, and {most}° at most", motion.display());
            largest = largest.max(most.parse()?);
        }
    }
    ensure!(largest < DEGREES_LIMIT, "a bone differs by {largest}°, and the limit is {DEGREES_LIMIT}°");
    Ok(())
}

pub fn run(models: &[&str]) -> Result<()> {
    let (godot, game, folder) = prepare("compare.gd")?;
    let mut paths = vec![project::root().join("demo/sample/avatar.vrm")];
    paths.extend(models.iter().map(std::path::absolute).collect::<Result<Vec<PathBuf>, _>>()?);
    let mut largest = 0f32;
    for model in paths {
        largest = largest.max(compare(&godot, &game, &folder, &model)?);
    }
    println!("Odori is on the left of each picture in {}", folder.display());
    ensure!(largest < LIMIT, "a view differs by {largest}, and the limit is {LIMIT}");
    Ok(())
}

/// Prints each view's difference on each renderer, and returns the largest.
fn compare(godot: &Godot, game: &Path, folder: &Path, model: &Path) -> Result<f32> {
    let name = model.file_stem().context("the model has no name")?.to_string_lossy();
    let reference = folder.join(format!("{name}.json"));
    let mut node = Command::new("node");
    node.current_dir(folder).arg("reference.mjs").arg(tools::from_debian("chromium")?).arg(model).arg(&reference);
    // Chromium brings its own software Vulkan, and fails if it is pointed at another.
    process::run(node.env_remove("VK_DRIVER_FILES"))?;

    let (screen, mut largest) = (Screen::start()?, 0f32);
    for renderer in RENDERERS {
        let mut command = godot.command(game);
        screen.show(&mut command, renderer);
        command.args(["--script", "compare.gd", "--"]).arg(model).arg(&reference);
        command.arg(folder.join(format!("{name}-{renderer}")));
        let output = process::capture(command, Duration::from_secs(300), |_| {})?;
        let views: Vec<_> = output.lines.iter().filter_map(|line| line.strip_prefix("DIFFERENCE ")).collect();
        let is_clean = output.fault.is_none() && !output.lines.iter().any(|line| is_complaint(line));
        ensure!(is_clean && !views.is_empty(), "{name} did not render:\n{}", output.lines.join("\n"));
        println!("{name} on {renderer}: {}", views.join(", "));
        for view in views {
            largest = largest.max(view.split(' ').next_back().unwrap_or_default().parse()?);
        }
    }
    Ok(largest)
}

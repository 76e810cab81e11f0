//! `cargo xtask bench`. Each benchmark prints its own figures, as ratios within its run.

mod release;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use crate::godot::{Godot, is_complaint};
use crate::{addon, engine_tests, fixtures, process, project};

/// These run several processes, or measure no time, so one core would say nothing new.
const NOT_ON_ONE_CORE: [&str; 3] = ["together", "together_crowd", "calls"];

#[derive(Clone, Copy, PartialEq)]
enum Cores {
    All,
    One,
}

pub fn run(only: &str) -> Result<()> {
    let corpus = project::corpus().context("the benchmarks need the corpus; set ODORI_CORPUS to its folder")?;
    let benches = [("odori-motion", "solve"), ("odori-scene", "scaling"), ("odori-scene", "mmd")];
    for (package, name) in benches.into_iter().filter(|(_, name)| name.contains(only)) {
        process::run(
            process::cargo(&["bench", "--quiet", "--package", package, "--bench", name]).env("ODORI_CORPUS", &corpus),
        )?;
    }

    let files = project::files(&project::root().join("tests/bench"))?;
    let names = files.iter().filter_map(|file| file.file_name()?.to_str()?.strip_suffix("_bench.gd"));
    let names: Vec<_> = names.filter(|name| name.contains(only)).collect();
    if names.is_empty() {
        return Ok(());
    }
    fixtures::write_sample()?;
    fixtures::write_for_tests()?;
    let folder = new_project("bench-project", &addon::folder())?;
    addon::build_into(&folder, &["--quiet", "--features", "benchmarking"])?;
    let (game, _) = Godot::find()?.export(&folder, &project::scratch("bench-game")?, false)?;
    for name in names {
        if name == "release" {
            release::compare(&game)?;
            continue;
        }
        play(&game, name, Cores::All, |line| println!("{line}"))?;
        if !NOT_ON_ONE_CORE.contains(&name) {
            println!("On one core:");
            play(&game, name, Cores::One, |line| println!("    {line}"))?;
        }
    }
    Ok(())
}

fn new_project(name: &str, addon: &Path) -> Result<PathBuf> {
    let settings = "run/main_scene=\"res://tests/bench/runner.tscn\"\nrun/flush_stdout_on_print=true";
    let folder = addon::new_project(name, addon, settings, engine_tests::godot_vrm().as_deref())?;
    for part in ["tests/bench", "tests/support"] {
        project::copy_folder(&project::root().join(part), &folder.join(part))?;
    }
    Ok(folder)
}

/// Runs one benchmark in an exported game.
fn play(game: &Path, name: &str, cores: Cores, mut on_line: impl FnMut(&str)) -> Result<()> {
    let mut command = Command::new(game);
    if cores == Cores::One {
        command = Command::new("taskset");
        command.args(["--cpu-list", "0"]).arg(game);
    }
    command
        .args(["--headless", "--no-header", "--fixed-fps", "60", "--", name])
        .env("ODORI_CORPUS", project::corpus().unwrap_or_default())
        .env("ODORI_SCRATCH", project::scratch("bench")?)
        .env("ODORI_FIXTURES", project::root().join("tests/generated"));
    let output = process::capture(command, Duration::from_secs(900), |line| {
        if !is_expected(line) && !line.trim_start().starts_with("at: ") {
            on_line(line);
        }
    })?;
    let is_fault = |line: &&String| line.starts_with("FAILED ") || (is_complaint(line) && !is_expected(line));
    if let Some(fault) = output.fault.as_ref().or(output.lines.iter().find(is_fault)) {
        bail!("the {name} benchmark failed: {fault}");
    }
    Ok(())
}

/// Real dances move morphs that the avatars lack, and the release template complains whenever a BoneAttachment3D leaves the tree.
fn is_expected(line: &str) -> bool {
    line.starts_with("WARNING: Odori:") || line.contains("'skeleton_updated'")
}

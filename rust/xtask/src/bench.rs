//! `cargo xtask bench`. Each benchmark prints its own figures, as ratios within its run.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use crate::godot::{Godot, is_complaint};
use crate::{addon, engine_tests, fixtures, process, project};

pub fn run(only: &str) -> Result<()> {
    let corpus = project::corpus().context("the benchmarks need the corpus; set ODORI_CORPUS to its folder")?;
    let benches = [("odori-motion", "solve"), ("odori-scene", "scaling"), ("odori-scene", "mmd")];
    for (package, name) in benches.into_iter().filter(|(_, name)| name.contains(only)) {
        process::run(
            process::cargo(&["bench", "--quiet", "--package", package, "--bench", name]).env("ODORI_CORPUS", &corpus),
        )?;
    }

    let tests = project::root().join("tests");
    let files = project::files(&tests.join("bench"))?;
    let names = files.iter().filter_map(|file| file.file_name()?.to_str()?.strip_suffix("_bench.gd"));
    let names: Vec<_> = names.filter(|name| name.contains(only)).collect();
    if names.is_empty() {
        return Ok(());
    }
    fixtures::write_sample()?;
    let settings = "run/main_scene=\"res://tests/bench/runner.tscn\"\nrun/flush_stdout_on_print=true";
    let folder = addon::new_project("bench-project", &addon::folder(), settings, engine_tests::godot_vrm().as_deref())?;
    addon::build_into(&folder, &["--quiet", "--features", "benchmarking"])?;
    for part in ["bench", "support"] {
        project::copy_folder(&tests.join(part), &folder.join("tests").join(part))?;
    }
    let (game, _) = Godot::find()?.export(&folder, &project::scratch("bench-game")?, false)?;
    for name in names {
        let mut command = Command::new(&game);
        command.args(["--headless", "--no-header", "--fixed-fps", "60", "--", name]).env("ODORI_CORPUS", &corpus);
        command
            .env("ODORI_SCRATCH", project::scratch("bench")?)
            .env("ODORI_FIXTURES", project::root().join("demo/sample"));
        let output = process::capture(command, Duration::from_secs(900), |line| {
            if !is_expected(line) && !line.trim_start().starts_with("at: ") {
                println!("{line}");
            }
        })?;
        let is_fault = |line: &&String| line.starts_with("FAILED ") || (is_complaint(line) && !is_expected(line));
        if let Some(fault) = output.fault.as_ref().or(output.lines.iter().find(is_fault)) {
            bail!("the {name} benchmark failed: {fault}");
        }
    }
    Ok(())
}

/// Real dances move morphs that the avatars lack, and the release template complains whenever a BoneAttachment3D leaves the tree.
fn is_expected(line: &str) -> bool {
    line.starts_with("WARNING: Odori:") || line.contains("'skeleton_updated'")
}

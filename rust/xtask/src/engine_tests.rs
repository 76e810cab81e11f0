//! Runs each file of `tests/cases` in a Godot of its own, and judges its tests by everything that was printed.
//!
//! A file's `## Runs:` line may ask for `real-time` (frames follow the wall clock), `rendered` (a window, on
//! Compatibility unless `mobile` or `forward_plus` is named), `full-disk`, `ffmpeg`, or a new project: `alone` (with only the
//! addon), `editor`, `exported` (perhaps `as-android`), `godot-vrm`, `jolt` or `threaded` physics.
//! A new project also gets the files of `tests/projects/NAME`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};

use crate::godot::{Godot, is_complaint};
use crate::process::{self, Output};
use crate::test::Tally;
use crate::tools::{self, Screen};
use crate::{addon, project};

const LIMIT: Duration = Duration::from_secs(400);

pub fn godot_vrm() -> Option<PathBuf> {
    std::env::var_os("GODOT_VRM").map(PathBuf::from).filter(|folder| folder.join("addons/vrm").is_dir())
}

pub fn run(godot: &Godot, addon: &Path, only: &str, tally: &mut Tally) -> Result<()> {
    let only_test = std::env::var("ODORI_TEST").unwrap_or_default();
    for file in project::files(&project::root().join("tests/cases"))? {
        let name = file.file_name().context("no name")?.to_string_lossy();
        let Some(name) = name.strip_suffix("_test.gd").filter(|name| name.contains(only)) else { continue };
        let source = std::fs::read_to_string(&file)?;
        let tests = source.lines().filter_map(|line| line.strip_prefix("func test_")?.split('(').next());
        let tests: Vec<_> = tests.filter(|test| format!("test_{test}").contains(&only_test)).collect();
        let modes: Vec<_> = source.lines().filter_map(|line| line.strip_prefix("## Runs: ")).collect();
        for mode in if modes.is_empty() { vec![""] } else { modes } {
            let label = if mode.is_empty() { name.into() } else { format!("{name} ({mode})") };
            match missing_requirement(godot, mode) {
                Some(reason) => {
                    for test in &tests {
                        tally.skip(&format!("{label}: {test}"), reason);
                    }
                }
                None => match run_file(godot, addon, name, mode) {
                    Ok(output) => judge(&label, &tests, &output, tally),
                    Err(error) => tally.record(&label, Err(error)),
                },
            }
        }
    }
    Ok(())
}

fn missing_requirement(godot: &Godot, mode: &str) -> Option<&'static str> {
    if mode.contains("godot-vrm") && godot_vrm().is_none() {
        Some("GODOT_VRM is not set")
    } else if mode.contains("exported") && godot.release_template().is_none() {
        Some("GODOT_TEMPLATE is not set")
    } else if mode.contains("ffmpeg") && tools::from_debian("ffmpeg").is_err() {
        Some("it needs ffmpeg")
    } else if mode.contains("full-disk") && cfg!(windows) {
        Some("it needs a Unix shell")
    } else {
        None
    }
}

fn run_file(godot: &Godot, addon: &Path, name: &str, mode: &str) -> Result<Output> {
    let mut command =
        if ["alone", "exported", "godot-vrm", "jolt", "threaded", "editor"].iter().any(|word| mode.contains(word)) {
            in_new_project(godot, addon, name, mode)?
        } else {
            let mut command = godot.command(&project::root());
            command.arg("res://tests/runner.tscn");
            command
        };
    if mode.contains("full-disk") {
        // Writes past this size fail as on a full disk, and it takes no privileges.
        let mut limited = Command::new("sh");
        limited
            .args(["-c", "trap '' XFSZ; ulimit -f 200; exec \"$@\"", "sh"])
            .arg(command.get_program())
            .args(command.get_args());
        command = limited;
    }
    let screen = mode.contains("rendered").then(Screen::start).transpose()?;
    let renderer = ["mobile", "forward_plus"].into_iter().find(|name| mode.contains(name));
    match &screen {
        Some(screen) => screen.show(&mut command, renderer.unwrap_or("gl_compatibility")),
        None => _ = command.arg("--headless"),
    }
    if !mode.contains("real-time") {
        command.args(["--fixed-fps", "60"]);
    }
    let scratch = project::scratch(&format!("tests/{name}"))?;
    command
        .args(["--", name])
        .env("ODORI_TEST_MODE", mode)
        .env("ODORI_SCRATCH", &scratch)
        .env("XDG_DATA_HOME", scratch.join("data"));
    command
        .env("ODORI_FIXTURES", project::root().join("tests/generated"))
        .env("ODORI_CORPUS", project::corpus().unwrap_or_default());
    process::capture(command, LIMIT, |_| {})
}

/// The project has the test with its support, and the sample under `res://sample`.
fn in_new_project(godot: &Godot, addon: &Path, name: &str, mode: &str) -> Result<Command> {
    let settings = "run/main_scene=\"res://tests/runner.tscn\"\nrun/flush_stdout_on_print=true";
    let engine = if mode.contains("jolt") { "Jolt Physics" } else { "GodotPhysics3D" };
    let settings = &format!(
        "{settings}\n[physics]\n3d/physics_engine=\"{engine}\"\n3d/run_on_separate_thread={}",
        mode.contains("threaded")
    );
    let folder = addon::new_project(
        "test-project",
        addon,
        settings,
        godot_vrm().filter(|_| mode.contains("godot-vrm")).as_deref(),
    )?;
    let tests = project::root().join("tests");
    project::copy_folder(&tests.join("support"), &folder.join("tests/support"))?;
    project::copy_folder(&project::target().join("scratch/sample"), &folder.join("sample"))?;
    std::fs::copy(tests.join("generated/avatar_vrm0.vrm"), folder.join("sample/avatar_vrm0.vrm"))?;
    for file in ["runner.tscn", "runner.gd", &format!("cases/{name}_test.gd")].map(Path::new) {
        project::write(&folder.join("tests").join(file), std::fs::read(tests.join(file))?)?;
    }
    if tests.join("projects").join(name).is_dir() {
        project::copy_folder(&tests.join("projects").join(name), &folder)?;
        std::fs::copy(tests.join("generated/pack.zip"), folder.join("pack.zip"))?;
    }
    if mode.contains("editor") {
        godot.import(&folder)?;
        project::copy_folder(&tests.join("editor_runner"), &folder.join("addons/runner"))?;
        let plugins = r#"enabled=PackedStringArray("res://addons/odori/plugin.cfg", "res://addons/runner/plugin.cfg")"#;
        let settings = std::fs::read_to_string(folder.join("project.godot"))?;
        project::write(
            &folder.join("project.godot"),
            format!(
                "{settings}\n[editor_plugins]\n{plugins}\n[rendering]\ntextures/vram_compression/compress_with_gpu=false\n"
            ),
        )?;
        let mut command = godot.command(&folder);
        command.arg("--editor").env("XDG_CONFIG_HOME", project::scratch("editor-settings")?);
        return Ok(command);
    }
    if mode.contains("godot-vrm") {
        // Its editor importer logs errors of its own on every file.
        _ = godot.import(&folder);
    }
    if !mode.contains("exported") {
        godot.import(&folder)?;
        return Ok(godot.command(&folder));
    }
    let (game, warnings) = godot.export(&folder, &project::scratch("test-game")?, mode.contains("as-android"))?;
    std::fs::remove_dir_all(folder)?;
    let mut command = Command::new(game);
    command.env("ODORI_EXPORT_WARNINGS", warnings.join("\n"));
    Ok(command)
}

/// What is printed outside a test, such as a leak report at exit, fails the file.
fn judge(label: &str, tests: &[&str], output: &Output, tally: &mut Tally) {
    let mut outside: Vec<_> = output.lines.iter().map(String::as_str).collect();
    for test in tests {
        let name = format!("{label}: {test}");
        let start = outside.iter().position(|line| *line == format!("BEGIN test_{test}"));
        let end = outside.iter().position(|line| *line == format!("END test_{test}"));
        let lines: Vec<_> = start
            .map(|start| outside.drain(start..end.map_or(outside.len(), |end| end + 1)).collect())
            .unwrap_or_default();
        let expected: Vec<_> = lines.iter().filter_map(|line| line.strip_prefix("EXPECT ")).collect();
        let is_fault = |line: &&str| {
            line.starts_with("FAILED ") || (is_complaint(line) && !expected.iter().any(|text| line.contains(text)))
        };
        match lines.iter().find_map(|line| line.strip_prefix("SKIP ")) {
            _ if end.is_none() || lines.iter().any(is_fault) => {
                tally.record(&name, Err(excerpt(&lines, end.is_none())))
            }
            Some(reason) => tally.skip(&name, reason),
            None => {
                tally.record(&name, Ok(()));
                for note in lines.iter().filter_map(|line| line.strip_prefix("NOTE ")) {
                    println!("        {note}");
                }
            }
        }
    }
    if output.fault.is_some() || outside.iter().any(|line| is_complaint(line)) {
        outside.extend(output.fault.as_deref());
        tally.record(&format!("{label}: start and exit"), Err(excerpt(&outside, false)));
    }
}

fn excerpt(lines: &[&str], is_unfinished: bool) -> anyhow::Error {
    let shown = lines.iter().take(60).chain(is_unfinished.then_some(&"(it did not run to its end)"));
    anyhow!(shown.map(|line| format!("        {line}")).collect::<Vec<_>>().join("\n"))
}

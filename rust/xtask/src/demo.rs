//! `cargo xtask demo`, `game`, `movie` and `viewer`.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail};

use crate::godot::Godot;
use crate::tools::{self, Screen};
use crate::{addon, fixtures, process, project};

/// The same as in `project.godot`.
const VIEWER_RENDERER: &str = "mobile";

pub fn build(godot: &Godot) -> Result<()> {
    addon::build()?;
    fixtures::write_sample()?;
    godot.import(&project::root())
}

/// Exports the viewer by one of the project's presets, with the libraries that are in the addon now.
pub fn export(preset: &str, out: &str) -> Result<()> {
    let (godot, out) = (Godot::find()?, std::path::absolute(out)?);
    fixtures::write_sample()?;
    godot.import(&project::root())?;
    out.parent().map(std::fs::create_dir_all).transpose()?;
    // The editor adds OpenXR's entries to an Android manifest only if OpenXR is on for it.
    let mut command = godot.command_with_own_xr_mode(&project::root());
    if preset == "Quest" {
        command.arg("--install-android-build-template");
    }
    process::run(command.args(["--headless", "--export-release", preset]).arg(out))
}

/// Godot on the built project, and the layers as it needs them.
fn prepare(layers: &[&str]) -> Result<(Command, Vec<PathBuf>)> {
    let (godot, root) = (Godot::find()?, project::root());
    build(&godot)?;
    // Godot changes to the project's folder.
    let absolute = |layer: &&str| {
        if layer.contains("://") || layer.starts_with("--") { Ok(layer.into()) } else { std::path::absolute(layer) }
    };
    let layers: Vec<_> = layers.iter().map(absolute).collect::<Result<_, _>>()?;
    Ok((godot.command_with_own_xr_mode(&root), layers))
}

pub fn movie(out: &str, layers: &[&str]) -> Result<()> {
    let ((mut command, layers), out) = (prepare(layers)?, std::path::absolute(out)?);
    let screen = (!tools::has_display()).then(Screen::start).transpose()?;
    if let Some(screen) = &screen {
        screen.show(&mut command, VIEWER_RENDERER);
    }
    // Without ffmpeg only Godot's movie mode can write Theora, and it records the frames of the load too.
    if out.extension().is_some_and(|own| own == "ogv") && tools::on_path("ffmpeg").is_none() {
        command.arg("--write-movie").arg(out).arg("--");
    } else {
        command.arg("--").arg(format!("--video={}", out.display()));
    }
    process::run(command.args(layers))
}

pub fn game() -> Result<()> {
    process::run(prepare(&[])?.0.arg("res://demo/game/game.tscn"))
}

pub fn run(layers: &[&str]) -> Result<()> {
    let (mut command, layers) = prepare(layers)?;
    if tools::has_display() {
        return process::run(command.arg("--").args(layers));
    }
    let (screen, sheet) = (Screen::start()?, project::scratch("demo")?.join("contact-sheet.png"));
    screen.show(&mut command, VIEWER_RENDERER);
    command.args(["--script", "demo/contact_sheet.gd", "--"]).arg(&sheet).args(layers);
    let output = process::capture(command, Duration::from_secs(600), |line| eprintln!("{line}"))?;
    match output.fault {
        None if sheet.is_file() => println!("{}", sheet.display()),
        fault => bail!("no contact sheet was made: Godot {}", fault.unwrap_or("ended early".into())),
    }
    Ok(())
}

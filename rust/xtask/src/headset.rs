//! `cargo xtask headset`: the viewer in a real OpenXR session, on Monado's simulated headset.

use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Result, bail, ensure};

use crate::godot::{Godot, is_complaint};
use crate::tools::{self, Screen};
use crate::{demo, process, project};

struct Service(Child);

impl Drop for Service {
    fn drop(&mut self) {
        process::end(&mut self.0);
    }
}

pub fn run() -> Result<()> {
    let folder = tools::debian_godot("godot-xr", &["monado-service", "libopenxr1-monado"])?;
    let godot = Godot { editor: folder.join("bin/godot") };
    demo::build(&godot)?;
    let (screen, scratch) = (Screen::start()?, project::scratch("headset")?);
    let prepare = |command: &mut Command| {
        screen.attach(command);
        command
            .env("XDG_RUNTIME_DIR", &scratch)
            .env("VK_DRIVER_FILES", folder.join("root/usr/share/vulkan/icd.d/lvp_icd.json"))
            .env("XR_RUNTIME_JSON", folder.join("root/usr/share/openxr/1/openxr_monado.json"));
    };

    let (mut monado, log) = (Command::new(folder.join("bin/monado-service")), scratch.join("monado.log"));
    prepare(&mut monado);
    monado.envs(["SIMULATED_ENABLE", "XRT_NO_STDIN", "XRT_COMPOSITOR_FORCE_XCB"].map(|name| (name, "1")));
    let _service = Service(monado.stdout(Stdio::null()).stderr(std::fs::File::create(&log)?).spawn()?);
    let is_up = |_| {
        std::thread::sleep(Duration::from_millis(100));
        scratch.join("monado_comp_ipc").exists()
    };
    ensure!((0..200).any(is_up), "Monado did not start; see {}", log.display());

    let (mut command, picture) = (godot.command_with_own_xr_mode(&project::root()), scratch.join("stereo.png"));
    prepare(&mut command);
    // Monado refuses Godot's OpenGL binding.
    command.args(["--xr-mode", "on", "--rendering-method", "mobile", "--audio-driver", "Dummy"]);
    command.args(["--script", "tests/headset.gd", "--"]);
    command.arg(&picture);
    let output = process::capture(command, Duration::from_secs(300), |_| {})?;
    // Godot aborts when it leaves a Monado session, with or without an extension, so only what came before counts.
    let end = output.lines.iter().position(|line| line == "END");
    let lines = &output.lines[..end.unwrap_or(output.lines.len())];
    if end.is_none() || lines.iter().any(|line| is_complaint(line) || line.starts_with("FAILED")) {
        bail!("{}\nthe session failed", lines.join("\n"));
    }
    for note in lines.iter().filter_map(|line| line.strip_prefix("NOTE ")) {
        println!("{note}");
    }
    println!("{}", picture.display());
    Ok(())
}

//! The programs that the chores need. On Debian they are set up here; elsewhere the error says what to install.

use std::env;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::{process, project};

pub fn on_path(program: &str) -> Option<PathBuf> {
    let name = format!("{program}{}", env::consts::EXE_SUFFIX);
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(&name)).find(|path| path.is_file())
}

fn cache() -> Result<PathBuf> {
    let folder = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
    Ok(folder.context("there is no home folder to keep tools in")?.join("odori"))
}

fn is_debian() -> bool {
    std::fs::read_to_string("/etc/os-release").is_ok_and(|text| text.lines().any(|line| line == "ID=debian"))
}

fn apt_install(packages: &[&str], advice: &str) -> Result<()> {
    ensure!(is_debian(), "{advice}");
    let is_root = Command::new("id").arg("-u").output()?.stdout == b"0\n";
    let apt = || {
        let mut command = Command::new(if is_root { "env" } else { "sudo" });
        command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]).stdout(Stdio::null());
        command
    };
    eprintln!("Installing {}", packages.join(", "));
    process::run(apt().arg("update"))
        .and_then(|()| process::run(apt().args(["install", "-y"]).args(packages)))
        .context(advice.to_owned())
}

/// The folder with Godot and its templates, unpacked from Debian's packages.
pub fn debian_godot(name: &str, extra_packages: &[&str]) -> Result<PathBuf> {
    let folder = cache()?.join(name);
    if !folder.join("bin/godot").is_file() {
        let advice =
            "Install Godot 4.5 or later from godotengine.org, then put it on PATH as `godot` or set GODOT to it";
        apt_install(&["patchelf", "debian-archive-keyring"], advice)?;
        eprintln!("Unpacking Godot into {}", folder.display());
        process::run(
            Command::new("bash").arg(project::root().join("rust/xtask/get-godot.sh")).arg(&folder).args(extra_packages),
        )?;
    }
    Ok(folder)
}

/// A program from PyPI, which on Debian is installed into an environment of its own.
pub fn from_pypi(program: &str, packages: &[&str]) -> Result<PathBuf> {
    let environment = cache()?.join(program);
    let own = environment.join("bin").join(program);
    if let Some(found) = on_path(program).or(own.is_file().then(|| own.clone())) {
        return Ok(found);
    }
    let advice = format!("Install {program}: pip install {}", packages.join(" "));
    ensure!(is_debian(), advice);
    let create = || process::run(Command::new("python3").args(["-m", "venv"]).arg(&environment));
    create().or_else(|_| apt_install(&["python3-venv"], &advice).and_then(|()| create()))?;
    process::run(Command::new(environment.join("bin/pip")).args(["install", "--quiet"]).args(packages))?;
    Ok(own)
}

/// A script that runs Zig's `cc` or `c++` with these flags, since rustc takes a linker without arguments.
pub fn zig(driver: &str, target: &str, flags: &str) -> Result<PathBuf> {
    let zig = from_pypi("cargo-zigbuild", &["cargo-zigbuild==0.24.1", "ziglang==0.15.2"])?;
    let script = project::target().join("zig").join(target).join(format!("zig-{driver}"));
    let folder = zig.parent().unwrap_or(&zig);
    let command = format!("PATH={folder:?}:$PATH exec {zig:?} zig {driver} -- -target {target} {flags} \"$@\"");
    project::write(&script, format!("#!/bin/sh\n{command}\n"))?;
    process::run(Command::new("chmod").arg("+x").arg(&script))?;
    Ok(script)
}

/// The folder that a conda-forge package is installed in.
pub fn from_conda(package: &str, advice: &str) -> Result<PathBuf> {
    let folder = cache()?.join(package.replace('=', "-"));
    if !folder.join("conda-meta").is_dir() {
        let mut command = Command::new(on_path("micromamba").context(advice.to_owned())?);
        process::run(command.args(["create", "-qy", "--no-deps", "-c", "conda-forge", package, "-p"]).arg(&folder))?;
    }
    Ok(folder)
}

/// On PATH, or else from Debian's package of the same name.
pub fn from_debian(program: &str) -> Result<PathBuf> {
    from_debian_packages(program, &[&program.to_lowercase()])
}

pub fn from_debian_packages(program: &str, packages: &[&str]) -> Result<PathBuf> {
    if on_path(program).is_none() {
        apt_install(packages, &format!("Install {program}"))?;
    }
    on_path(program).with_context(|| format!("Put {program} on PATH"))
}

pub fn has_display() -> bool {
    !cfg!(target_os = "linux")
        || ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| env::var_os(name).is_some_and(|v| !v.is_empty()))
}

/// A screen to render on: a virtual one on Linux, which ends when this is dropped, and elsewhere the real one.
pub struct Screen(Option<(Child, String)>);

impl Screen {
    pub fn start() -> Result<Self> {
        if !cfg!(target_os = "linux") {
            return Ok(Self(None));
        }
        let mut command = Command::new(from_debian("Xvfb")?);
        command.args(["-displayfd", "1", "-screen", "0", "1600x900x24", "-nolisten", "tcp"]);
        let mut server = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let mut number = String::new();
        BufReader::new(server.stdout.as_mut().context("Xvfb has no output")?).read_line(&mut number)?;
        let screen = Self(Some((server, format!(":{}", number.trim()))));
        ensure!(!number.is_empty(), "Xvfb did not start");
        Ok(screen)
    }

    pub fn attach(&self, command: &mut Command) {
        if let Some((_, display)) = &self.0 {
            command.env("DISPLAY", display).env_remove("WAYLAND_DISPLAY");
        }
    }

    /// For Godot. `renderer` is one of its rendering methods.
    pub fn show(&self, command: &mut Command, renderer: &str) {
        self.attach(command);
        command.args(["--rendering-method", renderer, "--audio-driver", "Dummy"]);
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        if let Some((server, _)) = &mut self.0 {
            process::end(server);
        }
    }
}

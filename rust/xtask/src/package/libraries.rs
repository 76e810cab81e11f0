//! Libraries that run on other people's machines.

use std::env::consts::{ARCH, OS};
use std::process::Command;

use anyhow::{Result, ensure};
use goblin::elf::Elf;
use goblin::elf::program_header::PT_LOAD;

use crate::{addon, process, project, tools};

/// The minor version of the oldest glibc that Godot's own builds run on.
const OLDEST_GLIBC: u32 = 28;

/// Leaves this platform's library in the addon.
pub fn build_portable() -> Result<()> {
    match OS {
        "linux" => build_for_old_glibc(),
        "macos" => build_universal(),
        _ => addon::build().map(drop),
    }
}

/// Zig carries the symbols of every glibc. Only the last link needs them, so the compiled crates are reused.
fn build_for_old_glibc() -> Result<()> {
    let zig = tools::from_pypi("cargo-zigbuild", &["cargo-zigbuild==0.24.1", "ziglang==0.15.2"])?;
    let linker = project::scratch("linker")?.join("zig-cc");
    let script = format!(
        "#!/bin/sh\nPATH={:?}:$PATH exec {zig:?} zig cc -- -target {ARCH}-linux-gnu.2.{OLDEST_GLIBC} -Wl,-z,defs \"$@\"\n",
        zig.parent().unwrap_or(&zig)
    );
    project::write(&linker, script)?;
    process::run(Command::new("chmod").arg("+x").arg(&linker))?;
    let mut command = process::cargo(&["rustc", "--release", "--package", "odori", "--"]);
    process::run(command.arg(format!("-Clinker={}", linker.display())))?;
    addon::install(&project::target().join("release").join(addon::file_name()), &project::root()).map(drop)
}

fn build_universal() -> Result<()> {
    let (mut lipo, universal) = (Command::new("lipo"), project::scratch("universal")?.join(addon::file_name()));
    lipo.args(["-create", "-output"]).arg(&universal);
    for target in ["aarch64-apple-darwin", "x86_64-apple-darwin"] {
        process::run(Command::new("rustup").args(["target", "add", target]))?;
        process::run(&mut process::cargo(&["build", "--release", "--package", "odori", "--target", target]))?;
        lipo.arg(project::target().join(target).join("release").join(addon::file_name()));
    }
    process::run(&mut lipo)?;
    addon::install(&universal, &project::root()).map(drop)
}

pub fn check(platform: &str, bytes: &[u8]) -> Result<()> {
    match platform.split('.').next() {
        Some("android") => check_android(bytes),
        Some("linux") => {
            let elf = Elf::parse(bytes)?;
            let needed = elf
                .verneed
                .iter()
                .flatten()
                .flat_map(|file| file.iter().map(|version| version.vna_name).collect::<Vec<_>>());
            let minor = |name| elf.dynstrtab.get_at(name)?.strip_prefix("GLIBC_2.")?.split('.').next()?.parse().ok();
            let newest: u32 = needed.filter_map(minor).max().unwrap_or(0);
            ensure!(newest <= OLDEST_GLIBC, "it needs glibc 2.{newest}, and must run on 2.{OLDEST_GLIBC}");
            Ok(())
        }
        _ => Ok(()),
    }
}

pub fn check_android(bytes: &[u8]) -> Result<()> {
    let elf = Elf::parse(bytes)?;
    ensure!(elf.libraries.contains(&"libc.so"), "it was not linked by the NDK, and would not load");
    let mut loaded = elf.program_headers.iter().filter(|header| header.p_type == PT_LOAD);
    ensure!(loaded.all(|header| header.p_align >= 16384), "it is not aligned for 16 KB pages");
    Ok(())
}

//! Libraries that run on other people's machines.

use std::env::consts::{ARCH, OS};
use std::process::Command;

use anyhow::{Result, bail, ensure};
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

/// Zig carries the symbols of every glibc, and a static libc++ that runs on each. Only Bullet and the last link need
/// them, so the crates that do not depend on Bullet are reused.
fn build_for_old_glibc() -> Result<()> {
    let target = format!("{ARCH}-linux-gnu.2.{OLDEST_GLIBC}");
    let (compiler, linker) = (tools::zig("c++", &target, "")?, tools::zig("cc", &target, "-Wl,-z,defs")?);
    let mut command = process::cargo(&["rustc", "--release", "--package", "odori"]);
    // With a profile of its own this Bullet is kept beside the everyday one, so neither build discards the other's.
    command.args(["--config", "profile.release.package.mmd-anim-physics-bullet.codegen-units=1"]);
    command.env("CXX", compiler).env("CXXSTDLIB", "c++");
    process::run(command.arg("--").arg(format!("-Clinker={}", linker.display())))?;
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
            check_cpp_runtime(&elf)?;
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
    check_cpp_runtime(&elf)?;
    ensure!(elf.libraries.contains(&"libc.so"), "it was not linked by the NDK, and would not load");
    let mut loaded = elf.program_headers.iter().filter(|header| header.p_type == PT_LOAD);
    ensure!(loaded.all(|header| header.p_align >= 16384), "it is not aligned for 16 KB pages");
    Ok(())
}

/// A shared C++ runtime may be missing or too old where the library runs, and an exported one could mix with Godot's.
fn check_cpp_runtime(elf: &Elf) -> Result<()> {
    let is_runtime = |name: &&&str| ["libstdc++", "libc++", "libgcc_s"].iter().any(|start| name.starts_with(start));
    if let Some(name) = elf.libraries.iter().find(is_runtime) {
        bail!("it needs {name}, and must have its C++ runtime linked in");
    }
    let mut names = elf.dynsyms.iter().filter_map(|symbol| elf.dynstrtab.get_at(symbol.st_name));
    if let Some(name) = names.find(|name| name.starts_with("_Z") || name.starts_with("__gxx_")) {
        bail!("it imports or exports the C++ symbol {name}");
    }
    Ok(())
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    /// Why Linux and Android refuse a small C++ library that is linked with these flags.
    fn refusals(flags: &[&str]) -> [String; 2] {
        let folder = tempfile::tempdir().unwrap();
        project::write(&folder.path().join("a.cpp"), "extern \"C\" int *make() { return new int; }").unwrap();
        let mut compiler = Command::new("c++");
        compiler.args(["-shared", "-fPIC", "a.cpp", "-o", "a.so"]).args(flags).current_dir(&folder);
        process::run(&mut compiler).unwrap();
        let bytes = std::fs::read(folder.path().join("a.so")).unwrap();
        ["linux.x86_64", "android.arm64"].map(|platform| check(platform, &bytes).unwrap_err().to_string())
    }

    #[test]
    fn a_library_that_needs_a_shared_cpp_runtime_is_refused() {
        for error in refusals(&[]) {
            assert!(error.contains("must have its C++ runtime linked in"), "{error}");
        }
    }

    #[test]
    fn a_library_that_leaves_its_cpp_runtime_unresolved_is_refused() {
        for error in refusals(&["-nodefaultlibs"]) {
            assert!(error.contains("the C++ symbol _Znwm"), "{error}");
        }
    }
}

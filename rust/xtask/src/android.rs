//! `cargo xtask android`.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::{addon, package, process, project, tools};

const TARGET: &str = "aarch64-linux-android";
/// Android 10, which the oldest Quest 2 runs.
const API_LEVEL: &str = "29";
const PAGE_SIZE: &str = "-zmax-page-size=16384";

pub fn run() -> Result<()> {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if ["ANDROID_NDK_HOME", "ANDROID_NDK_ROOT"].into_iter().any(is_set) { build() } else { check() }
}

fn build() -> Result<()> {
    tools::on_path("cargo-ndk").context(format!("Run: cargo install cargo-ndk; rustup target add {TARGET}"))?;
    let mut command = process::cargo(&["ndk", "--target", "arm64-v8a", "--platform", API_LEVEL, "rustc", "--release"]);
    command.args(["--package", "odori", "--"]).arg(format!("-Clink-arg=-Wl,{PAGE_SIZE},-z,defs"));
    // The default, libc++_shared, would have to be in the APK. The static libc++ has its ABI layer in a second archive.
    command.env(format!("CXXSTDLIB_{TARGET}"), "c++_static").arg("-Clink-arg=-lc++abi");
    process::run(&mut command)?;
    let bytes = std::fs::read(project::target().join(TARGET).join("release/libodori.so"))?;
    package::check_android(&bytes)?;
    let library = addon::folder().join("bin/android-arm64/libodori.so");
    project::write(&library, bytes)?;
    println!("{}", library.display());
    Ok(())
}

/// Links against empty stand-ins for the system's libraries, so what it makes cannot run and is deleted.
fn check() -> Result<()> {
    let (target, stand_ins) = (project::target().join("android-check"), project::scratch("android-stand-ins")?);
    for name in ["c", "dl", "m", "log", "unwind"] {
        project::write(&stand_ins.join(format!("lib{name}.a")), "!<arch>\n")?;
    }
    let flags = ["-Clinker=rust-lld".into(), format!("-Clink-arg={PAGE_SIZE}"), format!("-L{}", stand_ins.display())];
    let mut command = process::cargo(&["build", "-Zbuild-std", "--package", "odori", "--target", TARGET]);
    command
        .env("RUSTC_BOOTSTRAP", "1")
        .env("CARGO_TARGET_DIR", &target)
        .env("CARGO_PROFILE_DEV_OPT_LEVEL", "0")
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1F"))
        .env("__CARGO_TESTS_ONLY_SRC_ROOT", standard_library_source()?)
        .env(format!("CC_{TARGET}"), tools::from_debian("clang")?)
        // Bullet needs the headers of a libc and a libc++. Zig has none for Android, so musl's stand in.
        .env(format!("CXX_{TARGET}"), tools::zig("c++", "aarch64-linux-musl", "-g0 -fno-sanitize=undefined")?)
        .env(format!("CXXSTDLIB_{TARGET}"), "")
        .env(format!("AR_{TARGET}"), "ar")
        .env(
            format!("CFLAGS_{TARGET}"),
            format!("--target={TARGET}{API_LEVEL} -nostdlibinc -DRING_CORE_NOSTDLIBINC=1"),
        );
    process::run(&mut command)?;
    for copy in ["debug/libodori.so", "debug/deps/libodori.so"] {
        std::fs::remove_file(target.join(TARGET).join(copy))?;
    }
    println!("The library compiles for {TARGET}. Set ANDROID_NDK_HOME to build one that runs.");
    Ok(())
}

fn standard_library_source() -> Result<PathBuf> {
    const SOURCE: &str = "lib/rustlib/src/rust/library";
    let own = PathBuf::from(process::read(Command::new("rustc").args(["--print", "sysroot"]))?).join(SOURCE);
    if own.is_dir() {
        return Ok(own);
    }
    let version = process::read(Command::new("rustc").arg("--version"))?;
    let package = format!("rust-src={}", version.split(' ').nth(1).context("rustc gave no version")?);
    Ok(tools::from_conda(&package, "Run: rustup component add rust-src")?.join(SOURCE))
}

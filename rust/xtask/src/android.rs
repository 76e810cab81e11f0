//! `cargo xtask android`.

use anyhow::{Context, Result};

use crate::{addon, build_std, package, process, project, tools};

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
    let mut command = build_std::cargo(&["build", "--package", "odori"], TARGET, &target, &flags)?;
    // The C and C++ code needs the headers of a libc and a libc++. Zig has none for Android, so musl's stand in.
    let compiler = |driver| tools::zig(driver, "aarch64-linux-musl", "-g0 -fno-sanitize=undefined");
    command
        .env(format!("CC_{TARGET}"), compiler("cc")?)
        .env(format!("CXX_{TARGET}"), compiler("c++")?)
        .env(format!("CXXSTDLIB_{TARGET}"), "")
        .env(format!("AR_{TARGET}"), "ar");
    process::run(&mut command)?;
    for copy in ["debug/libodori.so", "debug/deps/libodori.so"] {
        std::fs::remove_file(target.join(TARGET).join(copy))?;
    }
    println!("The library compiles for {TARGET}. Set ANDROID_NDK_HOME to build one that runs.");
    Ok(())
}

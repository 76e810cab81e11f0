//! Builds for a target whose standard library is not installed, by building that too.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::{process, tools};

/// A cargo command that builds quickly, without optimisation, into `folder`.
pub fn cargo(arguments: &[&str], target: &str, folder: &Path, rustc_flags: &[String]) -> Result<Command> {
    let mut command = process::cargo(arguments);
    command
        .args(["-Zbuild-std", "--target", target])
        .env("RUSTC_BOOTSTRAP", "1")
        .env("CARGO_TARGET_DIR", folder)
        .env("CARGO_PROFILE_DEV_OPT_LEVEL", "0")
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
        .env("CARGO_ENCODED_RUSTFLAGS", rustc_flags.join("\x1F"))
        .env("__CARGO_TESTS_ONLY_SRC_ROOT", standard_library_source()?);
    Ok(command)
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

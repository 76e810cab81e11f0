//! `cargo xtask windows`: builds the library for Windows on Linux, and runs the engine-free tests under Wine.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use goblin::pe::PE;

use crate::{build_std, process, project, tools};

const TARGET: &str = "x86_64-pc-windows-gnu";
const ENTRY_SYMBOL: &str = "gdext_rust_init";
/// Bullet's C++ runtime is linked in. The linker reads each library once, so those that the runtime needs follow it.
const CXX_RUNTIME: [&str; 6] = [":libstdc++.a", "gcc_eh", "gcc", "mingwex", "msvcrt", "kernel32"];
/// Rust's library takes its random numbers from this function of `bcryptprimitives.dll`, which Wine 8 lacks.
const PROCESS_PRNG: &str = "\
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) { return RtlGenRandom(data, size); }
";

/// Runs the tests whose names hold `only`.
pub fn run(only: &str) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "This runs on Linux. On Windows itself, run `cargo xtask test`");
    let compiler = tools::from_debian_packages("x86_64-w64-mingw32-g++", &["mingw-w64"])?;
    let wine = tools::from_debian_packages("wine", &["wine", "wine64"])?;
    let folder = project::target().join("windows");
    let support = write_support_files(&compiler, &folder)?;
    let cargo = |arguments: &[&str]| {
        let libraries = CXX_RUNTIME.map(|library| format!("-Clink-arg=-l{library}"));
        let flags: Vec<_> = libraries.into_iter().chain([format!("-L{}", support.display())]).collect();
        let mut command = build_std::cargo(arguments, TARGET, &folder, &flags)?;
        command.env(format!("CXXSTDLIB_{TARGET}"), "");
        anyhow::Ok(command)
    };

    process::run(&mut cargo(&["build", "--package", "odori"])?)?;
    let library = folder.join(TARGET).join("debug/odori.dll");
    check_library(&std::fs::read(&library)?)?;
    println!("{}", library.display());

    let mut tests = cargo(&["test", "--tests", "--no-fail-fast", "-p", "odori-motion", "-p", "odori-scene"])?;
    tests
        .args(["--", only])
        .env("CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER", wine)
        .env("WINEPREFIX", folder.join("wine"))
        .env("WINEPATH", &support)
        .env("WINEDEBUG", "-all")
        // Wine maps file names by the locale.
        .env("LC_ALL", "C.UTF-8");
    process::run(&mut tests)
}

/// Writes what the link and Wine lack, and returns its folder.
fn write_support_files(compiler: &Path, folder: &Path) -> Result<PathBuf> {
    let support = folder.join("support");
    project::write(&support.join("prng.c"), PROCESS_PRNG)?;
    project::write(&support.join("empty.c"), "")?;
    let compile =
        |arguments: &[&str]| process::run(Command::new(compiler).arg("-xc").args(arguments).current_dir(&support));
    compile(&["-shared", "prng.c", "-o", "bcryptprimitives.dll"])?;
    // `-Zbuild-std` does not make these two objects, which only 32-bit Windows has code in.
    for object in ["rsbegin.o", "rsend.o"] {
        compile(&["-c", "empty.c", "-o", object])?;
    }
    Ok(support)
}

fn check_library(bytes: &[u8]) -> Result<()> {
    let library = PE::parse(bytes)?;
    ensure!(library.exports.iter().any(|export| export.name == Some(ENTRY_SYMBOL)), "it lacks {ENTRY_SYMBOL}");
    let runtimes: Vec<_> = library.libraries.iter().filter(|name| name.starts_with("lib")).collect();
    ensure!(runtimes.is_empty(), "it needs {runtimes:?}, which Windows does not have");
    Ok(())
}

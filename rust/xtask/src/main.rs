//! The project's chores: `cargo xtask` lists them.

mod addon;
mod android;
mod bench;
mod build_std;
mod compare;
mod demo;
mod engine_tests;
mod fixtures;
mod godot;
mod headset;
mod package;
mod process;
mod project;
mod test;
mod tools;
mod windows;

use std::process::ExitCode;

use anyhow::{Result, bail};

const USAGE: &str = "\
cargo xtask demo [SCENE...]        play the sample, or a scene, in a window; with no display, render a contact sheet
cargo xtask game                   play the game example
cargo xtask movie OUT [SCENE...]   render the sample, or a scene, to an .mp4, .avi, .ogv or .png with its music
cargo xtask test [NAME]            format, lint and all tests; with NAME, only the in-engine test files that match it
cargo xtask build                  leave an optimised library in addons/odori/bin
cargo xtask bench [NAME]           measure speed on the corpus; with NAME, only the benchmarks that match it
cargo xtask compare [MODEL...]     measure the pictures of the sample and other avatars against three-vrm's
cargo xtask compare-vrma [A M...]  measure saved VRMAs against three-vrm-animation: the sample's, or avatar A's of motions M
cargo xtask android                build the Quest library; with no NDK, only check that it compiles
cargo xtask windows [NAME]         build the library for Windows, and run the engine-free tests under Wine
cargo xtask headset                check the viewer on a simulated OpenXR headset, and save the stereo picture
cargo xtask viewer PRESET OUT      export the viewer: Linux, Windows, macOS or Quest
cargo xtask package                write the Asset Library zip into dist
cargo xtask check-release          check licences and the workflow, and play from the zip and from a fresh clone";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match run(&arguments.iter().map(String::as_str).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            if !error.is::<test::Failed>() {
                eprintln!("{error:#}");
            }
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: &[&str]) -> Result<()> {
    match arguments {
        ["demo", scenes @ ..] => demo::run(scenes),
        ["movie", out, scenes @ ..] => demo::movie(out, scenes),
        ["test", name @ ..] if name.len() < 2 => test::run(name.first().copied()),
        ["build"] => addon::build().map(|library| println!("{}", library.display())),
        ["bench", name @ ..] if name.len() < 2 => bench::run(name.first().unwrap_or(&"")),
        ["compare", models @ ..] => compare::run(models),
        ["compare-vrma", files @ ..] => compare::vrma(files),
        ["game"] => demo::game(),
        ["android"] => android::run(),
        ["windows", name @ ..] if name.len() < 2 => windows::run(name.first().unwrap_or(&"")),
        ["headset"] => headset::run(),
        ["viewer", preset, out] => demo::export(preset, out),
        ["package"] => package::run().map(drop),
        ["check-release"] => package::check_release(),
        _ => bail!(USAGE),
    }
}

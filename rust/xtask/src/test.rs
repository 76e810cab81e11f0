//! `cargo xtask test`.

use std::fmt;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::godot::Godot;
use crate::{addon, engine_tests, fixtures, process, project, tools};

/// The tally has said it all, and must stay the last line.
#[derive(Debug)]
pub struct Failed;

impl fmt::Display for Failed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("tests failed")
    }
}

impl std::error::Error for Failed {}

#[derive(Default)]
pub struct Tally {
    pub passed: usize,
    pub skipped: usize,
    pub failures: Vec<String>,
}

impl Tally {
    pub fn record(&mut self, name: &str, result: Result<()>) {
        match result {
            Ok(()) => {
                println!("ok    {name}");
                self.passed += 1;
            }
            Err(error) => {
                println!("FAIL  {name}\n{error:#}");
                self.failures.push(name.into());
            }
        }
    }

    pub fn skip(&mut self, name: &str, reason: &str) {
        println!("skip  {name}: {reason}");
        self.skipped += 1;
    }

    pub fn close(self) -> Result<()> {
        println!();
        for name in &self.failures {
            println!("failed: {name}");
        }
        println!("{} passed, {} failed, {} skipped", self.passed, self.failures.len(), self.skipped);
        if self.failures.is_empty() { Ok(()) } else { Err(Failed.into()) }
    }
}

pub fn run(only: Option<&str>) -> Result<()> {
    let is_required = std::env::var_os("ODORI_REQUIRE_CORPUS").is_some();
    ensure!(project::corpus().is_some() || !is_required, "the corpus is required, but ODORI_CORPUS names no folder");
    let (godot, mut tally) = (Godot::find()?, Tally::default());
    if only.is_none() {
        tally.record("rustfmt", process::run(&mut process::cargo(&["fmt", "--all", "--check"])));
        let fuzz = ["fmt", "--check", "--manifest-path", "rust/fuzz/Cargo.toml"];
        tally.record("rustfmt on the fuzz targets", process::run(&mut process::cargo(&fuzz)));
        let clippy = ["clippy", "--workspace", "--all-targets", "--all-features", "--", "--deny", "warnings"];
        tally.record("clippy", process::run(&mut process::cargo(&clippy)));
        tally.record("gdlint", gdlint());
        rust_tests(&mut tally)?;
    }
    match prepare_project(&godot) {
        Ok(()) => {
            tally.record(
                "GDScript types",
                godot.run_headless(&project::root(), &["--script", "tests/check_types.gd"]).map(drop),
            );
            engine_tests::run(&godot, &addon::folder(), only.unwrap_or_default(), &mut tally)?;
        }
        failure => tally.record("building and importing the project", failure),
    }

    tally.close()
}

pub fn prepare_project(godot: &Godot) -> Result<()> {
    addon::build()?;
    fixtures::write_sample()?;
    fixtures::write_for_tests()?;
    godot.import(&project::root())
}

fn gdlint() -> Result<()> {
    let gdlint = tools::from_pypi("gdlint", &["gdtoolkit==4.5.0"])?;
    process::run(Command::new(gdlint).args(["addons/odori", "demo", "tests"]).current_dir(project::root()))
}

/// Tests that need the corpus are marked `#[ignore]`, so that they count as skipped without it.
fn rust_tests(tally: &mut Tally) -> Result<()> {
    let mut command =
        process::cargo(&["test", "--workspace", "--exclude", "odori", "--no-fail-fast", "--", "--color=never"]);
    if let Some(corpus) = project::corpus() {
        command.arg("--include-ignored").env("ODORI_CORPUS", corpus);
    }
    let output = process::capture(command, Duration::from_secs(1800), |line| {
        if !line.is_empty() {
            println!("{line}");
        }
    })?;
    let failures_before = tally.failures.len();
    for (name, verdict) in output.lines.iter().filter_map(|line| line.strip_prefix("test ")?.split_once(" ... ")) {
        match verdict {
            "ok" => tally.passed += 1,
            _ if verdict.starts_with("ignored") => tally.skipped += 1,
            _ => tally.failures.push(name.into()),
        }
    }
    if let Some(fault) = output.fault.filter(|_| tally.failures.len() == failures_before) {
        tally.failures.push(format!("cargo test {fault}"));
    }
    Ok(())
}

//! The licences of everything that the addon's libraries contain.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::{process, project};

const TARGETS: [&str; 4] =
    ["x86_64-unknown-linux-gnu", "x86_64-pc-windows-msvc", "aarch64-apple-darwin", "aarch64-linux-android"];

const PREFACE: &str = "\
Odori's libraries contain Rust's standard library (MIT OR Apache-2.0) and the crates below, unchanged. Each crate's
source is at the address given. The captions' font has its licence in captions/japanese.LICENSE.txt.
";

pub fn text() -> Result<String> {
    let mut tree = process::cargo(&["tree", "--locked", "--package", "odori", "--edges", "normal,no-proc-macro"]);
    let tree = process::read(tree.args(["--prefix", "none"]).args(TARGETS.map(|target| format!("--target={target}"))))?;
    let linked: BTreeSet<_> = tree.lines().map(|line| line.trim_end_matches(" (*)")).collect();
    let metadata = process::read(&mut process::cargo(&["metadata", "--locked", "--format-version", "1"]))?;
    let metadata: Value = serde_json::from_str(&metadata)?;

    let (mut text, mut users_by_licence) = (format!("{PREFACE}\n"), BTreeMap::<String, Vec<String>>::new());
    for package in metadata["packages"].as_array().context("cargo listed no packages")? {
        let field = |name: &str| package[name].as_str().unwrap_or_default();
        let name = format!("{} v{}", field("name"), field("version"));
        if !linked.contains(name.as_str()) {
            continue;
        }
        writeln!(text, "{name}: {}, {}", field("license"), field("repository"))?;
        for file in project::files(Path::new(field("manifest_path")).parent().context("no folder")?)? {
            let file_name = file.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
            if ["LICEN", "COPYING", "NOTICE"].iter().any(|start| file_name.starts_with(start))
                && !file_name.ends_with(".RS")
            {
                let licence = String::from_utf8_lossy(&std::fs::read(file)?).trim().into();
                users_by_licence.entry(licence).or_default().push(name.clone());
            }
        }
    }
    text += "\nThe Mozilla Public License 2.0 is at https://mozilla.org/MPL/2.0/.\n";
    for (licence, users) in users_by_licence {
        write!(text, "\n{}\n{}\n\n{licence}\n", "=".repeat(120), users.join(", "))?;
    }
    Ok(text)
}

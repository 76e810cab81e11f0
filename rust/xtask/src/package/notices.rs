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

mmd-anim-physics-bullet contains Bullet Physics (Zlib, https://github.com/bulletphysics/bullet3), and ctt-etcpak
contains etcpak (BSD-3-Clause, https://github.com/wolfpld/etcpak). The Linux and Android
libraries contain LLVM's libc++, libc++abi and libunwind (Apache-2.0 WITH LLVM-exception, https://llvm.org).
";

/// The licences that are in no crate's files, by what they cover.
const OTHER_LICENCES: [(&str, &str); 3] = [
    ("mmd-anim-physics-bullet", include_str!("licences/mmd-anim.txt")),
    ("Discregrid, on which Bullet's btMiniSDF is based", include_str!("licences/discregrid.txt")),
    ("LLVM's libc++, libc++abi and libunwind", include_str!("licences/libc++.txt")),
];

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
    for (user, licence) in OTHER_LICENCES {
        users_by_licence.entry(licence.trim().into()).or_default().push(user.into());
    }
    text += "\nThe Mozilla Public License 2.0 is at https://mozilla.org/MPL/2.0/.\n";
    for (licence, users) in users_by_licence {
        write!(text, "\n{}\n{}\n\n{licence}\n", "=".repeat(120), users.join(", "))?;
    }
    Ok(text)
}

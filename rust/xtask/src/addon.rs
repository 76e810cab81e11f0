//! Builds the library into `addons/odori/bin`.

use std::env::consts::{ARCH, DLL_PREFIX, DLL_SUFFIX, OS};
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::{process, project};

pub fn folder() -> PathBuf {
    project::root().join("addons/odori")
}

pub fn build() -> Result<PathBuf> {
    build_into(&project::root(), &[])
}

pub fn build_into(project: &Path, cargo_arguments: &[&str]) -> Result<PathBuf> {
    process::run(process::cargo(&["build", "--release", "--package", "odori"]).args(cargo_arguments))?;
    install(&project::target().join("release").join(file_name()), project)
}

pub fn file_name() -> String {
    format!("{DLL_PREFIX}odori{DLL_SUFFIX}")
}

/// Puts a library for this machine where a project's addon has it.
pub fn install(built: &Path, project: &Path) -> Result<PathBuf> {
    let platform = if OS == "macos" { OS.into() } else { format!("{OS}-{}", ARCH.replace("aarch64", "arm64")) };
    let library = project.join("addons/odori/bin").join(platform).join(file_name());
    project::write(&library, std::fs::read(built)?)?;
    Ok(library)
}

/// A new project that has the addon, and godot-vrm if a copy of its repository is given.
pub fn new_project(name: &str, addon: &Path, settings: &str, godot_vrm: Option<&Path>) -> Result<PathBuf> {
    let folder = project::scratch(name)?;
    project::copy_folder(addon, &folder.join("addons/odori"))?;
    let mut text = format!("config_version=5\n\n[application]\nconfig/name=\"Odori {name}\"\n{settings}\n");
    if let Some(godot_vrm) = godot_vrm {
        project::copy_folder(&godot_vrm.join("addons"), &folder.join("addons"))?;
        text += "[editor_plugins]\nenabled=PackedStringArray(\"res://addons/vrm/plugin.cfg\")\n";
    }
    project::write(&folder.join("project.godot"), text)?;
    Ok(folder)
}

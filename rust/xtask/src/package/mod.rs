//! `cargo xtask package` and `check-release`.

mod libraries;
mod notices;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

pub use libraries::check_android;

use crate::godot::Godot;
use crate::test::{self, Tally};
use crate::{addon, engine_tests, process, project, tools};

/// The Asset Library strips one folder from the top of a zip.
const WRAPPER: &str = concat!("odori-", env!("CARGO_PKG_VERSION"));

pub fn run() -> Result<PathBuf> {
    libraries::build_portable()?;
    let (mut entries, missing) = contents(&addon::folder())?;
    entries.push((format!("{WRAPPER}/addons/odori/THIRD_PARTY.txt"), notices::text()?.into()));
    let zip = project::root().join(format!("dist/{WRAPPER}.zip"));
    project::write_zip(&zip, entries)?;
    if !missing.is_empty() {
        println!("It has no library for {}", missing.join(", "));
    }
    println!("{}", zip.display());
    Ok(zip)
}

type Entries = Vec<(String, Vec<u8>)>;

/// The zip's entries, and the platforms that have no library. Of `bin`, only what the extension names goes in.
fn contents(addon: &Path) -> Result<(Entries, Vec<String>)> {
    let extension = std::fs::read_to_string(addon.join("odori.gdextension"))?;
    let mut files: Vec<_> =
        project::files(addon)?.into_iter().filter(|file| !file.starts_with(addon.join("bin"))).collect();
    let mut missing = Vec::new();
    for (platform, path) in extension.lines().filter_map(|line| line.split_once(" = \"bin/")) {
        let library = addon.join("bin").join(path.trim_end_matches('"'));
        match std::fs::read(&library) {
            Ok(bytes) => {
                libraries::check(platform, &bytes)
                    .with_context(|| format!("{} cannot be shipped", library.display()))?;
                files.push(library);
            }
            Err(_) => missing.push(platform.into()),
        }
    }
    let entry = |file: PathBuf| {
        let name = file.strip_prefix(addon)?.to_string_lossy().replace('\\', "/");
        Ok((format!("{WRAPPER}/addons/odori/{name}"), std::fs::read(&file)?))
    };
    Ok((files.into_iter().map(entry).collect::<Result<_>>()?, missing))
}

pub fn check_release() -> Result<()> {
    let (godot, mut tally) = (Godot::find()?, Tally::default());
    for (program, arguments) in [("cargo-deny", &["check"][..]), ("actionlint", &[])] {
        let installed = || Ok(tools::from_conda(program, &format!("Install {program}"))?.join("bin").join(program));
        let found: Result<_> = tools::on_path(program).map_or_else(installed, Ok);
        tally.record(
            program,
            found.and_then(|found| process::run(Command::new(found).args(arguments).current_dir(project::root()))),
        );
    }
    test::prepare_project(&godot)?;

    let unpacked = project::scratch("unpacked")?;
    zip::ZipArchive::new(std::fs::File::open(run()?)?)?.extract(&unpacked)?;
    println!("From the zip:");
    engine_tests::run(&godot, &unpacked.join(WRAPPER).join("addons/odori"), "install", &mut tally)?;

    // Outside this folder, whose cargo settings would otherwise apply to it.
    let clone = tempfile::tempdir()?;
    let url = format!("file://{}", project::root().display());
    process::run(Command::new("git").args(["clone", "--quiet", &url]).arg(clone.path()))?;
    process::run(process::cargo(&["xtask", "build"]).current_dir(&clone).env_remove("CARGO_TARGET_DIR"))?;
    println!("From a clone:");
    engine_tests::run(&godot, &clone.path().join("addons/odori"), "install", &mut tally)?;
    tally.close()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn addon_with(files: &[(&str, &[u8])]) -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        std::fs::copy(addon::folder().join("odori.gdextension"), folder.path().join("odori.gdextension")).unwrap();
        for (name, bytes) in files.iter() {
            project::write(&folder.path().join(name), bytes).unwrap();
        }
        folder
    }

    #[test]
    fn the_zip_has_the_libraries_that_exist_under_one_wrapper() {
        let addon = addon_with(&[("bin/windows-x86_64/odori.dll", b"MZ"), ("bin/stray.pdb", b""), ("LICENSE", b"")]);
        let (entries, missing) = contents(addon.path()).unwrap();
        let names: Vec<_> = entries.iter().map(|entry| entry.0.replace(WRAPPER, "W")).collect();
        let expected = ["LICENSE", "odori.gdextension", "bin/windows-x86_64/odori.dll"];
        assert_eq!(names, expected.map(|name| format!("W/addons/odori/{name}")));
        assert_eq!(missing, ["linux.x86_64", "linux.arm64", "macos", "android.arm64"]);
    }

    #[test]
    fn an_android_library_that_names_no_libc_is_refused() {
        let mut header = b"\x7FELF\x02\x01\x01".to_vec();
        header.resize(64, 0);
        let error = contents(addon_with(&[("bin/android-arm64/libodori.so", &header)]).path()).unwrap_err();
        assert!(format!("{error:#}").contains("not linked by the NDK"), "{error:#}");
    }

    #[test]
    fn the_plugin_has_the_crates_version() {
        let plugin = std::fs::read_to_string(addon::folder().join("plugin.cfg")).unwrap();
        assert!(plugin.contains(concat!("version=\"", env!("CARGO_PKG_VERSION"), "\"")));
    }

    /// With no name of its own, the APK takes the project's version. Android installs only a higher code as an update.
    #[test]
    fn the_apk_has_the_crates_version() {
        let read = |name| std::fs::read_to_string(project::root().join(name)).unwrap();
        assert!(read("project.godot").contains(concat!("config/version=\"", env!("CARGO_PKG_VERSION"), "\"")));
        let parts = [env!("CARGO_PKG_VERSION_MAJOR"), env!("CARGO_PKG_VERSION_MINOR"), env!("CARGO_PKG_VERSION_PATCH")];
        let code = parts.iter().fold(0, |code, part| code * 1000 + part.parse::<u32>().unwrap());
        let presets = read("export_presets.cfg");
        assert!(presets.lines().any(|line| line == format!("version/code={code}")), "set version/code={code}");
        assert!(!presets.contains("version/name"));
    }
}

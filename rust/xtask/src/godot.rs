//! Finds Godot and runs it on a project.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use crate::{process, project, tools};

const OLDEST: (u32, u32) = (4, 5);

pub struct Godot {
    pub editor: PathBuf,
}

impl Godot {
    /// By `$GODOT`, then on PATH, then from Debian's packages.
    pub fn find() -> Result<Self> {
        if let Some(given) = std::env::var_os("GODOT").filter(|given| !given.is_empty()) {
            let given = PathBuf::from(given);
            let editor = given.canonicalize().ok().or_else(|| tools::on_path(given.to_str()?));
            let editor = editor.filter(|editor| is_new_enough(editor));
            return Ok(Self {
                editor: editor.with_context(|| format!("GODOT={} is not Godot 4.5 or later", given.display()))?,
            });
        }
        match ["godot", "godot4"].into_iter().filter_map(tools::on_path).find(|editor| is_new_enough(editor)) {
            Some(editor) => Ok(Self { editor }),
            None => Ok(Self { editor: tools::debian_godot("godot", &[])?.join("bin/godot") }),
        }
    }

    /// Without OpenXR, whatever the project's settings say.
    pub fn command(&self, project: &Path) -> Command {
        let mut command = self.command_with_own_xr_mode(project);
        command.args(["--xr-mode", "off"]);
        command
    }

    pub fn command_with_own_xr_mode(&self, project: &Path) -> Command {
        let mut command = Command::new(&self.editor);
        // The editor asks for Vulkan whatever it renders with, and Debian's unpacked Godot has its own.
        let vulkan = self.editor.with_file_name("../root/usr/share/vulkan/icd.d/lvp_icd.json");
        if vulkan.is_file() && !tools::has_display() {
            command.env("VK_DRIVER_FILES", vulkan);
        }
        command.arg("--no-header").arg("--path").arg(project);
        command
    }

    /// Registers the extension and imports the project's files.
    pub fn import(&self, project: &Path) -> Result<()> {
        // Godot 4.6 crashes on exit if a headless import is the first to find an extension, any extension.
        let addons = project::files(&project.join("addons"))?;
        let extensions = addons.iter().filter(|file| file.extension().is_some_and(|own| own == "gdextension"));
        let line =
            |file: &PathBuf| Some(format!("res://{}\n", file.strip_prefix(project).ok()?.to_str()?.replace('\\', "/")));
        project::write(&project.join(".godot/extension_list.cfg"), extensions.filter_map(line).collect::<String>())?;
        self.run_headless(project, &["--import"]).map(drop)
    }

    /// Returns Odori's warnings about an export. Fails, with its output, if Godot reports anything else.
    pub fn run_headless(&self, project: &Path, arguments: &[&str]) -> Result<Vec<String>> {
        let mut command = self.command(project);
        command.arg("--headless").args(arguments);
        let output = process::capture(command, Duration::from_secs(900), |_| {})?;
        let is_export = arguments.iter().any(|argument| argument.starts_with("--export"));
        let is_ours = |line: &&String| {
            is_export && (line.starts_with("WARNING: Odori:") || line.contains("completed with warnings"))
        };
        let mut others = output.lines.iter().filter(|line| !is_ours(line));
        if let Some(fault) = output.fault.as_ref().or(others.find(|line| is_complaint(line))) {
            let is_progress = |line: &&String| line.contains('\u{1B}');
            let lines: Vec<_> = output.lines.iter().filter(|line| !is_progress(line)).cloned().collect();
            bail!("{}\ngodot {}: {fault}", lines.join("\n"), arguments.join(" "));
        }
        Ok(output.lines.iter().filter(|line| is_ours(line) && line.contains("Odori:")).cloned().collect())
    }

    /// The Linux release template: `$GODOT_TEMPLATE`, or the one beside the editor.
    pub fn release_template(&self) -> Option<PathBuf> {
        let given = std::env::var_os("GODOT_TEMPLATE").map(PathBuf::from);
        Some(given.unwrap_or_else(|| self.editor.with_file_name("godot-template-release")))
            .filter(|path| path.is_file())
    }

    /// Exports a project with the release template and Godot's default preset, and returns the game and Odori's
    /// warnings. `as_android` gives it the data of an Android export, which takes no Android template.
    pub fn export(&self, project: &Path, into: &Path, as_android: bool) -> Result<(PathBuf, Vec<String>)> {
        let template = self.release_template().context("Set GODOT_TEMPLATE to Godot's Linux release template")?;
        let preset = |(index, name)| {
            format!(
                "[preset.{index}]\nname={name:?}\nplatform={name:?}\nrunnable=true\nexport_filter=\"all_resources\"\n\
                 include_filter=\"\"\nexclude_filter=\"\"\n[preset.{index}.options]\ncustom_template/release={template:?}\n"
            )
        };
        let platforms = ["Linux"].into_iter().chain(as_android.then_some("Android"));
        project::write(&project.join("export_presets.cfg"), platforms.enumerate().map(preset).collect::<String>())?;
        let game = into.join("game.x86_64");
        self.import(project)?;
        let mut warnings = self.run_headless(project, &["--export-release", "Linux", &game.to_string_lossy()])?;
        ensure!(game.is_file(), "the export left no {}", game.display());
        if as_android {
            warnings =
                self.run_headless(project, &["--export-pack", "Android", &into.join("game.pck").to_string_lossy()])?;
        }
        Ok((game, warnings))
    }
}

fn is_new_enough(editor: &Path) -> bool {
    let version = || {
        let text =
            String::from_utf8(Command::new(editor).args(["--headless", "--version"]).output().ok()?.stdout).ok()?;
        let mut numbers = text.lines().last()?.split('.').map(|number| number.parse().ok());
        Some((numbers.next()??, numbers.next()??))
    };
    version().is_some_and(|version| version >= OLDEST)
}

/// An error, a warning or a leak report.
pub fn is_complaint(line: &str) -> bool {
    const HARMLESS: [&str; 2] = [
        // Xvfb has no vertical sync to set.
        "Could not set V-Sync mode",
        // Under `--fixed-fps`, ticks can outrun the threads that free Jolt's jobs. It waits for them and goes on.
        "Jolt Physics job system exceeded the maximum number of jobs",
    ];
    ["ERROR:", "WARNING:", "leaked", "[panic"].iter().any(|mark| line.contains(mark))
        && !HARMLESS.iter().any(|text| line.contains(text))
}

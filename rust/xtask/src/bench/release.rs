//! Races this build against an earlier release. One process can hold only one of them, so two games take turns.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Cores, new_project, play};
use crate::godot::Godot;
use crate::project;

const ROUNDS: usize = 5;

/// The wall times and the CPU times that a game has printed for each thing measured, in microseconds.
type Times = BTreeMap<String, [Vec<f64>; 2]>;

pub fn compare(game: &Path) -> Result<()> {
    let Some(addon) = std::env::var_os("ODORI_RELEASE").map(PathBuf::from) else {
        println!("Against a release: skipped, since ODORI_RELEASE does not name its addons/odori folder");
        return Ok(());
    };
    let folder = new_project("bench-release-project", &addon)?;
    let (released, _) = Godot::find()?.export(&folder, &project::scratch("bench-release-game")?, false)?;
    for (cores, label) in [(Cores::All, ""), (Cores::One, ", on one core")] {
        let (mut ours, mut theirs) = (Times::new(), Times::new());
        for _ in 0..ROUNDS {
            play(game, "release", cores, |line| add(line, &mut ours))?;
            play(&released, "release", cores, |line| add(line, &mut theirs))?;
        }
        for ((what, ours), theirs) in ours.into_iter().zip(theirs.into_values()) {
            let ([wall, cpu], [old_wall, old_cpu]) = (ours.map(median), theirs.map(median));
            let (ratio, cpu_ratio) = (wall / old_wall, cpu / old_cpu);
            println!(
                "{what}{label}: {ratio:.2} of the release's time, and {cpu_ratio:.2} in CPU time ({wall:.0} us against {old_wall:.0})"
            );
        }
    }
    Ok(())
}

fn add(line: &str, times: &mut Times) {
    if let ["MEASURED", what, wall, cpu] = line.split('|').collect::<Vec<_>>()[..] {
        for (list, time) in times.entry(what.into()).or_default().iter_mut().zip([wall, cpu]) {
            list.push(time.parse().unwrap_or(f64::NAN));
        }
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

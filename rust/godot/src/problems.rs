//! Problems as scripts and the log see them.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Mutex;

use godot::prelude::*;
use odori_motion::problem::{Problem, Severity, shortened};
use odori_motion::threads::lock;

pub fn log(problems: &[Problem]) {
    for problem in problems {
        let text = printable(&format!("Odori: {}: {}", shortened(&problem.path), shortened(&problem.message)));
        match problem.severity {
            Severity::Error => godot_error!("{text}"),
            Severity::Warning => godot_warn!("{text}"),
            Severity::Info => {}
        }
    }
}

/// Logs each distinct problem only once, for problems that a whole crowd or every change of a setting would repeat.
pub fn log_once(problems: &[Problem]) {
    static SAID: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());
    let is_new = |problem: &&Problem| lock(&SAID).insert(BuildHasherDefault::<DefaultHasher>::new().hash_one(problem));
    log(&problems.iter().filter(is_new).cloned().collect::<Vec<_>>());
}

pub fn to_array<'a>(problems: impl IntoIterator<Item = &'a Problem>) -> Array<VarDictionary> {
    let to_dictionary = |problem: &Problem| {
        let severity = match problem.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Info => "info",
        };
        let [path, message] = [&problem.path, &problem.message].map(|text| printable(&shortened(text)));
        vdict! { "severity" => severity, "path" => path, "message" => message }
    };
    problems.into_iter().map(to_dictionary).collect()
}

/// Messages quote damaged files, whose control characters must not reach a terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{FFFD}")
}

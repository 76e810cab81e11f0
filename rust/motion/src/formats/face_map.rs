//! Face-map files: on each line a morph, a tab, what it drives, and perhaps a tab and a weight.

use crate::problem::Problem;
use crate::text;

const MAX_WARNINGS: usize = 20;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct FaceMap {
    pub(crate) path: String,
    pub(crate) lines: Vec<Line>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Line {
    pub morph: String,
    pub target: String,
    pub weight: f32,
}

impl FaceMap {
    /// A bad line is skipped with a warning.
    pub fn read(bytes: &[u8], path: &str) -> (Self, Vec<Problem>) {
        let text = text::decode(bytes).replace("\r\n", "\n");
        let (mut lines, mut problems, mut seen) = (Vec::new(), Vec::new(), rustc_hash::FxHashSet::default());
        for (index, line) in text.split(['\n', '\r']).enumerate() {
            // A spreadsheet may quote its cells.
            let cells: Vec<_> =
                line.split('\t').map(|cell| cell.trim().trim_matches('"')).filter(|cell| !cell.is_empty()).collect();
            let weight =
                cells.get(2).map_or(Some(1.0), |weight| weight.parse().ok().filter(|weight: &f32| weight.abs() <= 1e3));
            let (cell, fault) = match (&cells[..], weight) {
                ([], _) => continue,
                ([morph], _) => (morph, "expected a morph, a tab, and an expression or blend shape".into()),
                ([_, _, _, extra, ..], _) => (extra, "expected nothing after the weight".into()),
                ([.., given], None) => (given, format!("expected a weight such as 0.5, but found \"{given}\"")),
                ([morph, ..], _) if !seen.insert(*morph) => (morph, format!("{morph} is mapped on an earlier line")),
                ([morph, target, ..], Some(weight)) => {
                    lines.push(Line { morph: (*morph).into(), target: (*target).into(), weight });
                    continue;
                }
            };
            if problems.len() < MAX_WARNINGS {
                let column = line[..cell.as_ptr().addr() - line.as_ptr().addr()].chars().count() + 1;
                problems.push(Problem::warning(
                    path,
                    format!("line {}, column {column}: {fault}. The line is ignored", index + 1),
                ));
            }
        }
        (Self { path: path.into(), lines }, problems)
    }
}

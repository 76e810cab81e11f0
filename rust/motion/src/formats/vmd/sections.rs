//! Walks a VMD's counted sections without trusting the counts.

use nom::Parser;
use nom::number::complete::le_u32;

use super::records::{Parsed, Record};
use crate::problem::Problem;

/// A day's worth of frames. Later keys are legal, but far likelier to be damage.
const LATE_FRAME: u32 = 24 * 60 * 60 * 30;

pub struct Sections<'a> {
    size: usize,
    rest: &'a [u8],
    path: &'a str,
    problems: Vec<Problem>,
}

impl<'a> Sections<'a> {
    pub fn new(bytes: &'a [u8], start: usize, path: &'a str) -> Self {
        Self { size: bytes.len(), rest: &bytes[start..], path, problems: Vec::new() }
    }

    pub fn into_problems(self) -> Vec<Problem> {
        self.problems
    }

    /// Reads the next section, passing each valid key to `keep`. Files may end after any section.
    pub fn read<T>(&mut self, kind: &str, record: impl Fn(&'a [u8]) -> Parsed<'a, T>, mut keep: impl FnMut(f32, T)) {
        let count_at = self.offset();
        let Ok((first, count)) = le_u32::<_, ()>.parse(self.rest) else {
            if self.rest.iter().any(|&byte| byte != 0) {
                self.error(format!("byte {count_at}: the file ends within the count of {kind} keys"));
            }
            self.rest = &[];
            return;
        };
        self.rest = first;
        // If the count is too large for the file, other sections' bytes would be read as keys, so each key is checked.
        let is_overlong =
            record(first).is_ok_and(|(_, key)| u64::from(count) * key.min_size as u64 > first.len() as u64);
        let (mut invalid, mut late) = (Tally::default(), Tally::default());

        for index in 0..count {
            let at = self.offset();
            let whole =
                record(self.rest).ok().filter(|(_, key)| !is_overlong || (key.is_typical && key.frame < LATE_FRAME));
            let Some((rest, Record { frame, value, .. })) = whole else {
                self.error(format!(
                    "byte {at}: only {index} of the {count} {kind} keys announced at byte {count_at} are there. \
                     The file is cut short or damaged; the keys before this point are kept"
                ));
                self.rest = &[];
                break;
            };
            self.rest = rest;
            match value {
                Some(value) => keep(frame as f32, value),
                None => invalid.add(at),
            }
            if frame >= LATE_FRAME {
                late.add(at);
            }
        }

        if let Some(at) = invalid.first {
            let count = invalid.count;
            self.error(format!("byte {at}: a {kind} key holds a number that is not usable; {count} such left out"));
        }
        if let Some(at) = late.first {
            let message = format!("byte {at}: a {kind} key lies more than a day into the motion; it may be damaged");
            self.problems.push(Problem::warning(self.path, message));
        }
    }

    fn offset(&self) -> usize {
        self.size - self.rest.len()
    }

    fn error(&mut self, message: String) {
        self.problems.push(Problem::error(self.path, message));
    }
}

#[derive(Default)]
struct Tally {
    first: Option<usize>,
    count: usize,
}

impl Tally {
    fn add(&mut self, offset: usize) {
        self.first.get_or_insert(offset);
        self.count += 1;
    }
}

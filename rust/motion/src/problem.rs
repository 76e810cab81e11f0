//! What went wrong with an input, returned beside whatever could still be used.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Severity {
    /// Something that was asked for is missing from the result.
    Error,
    /// The user can do something about it.
    Warning,
    /// Nothing need be done, so it is not logged.
    Info,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Problem {
    pub severity: Severity,
    /// The file or node at fault.
    pub path: String,
    /// The place within that file or node, and the cause.
    pub message: String,
}

impl Problem {
    pub fn error(path: impl Into<String>, message: impl Into<String>) -> Self {
        let (path, message) = (path.into(), message.into());
        // A message often starts with the path itself, which would then be printed twice.
        let message = message.strip_prefix(&format!("{path}: ")).map(Into::into).unwrap_or(message);
        Self { severity: Severity::Error, path, message }
    }

    pub fn warning(path: impl Into<String>, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, path: path.into(), message: message.into() }
    }

    pub fn info(path: impl Into<String>, message: impl Into<String>) -> Self {
        Self { severity: Severity::Info, path: path.into(), message: message.into() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.path, self.message)
    }
}

/// Joins names for a message, and counts those that would make it too long to read.
pub fn listed(names: &[impl AsRef<str>]) -> String {
    const MOST: usize = 8;
    let shown: Vec<_> = names.iter().take(MOST).map(AsRef::as_ref).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}

/// Cuts the middle out of a long message. Its start names the place, and its end the cause or the remedy.
pub fn shortened(message: &str) -> String {
    const EACH_END: usize = 200;
    let mut starts = message.char_indices().map(|(at, _)| at);
    match starts.nth(EACH_END).zip(starts.nth_back(EACH_END)) {
        Some((head, tail)) => format!("{} … {}", &message[..head], &message[tail..]),
        None => message.into(),
    }
}

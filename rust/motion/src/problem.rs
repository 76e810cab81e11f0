//! What went wrong with an input, returned beside whatever could still be used.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Severity {
    /// Something that was asked for is missing from the result.
    Error,
    Warning,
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
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.path, self.message)
    }
}

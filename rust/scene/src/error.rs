//! Why a path led to no file.

#[derive(Clone, Debug, PartialEq)]
pub enum FindError {
    Absent(String),
    Refused(String),
    Failed(String),
}

impl FindError {
    pub fn cause(&self) -> &str {
        let (Self::Absent(cause) | Self::Refused(cause) | Self::Failed(cause)) = self;
        cause
    }

    pub(crate) fn with_cause(&self, cause: String) -> Self {
        match self {
            Self::Absent(_) => Self::Absent(cause),
            Self::Refused(_) => Self::Refused(cause),
            Self::Failed(_) => Self::Failed(cause),
        }
    }
}

//! Why a path led to no file, and the search through several places.

use super::{Address, Asset};

#[derive(Clone, Debug, PartialEq)]
pub enum Miss {
    Absent(String),
    Refused(String),
    Failed(String),
}

impl Miss {
    pub fn cause(&self) -> &str {
        let (Self::Absent(cause) | Self::Refused(cause) | Self::Failed(cause)) = self;
        cause
    }

    fn with_cause(&self, cause: String) -> Self {
        match self {
            Self::Absent(_) => Self::Absent(cause),
            Self::Refused(_) => Self::Refused(cause),
            Self::Failed(_) => Self::Failed(cause),
        }
    }
}

/// Tries each address in turn. The failure lists them all, and is of the gravest kind among them.
pub(super) fn first_found(
    addresses: Vec<Address>,
    open: impl Fn(&Address) -> Result<Asset, Miss>,
) -> Result<Asset, Miss> {
    let mut misses: Vec<(Address, Miss)> = Vec::new();
    for address in addresses {
        if misses.iter().all(|(tried, _)| *tried != address) {
            match open(&address) {
                Ok(asset) => return Ok(asset),
                Err(miss) => misses.push((address, miss)),
            }
        }
    }
    let causes: Vec<_> = misses.iter().map(|(address, miss)| format!("{address}: {}", miss.cause())).collect();
    let gravest = misses.iter().map(|(_, miss)| miss).min_by_key(|miss| matches!(miss, Miss::Absent(_)));
    Err(gravest.map_or(Miss::Absent("there is nowhere to look".into()), |miss| miss.with_cause(causes.join("; "))))
}

//! What plays when.

pub mod clock;
pub mod mix;

//! The bones that a track moves.

use serde::{Deserialize, Serialize};

use crate::humanoid::HumanBone;
use crate::pose::FACE;

/// A bit for each humanoid bone.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mask(u64);

impl Mask {
    pub const ALL: Self = Self(u64::MAX);

    /// Each name adds a bone and its descendants, or with a leading `!` removes them.
    /// The error is the first name that is not a bone.
    pub fn parse<S: AsRef<str>>(names: &[S]) -> Result<Self, &str> {
        let mut bits = if names.first().is_none_or(|name| name.as_ref().starts_with('!')) { u64::MAX } else { 0 };
        for written in names.iter().map(AsRef::as_ref) {
            let name = written.trim_start_matches('!');
            let top =
                if name.eq_ignore_ascii_case("Face") { FACE } else { HumanBone::from_name(name).ok_or(written)? };
            let own: u64 =
                HumanBone::ALL.into_iter().filter(|bone| bone.is_within(top)).map(|bone| 1 << bone as u64).sum();
            bits = if name == written { bits | own } else { bits & !own };
        }
        Ok(Self(bits))
    }

    pub fn has(self, bone: HumanBone) -> bool {
        self.0 >> bone as u64 & 1 == 1
    }

    /// The shortest list of names that `parse` turns into this mask.
    pub fn names(self) -> Vec<String> {
        let differs = |bone: &HumanBone| self.has(*bone) != bone.parent().is_none_or(|parent| self.has(parent));
        let name = |bone: HumanBone| {
            format!("{}{}", if self.has(bone) { "" } else { "!" }, if bone == FACE { "Face" } else { bone.name() })
        };
        let names: Vec<_> = HumanBone::ALL.into_iter().filter(differs).map(name).collect();
        names[usize::from(names.len() > 1 && !self.has(HumanBone::Hips))..].to_vec()
    }
}

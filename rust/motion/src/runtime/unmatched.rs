//! What to say about the keys of a motion that drive nothing on an avatar.

use crate::avatar::AvatarAsset;
use crate::clip::Clip;
use crate::problem::{Problem, listed};

/// Nearly every avatar has these, so one that lacks them under their usual names needs a face map.
const LIPS_AND_BLINK: [&str; 6] = ["あ", "い", "う", "え", "お", "まばたき"];
const NAMES_IN_A_MESSAGE: usize = 12;
const MAX_NAMES: usize = 600;

pub struct Unmatched<'a> {
    pub clip: &'a Clip,
    pub morphs: Vec<String>,
    pub bones: Vec<String>,
    pub has_face_map: bool,
}

impl Unmatched<'_> {
    /// Most motions have keys for the hair, skirt and morphs of the model that they were made on. Nothing can be done
    /// about those, so they are only information.
    pub fn problems(self, asset: &AvatarAsset, path: &str) -> Vec<Problem> {
        let mut problems = Vec::from_iter(self.wrong_use(asset).map(|message| Problem::warning(path, message)));
        let could_be_mapped = !self.has_face_map && asset.is_humanoid() && asset.face().names().next().is_some();
        let is_needed = |name: &String| could_be_mapped && LIPS_AND_BLINK.contains(&name.as_str());
        let (needed, morphs): (Vec<_>, Vec<_>) = self.morphs.into_iter().partition(is_needed);
        if !needed.is_empty() {
            let names = listed(&needed);
            let message =
                format!("these morphs move, but have no target on the avatar: {names}. A face map can give them one");
            problems.push(Problem::warning(path, message));
        }
        for (kind, names) in [("morphs", morphs), ("bones", self.bones)] {
            for names in names[..names.len().min(MAX_NAMES)].chunks(NAMES_IN_A_MESSAGE) {
                let message = format!("these {kind} move, but have no target on the avatar: {}", names.join(", "));
                problems.push(Problem::info(path, message));
            }
        }
        problems
    }

    /// Says why, if the motion moves nothing at all on this model.
    fn wrong_use(&self, asset: &AvatarAsset) -> Option<&'static str> {
        let moving = self.clip.moving_bones(|_| true).len() + self.clip.morphs.iter().filter(|it| it.moves()).count();
        if moving == 0 && !self.clip.camera.keys().is_empty() {
            Some("it moves a camera and no bones. In a scene, name it under Camera")
        } else if moving > 0 && !asset.is_humanoid() && self.morphs.len() + self.bones.len() >= moving {
            Some("none of the bones and morphs that it moves are on this model, so it was made for another")
        } else {
            None
        }
    }
}

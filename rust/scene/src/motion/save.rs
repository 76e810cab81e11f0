//! Turns a motion into the bytes of a VMD, VRMA or BVH file.

use std::sync::Arc;

use odori_motion::FRAMES_PER_SECOND;
use odori_motion::clip::{Clip, RestPose};
use odori_motion::formats::{bvh, vmd};
use odori_motion::pose::Recorder;
use odori_motion::problem::Problem;

use super::vrma;
use crate::source::has_extension;

/// Poses are held in memory frame by frame, and a longer motion most likely has a damaged key.
const LONGEST_SECONDS: f64 = 3600.0;
const MAX_FRAMES: f64 = LONGEST_SECONDS * FRAMES_PER_SECOND;
const VRMA_FRAMES_PER_SECOND: f64 = 120.0;
const BVH_FRAMES_PER_SECOND: f64 = 60.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SavedFormat {
    Vmd,
    Vrma,
    Bvh,
}

/// A file's bytes, with a warning about anything that they could not hold.
pub type Saved = (Vec<u8>, Option<Problem>);

impl SavedFormat {
    pub fn of_path(path: &str) -> Result<Self, Problem> {
        let formats = [("vmd", Self::Vmd), ("vrma", Self::Vrma), ("bvh", Self::Bvh)];
        let found = formats.into_iter().find(|(extension, _)| has_extension(path, &[extension]));
        let advice = "a motion saves as .vmd, .vrma or .bvh. For a .tres or .res, use ResourceSaver";
        found.map(|(_, format)| format).ok_or_else(|| Problem::error(path, advice))
    }

    /// Saves a clip for any avatar.
    pub fn write(self, clip: &Arc<Clip>, path: &str) -> Result<Saved, Problem> {
        if self == Self::Vmd && clip.rest == RestPose::Mmd {
            self.check(clip, path)?;
            return Ok(vmd::write(clip, path));
        }
        self.write_recorded(Recorder::without_avatar(clip), path)
    }

    /// Saves a clip as it plays on the recorder's body.
    pub fn write_recorded(self, mut recorder: Recorder, path: &str) -> Result<Saved, Problem> {
        let clip = recorder.clip().clone();
        self.check(&clip, path)?;
        let rate = |wanted: f64| wanted.min(MAX_FRAMES / clip.length());
        Ok(match self {
            Self::Vmd => vmd::write(&recorder.keyed_clip(), path),
            Self::Vrma => {
                let mut take = recorder.take(RestPose::TPose, rate(VRMA_FRAMES_PER_SECOND));
                recorder.refine(&mut take, RestPose::TPose);
                (vrma::write(&take, &clip), None)
            }
            Self::Bvh => (bvh::write(&recorder.take(RestPose::Straight, rate(BVH_FRAMES_PER_SECOND))).into(), None),
        })
    }

    fn check(self, clip: &Clip, path: &str) -> Result<(), Problem> {
        let has_body = clip.bones().iter().any(|bone| bone.role.is_some());
        let has_others = [clip.bones().len(), clip.camera.keys().len(), clip.light.keys().len()] != [0; 3]
            || [clip.shadow.keys().len(), clip.visibility.keys().len()] != [0; 2];
        let cause = match (self, has_body, !clip.morphs.is_empty()) {
            _ if clip.length() > LONGEST_SECONDS => "the motion is longer than an hour. Trim it first",
            (_, false, false) if !has_others => "the motion has no keys to save",
            (Self::Vrma, false, false) => "a VRMA holds a humanoid's bones and face, and the motion has neither",
            (Self::Bvh, false, _) => "a BVH holds a humanoid's bones, and the motion has none",
            _ => return Ok(()),
        };
        Err(Problem::error(path, cause))
    }
}

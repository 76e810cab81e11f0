//! Several motions as one, such as a dance and its lip sync.

use super::{Clip, Track};
use crate::mmd::{MmdBone, Trunk, fold_name};
use crate::problem::Problem;

impl Clip {
    /// Replaces each track whole with `later`'s track of the same name.
    ///
    /// Returns a warning about `later_path` if it stills bones that moved, as a face motion does that was saved
    /// with a key on every bone.
    pub fn overlay(&mut self, later: &Self, later_path: &str) -> Option<Problem> {
        let is_stilled = |&bone: &MmdBone| self.moves(bone) && later.bone(bone).is_some() && !later.moves(bone);
        let is_alike = self.rest == later.rest;
        let stilled: Vec<_> = MmdBone::all().filter(is_stilled).filter(|_| is_alike).map(MmdBone::name).collect();
        let moves_body = |clip: &Self| MmdBone::all().any(|bone| !bone.is_eye() && clip.moves(bone));
        let is_body_lost = !is_alike && moves_body(self) && moves_body(later);

        // Rotations from two rest poses cannot make one body, so one of them has it whole.
        let takes_body = is_alike || moves_body(later) || !moves_body(self);
        for bone in MmdBone::all().filter(|bone| takes_body || bone.is_eye()) {
            if later.bone(bone).is_some() || !(is_alike || bone.is_eye()) {
                self.bones[bone.index()].clone_from(&later.bones[bone.index()]);
            }
        }
        self.rest = if takes_body { later.rest } else { self.rest };
        if later.bone(Trunk::BothEyes.into()).is_some() {
            self.eyes_are_gaze = later.eyes_are_gaze;
        }
        replace_present(&mut self.switches, &later.switches);
        replace_named(&mut self.other_bones, &later.other_bones, |bone| &bone.name);
        replace_named(&mut self.morphs, &later.morphs, |morph| &morph.name);
        replace_keyed(&mut self.camera, &later.camera);
        replace_keyed(&mut self.light, &later.light);
        replace_keyed(&mut self.shadow, &later.shadow);
        replace_keyed(&mut self.visibility, &later.visibility);

        if is_body_lost {
            let message =
                "it replaces the whole body of an earlier motion of another format. Mix them on tracks instead";
            return Some(Problem::warning(later_path, message));
        }
        (!stilled.is_empty()).then(|| {
            let message = format!(
                "its rest-pose keys replace the movement of an earlier motion on {}. List this one first to keep it",
                stilled.join(", ")
            );
            Problem::warning(later_path, message)
        })
    }
}

fn replace_present<T: Clone>(tracks: &mut [Option<T>], later: &[Option<T>]) {
    for (track, later) in tracks.iter_mut().zip(later).filter(|(_, later)| later.is_some()) {
        track.clone_from(later);
    }
}

fn replace_named<T: Clone>(tracks: &mut Vec<T>, later: &[T], name: fn(&T) -> &str) {
    let replaced: rustc_hash::FxHashSet<_> = later.iter().map(|track| fold_name(name(track))).collect();
    tracks.retain(|track| !replaced.contains(&fold_name(name(track))));
    tracks.extend_from_slice(later);
}

fn replace_keyed<T: Clone>(track: &mut Track<T>, later: &Track<T>) {
    if !later.keys().is_empty() {
        track.clone_from(later);
    }
}

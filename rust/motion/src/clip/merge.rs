//! Merges several motions into one, such as a dance and its lip sync.

use std::sync::Arc;

use super::{Clip, Named, Track};
use crate::mmd::{MmdBone, Trunk, fold_name};
use crate::problem::{Problem, listed};

impl Clip {
    /// Adds the tracks of `later`, each of which entirely replaces any track of the same name.
    ///
    /// Returns a warning about `later_path` if its rest-pose keys replace tracks that moved, as happens when a face
    /// motion was saved with a key on every bone, or if its different rest pose makes it replace the whole body.
    pub fn overlay(&mut self, later: &Self, later_path: &str) -> Option<Problem> {
        let is_stilled = |&bone: &MmdBone| self.moves(bone) && later.bone(bone).is_some() && !later.moves(bone);
        let is_alike = self.rest == later.rest;
        let stilled: Vec<_> = MmdBone::all().filter(is_stilled).filter(|_| is_alike).map(MmdBone::name).collect();
        let moves_body = |clip: &Self| MmdBone::all().any(|bone| !bone.is_eye() && clip.moves(bone));
        let is_body_lost = !is_alike && moves_body(self) && moves_body(later);

        self.overlay_original(later);
        match (&mut self.spelling, &later.spelling) {
            (Some(own), Some(added)) if own.encoding == added.encoding => {
                Arc::make_mut(own).irregular.extend_from_slice(&added.irregular);
            }
            (None, added) => self.spelling.clone_from(added),
            _ => {}
        }

        // Rotations from two different rest poses cannot be combined, so one clip supplies the whole body.
        let takes_body = is_alike || moves_body(later) || !moves_body(self);
        let is_taken = |role: MmdBone| takes_body || role.is_eye();
        let mut bones = std::mem::take(&mut self.bones);
        if takes_body && !is_alike {
            bones.retain(|bone| bone.role.is_none_or(MmdBone::is_eye));
        }
        let taken: Vec<_> = later.bones.iter().filter(|bone| bone.role.is_none_or(is_taken)).cloned().collect();
        replace_named(&mut bones, &taken, Named::identity);
        self.set_bones(bones);
        self.rest = if takes_body { later.rest } else { self.rest };
        if takes_body && (moves_body(later) || !is_alike) {
            self.performer.clone_from(&later.performer);
        }
        if later.bone(Trunk::BothEyes.into()).is_some() {
            self.eyes_are_gaze = later.eyes_are_gaze;
        }
        replace_named(&mut self.switches, &later.switches, Named::identity);
        self.physics_switches.retain(|switch| taken.iter().all(|bone| bone.identity() != switch.identity()));
        self.physics_switches.extend_from_slice(&later.physics_switches);
        replace_named(&mut self.morphs, &later.morphs, |morph| fold_name(&morph.name));
        if !later.camera.keys().is_empty() {
            (self.camera, self.camera_frame) = (later.camera.clone(), later.camera_frame);
        }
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
                listed(&stilled)
            );
            Problem::warning(later_path, message)
        })
    }

    /// Keeps the original of an edited body, as long as all of that body has had the same edit.
    fn overlay_original(&mut self, later: &Self) {
        let has_body = |clip: &Self| MmdBone::all().any(|bone| !bone.is_eye() && clip.bone(bone).is_some());
        match (has_body(self), &mut self.original, &later.original) {
            _ if !has_body(later) => {}
            (false, ..) => self.original.clone_from(&later.original),
            (true, Some(own), Some(added)) if (own.start, own.speed) == (added.start, added.speed) => {
                Arc::make_mut(&mut own.clip).overlay(&added.clip, "");
            }
            _ => self.original = None,
        }
    }
}

impl<T> Named<T> {
    /// A key that is the same for every spelling of the bone's name.
    fn identity(&self) -> String {
        self.role.map_or_else(|| fold_name(&self.name), MmdBone::name)
    }
}

fn replace_named<T: Clone>(tracks: &mut Vec<T>, later: &[T], identity: fn(&T) -> String) {
    let replaced: rustc_hash::FxHashSet<_> = later.iter().map(identity).collect();
    tracks.retain(|track| !replaced.contains(&identity(track)));
    tracks.extend_from_slice(later);
}

fn replace_keyed<T: Clone>(track: &mut Track<T>, later: &Track<T>) {
    if !later.keys().is_empty() {
        track.clone_from(later);
    }
}

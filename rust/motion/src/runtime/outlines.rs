//! Outlines as a level of detail. They double a dancer's draw calls, and on a small one they are only noise.
//!
//! They are decided apart from the pose's detail, since a paused dancer or a follower is drawn without being posed.

use super::{Backend, DancerId, Runtime, View};

/// Outlines go below the first height in pixels, and come back above the second. The gap prevents flicker.
const HIDE_BELOW: f32 = 100.0;
const SHOW_ABOVE: f32 = 120.0;
/// The dancers of a larger crowd take turns.
const REVIEWS_PER_FRAME: usize = 8;

impl Runtime {
    pub(super) fn update_outlines(&mut self, view: Option<&View>, backend: &mut impl Backend) {
        for _ in 0..self.active.len().min(REVIEWS_PER_FRAME) {
            self.outline_turn = (self.outline_turn + 1) % self.active.len();
            let id = self.active[self.outline_turn];
            let Some(pixels) = self.pixels_tall(id, view, backend) else { continue };
            let Some(binding) = &mut self.dancers[id].binding else { continue };
            let are_hidden = pixels < if binding.are_outlines_hidden { SHOW_ABOVE } else { HIDE_BELOW };
            if std::mem::replace(&mut binding.are_outlines_hidden, are_hidden) != are_hidden {
                backend.show_outlines(id, !are_hidden);
            }
        }
    }

    /// `None` for a dancer that is off screen or has no outlines. It is infinite for one whose detail may not be
    /// lowered, and 0 for one whose outlines are turned off.
    fn pixels_tall(&self, id: DancerId, view: Option<&View>, backend: &mut impl Backend) -> Option<f32> {
        let dancer = &self.dancers[id];
        let binding = dancer.binding.as_ref()?;
        if !binding.asset.has_outlines() && !dancer.surroundings.has_parts && !binding.are_outlines_hidden {
            return None;
        }
        if !dancer.surroundings.is_avatar_in_world || !backend.is_avatar_current(id) {
            return None;
        }
        if !dancer.settings.has_outlines {
            return Some(0.0);
        }
        // How large a stage or a prop is on screen is not known.
        let bias = if binding.asset.is_humanoid() { dancer.settings.lod_bias } else { 0.0 };
        let Some(view) = view.filter(|view| bias > 0.0 && view.viewport == dancer.surroundings.viewport) else {
            return Some(f32::INFINITY);
        };
        // A follower stands as its leader does.
        let posed = dancer.sharing.leader.and_then(|leader| self.dancers[leader].binding.as_ref()).unwrap_or(binding);
        let (hips, height) = posed.hips_and_height(backend.skeleton_transform(id) * binding.asset.rig().to_skeleton);
        view.pixels_tall(hips, height, bias)
    }
}

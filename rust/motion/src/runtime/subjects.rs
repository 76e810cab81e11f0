//! Follows a dancer's eyes through its mix, for a camera that is fitted to it.

use super::{DancerId, Runtime};
use crate::humanoid::HumanBone::Hips;
use crate::playback::mix::ActiveEntry;
use crate::pose::framing::{EyeTrack, Subjects};

#[derive(Default)]
pub struct EyeTracks {
    tracks: Vec<EyeTrack>,
    /// Kept between frames for its capacity.
    active: Vec<ActiveEntry>,
}

impl Runtime {
    /// What a camera should frame now. It is read from the mix, and not from the last pose, which level of detail or a
    /// shared skeleton may have skipped. `None` until the dancer has an avatar.
    pub fn subjects(&mut self, id: DancerId) -> Option<Subjects> {
        let dancer = self.dancers.get_mut(id)?;
        let (playback, binding) = (&dancer.playback, dancer.binding.as_mut()?);
        let (retargeter, EyeTracks { tracks, active }) = (binding.evaluator.retargeter(), &mut binding.eye_tracks);
        playback.mix().active_entries(playback.mix().now(), active);
        let clip_of = |shown: &ActiveEntry| Some(&playback.motion_of(shown.entry.source)?.clip);
        tracks.retain(|track| active.iter().filter_map(clip_of).any(|clip| track.is_of(clip)));

        let mut subjects = Subjects::at_rest(retargeter);
        subjects.ground = binding.shown.map_or(0.0, |shown| shown.lift.body);
        for shown in active.iter() {
            let Some(clip) = clip_of(shown) else { continue };
            let index = tracks.iter().position(|track| track.is_of(clip)).unwrap_or_else(|| {
                tracks.push(EyeTrack::new(clip, retargeter));
                tracks.len() - 1
            });
            subjects.add(&mut tracks[index], shown.time(), shown.weights[Hips] * dancer.settings.influence);
        }
        Some(subjects)
    }
}

//! A scene: a clock, and the dancers that follow it.

use slotmap::SlotMap;

use super::{Dancer, DancerId};
use crate::playback::{SceneChange, SceneClock};

#[derive(Default)]
pub struct Scene {
    pub clock: SceneClock,
    /// Whether it gets its ticks.
    pub can_process: bool,
    /// The length of what the scene plays itself, such as its music and camera motion.
    /// `None` until something is loaded.
    pub own_length: Option<f64>,
    pub(super) dancers: Vec<DancerId>,
    pub(super) is_edited: bool,
}

impl Scene {
    pub fn dancers(&self) -> &[DancerId] {
        &self.dancers
    }

    /// Sets the clock's length to the latest end of the scene's own content and of its dancers, delays included.
    pub(super) fn measure(&mut self, dancers: &SlotMap<DancerId, Dancer>) {
        let mut length = self.own_length.unwrap_or(0.0).max(0.0);
        for dancer in self.dancers.iter().map(|&id| &dancers[id]) {
            if let Some(end) = dancer.playback.end_in_scene() {
                length = length.max(end + dancer.settings.scene_delay);
            }
        }
        self.clock.set_content(length, self.own_length.is_some() || !self.dancers.is_empty());
    }
}

impl Dancer {
    /// Applies a changed scene delay, as a seek on the dancer's own timeline.
    pub(super) fn apply_scene_delay(&mut self, clock: &SceneClock) {
        let delay = self.settings.scene_delay;
        if std::mem::replace(&mut self.pending.scene_delay, delay) != delay && self.playback.is_on_scene_clock() {
            self.playback.join_scene(clock, delay);
            // A delay that is tweened during play must not settle the springs on every frame.
            if !clock.transport.is_playing() {
                self.playback.show_seek();
            }
        }
    }

    /// Applies a change of the scene's clock to the dancer's playback.
    pub(super) fn follow_scene(&mut self, change: SceneChange, clock: &SceneClock) {
        let (playback, delay) = (&mut self.playback, self.settings.scene_delay);
        let is_following = playback.is_on_scene_clock();
        match change {
            SceneChange::Stepped(step) => playback.follow(&step, delay),
            SceneChange::Paused => {}
            SceneChange::Resumed if is_following => {}
            SceneChange::SoughtFollowersOnly if !is_following => {}
            SceneChange::Resumed | SceneChange::Sought | SceneChange::SoughtFollowersOnly => {
                playback.join_scene(clock, delay);
                playback.show_seek();
            }
        }
        playback.copy_scene_state(clock);
    }
}

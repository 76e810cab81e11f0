//! All dancers and scenes in one arena: what is due, what is shared, and the batch that poses them.
//!
//! Callers change things through `dancer_mut` and `scene_mut`, and then call `commit`. A frame is `advance` and then
//! `finish_tick`. Both leave `Effect`s, which the caller carries out once it has let go of the runtime.

mod backend;
mod batch;
mod binding;
mod dancer;
mod detail;
mod footfalls;
mod frame;
mod gather;
mod outlines;
mod root_motion;
mod scene;
mod settings;
mod sharing;
mod subjects;
mod timing;
mod unmatched;

use slotmap::{SlotMap, new_key_type};

pub use backend::{Backend, Driving};
pub use dancer::{Dancer, FullDetail, SpringClock, Surroundings};
pub use detail::View;
pub use root_motion::RootStep;
pub use scene::Scene;
pub use settings::{DancerSettings, GroundSettings, MotionFiles, RootMotionMode};
pub use timing::{Stage, Timing};

use crate::playback::Event;
use crate::pose::Retargeters;
use crate::problem::Problem;
use batch::Batch;
use sharing::SkeletonGroups;

new_key_type! {
    pub struct DancerId;
    pub struct SceneId;
}

/// Something for the caller to do that may run a user's code.
#[derive(Debug, PartialEq)]
pub enum Effect {
    /// A call wants the dancer posed, and it has no avatar.
    NeedsAvatar(DancerId),
    /// The dancer's skeleton has been freed or changed, and is no longer bound.
    AvatarLost(DancerId),
    /// Root motion moves the dancer's avatar by this step.
    Move(DancerId, RootStep),
    /// A motion's hide key has hidden the dancer's avatar, or no longer does.
    Hide(DancerId, bool),
    /// The scene's time has changed, which its camera must show.
    SceneTime(SceneId),
    /// There are events to take from the dancer's playback, or from the scene's clock.
    DancerEvents(DancerId),
    SceneEvents(SceneId),
    Problem(Box<Problem>),
}

#[derive(Default)]
pub struct Runtime {
    dancers: SlotMap<DancerId, Dancer>,
    scenes: SlotMap<SceneId, Scene>,
    /// The dancers that get ticks, in the order that they came.
    active: Vec<DancerId>,
    /// The dancers and scenes that callers have had mutable access to since the last commit.
    edited: Vec<DancerId>,
    edited_scenes: Vec<SceneId>,
    /// The dancers that the tick under way has reached.
    ticked: Vec<DancerId>,
    /// The leaders whose feet have landed or lifted in this update.
    leader_foot_events: Vec<(DancerId, [Option<Event>; 2])>,
    update_count: u64,
    /// The place in `active` of the next dancer whose outlines are reviewed.
    outline_turn: usize,
    groups: SkeletonGroups,
    batch: Batch,
    pub retargeters: Retargeters,
    pub timing: Timing,
    pub effects: Vec<Effect>,
}

impl Runtime {
    pub fn add_dancer(&mut self) -> DancerId {
        self.dancers.insert(Dancer::default())
    }

    pub fn remove_dancer(&mut self, id: DancerId, backend: &mut impl Backend) {
        self.set_scene(id, None);
        self.set_active(id, false);
        // The commit gives the dancer's followers their own skeletons back.
        self.commit(backend);
        self.dancers.remove(id);
    }

    pub fn dancer(&self, id: DancerId) -> Option<&Dancer> {
        self.dancers.get(id)
    }

    /// Marks the dancer as edited, so that the next `commit` works out what has changed.
    pub fn dancer_mut(&mut self, id: DancerId) -> Option<&mut Dancer> {
        let dancer = self.dancers.get_mut(id)?;
        if !std::mem::replace(&mut dancer.pending.is_edited, true) {
            self.edited.push(id);
        }
        Some(dancer)
    }

    /// Takes a dancer's oldest event. That changes nothing else, so it needs no commit.
    pub fn take_event(&mut self, id: DancerId) -> Option<Event> {
        self.dancers.get_mut(id)?.playback.take_event()
    }

    pub fn take_scene_event(&mut self, id: SceneId) -> Option<Event> {
        self.scenes.get_mut(id)?.clock.take_event()
    }

    /// Only an active dancer gets ticks.
    pub fn set_active(&mut self, id: DancerId, is_active: bool) {
        let Some(dancer) = self.dancer_mut(id) else { return };
        match (std::mem::replace(&mut dancer.is_active, is_active), is_active) {
            (false, true) => self.active.push(id),
            (true, false) => self.active.retain(|&other| other != id),
            _ => {}
        }
    }

    /// Puts a dancer under a scene, whose next seek or play takes it onto that clock. `None` takes it out again.
    pub fn set_scene(&mut self, id: DancerId, scene: Option<SceneId>) {
        let scene = scene.filter(|&scene| self.scenes.contains_key(scene));
        let Some(dancer) = self.dancer_mut(id).filter(|dancer| dancer.scene != scene) else { return };
        dancer.playback.leave_scene();
        if scene.is_some() && std::mem::replace(&mut dancer.last_scene, scene) != scene {
            dancer.playback.forget_scene();
        }
        if let Some(old) = std::mem::replace(&mut dancer.scene, scene) {
            self.scenes[old].dancers.retain(|&other| other != id);
        }
        if let Some(scene) = scene {
            self.scenes[scene].dancers.push(id);
        }
    }

    /// Sorts a scene's dancers, whose order says which one a camera is fitted to.
    pub fn sort_dancers(&mut self, scene: SceneId, rank: impl Fn(DancerId) -> usize) {
        if let Some(scene) = self.scenes.get_mut(scene) {
            scene.dancers.sort_by_key(|&dancer| rank(dancer));
        }
    }

    /// Puts a dancer on its scene's clock. The pose is written at the next frame, or with `shows` at the next commit.
    pub fn join_scene_clock(&mut self, id: DancerId, shows: bool) {
        self.dancer_mut(id);
        let Some(dancer) = self.dancers.get_mut(id) else { return };
        let Some(scene) = dancer.scene else { return };
        dancer.playback.join_scene(&self.scenes[scene].clock, dancer.settings.scene_delay);
        dancer.pending.scene_delay = dancer.settings.scene_delay;
        if shows {
            dancer.playback.show_seek();
        }
    }

    /// Forgets the transitions of a scene's dancers, and puts them all on its clock.
    pub fn clear_transitions(&mut self, scene: SceneId) {
        for id in self.scenes.get(scene).map(|scene| scene.dancers.clone()).unwrap_or_default() {
            self.dancers[id].playback.clear_transitions();
            self.join_scene_clock(id, true);
        }
        self.scene_mut(scene);
    }

    pub fn add_scene(&mut self) -> SceneId {
        self.scenes.insert(Scene::default())
    }

    pub fn remove_scene(&mut self, id: SceneId, backend: &mut impl Backend) {
        for dancer in self.scenes.get(id).map(|scene| scene.dancers.clone()).unwrap_or_default() {
            self.set_scene(dancer, None);
        }
        self.commit(backend);
        self.scenes.remove(id);
    }

    pub fn scene(&self, id: SceneId) -> Option<&Scene> {
        self.scenes.get(id)
    }

    pub fn dancers_of(&self, scene: SceneId) -> impl Iterator<Item = (DancerId, &Dancer)> {
        self.scenes.get(scene).into_iter().flat_map(Scene::dancers).map(|&id| (id, &self.dancers[id]))
    }

    /// Brings the scene's length up to date and marks it as edited.
    /// The next `commit` passes the changes to its dancers.
    pub fn scene_mut(&mut self, id: SceneId) -> Option<&mut Scene> {
        let scene = self.scenes.get_mut(id)?;
        scene.measure(&self.dancers);
        if !std::mem::replace(&mut scene.is_edited, true) {
            self.edited_scenes.push(id);
        }
        Some(scene)
    }

    /// Joins the solving threads. Any later crowd is solved on the calling thread.
    pub fn stop_threads(&mut self) {
        self.batch.stop_pool();
    }
}

//! All that the runtime asks of an engine.

use glam::{Affine3A, Vec3A};

use super::{DancerId, GroundSettings, SceneId};
use crate::playback::Music;
use crate::pose::face::Face;
use crate::pose::ground::{Hit, Terrain};
use crate::pose::trackers::Trackers;
use crate::pose::{EvaluationInput, Pose};

/// The runtime is borrowed during every call, so none may run a user's code. What could, such as moving a node, is
/// an `Effect`.
pub trait Backend {
    /// False once the dancer's skeleton has been freed, or its bones have changed.
    fn is_avatar_current(&mut self, dancer: DancerId) -> bool;

    /// From the skeleton's space to the world's. It is asked only while the avatar is in the world.
    fn skeleton_transform(&self, dancer: DancerId) -> Affine3A;

    fn is_visible(&self, dancer: DancerId) -> bool;

    /// In the world.
    fn gaze_target(&self, dancer: DancerId) -> Option<Vec3A>;

    fn has_foot_listeners(&self, dancer: DancerId) -> bool;

    /// A visitor of the dancer's session, with the height of their eyes.
    fn visitor(&self, dancer: DancerId, peer: i32) -> Option<(Trackers, f32)>;

    /// `to_world` leads from the dancer's space.
    fn terrain(&mut self, dancer: DancerId, settings: &GroundSettings, to_world: Affine3A) -> Option<impl Terrain>;

    /// Draws each ankle, with what it stands on.
    fn draw_ground(&mut self, dancer: DancerId, to_world: Affine3A, feet: &[(Vec3A, Option<Hit>)]);

    /// Whether something else has changed what was last written.
    fn is_overwritten(&self, dancer: DancerId) -> bool;

    fn write_pose(&mut self, dancer: DancerId, pose: &Pose, input: &EvaluationInput);

    fn write_face(&mut self, dancer: DancerId, face: &Face, influence: f32);

    /// Puts back all that was written.
    fn restore(&mut self, dancer: DancerId);

    fn set_driving(&mut self, dancer: DancerId, driving: Driving);

    /// Has the dancer's meshes skinned by another dancer's skeleton, or with `None` by their own again.
    fn set_leader(&mut self, dancer: DancerId, leader: Option<DancerId>);

    fn music(&mut self, scene: SceneId) -> Option<&mut dyn Music>;
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Driving {
    /// The avatar is left to its own scripts.
    #[default]
    No,
    Yes,
    /// Something else changes the pose, so the springs must run after that, in `Runtime::run_late_springs`.
    WithLateSprings,
}

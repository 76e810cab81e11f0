//! All that the runtime asks of an engine.

use glam::{Affine3A, Vec3A};

use super::{DancerId, GroundSettings, SceneId};
use crate::playback::Music;
use crate::pose::face::Face;
use crate::pose::ground::{Hit, Terrain};
use crate::pose::trackers::Trackers;
use crate::pose::{EvaluationInput, Pose, Preparation};

/// The runtime is borrowed during every call, so no method may run a user's code. Anything that could, such as moving a
/// node, is an `Effect` instead.
pub trait Backend {
    /// False once the dancer's skeleton has been freed, or its bones have changed.
    fn is_avatar_current(&mut self, dancer: DancerId) -> bool;

    /// From the skeleton's space to the world's: as it is drawn, or in a physics tick as physics has it. It is asked
    /// only while the avatar is in the world.
    fn skeleton_transform(&self, dancer: DancerId) -> Affine3A;

    /// How far this frame is between two physics ticks, if the avatar is drawn with physics interpolation.
    fn interpolation_fraction(&self, dancer: DancerId) -> Option<f64>;

    fn is_visible(&self, dancer: DancerId) -> bool;

    /// The point that the dancer looks at, in world space.
    fn gaze_target(&self, dancer: DancerId) -> Option<Vec3A>;

    fn has_foot_listeners(&self, dancer: DancerId) -> bool;

    /// The trackers and the eye height of a visitor in the dancer's session.
    fn visitor(&self, dancer: DancerId, peer: i32) -> Option<(Trackers, f32)>;

    /// The colliders around a dancer. `to_world` transforms from the dancer's space to the world's.
    fn terrain(&mut self, dancer: DancerId, settings: &GroundSettings, to_world: Affine3A) -> Option<impl Terrain>;

    /// Draws each ankle, with what it stands on.
    fn draw_ground(&mut self, dancer: DancerId, to_world: Affine3A, feet: &[(Vec3A, Option<Hit>)]);

    /// Whether something else has changed what was last written.
    fn is_overwritten(&self, dancer: DancerId) -> bool;

    /// Whether something else has been seen to pose the skeleton, and so would show on a frame that is skipped.
    fn is_animated(&self, dancer: DancerId) -> bool;

    /// Replaces each value that `pose` has with the one that the skeleton would have without the dancer. Returns
    /// whether any has changed.
    fn read_underlying(&mut self, dancer: DancerId, pose: &mut Pose) -> bool;

    fn write_pose(&mut self, dancer: DancerId, pose: &Pose, input: &EvaluationInput);

    /// Does now what the engine would do with a written pose later in the frame, when no other thread has work left.
    fn update_global_poses(&mut self, _dancer: DancerId) {}

    fn write_face(&mut self, dancer: DancerId, face: &Face, influence: f32);

    fn show_outlines(&mut self, dancer: DancerId, are_shown: bool);

    /// Puts everything that was written back as it was before.
    fn restore(&mut self, dancer: DancerId);

    fn set_driving(&mut self, dancer: DancerId, driving: Driving);

    /// Skins the dancer's meshes with another dancer's skeleton, or with `None` with their own again.
    fn set_leader(&mut self, dancer: DancerId, leader: Option<DancerId>);

    /// Starts this work on another thread. No pose waits for it, or depends on it.
    fn prepare(&mut self, preparation: Preparation);

    fn music(&mut self, scene: SceneId) -> Option<&mut dyn Music>;
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Driving {
    /// The avatar is left to its own scripts.
    #[default]
    No,
    Yes,
    /// Something else changes the pose, so the constraints and springs must run after that, in
    /// `Runtime::run_late_passes`.
    WithLatePasses,
}

//! Connects a dancer's ground to the physics server.

mod overlay;
mod physics;

use glam::Affine3A;
use godot::classes::{CollisionObject3D, PhysicsDirectSpaceState3D, ProjectSettings, Skeleton3D};
use godot::prelude::*;
use odori_motion::pose::ground::{Ground, Lift};

pub use physics::take_query_count;

use crate::avatar::Avatar;
use crate::convert::{ToPlain, alive};
use overlay::Overlay;
use physics::Queries;

/// Further than this in one frame, the dancer has been put somewhere else.
const TELEPORT_METRES: f32 = 0.5;

/// The layer that AnimLite's scenes use, where the project has named one so, and else the first.
pub fn default_mask() -> u32 {
    let project = ProjectSettings::singleton();
    let is_named = |layer: &u32| {
        project.get_setting(&format!("layer_names/3d_physics/layer_{}", layer + 1)).to_string() == "foot IK target"
    };
    1 << (0..32).find(is_named).unwrap_or(0)
}

pub struct GroundHost {
    ground: Ground,
    skeleton: Gd<Skeleton3D>,
    root: Gd<Node>,
    player: InstanceId,
    to_skeleton: Affine3A,
    queries: Queries,
    space: Option<Gd<PhysicsDirectSpaceState3D>>,
    has_own_thread: bool,
    /// The next tick starts afresh: colliders that were added this frame may not have been found yet.
    is_unsettled: bool,
    last_place: Option<Affine3A>,
    overlay: Option<Overlay>,
}

impl GroundHost {
    pub fn new(ground: Ground, avatar: &Avatar, player: InstanceId, mask: u32, shows_overlay: bool) -> Self {
        let place = avatar
            .skeleton
            .is_inside_tree()
            .then(|| avatar.skeleton.get_global_transform().plain() * avatar.rig.to_skeleton);
        let scale = place.map_or(1.0, |place| place.matrix3.y_axis.length());
        Self {
            ground,
            skeleton: avatar.skeleton.clone(),
            root: avatar.root.clone(),
            player,
            to_skeleton: avatar.rig.to_skeleton,
            queries: Queries::new(mask, (0.12 * avatar.rig.leg_length() * scale).max(1e-3), shows_overlay),
            has_own_thread: ProjectSettings::singleton()
                .get_setting_with_override("physics/3d/run_on_separate_thread")
                .booleanize(),
            space: None,
            is_unsettled: true,
            last_place: None,
            overlay: shows_overlay.then(Overlay::new),
        }
    }

    /// From the dancer's space to the world's.
    fn place(&self) -> Option<Affine3A> {
        let place =
            self.skeleton.is_inside_tree().then(|| self.skeleton.get_global_transform().plain() * self.to_skeleton);
        place.filter(|place| place.matrix3.determinant().abs() > 1e-12)
    }

    /// In a physics tick, or at any time if physics has no thread of its own.
    pub fn tick(&mut self, time: f64, horizon: f64) {
        let Some(place) = self.place() else { return };
        if std::mem::take(&mut self.is_unsettled) {
            self.ground.reset();
            self.queries.exclude(&own_bodies(&self.root, self.player).map(|body| body.get_rid()).collect());
            self.space = self.skeleton.get_world_3d().and_then(|world| world.get_direct_space_state());
        }
        if let Some(space) = self.space.as_mut().filter(|space| space.is_instance_valid()) {
            self.ground.tick(time, horizon, &mut self.queries.within(space, place));
        }
    }

    /// For a player that leaves the tree, and may come back in another world.
    pub fn unsettle(&mut self) {
        self.is_unsettled = true;
    }

    pub fn lift(&mut self, time: f64, delta: f32, is_seek: bool) -> Lift {
        let Some(place) = self.place() else { return Lift::default() };
        let last_place = self.last_place.replace(place);
        let is_moved = last_place.is_none_or(|last| last.translation.distance(place.translation) > TELEPORT_METRES);
        // After a loop the probes may be of another part of the clip.
        if is_seek || is_moved || !self.ground.knows(time) {
            self.is_unsettled = true;
            if !self.has_own_thread {
                self.tick(time, 0.0);
                self.is_unsettled = is_seek || is_moved;
            }
        }
        let lift = self.ground.lift(time, delta, |body| self.queries.transform_of(body, &place.inverse()));
        if let Some(overlay) = &mut self.overlay {
            overlay.draw(&self.skeleton, place, self.queries.casts(), self.ground.contacts(time));
        }
        lift
    }

    pub fn start_from(&mut self, lift: Lift) {
        self.ground.start_from(lift);
    }
}

/// The character or ragdoll that an avatar is part of. A static or animated body above it is a floor that it rides.
pub fn carrier_of(root: &Gd<Node>) -> Option<Gd<Node>> {
    let mut chain = std::iter::successors(Some(root.clone()), |node| node.get_parent());
    chain.find(|node| node.is_class("CharacterBody3D") || node.is_class("RigidBody3D"))
}

/// Whatever is inside the avatar or its player, and its carrier.
pub fn own_bodies(root: &Gd<Node>, player: InstanceId) -> impl Iterator<Item = Gd<CollisionObject3D>> + use<> {
    let inside = |node: Gd<Node>| {
        node.find_children_ex("*").type_("CollisionObject3D").owned(false).done().iter_shared().collect::<Vec<_>>()
    };
    let inner = [root.clone()].into_iter().chain(alive(player)).flat_map(inside);
    inner.chain([root.clone()]).chain(carrier_of(root)).filter_map(|node| node.try_cast().ok())
}

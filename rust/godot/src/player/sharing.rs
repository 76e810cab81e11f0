//! Dancers that move alike can be skinned by one skeleton. The others, its *shadows*, then leave the driver's list
//! and cost nothing, until anything is asked of them or of their leader.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use godot::classes::object::ConnectFlags;
use godot::classes::{MeshInstance3D, Skeleton3D};
use godot::prelude::*;

use super::VmdPlayer;
use super::playback::State;
use crate::convert::{alive, subtree};
use crate::driver;

#[derive(Default)]
pub struct Sharing {
    /// The bits of the time that its shadows are at, in the motion and in their scene.
    time: Arc<[AtomicU64; 2]>,
    shadows: Vec<InstanceId>,
    following: Option<Following>,
    /// A script has had its skeleton, and may hold on to it.
    pub is_barred: bool,
    is_watching: bool,
}

struct Following {
    leader: InstanceId,
    time: Arc<[AtomicU64; 2]>,
    /// Each with its own skeleton's path.
    meshes: Vec<(InstanceId, NodePath)>,
    skeleton: InstanceId,
}

impl VmdPlayer {
    /// Equal for players whose skeletons will stay in the same pose.
    pub fn skeleton_key(&self) -> Option<u64> {
        let is_plain = self.influence >= 1.0
            && !self.ground_enabled
            && self.gaze_mode == Self::GAZE_MOTION
            && self.expressions.is_empty()
            && self.mixing.is_none()
            && !self.is_stepped();
        let is_free =
            !self.sharing.is_barred && !self.control.is_active() && !self.has_finished && self.state != State::Stopped;
        let binding =
            self.binding.as_ref().filter(|_| self.share_skeleton && is_plain && is_free && self.motion.is_some())?;
        let clock = [self.time, self.speed_scale, self.scene_delay].map(f64::to_bits);
        let state = (self.state, self.looping, self.springs_enabled, self.lead_by);
        (!binding.has_riders())
            .then(|| BuildHasherDefault::<DefaultHasher>::new().hash_one((binding.solve_key, clock, state)))
    }

    pub(super) fn shadows(&self) -> &[InstanceId] {
        &self.sharing.shadows
    }

    pub(super) fn leader(&self) -> Option<InstanceId> {
        self.sharing.following.as_ref().map(|following| following.leader)
    }

    pub fn has_shadows(&self) -> bool {
        !self.sharing.shadows.is_empty()
    }

    /// Both have the same `skeleton_key`.
    pub fn shadow(&mut self, leader: &mut Self) {
        self.go_solo();
        let (Some(Ok(own)), Some(Ok(theirs))) = (&self.avatar, &leader.avatar) else { return };
        let (mut skeleton, id) = (own.skeleton.clone(), self.base().instance_id());
        let skinned = subtree(&own.root).into_iter().filter_map(|node| node.try_cast::<MeshInstance3D>().ok());
        let skinned =
            skinned.filter(|mesh| mesh.get_node_or_null(&mesh.get_skeleton_path()) == Some(skeleton.clone().upcast()));
        let borrow = |mut mesh: Gd<MeshInstance3D>| {
            let (own_path, path) = (mesh.get_skeleton_path(), mesh.get_path_to(&theirs.skeleton));
            mesh.set_skeleton_path(&path);
            (mesh.instance_id(), own_path)
        };
        let meshes = skinned.map(borrow).collect();
        // A skeleton updates on every frame, posed or not.
        skeleton.set_process_internal(false);
        self.watch(&mut skeleton);
        leader.watch(&mut theirs.skeleton.clone());
        leader.publish_time();
        leader.sharing.shadows.push(id);
        let (time, skeleton) = (leader.sharing.time.clone(), skeleton.instance_id());
        self.sharing.following = Some(Following { leader: leader.base().instance_id(), time, meshes, skeleton });
        driver::set_dormant(id, true);
    }

    /// An attachment or a modifier that is added later needs the skeleton's own pose.
    fn watch(&mut self, skeleton: &mut Gd<Skeleton3D>) {
        if !std::mem::replace(&mut self.sharing.is_watching, true) {
            let id = self.base().instance_id();
            let wake = Callable::from_fn("own skeleton", move |_| {
                if let Some(mut player) = alive::<Self>(id) {
                    player.bind_mut().sharing.is_watching = false;
                    player.bind_mut().go_solo();
                }
            });
            skeleton.connect_flags("child_order_changed", &wake, ConnectFlags::DEFERRED | ConnectFlags::ONE_SHOT);
        }
    }

    pub(super) fn publish_time(&self) {
        [self.time, self.scene_time]
            .iter()
            .zip(&*self.sharing.time)
            .for_each(|(time, bits)| bits.store(time.to_bits(), Ordering::Relaxed));
    }

    pub(super) fn current_time(&self) -> f64 {
        self.sharing
            .following
            .as_ref()
            .map_or(self.time, |following| f64::from_bits(following.time[0].load(Ordering::Relaxed)))
    }

    /// Ends any sharing, before something changes that the others must not share. They join up again if they can.
    pub(super) fn go_solo(&mut self) {
        let id = self.base().instance_id();
        for mut shadow in self.sharing.shadows.drain(..).filter_map(alive::<Self>) {
            let mut shadow = shadow.bind_mut();
            if shadow.sharing.following.as_ref().is_some_and(|following| following.leader == id) {
                shadow.go_solo();
                (shadow.state, shadow.has_finished) = (self.state, self.has_finished);
                shadow.notices.clone_from(&self.notices);
            }
        }
        self.time = self.current_time();
        let Some(following) = self.sharing.following.take() else { return };
        self.scene_time = f64::from_bits(following.time[1].load(Ordering::Relaxed));
        for (mesh, path) in following.meshes {
            alive::<MeshInstance3D>(mesh).into_iter().for_each(|mut mesh| mesh.set_skeleton_path(&path));
        }
        alive::<Node>(following.skeleton).into_iter().for_each(|mut skeleton| skeleton.set_process_internal(true));
        driver::set_dormant(id, false);
        if self.avatar.as_ref().is_some_and(|avatar| avatar.as_ref().is_ok_and(|avatar| avatar.is_current())) {
            self.show_now(self.time, odori_motion::pose::springs::Discontinuity::Loop);
        }
    }
}

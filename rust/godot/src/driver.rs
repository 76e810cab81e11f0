//! The one node that runs every scene and player, after the rest of the frame's processing.
//!
//! Running late puts a player after its avatar's own AnimationPlayer, and running them together lets a crowd be
//! solved as a batch. Skeletons update later still, so their modifiers see the pose in the same frame.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use godot::classes::node::{InternalMode, ProcessMode};
use godot::prelude::*;
use odori_motion::crew::{Crew, lock};
use odori_motion::dancer::Dancer;
use odori_motion::timing;

use crate::convert::{alive, is_editor};
use crate::monitors;
use crate::player::{self, Eye, VmdPlayer};
use crate::scene::{self, DanceScene};

pub const PROCESS_PRIORITY: i32 = 1000;
/// Below this many players, waking another thread costs more than it saves.
const LEAST_CROWD: usize = 24;
const MOST_THREADS: usize = 3;

static ROSTER: Mutex<Roster> =
    Mutex::new(Roster { driver: None, scenes: Vec::new(), players: Vec::new(), dormant: BTreeSet::new() });

struct Roster {
    driver: Option<InstanceId>,
    scenes: Vec<InstanceId>,
    players: Vec<InstanceId>,
    /// The players that are another's shadow, and so not in the list above.
    dormant: BTreeSet<InstanceId>,
}

/// For a scene or player that enters the tree.
pub fn enrol(node: &Gd<Node>) {
    let mut roster = lock(&ROSTER);
    if node.is_class("DanceScene") { &mut roster.scenes } else { &mut roster.players }.push(node.instance_id());
    if alive::<Node>(roster.driver).is_none()
        && let Some(mut root) = node.get_tree().get_root()
    {
        let mut driver = OdoriDriver::new_alloc();
        driver.set_name("OdoriDriver");
        driver.set_process_mode(ProcessMode::ALWAYS);
        driver.set_process_priority(PROCESS_PRIORITY);
        driver.set_physics_process_priority(-PROCESS_PRIORITY);
        roster.driver = Some(driver.instance_id());
        // The root is busy while a scene enters the tree.
        root.call_deferred("add_child", vslice![driver, false, InternalMode::BACK]);
    }
}

/// The signals that scenes and players share. `control` is whether outside control has started or ended.
pub fn emit_transport_signals(mut node: Gd<Node>, control: Option<bool>, has_finished: bool) {
    let control =
        control.map(|has_started| if has_started { "external_control_started" } else { "external_control_ended" });
    for signal in control.into_iter().chain(has_finished.then_some("finished")) {
        if node.is_instance_valid() {
            node.emit_signal(signal, &[]);
        }
    }
}

pub fn set_dormant(id: InstanceId, is_dormant: bool) {
    let mut roster = lock(&ROSTER);
    if is_dormant {
        roster.dormant.insert(id);
        roster.players.retain(|&other| other != id);
    } else if roster.dormant.remove(&id) {
        roster.players.push(id);
    }
}

pub fn is_dormant(id: InstanceId) -> bool {
    lock(&ROSTER).dormant.contains(&id)
}

pub fn withdraw(id: InstanceId) {
    let roster = &mut *lock(&ROSTER);
    for list in [&mut roster.scenes, &mut roster.players] {
        list.retain(|&other| other != id);
    }
}

/// Stops the music and frees the driver, and with it the threads, while the library is still whole.
pub fn shut_down() {
    let (driver, scenes) = {
        let mut roster = lock(&ROSTER);
        (roster.driver.take(), std::mem::take(&mut roster.scenes))
    };
    scenes.into_iter().filter_map(alive::<DanceScene>).for_each(|mut scene| scene.bind_mut().halt());
    scene::wait_for_mixer();
    alive::<Node>(driver).into_iter().for_each(Gd::free);
}

#[derive(GodotClass)]
#[class(base = Node, init, tool, internal)]
struct OdoriDriver {
    crew: Option<Crew<Dancer>>,
    // Kept between frames for their capacity.
    ids: Vec<InstanceId>,
    due: Vec<(InstanceId, Arc<Mutex<Dancer>>)>,
    signalling: Vec<InstanceId>,
    /// The first job for each pose, and the first player for each skeleton that may be shared.
    solves: HashMap<(u64, u64), usize>,
    leaders: HashMap<u64, InstanceId>,
    base: Base<Node>,
}

#[godot_api]
impl INode for OdoriDriver {
    fn enter_tree(&mut self) {
        monitors::register();
    }

    fn exit_tree(&mut self) {
        monitors::unregister();
    }

    /// First in the tick, while every node is still where the physics server has it.
    fn physics_process(&mut self, delta: f64) {
        self.ids.clone_from(&lock(&ROSTER).players);
        for mut player in self.ids.iter().filter_map(|&id| alive::<VmdPlayer>(id)).filter(|player| player.can_process())
        {
            let mut player = player.bind_mut();
            player.probe_ground(delta);
            if player.is_due_in_physics() {
                self.signalling.push(player.base().instance_id());
            }
        }
        self.signalling.drain(..).filter_map(alive).for_each(|player| VmdPlayer::advance(player, delta));
        self.ids.clone_from(&lock(&ROSTER).scenes);
        for scene in self.ids.iter().filter_map(|&id| alive::<DanceScene>(id)).filter(|scene| scene.can_process()) {
            DanceScene::physics_tick(scene, delta);
        }
        monitors::set_ground_queries(player::take_query_count());
    }

    fn process(&mut self, delta: f64) {
        self.advance_scenes(delta);
        self.advance_players(delta);
        self.write_poses();
        timing::end_frame();
        // Players first, so that a scene's end is the last thing heard of it.
        for id in self.signalling.drain(..).rev() {
            if let Some(player) = alive(id) {
                VmdPlayer::emit_pending(player);
            } else if let Some(scene) = alive(id) {
                DanceScene::emit_pending(scene);
            }
        }
    }
}

impl OdoriDriver {
    fn advance_scenes(&mut self, delta: f64) {
        self.ids.clone_from(&lock(&ROSTER).scenes);
        for &id in &self.ids {
            if let Some(scene) = alive::<DanceScene>(id).filter(|scene| scene.can_process())
                && DanceScene::tick(scene, delta)
            {
                self.signalling.push(id);
            }
        }
    }

    fn advance_players(&mut self, delta: f64) {
        self.ids.clone_from(&lock(&ROSTER).players);
        let first_player = self.signalling.len();
        let eye = self.base().get_viewport().filter(|_| !is_editor()).and_then(|viewport| Eye::of(&viewport));
        self.solves.clear();
        self.leaders.clear();
        for &id in &self.ids {
            let Some(mut player) = alive::<VmdPlayer>(id).filter(|player| player.can_process()) else { continue };
            let mut player = player.bind_mut();
            let job = player.tick(delta, eye.as_ref());
            let leader =
                player.skeleton_key().map(|key| *self.leaders.entry(key).or_insert(id)).filter(|&leader| leader != id);
            if let Some(mut leader) = alive::<VmdPlayer>(leader) {
                player.shadow(&mut leader.bind_mut());
            } else if let Some(job) = job {
                let first = player.pose_key().map(|key| *self.solves.entry(key).or_insert(self.due.len()));
                if let Some((_, twin)) = first.and_then(|first| self.due.get(first)) {
                    lock(&job).twin = Some(twin.clone());
                }
                self.due.push((id, job));
            }
            if player.has_pending_signals() {
                self.signalling.push(id);
            }
        }
        self.signalling[first_player..].reverse();
    }

    fn write_poses(&mut self) {
        if self.due.len() >= LEAST_CROWD {
            let spare_cores = || std::thread::available_parallelism().map_or(0, |cores| cores.get() - 1);
            let crew = self.crew.get_or_insert_with(|| Crew::new(spare_cores().min(MOST_THREADS)));
            crew.start(self.due.iter().map(|due| &due.1));
        } else if let Some(crew) = &self.crew {
            crew.start(std::iter::empty());
        }
        for (id, _) in self.due.drain(..) {
            if let Some(mut player) = alive::<VmdPlayer>(id) {
                let mut player = player.bind_mut();
                let was_signalling = player.has_pending_signals();
                player.write();
                if !was_signalling && player.has_pending_signals() {
                    self.signalling.push(id);
                }
            }
        }
    }
}

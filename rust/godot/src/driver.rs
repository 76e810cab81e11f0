//! The one node that runs every scene and player, after the rest of the frame's processing.
//!
//! Running late puts a player after its avatar's own AnimationPlayer, and running them together lets a crowd be
//! solved as a batch. Skeletons update later still, so their modifiers see the pose in the same frame.

use std::collections::{BTreeSet, HashMap};
use std::sync::Mutex;

use godot::classes::node::{InternalMode, ProcessMode};
use godot::prelude::*;
use odori_motion::crew::Crew;
use odori_motion::dancer::Dancer;
use odori_motion::threads::lock;
use odori_motion::timing;

use crate::convert::{alive, is_editor};
use crate::monitors;
use crate::player::{self, Eye, Pending, VmdPlayer};
use crate::scene::{self, DanceScene};

pub const PROCESS_PRIORITY: i32 = 1000;
/// Below this many players, waking another thread costs more than it saves.
const LEAST_CROWD: usize = 24;
/// The pool gets its jobs this many at a time, so that it solves while later players are still being asked.
const BATCH: usize = 12;
const MOST_THREADS: usize = 3;

static ROSTER: Mutex<Roster> = Mutex::new(Roster {
    driver: None,
    scenes: Vec::new(),
    players: Vec::new(),
    dormant: BTreeSet::new(),
    in_physics: BTreeSet::new(),
});

struct Roster {
    driver: Option<InstanceId>,
    scenes: Vec<InstanceId>,
    players: Vec<InstanceId>,
    /// The players that are another's shadow, and so not in the list above.
    dormant: BTreeSet<InstanceId>,
    /// The players that have work to do in a physics tick.
    in_physics: BTreeSet<InstanceId>,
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

pub fn set_in_physics(id: InstanceId, is_needed: bool) {
    let in_physics = &mut lock(&ROSTER).in_physics;
    _ = if is_needed { in_physics.insert(id) } else { in_physics.remove(&id) };
}

pub fn withdraw(id: InstanceId) {
    let roster = &mut *lock(&ROSTER);
    roster.in_physics.remove(&id);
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

impl Roster {
    fn players_in_physics(&self) -> impl Iterator<Item = InstanceId> {
        self.players.iter().copied().filter(|id| self.in_physics.contains(id))
    }
}

/// Players as they were last listed, which saves finding each by its id on every frame.
#[derive(Default)]
struct Handles(Vec<Gd<VmdPlayer>>);

impl Handles {
    fn update(&mut self, ids: &[InstanceId]) {
        if !self.0.iter().map(Gd::instance_id_unchecked).eq(ids.iter().copied()) {
            self.0.clear();
            self.0.extend(ids.iter().filter_map(|&id| alive(id)));
        }
    }

    fn processing(&mut self) -> impl Iterator<Item = &mut Gd<VmdPlayer>> {
        self.0.iter_mut().filter(|player| player.is_instance_valid() && player.can_process())
    }
}

struct Due {
    player: InstanceId,
    pending: Pending,
    has_grips: bool,
    is_signalling: bool,
}

#[derive(GodotClass)]
#[class(base = Node, init, tool, internal)]
struct OdoriDriver {
    crew: Option<Crew<Dancer>>,
    players: Handles,
    in_physics: Handles,
    // Kept between frames for their capacity.
    ids: Vec<InstanceId>,
    due: Vec<Due>,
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
        self.ids.clear();
        self.ids.extend(lock(&ROSTER).players_in_physics());
        self.in_physics.update(&self.ids);
        for player in self.in_physics.processing() {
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
        self.players.update(&self.ids);
        self.signalling.reserve(self.ids.len());
        let first_player = self.signalling.len();
        let eye = self.base().get_viewport().filter(|_| !is_editor()).and_then(|viewport| Eye::of(&viewport));
        self.solves.clear();
        self.leaders.clear();
        let spare_cores = || std::thread::available_parallelism().map_or(0, |cores| cores.get() - 1);
        let crew = (self.ids.len() >= LEAST_CROWD)
            .then(|| &*self.crew.get_or_insert_with(|| Crew::new(spare_cores().min(MOST_THREADS))));
        let offer = |due: &[Due]| crew.iter().for_each(|crew| crew.offer(due.iter().map(|due| &due.pending.job)));
        for player in self.players.processing() {
            let id = player.instance_id_unchecked();
            let player = &mut *player.bind_mut();
            let pending = player.tick(delta, eye.as_ref());
            let leader =
                player.skeleton_key().map(|key| *self.leaders.entry(key).or_insert(id)).filter(|&leader| leader != id);
            if let Some(mut leader) = alive::<VmdPlayer>(leader) {
                player.shadow(&mut leader.bind_mut());
            } else if let Some(pending) = pending {
                let first = player.pose_key().map(|key| *self.solves.entry(key).or_insert(self.due.len()));
                if let Some(twin) = first.and_then(|first| self.due.get(first)) {
                    lock(&pending.job).twin = Some(twin.pending.job.clone());
                }
                let (has_grips, is_signalling) = (player.has_grips(), player.has_pending_signals());
                self.due.push(Due { player: id, pending, has_grips, is_signalling });
                if self.due.len().is_multiple_of(BATCH) {
                    offer(&self.due[self.due.len() - BATCH..]);
                }
            }
            if player.has_pending_signals() {
                self.signalling.push(id);
            }
        }
        if self.due.len() > BATCH {
            offer(&self.due[self.due.len() / BATCH * BATCH..]);
        }
        self.signalling[first_player..].reverse();
    }

    fn write_poses(&mut self) {
        for due in self.due.drain(..) {
            self.crew.iter().for_each(|crew| crew.help_until_free(&due.pending.job));
            let steps = due.pending.write();
            let has_stepped = steps.iter().any(Option::is_some);
            if let Some(mut player) = alive::<VmdPlayer>((has_stepped || due.has_grips).then_some(due.player)) {
                player.bind_mut().after_write(steps);
            }
            if has_stepped && !due.is_signalling {
                self.signalling.push(due.player);
            }
        }
        self.crew.iter().for_each(|crew| crew.clear(self.ids.len()));
    }
}

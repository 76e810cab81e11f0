//! The people in a session: their trackers, and the avatars that show them.

use std::collections::BTreeMap;
use std::sync::Mutex;

use godot::classes::node::InternalMode;
use godot::prelude::*;
use odori_motion::humanoid::HumanBone;
use odori_motion::pose::trackers::{Tracker, Trackers};
use odori_motion::problem::Problem;
use odori_motion::threads::lock;
use odori_scene::source::{Kind, without_secrets};
use odori_scene::together::{Look, Playout, Sample};

use super::DanceSync;
use super::fetch::{Fetch, share};
use super::link::{self, Link};
use crate::convert::{ToPlain, alive};
use crate::loading::Item;
use crate::player::VmdPlayer;
use crate::scene::{DanceScene, face_forward};

const MOST_VISITORS: usize = 128;
/// A look is sent, and an avatar changed, no more often than this.
const SECONDS_BETWEEN_LOOKS: f64 = 1.0;
/// Small enough to vanish, and still a transform that can be inverted.
const HIDDEN_SCALE: f32 = 0.001;

/// Each visitor's trackers on this frame and their eye height, by the multiplayer API and the peer.
static TRACKED: Mutex<BTreeMap<(InstanceId, i32), (Trackers, f32)>> = Mutex::new(BTreeMap::new());

/// A visitor of the session that a node is in.
pub fn tracked(node: &Node, peer: i32) -> Option<(Trackers, f32)> {
    lock(&TRACKED).get(&(node.get_multiplayer()?.instance_id(), peer)).copied()
}

/// What the others have yet to hear of this peer.
#[derive(Default)]
pub struct OwnNews {
    pub look: Option<Look>,
    pub sample: Option<Sample>,
}

#[derive(Default)]
struct Visitor {
    look: Look,
    playout: Playout,
    /// The avatar that is shown or on its way, and when it was asked for.
    worn: (String, Option<f64>),
    fetch: Option<Fetch>,
    body: Option<Figure>,
}

struct Figure {
    holder: InstanceId,
    player: InstanceId,
    /// The avatar's own.
    eye_height: f32,
}

impl Drop for Figure {
    fn drop(&mut self) {
        alive::<Node>(self.holder).into_iter().for_each(|mut holder| holder.queue_free());
    }
}

#[derive(Default)]
pub struct Visitors {
    api: Option<InstanceId>,
    all: BTreeMap<i32, Visitor>,
    own_trackers: Option<Trackers>,
    /// The avatar and eye height that were last sent, and when.
    told: Option<(GString, f32, f64)>,
    sampled_at: f64,
}

impl Visitors {
    pub fn start(&mut self, api: InstanceId) {
        *self = Self { api: Some(api), ..Self::default() };
    }

    pub fn peers(&self) -> impl Iterator<Item = i32> {
        self.all.keys().copied()
    }

    pub fn looks(&self) -> impl Iterator<Item = (i32, &Look)> {
        self.all.iter().map(|(&peer, visitor)| (peer, &visitor.look))
    }

    pub fn player(&self, peer: i32) -> Option<Gd<VmdPlayer>> {
        alive(self.all.get(&peer)?.body.as_ref()?.player)
    }

    /// With no look, the peer has left.
    pub fn set_look(&mut self, peer: i32, look: Option<Look>, link: &mut Link) {
        let was_here = self.all.contains_key(&peer);
        match look {
            Some(look) if was_here || self.all.len() < MOST_VISITORS => self.all.entry(peer).or_default().look = look,
            _ => {
                self.all.remove(&peer);
                self.api.inspect(|&api| _ = lock(&TRACKED).remove(&(api, peer)));
            }
        }
        if was_here != self.all.contains_key(&peer) && peer != link.own_id {
            link.emit(if was_here { "peer_left" } else { "peer_joined" }, vec![peer.to_variant()]);
        }
    }

    pub fn add_sample(&mut self, peer: i32, sample: &Sample, at: f64) {
        self.all.get_mut(&peer).into_iter().for_each(|visitor| visitor.playout.add(sample, at));
    }

    /// For a new welcome, after which the host must hear this peer's look again.
    pub fn forget_others(&mut self, link: &mut Link) {
        let others: Vec<_> = self.peers().filter(|&peer| peer != link.own_id).collect();
        others.into_iter().for_each(|peer| self.set_look(peer, None, link));
        self.told = None;
    }

    pub fn clear(&mut self, link: &mut Link) {
        self.forget_others(link);
        self.set_look(link.own_id, None, link);
    }

    /// `nodes` is the head and the two hands.
    pub fn observe_own(
        &mut self,
        avatar: &GString,
        eye_height: f32,
        nodes: [Option<InstanceId>; 3],
        scene: &Gd<DanceScene>,
        link: &mut Link,
    ) -> OwnNews {
        let (now, from_world, mut news) =
            (link::now(), scene.get_global_transform().plain().inverse(), OwnNews::default());
        let [head, left, right] = [0, 1, 2].map(|index| {
            let node = alive::<Node3D>(nodes[index])
                .filter(|node| node.is_inside_tree() && (index == 0 || node.is_visible_in_tree()))?;
            let (_, rotation, position) =
                (from_world * node.get_global_transform().plain()).to_scale_rotation_translation();
            Some(Tracker { position: position.into(), rotation: rotation.normalize() })
                .filter(|own| own.rotation.is_finite())
        });
        self.own_trackers =
            head.map(|head| Trackers { head, hands: [left, right] }).filter(|own| Sample::new(0.0, own).is_sound());
        let interval = Playout::SECONDS_BETWEEN_SAMPLES;
        if let Some(trackers) = self.own_trackers.as_ref().filter(|_| now - self.sampled_at >= interval) {
            self.sampled_at = (self.sampled_at + interval).max(now - interval);
            news.sample = Some(Sample::new(now, trackers));
        }

        let avatar = if head.is_some() { avatar.clone() } else { GString::new() };
        if self
            .told
            .as_ref()
            .is_none_or(|told| (&told.0, told.1) != (&avatar, eye_height) && now - told.2 >= SECONDS_BETWEEN_LOOKS)
        {
            let look = Look {
                avatar: share(&scene.bind().parent_path.to_string(), link, |sharer| sharer.path(&avatar.to_string())),
                eye_height,
            };
            self.set_look(link.own_id, Some(look.clone()), link);
            (self.told, news.look) = (Some((avatar, eye_height, now)), Some(look));
        }
        news
    }

    pub fn show(&mut self, scene: &mut Gd<DanceScene>, link: &mut Link) {
        let now = link::now();
        for (&peer, visitor) in &mut self.all {
            let trackers = if peer == link.own_id { self.own_trackers } else { visitor.playout.at(now) };
            lock(&TRACKED).extend(
                self.api.zip(trackers).map(|(api, trackers)| ((api, peer), (trackers, visitor.look.eye_height))),
            );
            // An avatar with no trackers yet would stand in the middle of the stage.
            if trackers.is_some() || visitor.look.avatar.is_empty() {
                visitor.dress(peer, now, scene, link);
            }
            if let Some((body, mut holder)) =
                visitor.body.as_ref().and_then(|body| Some((body, alive::<Node3D>(body.holder)?)))
            {
                holder.set_transform(
                    scene
                        .get_global_transform()
                        .scaled_local(Vector3::splat(visitor.look.eye_height / body.eye_height)),
                );
            }
        }
    }
}

impl Visitor {
    fn dress(&mut self, peer: i32, now: f64, scene: &mut Gd<DanceScene>, link: &mut Link) {
        if self.worn.0 != self.look.avatar && self.worn.1.is_none_or(|at| now - at >= SECONDS_BETWEEN_LOOKS) {
            (self.worn, self.body) = ((self.look.avatar.clone(), Some(now)), None);
            self.fetch = (!self.worn.0.is_empty()).then(|| Fetch::start(scene, vec![self.worn.0.clone()], Kind::Model));
        }
        if let Some(mut built) = self.fetch.as_mut().and_then(|fetch| fetch.take(link)) {
            let name = without_secrets(&self.worn.0);
            self.fetch = None;
            link.defer(move |sync| {
                if let Some(Item::Model(model)) = built.pop().as_ref().map(|built| &built.item) {
                    appear(sync, peer, name, model.instantiate());
                }
            });
        }
    }
}

fn appear(mut sync: Gd<DanceSync>, peer: i32, name: String, model: Result<Gd<Node3D>, String>) {
    let mut model = match model {
        Ok(model) if !sync.is_instance_valid() => return model.free(),
        Ok(model) => model,
        Err(cause) => return sync.bind_mut().link.report([Problem::error(name, cause)]),
    };
    face_forward(&mut model);
    let (mut holder, mut player) = (Node3D::new_alloc(), VmdPlayer::new_alloc());
    holder.set_name(&format!("Visitor{peer}"));
    holder.add_child(&model);
    holder.add_child(&player);
    player.bind_mut().embody(peer, name);
    let avatar = player.bind_mut().own_avatar();
    let problems = player.bind_mut().problems();
    {
        let sync = &mut *sync.bind_mut();
        problems.into_iter().for_each(|problem| _ = sync.link.note(problem));
        let Some((mut avatar, visitor)) = avatar.zip(sync.visitors.all.get_mut(&peer)) else { return holder.free() };
        if let Some(head) = avatar.humanoid[HumanBone::Head].filter(|_| peer == sync.link.own_id) {
            avatar.skeleton.set_bone_pose_scale(head as i32, Vector3::splat(HIDDEN_SCALE));
        }
        visitor.body = Some(Figure {
            holder: holder.instance_id(),
            player: player.instance_id(),
            eye_height: avatar.rig.eyes().y.max(0.01),
        });
    }
    sync.add_child_ex(&holder).internal(InternalMode::BACK).done();
    if sync.is_instance_valid() && player.is_instance_valid() {
        sync.signals().visitor_appeared().emit(peer, &player);
    }
}

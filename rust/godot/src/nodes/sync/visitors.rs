//! The nodes of the people in a session: this peer's trackers, and everyone's avatars.

use godot::classes::Camera3D;
use godot::classes::node::InternalMode;
use godot::prelude::*;
use odori_motion::playback::mix::{Fade, Source, Transition};
use odori_motion::pose::trackers::{Tracker, Trackers};
use odori_motion::problem::Problem;
use odori_motion::runtime::{MotionFiles, SceneId};
use odori_scene::source::{Kind, without_secrets};

use super::DanceSync;
use super::fetch::{Fetch, Fetched};
use crate::assets::avatar::face_forward;
use crate::assets::loading::Item;
use crate::backend::first_person::WornAvatar;
use crate::convert::{ToPlain, alive};
use crate::nodes::player::VmdPlayer;
use crate::server::{self, avatars, players};

/// A camera within this many metres of the head is taken to be looking out of it.
const CAMERA_REACH: f32 = 0.5;

/// Dropping it frees its nodes.
pub struct Visitor {
    model_name: String,
    fetch: Fetch,
    body: Option<Body>,
}

struct Body {
    holder: InstanceId,
    player: InstanceId,
    /// The avatar's own eye height, before it is scaled to the visitor's.
    eye_height: f32,
    /// For this peer's own avatar.
    worn: Option<WornAvatar>,
}

impl Visitor {
    /// `None` for an empty path.
    pub fn load(scene: SceneId, path: &str) -> Option<Self> {
        if path.is_empty() {
            return None;
        }
        Some(Self {
            model_name: without_secrets(path),
            fetch: Fetch::start(scene, vec![path.into()], Kind::Model)?,
            body: None,
        })
    }

    pub fn player(&self) -> Option<Gd<VmdPlayer>> {
        alive(self.body.as_ref()?.player)
    }
}

impl Drop for Body {
    fn drop(&mut self) {
        if let Some(mut holder) = alive::<Node>(self.holder) {
            holder.queue_free();
        }
    }
}

/// Reads the head and the two hands from `nodes`, in the scene's space. `None` without a head.
pub fn read_trackers(nodes: [Option<InstanceId>; 3], scene: &Gd<Node3D>) -> Option<Trackers> {
    let from_world = scene.get_global_transform().plain().inverse();
    let [head, left, right] = nodes.map(|id| alive::<Node3D>(id).filter(|node| node.is_inside_tree()));
    let read = |node: Gd<Node3D>| {
        let (_, rotation, position) =
            (from_world * node.get_global_transform().plain()).to_scale_rotation_translation();
        let rotation = rotation.normalize();
        rotation.is_finite().then_some(Tracker { position: position.into(), rotation })
    };
    let hands = [left, right].map(|hand| hand.filter(|hand| hand.is_visible_in_tree()).and_then(read));
    Some(Trackers { head: read(head?)?, hands })
}

impl DanceSync {
    /// Adds the avatars that have loaded, and scales each to its visitor.
    pub(super) fn show_visitors(mut this: Gd<Self>) {
        let mut arrivals = Vec::new();
        if let Some(active) = &mut this.bind_mut().active {
            for (&peer, visitor) in &mut active.visitors {
                arrivals.extend(visitor.fetch.take().map(|fetched| (peer, visitor.model_name.clone(), fetched)));
            }
        }
        for (peer, model_name, fetched) in arrivals {
            if this.is_instance_valid() {
                Self::add_avatar(this.clone(), peer, model_name, fetched);
            }
        }
        if this.is_instance_valid() {
            this.bind_mut().hide_own_head();
            let holders = this.bind().holder_transforms();
            for (mut holder, transform) in holders.into_iter().filter(|(holder, _)| holder.is_instance_valid()) {
                holder.set_transform(transform);
            }
        }
    }

    fn hide_own_head(&mut self) {
        let head = self.get_head().filter(|head| head.is_inside_tree());
        let bodies = self.active.iter_mut().flat_map(|active| active.visitors.values_mut());
        for worn in bodies.filter_map(|visitor| visitor.body.as_mut()?.worn.as_mut()) {
            let Some(head) = &head else {
                worn.hide_head_from(None);
                continue;
            };
            match head.clone().try_cast::<Camera3D>().ok().or_else(|| head.get_viewport()?.get_camera_3d()) {
                Some(camera) => {
                    let is_near = camera.get_global_position().distance_to(head.get_global_position()) < CAMERA_REACH;
                    worn.hide_head_from(is_near.then_some(camera));
                }
                None => worn.hide_head_from_all(),
            }
        }
    }

    fn holder_transforms(&self) -> Vec<(Gd<Node3D>, Transform3D)> {
        let scene = self.get_scene().filter(|scene| scene.is_inside_tree());
        let Some((active, scene)) = self.active.as_ref().zip(scene) else { return Vec::new() };
        let placed = active.session.visitors().filter_map(|(peer, _, eye_height)| {
            let body = active.visitors.get(&peer)?.body.as_ref()?;
            let scale = Vector3::splat(eye_height / body.eye_height);
            Some((alive::<Node3D>(body.holder)?, scene.get_global_transform().scaled_local(scale)))
        });
        placed.collect()
    }

    fn add_avatar(mut this: Gd<Self>, peer: i32, model_name: String, fetched: Fetched) {
        let model = fetched.and_then(|built| match built.first().map(|built| &built.item) {
            Some(Item::Model(model)) => model.instantiate().map_err(|cause| Problem::error(&model_name, cause)),
            _ => Err(Problem::error(&model_name, "it is not a model")),
        });
        let mut model = match model {
            Ok(model) => model,
            Err(problem) if this.is_instance_valid() => return this.bind_mut().report(problem),
            Err(_) => return,
        };
        face_forward(&mut model);
        let (mut holder, mut player) = (Node3D::new_alloc(), VmdPlayer::new_alloc());
        holder.set_name(&format!("Visitor{peer}"));
        holder.add_child(&model);
        holder.add_child(&player);
        player.set("lod_bias", &0.0.to_variant());
        let id = server::with(|server| server.manage_player(player.instance_id(), model_name, MotionFiles::default()));
        let source = Source::Visitor { peer, in_place: false };
        players::edit(id, |dancer| dancer.playback.transition_to_source(0, source, Fade::new(0.0, Transition::Cut)));
        let (avatar, problems) = (avatars::get(id), players::problems(id));
        if !this.is_instance_valid() {
            return holder.free();
        }

        let mut sync = this.bind_mut();
        for problem in problems {
            sync.keep_problem(problem);
        }
        let is_own = sync.active.as_ref().is_some_and(|active| active.session.own_id() == peer);
        let visitor = sync.active.as_mut().and_then(|active| active.visitors.get_mut(&peer));
        let Some((avatar, visitor)) = avatar.zip(visitor) else {
            drop(sync);
            return holder.free();
        };
        let eye_height = avatar.rig().eyes().y.max(0.01);
        let worn = is_own.then(|| WornAvatar::new(&avatar));
        visitor.body = Some(Body { holder: holder.instance_id(), player: player.instance_id(), eye_height, worn });
        drop(sync);
        this.add_child_ex(&holder).internal(InternalMode::BACK).done();
        if this.is_instance_valid() && player.is_instance_valid() {
            this.signals().visitor_appeared().emit(peer, &player);
        }
    }
}

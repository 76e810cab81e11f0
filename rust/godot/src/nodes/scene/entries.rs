//! The nodes of a loaded scene, made one entry at a time.

use std::f32::consts::PI;

use glam::Affine3A;
use godot::classes::animation_mixer::AnimationCallbackModeProcess;
use godot::classes::{Animation, AnimationLibrary, AnimationPlayer, MeshInstance3D};
use godot::prelude::*;
use odori_motion::humanoid::HumanBone;
use odori_motion::playback::{Marker, Playback};
use odori_motion::problem::Problem;
use odori_motion::runtime::{DancerId, MotionFiles, SceneId};
use odori_scene::format::{self, ScenePath};
use odori_scene::source::without_secrets;

use super::files::{Loaded, at_speed, model, motion, motion_files, native_animation};
use super::prepare::Prepared;
use crate::assets::avatar::{Avatar, face_forward};
use crate::assets::loading::Model;
use crate::assets::motion::DanceMotion;
use crate::backend::hidden_meshes;
use crate::convert::{ToEngine, ToPlain, alive, find_all, to_variant};
use crate::nodes::enums::{GAZE_CAMERA, GAZE_MOTION};
use crate::nodes::player::VmdPlayer;
use crate::server::{self, attachments};

/// A dancer, a background or an attachment.
#[derive(Clone)]
pub struct Entry {
    pub name: String,
    /// The node whose transform places the entry.
    pub node: InstanceId,
    /// The copy of the model, under that node.
    pub instance: InstanceId,
    /// The transform of the model's own root, which that node has taken over.
    own_transform: Affine3A,
    /// The model's own meshes, without what is attached to it.
    meshes: Vec<InstanceId>,
    /// A dancer's player.
    pub player: Option<InstanceId>,
    /// Plays a native Godot animation in place of a motion.
    pub animator: Option<InstanceId>,
    /// The player of a stage's or a prop's own motion, with its name in the scene.
    pub scenery: Option<(InstanceId, String)>,
    pub attachments: Vec<Entry>,
    /// What went wrong in making it.
    pub problems: Vec<Problem>,
}

impl Entry {
    /// Each of its players, with its name in the scene.
    pub fn players(&self) -> impl Iterator<Item = (InstanceId, &str)> {
        let scenery = std::iter::once(self).chain(&self.attachments).flat_map(|entry| &entry.scenery);
        let scenery = scenery.map(|(player, name)| (*player, name.as_str()));
        self.player.map(|player| (player, self.name.as_str())).into_iter().chain(scenery)
    }

    /// This may run scripts, as may `hide_meshes` and `remove`.
    pub fn place(&self, placement: &format::Model) {
        let (scale, rotation, position) = self.own_transform.to_scale_rotation_translation();
        let (scale, rotation) = (scale * placement.scale, rotation * placement.rotation);
        if let Some(mut node) = alive::<Node3D>(self.node) {
            node.set_transform(
                Affine3A::from_scale_rotation_translation(scale, rotation, position + placement.position).engine(),
            );
        }
    }

    pub fn hide_meshes(&self, before: &[String], after: &[String]) {
        if before != after {
            for mesh in self.meshes.iter().filter_map(|&mesh| alive(mesh)) {
                hidden_meshes::change(mesh, before, after);
            }
        }
    }

    /// A warning for each hidden name that is none of the model's.
    pub fn unknown_meshes(&self, entry: &format::Model) -> impl Iterator<Item = Problem> {
        let is_known =
            |name| self.meshes.iter().filter_map(|&mesh| alive(mesh)).any(|mesh| hidden_meshes::is_named(&mesh, name));
        entry.hidden_meshes.iter().filter(move |name| !is_known(name)).map(|name| {
            let path = entry.path.as_ref().map(|path| without_secrets(&path.text)).unwrap_or_default();
            Problem::warning(path, format!("HiddenMeshes: it has no mesh or material named \"{name}\""))
        })
    }

    pub fn remove(&self, scene: SceneId) {
        let players: Vec<_> = self.players().map(|own| own.0).collect();
        server::call(|server| server.remove_scene_dancers(scene, &players, self.animator));
        retire(self.node);
    }
}

/// Hides a node and frees its name at once. It is not removed yet, because this may run inside one of its own signals.
pub fn retire(node: InstanceId) {
    if let Some(mut node) = alive::<Node>(node) {
        node.queue_free();
        node.set_name("Removed");
    }
    if let Some(mut node) = alive::<Node3D>(node) {
        node.hide();
    }
}

/// Makes the nodes of an entry. Its methods may run the models' scripts.
pub struct EntryBuilder<'a> {
    pub loaded: &'a Loaded,
    pub ground_mask: u32,
    pub prepared: &'a Prepared,
    pub problems: Vec<Problem>,
}

/// A copy of a model, inside the node whose transform places it.
struct Placed<'a> {
    entry: Entry,
    holder: Gd<Node3D>,
    instance: Gd<Node3D>,
    model: &'a Model,
}

impl<'a> EntryBuilder<'a> {
    pub fn background(&mut self, name: &str, entry: &format::Model) -> Option<Entry> {
        let mut placed = self.place(name, entry)?;
        self.add_own_motion(&mut placed, entry, format!("BackGrounds.{name}"));
        let Placed { mut instance, model, .. } = placed;
        let combined = model.combined(&entry.combine);
        let colliders = combined.as_deref().unwrap_or(model).colliders.get();
        if let Some(colliders) = colliders.filter(|_| self.loaded.definition.wants_ground()) {
            let lowest_layer = self.ground_mask & self.ground_mask.wrapping_neg();
            instance.add_child(&colliders.new_body(lowest_layer));
        }
        if model.is_plain_gltf {
            instance.rotate_y(PI);
        }
        Some(Entry { problems: self.problems.clone(), ..placed.entry })
    }

    pub fn dancer(&mut self, name: &str, dancer: &format::Dancer) -> Option<Entry> {
        let model_name = without_secrets(&dancer.model.path.as_ref()?.text);
        let Placed { entry, mut holder, mut instance, .. } = self.place(name, &dancer.model)?;
        face_forward(&mut instance);
        let animation = &dancer.animation;
        let motion = self.prepared.motion(self.loaded, animation);
        let native = native_animation(self.loaded, animation).filter(|_| motion.is_none());
        let animator = native.map(|native| add_animator(&mut instance, &native));

        let player = self.new_player(animation, motion);
        holder.add_child(&player);
        let files = motion_files(self.loaded, animation);
        let id = server::with(|server| server.manage_player(player.instance_id(), model_name, files));
        server::players::edit(id, |dancer| add_markers(&mut dancer.playback, &animation.markers));
        let attachments = self.attachments(name, dancer, id);
        Some(Entry {
            player: Some(player.instance_id_unchecked()),
            animator,
            attachments,
            problems: self.problems.clone(),
            ..entry
        })
    }

    pub fn attachments(&mut self, owner: &str, dancer: &format::Dancer, id: DancerId) -> Vec<Entry> {
        dancer.attachments.iter().filter_map(|(name, attachment)| self.attach(owner, name, attachment, id)).collect()
    }

    fn new_player(&self, animation: &format::Animation, motion: Option<Gd<DanceMotion>>) -> Gd<VmdPlayer> {
        let path = |path: &Option<ScenePath>| path.as_ref().map(|path| without_secrets(&path.text)).unwrap_or_default();
        let properties = [
            ("name", "VmdPlayer".to_variant()),
            ("motion", motion.to_variant()),
            ("ground_collision_mask", self.ground_mask.to_variant()),
            ("source_model", path(&animation.source_model).to_variant()),
            ("body_adjust", path(&animation.body_adjust).to_variant()),
            ("face_map", path(&animation.face_map).to_variant()),
        ];
        let mut player = VmdPlayer::new_alloc();
        for (name, value) in properties.into_iter().chain(player_options(animation)) {
            player.set(name, &value);
        }
        player
    }

    /// Gives a stage or a prop a player if it has a motion or rigid bodies. `name` is that player's in the scene.
    fn add_own_motion(&mut self, placed: &mut Placed, entry: &format::Model, name: String) -> Option<()> {
        let has_bodies =
            placed.model.asset.as_ref().and_then(|asset| asset.mmd()).is_some_and(|mmd| !mmd.physics().is_empty());
        let motion = match entry.motion.as_ref().and_then(|path| motion(self.loaded, path)) {
            Some(motion) => at_speed(motion, entry.speed),
            _ if has_bodies => DanceMotion::new_gd(),
            _ => return None,
        };
        let model_name = without_secrets(&entry.path.as_ref()?.text);
        if Avatar::of_model(&placed.instance.clone().upcast()).is_none() {
            let message =
                format!("{name}.AnimationFilePath: only a PMX or PMD with bones, or an avatar, plays a motion");
            self.problems.push(Problem::warning(model_name, message));
            return None;
        }
        let mut player = VmdPlayer::new_alloc();
        player.set_name("VmdPlayer");
        player.set("motion", &motion.to_variant());
        player.set("scene_delay", &entry.delay.to_variant());
        placed.holder.add_child(&player);
        server::with(|server| {
            let id = server.manage_player(player.instance_id(), model_name, MotionFiles::default());
            server.players.get_mut(id).map(|player| player.is_scenery = true)
        });
        placed.entry.scenery = Some((player.instance_id(), name));
        Some(())
    }

    fn attach(&mut self, owner: &str, name: &str, attachment: &format::Attachment, dancer: DancerId) -> Option<Entry> {
        let mut placed = self.place(name, &attachment.model)?;
        let (key, is_prop) = (format!("Motions.{owner}.Attachments.{name}"), !attachment.bone.is_empty());
        if let Some(motion) = attachment.model.motion.as_ref().filter(|_| !is_prop) {
            let message = format!("{key}: a skinned part follows its dancer, so only a prop on a Bone plays a motion");
            self.problems.push(Problem::warning(without_secrets(&motion.text), message));
        }
        if is_prop {
            self.add_own_motion(&mut placed, &attachment.model, key);
        }
        let holder = placed.holder;
        let attached = match attachment.bone.as_str() {
            _ if server::avatars::get(dancer).is_none() => Err("the dancer is not humanoid".into()),
            "" => attachments::attach_part(dancer, holder.clone()),
            bone => match HumanBone::from_name(bone).and_then(|bone| attachments::grip(dancer, bone)) {
                Some(mut grip) => {
                    grip.add_child(&holder);
                    Ok(())
                }
                None => Err(format!("Bone: the avatar has no humanoid bone {bone}")),
            },
        };
        if let Err(cause) = attached {
            let path = attachment.model.path.as_ref().map(|path| without_secrets(&path.text));
            self.problems.push(Problem::error(path.unwrap_or_default(), format!("Attachments.{name}: {cause}")));
            holder.free();
            return None;
        }
        Some(placed.entry)
    }

    fn place(&mut self, name: &str, entry: &format::Model) -> Option<Placed<'a>> {
        let path = entry.path.as_ref()?;
        let model = model(self.loaded, entry)?;
        let mut instance = match model.combined(&entry.combine).as_deref().unwrap_or(model).instantiate() {
            Ok(instance) => instance,
            Err(cause) => {
                self.problems.push(Problem::error(without_secrets(&path.text), cause));
                return None;
            }
        };
        let own_transform = instance.get_transform().plain();
        instance.set_transform(Transform3D::IDENTITY);
        let mut holder = Node3D::new_alloc();
        if !name.is_empty() {
            holder.set_name(&name.replace('\0', ""));
        }
        holder.add_child(&instance);

        let placed = Entry {
            name: name.into(),
            node: holder.instance_id(),
            instance: instance.instance_id(),
            own_transform,
            meshes: find_all::<MeshInstance3D>(&instance.clone().upcast()).iter().map(Gd::instance_id).collect(),
            player: None,
            animator: None,
            scenery: None,
            attachments: Vec::new(),
            problems: Vec::new(),
        };
        placed.place(entry);
        placed.hide_meshes(&[], &entry.hidden_meshes);
        Some(Placed { entry: placed, holder, instance, model })
    }
}

/// The properties of a dancer's player that need no file.
pub fn player_options(animation: &format::Animation) -> [(&'static str, Variant); 11] {
    [
        ("scene_delay", animation.delay.to_variant()),
        ("share_skeleton", animation.shares_skeleton.to_variant()),
        ("ground_enabled", animation.has_ground.to_variant()),
        ("ground_above", animation.ground_reach.above.to_variant()),
        ("ground_below", animation.ground_reach.below.to_variant()),
        ("foot_ik_mode", (animation.pose.foot_ik as i32).to_variant()),
        ("body_scale", animation.pose.body_scale.engine().to_variant()),
        ("foot_scale", animation.pose.foot_scale.engine().to_variant()),
        ("move_scale", animation.pose.move_scale.engine().to_variant()),
        ("keep_contacts", animation.pose.keep_contacts.to_variant()),
        ("gaze_mode", if animation.looks_at_camera { GAZE_CAMERA } else { GAZE_MOTION }.to_variant()),
    ]
}

pub fn add_markers(playback: &mut Playback, markers: &[format::Marker]) {
    for marker in markers {
        let (name, data) = (marker.name.replace('\0', "").into(), Some(server::hold(to_variant(&marker.data))));
        playback.add_marker(Marker { motion: None, time: marker.time, name, data });
    }
}

fn add_animator(instance: &mut Gd<Node3D>, animation: &Gd<Animation>) -> InstanceId {
    let mut library = AnimationLibrary::new_gd();
    library.add_animation("dance", animation);
    let mut animator = AnimationPlayer::new_alloc();
    animator.add_animation_library("", &library);
    animator.set_callback_mode_process(AnimationCallbackModeProcess::MANUAL);
    animator.set_assigned_animation("dance");
    instance.add_child(&animator);
    animator.instance_id()
}

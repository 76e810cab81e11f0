//! The nodes of a loaded scene, made one entry at a time.

use std::f32::consts::PI;
use std::sync::Arc;

use glam::Affine3A;
use godot::classes::AudioStream;
use godot::classes::animation_mixer::AnimationCallbackModeProcess;
use godot::classes::{Animation, AnimationLibrary, AnimationPlayer};
use godot::prelude::*;
use odori_motion::avatar::SourceModel;
use odori_motion::formats::body_adjust::BodyAdjust;
use odori_motion::humanoid::HumanBone;
use odori_motion::playback::Marker;
use odori_motion::problem::Problem;
use odori_motion::runtime::{DancerId, MotionFiles};
use odori_scene::format::{self, ScenePath};
use odori_scene::load::LoadedScene;
use odori_scene::source::{Kind, without_secrets};

use super::prepare::Prepared;
use crate::assets::avatar::{Avatar, face_forward};
use crate::assets::loading::{Item, Model, Shared};
use crate::assets::motion::DanceMotion;
use crate::convert::{ToEngine, ToPlain, to_variant};
use crate::nodes::player::VmdPlayer;
use crate::server::{self, attachments};

pub type Loaded = LoadedScene<Item>;

pub struct Entry {
    pub name: String,
    /// The node whose transform places the entry in the scene.
    pub node: InstanceId,
    pub player: Option<InstanceId>,
    /// Plays a native Godot animation in place of a motion.
    pub animator: Option<InstanceId>,
    /// The players of a stage's or its props' own motions, each with its name in the scene.
    pub scenery: Vec<(InstanceId, String)>,
}

impl Entry {
    /// Each of its players, with its name in the scene.
    pub fn players(&self) -> impl Iterator<Item = (InstanceId, &str)> {
        let scenery = self.scenery.iter().map(|(player, name)| (*player, name.as_str()));
        self.player.map(|player| (player, self.name.as_str())).into_iter().chain(scenery)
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
    holder: Gd<Node3D>,
    instance: Gd<Node3D>,
    model: &'a Model,
}

impl<'a> EntryBuilder<'a> {
    pub fn background(&mut self, name: &str, entry: &format::Model) -> Option<Entry> {
        let mut placed = self.place(name, entry)?;
        let scenery = self.add_own_motion(&mut placed, entry, format!("BackGrounds.{name}")).into_iter().collect();
        let Placed { holder, mut instance, model } = placed;
        let combined = model.combined(&entry.combine);
        let colliders = combined.as_deref().unwrap_or(model).colliders.get();
        if let Some(colliders) = colliders.filter(|_| self.loaded.definition.wants_ground()) {
            let lowest_layer = self.ground_mask & self.ground_mask.wrapping_neg();
            instance.add_child(&colliders.new_body(lowest_layer));
        }
        if model.is_plain_gltf {
            instance.rotate_y(PI);
        }
        Some(Entry { name: name.into(), node: holder.instance_id(), player: None, animator: None, scenery })
    }

    pub fn dancer(&mut self, name: &str, dancer: &format::Dancer) -> Option<Entry> {
        let model_name = without_secrets(&dancer.model.path.as_ref()?.text);
        let Placed { mut holder, mut instance, .. } = self.place(name, &dancer.model)?;
        face_forward(&mut instance);
        let animation = &dancer.animation;
        let motion = self.prepared.motion(animation).map(Shared::get);
        let animator = match animation.paths.first().and_then(|path| item(self.loaded, Kind::Motion, path)) {
            Some(Item::Animation(animation)) if motion.is_none() => Some(add_animator(&mut instance, &animation.get())),
            _ => None,
        };

        let player = self.new_player(animation, motion);
        holder.add_child(&player);
        let files = motion_files(self.loaded, animation);
        let id = server::with(|server| server.manage_player(player.instance_id(), model_name, files));
        for marker in &animation.markers {
            let (name, data) = (marker.name.replace('\0', "").into(), Some(server::hold(to_variant(&marker.data))));
            server::players::edit(id, |dancer| {
                dancer.playback.add_marker(Marker { motion: None, time: marker.time, name, data })
            });
        }
        let mut scenery = Vec::new();
        for (prop, attachment) in &dancer.attachments {
            scenery.extend(self.attach(name, prop, attachment, id));
        }
        Some(Entry {
            name: name.into(),
            node: holder.instance_id_unchecked(),
            player: Some(player.instance_id_unchecked()),
            animator,
            scenery,
        })
    }

    fn new_player(&self, animation: &format::Animation, motion: Option<Gd<DanceMotion>>) -> Gd<VmdPlayer> {
        let path = |path: &Option<ScenePath>| path.as_ref().map(|path| without_secrets(&path.text)).unwrap_or_default();
        let properties = [
            ("name", "VmdPlayer".to_variant()),
            ("motion", motion.to_variant()),
            ("scene_delay", animation.delay.to_variant()),
            ("share_skeleton", animation.shares_skeleton.to_variant()),
            ("ground_enabled", animation.has_ground.to_variant()),
            ("ground_collision_mask", self.ground_mask.to_variant()),
            ("ground_above", animation.ground_reach.above.to_variant()),
            ("ground_below", animation.ground_reach.below.to_variant()),
            ("foot_ik_mode", (animation.pose.foot_ik as i32).to_variant()),
            ("body_scale", animation.pose.body_scale.engine().to_variant()),
            ("foot_scale", animation.pose.foot_scale.engine().to_variant()),
            ("move_scale", animation.pose.move_scale.engine().to_variant()),
            ("keep_contacts", animation.pose.keep_contacts.to_variant()),
            ("source_model", path(&animation.source_model).to_variant()),
            ("body_adjust", path(&animation.body_adjust).to_variant()),
            ("face_map", path(&animation.face_map).to_variant()),
        ];
        let mut player = VmdPlayer::new_alloc();
        for (name, value) in properties {
            player.set(name, &value);
        }
        player
    }

    /// Gives a stage or a prop a player if it has a motion or rigid bodies. Returns that, with its name in the scene.
    fn add_own_motion(
        &mut self,
        placed: &mut Placed,
        entry: &format::Model,
        name: String,
    ) -> Option<(InstanceId, String)> {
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
        Some((player.instance_id(), name))
    }

    /// Returns the player of a prop's own motion, with its name in the scene.
    fn attach(
        &mut self,
        owner: &str,
        name: &str,
        attachment: &format::Attachment,
        dancer: DancerId,
    ) -> Option<(InstanceId, String)> {
        let mut placed = self.place(name, &attachment.model)?;
        let (key, is_prop) = (format!("Motions.{owner}.Attachments.{name}"), !attachment.bone.is_empty());
        if let Some(motion) = attachment.model.motion.as_ref().filter(|_| !is_prop) {
            let message = format!("{key}: a skinned part follows its dancer, so only a prop on a Bone plays a motion");
            self.problems.push(Problem::warning(without_secrets(&motion.text), message));
        }
        let player = if is_prop { self.add_own_motion(&mut placed, &attachment.model, key) } else { None };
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
        player
    }

    fn place(&mut self, name: &str, entry: &format::Model) -> Option<Placed<'a>> {
        let path = entry.path.as_ref()?;
        let Item::Model(model) = item(self.loaded, Kind::Model, path)? else { return None };
        let mut instance = match model.combined(&entry.combine).as_deref().unwrap_or(model).instantiate() {
            Ok(instance) => instance,
            Err(cause) => {
                self.problems.push(Problem::error(without_secrets(&path.text), cause));
                return None;
            }
        };
        let (scale, rotation, position) = instance.get_transform().plain().to_scale_rotation_translation();
        let (scale, rotation, position) = (scale * entry.scale, rotation * entry.rotation, position + entry.position);
        instance.set_transform(Transform3D::IDENTITY);

        let mut holder = Node3D::new_alloc();
        if !name.is_empty() {
            holder.set_name(&name.replace('\0', ""));
        }
        holder.set_transform(Affine3A::from_scale_rotation_translation(scale, rotation, position).engine());
        holder.add_child(&instance);
        Some(Placed { holder, instance, model })
    }
}

pub fn motion_files(loaded: &Loaded, animation: &format::Animation) -> MotionFiles {
    let body_adjust = animation.body_adjust.as_ref().map(|path| match item(loaded, Kind::BodyAdjust, path) {
        Some(Item::BodyAdjust(adjust)) => adjust.clone(),
        _ => Arc::new(BodyAdjust::t_pose()),
    });
    let face_map = match animation.face_map.as_ref().and_then(|path| item(loaded, Kind::FaceMap, path)) {
        Some(Item::FaceMap(map)) => Some(map.clone()),
        _ => None,
    };
    let source_model = animation.source_model.as_ref().and_then(|path| match item(loaded, Kind::SourceModel, path) {
        Some(Item::SourceModel(model)) => Some(model.clone()),
        _ => SourceModel::preset(&path.text).cloned(),
    });
    MotionFiles { body_adjust, face_map, source_model }
}

pub fn item<'a>(loaded: &'a Loaded, kind: Kind, path: &ScenePath) -> Option<&'a Item> {
    loaded.asset(kind, path).map(|built| &built.item)
}

pub fn motion(loaded: &Loaded, path: &ScenePath) -> Option<Gd<DanceMotion>> {
    if let Item::Motion(motion, _) = item(loaded, Kind::Motion, path)? { Some(motion.get()) } else { None }
}

/// The music that the layers name.
pub fn music(loaded: &Loaded) -> Option<Gd<AudioStream>> {
    match item(loaded, Kind::Audio, loaded.definition.audio.path.as_ref()?)? {
        Item::Audio(stream, _) => Some(stream.get()),
        _ => None,
    }
}

pub fn at_speed(motion: Gd<DanceMotion>, speed: f32) -> Gd<DanceMotion> {
    if speed == 1.0 { motion } else { motion.bind().retimed(speed) }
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

//! The nodes of a loaded scene, made one entry at a time.

use std::f32::consts::PI;
use std::sync::Arc;

use godot::classes::animation_mixer::AnimationCallbackModeProcess;
use godot::classes::{Animation, AnimationLibrary, AnimationPlayer};
use godot::prelude::*;
use odori_motion::formats::body_adjust::BodyAdjust;
use odori_motion::humanoid::HumanBone;
use odori_motion::problem::Problem;
use odori_scene::cancel::Cancel;
use odori_scene::format::{self, ScenePath};
use odori_scene::load::LoadedScene;
use odori_scene::source::{Kind, without_secrets};

use crate::attach;
use crate::avatar::Avatar;
use crate::convert::{ToEngine, ToPlain, transform_within};
use crate::loading::{Item, Model};
use crate::motion::DanceMotion;
use crate::player::VmdPlayer;

pub type Loaded = LoadedScene<Item>;

#[derive(Clone)]
pub struct Entry {
    pub name: String,
    /// The node that carries the placement.
    pub node: InstanceId,
    pub player: Option<InstanceId>,
    /// Plays a native Godot animation in place of a motion.
    pub animator: Option<InstanceId>,
    pub delay: f64,
}

/// Merged motions by their list of paths, so that dancers share them.
#[derive(Default)]
pub struct Merges(Vec<(Vec<ScenePath>, Gd<DanceMotion>)>);

pub fn background(
    loaded: &Loaded,
    name: &str,
    entry: &format::Model,
    ground_mask: u32,
    problems: &mut Vec<Problem>,
) -> Option<Entry> {
    let (holder, mut instance, model) = place(loaded, name, entry, problems)?;
    let combined = model.combined(&entry.combine);
    if let Some(colliders) =
        combined.as_deref().unwrap_or(model).colliders.get().filter(|_| loaded.definition.wants_ground())
    {
        let lowest_layer = ground_mask & ground_mask.wrapping_neg();
        instance.add_child(&colliders.new_body(lowest_layer));
    }
    if model.is_plain_gltf {
        instance.rotate_y(PI);
    }
    Some(Entry { name: name.into(), node: holder.instance_id(), player: None, animator: None, delay: 0.0 })
}

pub fn dancer(
    loaded: &Loaded,
    name: &str,
    dancer: &format::Dancer,
    merges: &mut Merges,
    problems: &mut Vec<Problem>,
) -> Option<Entry> {
    let (mut holder, mut instance, _) = place(loaded, name, &dancer.model, problems)?;
    face_forward(&mut instance);
    let animation = &dancer.animation;
    let adjust = match animation.body_adjust.as_ref().map(|path| item(loaded, Kind::BodyAdjust, path)) {
        None => Arc::default(),
        Some(Some(Item::BodyAdjust(adjust))) => adjust.clone(),
        Some(_) => Arc::new(BodyAdjust::t_pose()),
    };
    let face_map = match animation.face_map.as_ref().and_then(|path| item(loaded, Kind::FaceMap, path)) {
        Some(Item::FaceMap(map)) => Some(map.clone()),
        _ => None,
    };
    let motion = merges.motion(loaded, &animation.paths, problems);
    let animator = match animation.paths.first().and_then(|path| item(loaded, Kind::Motion, path)) {
        Some(Item::Animation(animation)) if motion.is_none() => Some(add_animator(&mut instance, &animation.get())),
        _ => None,
    };

    let mut player = VmdPlayer::new_alloc();
    player.set_name("VmdPlayer");
    holder.add_child(&player);
    player.bind_mut().configure(without_secrets(&dancer.model.path.as_ref()?.text), animation, adjust, face_map);
    player.bind_mut().set_motion(motion);
    for (name, attachment) in &dancer.attachments {
        attach(loaded, name, attachment, &player, problems);
    }
    Some(Entry {
        name: name.into(),
        node: holder.instance_id(),
        player: Some(player.instance_id()),
        animator,
        delay: animation.delay,
    })
}

fn attach(
    loaded: &Loaded,
    name: &str,
    attachment: &format::Attachment,
    player: &Gd<VmdPlayer>,
    problems: &mut Vec<Problem>,
) {
    let Some((holder, _, _)) = place(loaded, name, &attachment.model, problems) else { return };
    let avatar = player.clone().bind_mut().own_avatar().ok_or("the dancer is not humanoid".to_owned());
    let attached = avatar.and_then(|avatar| match attachment.bone.as_str() {
        "" => attach::part(&avatar, player.instance_id(), &holder),
        bone => {
            let grip =
                HumanBone::from_name(bone).and_then(|bone| VmdPlayer::get_grip(player.clone(), bone.name().into()));
            grip.map(|mut grip| grip.add_child(&holder)).ok_or(format!("Bone: the avatar has no humanoid bone {bone}"))
        }
    });
    if let Err(cause) = attached {
        let path = attachment.model.path.as_ref().map(|path| without_secrets(&path.text));
        problems.push(Problem::error(path.unwrap_or_default(), format!("Attachments.{name}: {cause}")));
        holder.free();
    }
}

/// What a worker does with a scene once its files are loaded.
pub fn prepare(loaded: &mut Loaded, cancel: &Cancel) {
    let definition = &loaded.definition;
    let backgrounds = definition.backgrounds.iter().map(|(_, entry)| (entry, definition.wants_ground()));
    let mut problems = Vec::new();
    for (entry, is_ground) in backgrounds.chain(definition.dancers.iter().map(|(_, dancer)| (&dancer.model, false))) {
        let Some((path, Item::Model(model))) =
            entry.path.as_ref().and_then(|path| Some((path, item(loaded, Kind::Model, path)?)))
        else {
            continue;
        };
        let notes = model.make_combined(&entry.combine, cancel).into_iter();
        problems.extend(notes.map(|note| Problem::warning(without_secrets(&path.text), note)));
        if is_ground {
            model.combined(&entry.combine).as_deref().unwrap_or(model).make_colliders(cancel);
        }
    }
    problems.dedup();
    loaded.problems.extend(problems);
}

pub fn item<'a>(loaded: &'a Loaded, kind: Kind, path: &ScenePath) -> Option<&'a Item> {
    loaded.asset(kind, path).map(|built| &built.item)
}

/// The node that carries the placement, and the model inside it.
fn place<'a>(
    loaded: &'a Loaded,
    name: &str,
    entry: &format::Model,
    problems: &mut Vec<Problem>,
) -> Option<(Gd<Node3D>, Gd<Node3D>, &'a Model)> {
    let path = entry.path.as_ref()?;
    let Item::Model(model) = item(loaded, Kind::Model, path)? else { return None };
    let combined = model.combined(&entry.combine);
    let mut instance = combined
        .as_deref()
        .unwrap_or(model)
        .instantiate()
        .map_err(|cause| problems.push(Problem::error(without_secrets(&path.text), cause)))
        .ok()?;
    let (scale, rotation, position) = instance.get_transform().plain().to_scale_rotation_translation();
    let placement = glam::Affine3A::from_scale_rotation_translation(
        scale * entry.scale,
        rotation * entry.rotation,
        position + entry.position,
    );
    instance.set_transform(Transform3D::IDENTITY);

    let mut holder = Node3D::new_alloc();
    if !name.is_empty() {
        holder.set_name(&name.replace('\0', ""));
    }
    holder.set_transform(placement.engine());
    holder.add_child(&instance);
    Some((holder, instance, model))
}

/// A dancer faces +Z, whichever way its file does.
pub fn face_forward(instance: &mut Gd<Node3D>) {
    let root = instance.clone().upcast();
    if let Ok(avatar) = Avatar::find(&root, None) {
        let to_root = transform_within(&avatar.skeleton.upcast(), &root).plain() * avatar.rig.to_skeleton;
        let facing = to_root.matrix3.z_axis;
        let turn = facing.x.atan2(facing.z);
        if turn.abs() > 1e-3 {
            instance.rotate_y(-turn);
        }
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

impl Merges {
    fn motion(&mut self, loaded: &Loaded, paths: &[ScenePath], problems: &mut Vec<Problem>) -> Option<Gd<DanceMotion>> {
        let motion_at = |path| {
            if let Item::Motion(motion, _) = item(loaded, Kind::Motion, path)? { Some(motion.get()) } else { None }
        };
        let mut motions: Vec<_> = paths.iter().filter_map(motion_at).collect();
        if motions.len() < 2 {
            return motions.pop();
        }
        if let Some((_, merged)) = self.0.iter().find(|(known, _)| known == paths) {
            return Some(merged.clone());
        }
        let (merged, warnings) = DanceMotion::merged(&motions);
        problems.extend(warnings);
        self.0.push((paths.to_vec(), merged.clone()));
        Some(merged)
    }
}

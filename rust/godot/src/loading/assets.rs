//! Turns found files into engine resources, on a worker.

use std::sync::{Arc, Mutex, OnceLock};

use godot::classes::{Animation, AudioStream, AudioStreamMp3, AudioStreamOggVorbis, AudioStreamWav, ResourceLoader};
use godot::prelude::*;
use odori_motion::formats::body_adjust::BodyAdjust;
use odori_motion::formats::face_map::FaceMap;
use odori_motion::problem::Problem;
use odori_motion::threads::lock;
use odori_scene::cache::{Cache, Cached};
use odori_scene::cancel::Cancel;
use odori_scene::format::{CombineMode, CombineOptions};
use odori_scene::load::{Builder, Built};
use odori_scene::source::{Asset, AudioFormat, Content, Finder, Kind, has_extension};

use super::colliders::Colliders;
use super::{gltf, workers};
use crate::convert::alive;
use crate::motion::DanceMotion;

pub type AssetCache = Cache<Built<Item>>;

/// A finished resource that threads pass around and do not change.
pub struct Shared<T: GodotClass + Inherits<Resource>>(Gd<T>);

// SAFETY: the engine counts references atomically, and its own threaded loader hands resources over in the same way.
unsafe impl<T: GodotClass + Inherits<Resource>> Send for Shared<T> {}
// SAFETY: as above; a shared one is only ever cloned.
unsafe impl<T: GodotClass + Inherits<Resource>> Sync for Shared<T> {}

impl<T: GodotClass + Inherits<Resource>> Shared<T> {
    pub fn new(resource: Gd<T>) -> Self {
        Self(resource)
    }

    pub fn get(&self) -> Gd<T> {
        self.0.clone()
    }

    fn has_other_holders(&self) -> bool {
        self.0.upcast_ref::<Resource>().get_reference_count() > 1
    }
}

pub enum Item {
    Model(Model),
    Motion(Shared<DanceMotion>, u64),
    Animation(Shared<Animation>),
    Audio(Shared<AudioStream>, u64),
    BodyAdjust(Arc<BodyAdjust>),
    FaceMap(Arc<FaceMap>),
}

pub struct Model {
    scene: Shared<PackedScene>,
    /// Plain glTF, which AnimLite shows turned half-way round.
    pub is_plain_gltf: bool,
    bytes: u64,
    instances: Mutex<Vec<InstanceId>>,
    /// Made when a scene first wants to stand on it.
    pub colliders: OnceLock<Colliders>,
    /// Its meshes combined in each way that was asked for, and what could not be done of that.
    combined: Mutex<Vec<Combined>>,
    combining: Mutex<()>,
}

impl Model {
    pub fn new(scene: Gd<PackedScene>, is_plain_gltf: bool, bytes: u64) -> Self {
        Self {
            scene: Shared(scene),
            is_plain_gltf,
            bytes,
            instances: Mutex::default(),
            colliders: OnceLock::new(),
            combined: Mutex::default(),
            combining: Mutex::default(),
        }
    }

    /// On a worker. Returns what could not be done as asked.
    pub fn make_combined(&self, options: &CombineOptions, cancel: &Cancel) -> Vec<String> {
        let Ok(_turn) = cancel.wait_for(&self.combining) else { return Vec::new() };
        if options.mode != CombineMode::None
            && self.combined(options).is_none()
            && let Ok(_renderer) = workers::lock_renderer(cancel)
            && let Some(copy) = self.scene.0.instantiate()
        {
            let notes = crate::combine::combine(&copy, options);
            match gltf::pack(copy) {
                Ok(scene) => lock(&self.combined).push((
                    options.clone(),
                    Arc::new(Self::new(scene, self.is_plain_gltf, self.bytes)),
                    notes,
                )),
                Err(cause) => return vec![cause],
            }
        }
        lock(&self.combined).iter().find(|made| made.0 == *options).map(|made| made.2.clone()).unwrap_or_default()
    }

    pub fn combined(&self, options: &CombineOptions) -> Option<Arc<Self>> {
        lock(&self.combined).iter().find(|made| made.0 == *options).map(|made| made.1.clone())
    }

    fn has_instances(&self) -> bool {
        lock(&self.instances).iter().any(|id| id.lookup_validity())
            || lock(&self.combined).iter().any(|made| made.1.has_instances())
    }

    /// On a worker.
    pub fn make_colliders(&self, cancel: &Cancel) {
        if self.colliders.get().is_none()
            && let Ok(_renderer) = workers::lock_renderer(cancel)
            && let Some(copy) = self.scene.0.instantiate()
        {
            Colliders::of(&copy, cancel).map(|colliders| self.colliders.set(colliders));
            copy.free();
        }
    }

    /// A copy that shares its meshes and textures.
    pub fn instantiate(&self) -> Result<Gd<Node3D>, String> {
        let node = self.scene.0.instantiate().ok_or("its scene cannot be instantiated")?;
        let node = node.try_cast::<Node3D>().map_err(|node| {
            node.free();
            "its root is not a Node3D"
        })?;
        let mut instances = lock(&self.instances);
        if instances.len() == instances.capacity() {
            instances.retain(|id| id.lookup_validity());
        }
        instances.push(node.instance_id());
        Ok(node)
    }
}

impl Cached for Item {
    fn bytes(&self) -> u64 {
        // Even what weighs next to nothing must count, or a budget of zero would keep it.
        const LEAST: u64 = 4096;
        match self {
            Self::Model(model) => LEAST + model.bytes * (1 + lock(&model.combined).len() as u64),
            Self::Motion(_, bytes) | Self::Audio(_, bytes) => LEAST + bytes,
            Self::Animation(_) | Self::BodyAdjust(_) | Self::FaceMap(_) => LEAST,
        }
    }

    fn is_in_use(&self) -> bool {
        match self {
            Self::Model(model) => model.has_instances(),
            Self::Motion(motion, _) => motion.has_other_holders(),
            Self::Animation(animation) => animation.has_other_holders(),
            Self::Audio(audio, _) => audio.has_other_holders(),
            Self::FaceMap(map) => Arc::strong_count(map) > 1,
            Self::BodyAdjust(adjust) => Arc::strong_count(adjust) > 1,
        }
    }
}

pub struct Assets;

impl Builder for Assets {
    type Item = Item;

    fn build(&self, finder: &Finder, asset: &Asset, kind: Kind) -> Result<Built<Item>, String> {
        let file_name = asset.address.file_name();
        let mut problems = Vec::new();
        let item = match &asset.content {
            Content::Resource(path) => from_resource(ResourceLoader::singleton().load(path), kind, &file_name)?,
            Content::Object(id) => from_resource(alive(InstanceId::try_from_i64(*id)), kind, &file_name)?,
            _ if has_extension(&file_name, &["tscn", "scn", "tres", "res", "anim"]) => {
                return Err("a Godot resource can carry scripts, so it loads only from res://".into());
            }
            _ => from_file(finder, asset, kind, &mut problems)?,
        };
        if let Item::Motion(motion, _) = &item {
            problems.extend_from_slice(motion.0.bind().problems());
        }
        Ok(Built { item, file_name, problems })
    }

    fn kind_of(&self, finder: &Finder, asset: &Asset) -> Kind {
        let name = asset.address.file_name();
        let is_motion = match &asset.content {
            Content::Object(id) => alive::<PackedScene>(InstanceId::try_from_i64(*id)).is_none(),
            Content::Resource(_) => has_extension(&name, Kind::Motion.resource_extensions()),
            _ if has_extension(&name, Kind::Model.extensions()) => false,
            _ if has_extension(&name, Kind::Motion.extensions()) => true,
            _ => finder.read(asset, Kind::Motion).is_ok_and(|bytes| odori_scene::motion::is_motion(&bytes)),
        };
        if is_motion { Kind::Motion } else { Kind::Model }
    }
}

fn from_file(finder: &Finder, asset: &Asset, kind: Kind, problems: &mut Vec<Problem>) -> Result<Item, String> {
    let bytes = finder.read(asset, kind)?;
    let size = bytes.len() as u64;
    match kind {
        Kind::Model => gltf::load(bytes, finder, asset, problems).map(Item::Model),
        Kind::Motion => {
            let mut motion = DanceMotion::from_bytes(&bytes.into(), &asset.name(), &Variant::nil())
                .map_err(|problem| problem.message)?;
            motion.bind_mut().origins = vec![(asset.address.to_path(), false)];
            Ok(Item::Motion(Shared(motion), size / 2))
        }
        Kind::Audio => {
            let (format, bytes) = (AudioFormat::of(&bytes)?, PackedByteArray::from(bytes));
            let stream = match format {
                AudioFormat::Mp3 => AudioStreamMp3::load_from_buffer(&bytes).map(Gd::upcast),
                AudioFormat::Vorbis => AudioStreamOggVorbis::load_from_buffer(&bytes).map(Gd::upcast),
                AudioFormat::Wav => AudioStreamWav::load_from_buffer(&bytes).map(Gd::upcast),
            };
            music(stream.ok_or("the music is damaged, and cannot be decoded")?, size)
        }
        Kind::BodyAdjust => {
            let (adjust, found) = BodyAdjust::read(&bytes, &asset.name());
            problems.extend(found);
            Ok(Item::BodyAdjust(Arc::new(adjust)))
        }
        Kind::FaceMap => {
            let (map, found) = FaceMap::read(&bytes, &asset.name());
            problems.extend(found);
            Ok(Item::FaceMap(Arc::new(map)))
        }
        Kind::Scene => Err(format!("a {} is not an asset", kind.noun())),
    }
}

fn from_resource(resource: Option<Gd<Resource>>, kind: Kind, file_name: &str) -> Result<Item, String> {
    let resource = resource.ok_or("Godot cannot load this resource")?;
    let wrong_type = format!("this resource is a {}, not a {}", resource.get_class(), kind.noun());
    match_class! { resource,
        scene @ PackedScene => (kind == Kind::Model).then(|| Item::Model(Model::new(scene, has_extension(file_name, &["glb", "gltf"]), 0))),
        motion @ DanceMotion => (kind == Kind::Motion).then(|| Item::Motion(Shared(motion), 0)),
        animation @ Animation => (kind == Kind::Motion).then(|| Item::Animation(Shared(animation))),
        stream @ AudioStream => (kind == Kind::Audio).then(|| music(stream, 0)).transpose()?,
        _ => None,
    }
    .ok_or(wrong_type)
}

/// The scene does the looping, and needs the stream's position to run straight through.
pub fn without_loop(mut stream: Gd<AudioStream>) -> Gd<AudioStream> {
    for (property, off) in [("loop", false.to_variant()), ("loop_mode", 0.to_variant())] {
        if stream.get(property).booleanize() {
            stream = stream.duplicate_resource();
            stream.set(property, &off);
        }
    }
    stream
}

fn music(stream: Gd<AudioStream>, bytes: u64) -> Result<Item, String> {
    let stream = without_loop(stream);
    if stream.get_length() > 0.0 {
        Ok(Item::Audio(Shared(stream), bytes))
    } else {
        Err("the music has no length".into())
    }
}

/// The options, the model that they gave, and what could not be done as asked.
type Combined = (CombineOptions, Arc<Model>, Vec<String>);

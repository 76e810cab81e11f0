//! Turns the files that a `Finder` has found into engine resources, on a worker.

use std::sync::Arc;

use godot::classes::{Animation, AudioStream, AudioStreamMp3, AudioStreamOggVorbis, AudioStreamWav};
use godot::prelude::*;
use odori_motion::avatar::SourceModel;
use odori_motion::formats::body_adjust::BodyAdjust;
use odori_motion::formats::face_map::FaceMap;
use odori_motion::problem::Problem;
use odori_scene::cache::{Cache, Cached};
use odori_scene::load::{Builder, Built};
use odori_scene::model::mmd::is_mmd_model;
use odori_scene::source::{Asset, AudioFormat, Content, Finder, Kind, has_extension};

use super::shared::Shared;
use super::{Model, gltf, mmd, resources};
use crate::assets::motion::DanceMotion;
use crate::convert::alive;

pub type AssetCache = Cache<Built<Item>>;

pub enum Item {
    Model(Model),
    Motion(Shared<DanceMotion>, u64),
    Animation(Shared<Animation>),
    Audio(Shared<AudioStream>, u64),
    BodyAdjust(Arc<BodyAdjust>),
    FaceMap(Arc<FaceMap>),
    SourceModel(Arc<SourceModel>),
}

impl Cached for Item {
    fn bytes(&self) -> u64 {
        // Even a tiny asset must have a size, or a budget of zero would never evict it.
        const MIN_BYTES: u64 = 4096;
        match self {
            Self::Model(model) => MIN_BYTES + model.bytes(),
            Self::Motion(_, bytes) | Self::Audio(_, bytes) => MIN_BYTES + bytes,
            Self::Animation(_) | Self::BodyAdjust(_) | Self::FaceMap(_) | Self::SourceModel(_) => MIN_BYTES,
        }
    }

    fn is_in_use(&self) -> bool {
        match self {
            Self::Model(model) => model.has_instances(),
            Self::Motion(motion, _) => motion.has_other_holders(),
            Self::Animation(animation) => animation.has_other_holders(),
            Self::Audio(audio, _) => audio.has_other_holders(),
            Self::FaceMap(map) => Arc::strong_count(map) > 1,
            Self::SourceModel(model) => Arc::strong_count(model) > 1,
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
            Content::Resource(path) => {
                let resource = resources::load_all(std::slice::from_ref(path), &finder.cancel)?.pop().flatten();
                from_resource(resource, kind, &file_name)?
            }
            Content::Object(id) => from_resource(alive(InstanceId::try_from_i64(*id)), kind, &file_name)?,
            _ if has_extension(&file_name, &["tscn", "scn", "tres", "res", "anim"]) => {
                return Err("a Godot resource can carry scripts, so it loads only from res://".into());
            }
            _ => from_file(finder, asset, kind, &mut problems)?,
        };
        if let Item::Motion(motion, _) = &item {
            problems.extend_from_slice(motion.get().bind().problems());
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
        Kind::Model if is_mmd_model(&bytes) => mmd::load(&bytes, finder, asset, problems).map(Item::Model),
        Kind::Model => gltf::load(bytes, finder, asset, problems).map(Item::Model),
        Kind::Motion => {
            let mut motion = DanceMotion::from_bytes(&bytes.into(), &asset.name(), &Variant::nil())
                .map_err(|problem| problem.message)?;
            motion.bind_mut().files = vec![(asset.address.to_path(), false)];
            Ok(Item::Motion(Shared::new(motion), size / 2))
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
        Kind::SourceModel => {
            let model = SourceModel::read(&bytes, &asset.name()).map_err(|problem| problem.message)?;
            Ok(Item::SourceModel(Arc::new(model)))
        }
        Kind::Scene => Err(format!("a {} is not an asset", kind.noun())),
    }
}

fn from_resource(resource: Option<Gd<Resource>>, kind: Kind, file_name: &str) -> Result<Item, String> {
    let resource = resource.ok_or("Godot cannot load this resource")?;
    let wrong_type = format!("this resource is a {}, not a {}", resource.get_class(), kind.noun());
    match_class! { resource,
        scene @ PackedScene => (kind == Kind::Model).then(|| Item::Model(Model::new(scene, has_extension(file_name, &["glb", "gltf"]), 0))),
        motion @ DanceMotion => (kind == Kind::Motion).then(|| Item::Motion(Shared::new(motion), 0)),
        animation @ Animation => (kind == Kind::Motion).then(|| Item::Animation(Shared::new(animation))),
        stream @ AudioStream => (kind == Kind::Audio).then(|| music(stream, 0)).transpose()?,
        _ => None,
    }
    .ok_or(wrong_type)
}

/// Returns the stream, or a copy of it with looping off. The scene does the looping, and needs the stream's position to
/// run straight through.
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
        Ok(Item::Audio(Shared::new(stream), bytes))
    } else {
        Err("the music has no length".into())
    }
}

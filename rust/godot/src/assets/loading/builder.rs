//! Turns the files that a `Finder` has found into engine resources, on a worker.

use std::sync::Arc;

use godot::classes::{Animation, AudioStream};
use godot::prelude::*;
use odori_motion::avatar::SourceModel;
use odori_motion::clip::Edit;
use odori_motion::formats::body_adjust::BodyAdjust;
use odori_motion::formats::face_map::FaceMap;
use odori_motion::problem::Problem;
use odori_scene::cache::{Cache, Cached};
use odori_scene::load::Builder;
use odori_scene::loaded::Built;
use odori_scene::model::mmd::is_mmd_model;
use odori_scene::motion::self_contained;
use odori_scene::source::{Asset, Content, Finder, Kind, has_extension};

use super::shared::Shared;
use super::{Model, gltf, mmd, music, resources};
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
        Ok(Built::new(item, asset, problems))
    }

    fn kind_of_resource(&self, asset: &Asset) -> Kind {
        let is_motion = match &asset.content {
            Content::Object(id) => alive::<PackedScene>(InstanceId::try_from_i64(*id)).is_none(),
            _ => has_extension(&asset.address.file_name(), Kind::Motion.resource_extensions()),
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
            let bytes = self_contained(bytes, &finder.settings.limits, &|path| finder.read_beside(asset, path))?;
            let mut motion = DanceMotion::from_bytes(&bytes.into(), &asset.name(), &Variant::nil())
                .map_err(|problem| problem.message)?;
            motion.bind_mut().files = vec![(asset.address.to_path(), Edit::NONE)];
            Ok(Item::Motion(Shared::new(motion), size / 2))
        }
        Kind::Audio => {
            let (stream, size) = music::load(bytes, finder, asset, problems)?;
            music_item(stream, size)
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
        stream @ AudioStream => (kind == Kind::Audio).then(|| music_item(stream, 0)).transpose()?,
        _ => None,
    }
    .ok_or(wrong_type)
}

fn music_item(stream: Gd<AudioStream>, bytes: u64) -> Result<Item, String> {
    let stream = music::without_loop(stream);
    if stream.get_length() > 0.0 {
        Ok(Item::Audio(Shared::new(stream), bytes))
    } else {
        Err("the music has no length".into())
    }
}

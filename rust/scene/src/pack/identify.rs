//! Tells what one file is for, from its content.

use glam::Vec3;
use indexmap::IndexSet;
use odori_motion::avatar::mmd::roles_of;
use odori_motion::clip::Clip;
use odori_motion::formats::{capture, mmd_model};
use odori_motion::humanoid::HumanBone;
use odori_motion::{METRES_PER_UNIT, text};

use super::{AvatarFormat, Item};
use crate::format::is_meant_as_layer;
use crate::limits::MEGABYTE;
use crate::model::{Gltf, items, mmd, node_names};
use crate::signature::{SIGNATURE_BYTES, Signature, name_of_other};
use crate::source::{Asset, Content, Finder, Kind, Role, fold, has_extension};
use crate::{motion, music};

const MAX_README_BYTES: u64 = 64 << 10;
const UNREAD_ARCHIVES: [&str; 3] = ["rar", "7z", "lzh"];
/// In metres. A stage has a floor of this size both ways, or is this long one way.
const SMALLEST_FLOOR: f32 = 1.5;
const SMALLEST_BACKDROP: f32 = 4.0;

pub struct Identifier<'a> {
    finder: &'a Finder,
    /// How much more of the pack may be read, or `None` once a file did not fit.
    bytes_left: Option<u64>,
}

impl<'a> Identifier<'a> {
    pub fn new(finder: &'a Finder) -> Self {
        Self { finder, bytes_left: Some(Self::budget(finder)) }
    }

    fn budget(finder: &Finder) -> u64 {
        finder.settings.limits.inflated_bytes.saturating_mul(2)
    }

    /// Returns a warning if some files were not read.
    pub fn finish(self) -> Option<String> {
        self.bytes_left.is_none().then(|| {
            let megabytes = Self::budget(self.finder) / MEGABYTE;
            format!(
                "it has over {megabytes} MB to read, twice odori/limits/inflated_size_mb, so the rest is sorted by name"
            )
        })
    }

    /// A file of no use gives no item. It is an error if it was named by itself, or might hold what the user expects.
    pub fn identify(&mut self, asset: &Asset, name: &str, is_loose: bool) -> Result<Vec<Item>, String> {
        let file_name = asset.address.file_name();
        let blank = Item {
            role: Role::Readme,
            name: name.into(),
            address: asset.address.clone(),
            trust: asset.trust,
            length: 0.0,
            text: String::new(),
            fault: None,
            size: asset.size(),
            folders: asset.address.folder().to_string().split(['/', '\\']).map(Into::into).collect(),
            parts: IndexSet::new(),
            start: Vec3::ZERO,
            has_camera: false,
            has_light: false,
            avatar_format: if has_extension(&file_name, &["vrm"]) { AvatarFormat::Vrm } else { AvatarFormat::Gltf },
        };
        if has_extension(&file_name, &UNREAD_ARCHIVES) {
            return Err("of archives, only zips are opened. Unpack this one first".into());
        }
        let by_name = |fault| guess(&file_name).map(|role| Item { role, fault, ..blank.clone() });
        // An export holds the glTF itself if it is an avatar or a motion.
        if matches!(asset.content, Content::Resource(_)) && has_extension(&file_name, &["glb", "gltf"]) {
            return Ok(vec![Item { role: Role::Stage, ..blank }]);
        }
        if matches!(asset.content, Content::Resource(_)) || self.bytes_left.is_none() {
            return Ok(Vec::from_iter(by_name(None)));
        }
        match self.by_content(asset, &blank, is_loose) {
            Ok(items) => Ok(items),
            Err(_) if self.bytes_left.is_none() => Ok(Vec::from_iter(by_name(None))),
            Err(cause) => {
                let guessed = by_name(Some(cause.clone()));
                if guessed.is_some() || is_loose {
                    self.finder.distrust(&asset.address, &cause);
                }
                if guessed.is_none() && is_loose { Err(cause) } else { Ok(Vec::from_iter(guessed)) }
            }
        }
    }

    fn by_content(&mut self, asset: &Asset, blank: &Item, is_loose: bool) -> Result<Vec<Item>, String> {
        let file_name = asset.address.file_name();
        let start = self.finder.read_start(asset, SIGNATURE_BYTES as u64)?;
        let with_role = |role| Item { role, ..blank.clone() };
        let item = match Signature::of(&start) {
            Signature::Vmd | Signature::Vpd | Signature::Bvh | Signature::Fbx => self.motion(asset, blank)?,
            Signature::Glb => return self.gltf(asset, Gltf::json_size(&start), blank),
            Signature::MmdModel => mmd_model(&self.read(asset, u64::MAX)?, blank)?,
            // A film beside a dance shows it, and is taken for its music only if it was named by itself.
            Signature::Music if is_loose || guess(&file_name).is_some() || !infer::is_video(&start) => {
                match music::length(self.read(asset, u64::MAX)?) {
                    Ok(length) => Item { length, ..with_role(Role::Music) },
                    Err(cause) => Item { fault: Some(cause), ..with_role(Role::Music) },
                }
            }
            _ if Kind::FaceMap.matches_entry(&file_name) => with_role(Role::FaceMap),
            _ if Kind::BodyAdjust.matches_entry(&file_name) => with_role(Role::BodyAdjust),
            Signature::Json | Signature::Text if self.is_scene(asset, &start) => with_role(Role::Scene),
            Signature::Json if !has_extension(&file_name, &["txt"]) => return self.gltf(asset, u64::MAX, blank),
            Signature::Json | Signature::Text if is_named_as_text(&file_name) => {
                let text = text::decode(&self.read(asset, MAX_README_BYTES)?);
                Item { text: text.trim().replace("\r\n", "\n").replace('\0', ""), ..with_role(Role::Readme) }
            }
            _ if start.is_empty() => return Err("the file is empty".into()),
            _ => {
                let what = name_of_other(&start).map(|name| format!(", but {name}")).unwrap_or_default();
                return Err(format!("byte 0: this is not a scene, a model, a motion or music{what}"));
            }
        };
        Ok(vec![item])
    }

    fn read(&mut self, asset: &Asset, count: u64) -> Result<Vec<u8>, String> {
        let count = count.min(asset.size());
        // A file over the limit for one is refused by that limit, and costs nothing.
        if count <= self.finder.settings.limits.inflated_bytes {
            self.bytes_left = self.bytes_left.and_then(|left| left.checked_sub(count));
        }
        match self.bytes_left {
            None => Err(String::new()),
            Some(_) if count == asset.size() => self.finder.read(asset, Kind::Model),
            Some(_) => self.finder.read_start(asset, count),
        }
    }

    fn is_scene(&mut self, asset: &Asset, start: &[u8]) -> bool {
        let limits = &self.finder.settings.limits;
        let opens_as_json = text::decode(start).trim_start().starts_with(['{', '/']);
        opens_as_json
            && asset.size() <= limits.json_bytes
            && self.read(asset, u64::MAX).is_ok_and(|bytes| is_meant_as_layer(&bytes, limits.json_depth))
    }

    fn motion(&mut self, asset: &Asset, blank: &Item) -> Result<Item, String> {
        let (bytes, finder) = (self.read(asset, u64::MAX)?, self.finder);
        let bytes = motion::self_contained(bytes, &finder.settings.limits, &|path| finder.read_beside(asset, path))?;
        let (clip, _) = motion::read(&bytes, &asset.name(), &Vec::new()).map_err(|problem| problem.message)?;
        Ok(of_clip(&clip, blank))
    }

    /// `json_size` is how much of the file holds its JSON.
    fn gltf(&mut self, asset: &Asset, json_size: u64, blank: &Item) -> Result<Vec<Item>, String> {
        let json = Gltf::read(self.read(asset, json_size)?)?.json;
        let is_vrm = ["VRM", "VRMC_vrm"].iter().any(|name| json["extensions"][name].is_object());
        let motion = (!is_vrm && motion::holds_motion(&json)).then(|| self.motion(asset, blank));
        let is_humanoid = is_vrm || capture::joints_by_name(&node_names(&json), &Vec::new()).is_ok();
        if !is_vrm && (items(&json["meshes"]).is_empty() || json["extensions"]["VRMC_vrm_animation"].is_object()) {
            return Ok(vec![motion.unwrap_or_else(|| self.motion(asset, blank))?]);
        }
        let motion = motion.and_then(Result::ok).filter(|motion| motion.role == Role::Dance);
        let avatar_format = match (is_vrm, &motion) {
            (true, _) => AvatarFormat::Vrm,
            (false, None) => AvatarFormat::Gltf,
            (false, Some(_)) => AvatarFormat::AnimatedGltf,
        };
        let role = if is_humanoid { Role::Avatar } else { Role::Stage };
        let model = Item { role, avatar_format, ..blank.clone() };
        Ok([model].into_iter().chain(motion.map(|motion| Item { avatar_format, ..motion })).collect())
    }
}

/// Whether a file that was named as a layer is to be read as JSON. One that is named so is, however faulty it is,
/// unless it is plainly something else.
pub fn is_layer(finder: &Finder, asset: &Asset) -> bool {
    let name = asset.address.file_name();
    let Ok(start) = finder.read_start(asset, SIGNATURE_BYTES as u64) else {
        return guess(&name).is_none();
    };
    let is_named_json = has_extension(&name, &["json"]);
    let bytes = || finder.read(asset, Kind::Scene);
    match Signature::of(&start) {
        Signature::Json if !has_extension(&name, &["gltf", "txt"]) => !bytes().is_ok_and(|it| Gltf::read(it).is_ok()),
        Signature::Json | Signature::Text => is_named_json || Identifier::new(finder).is_scene(asset, &start),
        Signature::Other => is_named_json,
        _ => false,
    }
}

/// The likeliest role of a file that cannot be read.
pub fn guess(name: &str) -> Option<Role> {
    let roles: [(&[&str], _); 6] = [
        (&["x"], Role::Prop),
        (&["vpd"], Role::Pose),
        (&["fbx"], Role::Dance),
        (Kind::Model.extensions(), Role::Avatar),
        (Kind::Motion.extensions(), Role::Dance),
        (Kind::Audio.extensions(), Role::Music),
    ];
    roles.into_iter().find(|(extensions, _)| has_extension(name, extensions)).map(|found| found.1)
}

/// Effects, settings and tables are text too.
fn is_named_as_text(name: &str) -> bool {
    !name.contains('.') || has_extension(name, &["txt", "text", "md"])
}

fn of_clip(clip: &Clip, blank: &Item) -> Item {
    let face = clip.face();
    let morphs = face.morphs.iter().map(|morph| morph.name.clone());
    let parts: IndexSet<_> = morphs.chain(face.moving_bones(|_| true)).collect();
    let (cameras, lights) = (clip.camera.keys().len(), clip.light.keys().len().max(clip.shadow.keys().len()));
    // MMD saves one key of the camera with a light motion, and one of the light with a camera motion.
    let role = if clip.is_dance() {
        Role::Dance
    } else if cameras > 1 || (cameras == 1 && lights <= 1) {
        Role::Camera
    } else if lights > 0 {
        Role::Light
    } else if !parts.is_empty() && (clip.length() > 0.0 || !clip.poses_body()) {
        Role::Face
    } else {
        Role::Pose
    };
    let (length, start) = (clip.length(), clip.start_position());
    Item { role, length, parts, start, has_camera: cameras > 1, has_light: lights > 1, ..blank.clone() }
}

fn mmd_model(bytes: &[u8], blank: &Item) -> Result<Item, String> {
    let model = mmd_model::read(bytes)?;
    let positions = model.vertices.iter().map(|vertex| vertex.position * METRES_PER_UNIT);
    let size = positions.clone().fold(Vec3::MIN, Vec3::max) - positions.fold(Vec3::MAX, Vec3::min);
    let role = if roles_of(&model.bones)[HumanBone::Hips].is_some() {
        Role::Avatar
    } else if size.x.min(size.z) >= SMALLEST_FLOOR || size.max_element() >= SMALLEST_BACKDROP {
        Role::Stage
    } else {
        Role::Prop
    };
    let folder = blank.address.folder();
    let parts = mmd::textures_of(&model).iter().map(|path| fold(&folder.join(path)[0].to_string())).collect();
    Ok(Item { role, parts, avatar_format: AvatarFormat::Mmd, ..blank.clone() })
}

//! A merged scene, with its defaults filled in and its placements in Godot's axes.

use glam::{EulerRot, Quat, Vec3};
use odori_motion::FRAMES_PER_SECOND;
use odori_motion::pose::ground::Reach;
use odori_motion::pose::{FootIkMode, PoseOptions};
use serde_json::Value;

use super::fields::{BACKDROPS, COMBINE_MODES, FOOT_IK_MODES, GAZES, GROUND_FLAG, choice_number, kind_of_path};
use super::item::{self, Block, Item};
use super::look::{Backdrop, Look, parse_color};
use super::merge::DATA_KEY;
use super::{CombineMode, CombineOptions};
use crate::kind::{Kind, Role};

#[derive(Clone, Debug, Default)]
pub struct Definition {
    pub audio: Audio,
    pub camera: Camera,
    pub look: Option<Look>,
    pub backgrounds: Vec<(String, Model)>,
    pub dancers: Vec<(String, Dancer)>,
    /// The same scene as JSON, in the file's own axes, with only the keys that some layer set.
    pub json: Value,
    root: Block,
}

/// A path as written, with the index of its layer. Which files it may reach depends on where that layer came from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ScenePath {
    pub text: String,
    pub layer: usize,
    /// Picks the file, if the path names only a zip or a folder.
    pub role: Option<Role>,
}

#[derive(Clone, Debug, Default)]
pub struct Audio {
    pub path: Option<ScenePath>,
    pub volume: f32,
    pub delay: f64,
    pub info: Info,
}

#[derive(Clone, Debug, Default)]
pub struct Camera {
    pub path: Option<ScenePath>,
    pub light: Option<ScenePath>,
    pub is_automatic: bool,
    pub is_fitted: bool,
    pub speed: f32,
    pub delay: f64,
}

#[derive(Clone, Debug)]
pub struct Dancer {
    pub model: Model,
    pub animation: Animation,
    pub attachments: Vec<(String, Attachment)>,
    pub model_info: Info,
    pub animation_info: Info,
}

#[derive(Clone, Debug)]
pub struct Attachment {
    pub model: Model,
    /// Empty for a skinned part.
    pub bone: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Marker {
    pub time: f64,
    pub name: String,
    pub data: Value,
}

#[derive(Clone, Debug)]
pub struct Model {
    pub path: Option<ScenePath>,
    pub position: Vec3,
    pub rotation: Quat,
    pub scale: f32,
    pub combine: CombineOptions,
    pub hidden_meshes: Vec<String>,
    /// A stage's or a prop's own motion, its speed, and the seconds until it starts.
    pub motion: Option<ScenePath>,
    pub speed: f32,
    pub delay: f64,
}

#[derive(Clone, Debug)]
pub struct Animation {
    pub paths: Vec<ScenePath>,
    pub face_motions: Vec<ScenePath>,
    pub speed: f32,
    pub face_map: Option<ScenePath>,
    pub body_adjust: Option<ScenePath>,
    /// A path, or the name of a preset.
    pub source_model: Option<ScenePath>,
    pub delay: f64,
    pub is_mirrored: bool,
    pub looks_at_camera: bool,
    pub markers: Vec<Marker>,
    pub pose: PoseOptions,
    pub has_ground: bool,
    pub shares_skeleton: bool,
    pub ground_reach: Reach,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Info {
    pub caption: String,
    pub author: String,
    pub url: String,
    pub description: String,
    pub readme: String,
}

impl Definition {
    pub fn wants_ground(&self) -> bool {
        self.dancers.iter().any(|(_, dancer)| dancer.animation.has_ground)
    }

    /// Every path, including those of entries that show nothing.
    pub fn paths(&self) -> impl Iterator<Item = (Kind, &ScenePath)> {
        item::paths(&self.root).into_iter().filter(|(_, path)| !path.text.is_empty())
    }

    /// The scene as JSON, with another text for each path that `rename` has one for.
    pub fn json_with(&self, rename: impl Fn(Kind, &ScenePath) -> Option<String>) -> Value {
        let spell = |key: &str, path: &ScenePath| kind_of_path(key).and_then(|kind| rename(kind, path));
        item::to_json(&self.root, &|key, path| spell(key, path).unwrap_or_else(|| path.text.clone()))
    }

    pub(super) fn new(block: Block) -> Self {
        let root = View(Some(&block));
        let (audio, camera) = (root.block("Audio"), root.block("Camera"));
        let backgrounds = root.block("BackGrounds").entries(View::model);
        let has_background = backgrounds.iter().any(|(_, model)| model.path.is_some());
        Self {
            audio: Audio {
                path: audio.path("AudioFilePath"),
                volume: audio.number("Volume").unwrap_or(1.0).max(0.0) as f32,
                delay: audio.delay(),
                info: root.block("AudioInformation").info(),
            },
            camera: Camera {
                path: camera.path("AnimationFilePath"),
                light: camera.path("LightFilePath"),
                is_automatic: camera.flag("Automatic").unwrap_or(false),
                is_fitted: camera.flag("Fit").unwrap_or(false),
                speed: camera.speed(),
                delay: camera.delay(),
            },
            look: root.get("Look").map(|_| root.block("Look").look(has_background)),
            backgrounds,
            dancers: root.block("Motions").entries(|entry| Dancer {
                model: entry.block("Model").model(),
                animation: entry.block("Animation").animation(),
                attachments: entry
                    .block("Attachments")
                    .entries(|own| Attachment { model: own.model(), bone: own.text("Bone") }),
                model_info: entry.block("ModelInformation").info(),
                animation_info: entry.block("AnimationInformation").info(),
            }),
            json: item::to_json(&block, &|_, path| path.text.clone()),
            root: block,
        }
    }
}

/// A block that may be absent.
#[derive(Clone, Copy)]
struct View<'a>(Option<&'a Block>);

impl<'a> View<'a> {
    fn model(self) -> Model {
        // Unity's space is Godot's, mirrored in X.
        let angles = self.vector("EulerAngles").map(f32::to_radians);
        Model {
            path: self.path("ModelFilePath"),
            motion: self.path("AnimationFilePath"),
            speed: self.speed(),
            delay: self.delay(),
            combine: self.block("Options").combine(),
            hidden_meshes: self.names("HiddenMeshes"),
            position: self.vector("Position") * Vec3::new(-1.0, 1.0, 1.0),
            rotation: Quat::from_euler(EulerRot::YXZ, -angles.y, angles.x, -angles.z),
            scale: self.number("Scale").filter(|scale| scale.abs() > 1e-6).unwrap_or(1.0) as f32,
        }
    }

    fn look(self, has_background: bool) -> Look {
        let usual = Look::default();
        let color = |key, usual| parse_color(&self.text(key)).unwrap_or(usual);
        let number = |key, usual: f32| self.number(key).map_or(usual, |number| number as f32);
        Look {
            backdrop: match self.choice("Backdrop", BACKDROPS) {
                Some(1) => Backdrop::Color,
                Some(2) => Backdrop::Transparent,
                _ => Backdrop::Sky,
            },
            backdrop_color: color("BackdropColor", usual.backdrop_color),
            sky_color: color("SkyColor", usual.sky_color),
            horizon_color: color("HorizonColor", usual.horizon_color),
            has_floor: self.flag("Floor").unwrap_or(!has_background),
            floor_color: color("FloorColor", usual.floor_color),
            light_color: color("LightColor", usual.light_color),
            light_energy: number("LightEnergy", usual.light_energy).clamp(0.0, 16.0),
            light_elevation: number("LightElevation", usual.light_elevation),
            light_azimuth: number("LightAzimuth", usual.light_azimuth),
            ambient_color: color("AmbientColor", usual.ambient_color),
            ambient_energy: number("AmbientEnergy", usual.ambient_energy).clamp(0.0, 16.0),
            has_shadows: self.flag("Shadows").unwrap_or(usual.has_shadows),
            bloom: number("Bloom", usual.bloom).clamp(0.0, 1.0),
        }
    }

    fn combine(self) -> CombineOptions {
        let mode = match self.choice("MeshCombineMode", COMBINE_MODES) {
            Some(1) => CombineMode::IntoSingleMesh,
            Some(2) => CombineMode::ByMaterial,
            Some(3) => CombineMode::ByMaterialAndAtlasTextures,
            _ => return CombineOptions::default(),
        };
        let list = |key| {
            self.plain(key)
                .and_then(Value::as_array)
                .into_iter()
                .flatten()
                .filter_map(Value::as_str)
                .map(str::to_owned)
                .collect()
        };
        let materials = ["MeshMaterialOnSingleMesh", "SkinMaterialOnSingleMesh", "BlendShapeMaterialOnSingleMesh"];
        CombineOptions {
            mode,
            single_materials: materials.map(|key| self.text(key)),
            meshes: list("TargetMeshList"),
            materials: list("TargetMaterialList"),
        }
    }

    fn animation(self) -> Animation {
        let options = self.block("Options");
        let foot_ik = options.choice("FootIkMode", FOOT_IK_MODES);
        Animation {
            paths: self.paths("AnimationFilePath"),
            face_motions: self.paths("FaceMotionFilePath"),
            speed: self.speed(),
            face_map: self.path("FaceMappingFilePath"),
            body_adjust: self.path("BodyAdjustFilePath"),
            source_model: options.path("SourceModel"),
            delay: self.delay(),
            is_mirrored: self.flag("Mirror").unwrap_or(false),
            looks_at_camera: self.choice("Gaze", GAZES).is_some_and(|number| number != 0),
            markers: self.list("Markers").map(View::marker).collect(),
            shares_skeleton: options.flag("ShareSkeleton").unwrap_or(false),
            has_ground: foot_ik.is_some_and(|number| number & GROUND_FLAG != 0),
            ground_reach: Reach {
                above: options.number("GroundHitOriginOffset").map_or(Reach::default().above, |metres| metres as f32),
                below: options.number("GroundHitDistance").map_or(Reach::default().below, |metres| metres as f32),
            },
            pose: PoseOptions {
                foot_ik: foot_ik.and_then(|number| FootIkMode::from_number(number & !GROUND_FLAG)).unwrap_or_default(),
                body_scale: options.vector("BodyScaleFromHuman"),
                foot_scale: options.vector("FootScaleFromHuman"),
                move_scale: options.vector("MoveScaleFromHuman"),
                in_place: false,
                keeps_heading: false,
                keep_contacts: options.flag("KeepContacts").unwrap_or(true),
            },
        }
    }

    fn marker(self) -> Marker {
        Marker {
            time: self.number("Time").unwrap_or(0.0),
            name: self.text("Name"),
            data: self.plain("Data").cloned().unwrap_or_default(),
        }
    }

    fn list(self, key: &str) -> impl Iterator<Item = Self> {
        let blocks = if let Some(Item::List(blocks)) = self.get(key) { blocks.as_slice() } else { &[] };
        blocks.iter().map(|block| Self(Some(block)))
    }

    fn info(self) -> Info {
        let keys = ["Caption", "Author", "Url", "Description", "Readme"];
        let [caption, author, url, description, readme] = keys.map(|key| self.text(key));
        Info { caption, author, url, description, readme }
    }

    fn entries<T>(self, read: impl Fn(Self) -> T) -> Vec<(String, T)> {
        let names = self.0.into_iter().flat_map(Block::keys).filter(|name| *name != DATA_KEY);
        names.map(|name| (name.clone(), read(self.block(name)))).collect()
    }

    fn get(self, key: &str) -> Option<&'a Item> {
        self.0?.get(key)
    }

    fn block(self, key: &str) -> Self {
        Self(if let Some(Item::Block(block)) = self.get(key) { Some(block) } else { None })
    }

    fn plain(self, key: &str) -> Option<&'a Value> {
        if let Item::Plain(value) = self.get(key)? { Some(value) } else { None }
    }

    fn number(self, key: &str) -> Option<f64> {
        self.plain(key)?.as_f64()
    }

    fn flag(self, key: &str) -> Option<bool> {
        self.plain(key)?.as_bool()
    }

    fn choice(self, key: &str, choices: &[(&str, i64)]) -> Option<i64> {
        choice_number(choices, self.plain(key)?)
    }

    fn names(self, key: &str) -> Vec<String> {
        if let Some(Item::Names(names)) = self.get(key) { names.clone() } else { Vec::new() }
    }

    fn speed(self) -> f32 {
        self.number("FrameRate").map_or(1.0, |rate| (rate / FRAMES_PER_SECOND) as f32)
    }

    fn paths(self, key: &str) -> Vec<ScenePath> {
        if let Some(Item::Paths(paths)) = self.get(key) { paths.clone() } else { Vec::new() }
    }

    fn delay(self) -> f64 {
        self.number("DelayTime").unwrap_or(0.0)
    }

    fn text(self, key: &str) -> String {
        self.plain(key).and_then(Value::as_str).unwrap_or_default().into()
    }

    fn path(self, key: &str) -> Option<ScenePath> {
        if let Item::Path(path) = self.get(key)? {
            Some(path.clone()).filter(|path| !path.text.is_empty())
        } else {
            None
        }
    }

    fn vector(self, key: &str) -> Vec3 {
        let Some(Item::Vector(vector)) = self.get(key) else { return Vec3::ZERO };
        vector.map(|component| component.unwrap_or(0.0) as f32).into()
    }
}

//! Every key of the format, in one table.

use crate::kind::{self, Role};

/// One key of the format. Its name is matched in any case, and written back as spelt here.
pub struct Field {
    pub name: &'static str,
    pub kind: Kind,
    pub help: &'static str,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Block(&'static [Field]),
    /// Blocks by name, with bases and wildcards.
    Entries(&'static [Field]),
    /// A block with these fields, which keeps any other keys as data for the application.
    Options(&'static [Field]),
    /// A list of blocks, which a later layer replaces whole.
    List(&'static [Field]),
    /// Any JSON.
    Data,
    Path,
    Paths,
    Vector,
    Number,
    /// A number of frames to a second.
    Rate,
    Bool,
    /// A string. `null` keeps the inherited text.
    Text,
    /// A string. `null` clears the inherited text.
    Credit,
    /// Strings, to which a later layer adds its own.
    Texts,
    /// Strings, which a later layer replaces.
    Names,
    /// `#rrggbb`, in sRGB.
    Color,
    /// A name in any case, or its number.
    Choice(&'static [(&'static str, i64)]),
}

const fn field(name: &'static str, kind: Kind, help: &'static str) -> Field {
    Field { name, kind, help }
}

/// Old names that real files still use.
pub const ALIASES: [(&str, &str); 1] = [("MeshMaterialName", "MeshMaterialOnSingleMesh")];

pub const FRAME_RATES: std::ops::RangeInclusive<f64> = 1.0..=1000.0;
pub const GROUND_FLAG: i64 = 4;
pub const FOOT_IK_MODES: &[(&str, i64)] = &[
    ("off", 0),
    ("leg_only", 1),
    ("foot_only", 2),
    ("on", 3),
    ("auto", 8),
    ("off_with_ground", 4),
    ("leg_only_with_ground", 5),
    ("foot_only_with_ground", 6),
    ("on_with_ground", 7),
    ("auto_with_ground", 12),
];
pub const COMBINE_MODES: &[(&str, i64)] =
    &[("None", 0), ("IntoSingleMesh", 1), ("ByMaterial", 2), ("ByMaterialAndAtlasTextures", 3)];

pub const GAZES: &[(&str, i64)] = &[("motion", 0), ("camera", 2)];
pub const BACKDROPS: &[(&str, i64)] = &[("sky", 0), ("color", 1), ("transparent", 2)];

const FREE_OPTIONS: Field = field("Options", Kind::Options(&[]), "Free data for the application.");
const DELAY: Field = field("DelayTime", Kind::Number, "Seconds until it starts. A negative delay starts part-way in.");
const FRAME_RATE: Field =
    field("FrameRate", Kind::Rate, "Frames of the motion to a second: 60 for one made at 60 fps. The default is 30.");

pub const ROOT: &[Field] = &[
    field("Audio", Kind::Block(AUDIO), "The music."),
    field("Camera", Kind::Block(CAMERA), "The camera motion."),
    field("BackGrounds", Kind::Entries(BACKGROUND), "Scenery, by name."),
    field("Motions", Kind::Entries(MOTION), "Dancers, by name."),
    field("Look", Kind::Block(LOOK), "The sky, floor and light. Without it, the scene adds none."),
    field("AudioInformation", Kind::Block(INFO), "The music's credit."),
    field("AnimationInformation", Kind::Block(INFO), "Kept, and not used."),
    field("DefaultAnimation", Kind::Block(ANIMATION), "Kept, and not used."),
    FREE_OPTIONS,
];

const AUDIO: &[Field] = &[
    field("AudioFilePath", Kind::Path, "An mp3, ogg, wav, flac or m4a file. Empty for no music."),
    field("Volume", Kind::Number, "Linear: 1 is unchanged and 0 is silent."),
    DELAY,
    FREE_OPTIONS,
];

const CAMERA: &[Field] = &[
    field("AnimationFilePath", Kind::Path, "A camera VMD."),
    field("LightFilePath", Kind::Path, "A VMD whose light and shadow keys replace the camera motion's."),
    field("Automatic", Kind::Bool, "Films the dancers with Odori's own shots, if there is no camera motion."),
    field("Fit", Kind::Bool, "Frames the camera motion's shots for the first dancer's body."),
    FRAME_RATE,
    DELAY,
    FREE_OPTIONS,
];

const LOOK: &[Field] = &[
    field("Backdrop", Kind::Choice(BACKDROPS), "What is behind everything."),
    field("BackdropColor", Kind::Color, "The colour of a plain backdrop."),
    field("SkyColor", Kind::Color, "The sky overhead."),
    field("HorizonColor", Kind::Color, "The sky at the horizon, and below it."),
    field("Floor", Kind::Bool, "A floor that takes shadows. By default, a scene with no background has one."),
    field("FloorColor", Kind::Color, "The floor's colour."),
    field("LightColor", Kind::Color, "The key light's colour."),
    field("LightEnergy", Kind::Number, "The key light's strength."),
    field("LightElevation", Kind::Number, "Degrees from the horizon up to the key light."),
    field("LightAzimuth", Kind::Number, "Degrees from the audience round to the key light, towards their right."),
    field("AmbientColor", Kind::Color, "The ambient light's colour."),
    field("AmbientEnergy", Kind::Number, "The ambient light's strength."),
    field("Shadows", Kind::Bool, "Whether the key light casts shadows."),
    field("Bloom", Kind::Number, "How much bright things glow, from 0 to 1."),
    FREE_OPTIONS,
];

const MOTION: &[Field] = &[
    field("Model", Kind::Block(MODEL), "The avatar and where it stands."),
    field("Animation", Kind::Block(ANIMATION), "What it dances."),
    field("Attachments", Kind::Entries(ATTACHMENT), "Props and separately skinned parts, by name."),
    field("ModelInformation", Kind::Block(INFO), "The avatar's credit."),
    field("AnimationInformation", Kind::Block(INFO), "The motion's credit."),
    FREE_OPTIONS,
];

const MODEL_PATH: Field =
    field("ModelFilePath", Kind::Path, "A vrm, glb, gltf, pmx, pmd or x file. Empty shows nothing.");
const POSITION: Field = field("Position", Kind::Vector, "Metres, in Unity's axes.");
const ANGLES: Field = field("EulerAngles", Kind::Vector, "Degrees, in Unity's axes.");
const SCALE: Field = field("Scale", Kind::Number, "Multiplies the model's size and travel. 0 acts as 1.");
const MESH_OPTIONS: Field =
    field("Options", Kind::Options(MODEL_OPTIONS), "Mesh options, and free data for the application.");
const OWN_MOTION: Field =
    field("AnimationFilePath", Kind::Path, "A VMD for a pmx or pmd model's own bones and morphs.");

const HIDDEN: Field = field("HiddenMeshes", Kind::Names, "The meshes or materials that are not shown, by name.");

const MODEL: &[Field] = &[MODEL_PATH, POSITION, ANGLES, SCALE, HIDDEN, MESH_OPTIONS];
const BACKGROUND: &[Field] =
    &[MODEL_PATH, POSITION, ANGLES, SCALE, HIDDEN, OWN_MOTION, FRAME_RATE, DELAY, MESH_OPTIONS];

const ATTACHMENT: &[Field] = &[
    MODEL_PATH,
    field("Bone", Kind::Text, "The humanoid bone that holds a prop. Without one, the model is a skinned part."),
    field("Position", Kind::Vector, "Metres from the grip, in Unity's axes."),
    ANGLES,
    field("Scale", Kind::Number, "Multiplies the prop's size. 0 acts as 1."),
    HIDDEN,
    OWN_MOTION,
    FRAME_RATE,
    DELAY,
    FREE_OPTIONS,
];

const MARKER: &[Field] = &[
    field("Time", Kind::Number, "Seconds into the motion."),
    field("Name", Kind::Text, "What marker_reached calls it."),
    field("Data", Kind::Data, "Free data for the application."),
];

const MODEL_OPTIONS: &[Field] = &[
    field("MeshCombineMode", Kind::Choice(COMBINE_MODES), "How meshes are combined."),
    field("MeshMaterialOnSingleMesh", Kind::Text, "The material of the combined static mesh."),
    field("SkinMaterialOnSingleMesh", Kind::Text, "The material of the combined skinned mesh."),
    field("BlendShapeMaterialOnSingleMesh", Kind::Text, "The material of the combined mesh with blend shapes."),
    field("TargetMeshList", Kind::Texts, "The mesh nodes to keep when combining. A leading ! excludes."),
    field("TargetMaterialList", Kind::Texts, "The materials to keep when combining. A leading ! excludes."),
];

const ANIMATION: &[Field] = &[
    field("AnimationFilePath", Kind::Paths, "One motion or several. A later one replaces tracks of the same name."),
    field("FaceMotionFilePath", Kind::Paths, "Lip and face motions, of which only what moves is laid over the dance."),
    FRAME_RATE,
    field("FaceMappingFilePath", Kind::Path, "A face map. Empty for the default."),
    field("BodyAdjustFilePath", Kind::Path, "A body-adjust file. Empty for MMD's stance."),
    DELAY,
    field("Mirror", Kind::Bool, "Swaps the motion's left and right."),
    field("Gaze", Kind::Choice(GAZES), "Whether the eyes follow the motion or the camera."),
    field("Markers", Kind::List(MARKER), "Moments in the motion at which the dancer emits marker_reached."),
    field("Options", Kind::Options(ANIMATION_OPTIONS), "Pose options, and free data for the application."),
];

const ANIMATION_OPTIONS: &[Field] = &[
    field("BodyScaleFromHuman", Kind::Vector, "Scales the body's rise and fall. 0 fits the avatar."),
    field("FootScaleFromHuman", Kind::Vector, "Scales the feet's steps. 0 fits the avatar."),
    field("MoveScaleFromHuman", Kind::Vector, "Scales travel across the floor. 0 fits the avatar."),
    field("FootIkMode", Kind::Choice(FOOT_IK_MODES), "Whether legs and feet follow their IK targets, and the ground."),
    field("KeepContacts", Kind::Bool, "Fits the motion to the avatar's body. On unless this is false."),
    field("SourceModel", Kind::Path, "What the motion was made on: miku_v2, miku, or a pmx or pmd file."),
    field("GroundHitDistance", Kind::Number, "How far below the dancer the ground is sought, in metres."),
    field("GroundHitOriginOffset", Kind::Number, "How far above the dancer the ground is sought, in metres."),
    field("ShareSkeleton", Kind::Bool, "Lets dancers that move alike use one skeleton. For background crowds."),
    field("UseStreamHandleAnimationJob", Kind::Bool, "A Unity setting, which has no effect."),
];

const INFO: &[Field] = &[
    field("Caption", Kind::Credit, "The title."),
    field("Author", Kind::Credit, "Who made it."),
    field("Url", Kind::Credit, "Where it is published."),
    field("Description", Kind::Credit, "Notes or terms."),
    field("Readme", Kind::Credit, "The text that came with the file. It follows the description."),
];

/// The number of a choice that is given by name or by number.
pub fn choice_number(choices: &[(&str, i64)], given: &serde_json::Value) -> Option<i64> {
    let text = given.as_str().map(str::trim);
    let number = given.as_f64().or_else(|| text?.parse().ok());
    let is_given = |&&(name, value): &&(&str, i64)| {
        number == Some(value as f64) || text.is_some_and(|text| text.eq_ignore_ascii_case(name))
    };
    choices.iter().find(is_given).map(|choice| choice.1)
}

/// The kind of asset that the path under this key names, or `None` if the key holds no path.
pub fn kind_of_path(key: &str) -> Option<kind::Kind> {
    let kinds = [
        ("AudioFilePath", kind::Kind::Audio),
        ("ModelFilePath", kind::Kind::Model),
        ("AnimationFilePath", kind::Kind::Motion),
        ("FaceMotionFilePath", kind::Kind::Motion),
        ("LightFilePath", kind::Kind::Motion),
        ("FaceMappingFilePath", kind::Kind::FaceMap),
        ("BodyAdjustFilePath", kind::Kind::BodyAdjust),
        ("SourceModel", kind::Kind::SourceModel),
    ];
    kinds.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, kind)| kind)
}

/// What the file under these keys is for, where a zip or a folder may hold several of its kind.
pub fn role_of_path(keys: &[&str]) -> Option<Role> {
    let keys: Vec<_> = keys.iter().map(|key| key.to_ascii_lowercase()).collect();
    match keys.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["camera", "animationfilepath"] => Some(Role::Camera),
        ["camera", "lightfilepath"] => Some(Role::Light),
        ["backgrounds", _, "modelfilepath"] => Some(Role::Stage),
        ["motions", _, "model", "modelfilepath"] => Some(Role::Avatar),
        ["motions", _, "animation", "animationfilepath"] => Some(Role::Dance),
        ["motions", _, "animation", "facemotionfilepath"] => Some(Role::Face),
        _ => None,
    }
}

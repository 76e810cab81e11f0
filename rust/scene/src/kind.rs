//! The kinds of asset, how their names end, and the roles that they play in a scene.

pub const MMD_EXTENSIONS: [&str; 3] = ["pmx", "pmd", "x"];
/// Models that may be named as motions too.
pub const ANIMATED_MODEL_EXTENSIONS: [&str; 3] = ["glb", "gltf", "fbx"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Scene,
    Model,
    Motion,
    Audio,
    FaceMap,
    BodyAdjust,
    /// The MMD model that a motion was made on.
    SourceModel,
}

impl Kind {
    pub const ALL: [Self; 7] =
        [Self::Scene, Self::Model, Self::Motion, Self::Audio, Self::FaceMap, Self::BodyAdjust, Self::SourceModel];

    pub fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Scene => &["json"],
            Self::Model => &["vrm", "glb", "gltf", "pmx", "pmd", "x"],
            Self::Motion => &["vmd", "vrma", "bvh", "vpd"],
            Self::Audio => &["mp3", "ogg", "wav", "flac", "m4a", "aac", "aif", "aiff"],
            Self::FaceMap | Self::BodyAdjust => &["txt"],
            Self::SourceModel => &["pmx", "pmd"],
        }
    }

    /// The extensions of the engine's own formats for this kind, which can carry scripts.
    pub fn resource_extensions(self) -> &'static [&'static str] {
        match self {
            Self::Model => &["tscn", "scn", "fbx", "blend"],
            Self::Motion => &["tres", "res", "anim"],
            Self::Audio => &["tres", "res"],
            Self::Scene | Self::FaceMap | Self::BodyAdjust | Self::SourceModel => &[],
        }
    }

    pub fn is_text(self) -> bool {
        matches!(self, Self::Scene | Self::FaceMap | Self::BodyAdjust)
    }

    /// Chooses among the entries of a zip or a folder, when a path names only that.
    ///
    /// An MMD model counts only where there is no other, since one often lies beside a VRM as a motion's source.
    pub fn choose<T>(self, entries: impl Iterator<Item = T>, name: impl Fn(&T) -> &str) -> Option<T> {
        let rank = |entry: &T| MMD_EXTENSIONS.iter().position(|own| has_extension(name(entry), &[own]));
        entries
            .filter(|entry| self.matches_entry(name(entry)))
            .min_by_key(|entry| rank(entry).filter(|_| self == Self::Model))
    }

    pub(crate) fn matches_entry(self, entry: &str) -> bool {
        match self {
            Self::FaceMap => entry.eq_ignore_ascii_case("facemap.txt"),
            Self::BodyAdjust => entry.eq_ignore_ascii_case("body_adjust.txt"),
            _ => has_extension(entry, self.extensions()),
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Scene => "scene (.json)",
            Self::Model => "model (.vrm, .glb, .pmx, .pmd or .x)",
            Self::Motion => "motion (.vmd, .vrma, .bvh or .vpd)",
            Self::Audio => "music (.mp3, .ogg, .wav, .flac or .m4a)",
            Self::FaceMap => "facemap.txt",
            Self::BodyAdjust => "body_adjust.txt",
            Self::SourceModel => "source model (.pmx or .pmd)",
        }
    }
}

pub fn has_extension(name: &str, extensions: &[&str]) -> bool {
    name.rsplit_once('.').is_some_and(|(_, own)| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

/// Whether a name ends like a file of some kind.
pub fn has_known_extension(name: &str) -> bool {
    has_extension(name, &ANIMATED_MODEL_EXTENSIONS)
        || Kind::ALL.iter().any(|kind| has_extension(name, kind.extensions()))
}

/// What a file is for in a scene, which only its content tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Scene,
    Avatar,
    Stage,
    /// A model that is neither a humanoid nor large enough to stand on.
    Prop,
    Dance,
    /// A motion that is none of the others, most often one held pose.
    Pose,
    /// Lips, expressions, eyes or fingers, to be laid over a dance.
    Face,
    Camera,
    Light,
    Music,
    FaceMap,
    BodyAdjust,
    Readme,
}

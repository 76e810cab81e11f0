//! The kinds of asset, and how to tell them by name or by content.

pub const MMD_EXTENSIONS: [&str; 3] = ["pmx", "pmd", "x"];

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
            Self::Audio => &["mp3", "ogg", "wav"],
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

    fn matches_entry(self, entry: &str) -> bool {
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
            Self::Audio => "music (.mp3, .ogg or .wav)",
            Self::FaceMap => "facemap.txt",
            Self::BodyAdjust => "body_adjust.txt",
            Self::SourceModel => "source model (.pmx or .pmd)",
        }
    }
}

pub fn has_extension(name: &str, extensions: &[&str]) -> bool {
    name.rsplit_once('.').is_some_and(|(_, own)| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AudioFormat {
    Mp3,
    Vorbis,
    Wav,
}

impl AudioFormat {
    /// Detects the format by content alone: downloads often have no extension, and renamed files have the wrong one.
    pub fn of(bytes: &[u8]) -> Result<Self, String> {
        let unplayable =
            |what: &str| Err(format!("this is {what}, which Godot cannot play. Convert it to MP3, Ogg Vorbis or WAV"));
        let header_contains =
            |mark: &[u8]| bytes[..bytes.len().min(128)].windows(mark.len()).any(|window| window == mark);
        match bytes {
            [b'O', b'g', b'g', b'S', ..] if header_contains(b"\x01vorbis") => Ok(Self::Vorbis),
            [b'O', b'g', b'g', b'S', ..] => unplayable("an Ogg file without Vorbis (Opus, perhaps)"),
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'A', b'V', b'E', ..] => Ok(Self::Wav),
            [b'f', b'L', b'a', b'C', ..] => unplayable("FLAC"),
            [_, _, _, _, b'f', b't', b'y', b'p', ..] => unplayable("AAC or MP4"),
            [0xFF, second, ..] if second & 0xF6 == 0xF0 => unplayable("AAC"),
            [b'I', b'D', b'3', ..] => Ok(Self::Mp3),
            // Some encoders pad the start.
            _ => match &bytes[bytes.iter().take_while(|&&byte| byte == 0).count()..] {
                [0xFF, second, ..] if second & 0xE0 == 0xE0 => Ok(Self::Mp3),
                _ => Err("byte 0: this is not MP3, Ogg Vorbis or WAV music".into()),
            },
        }
    }
}

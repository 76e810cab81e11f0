//! The messages. Each is a version byte and then plain data, so nothing that arrives can become an object.

use glam::{Quat, Vec4};
use odori_motion::clip::Edit;
use odori_motion::playback::mix::TrackChange;
use odori_motion::playback::{ClockSnapshot, MotionFile, PlaybackRequest, SceneClock};
use odori_motion::pose::trackers::{Tracker, Trackers};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::layers::LayerSource;

const VERSION: u8 = 1;
const LONGEST_PATH: usize = 1500;
const MAX_LAYERS: usize = 64;
const FURTHEST_METRES: f32 = 1e4;

pub trait Message: Serialize + DeserializeOwned {
    const MAX_BYTES: usize;

    fn is_valid(&self) -> bool;

    fn is_reliable(&self) -> bool;

    fn encode(&self) -> Vec<u8> {
        postcard::to_extend(self, vec![VERSION]).unwrap_or_default()
    }

    fn can_be_sent(&self) -> bool {
        self.is_valid() && self.encode().len() <= Self::MAX_BYTES
    }

    fn decode(bytes: &[u8]) -> Result<Self, &'static str> {
        match bytes {
            _ if bytes.len() > Self::MAX_BYTES => Err("it is too large"),
            [VERSION, rest @ ..] => {
                let message: Self = postcard::from_bytes(rest).map_err(|_| "it is malformed")?;
                if message.is_valid() { Ok(message) } else { Err("it has a number or a name that is out of range") }
            }
            _ => Err("it is malformed, or from another version of Odori"),
        }
    }
}

/// A guest's messages. None carries a peer id, since the host knows the sender.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ToHost {
    /// A `visit` number that the host has not seen from this guest requests the session's whole state.
    Ping {
        visit: u32,
        sent: f64,
    },
    Loaded {
        serial: u32,
        error: i32,
    },
    Request(PlaybackRequest),
    Avatar(VisitorAvatar),
    Trackers(Sample),
    /// The guest leaves the session, and may stay connected.
    Goodbye,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ToGuest {
    /// Everything that the guest knew of the session is out of date.
    Welcome,
    Pong {
        sent: f64,
        received: f64,
        replied: f64,
        snapshot: ClockSnapshot,
    },
    Clock(ClockSnapshot),
    /// With no layers, the host has unloaded its scene.
    Scene {
        serial: u32,
        layers: Option<Vec<SharedLayer>>,
    },
    Mix {
        dancers: Vec<String>,
        changes: Vec<TrackChange>,
        motions: Vec<(i64, MotionName)>,
    },
    Control(bool),
    /// With no avatar, the peer has left.
    Visitor {
        peer: i32,
        avatar: Option<VisitorAvatar>,
    },
    Trackers {
        peer: i32,
        sample: Sample,
    },
    /// The layers of the scene that was last announced do not fit in a message.
    TooLarge,
    /// `Goodbye` says that the host has ended its session, and `Hello` that it has begun one. The connection stays
    /// open.
    Goodbye,
    Hello,
    /// New layers for the scene that was last announced, which goes on playing.
    Update(Vec<SharedLayer>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VisitorAvatar {
    /// Empty for an invisible peer.
    pub path: String,
    pub eye_height: f32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum SharedLayer {
    Path(String),
    Json(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum MotionName {
    /// The first motion that the dancer was given, which every peer has.
    Own,
    /// Files that are merged into one motion, in this order, each with whether it is mirrored. Every release reads this.
    Files(Vec<(String, bool)>),
    /// The same, for files with other edits.
    EditedFiles(Vec<MotionFile>),
}

impl MotionName {
    pub fn of_files(files: Vec<MotionFile>) -> Self {
        if files.iter().any(|(_, edit)| Edit { is_mirrored: false, ..*edit } != Edit::NONE) {
            return Self::EditedFiles(files);
        }
        Self::Files(files.into_iter().map(|(path, edit)| (path, edit.is_mirrored)).collect())
    }

    /// `None` for the dancer's own motion.
    pub fn files(&self) -> Option<Vec<MotionFile>> {
        let file =
            |(path, is_mirrored): &(String, bool)| (path.clone(), Edit { is_mirrored: *is_mirrored, ..Edit::NONE });
        match self {
            Self::Own => None,
            Self::Files(files) => Some(files.iter().map(file).collect()),
            Self::EditedFiles(files) => Some(files.clone()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    /// On its sender's clock.
    pub milliseconds: u32,
    head: Packed,
    hands: [Option<Packed>; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Packed([f32; 3], [i16; 4]);

impl VisitorAvatar {
    pub const EYE_HEIGHTS: std::ops::RangeInclusive<f32> = 0.3..=3.0;

    fn is_valid(&self) -> bool {
        is_name(&self.path) && Self::EYE_HEIGHTS.contains(&self.eye_height)
    }
}

impl Default for VisitorAvatar {
    fn default() -> Self {
        Self { path: String::new(), eye_height: 1.6 }
    }
}

impl SharedLayer {
    pub fn to_source(&self) -> Option<LayerSource> {
        match self {
            Self::Path(path) => is_name(path).then(|| LayerSource::Path(path.clone())),
            Self::Json(text) => serde_json::from_str(text).ok().map(LayerSource::Inline),
        }
    }
}

impl Sample {
    pub fn new(seconds: f64, trackers: &Trackers) -> Self {
        let pack = |tracker: Tracker| {
            Packed(tracker.position.into(), tracker.rotation.to_array().map(|part| (part * 8000.0).round() as i16))
        };
        Self {
            milliseconds: (seconds * 1000.0).round() as u64 as u32,
            head: pack(trackers.head),
            hands: trackers.hands.map(|hand| hand.map(pack)),
        }
    }

    pub fn trackers(&self) -> Trackers {
        let unpack = |Packed(position, rotation): Packed| Tracker {
            position: position.into(),
            rotation: Quat::from_vec4(Vec4::from(rotation.map(f32::from)).normalize_or(Vec4::W)),
        };
        Trackers { head: unpack(self.head), hands: self.hands.map(|hand| hand.map(unpack)) }
    }

    pub fn is_valid(&self) -> bool {
        self.hands
            .iter()
            .flatten()
            .chain([&self.head])
            .flat_map(|packed| packed.0)
            .all(|part| part.abs() <= FURTHEST_METRES)
    }
}

fn is_time(seconds: f64) -> bool {
    (0.0..=1e10).contains(&seconds)
}

/// A scene's time is negative during its count-in.
fn is_scene_time(seconds: f64) -> bool {
    is_time(seconds + SceneClock::MAX_COUNT_IN)
}

fn is_valid_snapshot(snapshot: &ClockSnapshot) -> bool {
    [snapshot.stamp, snapshot.length].into_iter().all(is_time)
        && is_scene_time(snapshot.time)
        && snapshot.speed.abs() <= ClockSnapshot::MAX_SPEED
}

fn is_name(text: &str) -> bool {
    text.len() <= LONGEST_PATH && !text.contains(char::is_control)
}

impl Message for ToHost {
    const MAX_BYTES: usize = 2048;

    fn is_valid(&self) -> bool {
        match self {
            Self::Ping { sent, .. } => is_time(*sent),
            Self::Request(PlaybackRequest::Seek(seconds)) => is_scene_time(*seconds),
            Self::Request(PlaybackRequest::Speed(speed)) => speed.abs() <= ClockSnapshot::MAX_SPEED,
            Self::Avatar(avatar) => avatar.is_valid(),
            Self::Trackers(sample) => sample.is_valid(),
            Self::Loaded { .. } | Self::Request(_) | Self::Goodbye => true,
        }
    }

    fn is_reliable(&self) -> bool {
        !matches!(self, Self::Ping { .. } | Self::Trackers(_))
    }
}

impl Message for ToGuest {
    /// WebSocket's default buffer holds 64 KB.
    const MAX_BYTES: usize = 60_000;

    fn is_valid(&self) -> bool {
        match self {
            Self::Pong { sent, received, replied, snapshot } => {
                [*sent, *received, *replied].into_iter().all(is_time) && is_valid_snapshot(snapshot)
            }
            Self::Clock(snapshot) => is_valid_snapshot(snapshot),
            Self::Scene { layers: Some(layers), .. } | Self::Update(layers) => {
                layers.len() <= MAX_LAYERS && layers.iter().all(|layer| layer.to_source().is_some())
            }
            Self::Scene { layers: None, .. } => true,
            Self::Mix { dancers, motions, .. } => {
                let are_valid = |files: Vec<MotionFile>| {
                    files.len() <= MAX_LAYERS && files.iter().all(|(path, edit)| is_name(path) && edit.is_valid())
                };
                dancers.len() <= 256 && motions.iter().filter_map(|(_, name)| name.files()).all(are_valid)
            }
            Self::Visitor { avatar, .. } => avatar.iter().all(VisitorAvatar::is_valid),
            Self::Trackers { sample, .. } => sample.is_valid(),
            Self::Welcome | Self::Control(_) | Self::TooLarge | Self::Goodbye | Self::Hello => true,
        }
    }

    fn is_reliable(&self) -> bool {
        !matches!(self, Self::Pong { .. } | Self::Clock(_) | Self::Trackers { .. })
    }
}

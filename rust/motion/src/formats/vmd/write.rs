//! Writes a clip as a VMD. It is the inverse of `records`.

use encoding_rs::SHIFT_JIS;
use glam::Vec3;

use super::records::{FLIP_Z, IK_NAME, NAME, PHYSICS_OFF};
use super::{SIGNATURE, SIGNATURE_FIELD};
use crate::clip::{BoneKey, CameraKey, Clip, Spelling};
use crate::problem::{Problem, listed};

const MODEL_NAME: usize = 20;
/// MMD loads a camera motion only if it names this model.
const CAMERA_MODEL: &str = "カメラ・照明";

/// The clip must start from MMD's stance. The warning lists the names that the format cannot hold.
pub fn write(clip: &Clip, path: &str) -> (Vec<u8>, Option<Problem>) {
    let clip = clip.with_mmd_face().on_whole_frames();
    let is_for_stage = clip.bones().is_empty() && clip.morphs.is_empty();
    let model = SHIFT_JIS.encode(if is_for_stage { CAMERA_MODEL } else { "Odori" }).0.into();
    let usual = Spelling { model, encoding: SHIFT_JIS, irregular: Vec::new() };
    let mut file =
        Writer { bytes: Vec::new(), spelling: clip.spelling.as_deref().cloned().unwrap_or(usual), altered: Vec::new() };

    file.field(&[SIGNATURE, b"0002"].concat(), SIGNATURE_FIELD);
    file.field(&file.spelling.model.clone(), MODEL_NAME);
    file.bones(&clip);
    file.count(clip.morphs.iter().map(|morph| morph.weights.keys().len()).sum());
    for morph in &clip.morphs {
        let name = file.encode(&morph.name, NAME);
        for &(frame, weight) in morph.weights.keys() {
            file.field(&name, NAME);
            file.frame(frame);
            file.floats(&[weight]);
        }
    }
    file.stage(&clip);
    file.properties(&clip);

    let message =
        format!("a VMD cannot hold these names in full, so they may match nothing: {}", listed(&file.altered));
    (file.bytes, (!file.altered.is_empty()).then(|| Problem::warning(path, message)))
}

struct Writer {
    bytes: Vec<u8>,
    /// An irregular name is taken out of it when it is used.
    spelling: Spelling,
    altered: Vec<String>,
}

impl Writer {
    fn bones(&mut self, clip: &Clip) {
        self.count(clip.bones().iter().map(|bone| bone.track.key_count()).sum());
        for bone in clip.bones() {
            let name = self.encode(&bone.name, NAME);
            for key in bone.track.keys() {
                let has_physics = clip.has_physics_at(&bone.name, key.frame);
                let [i, j, k, w] = key.rotation.to_array();
                self.field(&name, NAME);
                self.frame(key.frame);
                self.vector(key.offset);
                self.floats(&[-i, -j, k, w]);
                self.bytes.extend(curve_rows(&BoneKey { has_physics, ..key }));
            }
        }
    }

    fn stage(&mut self, clip: &Clip) {
        self.count(clip.camera.keys().len());
        for (frame, key) in clip.camera.keys() {
            self.camera(*frame, key);
        }
        self.count(clip.light.keys().len());
        for &(frame, key) in clip.light.keys() {
            self.frame(frame);
            self.floats(&key.color.to_array());
            self.vector(key.direction);
        }
        self.count(clip.shadow.keys().len());
        for &(frame, key) in clip.shadow.keys() {
            self.frame(frame);
            self.bytes.push(key.mode);
            self.floats(&[(10_000.0 - key.range) / 100_000.0]);
        }
    }

    fn camera(&mut self, frame: f32, key: &CameraKey) {
        self.frame(frame);
        self.floats(&[key.distance]);
        self.vector(key.target);
        self.vector(key.euler);
        self.bytes.extend(key.points.iter().flat_map(|&[x1, y1, x2, y2]| [x1, x2, y1, y2]));
        self.count(key.fov_degrees.round() as usize);
        self.bytes.push(key.orthographic.into());
    }

    /// One record holds the hide key and every IK switch, so each key of any of them makes one.
    fn properties(&mut self, clip: &Clip) {
        let tracks = clip.switches.iter().map(|switch| &switch.track).chain([&clip.visibility]);
        let mut frames: Vec<_> = tracks.flat_map(|track| track.keys()).map(|key| key.0).collect();
        frames.sort_by(f32::total_cmp);
        frames.dedup();
        let names: Vec<_> = clip.switches.iter().map(|switch| self.encode(&switch.name, IK_NAME)).collect();
        self.count(frames.len());
        for frame in frames {
            let states = clip.switches.iter().zip(&names);
            let states: Vec<_> = states.filter_map(|(switch, name)| Some((name, *switch.track.step(frame)?))).collect();
            self.frame(frame);
            self.bytes.push(clip.visibility.step(frame).is_none_or(|&is_shown| is_shown).into());
            self.count(states.len());
            for (name, is_on) in states {
                self.field(name, IK_NAME);
                self.bytes.push(is_on.into());
            }
        }
    }

    fn encode(&mut self, name: &str, size: usize) -> Vec<u8> {
        if let Some(index) = self.spelling.irregular.iter().position(|known| known.0 == name) {
            return self.spelling.irregular.remove(index).1;
        }
        let (bytes, _, has_errors) = self.spelling.encoding.encode(name);
        if has_errors || bytes.len() > size {
            self.altered.push(name.into());
        }
        bytes.into()
    }

    /// Cuts or pads the bytes to a size.
    fn field(&mut self, bytes: &[u8], size: usize) {
        self.bytes.extend(bytes.iter().copied().chain(std::iter::repeat(0)).take(size));
    }

    fn count(&mut self, count: usize) {
        self.bytes.extend((count as u32).to_le_bytes());
    }

    fn frame(&mut self, frame: f32) {
        self.count(frame as usize);
    }

    fn floats(&mut self, numbers: &[f32]) {
        self.bytes.extend(numbers.iter().flat_map(|number| number.to_le_bytes()));
    }

    fn vector(&mut self, vector: Vec3) {
        self.floats(&(vector * FLIP_Z).to_array());
    }
}

/// The first row has each control value for X, Y, Z and rotation in turn. Each later row drops one more byte of it.
fn curve_rows(key: &BoneKey) -> [u8; 64] {
    let value = |at: usize| if at < 16 { key.curves[at % 4][at / 4] } else { 0 };
    let mut rows = std::array::from_fn(|at| value(at % 16 + at / 16));
    if !key.has_physics {
        rows[2..4].copy_from_slice(&PHYSICS_OFF);
    } else if rows[2..4] == PHYSICS_OFF {
        rows[2..4].fill(0);
    }
    rows
}

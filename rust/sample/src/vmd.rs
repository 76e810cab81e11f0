//! Writes VMD files. Values are in MMD's own axes and units, exactly as they are stored.

use encoding_rs::{Encoding, SHIFT_JIS};

/// A Bézier curve's inner control points, `[x1, y1, x2, y2]`, each 0 to 127.
pub type Curve = [u8; 4];
pub const LINEAR: Curve = [20, 20, 107, 107];

#[derive(Clone, Debug)]
pub struct Vmd {
    pub model_name: String,
    pub encoding: &'static Encoding,
    /// Writes the header of the first VMD version, with its 10-byte model name.
    pub old_header: bool,
    pub bones: Vec<BoneKey>,
    /// The names and frames of the bone keys that switch their bone's physics off.
    pub physics_off: Vec<(String, u32)>,
    pub morphs: Vec<MorphKey>,
    pub cameras: Vec<CameraKey>,
    pub lights: Vec<LightKey>,
    pub shadows: Vec<ShadowKey>,
    pub properties: Vec<PropertyKey>,
}

#[derive(Clone, Debug)]
pub struct BoneKey {
    pub name: String,
    pub frame: u32,
    pub offset: [f32; 3],
    pub rotation: [f32; 4],
    /// The curves that lead into this key: X, Y, Z and rotation.
    pub curves: [Curve; 4],
}

#[derive(Clone, Debug)]
pub struct MorphKey {
    pub name: String,
    pub frame: u32,
    pub weight: f32,
}

#[derive(Clone, Debug)]
pub struct CameraKey {
    pub frame: u32,
    pub distance: f32,
    pub target: [f32; 3],
    pub euler: [f32; 3],
    /// X, Y, Z, rotation, distance and field of view.
    pub curves: [Curve; 6],
    pub fov_degrees: u32,
    pub orthographic: bool,
}

#[derive(Clone, Debug)]
pub struct LightKey {
    pub frame: u32,
    pub color: [f32; 3],
    pub direction: [f32; 3],
}

#[derive(Clone, Debug)]
pub struct ShadowKey {
    pub frame: u32,
    pub mode: u8,
    pub distance: f32,
}

#[derive(Clone, Debug)]
pub struct PropertyKey {
    pub frame: u32,
    pub visible: bool,
    pub ik_switches: Vec<(String, bool)>,
}

impl BoneKey {
    /// A key at rest, reached linearly.
    pub fn new(name: &str, frame: u32) -> Self {
        Self { name: name.into(), frame, offset: [0.0; 3], rotation: [0.0, 0.0, 0.0, 1.0], curves: [LINEAR; 4] }
    }

    /// Four rows of the same 16 bytes, each shifted one further left.
    fn curve_block(&self, physics_off: bool) -> [u8; 64] {
        let mut block: [u8; 64] = std::array::from_fn(|at| {
            let shifted = at % 16 + at / 16;
            if shifted < 16 { self.curves[shifted % 4][shifted / 4] } else { 0 }
        });
        // MMD keeps its physics switch over two of the first row's values.
        block[2..4].copy_from_slice(if physics_off { &[0x63, 0x0F] } else { &[0, 0] });
        block
    }
}

impl Default for Vmd {
    fn default() -> Self {
        Self {
            model_name: "Odori".into(),
            encoding: SHIFT_JIS,
            old_header: false,
            bones: Vec::new(),
            physics_off: Vec::new(),
            morphs: Vec::new(),
            cameras: Vec::new(),
            lights: Vec::new(),
            shadows: Vec::new(),
            properties: Vec::new(),
        }
    }
}

impl Vmd {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Writer { bytes: Vec::new(), encoding: self.encoding };
        let (version, name_width) = if self.old_header { ("file", 10) } else { ("0002", 20) };
        out.name(&format!("Vocaloid Motion Data {version}"), 30);
        out.name(&self.model_name, name_width);
        out.section(&self.bones, |out, key| {
            out.name(&key.name, 15);
            out.integer(key.frame);
            out.floats(&key.offset);
            out.floats(&key.rotation);
            let physics_off = self.physics_off.iter().any(|(name, frame)| *name == key.name && *frame == key.frame);
            out.bytes.extend(key.curve_block(physics_off));
        });
        out.section(&self.morphs, |out, key| {
            out.name(&key.name, 15);
            out.integer(key.frame);
            out.floats(&[key.weight]);
        });
        out.section(&self.cameras, |out, key| {
            out.integer(key.frame);
            out.floats(&[key.distance]);
            out.floats(&key.target);
            out.floats(&key.euler);
            out.bytes.extend(key.curves.iter().flat_map(|&[x1, y1, x2, y2]| [x1, x2, y1, y2]));
            out.integer(key.fov_degrees);
            out.bytes.push(key.orthographic.into());
        });
        out.section(&self.lights, |out, key| {
            out.integer(key.frame);
            out.floats(&key.color);
            out.floats(&key.direction);
        });
        out.section(&self.shadows, |out, key| {
            out.integer(key.frame);
            out.bytes.push(key.mode);
            out.floats(&[key.distance]);
        });
        out.section(&self.properties, |out, key| {
            out.integer(key.frame);
            out.bytes.push(key.visible.into());
            out.section(&key.ik_switches, |out, (name, on)| {
                out.name(name, 20);
                out.bytes.push((*on).into());
            });
        });
        out.bytes
    }
}

struct Writer {
    bytes: Vec<u8>,
    encoding: &'static Encoding,
}

impl Writer {
    fn section<T>(&mut self, records: &[T], write: impl Fn(&mut Self, &T)) {
        self.integer(records.len() as u32);
        for record in records {
            write(self, record);
        }
    }

    /// As MMD writes names: cut to the field even mid-character, else ended by a NUL and filler.
    fn name(&mut self, name: &str, width: usize) {
        let encoded = self.encoding.encode(name).0;
        self.bytes.extend(encoded.iter().copied().chain([0]).chain(std::iter::repeat(0xFD)).take(width));
    }

    fn integer(&mut self, value: u32) {
        self.bytes.extend(value.to_le_bytes());
    }

    fn floats(&mut self, values: &[f32]) {
        self.bytes.extend(values.iter().flat_map(|value| value.to_le_bytes()));
    }
}

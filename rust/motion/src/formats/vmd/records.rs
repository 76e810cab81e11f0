//! The byte layout of each kind of VMD key, and the change from MMD's left-handed axes.

use glam::{Quat, Vec3, Vec4};
use nom::bytes::complete::take;
use nom::multi::length_data;
use nom::number::complete::{le_f32, le_u8, le_u32};
use nom::{IResult, Parser};

use crate::clip::{BoneKey, CameraKey, Curve, LightKey, ShadowKey};

pub const NAME: usize = 15;
pub const IK_NAME: usize = 20;
const SWITCH: usize = IK_NAME + 1;
/// The largest number accepted: far beyond any stage, and far from overflowing when squared.
const LARGEST: f32 = 1e6;
pub const PHYSICS_OFF: [u8; 2] = [0x63, 0x0F];
pub const FLIP_Z: Vec3 = Vec3::new(1.0, 1.0, -1.0);

pub type Parsed<'a, T> = IResult<&'a [u8], Record<T>, ()>;
/// A name's whole field, with its NUL and filler.
pub type RawName<'a> = &'a [u8];

pub struct Record<T> {
    pub frame: u32,
    /// `None` if one of its numbers is not usable.
    pub value: Option<T>,
    /// Whether it looks like a key that MMD wrote, rather than like other data.
    pub is_typical: bool,
    /// The fewest bytes that a key of its kind takes.
    pub min_size: usize,
}

impl<T> Record<T> {
    fn new(frame: u32, numbers: &[f32], min_size: usize, value: T) -> Self {
        let is_valid = numbers.iter().all(|number| number.abs() <= LARGEST);
        Self { frame, value: is_valid.then_some(value), is_typical: is_valid, min_size }
    }
}

pub struct Property<'a> {
    pub visible: bool,
    switches: &'a [u8],
}

impl<'a> Property<'a> {
    pub fn switches(&self) -> impl Iterator<Item = (RawName<'a>, bool)> {
        self.switches.chunks_exact(SWITCH).map(|switch| (&switch[..IK_NAME], switch[IK_NAME] != 0))
    }
}

#[inline]
fn floats<const N: usize>(input: &[u8]) -> IResult<&[u8], [f32; N], ()> {
    let (rest, bytes) = take(4 * N).parse(input)?;
    let words = bytes.as_chunks().0;
    Ok((rest, std::array::from_fn(|index| f32::from_le_bytes(words[index]))))
}

#[inline]
pub fn bone(input: &[u8]) -> Parsed<'_, (RawName<'_>, BoneKey)> {
    let (rest, (name, frame, numbers, curves)) = (take(NAME), le_u32, floats::<7>, take(64usize)).parse(input)?;
    let [x, y, z, i, j, k, w] = numbers;
    let rotation = Vec4::new(-i, -j, k, w);
    let key = BoneKey {
        frame: frame as f32,
        offset: Vec3::new(x, y, -z),
        rotation: Quat::from_vec4(if rotation.length_squared() < 1e-12 { Vec4::W } else { rotation.normalize() }),
        // Each channel is read from its own row, since MMD overwrites two values of the first row with a physics flag.
        curves: [0, 16, 32, 48].map(|row| [0, 4, 8, 12].map(|column| curves[row + column])),
        has_physics: curves[2..4] != PHYSICS_OFF,
    };
    let mut record = Record::new(frame, &numbers, input.len() - rest.len(), (name, key));
    record.is_typical &= name[0] != 0 && (rotation == Vec4::ZERO || (rotation.length_squared() - 1.0).abs() < 0.1);
    Ok((rest, record))
}

pub fn morph(input: &[u8]) -> Parsed<'_, (RawName<'_>, f32)> {
    let (rest, (name, frame, weight)) = (take(NAME), le_u32, le_f32).parse(input)?;
    let mut record = Record::new(frame, &[weight], input.len() - rest.len(), (name, weight));
    record.is_typical &= name[0] >= b' ';
    Ok((rest, record))
}

pub fn camera(input: &[u8]) -> Parsed<'_, CameraKey> {
    let (rest, (frame, numbers, curves, fov, flat)) =
        (le_u32, floats::<7>, take(24usize), le_u32, le_u8).parse(input)?;
    let points = std::array::from_fn(|channel| [0, 2, 1, 3].map(|value| curves[4 * channel + value]));
    let key = CameraKey {
        distance: numbers[0],
        target: Vec3::from_slice(&numbers[1..]) * FLIP_Z,
        euler: Vec3::from_slice(&numbers[4..]) * FLIP_Z,
        fov_degrees: fov as f32,
        orthographic: flat != 0,
        curves: points.map(Curve::new),
        points,
    };
    Ok((rest, Record::new(frame, &numbers, input.len() - rest.len(), key)))
}

pub fn light(input: &[u8]) -> Parsed<'_, LightKey> {
    let (rest, (frame, numbers)) = (le_u32, floats::<6>).parse(input)?;
    let key = LightKey { color: Vec3::from_slice(&numbers), direction: Vec3::from_slice(&numbers[3..]) * FLIP_Z };
    Ok((rest, Record::new(frame, &numbers, input.len() - rest.len(), key)))
}

pub fn shadow(input: &[u8]) -> Parsed<'_, ShadowKey> {
    let (rest, (frame, mode, stored)) = (le_u32, le_u8, le_f32).parse(input)?;
    let key = ShadowKey { mode, range: 10_000.0 - 100_000.0 * stored };
    Ok((rest, Record::new(frame, &[stored], input.len() - rest.len(), key)))
}

pub fn property(input: &[u8]) -> Parsed<'_, Property<'_>> {
    let switches = length_data(le_u32.map(|count| (count as usize).saturating_mul(SWITCH)));
    let (rest, (frame, visible, switches)) = (le_u32, le_u8, switches).parse(input)?;
    let min_size = input.len() - rest.len() - switches.len();
    Ok((rest, Record::new(frame, &[], min_size, Property { visible: visible != 0, switches })))
}

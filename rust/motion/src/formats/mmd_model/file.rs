//! Reads the values that PMX and PMD share, and remembers where in the file anything was wrong.

use encoding_rs::Encoding;
use glam::{EulerRot, Quat, Vec2, Vec3, Vec4};
use nom::Parser;
use nom::bytes::complete::take;
use nom::number::complete::{le_f32, le_u8, le_u16, le_u32};

use super::{BodyForm, BodyJoint, BodyMode, RigidBody};
use crate::problem::Severity;

/// Far beyond any stage, and far from overflowing when squared.
const LARGEST: f32 = 1e6;
const FLIP_Z: Vec3 = Vec3::new(1.0, 1.0, -1.0);

/// Stands for a missing reference where one is required, until `mend` removes its holder.
pub const NOTHING: usize = usize::MAX;

pub type Read<T> = Result<T, String>;

/// What an index can refer to.
#[derive(Clone, Copy)]
pub enum Target {
    Vertex,
    Texture,
    Material,
    Bone,
    Morph,
    Body,
}

pub struct File<'a> {
    length: usize,
    rest: &'a [u8],
    /// The name of the section that is being read.
    section: &'static str,
    /// For each `Target`, the largest index so far and its offset.
    largest: [Option<(usize, usize)>; 6],
    pub bone_offsets: Vec<usize>,
    /// Each kind of fault, with its first offset and its count.
    faults: Vec<(Severity, usize, String, usize)>,
}

impl<'a> File<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let (length, largest) = (bytes.len(), [None; 6]);
        Self { length, rest: bytes, section: "header", largest, bone_offsets: Vec::new(), faults: Vec::new() }
    }

    pub fn offset(&self) -> usize {
        self.length - self.rest.len()
    }

    pub fn is_at_end(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn damaged(&self, offset: usize) -> String {
        format!("byte {offset}: the file is cut short or damaged in its {}", self.section)
    }

    /// Records a fault that has been mended. The same words are reported only once.
    pub fn warn(&mut self, offset: usize, message: impl AsRef<str>) {
        match self.faults.iter_mut().find(|fault| fault.2 == message.as_ref()) {
            Some(fault) => fault.3 += 1,
            None => self.faults.push((Severity::Warning, offset, message.as_ref().into(), 1)),
        }
    }

    /// Warns if anything refers beyond the `count` items that there are.
    pub fn check_references(&mut self, target: Target, noun: &str, count: usize) {
        if let Some((index, offset)) = self.largest[target as usize].filter(|largest| largest.0 >= count) {
            self.warn(
                offset,
                format!("it refers to {noun} {index}, and has only {count}. Such references are ignored"),
            );
        }
    }

    pub fn into_problems(self) -> Vec<(Severity, String)> {
        let problem = |(severity, offset, message, count)| match count {
            1 => (severity, format!("byte {offset}: {message}")),
            _ => (severity, format!("byte {offset}: {message} ({count} times)")),
        };
        self.faults.into_iter().map(problem).collect()
    }

    fn read<T>(&mut self, mut parser: impl Parser<&'a [u8], Output = T, Error = ()>) -> Read<T> {
        let (rest, value) = parser.parse(self.rest).map_err(|_| self.damaged(self.offset()))?;
        self.rest = rest;
        Ok(value)
    }

    /// Starts a section, whose name the next error will have.
    pub fn enter(&mut self, section: &'static str) {
        self.section = section;
    }

    /// Reads a count of `width` bytes, and refuses one that the rest of the file cannot hold at `item_size` bytes each.
    pub fn count(&mut self, width: usize, item_size: usize) -> Read<usize> {
        let (offset, count) = (self.offset(), self.unsigned(width)?);
        if count.saturating_mul(item_size) > self.rest.len() {
            return Err(format!("{}: it announces {count}, and has no room for them", self.damaged(offset)));
        }
        Ok(count)
    }

    /// Reads a count, and then that many items of at least `item_size` bytes.
    pub fn list<T>(
        &mut self,
        width: usize,
        item_size: usize,
        mut item: impl FnMut(&mut Self) -> Read<T>,
    ) -> Read<Vec<T>> {
        (0..self.count(width, item_size)?).map(|_| item(self)).collect()
    }

    pub fn bytes(&mut self, count: usize) -> Read<&'a [u8]> {
        self.read(take(count))
    }

    pub fn byte(&mut self) -> Read<u8> {
        self.read(le_u8)
    }

    /// `width` is 1, 2 or 4 bytes.
    pub fn unsigned(&mut self, width: usize) -> Read<usize> {
        match width {
            1 => self.read(le_u8.map(usize::from)),
            2 => self.read(le_u16.map(usize::from)),
            _ => self.read(le_u32.map(|value| value as usize)),
        }
    }

    /// Reads an index. All bits set mean none, except in the narrow indices of vertices, which have no such value.
    pub fn index(&mut self, target: Target, width: usize) -> Read<Option<usize>> {
        let (offset, index) = (self.offset(), self.unsigned(width)?);
        if width == 4 || !matches!(target, Target::Vertex) {
            match (u32::MAX as usize >> (32 - 8 * width)) - index {
                0 => return Ok(None),
                // An editor leaves −2 where it has deleted what was meant.
                1 => return Ok(Some(NOTHING)),
                _ => {}
            }
        }
        let largest = &mut self.largest[target as usize];
        if largest.is_none_or(|largest| index > largest.0) {
            *largest = Some((index, offset));
        }
        Ok(Some(index))
    }

    /// Reads a text in a field of fixed size, which a NUL may end early.
    pub fn text(&mut self, size: usize, encoding: &'static Encoding) -> Read<String> {
        let text = encoding.decode_without_bom_handling(self.bytes(size)?).0;
        Ok(text.split('\0').next().unwrap_or_default().trim_end_matches(char::REPLACEMENT_CHARACTER).into())
    }

    /// Always finite. Huge values are common in physics, where they mean "immovable", so they are capped silently.
    pub fn number(&mut self) -> Read<f32> {
        let (offset, number) = (self.offset(), self.read(le_f32)?);
        if number.is_nan() {
            self.warn(offset, format!("a value in its {} is not a number, and is taken as 0", self.section));
            return Ok(0.0);
        }
        Ok(number.clamp(-LARGEST, LARGEST))
    }

    pub fn vec2(&mut self) -> Read<Vec2> {
        Ok(Vec2::new(self.number()?, self.number()?))
    }

    pub fn vec3(&mut self) -> Read<Vec3> {
        Ok(self.vec2()?.extend(self.number()?))
    }

    pub fn vec4(&mut self) -> Read<Vec4> {
        Ok(self.vec3()?.extend(self.number()?))
    }

    /// A position or a direction, in the dancer's axes.
    pub fn point(&mut self) -> Read<Vec3> {
        Ok(self.vec3()? * FLIP_Z)
    }

    fn euler(&mut self) -> Read<Quat> {
        let angles = self.vec3()?;
        Ok(Quat::from_euler(EulerRot::YXZ, angles.y, angles.x, angles.z))
    }

    /// A rigid body, after its names.
    pub fn body(&mut self, bone_width: usize) -> Read<RigidBody> {
        Ok(RigidBody {
            bone: self.index(Target::Bone, bone_width)?,
            group: self.byte()?.min(15),
            mask: self.read(le_u16)?,
            shape: self.choice([BodyForm::Sphere, BodyForm::Box, BodyForm::Capsule])?,
            size: self.vec3()?,
            position: self.vec3()?,
            rotation: self.euler()?,
            mass: self.number()?,
            linear_damping: self.number()?,
            angular_damping: self.number()?,
            restitution: self.number()?,
            friction: self.number()?,
            mode: self.choice([BodyMode::FollowsBone, BodyMode::MovesBone, BodyMode::TurnsBone])?,
        })
    }

    /// A joint, after its names and its kind.
    pub fn joint(&mut self, body_width: usize) -> Read<BodyJoint> {
        let bodies = [self.index(Target::Body, body_width)?, self.index(Target::Body, body_width)?];
        Ok(BodyJoint {
            bodies: bodies.map(|body| body.unwrap_or(NOTHING)),
            position: self.vec3()?,
            rotation: self.euler()?,
            linear_limits: [self.vec3()?, self.vec3()?],
            angular_limits: [self.vec3()?, self.vec3()?],
            linear_stiffness: self.vec3()?,
            angular_stiffness: self.vec3()?,
        })
    }

    fn choice<T: Copy>(&mut self, choices: [T; 3]) -> Read<T> {
        let offset = self.offset();
        choices.get(usize::from(self.byte()?)).copied().ok_or_else(|| self.damaged(offset))
    }
}

//! The layout of a PMX 2.0 or 2.1, as far as its bones.

use encoding_rs::{Encoding, UTF_8, UTF_16LE};
use glam::Vec3;
use nom::Parser;
use nom::bytes::complete::take;
use nom::combinator::{cond, fail};
use nom::multi::length_data;
use nom::number::complete::{le_f32, le_u8, le_u16, le_u32};

use super::{File, MmdModel, ModelBone, Parsed, position};

// A bone's flags.
const TAIL_IS_BONE: u16 = 0x1;
const IS_IK: u16 = 0x20;
const APPENDS: u16 = 0x300;
const HAS_FIXED_AXIS: u16 = 0x400;
const HAS_LOCAL_AXES: u16 = 0x800;
const HAS_EXTERNAL_PARENT: u16 = 0x2000;

/// What the header says about the records. The indices are given by their size in bytes.
#[derive(Clone, Copy)]
struct Layout {
    encoding: &'static Encoding,
    extra_uvs: usize,
    vertex_index: usize,
    texture_index: usize,
    bone_index: usize,
}

pub fn read(mut file: File) -> Result<MmdModel, String> {
    file.read("header", take(8usize))?;
    let layout = file.read("header", length_data(le_u8).map_opt(Layout::new))?;
    file.read("names and comments", (text, text, text, text))?;
    let vertices = file.list("vertices", le_u32, |input| layout.vertex(input))?;
    file.list("faces", le_u32, |input| skip(layout.vertex_index, input))?;
    file.list("textures", le_u32, |input| text.map(drop).parse(input))?;
    file.list("materials", le_u32, |input| layout.material(input))?;
    Ok(MmdModel { vertices, bones: file.list("bones", le_u32, |input| layout.bone(input))? })
}

fn text(input: &[u8]) -> Parsed<'_, &[u8]> {
    length_data(le_u32).parse(input)
}

fn skip(bytes: usize, input: &[u8]) -> Parsed<'_, ()> {
    take(bytes).map(drop).parse(input)
}

impl Layout {
    fn new(globals: &[u8]) -> Option<Self> {
        let &[encoding @ 0..=1, extra_uvs @ 0..=4, vertex, texture, _material, bone, ..] = globals else { return None };
        let size = |bytes: u8| matches!(bytes, 1 | 2 | 4).then_some(usize::from(bytes));
        Some(Self {
            encoding: if encoding == 0 { UTF_16LE } else { UTF_8 },
            extra_uvs: extra_uvs.into(),
            vertex_index: size(vertex)?,
            texture_index: size(texture)?,
            bone_index: size(bone)?,
        })
    }

    fn vertex(self, input: &[u8]) -> Parsed<'_, (usize, Vec3)> {
        let normal_and_uvs = take(20 + 16 * self.extra_uvs);
        let (rest, (position, _, kind)) = (position, normal_and_uvs, le_u8).parse(input)?;
        let (rest, (bones, weights)) = match kind {
            0 => take(self.bone_index).map(|bones| (bones, [1.0, 0.0, 0.0, 0.0])).parse(rest)?,
            // The second kind is SDEF, which has three more vectors.
            1 | 3 => (take(2 * self.bone_index), le_f32, cond(kind == 3, take(36usize)))
                .map(|(bones, first, _)| (bones, [first, 1.0 - first, 0.0, 0.0]))
                .parse(rest)?,
            2 | 4 => (take(4 * self.bone_index), (le_f32, le_f32, le_f32, le_f32).map(<[f32; 4]>::from)).parse(rest)?,
            _ => return fail().parse(rest),
        };
        let heaviest = bones.chunks(self.bone_index).zip(weights).max_by(|a, b| a.1.total_cmp(&b.1));
        let bytes = heaviest.map_or(&[][..], |(bytes, _)| bytes);
        let bone = bytes.iter().rev().fold(0, |index, &byte| index << 8 | usize::from(byte));
        let (rest, _edge) = le_f32(rest)?;
        Ok((rest, (bone, position)))
    }

    fn material(self, input: &[u8]) -> Parsed<'_, ()> {
        let colours_flags_and_edge = take(65usize);
        let textures_and_sphere_mode = take(2 * self.texture_index + 1);
        let (rest, (.., has_shared_toon)) =
            (text, text, colours_flags_and_edge, textures_and_sphere_mode, le_u8).parse(input)?;
        let toon = take(if has_shared_toon == 0 { self.texture_index } else { 1 });
        (toon, text, le_u32).map(drop).parse(rest)
    }

    fn bone(self, input: &[u8]) -> Parsed<'_, ModelBone> {
        let parent_and_layer = take(self.bone_index + 4);
        let (rest, (name, _, position, _, flags)) = (text, text, position, parent_and_layer, le_u16).parse(input)?;
        let optional =
            [(APPENDS, self.bone_index + 4), (HAS_FIXED_AXIS, 12), (HAS_LOCAL_AXES, 24), (HAS_EXTERNAL_PARENT, 4)];
        let tail = if flags & TAIL_IS_BONE != 0 { self.bone_index } else { 12 };
        let extras: usize = optional.into_iter().filter(|(flag, _)| flags & flag != 0).map(|(_, bytes)| bytes).sum();
        let (rest, ()) = skip(tail + extras, rest)?;
        let (rest, _) = cond(flags & IS_IK != 0, |input| self.ik(input)).parse(rest)?;
        Ok((rest, ModelBone { name: self.encoding.decode(name).0.into_owned(), position }))
    }

    fn ik(self, input: &[u8]) -> Parsed<'_, ()> {
        let target_rounds_and_step = take(self.bone_index + 8);
        let (mut rest, (_, link_count)) = (target_rounds_and_step, le_u32).parse(input)?;
        for _ in 0..link_count {
            let (after, (_, has_limits)) = (take(self.bone_index), le_u8).parse(rest)?;
            (rest, ()) = skip(if has_limits == 0 { 0 } else { 24 }, after)?;
        }
        Ok((rest, ()))
    }
}

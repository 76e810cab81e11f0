//! The layout of a PMD, as far as its bones.

use encoding_rs::SHIFT_JIS;
use glam::Vec3;
use nom::Parser;
use nom::bytes::complete::take;
use nom::number::complete::{le_u8, le_u16, le_u32};

use super::{File, MmdModel, ModelBone, Parsed, position};

/// The signature, the version, the name and the comment.
const HEADER: usize = 3 + 4 + 20 + 256;
const MATERIAL: usize = 70;

pub fn read(mut file: File) -> Result<MmdModel, String> {
    file.read("header", take(HEADER))?;
    let vertices = file.list("vertices", le_u32, vertex)?;
    file.list("faces", le_u32, |input| le_u16.map(drop).parse(input))?;
    file.list("materials", le_u32, |input| take(MATERIAL).map(drop).parse(input))?;
    Ok(MmdModel { vertices, bones: file.list("bones", le_u16.map(u32::from), bone)? })
}

fn vertex(input: &[u8]) -> Parsed<'_, (usize, Vec3)> {
    let normal_and_uv = take(20usize);
    let (rest, (position, _, first, second, percent, _edge)) =
        (position, normal_and_uv, le_u16, le_u16, le_u8, le_u8).parse(input)?;
    Ok((rest, (usize::from(if percent >= 50 { first } else { second }), position)))
}

fn bone(input: &[u8]) -> Parsed<'_, ModelBone> {
    let links_and_kind = take(7usize);
    let (rest, (name, _, position)) = (take(20usize), links_and_kind, position).parse(input)?;
    let name = name.split(|&byte| byte == 0).next().unwrap_or_default();
    Ok((rest, ModelBone { name: SHIFT_JIS.decode(name).0.into_owned(), position }))
}

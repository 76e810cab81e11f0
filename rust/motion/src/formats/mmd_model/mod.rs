//! Reads the bones and the skin of a PMX or PMD model, which is enough to know its proportions.

mod pmd;
mod pmx;

use glam::Vec3;
use nom::number::complete::le_f32;
use nom::{IResult, Parser};

/// Positions are in MMD units and the dancer's axes.
#[derive(Debug, Default)]
pub struct MmdModel {
    pub bones: Vec<ModelBone>,
    /// Each vertex with the bone that moves it most, which may be out of range.
    pub vertices: Vec<(usize, Vec3)>,
}

#[derive(Debug)]
pub struct ModelBone {
    pub name: String,
    pub position: Vec3,
}

type Parsed<'a, T> = IResult<&'a [u8], T, ()>;

pub fn read(bytes: &[u8]) -> Result<MmdModel, String> {
    let file = File { length: bytes.len(), rest: bytes };
    match bytes {
        [b'P', b'M', b'X', ..] => pmx::read(file),
        [b'P', b'm', b'd', ..] => pmd::read(file),
        _ => Err("byte 0: this is not a PMX or PMD model".into()),
    }
}

/// Runs parsers one after another, and says where one has failed.
struct File<'a> {
    length: usize,
    rest: &'a [u8],
}

impl<'a> File<'a> {
    fn read<T>(&mut self, what: &str, mut parser: impl Parser<&'a [u8], Output = T, Error = ()>) -> Result<T, String> {
        let damaged =
            |_| format!("byte {}: the file is cut short or damaged in its {what}", self.length - self.rest.len());
        let (rest, value) = parser.parse(self.rest).map_err(damaged)?;
        self.rest = rest;
        Ok(value)
    }

    /// A false count runs into the end of the file, having allocated no more than the file holds.
    fn list<T>(
        &mut self,
        what: &str,
        count: impl Parser<&'a [u8], Output = u32, Error = ()>,
        item: impl Fn(&'a [u8]) -> Parsed<'a, T>,
    ) -> Result<Vec<T>, String> {
        let mut items = Vec::new();
        for _ in 0..self.read(what, count)? {
            items.push(self.read(what, &item)?);
        }
        Ok(items)
    }
}

fn position(input: &[u8]) -> Parsed<'_, Vec3> {
    (le_f32, le_f32, le_f32).map(|(x, y, z)| Vec3::new(x, y, -z)).parse(input)
}

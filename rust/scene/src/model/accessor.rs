//! Reads a glTF accessor's values as floats.

use glam::Vec4;
use serde_json::Value;

use super::container::Gltf;
use super::index;

pub struct Accessor<'a> {
    pub count: usize,
    /// The numbers in each value, from 1 to 4.
    pub width: usize,
    /// `None` for an accessor that is all zeros, apart from its sparse values.
    dense: Option<List<'a>>,
    /// How many values are replaced, their indices, and their replacements.
    sparse: Option<(usize, List<'a>, List<'a>)>,
    /// What each number is divided by.
    range: f32,
}

#[derive(Clone, Copy)]
struct List<'a> {
    bytes: &'a [u8],
    component: Component,
    stride: usize,
}

#[derive(Clone, Copy)]
enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl<'a> Accessor<'a> {
    /// `None` if there is no such accessor, if its data is incomplete, or if it holds matrices.
    pub fn new(gltf: &'a Gltf, number: &Value) -> Option<Self> {
        let given = &gltf.json["accessors"][index(number)?];
        let width = 1 + ["SCALAR", "VEC2", "VEC3", "VEC4"].iter().position(|name| given["type"] == *name)?;
        let (count, component) = (index(&given["count"])?, Component::of(given)?);
        let dense = match given.get("bufferView") {
            Some(_) => Some(List::new(gltf, given, component, width, count)?),
            None => None,
        };
        let sparse = match index(&given["sparse"]["count"]).filter(|&count| count > 0) {
            Some(count) => {
                let (indices, values) = (&given["sparse"]["indices"], &given["sparse"]["values"]);
                let indices = List::new(gltf, indices, Component::of(indices)?, 1, count)?;
                Some((count, indices, List::new(gltf, values, component, width, count)?))
            }
            None => None,
        };
        let range = if given["normalized"] == true { component.range() } else { 1.0 };
        Some(Self { count, width, dense, sparse, range })
    }

    /// Takes whole numbers for fractions of their range, whatever the file says.
    pub fn normalized(self) -> Self {
        Self { range: self.dense.map_or(self.range, |dense| dense.component.range()), ..self }
    }

    pub fn has_data(&self) -> bool {
        self.dense.is_some()
    }

    /// The values at these indices, which must ascend. Lanes beyond the width are zero.
    pub fn gather(&self, wanted: &[usize]) -> Option<Vec<Vec4>> {
        if wanted.last().is_some_and(|&last| last >= self.count) {
            return None;
        }
        let mut values = match self.dense {
            Some(dense) => wanted.iter().map(|&item| dense.value(item, self.width) / self.range).collect(),
            None => vec![Vec4::ZERO; wanted.len()],
        };
        if let Some((count, indices, replacements)) = self.sparse {
            for item in 0..count {
                if let Ok(at) = wanted.binary_search(&indices.whole_number(item)) {
                    values[at] = replacements.value(item, self.width) / self.range;
                }
            }
        }
        Some(values)
    }

    /// Every value of a plain list of indices.
    pub fn indices(&self) -> Option<Vec<usize>> {
        let dense = self.dense.filter(|_| self.width == 1 && self.sparse.is_none())?;
        Some((0..self.count).map(|item| dense.whole_number(item)).collect())
    }
}

impl<'a> List<'a> {
    /// `None` unless the buffer view holds `count` values.
    fn new(gltf: &'a Gltf, given: &Value, component: Component, width: usize, count: usize) -> Option<Self> {
        let (view, size) = (index(&given["bufferView"])?, width * component.size());
        let stride = index(&gltf.json["bufferViews"][view]["byteStride"]).unwrap_or(0).max(size);
        let bytes = gltf.view(view)?.get(index(&given["byteOffset"]).unwrap_or(0)..)?;
        let end = count.checked_sub(1).map_or(Some(0), |last| last.checked_mul(stride)?.checked_add(size))?;
        Some(Self { bytes: bytes.get(..end)?, component, stride })
    }

    fn value(&self, item: usize, width: usize) -> Vec4 {
        let mut value = [0.0; 4];
        for (lane, number) in value.iter_mut().enumerate().take(width) {
            *number = self.component.read(&self.bytes[item * self.stride + lane * self.component.size()..]) as f32;
        }
        value.into()
    }

    fn whole_number(&self, item: usize) -> usize {
        self.component.read(&self.bytes[item * self.stride..]) as usize
    }
}

impl Component {
    fn of(given: &Value) -> Option<Self> {
        match index(&given["componentType"])? {
            5120 => Some(Self::I8),
            5121 => Some(Self::U8),
            5122 => Some(Self::I16),
            5123 => Some(Self::U16),
            5125 => Some(Self::U32),
            5126 => Some(Self::F32),
            _ => None,
        }
    }

    fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    fn range(self) -> f32 {
        match self {
            Self::I8 => i8::MAX.into(),
            Self::U8 => u8::MAX.into(),
            Self::I16 => i16::MAX.into(),
            Self::U16 => u16::MAX.into(),
            Self::U32 | Self::F32 => 1.0,
        }
    }

    fn read(self, bytes: &[u8]) -> f64 {
        match self {
            Self::I8 => (bytes[0] as i8).into(),
            Self::U8 => bytes[0].into(),
            Self::I16 => i16::from_le_bytes([bytes[0], bytes[1]]).into(),
            Self::U16 => u16::from_le_bytes([bytes[0], bytes[1]]).into(),
            Self::U32 => u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into(),
            Self::F32 => f32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into(),
        }
    }
}

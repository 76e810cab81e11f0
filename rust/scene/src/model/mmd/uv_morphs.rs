//! UV morphs, as a table that the shader reads. Blend shapes carry no UVs, and a mesh is shared by a model's copies.

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec2;
use odori_motion::formats::mmd_model::{MmdModel, Offsets};
use odori_motion::problem::Severity;
use serde::{Deserialize, Serialize};

/// As many weights as the shader has.
const MAX_PER_MATERIAL: usize = 32;
pub const UV_MORPH_TABLE_WIDTH: usize = 1024;

/// The UV morphs that move one material's vertices.
#[derive(Default, Serialize, Deserialize)]
pub struct UvMorphs {
    /// The morph that each of the shader's weights belongs to.
    pub morphs: Vec<usize>,
    /// Each entry is an offset, the number of its weight, and 1 if the same vertex has another entry. The first is unused.
    pub table: Vec<[f32; 4]>,
    /// Each moved vertex's first entry.
    pub starts: BTreeMap<u32, usize>,
}

pub fn by_material(model: &MmdModel, problems: &mut Vec<(Severity, String)>) -> Vec<UvMorphs> {
    let mut by_vertex = BTreeMap::<u32, BTreeMap<usize, Vec2>>::new();
    for (number, morph) in model.morphs.iter().enumerate() {
        let Offsets::Uv(offsets) = &morph.offsets else { continue };
        for &(vertex, offset) in offsets.iter().filter(|offset| offset.1 != Vec2::ZERO) {
            *by_vertex.entry(vertex as u32).or_default().entry(number).or_default() += offset;
        }
    }

    let mut all = Vec::new();
    for material in &model.materials {
        let corners = material.triangles.as_flattened().iter();
        let moved: BTreeMap<_, _> = corners.filter_map(|vertex| by_vertex.get_key_value(vertex)).collect();
        let morphs: BTreeSet<_> = moved.values().flat_map(|offsets| offsets.keys().copied()).collect();
        if morphs.len() > MAX_PER_MATERIAL {
            let message = format!("only the first {MAX_PER_MATERIAL} UV morphs of the material {} play", material.name);
            problems.push((Severity::Warning, message));
        }
        let mut own = UvMorphs { morphs: morphs.into_iter().take(MAX_PER_MATERIAL).collect(), ..UvMorphs::default() };
        for (&vertex, offsets) in moved {
            let entry = |(slot, morph)| offsets.get(morph).map(|offset: &Vec2| [offset.x, offset.y, slot as f32, 1.0]);
            let mut entries: Vec<_> = own.morphs.iter().enumerate().filter_map(entry).collect();
            let Some(last) = entries.last_mut() else { continue };
            last[3] = 0.0;
            own.table.resize(own.table.len().max(1), [0.0; 4]);
            own.starts.insert(vertex, own.table.len());
            own.table.append(&mut entries);
        }
        own.table.resize(own.table.len().next_multiple_of(UV_MORPH_TABLE_WIDTH), [0.0; 4]);
        all.push(own);
    }
    all
}

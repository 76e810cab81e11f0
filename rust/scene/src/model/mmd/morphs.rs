//! Turns each of an MMD model's morphs into an expression. The properties are the uniforms of MMD's shader.

use std::collections::HashMap;

use glam::Vec4;
use odori_motion::avatar::{AvatarDescription, Expression, MaterialValue, ValueKind};
use odori_motion::formats::mmd_model::{BoneOffset, MaterialOffset, MmdModel, Offsets};

use super::{MmdMaterial, MmdMesh};

/// Groups and morphs of every material multiply a few bytes of a file. Real models have a few thousand effects.
const MAX_EFFECTS: usize = 2_000_000;
const TINTED: [&str; 3] = ["texture", "sphere", "toon"];

pub fn add_expressions(
    model: &MmdModel,
    meshes: &[MmdMesh],
    materials: &[MmdMaterial],
    description: &mut AvatarDescription,
) -> Result<(), String> {
    let mut shapes = vec![Vec::new(); model.morphs.len()];
    for (index, shape) in meshes.iter().flat_map(|mesh| &mesh.shapes).enumerate() {
        shapes[shape.morph].push(index);
    }
    let mut builder = Builder { model, materials, shapes, values: Vec::new(), indices: HashMap::new(), effects: 0 };
    for (number, morph) in model.morphs.iter().enumerate() {
        let mut expression = Expression { name: morph.name.trim().into(), ..Expression::default() };
        let members = match &morph.offsets {
            Offsets::Group(members) => members.as_slice(),
            _ => &[(number, 1.0)],
        };
        for &(member, ratio) in members {
            builder.add(&mut expression, member, ratio)?;
        }
        description.expressions.push(expression);
    }
    description.material_values = builder.values;
    Ok(())
}

struct Builder<'a> {
    model: &'a MmdModel,
    materials: &'a [MmdMaterial],
    /// Each morph's blend shapes.
    shapes: Vec<Vec<usize>>,
    values: Vec<MaterialValue>,
    indices: HashMap<(usize, String), usize>,
    effects: usize,
}

impl Builder<'_> {
    /// Adds a share of a morph. As in MMD, a group within a group does nothing.
    fn add(&mut self, expression: &mut Expression, morph: usize, ratio: f32) -> Result<(), String> {
        self.spend(self.shapes[morph].len())?;
        expression.shapes.extend(self.shapes[morph].iter().map(|&shape| (shape, ratio)));
        match &self.model.morphs[morph].offsets {
            Offsets::Bone(offsets) => {
                self.spend(offsets.len())?;
                expression.bones.extend(offsets.iter().map(|offset| BoneOffset {
                    bone: offset.bone,
                    translation: offset.translation * ratio,
                    rotation: offset.rotation * ratio,
                }));
            }
            Offsets::Uv(_) => {
                self.spend(self.materials.len())?;
                for (index, material) in self.materials.iter().enumerate() {
                    let Some(slot) = material.uv_morphs.morphs.iter().position(|&own| own == morph) else { continue };
                    let value = self.value(index, format!("uv_weights_{}", slot / 4), ValueKind::Vector4, Vec4::ZERO);
                    expression.values.push((value, Vec4::AXES[slot % 4] * ratio));
                }
            }
            Offsets::Material(offsets) => {
                for offset in offsets {
                    for material in offset.material.map_or(0..self.materials.len(), |only| only..only + 1) {
                        self.spend(8)?;
                        self.add_material(expression, material, offset, ratio);
                    }
                }
            }
            Offsets::Group(_) | Offsets::Vertex(_) | Offsets::Unused => {}
        }
        Ok(())
    }

    fn add_material(&mut self, expression: &mut Expression, material: usize, offset: &MaterialOffset, ratio: f32) {
        let (given, neutral) = (&self.materials[material].given, f32::from(offset.multiplies));
        let edge_size = Vec4::splat(neutral).with_x(offset.edge_size);
        let mut changes = vec![
            ("diffuse".into(), ValueKind::Vector4, given.diffuse, offset.diffuse),
            ("specular".into(), ValueKind::Vector4, given.specular, offset.specular),
            ("ambient".into(), ValueKind::Vector3, given.ambient.extend(0.0), offset.ambient.extend(neutral)),
            ("edge_color".into(), ValueKind::Vector4, given.edge_color, offset.edge_color),
            ("edge_size".into(), ValueKind::Number, Vec4::X * given.edge_size, edge_size),
        ];
        // A texture has one tint that multiplies it, and another that is added to it.
        let operation = if offset.multiplies { "factor" } else { "offset" };
        for (texture, tint) in TINTED.into_iter().zip(offset.tints) {
            changes.push((format!("{texture}_{operation}"), ValueKind::Vector4, Vec4::splat(neutral), tint));
        }
        for (uniform, kind, base, change) in changes.into_iter().filter(|change| change.3 != Vec4::splat(neutral)) {
            let value = self.value(material, uniform, kind, base);
            if offset.multiplies {
                expression.factors.push((value, Vec4::ONE.lerp(change, ratio)));
            } else {
                expression.values.push((value, base + change * ratio));
            }
        }
    }

    fn value(&mut self, material: usize, uniform: String, kind: ValueKind, base: Vec4) -> usize {
        *self.indices.entry((material, uniform)).or_insert_with_key(|(_, uniform)| {
            self.values.push(MaterialValue { material, property: format!("shader_parameter/{uniform}"), kind, base });
            self.values.len() - 1
        })
    }

    fn spend(&mut self, effects: usize) -> Result<(), String> {
        self.effects += effects;
        if self.effects > MAX_EFFECTS {
            return Err(format!("its morphs have more than {MAX_EFFECTS} effects, far more than any real model's"));
        }
        Ok(())
    }
}

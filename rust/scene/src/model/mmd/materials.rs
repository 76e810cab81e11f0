//! An MMD model's materials: which must be blended, and in what order they are drawn.

use odori_motion::avatar::{AlphaMode, Material, Shading};
use odori_motion::formats::mmd_model::{Format, MaterialOffset, MmdModel, ModelMaterial, Offsets, ToonRamp};
use serde::{Deserialize, Serialize};

use super::textures::Textures;
use super::uv_morphs::UvMorphs;

/// MMD draws accessories and stages first. Both come before the engine's default of 0, which a game's effects have.
const FIRST_PRIORITY_OF_SCENERY: i32 = -128;
const FIRST_PRIORITY_OF_CHARACTER: i32 = -64;
const LAST_PRIORITY: i32 = 126;

#[derive(Serialize, Deserialize)]
pub struct MmdMaterial {
    /// Its triangles have gone into the meshes.
    pub given: ModelMaterial,
    pub description: Material,
    /// Whether it is shaded as MMD shades an accessory.
    pub is_accessory: bool,
    /// For a blended material. Its edge has the next one.
    pub priority: i32,
    /// These are indices of the model's textures.
    pub texture: Option<usize>,
    pub sphere: Option<usize>,
    pub toon: Option<usize>,
    pub uv_morphs: UvMorphs,
}

pub fn read(model: &MmdModel, uv_morphs: Vec<UvMorphs>, textures: &mut Textures) -> Vec<MmdMaterial> {
    let is_character = odori_motion::avatar::mmd::roles_of(&model.bones).iter().any(|(_, bone)| bone.is_some());
    let mut priority = if is_character { FIRST_PRIORITY_OF_CHARACTER } else { FIRST_PRIORITY_OF_SCENERY };
    let mut materials = Vec::new();
    for ((index, given), uv_morphs) in model.materials.iter().enumerate().zip(uv_morphs) {
        let texture = given.texture.as_deref().and_then(|path| textures.find(path));
        let sphere = given.sphere.as_ref().and_then(|sphere| textures.find(&sphere.0));
        let toon = match &given.toon {
            ToonRamp::None => None,
            ToonRamp::Shared(number) => Some(textures.shared_toon(*number)),
            ToonRamp::File(path) => textures.find(path),
        };

        let uvs = given.triangles.iter().map(|triangle| triangle.map(|vertex| model.vertices[vertex as usize].uv));
        let alphas = texture.and_then(|texture| textures.alphas(texture));
        let has_holes = alphas.is_some_and(|alphas| !uv_morphs.morphs.is_empty() || !alphas.is_solid_under(uvs));
        let fades = offsets_of(model, index).any(|offset| offset.diffuse.w < f32::from(offset.multiplies));
        let grows_edge = offsets_of(model, index).any(|offset| !offset.multiplies && offset.edge_size > 0.0);
        let is_blended = given.diffuse.w < 1.0 || has_holes || fades;
        let description = Material {
            shading: Shading::Mmd,
            alpha: if is_blended { AlphaMode::Blend } else { AlphaMode::Opaque },
            is_double_sided: given.is_double_sided,
            has_outline: given.has_edge && (given.edge_size > 0.0 || grows_edge),
            ..Material::default()
        };
        let own_priority = priority.min(LAST_PRIORITY);
        priority += i32::from(is_blended) * (1 + i32::from(description.has_outline));
        materials.push(MmdMaterial {
            given: ModelMaterial { triangles: Vec::new(), ..given.clone() },
            description,
            is_accessory: model.format == Format::X,
            priority: own_priority,
            texture,
            sphere,
            toon,
            uv_morphs,
        });
    }
    materials
}

/// What the morphs do to one material.
fn offsets_of(model: &MmdModel, material: usize) -> impl Iterator<Item = &MaterialOffset> {
    let lists = model.morphs.iter().filter_map(|morph| match &morph.offsets {
        Offsets::Material(offsets) => Some(offsets),
        _ => None,
    });
    lists.flatten().filter(move |offset| offset.material.is_none_or(|own| own == material))
}

//! Colour and normal atlases with one layout, and materials that read them.

use std::cell::OnceCell;

use godot::classes::base_material_3d::{CullMode, Flags, ShadingMode, Transparency};
use godot::classes::{ImageTexture, Material, StandardMaterial3D, Texture2D};
use godot::prelude::*;
use odori_scene::combine::{ATLAS_PADDING, AtlasLayout};
use odori_scene::texture::{Pixels, Texture, Usage};

use super::appearance::{Appearance, textures};
use crate::assets::mmd::{USUAL_LIGHT, is_mmd_material};
use crate::assets::textures::{pixels_of, to_image};
use crate::assets::toon::{Parameters, transform_property};
use crate::settings;

const FLAT_NORMAL: [u8; 4] = [128, 128, 255, 255];

pub struct Atlas {
    layout: AtlasLayout,
    /// The index of each appearance's cell in the layout.
    cells: Vec<usize>,
    color: Gd<Texture2D>,
    normal: Option<Gd<Texture2D>>,
    /// For a single toon material. They are painted when one needs them.
    shade: OnceCell<Option<Gd<Texture2D>>>,
    outline_widths: OnceCell<Option<Gd<Texture2D>>>,
    has_mipmaps: bool,
    has_cutout: bool,
    is_double_sided: bool,
}

impl Atlas {
    /// With `is_single` the appearances will share one material, so each one's colour is painted into its cell.
    pub fn new(appearances: &[Appearance], is_single: bool) -> Option<Self> {
        let paints_alike = |a: &Appearance, b: &Appearance| {
            (&a.albedo, &a.normal) == (&b.albedo, &b.normal)
                && (!is_single || (a.color, a.is_cutout) == (b.color, b.is_cutout))
                && (!is_single || (&a.shade, &a.outline_widths) == (&b.shade, &b.outline_widths))
        };
        let mut distinct: Vec<&Appearance> = Vec::new();
        let cell_of = |appearance| {
            distinct.iter().position(|known| paints_alike(known, appearance)).unwrap_or_else(|| {
                distinct.push(appearance);
                distinct.len() - 1
            })
        };
        let cells: Vec<_> = appearances.iter().map(cell_of).collect();
        let size = |appearance: &&Appearance| {
            appearance
                .albedo
                .as_ref()
                .or(appearance.normal.as_ref())
                .map_or([1; 2], |texture| [texture.get_width(), texture.get_height()].map(i32::unsigned_abs))
        };
        let layout =
            AtlasLayout::new(&distinct.iter().map(size).collect::<Vec<_>>()).filter(|_| !appearances.is_empty())?;

        let colors = distinct.iter().map(|appearance| {
            let Color { r, g, b, a } = if is_single { appearance.color } else { Color::WHITE };
            (appearance.albedo.as_ref(), [r, g, b, a], is_single && !appearance.is_cutout)
        });
        let has_mipmaps = appearances.iter().any(|appearance| appearance.uses_mipmaps);
        let color = paint(&layout, colors, Usage::Color, has_mipmaps)?;
        let has_normals = distinct.iter().any(|appearance| appearance.normal.is_some());
        let normal = has_normals
            .then(|| {
                paint(
                    &layout,
                    distinct.iter().map(|appearance| (appearance.normal.as_ref(), [1.0; 4], true)),
                    Usage::Normals,
                    has_mipmaps,
                )
            })
            .flatten();
        let (has_cutout, is_double_sided) = (
            appearances.iter().any(|appearance| appearance.is_cutout),
            appearances.iter().any(|appearance| appearance.is_double_sided),
        );
        let (shade, outline_widths) = Default::default();
        Some(Self { layout, cells, color, normal, shade, outline_widths, has_mipmaps, has_cutout, is_double_sided })
    }

    /// Maps a surface's UVs into its appearance's cell. A surface with no UVs is given some.
    pub fn move_uvs(&self, appearance: usize, uvs: &mut Vec<Vector2>, vertex_count: usize) {
        let vector = |[x, y]: [u32; 2]| Vector2::new(x as f32, y as f32);
        let (corner, size) = self.layout.cells[self.cells[appearance]];
        uvs.resize(vertex_count, Vector2::ZERO);
        for uv in uvs {
            *uv = (vector(corner) + *uv * vector(size)) / vector(self.layout.size);
        }
    }

    /// Undoes `move_uvs`.
    fn out_of_cell(&self, appearance: usize) -> Basis {
        let ([left, top], [wide, tall]) = self.layout.cells[self.cells[appearance]];
        let [width, height] = self.layout.size;
        let ratio = |a: u32, b: u32| a as f32 / b as f32;
        Basis::from_cols(
            Vector3::RIGHT * ratio(width, wide),
            Vector3::UP * ratio(height, tall),
            Vector3::new(-ratio(left, wide), -ratio(top, tall), 1.0),
        )
    }

    /// A copy of the appearance's material that samples the atlases in place of its colour and normal textures.
    pub fn material_like(&self, index: usize, appearance: &Appearance) -> Gd<Material> {
        let retextured = |pass: &Gd<Material>| {
            let mut copy = pass.duplicate_resource();
            for (property, texture) in textures(pass) {
                match Some(texture) {
                    own if own == appearance.normal => copy.set(&property, &self.normal.to_variant()),
                    own if own == appearance.albedo => copy.set(&property, &self.color.to_variant()),
                    _ => copy.set(&transform_property(&property), &self.out_of_cell(index).to_variant()),
                }
            }
            copy
        };
        let mut material = retextured(&appearance.material);
        material.set_next_pass(appearance.material.get_next_pass().as_ref().map(retextured).as_ref());
        material
    }

    /// A copy of `template`, or else an unlit material, that takes its colours from the atlas.
    pub fn single_material(
        &self,
        template: Option<&Gd<Material>>,
        outline: Option<Gd<Material>>,
        appearances: &[Appearance],
    ) -> Gd<Material> {
        let on_atlas = |pass: Gd<Material>, is_outline: bool| {
            let mut copy = pass.duplicate_resource();
            for (property, _) in textures(&pass) {
                copy.set(&property, &Variant::nil());
            }
            let (color, normal, white) = (self.color.to_variant(), self.normal.to_variant(), Color::WHITE.to_variant());
            if is_mmd_material(&pass) {
                // The atlas has the colours, which are full under MMD's usual light.
                copy.set("shader_parameter/base_texture", &color);
                copy.set("shader_parameter/toon_texture", &pass.get("shader_parameter/toon_texture"));
                copy.set("shader_parameter/sphere_mode", &0.to_variant());
                copy.set("shader_parameter/diffuse", &Vector4::ONE.to_variant());
                copy.set("shader_parameter/ambient", &Vector3::splat(1.0 - USUAL_LIGHT).to_variant());
                return copy;
            }
            let Some(names) = Parameters::of(&pass) else {
                copy.set("albedo_texture", &color);
                copy.set("albedo_color", &white);
                copy.set("normal_texture", &normal);
                copy.set("emission_enabled", &false.to_variant());
                return copy;
            };
            copy.set(names.texture, &color);
            copy.set(names.color, &white);
            copy.set(names.normal_texture, &normal);
            // Without its texture, emission would cover the whole mesh.
            if pass.get(names.emission_texture).booleanize() {
                copy.set(names.emission_color, &Color::BLACK.to_variant());
            }
            if is_outline {
                copy.set(names.shade_texture, &color);
                copy.set(names.outline_width_texture, &self.outline_widths(appearances).to_variant());
            } else {
                copy.set(names.shade_texture, &self.shade(appearances).to_variant());
                copy.set(names.shade_color, &white);
            }
            copy
        };
        let mut material = on_atlas(template.cloned().unwrap_or_else(|| self.plain(ShadingMode::UNSHADED)), false);
        material.set_next_pass(outline.map(|pass| on_atlas(pass, true)).as_ref());
        material
    }

    fn shade(&self, appearances: &[Appearance]) -> &Option<Gd<Texture2D>> {
        let cells = self.first_in_each_cell(appearances).map(|appearance| {
            let (Color { r, g, b, .. }, texture) = &appearance.shade;
            (texture.as_ref(), [*r, *g, *b, 1.0], true)
        });
        self.shade.get_or_init(|| paint(&self.layout, cells, Usage::Color, self.has_mipmaps))
    }

    fn outline_widths(&self, appearances: &[Appearance]) -> &Option<Gd<Texture2D>> {
        let cells = self.first_in_each_cell(appearances).map(|it| (it.outline_widths.as_ref(), [1.0; 4], true));
        let is_needed = appearances.iter().any(|appearance| appearance.outline_widths.is_some());
        self.outline_widths.get_or_init(|| is_needed.then(|| paint(&self.layout, cells, Usage::Color, false)).flatten())
    }

    fn first_in_each_cell<'a>(&self, appearances: &'a [Appearance]) -> impl Iterator<Item = &'a Appearance> {
        (0..self.layout.cells.len()).filter_map(|cell| appearances.get(self.cells.iter().position(|&it| it == cell)?))
    }

    pub fn plain(&self, shading: ShadingMode) -> Gd<Material> {
        let mut material = StandardMaterial3D::new_gd();
        material.set_shading_mode(shading);
        material.set_flag(Flags::ALBEDO_FROM_VERTEX_COLOR, true);
        material.set_transparency(if self.has_cutout { Transparency::ALPHA_SCISSOR } else { Transparency::DISABLED });
        material.set_cull_mode(if self.is_double_sided { CullMode::DISABLED } else { CullMode::BACK });
        material.upcast()
    }
}

/// Paints one atlas. Each item of `cells` has a texture (`None` paints a blank), a tint, and whether to make it opaque.
fn paint<'a>(
    layout: &AtlasLayout,
    cells: impl Iterator<Item = (Option<&'a Gd<Texture2D>>, [f32; 4], bool)>,
    usage: Usage,
    has_mipmaps: bool,
) -> Option<Gd<Texture2D>> {
    let blank = if usage == Usage::Normals { FLAT_NORMAL } else { [255; 4] };
    let [width, height] = layout.size.map(|side| side as usize);
    let (mut pixels, padding) = (vec![blank; width * height], ATLAS_PADDING as usize);
    for ((texture, tint, is_opaque), (corner, size)) in cells.zip(&layout.cells) {
        let ([left, top], [wide, tall]) = (corner.map(|at| at as usize), size.map(|side| side as usize));
        let source = texture.and_then(|texture| pixels_of(texture.get_image()?.duplicate_resource()));
        let source = source.or_else(|| Pixels::new(1, 1, blank.into()))?;
        let mut cell = source.fitted(size[0], size[1]);
        cell.tint(tint);
        if is_opaque {
            cell.make_opaque();
        }
        let rows: Vec<_> = cell.rgba().as_chunks().0.chunks(wide).collect();
        for y in top - padding..top + tall + padding {
            let row = rows[y.saturating_sub(top).min(tall - 1)];
            let start = y * width + left;
            pixels[start - padding..start].fill(row[0]);
            pixels[start..start + wide].copy_from_slice(row);
            pixels[start + wide..start + wide + padding].fill(row[wide - 1]);
        }
    }
    let pixels = Pixels::new(width as u32, height as u32, pixels.into_flattened())?;
    let mut image = to_image(Texture::new(pixels, usage, settings::textures()))?;
    if !has_mipmaps {
        image.clear_mipmaps();
    }
    Some(ImageTexture::create_from_image(&image)?.upcast())
}

//! Changes one avatar's materials, through surface overrides, since the materials themselves are shared.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use glam::Vec4;
use godot::classes::{Material, MeshInstance3D, Skeleton3D};
use godot::prelude::*;
use odori_motion::avatar::AvatarDescription;
use odori_motion::threads::lock;

use crate::assets::avatar::to_value;
use crate::assets::toon::UV_TIME;
use crate::convert::{alive, meta_of};

/// Metadata on a copy of a material. It holds the id of the skeleton that it was made for, or 0 if it is shared, and
/// the override that it replaced.
const COPY_META: &str = "odori_copy";

/// Each material's copy without an outline, for as long as any avatar shows it.
static WITHOUT_OUTLINE: Mutex<BTreeMap<InstanceId, InstanceId>> = Mutex::new(BTreeMap::new());

/// Dropping it brings the outlines back.
pub struct MaterialWriter {
    description: Arc<AvatarDescription>,
    skeleton: InstanceId,
    pub(super) meshes: Vec<Option<Gd<MeshInstance3D>>>,
    /// Each material value's property, with what it was last set to.
    values: Vec<(StringName, Vec4)>,
    /// The property for UV animation's time, with what it was last set to.
    clock: (StringName, f64),
    /// For each material. It is copied when it first changes, so that avatars that never change it keep sharing it.
    copies: Vec<Option<MaterialCopy>>,
    are_outlines_shown: bool,
}

struct MaterialCopy {
    material: Gd<Material>,
    /// It is kept here while it is not shown.
    outline: Option<Gd<Material>>,
    /// True for a copy from `WITHOUT_OUTLINE`, which must not be changed.
    is_shared: bool,
    /// Each surface that uses the copy, with the override that the surface had before.
    surfaces: Vec<(Gd<MeshInstance3D>, i32, Option<Gd<Material>>)>,
}

impl MaterialWriter {
    pub fn new(description: Arc<AvatarDescription>, skeleton: &Gd<Skeleton3D>) -> Self {
        let writer = Self {
            skeleton: skeleton.instance_id(),
            meshes: description.meshes.iter().map(|path| skeleton.try_get_node_as(path)).collect(),
            values: description.material_values.iter().map(|value| ((&value.property).into(), value.base)).collect(),
            clock: (UV_TIME.into(), 0.0),
            copies: description.materials.iter().map(|_| None).collect(),
            are_outlines_shown: true,
            description,
        };
        writer.drop_borrowed_copies();
        writer
    }

    /// Removes material copies that belong to another avatar. A duplicate inherits its original's copies, and would
    /// show the original's expressions.
    fn drop_borrowed_copies(&self) {
        for (mut mesh, surface) in (0..self.copies.len()).flat_map(|material| self.surfaces(material)) {
            let shown = mesh.get_surface_override_material(surface);
            let Some(mark) = shown.and_then(|shown| meta_of::<VarArray>(&shown, COPY_META)) else { continue };
            if mark.get(0) != Some(self.skeleton.to_i64().to_variant()) {
                let replaced = mark.get(1).and_then(|replaced| replaced.try_to::<Gd<Material>>().ok());
                mesh.set_surface_override_material(surface, replaced.as_ref());
            }
        }
    }

    pub fn write(&mut self, values: &[Vec4], clock: f64) {
        for (index, &value) in values.iter().enumerate() {
            if std::mem::replace(&mut self.values[index].1, value) != value {
                let described = &self.description.material_values[index];
                let (material, value) = (described.material, to_value(value, described.kind));
                self.set(material, &self.values[index].0.clone(), &value);
            }
        }
        if std::mem::replace(&mut self.clock.1, clock) != clock {
            for material in 0..self.copies.len() {
                if self.description.materials[material].has_uv_animation {
                    self.set(material, &self.clock.0.clone(), &clock.to_variant());
                }
            }
        }
    }

    /// Undoes every write. Hidden outlines stay hidden.
    pub fn restore(&mut self) {
        for copy in self.copies.iter_mut().filter_map(|copy| copy.take_if(|copy| !copy.is_shared)) {
            copy.remove();
        }
        for ((_, written), value) in self.values.iter_mut().zip(&self.description.material_values) {
            *written = value.base;
        }
        self.clock.1 = 0.0;
        self.show_outlines(self.are_outlines_shown);
    }

    pub fn are_outlines_shown(&self) -> bool {
        self.are_outlines_shown
    }

    pub fn show_outlines(&mut self, are_shown: bool) {
        self.are_outlines_shown = are_shown;
        for material in 0..self.copies.len() {
            if !self.description.materials[material].has_outline {
                continue;
            }
            if let Some(shared) = self.copies[material].take_if(|copy| copy.is_shared && are_shown) {
                shared.remove();
            }
            match &mut self.copies[material] {
                Some(copy) if copy.is_shared => {}
                Some(copy) => copy.material.set_next_pass(copy.outline.as_ref().filter(|_| are_shown)),
                None if are_shown => {}
                None => self.copies[material] = self.shared_copy(material),
            }
        }
    }

    fn set(&mut self, material: usize, property: &StringName, value: &Variant) {
        if let Some(shared) = self.copies[material].take_if(|copy| copy.is_shared) {
            shared.remove();
        }
        if self.copies[material].is_none() {
            self.copies[material] = self.own_copy(material);
        }
        let Some(copy) = &mut self.copies[material] else { return };
        for pass in std::iter::once(&mut copy.material).chain(&mut copy.outline) {
            pass.set(property, value);
        }
    }

    fn own_copy(&self, material: usize) -> Option<MaterialCopy> {
        let surfaces = self.surfaces(material);
        let (mesh, surface) = surfaces.first()?;
        let replaced = mesh.get_surface_override_material(*surface);
        let shown = replaced.clone().or_else(|| mesh.get_mesh()?.surface_get_material(*surface))?;
        let (mut copy, outline) = (shown.duplicate_resource(), shown.get_next_pass().map(|it| it.duplicate_resource()));
        let is_hidden = !self.are_outlines_shown && self.description.materials[material].has_outline;
        copy.set_next_pass(outline.as_ref().filter(|_| !is_hidden));
        copy.set_meta(COPY_META, &varray![self.skeleton.to_i64(), &replaced.to_variant()].to_variant());
        Some(MaterialCopy::put_on(surfaces, copy, outline, false))
    }

    /// A copy without the outline, for the surfaces that the user has not overridden.
    fn shared_copy(&self, material: usize) -> Option<MaterialCopy> {
        let mut surfaces = self.surfaces(material);
        surfaces.retain(|(mesh, surface)| mesh.get_surface_override_material(*surface).is_none());
        let (mesh, surface) = surfaces.first()?;
        let original = mesh.get_mesh()?.surface_get_material(*surface)?;
        let mut known = lock(&WITHOUT_OUTLINE);
        let copy = alive(known.get(&original.instance_id()).copied()).unwrap_or_else(|| {
            let mut copy = original.duplicate_resource();
            copy.set_next_pass(Gd::null_arg());
            copy.set_meta(COPY_META, &varray![0].to_variant());
            known.retain(|_, copy| copy.lookup_validity());
            known.insert(original.instance_id(), copy.instance_id());
            copy
        });
        Some(MaterialCopy::put_on(surfaces, copy, None, true))
    }

    /// The surfaces of a material that still exist.
    fn surfaces(&self, material: usize) -> Vec<(Gd<MeshInstance3D>, i32)> {
        let surfaces = self.description.materials[material].surfaces.iter().filter_map(|surface| {
            let mesh = self.meshes[surface.mesh].as_ref().filter(|mesh| has_surface(mesh, surface.index))?;
            Some((mesh.clone(), surface.index))
        });
        surfaces.collect()
    }
}

impl Drop for MaterialWriter {
    fn drop(&mut self) {
        self.show_outlines(true);
    }
}

impl MaterialCopy {
    fn put_on(
        surfaces: Vec<(Gd<MeshInstance3D>, i32)>,
        material: Gd<Material>,
        outline: Option<Gd<Material>>,
        is_shared: bool,
    ) -> Self {
        let replace = |(mut mesh, surface): (Gd<MeshInstance3D>, i32)| {
            let replaced = mesh.get_surface_override_material(surface);
            mesh.set_surface_override_material(surface, &material);
            (mesh, surface, replaced)
        };
        let surfaces = surfaces.into_iter().map(replace).collect();
        Self { material, outline, is_shared, surfaces }
    }

    /// A surface that the user has since given another override keeps that.
    fn remove(self) {
        for (mut mesh, surface, replaced) in self.surfaces {
            if has_surface(&mesh, surface)
                && mesh.get_surface_override_material(surface).as_ref() == Some(&self.material)
            {
                mesh.set_surface_override_material(surface, replaced.as_ref());
            }
        }
    }
}

fn has_surface(mesh: &Gd<MeshInstance3D>, surface: i32) -> bool {
    mesh.is_instance_valid() && surface < mesh.get_surface_override_material_count()
}

//! Keeps a mesh's first-person annotation on its node.

use godot::classes::MeshInstance3D;
use godot::prelude::*;
use odori_scene::model::FirstPerson;

use crate::convert::meta_of;

// Saved scenes hold this name.
const META: &str = "odori_first_person";

/// A mesh that only the avatar's wearer sees stays hidden until someone wears it.
pub fn annotate(mut instance: Gd<MeshInstance3D>, annotation: FirstPerson) {
    if annotation != FirstPerson::Auto {
        instance.set_meta(META, &annotation.name().to_variant());
    }
    if annotation == FirstPerson::FirstPersonOnly {
        instance.hide();
    }
}

pub fn annotation_of(instance: &Gd<MeshInstance3D>) -> FirstPerson {
    FirstPerson::from_name(&meta_of::<String>(instance, META).unwrap_or_default())
}

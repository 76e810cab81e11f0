//! A sphere for each humanoid bone, around the vertices that it moves.

use std::sync::{Arc, Mutex, Weak};

use glam::{Affine3A, Vec3A};
use godot::classes::MeshInstance3D;
use godot::prelude::*;
use odori_motion::avatar::spheres::Sphere;
use odori_motion::humanoid::{HumanBone, PerBone};
use odori_motion::threads::lock;

use crate::attach::is_attached;
use crate::avatar::Avatar;
use crate::combine::skin_points;
use crate::convert::{ToPlain, subtree};

/// Each with its bone's index in the skeleton, and in that bone's space.
pub type Fit = Vec<(HumanBone, i32, Sphere)>;

/// Reading meshes back takes milliseconds, so copies of a model share one fit, by their meshes.
static KNOWN: Mutex<Vec<(Vec<InstanceId>, Weak<Fit>)>> = Mutex::new(Vec::new());

pub fn fit(avatar: &Avatar) -> Arc<Fit> {
    let own = subtree(&avatar.root).into_iter().filter(|node| !is_attached(node, &avatar.root));
    let instances: Vec<_> = own.filter_map(|node| node.try_cast::<MeshInstance3D>().ok()).collect();
    let key: Vec<_> = instances.iter().filter_map(|instance| Some(instance.get_mesh()?.instance_id())).collect();
    let mut known = lock(&KNOWN);
    known.retain(|entry| entry.1.strong_count() > 0);
    known.iter().find(|entry| entry.0 == key && !key.is_empty()).and_then(|entry| entry.1.upgrade()).unwrap_or_else(
        || {
            let fit = Arc::new(measure(avatar, &instances));
            known.push((key, Arc::downgrade(&fit)));
            fit
        },
    )
}

fn measure(avatar: &Avatar, instances: &[Gd<MeshInstance3D>]) -> Fit {
    let skeleton = &avatar.skeleton;
    let springs: Vec<_> = avatar.traits().springs.rests().map(|(bone, _)| bone).collect();
    let role =
        |index: usize| avatar.rig.joints.iter().find(|(_, joint)| joint.is_some_and(|joint| joint.index == index));
    // Hair and skirts are not the body.
    let carrier = |bone: i32| -> Option<(HumanBone, Affine3A)> {
        let chain = std::iter::successors(Some(bone as usize), |&bone| {
            usize::try_from(skeleton.get_bone_parent(bone as i32)).ok()
        });
        let (role, joint) = chain.take_while(|bone| !springs.contains(bone)).find_map(role)?;
        let [carrier, own] = [(*joint)?.index as i32, bone].map(|bone| skeleton.get_bone_global_rest(bone).plain());
        Some((role, carrier.inverse() * own))
    };
    let carriers: Vec<_> = (0..skeleton.get_bone_count()).map(carrier).collect();

    let mut points = PerBone::<Vec<Vec3A>>::default();
    for instance in instances {
        skin_points(instance, &avatar.root, skeleton, |bone, point| {
            if let Some(Some((role, to_carrier))) = carriers.get(bone).filter(|_| point.is_finite()) {
                points[*role].push(to_carrier.transform_point3a(point.plain().into()));
            }
        });
    }
    let sphere = |(role, points): (HumanBone, &Vec<Vec3A>)| {
        let sphere = Sphere::around(points.iter().map(|&center| Sphere { center, radius: 0.0 }))?;
        Some((role, avatar.rig.joints[role]?.index as i32, sphere))
    };
    points.iter().filter_map(sphere).collect()
}

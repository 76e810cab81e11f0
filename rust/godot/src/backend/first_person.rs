//! Hides a worn avatar's head from its wearer's camera alone, by render layers.
//!
//! A mesh that has any of the head moves to the third-person layer, which that camera leaves out. In its place the
//! camera sees a copy without the head. Godot also drops the shadows of what a camera leaves out, so a second copy
//! casts the whole shadow.

use godot::classes::geometry_instance_3d::ShadowCastingSetting;
use godot::classes::mesh::{ArrayType, PrimitiveType};
use godot::classes::node::InternalMode;
use godot::classes::{ArrayMesh, Camera3D, Mesh, MeshInstance3D, Skeleton3D};
use godot::prelude::*;
use odori_motion::humanoid::HumanBone;
use odori_scene::model::FirstPerson;

use crate::assets::avatar::{Avatar, annotation_of};
use crate::assets::skin::{array, bind_bones};
use crate::convert::{alive, find_all};
use crate::settings;

/// The first layer beyond the twenty that cameras see by default.
const FIRST_PERSON_MASK: u32 = 1 << 20;
/// Small enough to vanish, and still a transform that can be inverted.
const HIDDEN_SCALE: f32 = 0.001;

/// Dropping it gives the camera its layers back.
pub struct WornAvatar {
    third_person_mask: u32,
    /// The wearer's camera, with the layers that were switched on it.
    camera: Option<(InstanceId, u32)>,
    skeleton: InstanceId,
    head: Option<i32>,
    is_head_shrunk: bool,
}

impl WornAvatar {
    /// Call this before the avatar enters the tree. It reads the meshes back from the renderer.
    pub fn new(avatar: &Avatar) -> Self {
        let third_person_mask = settings::third_person_mask();
        let skeleton = &avatar.asset.description().skeleton;
        let is_in_head = |bone: i32| {
            let is_known = (0..skeleton.bones.len() as i32).contains(&bone);
            is_known && skeleton.lineage(bone as usize).any(|own| Some(own) == skeleton.humanoid[HumanBone::Head])
        };
        for mut instance in find_all::<MeshInstance3D>(&avatar.root) {
            let Some(mesh) = instance.get_mesh() else { continue };
            let visible_part = match annotation_of(&instance) {
                FirstPerson::Both => continue,
                FirstPerson::FirstPersonOnly => {
                    instance.set_layer_mask(FIRST_PERSON_MASK);
                    instance.set_cast_shadows_setting(ShadowCastingSetting::OFF);
                    instance.show();
                    continue;
                }
                FirstPerson::ThirdPersonOnly => None,
                FirstPerson::Auto => {
                    let in_head: Vec<_> = bind_bones(&instance, &avatar.skeleton).into_iter().map(is_in_head).collect();
                    if !in_head.contains(&true) {
                        continue;
                    }
                    if instance.get_skin().is_none() {
                        None
                    } else if has_head(&mesh, &in_head) {
                        Some(without_head(&instance, &mesh, &in_head))
                    } else {
                        continue;
                    }
                }
            };
            if let Some(part) = visible_part.filter(|part| part.get_surface_count() > 0) {
                add_copy(&mut instance, &part.upcast(), ShadowCastingSetting::OFF);
            }
            add_copy(&mut instance, &mesh, ShadowCastingSetting::SHADOWS_ONLY);
            instance.set_layer_mask(third_person_mask);
        }
        let (skeleton, head) = (avatar.skeleton.instance_id(), avatar.bone(HumanBone::Head));
        Self { third_person_mask, camera: None, skeleton, head, is_head_shrunk: false }
    }

    /// With `None` every camera sees the head.
    pub fn hide_head_from(&mut self, camera: Option<Gd<Camera3D>>) {
        self.shrink_head(false);
        self.set_camera(camera);
    }

    /// For when the wearer's camera cannot be found.
    pub fn hide_head_from_all(&mut self) {
        self.shrink_head(true);
        self.set_camera(None);
    }

    fn shrink_head(&mut self, is_shrunk: bool) {
        if std::mem::replace(&mut self.is_head_shrunk, is_shrunk) != is_shrunk
            && let Some((mut skeleton, head)) = alive::<Skeleton3D>(self.skeleton).zip(self.head)
        {
            let rest = skeleton.get_bone_rest(head).basis.get_scale();
            skeleton.set_bone_pose_scale(head, if is_shrunk { rest * HIDDEN_SCALE } else { rest });
        }
    }

    fn set_camera(&mut self, camera: Option<Gd<Camera3D>>) {
        if self.camera.map(|known| known.0) == camera.as_ref().map(Gd::instance_id) {
            return;
        }
        if let Some((id, switched)) = self.camera.take()
            && let Some(mut old) = alive::<Camera3D>(id)
        {
            let mask = old.get_cull_mask();
            old.set_cull_mask(mask & !FIRST_PERSON_MASK | switched & self.third_person_mask);
        }
        if let Some(mut camera) = camera {
            let before = camera.get_cull_mask();
            let after = before & !self.third_person_mask | FIRST_PERSON_MASK;
            camera.set_cull_mask(after);
            self.camera = Some((camera.instance_id(), before ^ after));
        }
    }
}

impl Drop for WornAvatar {
    fn drop(&mut self) {
        self.set_camera(None);
    }
}

/// The copy is an internal child, so that searches for the avatar's meshes pass over it.
fn add_copy(original: &mut Gd<MeshInstance3D>, mesh: &Gd<Mesh>, shadows: ShadowCastingSetting) {
    let mut copy = MeshInstance3D::new_alloc();
    copy.set_mesh(mesh);
    copy.set_layer_mask(FIRST_PERSON_MASK);
    copy.set_cast_shadows_setting(shadows);
    if let Some(skin) = original.get_skin() {
        copy.set_skin(&skin);
        copy.set_skeleton_path(&format!("../{}", original.get_skeleton_path()));
    }
    original.add_child_ex(&copy).internal(InternalMode::BACK).done();
}

/// Whether the head moves any vertex. A skin is shared by all of an avatar's meshes, so its binds do not tell.
fn has_head(mesh: &Gd<Mesh>, in_head: &[bool]) -> bool {
    (0..mesh.get_surface_count()).any(|surface| {
        let arrays = mesh.surface_get_arrays(surface);
        let mut influences =
            array::<i32>(&arrays, ArrayType::BONES).into_iter().zip(array::<f32>(&arrays, ArrayType::WEIGHTS));
        influences.any(|(bind, weight)| weight > 0.0 && in_head.get(bind as usize) == Some(&true))
    })
}

/// The triangles that the head does not move, without blend shapes. `in_head` has an item for each of the skin's binds.
fn without_head(instance: &Gd<MeshInstance3D>, mesh: &Gd<Mesh>, in_head: &[bool]) -> Gd<ArrayMesh> {
    let mut part = ArrayMesh::new_gd();
    let Ok(mesh) = mesh.clone().try_cast::<ArrayMesh>() else { return part };
    for surface in
        (0..mesh.get_surface_count()).filter(|&it| mesh.surface_get_primitive_type(it) == PrimitiveType::TRIANGLES)
    {
        let mut arrays = mesh.surface_get_arrays(surface);
        let (bones, weights): (Vec<i32>, Vec<f32>) =
            (array(&arrays, ArrayType::BONES), array(&arrays, ArrayType::WEIGHTS));
        let vertex_count = mesh.surface_get_array_len(surface);
        let per_vertex = bones.len().min(weights.len()) / vertex_count.max(1) as usize;
        let follows_head = |&vertex: &i32| {
            let first = vertex as usize * per_vertex;
            (first..first + per_vertex).any(|at| weights[at] > 0.0 && in_head.get(bones[at] as usize) == Some(&true))
        };
        let mut indices: Vec<i32> = array(&arrays, ArrayType::INDEX);
        if indices.is_empty() {
            indices.extend(0..vertex_count);
        }
        let triangles = indices.chunks_exact(3).filter(|triangle| !triangle.iter().any(follows_head));
        let kept: PackedInt32Array = triangles.flatten().copied().collect();
        if kept.is_empty() {
            continue;
        }
        arrays.set(ArrayType::INDEX.ord() as usize, &kept.to_variant());
        let flags = mesh.surface_get_format(surface);
        part.add_surface_from_arrays_ex(PrimitiveType::TRIANGLES, &arrays).flags(flags).done();
        let added = part.get_surface_count() - 1;
        part.surface_set_material(added, instance.get_active_material(surface).as_ref());
    }
    part
}

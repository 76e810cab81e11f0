//! One surface of a model, as plain arrays in the space of the mesh that it will join.

use godot::classes::mesh::{ArrayType, BlendShapeMode, PrimitiveType};
use godot::classes::{ArrayMesh, BoneAttachment3D, Material, MeshInstance3D, Skeleton3D, Skin, StandardMaterial3D};
use godot::meta::PackedElement;
use godot::prelude::*;

use crate::convert::transform_within;

#[derive(Clone, Copy, PartialEq)]
pub enum Group {
    Static,
    Skinned,
    Shaped,
}

impl Group {
    pub const ALL: [Self; 3] = [Self::Static, Self::Skinned, Self::Shaped];

    pub fn name(self) -> &'static str {
        ["CombinedStatic", "CombinedSkin", "CombinedShapes"][self as usize]
    }
}

/// One skin for all the meshes. A bone has an entry for each bind pose that it is used with.
#[derive(Default)]
pub struct Binds(Vec<(i32, Transform3D)>);

impl Binds {
    fn index(&mut self, bind: (i32, Transform3D)) -> i32 {
        self.0.iter().position(|own| *own == bind).unwrap_or_else(|| {
            self.0.push(bind);
            self.0.len() - 1
        }) as i32
    }

    pub fn to_skin(&self) -> Gd<Skin> {
        let mut skin = Skin::new_gd();
        self.0.iter().for_each(|&(bone, pose)| skin.add_bind(bone, pose));
        skin
    }
}

#[derive(Clone, Default)]
pub struct Shape {
    pub vertices: Vec<Vector3>,
    pub normals: Vec<Vector3>,
    pub tangents: Vec<f32>,
}

/// An array that the surface lacks is empty.
pub struct Piece {
    pub group: Group,
    pub material: Gd<Material>,
    pub rest: Shape,
    pub shapes: Vec<(StringName, Shape)>,
    pub uvs: Vec<Vector2>,
    pub second_uvs: Vec<Vector2>,
    pub colors: Vec<Color>,
    /// Four or eight for each vertex.
    pub bones: Vec<i32>,
    pub weights: Vec<f32>,
    pub indices: Vec<i32>,
}

fn array<T: PackedElement>(arrays: &VarArray, kind: ArrayType) -> Vec<T> {
    arrays
        .get(kind.ord() as usize)
        .and_then(|array| array.try_to::<PackedArray<T>>().ok())
        .map(|array| array.to_vec())
        .unwrap_or_default()
}

impl Shape {
    fn of(arrays: &VarArray, place: Transform3D) -> Self {
        let mut shape = Self {
            vertices: array(arrays, ArrayType::VERTEX),
            normals: array(arrays, ArrayType::NORMAL),
            tangents: array(arrays, ArrayType::TANGENT),
        };
        if place != Transform3D::IDENTITY {
            let for_normals = place.basis.inverse().transposed();
            shape.vertices.iter_mut().for_each(|vertex| *vertex = place * *vertex);
            shape.normals.iter_mut().for_each(|normal| *normal = (for_normals * *normal).normalized_or_zero());
            for tangent in shape.tangents.as_chunks_mut::<4>().0 {
                let Vector3 { x, y, z } =
                    (place.basis * Vector3::new(tangent[0], tangent[1], tangent[2])).normalized_or_zero();
                *tangent = [x, y, z, tangent[3] * place.basis.determinant().signum()];
            }
        }
        shape
    }
}

impl Piece {
    /// `None` for a mesh that must stay as it is: hidden, not of triangles, or on another skeleton.
    pub fn all_of(
        instance: &Gd<MeshInstance3D>,
        root: &Gd<Node>,
        skeleton: Option<&Gd<Skeleton3D>>,
        binds: &mut Binds,
    ) -> Option<Vec<Self>> {
        let mesh = instance.get_mesh()?.try_cast::<ArrayMesh>().ok().filter(|_| instance.is_visible())?;
        let (surfaces, has_shapes) = (0..mesh.get_surface_count(), mesh.get_blend_shape_count() > 0);
        let is_plain =
            surfaces.clone().all(|surface| mesh.surface_get_primitive_type(surface) == PrimitiveType::TRIANGLES);
        (is_plain && (!has_shapes || mesh.get_blend_shape_mode() == BlendShapeMode::NORMALIZED)).then_some(())?;
        let (place, own_binds) = binding(instance, root, skeleton, binds)?;
        // A mesh holds either skinned surfaces or others.
        (place.basis.determinant().abs() > 1e-20 && !(has_shapes && own_binds.is_empty() && skeleton.is_some()))
            .then_some(())?;

        let piece = |surface| {
            let arrays = mesh.surface_get_arrays(surface);
            let rest = Shape::of(&arrays, place);
            let count = rest.vertices.len();
            let shapes = mesh.surface_get_blend_shape_arrays(surface);
            let shapes = shapes
                .iter_shared()
                .zip(0..)
                .map(|(arrays, index)| (mesh.get_blend_shape_name(index), Shape::of(&arrays, place)));
            let shapes: Vec<_> = shapes.filter(|(_, shape)| shape.vertices != rest.vertices).collect();
            let mut indices: Vec<i32> = Some(array(&arrays, ArrayType::INDEX))
                .filter(|list| !list.is_empty())
                .unwrap_or_else(|| (0..count as i32).collect());
            if place.basis.determinant() < 0.0 {
                indices.as_chunks_mut::<3>().0.iter_mut().for_each(|triangle| triangle.swap(1, 2));
            }
            let (mut bones, mut weights): (Vec<i32>, _) =
                (array(&arrays, ArrayType::BONES), array(&arrays, ArrayType::WEIGHTS));
            if own_binds.is_empty() {
                (bones, weights) = Default::default();
            } else if instance.get_skin().is_none() || bones.is_empty() {
                (bones, weights) = (vec![0; 4 * count], [1.0, 0.0, 0.0, 0.0].repeat(count));
            }
            bones.iter_mut().for_each(|bone| *bone = *own_binds.get(*bone as usize).unwrap_or(&own_binds[0]));
            Self {
                group: if !shapes.is_empty() {
                    Group::Shaped
                } else if bones.is_empty() {
                    Group::Static
                } else {
                    Group::Skinned
                },
                material: instance
                    .get_active_material(surface)
                    .unwrap_or_else(|| StandardMaterial3D::new_gd().upcast()),
                uvs: array(&arrays, ArrayType::TEX_UV),
                second_uvs: array(&arrays, ArrayType::TEX_UV2),
                colors: array(&arrays, ArrayType::COLOR),
                rest,
                shapes,
                bones,
                weights,
                indices,
            }
        };
        Some(surfaces.map(piece).collect())
    }

    /// Whether its UVs stay within the texture, as they must in an atlas.
    pub fn fits_one_tile(&self) -> bool {
        self.uvs.iter().flat_map(|uv| uv.to_array()).all(|value| (-0.002..=1.002).contains(&value))
    }
}

/// Calls back with each vertex of a mesh that a skeleton moves, in the space of the bone that moves it most.
pub fn skin_points(
    instance: &Gd<MeshInstance3D>,
    root: &Gd<Node>,
    skeleton: &Gd<Skeleton3D>,
    mut found: impl FnMut(usize, Vector3),
) {
    let mut binds = Binds::default();
    let Some((mesh, (place, own_binds))) = instance.get_mesh().zip(binding(instance, root, Some(skeleton), &mut binds))
    else {
        return;
    };
    for arrays in (0..mesh.get_surface_count()).map(|surface| mesh.surface_get_arrays(surface)) {
        let (vertices, indices): (Vec<Vector3>, Vec<i32>) =
            (array(&arrays, ArrayType::VERTEX), array(&arrays, ArrayType::INDEX));
        let (bones, weights): (Vec<i32>, Vec<f32>) =
            (array(&arrays, ArrayType::BONES), array(&arrays, ArrayType::WEIGHTS));
        // A VRM's surfaces often share one list of vertices.
        let mut is_used = vec![indices.is_empty(); vertices.len()];
        indices.iter().for_each(|&index| is_used.get_mut(index as usize).into_iter().for_each(|used| *used = true));
        let per_vertex =
            if instance.get_skin().is_some() { bones.len().min(weights.len()) / vertices.len().max(1) } else { 0 };
        for (index, &vertex) in vertices.iter().enumerate().filter(|(index, _)| is_used[*index]) {
            let heaviest =
                (index * per_vertex..(index + 1) * per_vertex).max_by(|&a, &b| weights[a].total_cmp(&weights[b]));
            if let Some(&bind) = own_binds.get(heaviest.map_or(0, |at| bones[at] as usize)) {
                let (bone, pose) = binds.0[bind as usize];
                found(bone as usize, pose * (place * vertex));
            }
        }
    }
}

/// What to apply to a mesh's vertices, and the shared bind for each of its own. One on a bone becomes skinned to it.
fn binding(
    instance: &Gd<MeshInstance3D>,
    root: &Gd<Node>,
    skeleton: Option<&Gd<Skeleton3D>>,
    binds: &mut Binds,
) -> Option<(Transform3D, Vec<i32>)> {
    let node = instance.clone().upcast::<Node>();
    let attachment = std::iter::successors(node.get_parent(), |node| node.get_parent())
        .find_map(|node| node.try_cast::<BoneAttachment3D>().ok());
    let is_ours = |found: Option<Gd<Node>>| skeleton.filter(|&skeleton| found == Some(skeleton.clone().upcast()));
    if let Some(skin) = instance.get_skin() {
        let skeleton =
            is_ours(instance.get_node_or_null(&instance.get_skeleton_path())).and(is_ours(node.get_parent()))?;
        (instance.get_transform() == Transform3D::IDENTITY).then_some(())?;
        let bind = |index| {
            let name = skin.get_bind_name(index);
            let bone = if name.is_empty() { skin.get_bind_bone(index) } else { skeleton.find_bone(&name.to_string()) };
            binds.index((bone.max(0), skin.get_bind_pose(index)))
        };
        Some((Transform3D::IDENTITY, (0..skin.get_bind_count()).map(bind).collect()))
    } else if let Some(attachment) = attachment {
        // godot-vrm renames bones, and leaves their attachments with the old names.
        let named = is_ours(attachment.get_parent())?.find_bone(&attachment.get_bone_name());
        let bone = [named, attachment.get_bone_idx()].into_iter().find(|&bone| bone >= 0)?;
        Some((transform_within(&node, &attachment.upcast()), vec![binds.index((bone, Transform3D::IDENTITY))]))
    } else {
        Some((transform_within(&node, root), Vec::new()))
    }
}

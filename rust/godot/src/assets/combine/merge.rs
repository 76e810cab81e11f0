//! Joins pieces into one mesh, with a surface for each material in the order of their first use.

use godot::classes::ArrayMesh;
use godot::classes::mesh::{ArrayFormat, ArrayType, BlendShapeMode, PrimitiveType};
use godot::meta::PackedElement;
use godot::prelude::*;

use super::piece::{Piece, Shape};

pub fn mesh(pieces: &[&Piece]) -> Gd<ArrayMesh> {
    let (mut mesh, mut names, mut materials) = (ArrayMesh::new_gd(), Vec::new(), Vec::new());
    mesh.set_blend_shape_mode(BlendShapeMode::NORMALIZED);
    for (name, _) in pieces.iter().flat_map(|piece| &piece.shapes) {
        if !names.contains(&name) {
            names.push(name);
            mesh.add_blend_shape(name);
        }
    }
    for material in pieces.iter().map(|piece| &piece.material) {
        if !materials.contains(&material) {
            materials.push(material);
            let own: Vec<_> = pieces.iter().copied().filter(|piece| piece.material == *material).collect();
            add_surface(&mut mesh, &own, &names);
            let surface = mesh.get_surface_count() - 1;
            mesh.surface_set_material(surface, material);
        }
    }
    mesh
}

/// Concatenates one vertex array across the pieces, using `filler` for each vertex of a piece that lacks the array.
/// Returns nil if every piece lacks it.
fn joined<'a, T: PackedElement + Copy + 'a>(
    pieces: &[&'a Piece],
    filler: &[T],
    of: impl Fn(&'a Piece) -> &'a [T],
) -> Variant {
    if pieces.iter().all(|piece| of(piece).is_empty()) {
        return Variant::nil();
    }
    let mut all = Vec::new();
    for piece in pieces {
        let count = piece.rest.vertices.len();
        match of(piece).len() / count.max(1) {
            0 => all.extend(filler.repeat(count)),
            // A piece with four bones for each vertex is padded if another piece has eight.
            width => {
                all.extend(of(piece).chunks(width).flat_map(|own| own.iter().chain(&filler[width.min(filler.len())..])))
            }
        }
    }
    PackedArray::<T>::from(&all[..]).to_variant()
}

fn shape_arrays<'a>(pieces: &[&'a Piece], shape: impl Fn(&'a Piece) -> &'a Shape) -> VarArray {
    let mut arrays = VarArray::new();
    arrays.resize(ArrayType::MAX.ord() as usize, &Variant::nil());
    arrays.set(ArrayType::VERTEX.ord() as usize, &joined(pieces, &[Vector3::ZERO], |piece| &shape(piece).vertices));
    arrays.set(ArrayType::NORMAL.ord() as usize, &joined(pieces, &[Vector3::UP], |piece| &shape(piece).normals));
    arrays
        .set(ArrayType::TANGENT.ord() as usize, &joined(pieces, &[1.0, 0.0, 0.0, 1.0], |piece| &shape(piece).tangents));
    arrays
}

fn add_surface(mesh: &mut Gd<ArrayMesh>, pieces: &[&Piece], names: &[&StringName]) {
    let has_eight_bones = pieces.iter().any(|piece| piece.bones.len() > 4 * piece.rest.vertices.len());
    let (influences, flags) =
        if has_eight_bones { (8, ArrayFormat::FLAG_USE_8_BONE_WEIGHTS) } else { (4, ArrayFormat::from_ord(0)) };
    let (mut indices, mut first) = (Vec::new(), 0);
    for piece in pieces {
        indices.extend(piece.indices.iter().map(|index| index + first));
        first += piece.rest.vertices.len() as i32;
    }

    let mut arrays = shape_arrays(pieces, |piece| &piece.rest);
    for (kind, array) in [
        (ArrayType::TEX_UV, joined(pieces, &[Vector2::ZERO], |piece| &piece.uvs)),
        (ArrayType::TEX_UV2, joined(pieces, &[Vector2::ZERO], |piece| &piece.second_uvs)),
        (ArrayType::COLOR, joined(pieces, &[Color::WHITE], |piece| &piece.colors)),
        (ArrayType::BONES, joined(pieces, &[0; 8][..influences], |piece| &piece.bones)),
        (ArrayType::WEIGHTS, joined(pieces, &[0f32; 8][..influences], |piece| &piece.weights)),
        (ArrayType::INDEX, PackedInt32Array::from(indices).to_variant()),
    ] {
        arrays.set(kind.ord() as usize, &array);
    }
    let shape = |name: &&StringName| {
        shape_arrays(pieces, |piece| piece.shapes.iter().find(|own| own.0 == **name).map_or(&piece.rest, |own| &own.1))
    };
    let shapes: Array<AnyArray> = names.iter().map(|name| shape(name).upcast_any_array()).collect();
    mesh.add_surface_from_arrays_ex(PrimitiveType::TRIANGLES, &arrays).blend_shapes(&shapes).flags(flags).done();
}

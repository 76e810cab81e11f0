//! Reads the meshes of a text `.x` file, as MMD shows an accessory.

mod syntax;

use glam::{Affine3A, Mat4, Vec2, Vec3, Vec4};
use rustc_hash::FxHashMap;

use super::mend::MAX_MATERIALS;
use super::{Format, MmdModel, ModelMaterial, Vertex};
use crate::text::{self, TextPosition};
use syntax::Object;

/// As in `xof 0302txt 0064`: the signature, the version, the form and the size of a float.
const HEADER: usize = 16;
/// MMD draws an accessory at ten times its size. This also turns to the dancer's axes.
const TO_MODEL: Vec3 = Vec3::new(10.0, 10.0, -10.0);

pub fn is_x(bytes: &[u8]) -> bool {
    header(bytes).starts_with("xof ")
}

fn header(bytes: &[u8]) -> String {
    text::decode(&bytes[..bytes.len().min(4 * HEADER)])
}

pub fn read(bytes: &[u8]) -> Result<MmdModel, String> {
    if header(bytes).get(8..11) != Some("txt") {
        return Err("byte 8: this .x is binary or compressed. Save it as text, or as PMX with PMX Editor".into());
    }
    let text = text::decode(bytes);
    let root = syntax::parse(&text, HEADER)?;
    let mut reader =
        Reader { named: FxHashMap::default(), model: MmdModel { format: Format::X, ..MmdModel::default() } };
    reader.add_frame(&root, Affine3A::from_scale(TO_MODEL)).map_err(|object| {
        let (place, kind) = (TextPosition::of(&text, object.offset), object.kind);
        format!("{place}: this {kind} is damaged: its counts or indices do not match its data")
    })?;
    match reader.model.materials.len() {
        0 => Err(format!("{}: the file ends without a Mesh", TextPosition::of(&text, text.len()))),
        count if count > MAX_MATERIALS => Err(format!("line 1: it has {count} materials, over {MAX_MATERIALS}")),
        _ => Ok(reader.model),
    }
}

/// The error is the object that is damaged.
type Checked<'a, T> = Result<T, &'a Object<'a>>;

struct Reader<'a> {
    /// The materials that a mesh may refer to by name.
    named: FxHashMap<&'a str, &'a Object<'a>>,
    model: MmdModel,
}

impl<'a> Reader<'a> {
    fn add_frame(&mut self, frame: &'a Object, mut transform: Affine3A) -> Checked<'a, ()> {
        if let Some(matrix) = frame.child("FrameTransformMatrix") {
            transform *= Affine3A::from_mat4(Mat4::from_cols_array(&Numbers::of(matrix).floats()?));
        }
        self.named.extend(frame.children.iter().filter(|child| child.is("Material")).map(|child| (child.name, child)));
        for child in &frame.children {
            if child.is("Frame") {
                self.add_frame(child, transform)?;
            } else if child.is("Mesh") {
                self.add_mesh(child, transform)?;
            }
        }
        Ok(())
    }

    fn add_mesh(&mut self, object: &'a Object, transform: Affine3A) -> Checked<'a, ()> {
        let mesh = Mesh::read(object)?;
        let (mut materials, choices) = self.materials_of(object)?;
        let for_normals = transform.matrix3.inverse().transpose();
        // A corner has a normal of its own, so a position may become several vertices.
        let mut vertices = FxHashMap::default();
        for (number, face) in mesh.faces.iter().enumerate() {
            let mut corners = Vec::new();
            for (corner, &index) in face.iter().enumerate() {
                let normal = mesh.normal(number, corner);
                corners.push(*vertices.entry((index, normal.to_array().map(f32::to_bits))).or_insert_with(|| {
                    let position = transform.transform_point3(mesh.positions[index]);
                    self.model.vertices.push(Vertex {
                        position: if position.length() < 1e9 { position } else { Vec3::ZERO },
                        normal: (for_normals * normal).normalize_or(Vec3::Y),
                        uv: mesh.uvs.get(index).copied().unwrap_or_default(),
                        ..Vertex::default()
                    });
                    self.model.vertices.len() as u32 - 1
                }));
            }
            // The list may stop early, and its last choice then holds for the remaining faces.
            let choice = choices.get(number).or(choices.last()).map_or(0, |&choice| choice.min(materials.len() - 1));
            for pair in corners.windows(2).skip(1) {
                materials[choice].triangles.push([corners[0], pair[0], pair[1]]);
            }
        }
        self.model.materials.append(&mut materials);
        Ok(())
    }

    /// At least one material, and each face's choice among them.
    fn materials_of(&mut self, mesh: &'a Object) -> Checked<'a, (Vec<ModelMaterial>, Vec<usize>)> {
        let (mut materials, mut choices) = (Vec::new(), Vec::new());
        if let Some(list) = mesh.child("MeshMaterialList") {
            let mut numbers = Numbers::of(list);
            let _material_count = numbers.whole()?;
            choices = numbers.list(Numbers::whole)?;
            for child in list.children.iter().take(MAX_MATERIALS + 1) {
                let object = if child.is("Material") { child } else { self.named.get(child.name).ok_or(list)? };
                self.named.insert(object.name, object);
                materials.push(material(object)?);
            }
        }
        if materials.is_empty() {
            materials.push(with_color(Vec4::ONE));
        }
        for (number, material) in materials.iter_mut().enumerate().filter(|(_, material)| material.name.is_empty()) {
            material.name = format!("材質{}", self.model.materials.len() + number + 1);
        }
        Ok((materials, choices))
    }
}

fn with_color(diffuse: Vec4) -> ModelMaterial {
    let is_double_sided = diffuse.w < 1.0;
    ModelMaterial { diffuse, is_double_sided, casts_shadow: true, receives_shadow: true, ..ModelMaterial::default() }
}

fn material<'a>(object: &'a Object) -> Checked<'a, ModelMaterial> {
    let mut numbers = Numbers::of(object);
    let (diffuse, [power], specular) = (numbers.floats()?.into(), numbers.floats()?, Vec3::from(numbers.floats()?));
    let emissive = numbers.floats()?.into();
    let mut material = ModelMaterial {
        name: object.name.into(),
        specular: specular.extend(power),
        ambient: emissive,
        ..with_color(diffuse)
    };
    if let Some(path) = object.child("TextureFilename").and_then(|texture| texture.strings.first()) {
        material.set_textures(&path.replace(r"\\", r"\"));
    }
    Ok(material)
}

struct Mesh {
    positions: Vec<Vec3>,
    faces: Vec<Vec<usize>>,
    uvs: Vec<Vec2>,
    normals: Vec<Vec3>,
    /// For each corner of each face, its index in `normals`.
    normal_faces: Vec<Vec<usize>>,
}

impl Mesh {
    fn read<'a>(object: &'a Object) -> Checked<'a, Self> {
        let (positions, faces) = Numbers::of(object).vectors_and_faces()?;
        let normals = object.child("MeshNormals").map(|normals| Numbers::of(normals).vectors_and_faces());
        let (normals, normal_faces) = match normals.transpose()? {
            Some(given) => given,
            None => (smooth_normals(&positions, &faces), faces.clone()),
        };
        let uvs = object.child("MeshTextureCoords").map(|uvs| Numbers::of(uvs).list(|uv| uv.floats().map(Vec2::from)));
        Ok(Self { positions, faces, uvs: uvs.transpose()?.unwrap_or_default(), normals, normal_faces })
    }

    fn normal(&self, face: usize, corner: usize) -> Vec3 {
        self.normal_faces.get(face).and_then(|face| face.get(corner)).map_or(Vec3::Y, |&index| self.normals[index])
    }
}

fn smooth_normals(positions: &[Vec3], faces: &[Vec<usize>]) -> Vec<Vec3> {
    let mut normals = vec![Vec3::ZERO; positions.len()];
    for face in faces {
        let &[a, b, c, ..] = face.as_slice() else { continue };
        let normal = (positions[b] - positions[a]).cross(positions[c] - positions[a]).normalize_or_zero();
        for &corner in face {
            normals[corner] += normal;
        }
    }
    normals
}

/// Takes an object's numbers in their order.
struct Numbers<'a> {
    object: &'a Object<'a>,
    rest: &'a [f64],
}

impl<'a> Numbers<'a> {
    fn of(object: &'a Object) -> Self {
        Self { object, rest: &object.numbers }
    }

    fn floats<const N: usize>(&mut self) -> Checked<'a, [f32; N]> {
        let (taken, rest) = self.rest.split_first_chunk::<N>().ok_or(self.object)?;
        self.rest = rest;
        Ok(taken.map(|number| number.clamp(-1e6, 1e6) as f32))
    }

    fn whole(&mut self) -> Checked<'a, usize> {
        let (&number, rest) = self.rest.split_first().filter(|(number, _)| **number >= 0.0).ok_or(self.object)?;
        self.rest = rest;
        Ok(number as usize)
    }

    /// A false count runs out of numbers, having allocated no more than the object holds.
    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Checked<'a, T>) -> Checked<'a, Vec<T>> {
        (0..self.whole()?).map(|_| item(self)).collect()
    }

    fn vectors_and_faces(mut self) -> Checked<'a, (Vec<Vec3>, Vec<Vec<usize>>)> {
        let vectors = self.list(|vector| vector.floats().map(Vec3::from))?;
        let faces = self.list(|face| face.list(Self::whole))?;
        if faces.iter().flatten().any(|&index| index >= vectors.len()) {
            return Err(self.object);
        }
        Ok((vectors, faces))
    }
}

//! The layout of a PMX 2.0 or 2.1.

use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8, UTF_16LE};
use glam::{Quat, Vec3, Vec4};

use super::file::{File, NOTHING, Read, Target};
use super::mend::{self, Faces};
use super::*;

// A bone's flags.
const TAIL_IS_BONE: usize = 0x1;
const IS_IK: usize = 0x20;
const APPENDS_GLOBALLY: usize = 0x80;
const APPENDS_ROTATION: usize = 0x100;
const APPENDS_TRANSLATION: usize = 0x200;
const HAS_FIXED_AXIS: usize = 0x400;
const HAS_LOCAL_AXES: usize = 0x800;
const IS_AFTER_PHYSICS: usize = 0x1000;
const HAS_EXTERNAL_PARENT: usize = 0x2000;

// A material's flags.
const IS_DOUBLE_SIDED: u8 = 0x1;
const CASTS_SHADOW: u8 = 0x4;
const RECEIVES_SHADOW: u8 = 0x8;
const HAS_EDGE: u8 = 0x10;
const DRAWS_POINTS_OR_LINES: u8 = 0xC0;

const VERSION_2_1: &str = "this is PMX 2.1, which plays without its additions, as in MMD: no soft bodies, flip or \
                           impulse morphs, vertex colours, points or lines. QDEF is BDEF4, and joints are springs";

/// What the header says about the records.
#[derive(Clone, Copy)]
struct Layout {
    encoding: &'static Encoding,
    extra_uvs: usize,
    /// The bytes in an index of each `Target`.
    widths: [usize; 6],
}

pub fn read(bytes: &[u8]) -> Read<MmdModel> {
    let (mut file, mut model) = (File::new(bytes), MmdModel::default());
    file.bytes(4)?;
    if file.number()? > 2.05 {
        file.warn(4, VERSION_2_1);
    }
    let size = file.count(1, 1)?;
    let layout = Layout::new(file.bytes(size)?).ok_or_else(|| file.damaged(8))?;
    file.enter("names and comments");
    model.name = layout.names(&mut file)?;
    model.comment = layout.names(&mut file)?;

    file.enter("vertices");
    model.vertices = file.list(4, 38, |file| layout.vertex(file))?;
    let mut faces = Faces::read(&mut file, layout.widths[Target::Vertex as usize])?;
    file.enter("textures");
    let textures = file.list(4, 4, |file| Ok(Arc::from(layout.text(file)?.trim())))?;
    file.enter("materials");
    model.materials = file.list(4, 86, |file| layout.material(file, &textures, &mut faces))?;
    file.check_references(Target::Texture, "texture", textures.len());
    file.enter("bones");
    model.bones = file.list(4, 28, |file| layout.bone(file))?;

    let outcome = layout.morphs_and_physics(&mut file, &mut model);
    mend::finish(model, file, outcome)
}

impl Layout {
    fn new(globals: &[u8]) -> Option<Self> {
        let [encoding @ 0..=1, extra_uvs @ 0..=4, widths @ ..] = globals else { return None };
        let widths = widths.first_chunk::<6>()?.map(usize::from);
        let encoding = if *encoding == 0 { UTF_16LE } else { UTF_8 };
        let is_valid = widths.iter().all(|width| matches!(width, 1 | 2 | 4));
        is_valid.then_some(Self { encoding, extra_uvs: usize::from(*extra_uvs), widths })
    }

    fn text(self, file: &mut File) -> Read<String> {
        let size = file.count(4, 1)?;
        file.text(size, self.encoding)
    }

    /// Reads a Japanese and an English text. The second counts only if the first is empty.
    fn names(self, file: &mut File) -> Read<String> {
        let (japanese, english) = (self.text(file)?, self.text(file)?);
        Ok(if japanese.is_empty() { english } else { japanese })
    }

    fn index(self, file: &mut File, target: Target) -> Read<Option<usize>> {
        file.index(target, self.widths[target as usize])
    }

    fn required(self, file: &mut File, target: Target) -> Read<usize> {
        Ok(self.index(file, target)?.unwrap_or(NOTHING))
    }

    fn vertex(self, file: &mut File) -> Read<Vertex> {
        let mut vertex =
            Vertex { position: file.point()?, normal: file.point()?, uv: file.vec2()?, ..Vertex::default() };
        file.bytes(16 * self.extra_uvs)?;
        let (offset, kind) = (file.offset(), file.byte()?);
        let count = [1, 2, 4, 2, 4].get(usize::from(kind)).copied().ok_or_else(|| file.damaged(offset))?;
        for bone in &mut vertex.bones[..count] {
            *bone = self.required(file, Target::Bone)?.try_into().unwrap_or(u16::MAX);
        }
        vertex.weights = match count {
            1 => [1.0, 0.0, 0.0, 0.0],
            2 => file.number().map(|first| [first, 1.0 - first, 0.0, 0.0])?,
            _ => file.vec4()?.into(),
        };
        if kind == 3 {
            vertex.sdef = Some(Box::new([file.point()?, file.point()?, file.point()?]));
        }
        vertex.edge_scale = file.number()?;
        Ok(vertex)
    }

    fn material(self, file: &mut File, textures: &[Arc<str>], faces: &mut Faces) -> Read<ModelMaterial> {
        let texture = |file: &mut File| -> Read<_> {
            let path = self.index(file, Target::Texture)?.and_then(|index| textures.get(index));
            Ok(path.filter(|path| !path.is_empty()).cloned())
        };
        let (name, diffuse, specular, ambient) = (self.names(file)?, file.vec4()?, file.vec4()?, file.vec3()?);
        let (flags, edge_color, edge_size) = (file.byte()?, file.vec4()?, file.number()?);
        let (main, sphere, offset) = (texture(file)?, texture(file)?, file.offset());
        let sphere_mode = match file.byte()? {
            1 => Some(SphereMode::Multiply),
            2 => Some(SphereMode::Add),
            3 if sphere.is_some() => {
                file.warn(offset, "a material has a sub-texture, which is not drawn");
                None
            }
            _ => None,
        };
        let toon = match file.byte()? {
            0 => texture(file)?.map_or(ToonRamp::None, ToonRamp::File),
            _ => Some(file.byte()?).filter(|&number| number < 10).map_or(ToonRamp::None, ToonRamp::Shared),
        };
        let _memo = self.text(file)?;
        let triangles = faces.take(file)?;
        Ok(ModelMaterial {
            name,
            triangles: if flags & DRAWS_POINTS_OR_LINES == 0 { triangles } else { Vec::new() },
            diffuse,
            specular,
            ambient,
            is_double_sided: flags & IS_DOUBLE_SIDED != 0,
            casts_shadow: flags & CASTS_SHADOW != 0,
            receives_shadow: flags & RECEIVES_SHADOW != 0,
            has_edge: flags & HAS_EDGE != 0,
            edge_color,
            edge_size,
            texture: main,
            sphere: sphere.zip(sphere_mode),
            toon,
        })
    }

    fn bone(self, file: &mut File) -> Read<ModelBone> {
        file.bone_offsets.push(file.offset());
        let mut bone = ModelBone {
            name: self.names(file)?,
            position: file.point()?,
            parent: self.index(file, Target::Bone)?,
            layer: file.unsigned(4)? as i32,
            ..ModelBone::default()
        };
        let flags = file.unsigned(2)?;
        let has = |flag: usize| flags & flag != 0;
        bone.is_after_physics = has(IS_AFTER_PHYSICS);
        file.bytes(if has(TAIL_IS_BONE) { self.widths[Target::Bone as usize] } else { 12 })?;
        if has(APPENDS_ROTATION | APPENDS_TRANSLATION) {
            bone.append = Some(Append {
                source: self.required(file, Target::Bone)?,
                ratio: file.number()?,
                rotates: has(APPENDS_ROTATION),
                translates: has(APPENDS_TRANSLATION),
                is_global: has(APPENDS_GLOBALLY),
            });
        }
        if has(HAS_FIXED_AXIS) {
            bone.fixed_axis = Some(file.point()?.normalize_or_zero());
        }
        // These two only help with editing.
        file.bytes(24 * usize::from(has(HAS_LOCAL_AXES)) + 4 * usize::from(has(HAS_EXTERNAL_PARENT)))?;
        if has(IS_IK) {
            bone.ik = Some(Ik {
                effector: self.required(file, Target::Bone)?,
                loops: file.unsigned(4)? as u32,
                unit_angle: file.number()?,
                links: file.list(4, 2, |file| self.link(file))?,
            });
        }
        Ok(bone)
    }

    fn link(self, file: &mut File) -> Read<IkLink> {
        let bone = self.required(file, Target::Bone)?;
        if file.byte()? == 0 {
            return Ok(IkLink { bone, limits: None });
        }
        // Mirroring Z reverses the turns about X and Y.
        let [a, b] = [file.vec3()?, file.vec3()?].map(|angles| angles * Vec3::new(-1.0, -1.0, 1.0));
        Ok(IkLink { bone, limits: Some([a.min(b), a.max(b)]) })
    }

    fn morphs_and_physics(self, file: &mut File, model: &mut MmdModel) -> Read<()> {
        file.enter("morphs");
        for _ in 0..file.count(4, 14)? {
            model.morphs.push(self.morph(file)?);
        }
        file.enter("display frames");
        file.list(4, 13, |file| self.display_frame(file))?;
        file.enter("rigid bodies");
        let bodies = file.list(4, 70, |file| {
            self.names(file)?;
            file.body(self.widths[Target::Bone as usize])
        })?;
        file.enter("joints");
        model.joints = file.list(4, 107, |file| {
            let (_names, _kind) = (self.names(file)?, file.byte()?);
            file.joint(self.widths[Target::Body as usize])
        })?;
        // Without their joints, the bodies would drag the hair to the floor.
        model.bodies = bodies;
        Ok(())
    }

    fn morph(self, file: &mut File) -> Read<Morph> {
        let (name, _panel, offset) = (self.names(file)?, file.byte()?, file.offset());
        let skip = |file: &mut File, target: Target, size: usize| {
            let size = size + self.widths[target as usize];
            file.list(4, size, |file| file.bytes(size).map(drop)).map(|_| Offsets::Unused)
        };
        let offsets = match file.byte()? {
            0 => Offsets::Group(file.list(4, 5, |file| Ok((self.required(file, Target::Morph)?, file.number()?)))?),
            1 => Offsets::Vertex(file.list(4, 13, |file| Ok((self.required(file, Target::Vertex)?, file.point()?)))?),
            2 => Offsets::Bone(file.list(4, 29, |file| self.bone_offset(file))?),
            3 => {
                Offsets::Uv(file.list(4, 17, |file| {
                    Ok((self.required(file, Target::Vertex)?, file.vec4()?.truncate().truncate()))
                })?)
            }
            // The additional UVs are read only by effect files.
            4..=7 => skip(file, Target::Vertex, 16)?,
            8 => Offsets::Material(file.list(4, 114, |file| self.material_offset(file))?),
            9 => skip(file, Target::Morph, 4)?,
            10 => skip(file, Target::Body, 25)?,
            _ => return Err(file.damaged(offset)),
        };
        Ok(Morph { name, offsets })
    }

    fn bone_offset(self, file: &mut File) -> Read<BoneOffset> {
        let (bone, translation) = (self.required(file, Target::Bone)?, file.point()?);
        let rotation = (file.vec4()? * Vec4::new(-1.0, -1.0, 1.0, 1.0)).normalize_or(Vec4::W);
        let shortest = Quat::from_vec4(rotation * rotation.w.signum());
        Ok(BoneOffset { bone, translation, rotation: shortest.to_scaled_axis() })
    }

    fn material_offset(self, file: &mut File) -> Read<MaterialOffset> {
        Ok(MaterialOffset {
            material: self.index(file, Target::Material)?,
            multiplies: file.byte()? == 0,
            diffuse: file.vec4()?,
            specular: file.vec4()?,
            ambient: file.vec3()?,
            edge_color: file.vec4()?,
            edge_size: file.number()?,
            tints: [file.vec4()?, file.vec4()?, file.vec4()?],
        })
    }

    fn display_frame(self, file: &mut File) -> Read<()> {
        let (_names, _is_special) = (self.names(file)?, file.byte()?);
        for _ in 0..file.count(4, 2)? {
            let target = if file.byte()? == 0 { Target::Bone } else { Target::Morph };
            file.bytes(self.widths[target as usize])?;
        }
        Ok(())
    }
}

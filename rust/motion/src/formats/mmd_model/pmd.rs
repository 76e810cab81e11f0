//! The layout of a PMD, and what its kinds of bone mean in PMX's terms.

use std::f32::consts::PI;

use encoding_rs::SHIFT_JIS;
use glam::{Vec3, Vec4};

use super::file::{File, NOTHING, Read, Target};
use super::mend::{self, Faces};
use super::*;

const NAME: usize = 20;
const COMMENT: usize = 256;
const FRAME_NAME: usize = 50;
const TOON_PATH: usize = 100;

// The kinds of bone that do more than follow their keys.
const UNDER_ROTATION: u8 = 5;
const TWIST: u8 = 8;
const ROTATION_SHARE: u8 = 9;

/// A knee bends backwards only. PMD has no limits, so MMD knows knees by their name.
const KNEE_LIMITS: [Vec3; 2] = [Vec3::new(0.5f32.to_radians(), 0.0, 0.0), Vec3::new(PI, 0.0, 0.0)];
/// By a convention of MMD's, a material with this alpha is left out of the self-shadow.
const SHADOWLESS_ALPHA: f32 = 0.98;

pub fn read(bytes: &[u8]) -> Read<MmdModel> {
    let (mut file, mut model) = (File::new(bytes), MmdModel { format: Format::Pmd, ..MmdModel::default() });
    let _signature_and_version = file.bytes(7)?;
    model.name = file.text(NAME, SHIFT_JIS)?;
    model.comment = file.text(COMMENT, SHIFT_JIS)?;

    file.enter("vertices");
    model.vertices = file.list(4, 38, vertex)?;
    let mut faces = Faces::read(&mut file, 2)?;
    file.enter("materials");
    model.materials = file.list(4, 70, |file| material(file, &mut faces))?;
    file.enter("bones");
    model.bones = bones(&mut file)?;

    let outcome = later_sections(&mut file, &mut model);
    for (number, material) in model.materials.iter_mut().enumerate() {
        material.name = format!("材質{}", number + 1);
    }
    mend::finish(model, file, outcome)
}

fn vertex(file: &mut File) -> Read<Vertex> {
    let (position, normal, uv) = (file.point()?, file.point()?, file.vec2()?);
    let [first, second] = [bone_index(file)?, bone_index(file)?].map(|bone| bone as u16);
    let (share, has_edge) = (f32::from(file.byte()?.min(100)) / 100.0, file.byte()? == 0);
    let (bones, weights) = ([first, second, 0, 0], [share, 1.0 - share, 0.0, 0.0]);
    Ok(Vertex { position, normal, uv, bones, weights, sdef: None, edge_scale: has_edge.into() })
}

fn bone_index(file: &mut File) -> Read<usize> {
    Ok(file.index(Target::Bone, 2)?.unwrap_or(NOTHING))
}

fn material(file: &mut File, faces: &mut Faces) -> Read<ModelMaterial> {
    let (diffuse, power, specular, ambient) = (file.vec4()?, file.number()?, file.vec3()?, file.vec3()?);
    let (toon, has_edge) = (file.byte()?, file.byte()? != 0);
    let has_shadow = (diffuse.w - SHADOWLESS_ALPHA).abs() > 1e-4;
    let mut material = ModelMaterial {
        triangles: faces.take(file)?,
        diffuse,
        specular: specular.extend(power),
        ambient,
        is_double_sided: diffuse.w < 1.0,
        casts_shadow: has_shadow,
        receives_shadow: has_shadow,
        has_edge,
        edge_color: Vec4::W,
        edge_size: 1.0,
        toon: if toon < 10 { ToonRamp::Shared(toon) } else { ToonRamp::None },
        ..ModelMaterial::default()
    };
    material.set_textures(&file.text(NAME, SHIFT_JIS)?);
    Ok(material)
}

fn bones(file: &mut File) -> Read<Vec<ModelBone>> {
    let records = file.list(2, 39, |file| {
        file.bone_offsets.push(file.offset());
        let (name, parent) = (file.text(NAME, SHIFT_JIS)?, file.index(Target::Bone, 2)?);
        let (tail, kind, argument) = (file.unsigned(2)?, file.byte()?, file.unsigned(2)?);
        Ok((ModelBone { name, parent, position: file.point()?, ..ModelBone::default() }, tail, kind, argument))
    })?;
    let mut bones = Vec::new();
    for (bone, tail, kind, argument) in &records {
        let mut bone = bone.clone();
        let append = |source, ratio| Some(Append { source, ratio, rotates: true, translates: false, is_global: false });
        match *kind {
            // It comes after the IK, whose result it may copy.
            UNDER_ROTATION => (bone.append, bone.layer) = (append(*argument, 1.0), 2),
            ROTATION_SHARE => bone.append = append(*tail, f32::from(*argument as i16) / 100.0),
            TWIST => {
                bone.fixed_axis = records.get(*tail).and_then(|tail| (tail.0.position - bone.position).try_normalize())
            }
            _ => {}
        }
        bones.push(bone);
    }
    Ok(bones)
}

/// The sections after the display lists were added to the format one by one, so a file may end before any of them.
fn later_sections(file: &mut File, model: &mut MmdModel) -> Read<()> {
    file.enter("IK chains");
    for _ in 0..file.count(2, 11)? {
        add_ik(file, &mut model.bones)?;
    }
    file.enter("morphs");
    let morph_count = morphs(file, &mut model.morphs)?;
    file.enter("display frames");
    let shown_morphs = file.count(1, 2)?;
    file.bytes(2 * shown_morphs)?;
    let frame_count = file.count(1, FRAME_NAME)?;
    file.bytes(FRAME_NAME * frame_count)?;
    file.list(4, 3, |file| file.bytes(3).map(drop))?;

    file.enter("English names");
    if !file.is_at_end() && file.byte()? != 0 {
        let names = 1 + model.bones.len() + morph_count.saturating_sub(1);
        file.bytes(COMMENT + NAME * names + FRAME_NAME * frame_count)?;
    }
    if !file.is_at_end() {
        toon_paths(file, &mut model.materials)?;
    }
    if !file.is_at_end() {
        physics(file, model)?;
    }
    Ok(())
}

fn add_ik(file: &mut File, bones: &mut Vec<ModelBone>) -> Read<()> {
    let (offset, goal, effector) = (file.offset(), bone_index(file)?, bone_index(file)?);
    let (link_count, loops, weight) = (file.byte()?, file.unsigned(2)? as u32, file.number()?);
    let mut links = Vec::new();
    for _ in 0..link_count {
        let bone = bone_index(file)?;
        let is_knee = bones.get(bone).is_some_and(|bone| bone.name.ends_with("ひざ"));
        links.push(IkLink { bone, limits: is_knee.then_some(KNEE_LIMITS) });
    }
    let ik = Some(Ik { effector, loops, unit_angle: 4.0 * weight, links });
    let Some(bone) = bones.get_mut(goal) else { return Ok(()) };
    if bone.ik.is_none() {
        (bone.ik, bone.layer) = (ik, 1);
    } else {
        // A PMX bone has one chain, so each further one gets a bone in the same place.
        let (name, position) = (format!("{}+", bone.name), bone.position);
        bones.push(ModelBone { name, position, parent: Some(goal), layer: 1, ik, ..ModelBone::default() });
        file.bone_offsets.push(offset);
    }
    Ok(())
}

/// The first morph lists the vertices that any morph moves, and the others index that list. Returns the count of all.
fn morphs(file: &mut File, morphs: &mut Vec<Morph>) -> Read<usize> {
    let (count, mut base) = (file.count(2, 25)?, Vec::new());
    for number in 0..count {
        let (name, size, _panel) = (file.text(NAME, SHIFT_JIS)?, file.count(4, 16)?, file.byte()?);
        let mut offsets = Vec::new();
        for _ in 0..size {
            let (offset, index, change) = (file.offset(), file.unsigned(4)?, file.point()?);
            match base.get(index) {
                _ if number == 0 => base.push(index),
                Some(&vertex) => offsets.push((vertex, change)),
                None => file.warn(offset, "a morph moves a vertex that the base morph lacks, which is ignored"),
            }
        }
        if number > 0 {
            morphs.push(Morph { name, offsets: Offsets::Vertex(offsets) });
        }
    }
    Ok(count)
}

fn toon_paths(file: &mut File, materials: &mut [ModelMaterial]) -> Read<()> {
    file.enter("toon textures");
    for number in 0..10 {
        let path = file.text(TOON_PATH, SHIFT_JIS)?;
        for material in materials.iter_mut().filter(|material| material.toon == ToonRamp::Shared(number)) {
            if !path.trim().is_empty() {
                material.toon = ToonRamp::File(path.trim().into());
            }
        }
    }
    Ok(())
}

fn physics(file: &mut File, model: &mut MmdModel) -> Read<()> {
    file.enter("rigid bodies");
    let mut bodies = file.list(4, 83, |file| file.bytes(NAME).and_then(|_| file.body(2)))?;
    for body in &mut bodies {
        // A body is placed relative to its bone, or to the first bone if it has none.
        let origin = model.bones.get(body.bone.unwrap_or(0)).map_or(Vec3::ZERO, |bone| bone.position);
        body.position += origin.with_z(-origin.z);
        if body.mode == BodyMode::FollowsBone {
            body.bone.get_or_insert(0);
        }
    }
    file.enter("joints");
    model.joints = file.list(4, 124, |file| file.bytes(NAME).and_then(|_| file.joint(4)))?;
    model.bodies = bodies;
    Ok(())
}

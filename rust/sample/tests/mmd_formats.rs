//! The PMX and PMD writers, read back by an independent parser.

use glam::{Vec3, Vec4, vec3};
use mmd_anim::format::pmd::parse_pmd_model;
use mmd_anim::format::pmx::parse_pmx_model;
use odori_sample::mmd::*;

/// Has every kind of record.
fn model() -> Model {
    let (bones, weights) = ([0, 1, 2, -1], [0.2, 0.5, 0.3, 0.0]);
    let skins = [
        Skin::Bdef1 { bone: 1 },
        Skin::Bdef2 { bones: [0, 1], weight: 0.25 },
        Skin::Bdef4 { bones, weights },
        Skin::Sdef { bones: [1, 2], weight: 0.75, center: Vec3::Y, r0: Vec3::X, r1: Vec3::Z },
        Skin::Qdef { bones, weights },
    ];
    let links = vec![IkLink { bone: 1, limits: Some([-Vec3::X, Vec3::Y]) }, IkLink::free(0)];
    let offsets = [
        Offsets::Group(vec![(1, 0.5)]),
        Offsets::Vertex(vec![(4, Vec3::X), (2, Vec3::Y)]),
        Offsets::Bone(vec![BoneOffset { bone: 2, ..BoneOffset::default() }]),
        Offsets::Uv(vec![(1, Vec4::X)]),
        Offsets::AdditionalUv(1, vec![(3, Vec4::W)]),
        Offsets::Material(vec![MaterialOffset { edge_size: 2.0, ..MaterialOffset::default() }]),
        Offsets::Flip(vec![(1, 1.0)]),
        Offsets::Impulse(vec![Impulse { body: 1, torque: Vec3::Z, ..Impulse::default() }]),
    ];
    let material = Material { index_count: 3, ..Material::default() };
    Model {
        name: "試験".into(),
        comment: "説明".into(),
        vertices: skins.map(|skin| Vertex { skin, additional_uvs: Vec4::AXES, ..Vertex::default() }).into(),
        indices: vec![0, 1, 2, 2, 3, 4],
        textures: ["a.png", "b.sph", "c.bmp"].map(String::from).into(),
        materials: vec![
            Material {
                texture: 0,
                sphere: 1,
                sphere_mode: SphereMode::Multiply,
                toon: Toon::Texture(2),
                ..material.clone()
            },
            Material { edge: true, toon: Toon::Shared(0), ..material },
        ],
        bones: vec![
            Bone { local_axes: Some([Vec3::X, Vec3::Z]), external_parent: Some(7), ..Bone::new("根", -1, Vec3::X) },
            Bone { fixed_axis: Some(Vec3::Y), ..Bone::new("捩", 0, Vec3::Y) },
            Bone { append: Some(Append::rotation(0, 0.25)), after_physics: true, ..Bone::new("先", 1, Vec3::Y * 2.0) },
            Bone { ik: Some(Ik { target: 2, links, ..Ik::default() }), layer: 3, ..Bone::new("ＩＫ", -1, Vec3::Z) },
        ],
        morphs: offsets.map(|offsets| Morph::new("形", offsets)).into(),
        bodies: vec![Body::default(), Body { bone: 1, mask: 0xFF0E, position: vec3(1.0, 3.0, 0.0), ..Body::default() }],
        joints: vec![Joint { bodies: [0, 1], angular_spring: vec3(1.0, 2.0, 3.0), ..Joint::default() }],
    }
}

#[test]
fn every_layout_holds_the_same_model() {
    let mixed = IndexSizes { vertex: 2, texture: 1, material: 4, bone: 1, morph: 2, body: 4 };
    for index_sizes in [IndexSizes::all(1), IndexSizes::all(2), IndexSizes::all(4), mixed] {
        for encoding in [TextEncoding::Utf16, TextEncoding::Utf8] {
            let layout = Layout { version: Version::V2_1, encoding, index_sizes, additional_uvs: 2, soft_bodies: 2 };
            let read = parse_pmx_model(&model().to_pmx_with(&layout)).unwrap();
            assert_eq!((read.metadata.name.as_str(), read.metadata.comment.as_str()), ("試験", "説明"));
            assert_eq!(read.geometry.indices, [0, 1, 2, 2, 3, 4]);
            assert_eq!(read.geometry.additional_uvs[1][..4], [0.0, 1.0, 0.0, 0.0]);
            assert_eq!(read.geometry.sdef.skinning_modes, ["bdef1", "bdef2", "bdef4", "sdef", "qdef"]);
            assert_eq!(read.materials[0].toon_texture_path, "c.bmp");
            assert_eq!((read.materials[1].shared_toon_index, read.materials[1].flags.edge), (Some(0), true));

            let bones = &read.skeleton.bones;
            assert_eq!((bones[0].parent_index, bones[0].external_parent_key), (-1, Some(7)));
            assert_eq!(bones[1].fixed_axis, Some([0.0, 1.0, 0.0]));
            assert!(bones[2].flags.transform_after_physics && bones[2].flags.append_rotate);
            assert_eq!(bones[3].ik.as_ref().unwrap().links[0].limits.as_ref().unwrap().lower, [-1.0, 0.0, 0.0]);

            assert_eq!(read.morphs[0].group_offsets[0].weight, 0.5);
            assert_eq!(read.morphs[1].vertex_offsets[0].vertex_index, 4);
            assert_eq!(read.morphs[2].bone_offsets[0].rotation, [0.0, 0.0, 0.0, 1.0]);
            assert_eq!(read.morphs[3].uv_offsets[0].vertex_index, 1);
            assert_eq!(read.morphs[4].additional_uv_offsets[0].uv_index, 1);
            assert_eq!(read.morphs[5].material_offsets[0].edge_size, 2.0);
            assert_eq!(read.morphs[6].flip_offsets[0].morph_index, 1);
            assert_eq!(read.morphs[7].impulse_offsets[0].torque, [0.0, 0.0, 1.0]);

            assert_eq!((read.rigid_bodies[1].mask, read.rigid_bodies[1].position), (0xFF0E, [1.0, 3.0, 0.0]));
            assert_eq!(read.joints[0].spring_rotation_factor, [1.0, 2.0, 3.0]);
            assert_eq!((read.soft_bodies.len(), read.soft_bodies[1].total_mass), (2, 1.0));
        }
    }
}

#[test]
fn a_pmd_keeps_what_it_can_hold() {
    let read = parse_pmd_model(&model().to_pmd()).unwrap();
    let four_bones = &read.geometry.vertices[2];
    assert_eq!((four_bones.bone_indices, four_bones.bone_weight), ([1, 2], 63));
    assert_eq!(read.materials[0].texture_name, "a.png*b.sph");
    let toon = |material: usize| read.toon_textures[usize::from(read.materials[material].toon_index)].as_str();
    assert_eq!([toon(0), toon(1)], ["c.bmp", "toon01.bmp"]);

    let roles: Vec<_> =
        read.skeleton.bones.iter().map(|bone| (bone.bone_type, bone.tail_index, bone.ik_index)).collect();
    assert_eq!(roles, [(4, 1, 3), (8, 2, 0), (9, 0, 25), (2, 0, 0)]);
    assert_eq!(read.skeleton.bones[3].english_name, "bone3");
    assert_eq!((read.skeleton.ik[0].limit_angle, &read.skeleton.ik[0].links[..]), (0.5, &[1, 0][..]));

    let indices = |morph: usize| Vec::from_iter(read.morphs[morph].vertex_offsets.iter().map(|at| at.vertex_index));
    assert_eq!((read.morphs.len(), indices(0), indices(1)), (2, vec![2, 4], vec![1, 0]));
    assert_eq!([read.rigid_bodies[0].position, read.rigid_bodies[1].position], [[-1.0, 0.0, 0.0], [1.0, 2.0, 0.0]]);
    assert_eq!(read.joints[0].spring_rotation, [1.0, 2.0, 3.0]);
}

#[test]
fn empty_and_broken_models_are_written() {
    assert!(parse_pmx_model(&Model::default().to_pmx()).is_ok());
    assert!(parse_pmd_model(&Model::default().to_pmd()).is_ok());
    let mut broken = model();
    broken.vertices.clear();
    broken.textures.clear();
    broken.bones.truncate(1);
    assert!(broken.to_pmx().starts_with(b"PMX ") && broken.to_pmd().starts_with(b"Pmd"));
}

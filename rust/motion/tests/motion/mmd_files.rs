use glam::{Vec2, Vec3, Vec4};
use odori_motion::formats::mmd_model::{self, MmdModel, Offsets, SphereMode, ToonRamp};
use odori_motion::problem::Severity;
use odori_sample::avatar::AvatarSpec;
use odori_sample::mmd::{self as file, IndexSizes, Layout, Model, Skin, TextEncoding, Version};
use odori_testing::clip_of;
use odori_testing::mmd::exercise;
use proptest::prelude::*;

use crate::support::{corpus, seeded};

fn sample() -> Model {
    AvatarSpec::default().to_mmd().model
}

/// The sample with a few triangles, so that damage lands in its other sections too.
fn small() -> Model {
    let mut model = sample();
    model.vertices.truncate(12);
    model.indices = (0..18).map(|index| index % 12).collect();
    for material in &mut model.materials {
        material.index_count = 3;
    }
    for morph in &mut model.morphs {
        match &mut morph.offsets {
            file::Offsets::Vertex(offsets) => *offsets = vec![(1, Vec3::ONE)],
            file::Offsets::Uv(offsets) => *offsets = vec![(2, Vec4::ONE)],
            _ => {}
        }
    }
    model
}

fn read(bytes: &[u8]) -> MmdModel {
    mmd_model::read(bytes).unwrap()
}

/// The only problem of a model that loads, and the bytes at the offset that it gives.
fn problem_of(bytes: &[u8]) -> (String, &[u8]) {
    exercise(bytes, &clip_of(&odori_sample::dance::body().to_bytes()));
    let [(_, message)] = &read(bytes).problems[..] else { panic!("{:?}", read(bytes).problems) };
    let offset: usize = message.strip_prefix("byte ").unwrap().split(':').next().unwrap().parse().unwrap();
    (message.clone(), &bytes[offset..])
}

#[test]
fn every_layout_of_a_pmx_gives_the_same_model() {
    let (model, plain) = (small(), read(&small().to_pmx()));
    assert_eq!(plain.problems, []);
    assert_eq!((plain.bones.len(), plain.bodies.len()), (model.bones.len(), model.bodies.len()));
    assert_eq!(plain.vertices[3].position, model.vertices[3].position * Vec3::new(1.0, 1.0, -1.0));
    let narrow = IndexSizes { bone: 2, ..IndexSizes::all(1) };
    for (index_sizes, encoding) in [(narrow, TextEncoding::Utf8), (IndexSizes::all(2), TextEncoding::Utf16)] {
        let mut bytes = model.to_pmx_with(&Layout { index_sizes, encoding, additional_uvs: 3, ..Layout::default() });
        bytes[3] = b'P';
        assert_eq!(format!("{:?}", read(&bytes)), format!("{plain:?}"));
    }
}

#[test]
fn pmx_2_1_loads_without_its_additions_and_says_so() {
    let mut model = small();
    model.vertices[0].skin = Skin::Qdef { bones: [1, 2, 3, -1], weights: [2.0, 1.0, 1.0, 5.0] };
    model.materials[1].draws_lines = true;
    model.morphs.insert(0, file::Morph::new("flip", file::Offsets::Flip(vec![(2, 1.0)])));
    model.morphs.insert(0, file::Morph::new("push", file::Offsets::Impulse(vec![Default::default()])));
    let bytes = model.to_pmx_with(&Layout { version: Version::V2_1, soft_bodies: 2, ..Layout::default() });
    assert!(problem_of(&bytes).0.contains("PMX 2.1"));
    let found = read(&bytes);
    assert_eq!(found.vertices[0].weights, [0.5, 0.25, 0.25, 0.0]);
    assert_eq!([0, 1].map(|at| found.materials[at].triangles.len()), [1, 0]);
    assert!(found.morphs[..2].iter().all(|morph| morph.offsets == Offsets::Unused));
    assert_eq!(found.joints.len(), model.joints.len());
}

#[test]
fn a_pmd_is_converted_to_what_its_pmx_has() {
    let (pmx, pmd) = (read(&sample().to_pmx()), read(&sample().to_pmd()));
    assert_eq!((&pmd.problems[..], &pmd.name), (&[][..], &pmx.name));
    let bone = |model: &MmdModel, name: &str| model.bones.iter().find(|bone| bone.name == name).unwrap().clone();
    let [pmx_ik, pmd_ik] = [&pmx, &pmd].map(|model| bone(model, "左足ＩＫ").ik.unwrap());
    assert_eq!((pmd_ik.unit_angle, pmd_ik.effector), (pmx_ik.unit_angle, pmx_ik.effector));
    assert!(pmd_ik.links[0].limits.unwrap()[1].abs_diff_eq(pmx_ik.links[0].limits.unwrap()[1], 1e-5));
    assert_eq!(bone(&pmd, "左腕捩2").append, bone(&pmx, "左腕捩2").append);
    assert!(bone(&pmd, "左腕捩").fixed_axis.unwrap().abs_diff_eq(bone(&pmx, "左腕捩").fixed_axis.unwrap(), 1e-4));
    assert!(pmd.bodies.iter().zip(&pmx.bodies).all(|(a, b)| a.position.abs_diff_eq(b.position, 1e-4)));
    assert_eq!(pmd.materials[1].sphere, Some((r"tex\s.spa".into(), SphereMode::Add)));
    assert!(matches!(&pmd.materials[0].toon, ToonRamp::File(path) if path.starts_with("toon")));
    let morph = |model: &MmdModel| model.morphs.iter().find(|morph| morph.name == "あ").cloned();
    assert_eq!(morph(&pmd), morph(&pmx));
}

#[test]
fn the_faults_that_broke_other_loaders_are_mended_and_placed() {
    let broken = |damage: fn(&mut Model)| {
        let mut model = small();
        damage(&mut model);
        model.to_pmx()
    };
    let nan = broken(|model| model.bone_mut("首").position.y = f32::NAN);
    assert!(
        matches!(problem_of(&nan), (text, at) if text.contains("bones") && at.starts_with(&f32::NAN.to_le_bytes()))
    );
    for damage in [
        |model: &mut Model| model.bone_mut("左足ＩＫ").ik.as_mut().unwrap().target = 9000,
        |model: &mut Model| model.bone_mut("左足ＩＫ").ik.as_mut().unwrap().links[0].bone = 9000,
        |model: &mut Model| model.bone_mut("左目").append.as_mut().unwrap().source = 9000,
        |model: &mut Model| model.bone_mut("頭").parent = 9000,
        |model: &mut Model| model.bodies[9].bone = 9000,
        |model: &mut Model| model.joints[0].bodies[1] = 9000,
        |model: &mut Model| model.indices[4] = 9000,
        |model: &mut Model| model.materials[0].texture = 9000,
        |model: &mut Model| model.vertices[0].skin = Skin::Bdef1 { bone: 9000 },
        |model: &mut Model| model.morphs[0].offsets = file::Offsets::Group(vec![(9000, 1.0)]),
    ] {
        let bytes = broken(damage);
        assert!(
            matches!(problem_of(&bytes), (text, at) if text.contains("9000") && at.starts_with(&9000u32.to_le_bytes()))
        );
    }
    let looped = broken(|model| model.bone_mut("センター").parent = model.bone("頭"));
    assert!(problem_of(&looped).0.contains("its own ancestor"));
    assert!(problem_of(&broken(|model| model.materials[5].index_count = 99)).0.contains("more faces"));
}

#[test]
fn a_model_without_vertices_or_without_bones_loads() {
    let dance = clip_of(&odori_sample::dance::body().to_bytes());
    let skeleton = Model { bones: sample().bones, ..Model::default() };
    let mesh = Model { bones: vec![], morphs: vec![], bodies: vec![], joints: vec![], ..small() };
    for model in [skeleton, mesh, Model::default()] {
        assert_eq!(read(&model.to_pmx()).vertices.len(), model.vertices.len());
        exercise(&model.to_pmx(), &dance);
    }
}

#[test]
fn a_file_cut_after_its_bones_keeps_them_and_has_no_physics() {
    for bytes in [small().to_pmx(), small().to_pmd()] {
        let model = read(&bytes[..bytes.len() - 200]);
        assert_eq!((model.bones.len(), model.bodies.len()), (small().bones.len(), 0));
        assert!(matches!(&model.problems[..], [(Severity::Error, text)] if text.contains("in its joints")));
    }
}

#[test]
fn a_false_count_allocates_nothing() {
    for (mut bytes, at) in [(Model::default().to_pmx(), 33), (Model::default().to_pmd(), 283)] {
        bytes[at..at + 4].copy_from_slice(&0x7FFF_FFFFu32.to_le_bytes());
        bytes.resize(1 << 20, 0);
        let mut cause = String::new();
        let allocated = allocation_counter::measure(|| cause = mmd_model::read(&bytes).unwrap_err()).bytes_total;
        assert!(cause.starts_with(&format!("byte {at}: ")) && cause.contains("vertices"), "{cause}");
        assert!(allocated < 4096, "{allocated} bytes");
    }
}

const ACCESSORY: &str = r#"xof 0302txt 0064
template Vector { <3D82AB5E-62DA-11cf-AB39-0020AF71E433> FLOAT x; }
Material Red { 1.0;0.0;0.0;0.5;; 5.0; 0.1;0.1;0.1;; 0.2;0.0;0.0;; TextureFilename { "tex\\床.bmp*a.spa"; } }
Frame Outer { // Up by 1.
  FrameTransformMatrix { 1,0,0,0, 0,1,0,0, 0,0,1,0, 0,1,0,1;; }
  Mesh { 4; 0;0;0;, 0;0;1;, 1.0e0;0;1;, 1;0;-1.#IND00;;
    2; 4;0,1,2,3;, 3;0,2,1;;
    MeshMaterialList { 2; 2; 0,1;; { Red } Material { 1;1;1;1;; 0; 0;0;0;; 0;0;0;; } }
    # One normal for each face.
    MeshNormals { 2; 0;1;0;, 0;-1;0;; 2; 4;0,0,0,0;, 3;1,1,1;; }
    MeshTextureCoords { 4; 0;0;, 0;1;, 1;1;, 1;0;; }
  }
}"#;

#[test]
fn an_accessory_is_ten_times_its_size_however_it_was_saved() {
    let model = read(&encoding_rs::SHIFT_JIS.encode(ACCESSORY).0);
    assert_eq!([0, 1].map(|at| model.materials[at].triangles.clone()), [vec![[0, 1, 2], [0, 2, 3]], vec![[4, 5, 6]]]);
    let corner = &model.vertices[2];
    assert_eq!((corner.position, corner.normal, corner.uv), (Vec3::new(10.0, 10.0, -10.0), Vec3::Y, Vec2::ONE));
    assert_eq!(model.vertices[5].normal, Vec3::NEG_Y);
    let red = &model.materials[0];
    assert_eq!((red.texture.as_deref(), red.ambient.x, red.diffuse.w), (Some(r"tex\床.bmp"), 0.2, 0.5));
    assert_eq!(red.sphere, Some(("a.spa".into(), SphereMode::Add)));

    let utf16 = format!("\u{FEFF}{ACCESSORY}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [ACCESSORY.replace('\n', "\r\n").into_bytes(), format!("\u{FEFF}{ACCESSORY}").into_bytes(), utf16] {
        assert_eq!(format!("{:?}", read(&bytes)), format!("{model:?}"));
    }
}

#[test]
fn a_bad_accessory_says_where_and_why() {
    for (from, to, words) in [
        ("txt", "bin", "byte 8: this .x is binary"),
        ("Mesh { 4;", "Mesh { 4000000000;", "line 6, column 3: this Mesh is damaged"),
        ("3;0,2,1", "3;0,2,9", "line 6, column 3"),
        ("{ Red }", "{ Blue }", "line 8, column 5: this MeshMaterialList"),
        ("  }\n}", "  }", "line 4, column 1: this object never ends"),
    ] {
        let cause = mmd_model::read(ACCESSORY.replace(from, to).as_bytes()).unwrap_err();
        assert!(cause.starts_with(words), "{cause}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_corpus_models_load_with_no_problem() {
    for name in ["gene.pmx", "bone_tree.pmx", "gene_light/Gene_light.pmx", "gene_light/Gene_light.pmd"] {
        assert_eq!(read(&std::fs::read(corpus(&format!("pmx/{name}"))).unwrap()).problems, [], "{name}");
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn no_damage_panics_or_gives_a_pose_that_is_not_finite(
        format in 0..3usize,
        patches in prop::collection::vec((0.0..1.0, any::<[u8; 4]>(), 1..=4usize), 1..6),
        kept in 0.0..8.0f64,
    ) {
        static FILES: std::sync::LazyLock<[Vec<u8>; 3]> =
            std::sync::LazyLock::new(|| [small().to_pmx(), small().to_pmd(), ACCESSORY.into()]);
        let mut bytes = FILES[format].clone();
        for (at, patch, size) in patches {
            let at = (at * (bytes.len() - 4) as f64) as usize;
            bytes[at..at + size].copy_from_slice(&patch[..size]);
        }
        bytes.truncate((kept * bytes.len() as f64) as usize);
        let turn = odori_testing::rotation_key("センター", 0, glam::Quat::from_rotation_y(1.0));
        exercise(&bytes, &odori_testing::clip([turn]));
    }
}

use std::path::Path;
use std::sync::Arc;

use glam::{Vec2, Vec3, Vec4};
use odori_motion::avatar::{AlphaMode, AvatarAsset};
use odori_motion::pose::face::Face;
use odori_sample::mmd::{Bone, Material, MaterialOffset, MaterialOperation, Model, Morph, Offsets, Toon, Vertex};
use odori_scene::cancel::Cancel;
use odori_scene::export::ExportDependencies;
use odori_scene::layers::LayerSource;
use odori_scene::limits::Limits;
use odori_scene::model::mmd::{CompiledMmd, compile};
use odori_scene::share;
use odori_scene::source::{Kind, Settings, Trust};
use odori_testing::mmd::compiled;
use odori_testing::with_compiler;
use png::ColorType;

use crate::support::{World, all, png_of, scene_naming, zip};

/// A triangle of its own for each material, whose UVs are about this U.
fn triangles(materials: &[(Material, f32)]) -> Model {
    let mut model = Model { bones: vec![Bone::default()], ..Model::default() };
    for (material, u) in materials {
        for corner in [Vec2::ZERO, Vec2::X, Vec2::Y] {
            model.indices.push(model.vertices.len() as i32);
            model.vertices.push(Vertex {
                position: corner.extend(0.0),
                uv: Vec2::X * *u + 0.2 * corner,
                ..Vertex::default()
            });
        }
        model.materials.push(Material { index_count: 3, ..material.clone() });
    }
    model
}

/// It is solid in its left half only.
fn png() -> Vec<u8> {
    png_of(2, 1, ColorType::Rgba, &[0, 0, 0, 255, 0, 0, 0, 0])
}

fn with_textures(model: &Model, read: &dyn Fn(&str) -> Result<Vec<u8>, String>) -> CompiledMmd {
    with_compiler(&Settings::default(), |compiler| compile(&model.to_pmx(), read, compiler)).unwrap()
}

#[test]
fn only_the_vertices_that_morphs_move_pay_for_blend_shapes() {
    let mut model = triangles(&vec![(Material::default(), 0.0); 3000]);
    model.materials = vec![Material { index_count: 9000, ..Material::default() }];
    let moving = |vertices: std::ops::Range<i32>| Offsets::Vertex(vertices.map(|vertex| (vertex, Vec3::X)).collect());
    model.morphs = (0..50).map(|number| Morph::new(&number.to_string(), moving(0..30))).collect();
    model.morphs.push(Morph::new("body", moving(0..6000)));
    model.morphs.push(Morph::new("nothing", Offsets::Vertex(vec![(8000, Vec3::ZERO)])));
    let meshes = compiled(&model.to_pmx()).meshes;
    let sizes: Vec<_> =
        meshes.iter().map(|mesh| (mesh.surfaces[0].geometry.positions.len(), mesh.shapes.len())).collect();
    assert_eq!(sizes, [(3000, 0), (5970, 1), (30, 51)]);

    let limits = Limits { inflated_bytes: 100_000, ..Limits::default() };
    let refused = with_compiler(&Settings { limits, ..Settings::default() }, |compiler| {
        compile(&model.to_pmx(), &|_| unreachable!(), compiler)
    });
    assert!(refused.err().unwrap().contains("inflated_size_mb"));
}

#[test]
fn a_stage_with_more_materials_than_a_mesh_can_hold_gets_more_meshes() {
    let meshes = compiled(&triangles(&vec![(Material::default(), 0.0); 300]).to_pmx()).meshes;
    assert_eq!(meshes.iter().map(|mesh| mesh.surfaces.len()).collect::<Vec<_>>(), [256, 44]);
}

#[test]
fn a_material_is_blended_only_if_something_shows_through_and_then_in_the_files_order() {
    let textured = Material { texture: 0, ..Material::default() };
    let mut model = triangles(&[
        (textured.clone(), 0.1),
        (Material { edge: true, ..textured.clone() }, 0.6),
        (textured.clone(), -2.9),
        (textured, -0.4),
        (Material { diffuse: Vec4::splat(0.9), ..Material::default() }, 0.0),
        (Material::default(), 0.0),
    ]);
    model.textures.push("a.png".into());
    let fade = MaterialOffset { diffuse: Vec4::ZERO, ..MaterialOffset::neutral(5, MaterialOperation::Multiply) };
    model.morphs.push(Morph::new("fade", Offsets::Material(vec![fade])));
    let materials = with_textures(&model, &|_| Ok(png())).materials;
    let priorities = materials.iter().map(|own| (own.description.alpha == AlphaMode::Blend).then_some(own.priority));
    assert_eq!(priorities.collect::<Vec<_>>(), [None, Some(-128), None, Some(-126), Some(-125), Some(-124)]);
}

#[test]
fn material_morphs_multiply_and_then_add_at_any_weight() {
    let mut model = triangles(&vec![(Material { diffuse: Vec4::splat(0.8), ..Material::default() }, 0.0); 2]);
    let change = |material, operation, value| {
        Offsets::Material(vec![MaterialOffset {
            diffuse: Vec4::splat(value),
            ..MaterialOffset::neutral(material, operation)
        }])
    };
    model.morphs = vec![
        Morph::new("add", change(1, MaterialOperation::Add, 0.1)),
        Morph::new("dim", change(-1, MaterialOperation::Multiply, 0.0)),
        Morph::new("half dim", Offsets::Group(vec![(1, 0.5)])),
    ];
    let asset = AvatarAsset::new(Arc::new(compiled(&model.to_pmx()).description)).unwrap();
    let mut face = Face::new(asset.face().clone());
    assert!(face.set_from_script("add", Some(2.0)) && face.set_from_script("half dim", Some(1.0)));
    face.finish();
    let values = asset.description().material_values.iter().zip(face.values());
    let found: Vec<_> = values.map(|(value, now)| (value.material, (now.w * 100.0).round())).collect();
    assert_eq!(found, [(1, 60.0), (0, 40.0)]);
}

#[test]
fn textures_are_told_by_content_and_a_missing_one_is_a_warning() {
    let with = |texture, toon| (Material { texture, toon, ..Material::default() }, 0.0);
    let mut model =
        triangles(&[with(0, Toon::Shared(1)), with(1, Toon::Texture(2)), with(3, Toon::None), with(1, Toon::None)]);
    model.textures = [r"C:\Users\a\really png.bmp", "gone.png", "Toon02.BMP", "text.png"].map(Into::into).into();
    let read = |path: &str| match path {
        "really png.bmp" => Ok(png()),
        "text.png" => Ok(b"this is no image at all".to_vec()),
        _ => Err("there is no such file".into()),
    };
    let found = with_textures(&model, &read);
    assert_eq!(found.textures[found.materials[0].texture.unwrap()].width, 2);
    assert_eq!(found.materials[0].toon, found.materials[1].toon);
    let ramp = &found.textures[found.materials[0].toon.unwrap()];
    assert_eq!((&ramp.data[60..68], ramp.height), (&[255, 255, 255, 255, 245, 225, 225, 255][..], 32));
    let warnings: Vec<_> = found.problems.iter().map(|problem| problem.1.as_str()).collect();
    assert!(
        matches!(warnings[..], [gone, text] if gone.contains("gone.png: there is no") && text.contains("not a BMP"))
    );
}

#[test]
fn a_bmp_with_run_length_compression_is_named_for_that() {
    let mut model = triangles(&[(Material { texture: 0, ..Material::default() }, 0.0)]);
    model.textures = vec!["toon.bmp".into()];
    // The sizes and offsets of the headers, one pixel by one, one plane of 8 bits, and the compression.
    let fields: [u32; 8] = [0, 0, 54, 40, 1, 1, 0x0008_0001, 1];
    let bmp = [&b"BM"[..], &fields.map(u32::to_le_bytes).concat(), &[0; 24]].concat();
    let found = with_textures(&model, &|_| Ok(bmp.clone()));
    assert!(found.problems[0].1.contains("toon.bmp: it is a BMP with run-length"), "{:?}", found.problems);
}

#[test]
fn credits_come_from_the_name_and_the_comment() {
    let comment = "PolyMo用モデルデータ\r\nモデリング　：甲\r\nデータ変換：乙\r\n";
    let meta =
        compiled(&Model { name: "見本".into(), comment: comment.into(), ..Model::default() }.to_pmx()).description.meta;
    let meta = meta.unwrap();
    assert_eq!(
        (meta.name.as_str(), &meta.authors[..], meta.allows_redistribution),
        ("見本", &["甲".to_owned()][..], None)
    );
    assert!(meta.copyright.ends_with("\nデータ変換：乙"));
}

#[test]
fn a_zip_gives_its_mmd_model_only_if_it_has_no_other() {
    let world = World::new();
    for (names, expected) in [(&["a.x", "b.pmd", "c.pmx", "d.vrm"][..], "d.vrm"), (&["a.x", "b.pmd", "c.pmx"], "c.pmx")]
    {
        let files: Vec<_> = names.iter().map(|&name| (name, name)).collect();
        let path = world.write(&format!("parent/{expected}.zip"), zip(&files));
        assert_eq!(world.model_at(&path), Ok(expected.into()));
    }
}

/// A model in `folder`/show/model, whose textures are below it, above it, missing and outside the scene's folders.
fn write_textured(world: &World, folder: &str) -> String {
    let mut model = triangles(&[0, 1, 2, 3].map(|texture| (Material { texture, ..Material::default() }, 0.0)));
    model.textures = [r"TEX\a.png", r"..\common\b.png", "gone.png", r"..\..\..\secret.png"].map(Into::into).into();
    for name in ["show/model/tex/A.png", "show/common/b.png", "../secret.png"] {
        world.write(&format!("{folder}/{name}"), png());
    }
    world.write(&format!("{folder}/show/model/m.pmx"), model.to_pmx());
    world.write(&format!("{folder}/show/scene.json"), scene_naming("model/m.pmx"))
}

#[test]
fn a_shared_zip_has_the_textures_within_reach_and_warns_of_the_terms() {
    let world = World::new();
    let (layers, saved) = ([LayerSource::Path(write_textured(&world, "elsewhere"))], world.path("saved.zip"));
    let problems = share::save(&mut world.finder(Cancel::default()), &layers, Path::new(&saved), "", true).unwrap();
    assert!(
        problems.len() == 1 && all(&problems).contains("m.pmx") && all(&problems).contains("readme"),
        "{problems:?}"
    );

    let finder = world.finder(Cancel::default());
    let model = finder.find(&saved, Kind::Model, Trust::Application).unwrap();
    let found =
        [r"TEX\a.png", r"..\common\b.png", r"..\..\..\secret.png"].map(|path| finder.read_beside(&model, path).ok());
    assert_eq!(found, [Some(png()), Some(png()), None]);
}

#[test]
fn an_export_packs_the_textures() {
    let (world, mut needs) = (World::new(), ExportDependencies::default());
    write_textured(&world, "project");
    needs.add_layers(
        &mut world.finder(Cancel::default()),
        &[LayerSource::Path("res://show/scene.json".into())],
        "a.tscn",
    );
    let expected = ["show/common/b.png", "show/model/m.pmx", "show/model/tex/A.png", "show/scene.json"];
    assert_eq!(needs.files.iter().collect::<Vec<_>>(), expected);
}

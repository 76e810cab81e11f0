use std::f32::consts::PI;

use glam::{Vec2, Vec3};
use odori_motion::avatar::{AlphaMode, Shading};
use odori_scene::limits::Limits;
use odori_scene::model::{OutlineWidth, Toon};
use serde_json::{Value, json};

use crate::support::model::{changed, split};

/// Converts VRM 0.x materials.
fn converted(materials: &[Value]) -> Vec<Toon> {
    let model = changed(&Limits::default(), |json| {
        json["materials"] = vec![json!({}); 20].into();
        json["extensions"]["VRM"]["materialProperties"] = materials.into();
    });
    model.unwrap().toons.into_iter().flatten().collect()
}

fn mtoon(floats: Value, vectors: Value) -> Toon {
    let textures = json!({ "_MainTex": 1 });
    let material = json!({
        "shader": "VRM/MToon", "floatProperties": floats, "vectorProperties": vectors, "textureProperties": textures,
    });
    converted(&[material]).remove(0)
}

#[test]
fn materials_are_described_by_what_the_file_says() {
    use AlphaMode::{Blend, Mask, Opaque};
    let unity = |blend: f64, cull: f64| json!({ "shader": "VRM/MToon", "floatProperties": { "_BlendMode": blend, "_CullMode": cull } });
    let unlit = json!({ "extensions": { "KHR_materials_unlit": {} }, "alphaMode": "BLEND" });
    let toon = json!({ "extensions": { "KHR_materials_unlit": {}, "VRMC_materials_mtoon": {} }, "doubleSided": true });
    for (gltf, unity, expected) in [
        (json!({ "name": "MToon", "alphaMode": "MASK" }), Value::Null, (Shading::Pbr, Mask, false)),
        (unlit.clone(), json!({ "shader": "VRM_USE_GLTFSHADER" }), (Shading::Unlit, Blend, false)),
        (toon, Value::Null, (Shading::MToon, Opaque, true)),
        (unlit.clone(), unity(0.0, 2.0), (Shading::MToon, Opaque, false)),
        (unlit.clone(), unity(1.0, 0.0), (Shading::MToon, Mask, true)),
        (json!({}), unity(3.0, 2.0), (Shading::MToon, Blend, false)),
    ] {
        let model = changed(&Limits::default(), |json| {
            json["materials"][0] = gltf;
            if !unity.is_null() {
                json["extensions"]["VRM"]["materialProperties"] = json!([unity]);
            }
        });
        let material = &model.unwrap().materials[0];
        assert_eq!((material.shading, material.alpha, material.is_double_sided), expected);
    }
}

#[test]
fn an_old_ramp_keeps_both_of_its_edges() {
    // 0.x is in full shade below the shift, and fully lit from a point between there and 1 that toony picks.
    for shift in [-1.0, -0.3, 0.0, 0.6] {
        for toony in [0.0, 0.5, 1.0] {
            let toon = mtoon(json!({ "_ShadeShift": shift, "_ShadeToony": toony }), json!({}));
            let edges = Vec2::new(-1.0, 1.0) * (1.0 - toon.toony) - toon.shift;
            assert!(edges.abs_diff_eq(Vec2::new(shift, 1.0 + toony * (shift - 1.0)), 1e-6), "{shift} {toony}: {edges}");
        }
    }
}

#[test]
fn old_colours_become_linear_and_the_shade_has_a_texture() {
    let grey = json!([0.5, 0.5, 0.5, 0.5]);
    let toon =
        mtoon(json!({}), json!({ "_Color": grey, "_ShadeColor": grey, "_RimColor": grey, "_EmissionColor": grey }));
    for color in [toon.base.truncate(), toon.shade, toon.rim] {
        assert!(color.abs_diff_eq(Vec3::splat(0.214), 1e-3), "{color}");
    }
    assert_eq!((toon.base.w, toon.emission), (0.5, Vec3::splat(0.5)));
    assert_eq!(toon.shade_texture.map(|texture| texture.index), Some(1));
}

#[test]
fn old_outlines_change_their_units() {
    let outline = |mode: u32, color_mode: u32| {
        let floats = json!({ "_OutlineWidthMode": mode, "_OutlineWidth": 2, "_OutlineColorMode": color_mode });
        mtoon(floats, json!({})).outline.map(|outline| (outline.width, outline.lighting_mix))
    };
    assert_eq!(outline(0, 0), None);
    assert_eq!(outline(1, 0), Some((OutlineWidth::Metres(0.02), 0.0)));
    assert_eq!(outline(2, 1), Some((OutlineWidth::Screen(0.01), 1.0)));
}

#[test]
fn old_uvs_are_turned_upside_down() {
    let floats = json!({ "_UvAnimScrollX": 1, "_UvAnimScrollY": 1, "_UvAnimRotation": 0.5 });
    let toon = mtoon(floats, json!({ "_MainTex": [0.125, 0.25, 2, 0.5] }));
    let transform = toon.base_texture.unwrap().transform;
    assert_eq!((transform.scale, transform.offset), (Vec2::new(2.0, 0.5), Vec2::new(0.125, 0.25)));
    assert_eq!((toon.uv_scroll, toon.uv_spin), (Vec2::new(0.5, -2.0), PI));
}

#[test]
fn render_queues_become_ranks_within_their_class() {
    let offsets = |shader: &str, queues: &[i32]| {
        let mut materials: Vec<_> =
            queues.iter().map(|queue| json!({ "shader": shader, "renderQueue": queue })).collect();
        materials.push(json!({ "shader": "VRM/UnlitCutout", "renderQueue": 2450 }));
        converted(&materials).iter().take(queues.len()).map(|toon| toon.queue_offset).collect::<Vec<_>>()
    };
    assert_eq!(offsets("VRM/UnlitTransparent", &[3500, -1, 2990, 3000]), [0, -1, -2, -1]);
    assert_eq!(offsets("VRM/UnlitTransparentZWrite", &[2550, -1, 2502]), [2, 0, 1]);
    let many: Vec<_> = (3000..3012).collect();
    assert_eq!(offsets("Unlit/Transparent", &many), [-9, -9, -9, -8, -7, -6, -5, -4, -3, -2, -1, 0]);
}

#[test]
fn every_sampler_gets_mipmaps_and_keeps_its_sharpness() {
    let model = changed(&Limits::default(), |json| {
        json["samplers"] = json!([{}, { "magFilter": 9729, "minFilter": 9728 }, { "magFilter": 9728 }]);
    });
    let samplers = &split(&model.unwrap().glb()).0["samplers"];
    assert_eq!([0, 1, 2].map(|at| samplers[at]["minFilter"].as_u64().unwrap()), [9987, 9987, 9986]);
}

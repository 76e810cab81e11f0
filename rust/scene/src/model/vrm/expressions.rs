//! A VRM's expressions and gaze.

use glam::Vec4;
use odori_motion::avatar::Override;
use odori_motion::avatar::{GazeModel, RangeMap};
use odori_motion::mmd::morphs::preset_alias;
use serde_json::Value;

use super::{members, number};
use crate::model::{index, items};

#[derive(Clone, Debug)]
pub struct VrmExpression {
    /// A preset has its VRM 1.0 name.
    pub name: String,
    pub morphs: Vec<MorphBind>,
    pub materials: Vec<MaterialBind>,
    pub is_binary: bool,
    /// How this expression overrides blink, mouth and look-at, in that order.
    pub overrides: [Override; 3],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MorphBind {
    pub node: usize,
    pub shape: usize,
    pub weight: f32,
}

#[derive(Clone, Copy, Debug)]
pub struct MaterialBind {
    pub material: usize,
    pub property: MaterialProperty,
    /// A linear colour, or a UV scale and offset in glTF's convention.
    pub target: Vec4,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MaterialProperty {
    Color,
    Emission,
    Shade,
    Matcap,
    Rim,
    Outline,
    Uv,
}

impl MaterialProperty {
    /// Each property with its VRM 1.0 name and its name in the MToon shader, which VRM 0.x uses.
    const NAMED: [(Self, &str, &str); 7] = [
        (Self::Color, "color", "_Color"),
        (Self::Emission, "emissionColor", "_EmissionColor"),
        (Self::Shade, "shadeColor", "_ShadeColor"),
        (Self::Matcap, "matcapColor", "_SphereColor"),
        (Self::Rim, "rimColor", "_RimColor"),
        (Self::Outline, "outlineColor", "_OutlineColor"),
        (Self::Uv, "", "_MainTex_ST"),
    ];

    pub fn mtoon_name(self) -> &'static str {
        Self::NAMED[self as usize].2
    }
}

fn vector4(value: &Value, default: Vec4) -> Vec4 {
    Vec4::from_array([0, 1, 2, 3].map(|axis| number(&value[axis], default[axis])))
}

pub fn read_v1(root: &Value) -> Vec<VrmExpression> {
    let morph = |bind: &Value| {
        Some(MorphBind {
            node: index(&bind["node"])?,
            shape: index(&bind["index"])?,
            weight: number(&bind["weight"], 1.0),
        })
    };
    let color = |bind: &Value| {
        let property = MaterialProperty::NAMED[..6].iter().find(|named| bind["type"] == named.1)?.0;
        Some(MaterialBind {
            material: index(&bind["material"])?,
            property,
            target: vector4(&bind["targetValue"], Vec4::ONE),
        })
    };
    let uv = |bind: &Value| {
        let (scale, offset) = (vector4(&bind["scale"], Vec4::ONE), vector4(&bind["offset"], Vec4::ZERO));
        let target = Vec4::new(scale.x, scale.y, offset.x, offset.y);
        Some(MaterialBind { material: index(&bind["material"])?, property: MaterialProperty::Uv, target })
    };
    let all = members(&root["expressions"]["preset"]).chain(members(&root["expressions"]["custom"]));
    all.map(|(name, expression)| VrmExpression {
        name: name.clone(),
        morphs: items(&expression["morphTargetBinds"]).iter().filter_map(morph).collect(),
        materials: (items(&expression["materialColorBinds"]).iter().filter_map(color))
            .chain(items(&expression["textureTransformBinds"]).iter().filter_map(uv))
            .collect(),
        is_binary: expression["isBinary"] == true,
        overrides: ["overrideBlink", "overrideMouth", "overrideLookAt"]
            .map(|key| Override::from_name(expression[key].as_str().unwrap_or(""))),
    })
    .collect()
}

pub fn read_v0(root: &Value, json: &Value) -> Vec<VrmExpression> {
    // A bind names a mesh, so it applies to every node that shows that mesh.
    let morphs = |bind: &Value| {
        let (mesh, shape, weight) =
            (index(&bind["mesh"]), index(&bind["index"]), number(&bind["weight"], 100.0) / 100.0);
        let nodes = items(&json["nodes"])
            .iter()
            .enumerate()
            .filter(move |(_, node)| mesh.is_some() && index(&node["mesh"]) == mesh);
        nodes.filter_map(move |(node, _)| Some(MorphBind { node, shape: shape?, weight }))
    };
    let material = |bind: &Value| {
        let material =
            items(&json["materials"]).iter().position(|material| material["name"] == bind["materialName"])?;
        let property = MaterialProperty::NAMED.iter().find(|named| bind["propertyName"] == named.2)?.0;
        let given = vector4(&bind["targetValue"], Vec4::ONE);
        // Unity's V runs upward, and its colours are sRGB.
        let target = if property == MaterialProperty::Uv {
            given.with_w(1.0 - given.w - given.y)
        } else {
            given.truncate().map(linear).extend(given.w)
        };
        Some(MaterialBind { material, property, target })
    };
    let groups = items(&root["blendShapeMaster"]["blendShapeGroups"]).iter();
    groups
        .map(|group| {
            let [preset, name] = ["presetName", "name"].map(|key| group[key].as_str().unwrap_or_default());
            let surprised = name.eq_ignore_ascii_case("surprised").then_some("surprised");
            VrmExpression {
                name: preset_alias(preset).or(surprised).unwrap_or(name).into(),
                morphs: items(&group["binds"]).iter().flat_map(morphs).collect(),
                materials: items(&group["materialValues"]).iter().filter_map(material).collect(),
                is_binary: group["isBinary"] == true,
                overrides: Default::default(),
            }
        })
        .collect()
}

fn linear(srgb: f32) -> f32 {
    if srgb < 0.04045 { srgb / 12.92 } else { ((srgb + 0.055) / 1.055).powf(2.4) }
}

pub fn gaze_v1(root: &Value) -> Option<GazeModel> {
    let look = root.get("lookAt")?;
    Some(gaze(look["type"] == "expression", |name| {
        [&look[format!("rangeMap{name}")]["inputMaxValue"], &look[format!("rangeMap{name}")]["outputScale"]]
    }))
}

pub fn gaze_v0(root: &Value) -> Option<GazeModel> {
    let look = root.get("firstPerson")?;
    Some(gaze(look["lookAtTypeName"] == "BlendShape", |name| {
        [&look[format!("lookAt{name}")]["xRange"], &look[format!("lookAt{name}")]["yRange"]]
    }))
}

fn gaze<'a>(by_expression: bool, range: impl Fn(&str) -> [&'a Value; 2]) -> GazeModel {
    let [inner, outer, up, down] = ["HorizontalInner", "HorizontalOuter", "VerticalUp", "VerticalDown"].map(|name| {
        let [input, output] = range(name);
        RangeMap { input: number(input, 90.0), output: number(output, if by_expression { 1.0 } else { 10.0 }) }
    });
    GazeModel { by_expression, inner, outer, up, down }
}

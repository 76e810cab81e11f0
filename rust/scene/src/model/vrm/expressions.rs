//! A VRM's expressions and gaze.

use glam::{BVec4A, Vec4};
use odori_motion::avatar::Override;
use odori_motion::avatar::{GazeModel, RangeMap};
use odori_motion::mmd::morphs::preset_alias;
use serde_json::Value;

use super::members;
use crate::model::materials::{flip_v, linear};
use crate::model::{index, items, number, vector4};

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
    /// The parts of `target` that count. The others keep the material's own values.
    pub is_set: BVec4A,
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
            is_set: BVec4A::TRUE,
        })
    };
    let uv = |bind: &Value| {
        let (scale, offset) = (vector4(&bind["scale"], Vec4::ONE), vector4(&bind["offset"], Vec4::ZERO));
        let target = Vec4::new(scale.x, scale.y, offset.x, offset.y);
        Some(MaterialBind {
            material: index(&bind["material"])?,
            property: MaterialProperty::Uv,
            target,
            is_set: BVec4A::TRUE,
        })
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
        let (property, is_set) = match bind["propertyName"].as_str()? {
            "_MainTex_ST_S" => (MaterialProperty::Uv, BVec4A::new(true, false, true, false)),
            "_MainTex_ST_T" => (MaterialProperty::Uv, BVec4A::new(false, true, false, true)),
            name => (MaterialProperty::NAMED.iter().find(|named| name == named.2)?.0, BVec4A::TRUE),
        };
        let given = vector4(&bind["targetValue"], Vec4::ONE);
        let target = match property {
            MaterialProperty::Uv => flip_v(given),
            MaterialProperty::Emission => given,
            _ => linear(given),
        };
        Some(MaterialBind { material, property, target, is_set })
    };
    let groups = items(&root["blendShapeMaster"]["blendShapeGroups"]);
    let preset_of = |group: &Value, key: &str| preset_alias(group[key].as_str()?);
    let has_binds = |group: &&Value| !items(&group["binds"]).is_empty() || !items(&group["materialValues"]).is_empty();
    let mut presets: Vec<_> = groups.iter().filter(has_binds).filter_map(|it| preset_of(it, "presetName")).collect();
    let mut expressions = Vec::new();
    for group in groups {
        // Some exporters mark every preset `unknown`, and 0.x has none for surprise, so a group's own name may be one.
        let by_name = preset_of(group, "name").filter(|preset| !presets.contains(preset) && has_binds(&group));
        let preset = preset_of(group, "presetName").or(by_name);
        if by_name.is_some() {
            presets.extend(preset);
        }
        expressions.push(VrmExpression {
            name: preset.or(group["name"].as_str()).unwrap_or_default().into(),
            morphs: items(&group["binds"]).iter().flat_map(morphs).collect(),
            materials: items(&group["materialValues"]).iter().filter_map(material).collect(),
            is_binary: group["isBinary"] == true,
            overrides: Default::default(),
        });
    }
    expressions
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

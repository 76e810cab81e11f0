//! What an avatar's face can do. It is shared by all copies of the avatar.

use glam::Vec4;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::stand_ins;
use crate::formats::mmd_model::BoneOffset;
use crate::mmd::fold_name;
use crate::mmd::morphs::{self, Lids};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Expression {
    /// A preset has its VRM 1.0 name.
    pub name: String,
    /// Indices of the model's shapes, with their weights.
    pub shapes: Vec<(usize, f32)>,
    /// Indices of the model's material values, with what they are at full weight.
    pub values: Vec<(usize, Vec4)>,
    /// Material values that it multiplies, with the factor at full weight. That happens before anything is added.
    #[serde(default)]
    pub factors: Vec<(usize, Vec4)>,
    #[serde(default)]
    pub bones: Vec<BoneOffset>,
    pub is_binary: bool,
    /// How this expression overrides each `Group`.
    pub overrides: [Override; 3],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Override {
    #[default]
    None,
    Block,
    Blend,
}

impl Override {
    pub fn from_name(name: &str) -> Self {
        match name {
            "block" => Self::Block,
            "blend" => Self::Blend,
            _ => Self::None,
        }
    }
}

/// The expressions that others can override.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Group {
    Blink,
    Mouth,
    LookAt,
}

#[derive(Debug)]
pub(crate) struct Channel {
    pub expression: Expression,
    pub group: Option<Group>,
    /// How the channel closes the eyelids. `None` if neither its name nor its shapes tell.
    pub lids: Option<Lids>,
}

#[derive(Debug, Default)]
pub struct FaceModel {
    /// An MMD model's morphs simply add up, at any weight, and a motion reaches them by their own names only.
    pub(crate) is_mmd: bool,
    pub(crate) shapes: Vec<String>,
    /// Each material value at rest.
    pub(crate) values: Vec<Vec4>,
    /// One channel for each expression, and then one for each distinct blend shape name.
    pub(crate) channels: Vec<Channel>,
    pub(crate) looks: [Option<usize>; 4],
    /// The channel that closes both eyes.
    pub(crate) blink: Option<usize>,
    expression_count: usize,
    by_folded_name: FxHashMap<String, usize>,
}

const LOOKS: [&str; 4] = ["lookLeft", "lookRight", "lookUp", "lookDown"];

/// VRM's presets, each with the MMD morphs that can stand for it.
const MMD_PRESETS: [(&str, &[&str]); 13] = [
    ("aa", &["あ"]),
    ("ih", &["い"]),
    ("ou", &["う"]),
    ("ee", &["え"]),
    ("oh", &["お"]),
    ("blink", &["まばたき"]),
    ("blinkLeft", &["ウィンク2", "ウィンク"]),
    ("blinkRight", &["ウィンク2右", "ウィンク右"]),
    ("happy", &["笑い"]),
    ("angry", &["怒り"]),
    ("sad", &["困る"]),
    ("relaxed", &["にこり"]),
    ("surprised", &["びっくり"]),
];

impl FaceModel {
    /// `morphs` has an expression for each of the model's morphs. VRM's preset names lead to the usual ones.
    pub fn of_mmd_model(shapes: Vec<String>, values: Vec<Vec4>, morphs: Vec<Expression>) -> Self {
        let mut model = Self { is_mmd: true, ..Self::with_channels(shapes, values, morphs.len(), morphs) };
        for (preset, names) in MMD_PRESETS {
            if let Some(channel) = names.iter().find_map(|name| model.alike(name)) {
                model.by_folded_name.entry(fold_name(preset)).or_insert(channel);
            }
        }
        model
    }

    /// `shapes` has the name of every blend shape of every mesh. Expressions that bind nothing are left out.
    pub fn new(shapes: Vec<String>, values: Vec<Vec4>, mut expressions: Vec<Expression>) -> Self {
        expressions.retain(|expression| !(expression.shapes.is_empty() && expression.values.is_empty()));
        stand_ins::add_missing_presets(&shapes, &mut expressions);
        let expression_count = expressions.len();
        let mut by_name = FxHashMap::default();
        for (shape, name) in shapes.iter().enumerate() {
            let index = *by_name.entry(name).or_insert_with(|| {
                expressions.push(Expression { name: name.clone(), ..Expression::default() });
                expressions.len() - 1
            });
            expressions[index].shapes.push((shape, 1.0));
        }
        Self::with_channels(shapes, values, expression_count, expressions)
    }

    /// The first `expression_count` of `expressions` are the avatar's own, and the others stand for its blend shapes.
    fn with_channels(
        shapes: Vec<String>,
        values: Vec<Vec4>,
        expression_count: usize,
        expressions: Vec<Expression>,
    ) -> Self {
        let channel = |expression: Expression| {
            let of_shapes =
                || expression.shapes.iter().filter(|bind| bind.1 > 0.9).find_map(|bind| morphs::lids(&shapes[bind.0]));
            // An expression that overrides the blink already keeps the eyelids from closing twice.
            let makes_room = expression.overrides[Group::Blink as usize] != Override::None;
            let lids =
                morphs::lids(&expression.name).or_else(|| if makes_room { Some(Lids::Open) } else { of_shapes() });
            let group = match expression.name.as_str() {
                "blink" | "blinkLeft" | "blinkRight" => Some(Group::Blink),
                name if LOOKS.contains(&name) => Some(Group::LookAt),
                name => morphs::is_vowel(name).then_some(Group::Mouth),
            };
            Channel { expression, group, lids }
        };
        let channels: Vec<_> = expressions.into_iter().map(channel).collect();
        let names = channels
            .iter()
            .enumerate()
            .rev()
            .map(|(index, channel)| (fold_name(morphs::bare(&channel.expression.name)), index));
        let looks =
            LOOKS.map(|look| channels[..expression_count].iter().position(|channel| channel.expression.name == look));
        let by_folded_name = names.collect();
        let mut model =
            Self { is_mmd: false, by_folded_name, shapes, values, channels, looks, blink: None, expression_count };
        model.blink = ["blink", "まばたき", "Fcl_EYE_Close"].into_iter().find_map(|name| model.alike(name));
        model
    }

    /// The expressions' names, then the blend shapes'.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.channels.iter().map(|channel| channel.expression.name.as_str())
    }

    pub fn has_looks(&self) -> bool {
        self.looks.iter().any(Option::is_some)
    }

    /// Finds a channel by a name that a user wrote: an expression, a VRM 0.x or AnimLite preset, or a blend shape.
    pub(crate) fn channel(&self, name: &str) -> Option<usize> {
        let exact = |name| self.names().position(|own| own == name);
        let find_preset = |preset| if self.is_mmd { self.alike(preset) } else { self.expression(preset) };
        let preset = morphs::preset_alias(name).and_then(find_preset);
        self.expression(name).or(preset).or_else(|| exact(name)).or_else(|| self.alike(name))
    }

    pub(crate) fn expression(&self, name: &str) -> Option<usize> {
        self.names().take(self.expression_count).position(|own| own == name)
    }

    pub(crate) fn alike(&self, name: &str) -> Option<usize> {
        self.by_folded_name.get(&fold_name(name)).copied()
    }

    /// Whether two channels move exactly the same shapes.
    pub(crate) fn have_same_shapes(&self, a: usize, b: usize) -> bool {
        let [a, b] = [a, b].map(|channel| &self.channels[channel].expression.shapes);
        a.len() == b.len()
            && a.iter().all(|own| b.iter().any(|other| own.0 == other.0 && (own.1 - other.1).abs() < 1e-3))
    }
}

//! A checked value of a scene, and how a later layer's value is merged into it.

use indexmap::IndexMap;
use odori_motion::avatar::SourceModel;
use serde_json::Value;

use super::ScenePath;
use super::fields::kind_of_path;
use crate::kind::Kind;

pub type Block = IndexMap<String, Item>;

#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    Block(Block),
    List(Vec<Block>),
    Path(ScenePath),
    Paths(Vec<ScenePath>),
    Names(Vec<String>),
    /// An absent component keeps the inherited one.
    Vector([Option<f64>; 3]),
    /// A scalar or an array.
    Plain(Value),
}

/// Whether to append an array to one that already starts or ends with the same items.
#[derive(Clone, Copy, PartialEq)]
pub enum Repeats {
    Add,
    Skip,
}

pub fn apply(block: &mut Block, later: &Block, repeats: Repeats) {
    for (key, later) in later {
        match block.get_mut(key) {
            Some(item) => item.apply(later, repeats),
            None => _ = block.insert(key.clone(), later.clone()),
        }
    }
}

/// Gives the text to write for the path under a key.
pub type Spelling<'a> = &'a dyn Fn(&str, &ScenePath) -> String;

pub fn to_json(block: &Block, spell: Spelling) -> Value {
    block.iter().map(|(key, item)| (key.clone(), item.to_json(key, spell))).collect()
}

/// Every path at any depth.
pub fn paths(block: &Block) -> Vec<(Kind, &ScenePath)> {
    let (mut blocks, mut found) = (vec![block], Vec::new());
    while let Some(block) = blocks.pop() {
        for (key, item) in block {
            match (item, kind_of_path(key)) {
                (Item::Block(inner), _) => blocks.push(inner),
                (Item::Path(path), Some(Kind::SourceModel)) if SourceModel::preset(&path.text).is_some() => {}
                (Item::Path(path), Some(kind)) => found.push((kind, path)),
                (Item::Paths(paths), Some(kind)) => found.extend(paths.iter().map(|path| (kind, path))),
                _ => {}
            }
        }
    }
    found
}

/// A rough count of the bytes that a copy of the block takes.
pub fn weight(block: &Block) -> usize {
    const OVERHEAD: usize = 32;
    fn of_value(value: &Value) -> usize {
        OVERHEAD
            + match value {
                Value::String(text) => text.len(),
                Value::Array(items) => items.iter().map(of_value).sum(),
                Value::Object(members) => members.iter().map(|(key, value)| key.len() + of_value(value)).sum(),
                _ => 0,
            }
    }
    let of_item = |item: &Item| match item {
        Item::Block(block) => weight(block),
        Item::List(blocks) => blocks.iter().map(|block| OVERHEAD + weight(block)).sum(),
        Item::Path(path) => path.text.len(),
        Item::Paths(paths) => paths.iter().map(|path| OVERHEAD + path.text.len()).sum(),
        Item::Names(names) => names.iter().map(|name| OVERHEAD + name.len()).sum(),
        Item::Vector(_) => 0,
        Item::Plain(value) => of_value(value),
    };
    block.iter().map(|(key, item)| OVERHEAD + key.len() + of_item(item)).sum()
}

impl Item {
    /// Converts the application's free-form data. Its objects become blocks, so that they merge key by key.
    pub fn free(value: Value) -> Self {
        match value {
            Value::Object(members) => {
                Self::Block(members.into_iter().map(|(key, value)| (key, Self::free(value))).collect())
            }
            other => Self::Plain(other),
        }
    }

    pub fn apply(&mut self, later: &Self, repeats: Repeats) {
        match (self, later) {
            (_, Self::Plain(Value::Null)) => {}
            (Self::Block(block), Self::Block(later)) => apply(block, later, repeats),
            (Self::Vector(vector), Self::Vector(later)) => *vector = [0, 1, 2].map(|axis| later[axis].or(vector[axis])),
            (Self::Plain(Value::Array(items)), Self::Plain(Value::Array(later))) => {
                if repeats == Repeats::Add || !(items.starts_with(later) || items.ends_with(later)) {
                    items.extend_from_slice(later);
                }
            }
            (item, later) => *item = later.clone(),
        }
    }

    fn to_json(&self, key: &str, spell: Spelling) -> Value {
        match self {
            Self::Block(block) => to_json(block, spell),
            Self::List(blocks) => blocks.iter().map(|block| to_json(block, spell)).collect(),
            Self::Path(path) => spell(key, path).into(),
            Self::Paths(paths) => paths.iter().map(|path| spell(key, path)).collect(),
            Self::Names(names) => names.as_slice().into(),
            Self::Vector(vector) => vector.iter().map(|component| component.unwrap_or(0.0)).collect(),
            Self::Plain(value) => value.clone(),
        }
    }
}

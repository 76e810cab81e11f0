//! Checks one scene file against the table of fields. A bad value is ignored, and the rest of the file is used.

use odori_motion::problem::{Problem, Severity};
use odori_motion::text::{self, TextPosition};
use serde_json::Value;

use super::ScenePath;
use super::fields::{self, Field, Kind};
use super::item::{self, Block, Item, Repeats};
use super::json::{self, Content, Member, Node};
use super::look::parse_color;
use crate::kind;

/// Locating each problem means counting lines, and nobody reads more than this many.
const MAX_PROBLEMS: usize = 100;
/// The most paths in one list, since each costs a search and perhaps a request. Real lists hold only a dance, its lip
/// motion and its eye motion.
const MAX_PATHS: usize = 64;
/// Keeps the products of positions and scales finite.
const LARGEST_NUMBER: f64 = 1e9;

#[derive(Clone, Debug, Default)]
pub struct Layer {
    pub(super) name: String,
    pub(super) root: Block,
}

impl Layer {
    /// `index` is the layer's position in its scene, and is recorded in each of its paths.
    pub fn read(bytes: &[u8], name: &str, index: usize, max_depth: usize) -> Result<(Self, Vec<Problem>), Problem> {
        let text = text::decode(bytes);
        let root = json::parse(&text, max_depth).map_err(|message| Problem::error(name, message))?;
        let root = root.ok_or_else(|| Problem::error(name, "line 1, column 1: the file is empty"))?;
        Ok(Self::check(&root, &text, name, index))
    }

    pub fn from_value(value: &Value, name: &str, index: usize) -> (Self, Vec<Problem>) {
        Self::check(&Node::from_value(value), "", name, index)
    }

    /// Every path in the layer, including those under bases and wildcards.
    pub fn paths(&self) -> Vec<(kind::Kind, &ScenePath)> {
        item::paths(&self.root)
    }

    fn check(root: &Node, text: &str, name: &str, index: usize) -> (Self, Vec<Problem>) {
        let mut checker = Checker { text, name, index, trail: Vec::new(), problems: Vec::new() };
        let root = match checker.item(root, Kind::Block(fields::ROOT)) {
            Some(Item::Block(root)) => root,
            _ => Block::new(),
        };
        (Self { name: name.into(), root }, checker.problems)
    }
}

/// Whether the JSON names at least one file under a scene's keys.
pub fn is_scene(bytes: &[u8], max_depth: usize) -> bool {
    Layer::read(bytes, "", 0, max_depth).is_ok_and(|(layer, _)| !layer.paths().is_empty())
}

/// Whether a file was written as a layer, even a faulty one. Packs hold other programs' JSON too.
pub fn is_meant_as_layer(bytes: &[u8], max_depth: usize) -> bool {
    match Layer::read(bytes, "", 0, max_depth) {
        Ok((layer, problems)) => {
            let has_known_keys = !layer.root.is_empty() && problems.is_empty();
            has_known_keys || layer.root.contains_key("Motions") || !layer.paths().is_empty()
        }
        Err(_) => text::decode(bytes).to_ascii_lowercase().contains("filepath"),
    }
}

struct Checker<'a> {
    text: &'a str,
    name: &'a str,
    index: usize,
    /// The keys that lead to the value being checked.
    trail: Vec<&'a str>,
    problems: Vec<Problem>,
}

impl<'a> Checker<'a> {
    fn item(&mut self, node: &'a Node, kind: Kind) -> Option<Item> {
        match (kind, &node.content) {
            (Kind::Block(fields), Content::Object(members)) => Some(Item::Block(self.block(members, fields, false))),
            (Kind::Options(fields), Content::Object(members)) => Some(Item::Block(self.block(members, fields, true))),
            (Kind::Entries(fields), Content::Object(members)) => Some(Item::Block(self.entries(members, fields))),
            (Kind::Entries(_), Content::Array(_)) => {
                let message = "a list is ignored here. Give each entry a name: {\"name\": {…}}";
                self.report(Severity::Warning, node.offset, || message.into());
                None
            }
            (Kind::Block(_) | Kind::Entries(_), _) => self.reject(node, "an object, {…}"),
            (Kind::Number, _) => self.number(node).map(|number| Item::Plain(number.into())),
            (Kind::Rate, _) => match self.number(node)? {
                rate if fields::FRAME_RATES.contains(&rate) => Some(Item::Plain(rate.into())),
                _ => self.reject(node, "a rate from 1 to 1000"),
            },
            (Kind::Credit, _) if node.is_null() => Some(Item::Plain("".into())),
            _ if node.is_null() => None,
            (Kind::Options(_), _) => self.reject(node, "an object, {…}"),
            (Kind::List(fields), _) => {
                let block = |node| {
                    if let Item::Block(block) = self.item(node, Kind::Block(fields))? { Some(block) } else { None }
                };
                Some(Item::List(listed(node).filter_map(block).collect()))
            }
            (Kind::Data, _) => Some(Item::Plain(node.to_value())),
            (Kind::Path, _) => self.path(node).map(Item::Path),
            (Kind::Paths, _) => {
                let paths = listed(node).filter_map(|node| self.path(node)).filter(|path| !path.text.is_empty());
                let mut paths: Vec<_> = paths.take(MAX_PATHS + 1).collect();
                if paths.len() > MAX_PATHS {
                    paths.truncate(MAX_PATHS);
                    self.report(Severity::Error, node.offset, || format!("only the first {MAX_PATHS} files are used"));
                }
                Some(Item::Paths(paths))
            }
            (Kind::Vector, _) => Some(Item::Vector(self.vector(node))),
            (Kind::Text | Kind::Credit, _) => self.text(node).map(|text| Item::Plain(text.into())),
            (Kind::Texts, _) => Some(Item::Plain(listed(node).filter_map(|node| self.text(node)).collect())),
            (Kind::Names, _) => Some(Item::Names(listed(node).filter_map(|node| self.text(node)).collect())),
            (Kind::Color, _) => match node.scalar().and_then(Value::as_str).and_then(parse_color) {
                Some([r, g, b]) => Some(Item::Plain(format!("#{r:02x}{g:02x}{b:02x}").into())),
                None => self.reject(node, "a colour such as \"#ffcc00\""),
            },
            (Kind::Bool, Content::Scalar(truth @ Value::Bool(_))) => Some(Item::Plain(truth.clone())),
            (Kind::Bool, Content::Scalar(Value::String(word))) if word.to_lowercase().parse::<bool>().is_ok() => {
                Some(Item::Plain(word.eq_ignore_ascii_case("true").into()))
            }
            (Kind::Bool, _) => self.reject(node, "true or false"),
            (Kind::Choice(choices), _) => {
                match node.scalar().filter(|given| fields::choice_number(choices, given).is_some()) {
                    Some(given) => Some(Item::Plain(given.clone())),
                    None => {
                        let names: Vec<_> = choices.iter().map(|choice| choice.0).collect();
                        self.reject(node, &format!("one of {}", names.join(", ")))
                    }
                }
            }
        }
    }

    fn block(&mut self, members: &'a [Member], fields: &[Field], keeps_others: bool) -> Block {
        let mut block = Block::new();
        for member in members {
            let alias = fields::ALIASES.iter().find(|(old, _)| old.eq_ignore_ascii_case(&member.key));
            let key = alias.map_or(member.key.as_str(), |alias| alias.1);
            match fields.iter().find(|field| field.name.eq_ignore_ascii_case(key)) {
                Some(field) => self.add(&mut block, field.name, member, field.kind),
                None if keeps_others => {
                    if let Some(meant) = misspelt(key, fields) {
                        self.report(Severity::Warning, member.key_offset, || {
                            format!("unknown key \"{key}\" is only kept as data. The nearest known one is \"{meant}\"")
                        });
                    }
                    put(&mut block, &member.key, Item::free(member.value.to_value()));
                }
                None if key == "$schema" => {}
                None => self.report(Severity::Warning, member.key_offset, || {
                    let (key, meant) = (shortened(key), nearest(key, fields));
                    format!("unknown key \"{key}\" is ignored. The nearest known one is \"{meant}\"")
                }),
            }
        }
        block
    }

    fn entries(&mut self, members: &'a [Member], fields: &'static [Field]) -> Block {
        let mut entries = Block::new();
        for member in members {
            let kind = if member.key == "Options" { Kind::Options(&[]) } else { Kind::Block(fields) };
            if entries.contains_key(&member.key) {
                self.report(Severity::Warning, member.key_offset, || {
                    format!("\"{}\" is written twice, and the two are merged into one entry", shortened(&member.key))
                });
            }
            self.add(&mut entries, &member.key, member, kind);
        }
        entries
    }

    fn add(&mut self, block: &mut Block, key: &str, member: &'a Member, kind: Kind) {
        self.trail.push(&member.key);
        if let Some(item) = self.item(&member.value, kind) {
            put(block, key, item);
        }
        self.trail.pop();
    }

    fn vector(&mut self, node: &'a Node) -> [Option<f64>; 3] {
        let mut vector = [None; 3];
        match &node.content {
            Content::Scalar(_) => vector = [self.number(node); 3],
            Content::Array(items) => {
                for (component, item) in vector.iter_mut().zip(items).filter(|(_, item)| !item.is_null()) {
                    *component = self.number(item);
                }
            }
            Content::Object(members) => {
                for member in members.iter().filter(|member| !member.value.is_null()) {
                    match ["x", "y", "z"].iter().position(|axis| axis.eq_ignore_ascii_case(&member.key)) {
                        Some(axis) => vector[axis] = self.number(&member.value),
                        None => self.report(Severity::Warning, member.key_offset, || {
                            format!("unknown key \"{}\" is ignored. A vector has x, y and z", shortened(&member.key))
                        }),
                    }
                }
            }
        }
        vector
    }

    fn number(&mut self, node: &Node) -> Option<f64> {
        let number = node.scalar().and_then(|value| value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()));
        number.filter(|number| number.abs() <= LARGEST_NUMBER).or_else(|| self.reject(node, "a number within ±1e9"))
    }

    fn text(&mut self, node: &Node) -> Option<String> {
        match node.scalar() {
            Some(Value::String(text)) => Some(text.clone()),
            Some(Value::Number(number)) => Some(number.to_string()),
            _ => self.reject(node, "text in quotes"),
        }
    }

    fn path(&mut self, node: &Node) -> Option<ScenePath> {
        let text = self.text(node)?.trim().replace(r"\&", "&");
        // In "motions\new.vmd" JSON sees a line break. No file name has one, so the backslash was meant.
        let escapes = [('\u{8}', r"\b"), ('\u{C}', r"\f"), ('\n', r"\n"), ('\r', r"\r"), ('\t', r"\t")];
        let text = escapes.into_iter().fold(text, |text, (control, written)| text.replace(control, written));
        Some(ScenePath { text, layer: self.index, role: fields::role_of_path(&self.trail) })
    }

    fn reject<T>(&mut self, node: &Node, expected: &str) -> Option<T> {
        self.report(Severity::Error, node.offset, || {
            let found = match &node.content {
                Content::Scalar(value) => value.to_string().chars().take(40).collect(),
                Content::Array(_) => "a list".to_owned(),
                Content::Object(_) => "an object".to_owned(),
            };
            format!("expected {expected}, but found {found}. It is ignored")
        });
        None
    }

    fn report(&mut self, severity: Severity, offset: Option<usize>, cause: impl FnOnce() -> String) {
        let message = match self.problems.len() {
            ..MAX_PROBLEMS => {
                let place = offset.map(|offset| TextPosition::of(self.text, offset).to_string());
                let trail = (!self.trail.is_empty())
                    .then(|| self.trail.iter().map(|key| shortened(key)).collect::<Vec<_>>().join("."));
                [place, trail, Some(cause())].into_iter().flatten().collect::<Vec<_>>().join(": ")
            }
            MAX_PROBLEMS => "there are further problems, which are not listed".into(),
            _ => return,
        };
        self.problems.push(Problem { severity, path: self.name.into(), message });
    }
}

/// Inserts an item. If the key is written twice, the second value is merged into the first as a later layer's would be.
fn put(block: &mut Block, key: &str, item: Item) {
    match block.get_mut(key) {
        Some(earlier) => earlier.apply(&item, Repeats::Add),
        None => _ = block.insert(key.into(), item),
    }
}

/// The items of a list, or a lone value as a list of one.
fn listed(node: &Node) -> impl Iterator<Item = &Node> {
    let items = if let Content::Array(items) = &node.content { items } else { std::slice::from_ref(node) };
    items.iter().filter(|item| !item.is_null())
}

/// Cuts a key short for messages: it may be megabytes long, and is repeated in each problem below it.
fn shortened(key: &str) -> &str {
    key.char_indices().nth(64).map_or(key, |(end, _)| &key[..end])
}

/// The known option whose name is within two typing mistakes of `key`, if there is one.
fn misspelt(key: &str, fields: &[Field]) -> Option<&'static str> {
    let key = shortened(key).to_lowercase().replace(['_', ' '], "");
    let alike = fields.iter().map(|field| field.name).filter(|name| name.len().abs_diff(key.len()) <= 2);
    alike
        .map(|name| (strsim::osa_distance(&key, &name.to_lowercase()), name))
        .min()
        .filter(|near| near.0 <= 2)
        .map(|near| near.1)
}

fn nearest(key: &str, fields: &[Field]) -> &'static str {
    let key = shortened(key).to_lowercase();
    let likeness = |field: &&Field| strsim::jaro_winkler(&key, &field.name.to_lowercase());
    fields.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).map_or("", |field| field.name)
}

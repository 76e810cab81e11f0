//! Applies layers onto each other, with their bases and wildcards.

use odori_motion::problem::Problem;

use super::item::{self, Block, Item, Repeats};
use super::{Definition, Layer, Pattern};
use crate::limits::Limits;

const ENTRY_MAPS: [&str; 2] = ["BackGrounds", "Motions"];
/// In a map of entries, this key is free data.
pub(super) const DATA_KEY: &str = "Options";

pub struct Merger {
    root: Block,
    most_entries: usize,
    /// Bases and wildcards copy their bodies, so a small file could otherwise unfold to any size.
    copy_budget: usize,
    problems: Vec<Problem>,
}

impl Merger {
    pub fn new(limits: &Limits) -> Self {
        let copy_budget = usize::try_from(limits.json_bytes.saturating_mul(16)).unwrap_or(usize::MAX);
        Self { root: Block::new(), most_entries: limits.dancers, copy_budget, problems: Vec::new() }
    }

    pub fn apply(&mut self, layer: &Layer) {
        for (key, later) in &layer.root {
            let item = self.root.entry(key.clone()).or_insert_with(|| Item::Block(Block::new()));
            let (Item::Block(stored), Item::Block(later)) = (item, later) else { continue };
            if !ENTRY_MAPS.contains(&key.as_str()) {
                item::apply(stored, later, Repeats::Add);
            } else if let Err(message) = apply_entries(stored, later, self.most_entries, &mut self.copy_budget) {
                self.problems.push(Problem::error(&layer.name, format!("{key}: {message}")));
            }
        }
    }

    pub fn finish(mut self) -> (Definition, Vec<Problem>) {
        for key in ENTRY_MAPS {
            if let Some(Item::Block(entries)) = self.root.get_mut(key) {
                entries.retain(|key, _| !is_base(key));
            }
        }
        (Definition::new(&self.root), self.problems)
    }
}

fn is_base(key: &str) -> bool {
    key.starts_with('_')
}

fn apply_entries(
    stored: &mut Block,
    layer: &Block,
    most_entries: usize,
    copy_budget: &mut usize,
) -> Result<(), String> {
    let mut spend = |copied: &Item| {
        let weight = if let Item::Block(block) = copied { item::weight(block) } else { 0 };
        *copy_budget = copy_budget.checked_sub(weight).ok_or(
            "its bases and wildcards unfold to more than odori/limits/json_size_mb allows, and the rest are ignored",
        )?;
        Ok::<(), String>(())
    };
    let too_many = |what: &str| {
        Err(format!("more than {most_entries} {what}, the limit set by odori/limits/dancers. The rest are ignored"))
    };
    if layer.keys().filter(|key| is_base(key) || Pattern::is_wild(key)).count() > most_entries {
        return too_many("bases and wildcards");
    }

    let mut visible = stored.keys().filter(|key| !is_base(key) && *key != DATA_KEY).count();
    let mut bases: Vec<(Pattern, &str)> = Vec::new();
    for (key, body) in layer.iter().filter(|(key, _)| is_base(key) || !Pattern::is_wild(key)) {
        if !stored.contains_key(key) {
            let own = if is_base(key) { key.clone() } else { format!("_{key}") };
            let base = bases.iter().rfind(|(pattern, _)| key != DATA_KEY && pattern.matches(&own));
            let start = base.map_or(Item::Block(Block::new()), |(_, base)| stored[*base].clone());
            spend(&start)?;
            visible += usize::from(!is_base(key) && key != DATA_KEY);
            if visible > most_entries {
                continue;
            }
            stored.insert(key.clone(), start);
        }
        stored[key].apply(body, Repeats::Add);
        if is_base(key) {
            bases.push((Pattern::of_key(key), key));
        }
    }

    for (key, body) in layer.iter().filter(|(key, _)| Pattern::is_wild(key)) {
        // A wild base matches itself and the bases copied from it, which hold its lists already.
        let (pattern, repeats) = (Pattern::of_key(key), if is_base(key) { Repeats::Skip } else { Repeats::Add });
        for (_, entry) in stored.iter_mut().filter(|(name, _)| *name != DATA_KEY && pattern.matches(name)) {
            spend(body)?;
            entry.apply(body, repeats);
        }
    }
    if visible > most_entries { too_many("entries") } else { Ok(()) }
}

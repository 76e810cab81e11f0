//! Applies layers onto each other, with their bases and wildcards.

use odori_motion::problem::Problem;

use super::item::{self, Block, Item, Repeats};
use super::{Definition, Layer, Pattern};
use crate::limits::Limits;

const ENTRY_MAPS: [&str; 2] = ["BackGrounds", "Motions"];
const ATTACHMENTS: &str = "Attachments";
/// In a map of entries, this key holds the application's data and is not an entry.
pub(super) const DATA_KEY: &str = "Options";

pub struct Merger {
    root: Block,
    max_entries: usize,
    budget: Budget,
    problems: Vec<Problem>,
}

impl Merger {
    pub fn new(limits: &Limits) -> Self {
        let budget = Budget(usize::try_from(limits.json_bytes.saturating_mul(16)).unwrap_or(usize::MAX));
        Self { root: Block::new(), max_entries: limits.dancers, budget, problems: Vec::new() }
    }

    pub fn apply(&mut self, layer: &Layer) {
        for (key, later) in &layer.root {
            let item = self.root.entry(key.clone()).or_insert_with(|| Item::Block(Block::new()));
            let (Item::Block(stored), Item::Block(later)) = (item, later) else { continue };
            if !ENTRY_MAPS.contains(&key.as_str()) {
                item::apply(stored, later, Repeats::Add);
            } else if let Err(message) = apply_entries(stored, later, Repeats::Add, self.max_entries, &mut self.budget)
            {
                self.problems.push(Problem::error(&layer.name, format!("{key}: {message}")));
            }
        }
    }

    /// The names of the dancers or the backgrounds so far. `section` is `Motions` or `BackGrounds`.
    pub fn names(&self, section: &str) -> Vec<String> {
        let Some(Item::Block(entries)) = self.root.get(section) else { return Vec::new() };
        entries.keys().filter(|name| !is_base(name) && *name != DATA_KEY).cloned().collect()
    }

    pub fn finish(mut self) -> (Definition, Vec<Problem>) {
        for key in ENTRY_MAPS {
            if let Some(Item::Block(entries)) = self.root.get_mut(key) {
                drop_bases(entries);
            }
        }
        (Definition::new(self.root), self.problems)
    }
}

/// Limits the work of merging. Each base and wildcard is tried on every name and has its body copied, so a small file
/// could otherwise take unbounded time and memory.
struct Budget(usize);

impl Budget {
    fn spend(&mut self, cost: usize) -> Result<(), String> {
        self.0 = self.0.checked_sub(cost).ok_or(
            "its bases and wildcards unfold to more than odori/limits/json_size_mb allows, and the rest are ignored",
        )?;
        Ok(())
    }

    fn copy(&mut self, item: &Item) -> Result<(), String> {
        self.spend(if let Item::Block(block) = item { item::weight(block) } else { 0 })
    }

    fn matches(&mut self, pattern: &Pattern, key: &str, name: &str) -> Result<bool, String> {
        self.spend(key.len().saturating_mul(name.len() + 1))?;
        Ok(pattern.matches(name))
    }
}

fn drop_bases(entries: &mut Block) {
    entries.retain(|key, _| !is_base(key));
    for (_, entry) in entries.iter_mut().filter(|(name, _)| *name != DATA_KEY) {
        if let Item::Block(entry) = entry
            && let Some(Item::Block(attachments)) = entry.get_mut(ATTACHMENTS)
        {
            drop_bases(attachments);
        }
    }
}

fn is_base(key: &str) -> bool {
    key.starts_with('_')
}

/// Merges `body` into one entry. A dancer's attachments are merged as entries too, with their own bases and wildcards.
fn apply_entry(
    (name, entry): (&str, &mut Item),
    body: &Item,
    repeats: Repeats,
    max_entries: usize,
    budget: &mut Budget,
) -> Result<(), String> {
    if let (Item::Block(entry), Item::Block(body)) = (&mut *entry, body)
        && let Some(Item::Block(later)) = body.get(ATTACHMENTS).filter(|_| name != DATA_KEY)
    {
        let rest = body.iter().filter(|(key, _)| *key != ATTACHMENTS).map(|(key, item)| (key.clone(), item.clone()));
        item::apply(entry, &rest.collect(), repeats);
        let Item::Block(stored) = entry.entry(ATTACHMENTS.into()).or_insert_with(|| Item::Block(Block::new())) else {
            return Ok(());
        };
        return apply_entries(stored, later, repeats, max_entries, budget);
    }
    entry.apply(body, repeats);
    Ok(())
}

fn apply_entries(
    stored: &mut Block,
    layer: &Block,
    repeats: Repeats,
    max_entries: usize,
    budget: &mut Budget,
) -> Result<(), String> {
    let too_many = |what: &str| {
        Err(format!("more than {max_entries} {what}, the limit set by odori/limits/dancers. The rest are ignored"))
    };
    if layer.keys().filter(|key| is_base(key) || Pattern::is_wild(key)).count() > max_entries {
        return too_many("bases and wildcards");
    }

    let mut visible = stored.keys().filter(|key| !is_base(key) && *key != DATA_KEY).count();
    let mut bases: Vec<(Pattern, &str)> = Vec::new();
    for (key, body) in layer.iter().filter(|(key, _)| is_base(key) || !Pattern::is_wild(key)) {
        if !stored.contains_key(key) {
            let is_visible = !is_base(key) && key != DATA_KEY;
            visible += usize::from(is_visible);
            if is_visible && visible > max_entries {
                continue;
            }
            let own = if is_base(key) { key.clone() } else { format!("_{key}") };
            let mut start = Item::Block(Block::new());
            for (pattern, base) in bases.iter().rev().filter(|_| key != DATA_KEY) {
                if budget.matches(pattern, base, &own)? {
                    budget.copy(&stored[*base])?;
                    start = stored[*base].clone();
                    break;
                }
            }
            stored.insert(key.clone(), start);
        }
        apply_entry((key, &mut stored[key]), body, repeats, max_entries, budget)?;
        if is_base(key) {
            bases.push((Pattern::of_key(key), key));
        }
    }

    for (key, body) in layer.iter().filter(|(key, _)| Pattern::is_wild(key)) {
        // A base with a wildcard matches itself and the bases copied from it, which already hold its lists.
        let (pattern, repeats) = (Pattern::of_key(key), if is_base(key) { Repeats::Skip } else { repeats });
        for (name, entry) in stored.iter_mut().filter(|(name, _)| *name != DATA_KEY) {
            if budget.matches(&pattern, key, name)? {
                budget.copy(body)?;
                apply_entry((name, entry), body, repeats, max_entries, budget)?;
            }
        }
    }
    if visible > max_entries { too_many("entries") } else { Ok(()) }
}

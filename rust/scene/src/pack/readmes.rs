//! Gives each readme to the credit of the file that it lies beside.

use super::choose::Choice;
use super::{Item, Pack};
use crate::source::Role;

/// No credit holds more than about this.
const MAX_BYTES: usize = 128 << 10;
const MAX_COUNT: usize = 32;

/// The texts that came with the chosen files that `is_wanted` accepts.
pub fn of(packs: &[Pack], choice: &Choice, is_wanted: impl Fn(&Item) -> bool) -> String {
    let all = packs.iter().flat_map(|pack| pack.with_role(Role::Readme).take(MAX_COUNT).map(move |it| (it, pack)));
    joined(all.filter(|(readme, pack)| owner(readme, pack, choice).is_some_and(&is_wanted)).map(|own| own.0))
}

pub fn joined<'a>(readmes: impl Iterator<Item = &'a Item>) -> String {
    let mut texts: Vec<&str> = Vec::new();
    for readme in readmes {
        let has_room = texts.iter().map(|text| text.len()).sum::<usize>() < MAX_BYTES;
        if has_room && !texts.contains(&readme.text.as_str()) {
            texts.push(&readme.text);
        }
    }
    texts.join("\n\n")
}

/// The nearest chosen file, unless the readme lies nearer to one that was left out.
fn owner<'a>(readme: &Item, pack: &Pack, choice: &Choice<'a>) -> Option<&'a Item> {
    let nearest = pack.items.iter().filter(|item| item.is_playable()).map(|item| item.closeness(readme)).max();
    let is_in_pack = |item: &&Item| nearest.is_none() || pack.owns(item);
    let owner = choice.items().filter(is_in_pack).min_by_key(|item| std::cmp::Reverse(item.closeness(readme)))?;
    (Some(owner.closeness(readme)) >= nearest).then_some(owner)
}

use odori_scene::combine::{ATLAS_PADDING, AtlasLayout, TargetList};
use proptest::prelude::*;

use crate::support::seeded;

#[test]
fn exclusion_wins_and_a_backslash_escapes() {
    let kept = |items: &[&str]| {
        let list = TargetList::new(&items.iter().map(|&item| item.to_owned()).collect::<Vec<_>>());
        ["Hat1", "HatX", "!Bag", "*"].into_iter().filter(|&name| list.keeps(&[name.into()])).collect::<Vec<_>>()
    };
    assert_eq!(kept(&[]).len(), 4);
    assert_eq!(kept(&["Hat?", "!Hat#"]), ["HatX"]);
    assert_eq!(kept(&[r"\!Bag", r"\*"]), ["!Bag", "*"]);
    assert_eq!(kept(&["!Hat*", "!hatx"]), ["!Bag", "*"]);
}

#[test]
fn an_atlas_is_no_larger_than_its_cells_need() {
    assert_eq!(AtlasLayout::new(&[[1024, 1024]]).unwrap().size, [1040, 1040]);
    assert_eq!(AtlasLayout::new(&[[512, 512], [1024, 1024]]).unwrap().size, [1568, 1040]);
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn atlas_cells_are_padded_aligned_and_apart(sizes in prop::collection::vec([1u32..3000, 1u32..3000], 1..30)) {
        let layout = AtlasLayout::new(&sizes).unwrap();
        let spans: Vec<_> = layout.cells.iter().map(|(at, size)| [0, 1].map(|axis| at[axis] - ATLAS_PADDING..at[axis] + size[axis] + ATLAS_PADDING)).collect();
        for (index, span) in spans.iter().enumerate() {
            prop_assert!((0..2).all(|axis| span[axis].start % ATLAS_PADDING == 0 && span[axis].end <= layout.size[axis].min(4096)));
            let is_apart = |other: &[std::ops::Range<u32>; 2]| (0..2).any(|axis| other[axis].end <= span[axis].start || span[axis].end <= other[axis].start);
            prop_assert!(spans[..index].iter().all(is_apart));
        }
    }
}

//! Morph keys: the song on her lips, blinks, and a few expressions.

use std::collections::BTreeMap;

use super::timeline::frame;
use crate::music::BEATS;
use crate::music::score::melody;
use crate::vmd::MorphKey;

const VOWELS: [&str; 5] = ["あ", "い", "う", "え", "お"];
/// These keep clear of the spans in which another morph shuts an eye.
const BLINK_BEATS: [f32; 13] = [3.5, 9.4, 12.5, 16.5, 24.4, 27.5, 32.5, 35.5, 42.4, 46.4, 49.5, 57.4, 61.5];
/// A morph, and the beats from and to which it is fully on.
const SPANS: [(&str, f32, f32); 14] = [
    ("まばたき", 1.5, 2.3),
    ("笑い", 5.5, 7.2),
    ("笑い", 21.8, 23.0),
    ("笑い", 38.0, 39.8),
    ("笑い", 52.0, 54.0),
    ("笑い", 63.2, 64.6),
    ("ウィンク右", 29.0, 29.8),
    ("ウィンク", 68.0, 70.5),
    ("あ", 4.2, 7.0),
    ("にこり", 4.0, 8.0),
    ("にこり", 40.0, 56.0),
    ("困る", 33.0, 35.0),
    ("照れ", 28.5, 32.0),
    ("照れ", 68.0, BEATS - 0.5),
];

pub fn keys() -> Vec<MorphKey> {
    let mut weights: BTreeMap<(&str, u32), f32> = BTreeMap::new();
    let mut pulse = |name, [from, to]: [u32; 2], fade: u32, [first, last]: [f32; 2]| {
        for (frame, weight) in [(0, 0.0), (from - fade, 0.0), (from, first), (to, last), (to + fade, 0.0)] {
            // A repeated vowel's fades overlap, and the lips then stay the more open.
            weights.entry((name, frame)).and_modify(|known| *known = known.max(weight)).or_insert(weight);
        }
    };
    for note in melody() {
        pulse(VOWELS[note.vowel], [frame(note.beat) + 1, frame(note.beat + note.beats) - 2], 3, [1.0, 0.7]);
    }
    for beat in BLINK_BEATS {
        pulse("まばたき", [frame(beat), frame(beat) + 1], 3, [1.0; 2]);
    }
    for (name, from, to) in SPANS {
        pulse(name, [frame(from), frame(to)], 4, [1.0; 2]);
    }
    weights.into_iter().map(|((name, frame), weight)| MorphKey { name: name.into(), frame, weight }).collect()
}

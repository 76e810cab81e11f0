//! What MMD's common morphs mean on an avatar that has no shape of their name.

use Lids::*;

use super::{fold_name, mirrored_name};

/// How a morph or an expression closes the eyelids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lids {
    Blink,
    Smile,
    LeftWink,
    RightWink,
    Open,
}

pub struct Morph {
    names: &'static [&'static str],
    /// VRoid's blend shapes for one part of the face, with their weights. `|` separates alternatives, of which the
    /// first that the avatar has is used.
    pub parts: &'static [(&'static str, f32)],
    /// The VRM preset to fall back on, which may move more of the face than the morph does.
    pub preset: Option<(&'static str, f32)>,
    pub lids: Lids,
}

const fn morph(
    names: &'static [&'static str],
    parts: &'static [(&'static str, f32)],
    preset: &'static str,
    weight: f32,
    lids: Lids,
) -> Morph {
    Morph { names, parts, preset: if preset.is_empty() { None } else { Some((preset, weight)) }, lids }
}

#[rustfmt::skip]
const MORPHS: &[Morph] = &[
    morph(&["あ", "あ2", "a"], &[("Fcl_MTH_A", 1.0)], "aa", 1.0, Open),
    morph(&["い", "い2", "i"], &[("Fcl_MTH_I", 1.0)], "ih", 1.0, Open),
    morph(&["う", "う2", "u"], &[("Fcl_MTH_U", 1.0)], "ou", 1.0, Open),
    morph(&["え", "え2", "e"], &[("Fcl_MTH_E", 1.0)], "ee", 1.0, Open),
    morph(&["お", "お2", "o"], &[("Fcl_MTH_O", 1.0)], "oh", 1.0, Open),
    morph(&["ワ", "わ"], &[("Fcl_MTH_Joy", 1.0)], "aa", 0.8, Open),
    morph(&["▲", "△"], &[("Fcl_MTH_Surprised|Fcl_MTH_O", 0.5)], "oh", 0.5, Open),
    morph(&["□", "ω□"], &[("Fcl_MTH_A", 0.6)], "aa", 0.6, Open),
    morph(&["∧", "口角下げ"], &[("Fcl_MTH_Angry", 1.0)], "", 0.0, Open),
    morph(&["にやり", "にやり2", "ω", "口角上げ"], &[("Fcl_MTH_Fun", 1.0)], "", 0.0, Open),
    morph(&["ん"], &[("Fcl_MTH_Close", 1.0)], "", 0.0, Open),
    morph(&["口横広げ"], &[("Fcl_MTH_Large", 1.0)], "", 0.0, Open),
    morph(&["口横狭め", "口横縮め"], &[("Fcl_MTH_Small", 1.0)], "", 0.0, Open),
    morph(&["まばたき", "瞬き", "blink"], &[("Fcl_EYE_Close", 1.0)], "blink", 1.0, Blink),
    morph(&["笑い", "smile"], &[("Fcl_EYE_Joy", 1.0)], "happy", 1.0, Smile),
    morph(&["ウィンク", "左ウィンク", "ウィンク左", "wink"], &[("Fcl_EYE_Joy_L|Fcl_EYE_Close_L", 1.0)], "blinkLeft", 1.0, LeftWink),
    morph(&["ウィンク右", "右ウィンク", "wink_R"], &[("Fcl_EYE_Joy_R|Fcl_EYE_Close_R", 1.0)], "blinkRight", 1.0, RightWink),
    morph(&["ウィンク2", "ウィンク2左"], &[("Fcl_EYE_Close_L", 1.0)], "blinkLeft", 1.0, LeftWink),
    morph(&["ウィンク2右"], &[("Fcl_EYE_Close_R", 1.0)], "blinkRight", 1.0, RightWink),
    morph(&["なごみ"], &[("Fcl_EYE_Close", 0.9)], "blink", 0.9, Smile),
    morph(&["はぅ", "><"], &[("Fcl_EYE_Joy", 1.0)], "blink", 1.0, Smile),
    morph(&["じと目", "ジト目"], &[("Fcl_EYE_Sorrow", 1.0)], "blink", 0.3, Open),
    morph(&["びっくり", "驚き"], &[("Fcl_EYE_Surprised", 1.0)], "surprised", 1.0, Open),
    morph(&["キリッ"], &[("Fcl_EYE_Angry", 1.0)], "", 0.0, Open),
    morph(&["喜び", "下まぶた上げ"], &[("Fcl_EYE_Fun", 1.0)], "", 0.0, Open),
    morph(&["真面目"], &[("Fcl_BRW_Angry", 0.4)], "neutral", 1.0, Open),
    morph(&["困る", "困る2"], &[("Fcl_BRW_Sorrow", 1.0)], "sad", 1.0, Open),
    morph(&["怒り", "怒り2"], &[("Fcl_BRW_Angry", 1.0)], "angry", 1.0, Open),
    morph(&["にこり"], &[("Fcl_BRW_Fun|Fcl_BRW_Joy", 1.0)], "", 0.0, Open),
    morph(&["上", "眉上"], &[("Fcl_BRW_Surprised", 1.0)], "", 0.0, Open),
    morph(&["下", "眉下"], &[("Fcl_BRW_Angry", 0.3), ("Fcl_BRW_Sorrow", 0.3)], "", 0.0, Open),
    morph(&["喜ぶ", "にっこり"], &[("Fcl_MTH_Fun", 1.0)], "relaxed", 1.0, Open),
    morph(&["照れ", "頬染め"], &[], "", 0.0, Open),
    morph(&["泣", "泣く"], &[], "sad", 1.0, Open),
];

/// Normalises a morph's name like `fold_name`, and also merges the two spellings of "wink".
pub fn fold_morph(name: &str) -> String {
    fold_name(name).replace("ウインク", "ウィンク")
}

pub fn find(name: &str) -> Option<&'static Morph> {
    static BY_NAME: std::sync::LazyLock<rustc_hash::FxHashMap<String, &Morph>> = std::sync::LazyLock::new(|| {
        MORPHS.iter().flat_map(|morph| morph.names.iter().map(move |name| (fold_morph(name), morph))).collect()
    });
    BY_NAME.get(&fold_morph(name)).copied()
}

/// The morph that stands for a VRM preset.
pub fn of_preset(preset: &str) -> Option<&'static str> {
    // The first winks also smile, which these presets do not.
    let is_plain = |morph: &&Morph| !morph.parts.iter().any(|part| part.0.starts_with("Fcl_EYE_Joy_"));
    MORPHS.iter().filter(is_plain).find(|morph| morph.preset == Some((preset, 1.0))).map(|morph| morph.names[0])
}

pub fn is_common_morph(name: &str) -> bool {
    find(name).is_some()
}

/// Strips the mesh's and the character's name, which older VRoid files put before each shape's name.
pub fn bare(name: &str) -> &str {
    name.find("Fcl_").map_or(name, |start| &name[start..])
}

pub fn lids(name: &str) -> Option<Lids> {
    match bare(name) {
        "Fcl_EYE_Close" => Some(Blink),
        "Fcl_EYE_Joy" | "Fcl_ALL_Joy" => Some(Smile),
        "blinkLeft" | "Fcl_EYE_Close_L" | "Fcl_EYE_Joy_L" => Some(LeftWink),
        "blinkRight" | "Fcl_EYE_Close_R" | "Fcl_EYE_Joy_R" => Some(RightWink),
        name => find(name).map(|morph| morph.lids).filter(|&lids| lids != Open),
    }
}

pub fn is_vowel(name: &str) -> bool {
    let is_its_name = |morph: &Morph| {
        morph.names[0] == name || morph.parts[0].0 == bare(name) || morph.preset.is_some_and(|preset| preset.0 == name)
    };
    MORPHS[..5].iter().any(is_its_name)
}

/// The VRM 1.0 name of a preset, given its name in VRM 0.x or in an AnimLite face map.
pub fn preset_alias(name: &str) -> Option<&'static str> {
    const PRESETS: [(&str, &[&str]); 18] = [
        ("aa", &["a"]),
        ("ih", &["i"]),
        ("ou", &["u"]),
        ("ee", &["e"]),
        ("oh", &["o"]),
        ("happy", &["joy"]),
        ("relaxed", &["fun"]),
        ("angry", &[]),
        ("sad", &["sorrow"]),
        ("surprised", &["suprised"]),
        ("neutral", &[]),
        ("blink", &[]),
        ("blinkLeft", &["blink_l", "wink_l"]),
        ("blinkRight", &["blink_r", "wink_r"]),
        ("lookLeft", &[]),
        ("lookRight", &[]),
        ("lookUp", &[]),
        ("lookDown", &[]),
    ];
    let is_named =
        |(preset, aliases): &&(&str, &[&str])| aliases.iter().chain([preset]).any(|own| own.eq_ignore_ascii_case(name));
    PRESETS.iter().find(is_named).map(|preset| preset.0)
}

/// The morph that does the same on the other side of the face.
pub fn mirrored_morph(name: &str) -> String {
    let known = find(name).map_or(name, |morph| morph.names[0]);
    match known {
        // The names of MMD's left winks have no side in them.
        _ if known.ends_with("ウィンク") || known.ends_with("ウィンク2") => format!("{known}右"),
        _ if known.ends_with("ウィンク右") || known.ends_with("ウィンク2右") => {
            known.trim_end_matches('右').into()
        }
        _ => mirrored_name(known).unwrap_or_else(|| name.into()),
    }
}

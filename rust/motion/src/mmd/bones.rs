//! The bones of MMD's standard and semi-standard rig, and the names they go by.

use std::sync::LazyLock;

use glam::Vec3A;
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use crate::humanoid::Side;

macro_rules! named_bones {
    ($(#[$doc:meta])* $kind:ident { $($bone:ident: [$($name:literal),*],)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $kind { $($bone,)* }

        impl $kind {
            const ALL: &[Self] = &[$(Self::$bone,)*];
            /// Each bone's names, with the standard one first.
            const NAMES: &[&[&str]] = &[$(&[$($name),*],)*];
        }
    };
}

named_bones! {
    /// The bones that a model has once.
    Trunk {
        Root: ["全ての親", "すべての親", "全親", "master", "mother", "root", "ParentNode"],
        Center: ["センター", "center", "centre"],
        Groove: ["グルーブ", "グルーヴ", "groove"],
        Waist: ["腰", "waist"],
        LowerBody: ["下半身", "lower body"],
        UpperBody: ["上半身", "upper body"],
        UpperBody2: ["上半身2", "upper body2"],
        UpperBody3: ["上半身3", "upper body3"],
        Neck: ["首", "neck"],
        Head: ["頭", "head"],
        BothEyes: ["両目", "eyes"],
    }
}

named_bones! {
    /// The bones that a model has on each side.
    Limb {
        Eye: ["目", "eye"],
        ShoulderP: ["肩P", "shoulderP"],
        Shoulder: ["肩", "shoulder"],
        ShoulderC: ["肩C", "shoulderC"],
        Arm: ["腕", "arm"],
        ArmTwist: ["腕捩", "腕捩れ", "腕捻", "arm twist"],
        Elbow: ["ひじ", "肘", "ヒジ", "elbow"],
        WristTwist: ["手捩", "手捩れ", "手捻", "wrist twist", "hand twist"],
        Wrist: ["手首", "wrist"],
        Thumb0: ["親指０", "thumb0"],
        Thumb1: ["親指１", "thumb1"],
        Thumb2: ["親指２", "thumb2"],
        Index1: ["人指１", "人差指１", "人差し指１", "fore1", "index1"],
        Index2: ["人指２", "人差指２", "人差し指２", "fore2", "index2"],
        Index3: ["人指３", "人差指３", "人差し指３", "fore3", "index3"],
        Middle1: ["中指１", "middle1"],
        Middle2: ["中指２", "middle2"],
        Middle3: ["中指３", "middle3"],
        Ring1: ["薬指１", "third1", "ring1"],
        Ring2: ["薬指２", "third2", "ring2"],
        Ring3: ["薬指３", "third3", "ring3"],
        Little1: ["小指１", "little1"],
        Little2: ["小指２", "little2"],
        Little3: ["小指３", "little3"],
        WaistCancel: ["腰キャンセル", "waist cancel"],
        Leg: ["足", "leg"],
        Knee: ["ひざ", "膝", "ヒザ", "knee"],
        Ankle: ["足首", "ankle"],
        LegD: ["足D", "legD"],
        KneeD: ["ひざD", "膝D", "kneeD"],
        AnkleD: ["足首D", "ankleD"],
        ToeEx: ["足先EX", "toe2", "toeEX"],
        IkParent: ["足IK親", "leg IKP", "leg IK parent"],
        LegIk: ["足ＩＫ", "leg IK"],
        ToeIk: ["つま先ＩＫ", "爪先ＩＫ", "toe IK"],
    }
}

impl Limb {
    /// The finger joints, three to a finger, in the order of the humanoid bones that they drive.
    pub const FINGERS: [Self; 15] = {
        use Limb::*;
        [
            Thumb0, Thumb1, Thumb2, Index1, Index2, Index3, Middle1, Middle2, Middle3, Ring1, Ring2, Ring3, Little1,
            Little2, Little3,
        ]
    };

    #[inline]
    pub const fn on(self, side: Side) -> MmdBone {
        MmdBone((Trunk::ALL.len() + side as usize * Self::ALL.len() + self as usize) as u8)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MmdBone(u8);

impl From<Trunk> for MmdBone {
    #[inline]
    fn from(bone: Trunk) -> Self {
        Self(bone as u8)
    }
}

impl From<MmdBone> for usize {
    #[inline]
    fn from(bone: MmdBone) -> Self {
        bone.index()
    }
}

impl From<Trunk> for usize {
    #[inline]
    fn from(bone: Trunk) -> Self {
        bone as Self
    }
}

impl MmdBone {
    pub const COUNT: usize = Trunk::ALL.len() + 2 * Limb::ALL.len();

    pub fn all() -> impl Iterator<Item = Self> {
        (0..Self::COUNT as u8).map(Self)
    }

    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    pub fn from_name(name: &str) -> Option<Self> {
        BY_NAME.get(&fold_name(name)).copied()
    }

    /// Finds the bone for a name that was truncated to fit its field. `None` unless exactly one bone matches.
    pub fn from_prefix(prefix: &str) -> Option<Self> {
        let prefix = fold_name(prefix);
        let mut found = BY_NAME.iter().filter(|(name, _)| name.starts_with(&prefix)).map(|(_, &bone)| bone);
        found.next().filter(|&first| found.all(|other| other == first))
    }

    pub fn name(self) -> String {
        let Some((limb, side)) = self.limb() else { return Trunk::NAMES[self.index()][0].into() };
        let (name, side) = (Limb::NAMES[limb as usize][0], ["左", "右"][side as usize]);
        if limb == Limb::WaistCancel { [name, side] } else { [side, name] }.concat()
    }

    pub fn is_eye(self) -> bool {
        self == Trunk::BothEyes.into() || matches!(self.limb(), Some((Limb::Eye, _)))
    }

    pub fn mirrored(self) -> Self {
        self.limb().map_or(self, |(limb, side)| limb.on(Side::BOTH[1 - side as usize]))
    }

    pub fn moves_legs(self) -> bool {
        self.limb()
            .map_or(self.index() <= Trunk::LowerBody as usize, |(limb, _)| limb as usize >= Limb::WaistCancel as usize)
    }

    pub fn limb(self) -> Option<(Limb, Side)> {
        let index = self.index().checked_sub(Trunk::ALL.len())?;
        Some((Limb::ALL[index % Limb::ALL.len()], Side::BOTH[index / Limb::ALL.len()]))
    }

    /// The axis that a clip stores a twist bone's keys about: the arm of a typical MMD model, 35° below level. Clips
    /// are shared between avatars, so each avatar's own axis replaces this one when posing.
    #[inline]
    pub fn twist_axis(side: Side) -> Vec3A {
        Vec3A::new(side.sign() * 0.819_152, -0.573_576_4, 0.0)
    }
}

/// Normalises a name for comparison, ignoring full- and half-width forms, case and word separators.
pub fn fold_name(name: &str) -> String {
    name.nfkc().filter(|c| !matches!(c, ' ' | '_' | '.')).flat_map(char::to_lowercase).collect()
}

static BY_NAME: LazyLock<FxHashMap<String, MmdBone>> = LazyLock::new(|| {
    let mut table = FxHashMap::default();
    for (&bone, names) in Trunk::ALL.iter().zip(Trunk::NAMES) {
        table.extend(names.iter().map(|name| (fold_name(name), bone.into())));
    }
    for (side, [kanji, letter, word]) in Side::BOTH.into_iter().zip([["左", "l", "left"], ["右", "r", "right"]]) {
        for (&limb, names) in Limb::ALL.iter().zip(Limb::NAMES) {
            for name in names.iter().map(|name| fold_name(name)) {
                let spellings = [[kanji, &name], [&name, kanji], [&name, letter], [letter, &name], [word, &name]];
                table.extend(spellings.map(|parts| (parts.concat(), limb.on(side))));
            }
        }
    }
    table
});

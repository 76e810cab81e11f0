//! The face's morph targets, named by part as VRoid names them, and the expressions mixed from them.

use glam::{Vec2, vec2};

use super::figure::face::{Brows, Face, Mouth};
use super::figure::head::Lids;

pub struct Expression {
    /// The VRM 1.0 name.
    pub name: &'static str,
    /// `None` for a custom expression.
    pub v0_preset: Option<&'static str>,
    pub is_v1_preset: bool,
    /// Morph target indices and weights.
    pub morphs: Vec<(usize, f32)>,
    pub blushes: bool,
    /// It moves the lids itself, so a blink on top of it would overshoot.
    pub overrides_blink: bool,
}

pub fn morph_targets() -> Vec<(&'static str, Face)> {
    let eyes = |left, right| Face { lids: [left, right], ..Face::NEUTRAL };
    let brows = |inner, outer| Face { brows: Brows { inner, outer }, ..Face::NEUTRAL };
    let mouth = |half_width, opening, smile| Face { mouth: Mouth { half_width, opening, smile }, ..Face::NEUTRAL };
    let gaze = |direction: Vec2| Face { gaze: direction * vec2(0.012, 0.009), ..Face::NEUTRAL };
    vec![
        ("Fcl_MTH_A", mouth(0.024, 0.028, 0.003)),
        ("Fcl_MTH_I", mouth(0.028, 0.011, 0.006)),
        ("Fcl_MTH_U", mouth(0.009, 0.015, -0.005)),
        ("Fcl_MTH_E", mouth(0.026, 0.02, 0.004)),
        ("Fcl_MTH_O", mouth(0.016, 0.026, -0.009)),
        ("Fcl_MTH_Joy", mouth(0.029, 0.023, 0.006)),
        ("Fcl_MTH_Fun", mouth(0.026, 0.0, 0.01)),
        ("Fcl_MTH_Angry", mouth(0.013, 0.0, -0.007)),
        ("Fcl_MTH_Sorrow", mouth(0.017, 0.006, -0.008)),
        ("Fcl_EYE_Close", eyes(Lids::SHUT, Lids::SHUT)),
        ("Fcl_EYE_Close_L", eyes(Lids::SHUT, Lids::OPEN)),
        ("Fcl_EYE_Close_R", eyes(Lids::OPEN, Lids::SHUT)),
        ("Fcl_EYE_Joy", eyes(Lids::SMILING, Lids::SMILING)),
        ("Fcl_EYE_Joy_L", eyes(Lids::SMILING, Lids::OPEN)),
        ("Fcl_EYE_Joy_R", eyes(Lids::OPEN, Lids::SMILING)),
        ("Fcl_EYE_Fun", eyes(Lids::CALM, Lids::CALM)),
        ("Fcl_EYE_Angry", eyes(Lids::GLARING, Lids::GLARING)),
        ("Fcl_EYE_Sorrow", eyes(Lids::DROOPING, Lids::DROOPING)),
        ("Fcl_EYE_Surprised", Face { iris_scale: 0.8, ..eyes(Lids::WIDE, Lids::WIDE) }),
        ("Fcl_BRW_Joy", brows(0.005, 0.003)),
        ("Fcl_BRW_Fun", brows(0.003, -0.001)),
        ("Fcl_BRW_Angry", brows(-0.016, 0.006)),
        ("Fcl_BRW_Sorrow", brows(0.008, -0.011)),
        ("Fcl_BRW_Surprised", brows(0.01, 0.008)),
        ("Look_Up", gaze(Vec2::Y)),
        ("Look_Down", gaze(-Vec2::Y)),
        ("Look_Left", gaze(Vec2::X)),
        ("Look_Right", gaze(-Vec2::X)),
    ]
}

pub fn expressions(gaze_by_expression: bool) -> Vec<Expression> {
    let targets = morph_targets();
    let index = |name: &str| targets.iter().position(|target| target.0 == name).expect("a morph target's name");
    let preset = |name, v0_preset, morphs: &[&str]| Expression {
        name,
        v0_preset: Some(v0_preset),
        is_v1_preset: true,
        morphs: morphs.iter().map(|morph| (index(morph), 1.0)).collect(),
        blushes: false,
        overrides_blink: false,
    };
    let mood = |name, v0_preset, morphs| Expression { overrides_blink: true, ..preset(name, v0_preset, morphs) };
    let mut expressions = vec![
        preset("aa", "a", &["Fcl_MTH_A"]),
        preset("ih", "i", &["Fcl_MTH_I"]),
        preset("ou", "u", &["Fcl_MTH_U"]),
        preset("ee", "e", &["Fcl_MTH_E"]),
        preset("oh", "o", &["Fcl_MTH_O"]),
        preset("blink", "blink", &["Fcl_EYE_Close"]),
        preset("blinkLeft", "blink_l", &["Fcl_EYE_Close_L"]),
        preset("blinkRight", "blink_r", &["Fcl_EYE_Close_R"]),
        Expression { blushes: true, ..mood("happy", "joy", &["Fcl_EYE_Joy", "Fcl_BRW_Joy", "Fcl_MTH_Joy"]) },
        mood("angry", "angry", &["Fcl_EYE_Angry", "Fcl_BRW_Angry", "Fcl_MTH_Angry"]),
        mood("sad", "sorrow", &["Fcl_EYE_Sorrow", "Fcl_BRW_Sorrow", "Fcl_MTH_Sorrow"]),
        mood("relaxed", "fun", &["Fcl_EYE_Fun", "Fcl_BRW_Fun", "Fcl_MTH_Fun"]),
        Expression {
            v0_preset: None,
            ..mood("surprised", "", &["Fcl_EYE_Surprised", "Fcl_BRW_Surprised", "Fcl_MTH_O"])
        },
        // Named after MMD's morph for blushing, so that a motion finds it without a face map.
        Expression { v0_preset: None, is_v1_preset: false, blushes: true, ..preset("照れ", "", &["Fcl_BRW_Fun"]) },
    ];
    if gaze_by_expression {
        expressions.extend([
            preset("lookUp", "lookup", &["Look_Up"]),
            preset("lookDown", "lookdown", &["Look_Down"]),
            preset("lookLeft", "lookleft", &["Look_Left"]),
            preset("lookRight", "lookright", &["Look_Right"]),
        ]);
    }
    expressions
}

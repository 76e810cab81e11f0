//! VRM's preset expressions, made from VRChat's or ARKit's blend shapes for an avatar that lacks them.

use super::Expression;

/// Shapes by their `plain_name`, with their weights.
type Recipe = &'static [(&'static str, f32)];

/// Each preset has VRChat's recipes before ARKit's, since a viseme is drawn for its vowel. A recipe is used if the
/// avatar has its first shape.
#[rustfmt::skip]
const PRESETS: &[(&str, &[Recipe])] = &[
    ("aa", &[&[("vaa", 1.0)], &[("jawopen", 0.7), ("mouthlowerdownleft", 0.3), ("mouthlowerdownright", 0.3)]]),
    ("ih", &[
        &[("vih", 1.0)],
        &[("vi", 1.0)],
        &[("jawopen", 0.15), ("mouthstretchleft", 0.5), ("mouthstretchright", 0.5)],
    ]),
    ("ou", &[&[("vou", 1.0)], &[("vu", 1.0)], &[("jawopen", 0.1), ("mouthpucker", 0.8), ("mouthfunnel", 0.3)]]),
    ("ee", &[
        &[("ve", 1.0)],
        &[("vee", 1.0)],
        &[("jawopen", 0.35), ("mouthstretchleft", 0.4), ("mouthstretchright", 0.4)],
    ]),
    ("oh", &[&[("voh", 1.0)], &[("vo", 1.0)], &[("jawopen", 0.45), ("mouthfunnel", 0.7)]]),
    ("blink", &[
        &[("vrcblink", 1.0)],
        &[("blinkleft", 1.0), ("blinkright", 1.0)],
        &[("eyeblinkleft", 1.0), ("eyeblinkright", 1.0)],
    ]),
    ("blinkLeft", &[&[("blinkleft", 1.0)], &[("eyeblinkleft", 1.0)]]),
    ("blinkRight", &[&[("blinkright", 1.0)], &[("eyeblinkright", 1.0)]]),
    ("happy", &[&[
        ("mouthsmileleft", 0.7), ("mouthsmileright", 0.7),
        ("eyeblinkleft", 0.8), ("eyeblinkright", 0.8), ("eyesquintleft", 0.6), ("eyesquintright", 0.6),
    ]]),
    ("relaxed", &[&[("mouthsmileleft", 0.6), ("mouthsmileright", 0.6)]]),
    ("angry", &[&[("browdownleft", 1.0), ("browdownright", 1.0)]]),
    ("sad", &[&[("browinnerup", 1.0), ("mouthfrownleft", 0.4), ("mouthfrownright", 0.4)]]),
    ("surprised", &[&[
        ("eyewideleft", 1.0), ("eyewideright", 1.0), ("browouterupleft", 0.7), ("browouterupright", 0.7),
    ]]),
];

pub fn add_missing_presets(shapes: &[String], expressions: &mut Vec<Expression>) {
    let names: Vec<_> = shapes.iter().map(|name| plain_name(name)).collect();
    for &(preset, recipes) in PRESETS {
        // A blend shape with the preset's own name is found by that name already.
        let is_known = expressions.iter().map(|expression| &expression.name).chain(shapes).any(|name| name == preset);
        let recipe = recipes.iter().find(|recipe| names.iter().any(|name| name == recipe[0].0));
        let Some(recipe) = recipe.filter(|_| !is_known) else { continue };
        let mut expression = Expression { name: preset.into(), ..Expression::default() };
        for (index, name) in names.iter().enumerate() {
            if let Some(&(_, weight)) = recipe.iter().find(|part| part.0 == name) {
                expression.shapes.push((index, weight));
            }
        }
        expressions.push(expression);
    }
}

/// One spelling for `vrc.v_aa` and `viseme_aa`, and for `blendShape1.eyeBlink_L` and `EyeBlinkLeft`.
fn plain_name(name: &str) -> String {
    let name = name.to_lowercase().replace("vrc.", "vrc_").replace("viseme_", "v_");
    let name = name.rsplit('.').next().unwrap_or_default();
    let name = match (name.strip_suffix("_l"), name.strip_suffix("_r")) {
        (Some(stem), _) => format!("{stem}left"),
        (_, Some(stem)) => format!("{stem}right"),
        _ => name.into(),
    };
    let name = name.replace(['_', ' '], "");
    name.strip_prefix("vrc").filter(|&rest| rest != "blink").unwrap_or(&name).into()
}

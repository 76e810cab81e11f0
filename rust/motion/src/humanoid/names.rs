//! Finds the humanoid bones of a skeleton that comes with no map of them.

use crate::humanoid::HumanBone::{self, *};
use crate::humanoid::PerBone;

/// The index of each humanoid bone, under the naming convention that matches the most bones.
pub fn recognise(names: &[String]) -> PerBone<Option<usize>> {
    let conventions: [fn(&str) -> Option<HumanBone>; 12] = [
        daz,
        smpl,
        unreal4,
        unreal5,
        vroid,
        biovision,
        mocopi,
        suffixed,
        cmu,
        mixamo,
        HumanBone::from_unity_name,
        HumanBone::from_name,
    ];
    let maps = conventions.map(|role| {
        let mut map = PerBone::default();
        for (index, name) in names.iter().enumerate().rev() {
            if let Some(bone) = role(name) {
                map[bone] = Some(index);
            }
        }
        map
    });
    // A tie goes to the last convention, which is Godot's own.
    maps.into_iter().max_by_key(|map| map.iter().filter(|(_, index)| index.is_some()).count()).unwrap_or_default()
}

/// VRoid's names: `J_Bip_C_Hips`, `J_Bip_L_Index1`, `J_Adj_L_FaceEye`.
fn vroid(name: &str) -> Option<HumanBone> {
    let (side, part) = name.strip_prefix("J_Bip_").or(name.strip_prefix("J_Adj_"))?.split_once('_')?;
    match side {
        "L" => limb("Left", part),
        "R" => limb("Right", part),
        _ => HumanBone::from_name(part),
    }
}

/// Mixamo's names: `mixamorig:Spine1`, `mixamorig_LeftForeArm`, `LeftHandIndex1`.
fn mixamo(name: &str) -> Option<HumanBone> {
    let name = name.rsplit(':').next()?;
    // three.js drops the colon, and Godot makes it an underscore.
    let name = match ["mixamorig", "Character"].into_iter().find_map(|prefix| name.strip_prefix(prefix)) {
        Some(rest) => rest.split_once('_').map_or(rest.trim_start_matches(char::is_numeric), |parts| parts.1),
        None => name,
    };
    let Some((side, part)) = ["Left", "Right"].into_iter().find_map(|side| Some((side, name.strip_prefix(side)?)))
    else {
        return match name {
            "Spine1" => Some(Chest),
            "Spine2" => Some(UpperChest),
            _ => HumanBone::from_name(name),
        };
    };
    let part = match part {
        "Arm" => "UpperArm",
        "ForeArm" => "LowerArm",
        "UpLeg" => "UpperLeg",
        "Leg" => "LowerLeg",
        _ => part.strip_prefix("Hand").filter(|finger| !finger.is_empty()).unwrap_or(part),
    };
    limb(side, part)
}

/// CMU's names are Mixamo's, with one more joint at the bottom of the spine.
fn cmu(name: &str) -> Option<HumanBone> {
    match name {
        "LowerBack" => Some(Spine),
        "Spine" => Some(Chest),
        "Spine1" => Some(UpperChest),
        _ => mixamo(name),
    }
}

/// Bandai Namco's `UpperArm_L`, and Blender's `upper_arm.L`.
fn suffixed(name: &str) -> Option<HumanBone> {
    match name.rsplit_once(['_', '.']) {
        Some((part, "L")) => limb("Left", &part.replace('_', "")),
        Some((part, "R")) => limb("Right", &part.replace('_', "")),
        _ => HumanBone::from_name(name),
    }
}

/// mocopi's names: `torso_3`, `l_up_arm`.
fn mocopi(name: &str) -> Option<HumanBone> {
    let sided = |side, part: &str| limb(side, &part.replace("up_", "Upper").replace("low_", "Lower"));
    match name.split_once('_').unwrap_or((name, "")) {
        ("root", "") => Some(Hips),
        ("torso", "2") => Some(Spine),
        ("torso", "4") => Some(Chest),
        ("torso", "7") => Some(UpperChest),
        ("neck", "1") => Some(Neck),
        ("head", "") => Some(Head),
        ("l", part) => sided("Left", part),
        ("r", part) => sided("Right", part),
        _ => None,
    }
}

/// The oldest BVH files name each bone after its joint: `Chest2`, `LeftCollar`, `LeftKnee`.
fn biovision(name: &str) -> Option<HumanBone> {
    let name = name.to_lowercase();
    let Some((side, joint)) = ["left", "right"].into_iter().find_map(|side| Some((side, name.strip_prefix(side)?)))
    else {
        return match name.as_str() {
            "chest" => Some(Spine),
            "chest2" => Some(Chest),
            "chest4" => Some(UpperChest),
            _ => HumanBone::from_name(&name),
        };
    };
    let part = match joint {
        "collar" => "Shoulder",
        "shoulder" | "uparm" => "UpperArm",
        "elbow" | "lowarm" => "LowerArm",
        "wrist" => "Hand",
        "hip" | "upleg" => "UpperLeg",
        "knee" | "lowleg" => "LowerLeg",
        "ankle" => "Foot",
        "toe" => "Toes",
        other => other,
    };
    limb(side, part)
}

/// The names of Daz and Poser: `abdomen`, `lShldr`, `lThighBend`, and Genesis 9's `l_upperarm`.
fn daz(name: &str) -> Option<HumanBone> {
    let name = name.to_lowercase();
    let (side, part) = match name.as_str() {
        "hip" => return Some(Hips),
        "abdomen" | "abdomenlower" | "spine1" => return Some(Spine),
        "chest" | "chestlower" | "spine3" => return Some(Chest),
        "chest2" | "chestupper" | "spine4" => return Some(UpperChest),
        "neck" | "necklower" | "neck1" => return Some(Neck),
        "head" => return Some(Head),
        _ => split_side(&name)?,
    };
    let part = match part.trim_end_matches("bend") {
        "collar" => "Shoulder",
        "shldr" => "UpperArm",
        "forearm" => "LowerArm",
        "thigh" => "UpperLeg",
        "shin" => "LowerLeg",
        "toe" => "Toes",
        other => &other.replace("mid", "Middle"),
    };
    limb(side, part)
}

/// SMPL's names: `pelvis`, `left_collar`, `L_Knee`, `m_avg_L_Ankle`. Its foot is the toes, and its hand the fingers.
fn smpl(name: &str) -> Option<HumanBone> {
    let name = name.to_lowercase();
    let (side, joint) = match name.rsplit("_avg_").next()? {
        "pelvis" | "hips" => return Some(Hips),
        "spine1" => return Some(Spine),
        "spine2" => return Some(Chest),
        "spine3" => return Some(UpperChest),
        "neck" => return Some(Neck),
        "head" => return Some(Head),
        sided => split_side(sided).filter(|_| sided.contains('_'))?,
    };
    match joint {
        "foot" => limb(side, "Toes"),
        "hand" => None,
        _ => biovision(&format!("{side}{joint}")),
    }
}

/// The names of Unreal's mannequin: `spine_01`, `clavicle_l`, `index_01_l`.
fn unreal4(name: &str) -> Option<HumanBone> {
    let name = name.to_lowercase();
    let (side, part) = match name.rsplit_once('_').unwrap_or((&name, "")) {
        ("pelvis", "") => return Some(Hips),
        ("spine", "01") => return Some(Spine),
        ("spine", "02") => return Some(Chest),
        ("spine", "03") => return Some(UpperChest),
        ("neck", "01") => return Some(Neck),
        ("head", "") => return Some(Head),
        (part, "l") => ("Left", part),
        (part, "r") => ("Right", part),
        _ => return None,
    };
    let part = match part {
        "clavicle" => "Shoulder",
        "thigh" => "UpperLeg",
        "calf" => "LowerLeg",
        "ball" => "Toes",
        other => &other.replace("_0", ""),
    };
    limb(side, part)
}

/// Unreal 5 has five joints in the spine.
fn unreal5(name: &str) -> Option<HumanBone> {
    match name.to_lowercase().as_str() {
        "spine_02" => None,
        "spine_03" => Some(Chest),
        "spine_05" => Some(UpperChest),
        _ => unreal4(name),
    }
}

/// Splits a name in lower case that starts with its side, as a word or as a letter.
fn split_side(name: &str) -> Option<(&'static str, &str)> {
    let prefixes = [("left", "Left"), ("right", "Right"), ("l", "Left"), ("r", "Right")];
    prefixes.into_iter().find_map(|(prefix, side)| Some((side, name.strip_prefix(prefix)?.trim_start_matches('_'))))
}

fn limb(side: &str, part: &str) -> Option<HumanBone> {
    let part =
        part.replace("ToeBase", "Toes").replace("FaceEye", "Eye").replace("Pinky", "Little").replace("pinky", "Little");
    let part = part.replace('1', "Proximal").replace('2', "Intermediate").replace('3', "Distal");
    HumanBone::from_unity_name(&format!("{side}{part}"))
}

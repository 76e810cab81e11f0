//! The whole skeleton in design space. Its nodes have Japanese names, so only the VRM mapping tells which is which.

use glam::{Vec3, vec3};

use super::figure::{hair, head, skirt};
use super::proportions::Region;

pub const HEIGHT: f32 = 1.45;
pub const HIP: Vec3 = vec3(0.056, 0.72, 0.0);
pub const KNEE: Vec3 = vec3(0.056, 0.405, 0.006);
pub const ANKLE: Vec3 = vec3(0.056, 0.085, -0.006);
pub const UPPER_ARM: Vec3 = vec3(0.105, 1.03, 0.0);
pub const ELBOW: Vec3 = vec3(0.295, 1.03, 0.0);
pub const WRIST: Vec3 = vec3(0.47, 1.03, 0.0);

/// The left hand's fingers.
pub const FINGERS: [Finger; 5] = [
    Finger { name: "oyayubi", humanoid: "Thumb", root: vec3(0.016, -0.004, 0.014), span: vec3(0.04, -0.004, 0.044) },
    Finger { name: "hitosashi", humanoid: "Index", root: vec3(0.056, 0.0, 0.021), span: vec3(0.052, 0.0, 0.004) },
    Finger { name: "nakayubi", humanoid: "Middle", root: vec3(0.059, 0.0, 0.007), span: vec3(0.056, 0.0, 0.0) },
    Finger { name: "kusuriyubi", humanoid: "Ring", root: vec3(0.057, 0.0, -0.007), span: vec3(0.052, 0.0, -0.003) },
    Finger { name: "koyubi", humanoid: "Little", root: vec3(0.052, 0.0, -0.02), span: vec3(0.043, 0.0, -0.006) },
];

pub struct Finger {
    pub name: &'static str,
    humanoid: &'static str,
    /// From the wrist.
    root: Vec3,
    span: Vec3,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Left,
    Right,
}

pub struct Bone {
    pub name: String,
    pub humanoid: Option<String>,
    pub parent: Option<usize>,
    pub position: Vec3,
    pub region: Region,
}

/// Parents come before their children.
pub struct Bones(pub Vec<Bone>);

impl Finger {
    /// The point at a fraction of the way from root to tip.
    pub fn at(&self, fraction: f32) -> Vec3 {
        WRIST + self.root + self.span * fraction
    }
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Left, Self::Right];

    /// Multiplies a point on the left into its place on this side.
    pub fn mirror(self) -> Vec3 {
        vec3(if self == Self::Left { 1.0 } else { -1.0 }, 1.0, 1.0)
    }

    pub fn node(self, name: &str) -> String {
        format!("{}_{name}", if self == Self::Left { "hidari" } else { "migi" })
    }

    fn humanoid(self, name: &str) -> String {
        format!("{}{name}", if self == Self::Left { "left" } else { "right" })
    }
}

impl Bones {
    pub fn new() -> Self {
        let root =
            Bone { name: "zentai".into(), humanoid: None, parent: None, position: Vec3::ZERO, region: Region::Plain };
        let mut bones = Self(vec![root]);
        for (name, humanoid, y) in [
            ("koshi", "hips", 0.765),
            ("sebone", "spine", 0.83),
            ("mune", "chest", 0.9),
            ("munamoto", "upperChest", 0.97),
            ("kubi", "neck", 1.07),
            ("atama", "head", 1.125),
        ] {
            bones.add(bones.0.len() - 1, name.into(), Some(humanoid.into()), Vec3::Y * y, Region::Plain);
        }
        for side in Side::BOTH {
            bones.add_side(side);
            bones.add_strand("atama", &side.node("osage"), &hair::TAIL.map(|point| point * side.mirror()));
        }
        bones.add_strand("atama", "ahoge", &hair::COWLICK);
        for panel in 0..skirt::PANELS {
            bones.add_strand("koshi", &skirt::panel_name(panel), &skirt::panel_joints(panel));
        }
        bones
    }

    pub fn index(&self, name: &str) -> usize {
        self.0.iter().position(|bone| bone.name == name).unwrap_or_else(|| panic!("no bone is named {name}"))
    }

    /// The bones of a spring chain or a finger, from root to tip.
    pub fn strand(&self, name: &str) -> Vec<usize> {
        let is_link = |bone: &Bone| bone.name.rsplit_once('_').is_some_and(|(stem, _)| stem == name);
        (0..self.0.len()).filter(|&index| is_link(&self.0[index])).collect()
    }

    fn add_side(&mut self, side: Side) {
        let [hips, chest, skull] = ["koshi", "munamoto", "atama"].map(|name| self.index(name));
        let mut add = |parent, name: &str, humanoid: &str, position: Vec3, region| {
            self.add(parent, side.node(name), Some(side.humanoid(humanoid)), position * side.mirror(), region)
        };
        add(skull, "me", "Eye", head::eye_pivot(), Region::Plain);
        let thigh = add(hips, "momo", "UpperLeg", HIP, Region::Plain);
        let shin = add(thigh, "hiza", "LowerLeg", KNEE, Region::Plain);
        let foot = add(shin, "ashikubi", "Foot", ANKLE, Region::Plain);
        add(foot, "tsumasaki", "Toes", vec3(ANKLE.x, 0.025, 0.07), Region::Plain);
        let shoulder = add(chest, "kata", "Shoulder", vec3(0.025, 1.035, 0.0), Region::Trunk);
        let arm = add(shoulder, "ude", "UpperArm", UPPER_ARM, Region::Arm);
        let forearm = add(arm, "hiji", "LowerArm", ELBOW, Region::Arm);
        let hand = add(forearm, "tekubi", "Hand", WRIST, Region::Arm);
        for finger in &FINGERS {
            let links = match finger.humanoid {
                "Thumb" => ["Metacarpal", "Proximal", "Distal"],
                _ => ["Proximal", "Intermediate", "Distal"],
            };
            links.iter().enumerate().fold(hand, |parent, (at, link)| {
                let (name, humanoid) = (format!("{}_{at}", finger.name), format!("{}{link}", finger.humanoid));
                add(parent, &name, &humanoid, finger.at(at as f32 / 3.0), Region::Arm)
            });
        }
    }

    fn add_strand(&mut self, parent: &str, name: &str, points: &[Vec3]) {
        points.iter().enumerate().fold(self.index(parent), |parent, (at, &point)| {
            self.add(parent, format!("{name}_{at}"), None, point, Region::Plain)
        });
    }

    fn add(&mut self, parent: usize, name: String, humanoid: Option<String>, position: Vec3, region: Region) -> usize {
        self.0.push(Bone { name, humanoid, parent: Some(parent), position, region });
        self.0.len() - 1
    }
}

//! A back end that records what is written to it, with a floor whose height is a function.

use std::collections::HashMap;

use glam::{Affine3A, Vec3A};
use odori_motion::playback::Music;
use odori_motion::pose::face::Face;
use odori_motion::pose::ground::{Hit, Terrain};
use odori_motion::pose::trackers::Trackers;
use odori_motion::pose::{EvaluationInput, Pose, Preparation};
use odori_motion::runtime::{Backend, DancerId, Driving, GroundSettings, SceneId};

#[derive(Default)]
pub struct FakeEngine {
    /// How many preparations it has been given. Without workers it drops them.
    pub preparations: usize,
    pub has_no_workers: bool,
    pub avatars: HashMap<DancerId, FakeAvatar>,
    pub floor: Floor,
    pub interpolation_fraction: Option<f64>,
}

#[derive(Default)]
pub struct FakeAvatar {
    pub transform: Affine3A,
    pub is_hidden: bool,
    pub is_freed: bool,
    pub has_foot_listeners: bool,
    pub leader: Option<DancerId>,
    pub driving: Driving,
    pub writes: u32,
    /// Set by a test that counts allocations, since copying the pose would allocate.
    pub discards_poses: bool,
    pub pose: Option<Pose>,
    /// What another animation has set on the skeleton.
    pub underlying: Option<Pose>,
    pub is_coarse: bool,
    pub are_outlines_hidden: bool,
}

/// One body, whose height depends on X and Z.
pub struct Floor {
    pub height: fn(Vec3A) -> f32,
    /// How far the body has been raised.
    pub lift: f32,
    pub casts: u32,
}

impl Default for Floor {
    fn default() -> Self {
        Self { height: |_| 0.0, lift: 0.0, casts: 0 }
    }
}

struct FakeTerrain<'a> {
    floor: &'a mut Floor,
    to_world: Affine3A,
}

impl Terrain for FakeTerrain<'_> {
    fn ray(&mut self, from: Vec3A, to: f32) -> Option<Hit> {
        self.floor.casts += 1;
        let (above, to_dancer) = (self.to_world.transform_point3a(from), self.to_world.inverse());
        let height = |offset: Vec3A| (self.floor.height)(above + offset) + self.floor.lift;
        let rise = |axis: Vec3A| (height(1e-3 * axis) - height(Vec3A::ZERO)) / 1e-3;
        let point = to_dancer.transform_point3a(above.with_y(height(Vec3A::ZERO)));
        let normal = to_dancer.transform_vector3a(Vec3A::new(-rise(Vec3A::X), 1.0, -rise(Vec3A::Z))).normalize();
        (to..=from.y).contains(&point.y).then_some(Hit { point, normal, body: 1 })
    }

    fn sphere(&mut self, from: Vec3A, to: f32) -> Option<Hit> {
        self.ray(from, to)
    }

    fn transform_of(&self, _body: i64) -> Option<Affine3A> {
        Some(self.to_world.inverse() * Affine3A::from_translation(glam::Vec3::Y * self.floor.lift))
    }

    fn can_cast_between_ticks(&self) -> bool {
        true
    }

    fn refresh(&mut self) {}
}

impl FakeEngine {
    pub fn avatar(&mut self, dancer: DancerId) -> &mut FakeAvatar {
        self.avatars.get_mut(&dancer).unwrap()
    }
}

impl Backend for FakeEngine {
    fn is_avatar_current(&mut self, dancer: DancerId) -> bool {
        !self.avatars[&dancer].is_freed
    }

    fn skeleton_transform(&self, dancer: DancerId) -> Affine3A {
        self.avatars[&dancer].transform
    }

    fn interpolation_fraction(&self, _dancer: DancerId) -> Option<f64> {
        self.interpolation_fraction
    }

    fn is_visible(&self, dancer: DancerId) -> bool {
        !self.avatars[&dancer].is_hidden
    }

    fn gaze_target(&self, _dancer: DancerId) -> Option<Vec3A> {
        None
    }

    fn has_foot_listeners(&self, dancer: DancerId) -> bool {
        self.avatars[&dancer].has_foot_listeners
    }

    fn visitor(&self, _dancer: DancerId, _peer: i32) -> Option<(Trackers, f32)> {
        None
    }

    fn terrain(&mut self, _dancer: DancerId, _settings: &GroundSettings, to_world: Affine3A) -> Option<impl Terrain> {
        Some(FakeTerrain { floor: &mut self.floor, to_world })
    }

    fn draw_ground(&mut self, _dancer: DancerId, _to_world: Affine3A, _feet: &[(Vec3A, Option<Hit>)]) {}

    fn is_overwritten(&self, _dancer: DancerId) -> bool {
        false
    }

    fn is_animated(&self, dancer: DancerId) -> bool {
        self.avatars[&dancer].underlying.is_some()
    }

    fn read_underlying(&mut self, dancer: DancerId, pose: &mut Pose) -> bool {
        let Some(underlying) = &self.avatars[&dancer].underlying else { return false };
        for bone in 0..pose.bone_count() {
            if let Some(rotation) = pose.rotation(bone).and(underlying.rotation(bone)) {
                pose.set_rotation(bone, rotation);
            }
            if let Some(translation) = pose.translation(bone).and(underlying.translation(bone)) {
                pose.set_translation(bone, translation);
            }
        }
        true
    }

    fn write_pose(&mut self, dancer: DancerId, pose: &Pose, input: &EvaluationInput) {
        let avatar = self.avatar(dancer);
        (avatar.writes, avatar.is_coarse) = (avatar.writes + 1, input.is_coarse);
        if !avatar.discards_poses {
            avatar.pose = Some(pose.clone());
        }
    }

    fn write_face(&mut self, _dancer: DancerId, _face: &Face, _influence: f32) {}

    fn show_outlines(&mut self, dancer: DancerId, are_shown: bool) {
        self.avatar(dancer).are_outlines_hidden = !are_shown;
    }

    fn restore(&mut self, dancer: DancerId) {
        self.avatar(dancer).pose = None;
    }

    fn set_driving(&mut self, dancer: DancerId, driving: Driving) {
        self.avatar(dancer).driving = driving;
    }

    fn set_leader(&mut self, dancer: DancerId, leader: Option<DancerId>) {
        self.avatar(dancer).leader = leader;
    }

    fn prepare(&mut self, preparation: Preparation) {
        self.preparations += 1;
        if !self.has_no_workers {
            preparation.run(|| false);
        }
    }

    fn music(&mut self, _scene: SceneId) -> Option<&mut dyn Music> {
        None
    }
}

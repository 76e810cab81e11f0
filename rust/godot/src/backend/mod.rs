//! The engine's side of the runtime: it reads nodes, casts rays, plays music, and writes bones and faces.
//!
//! `EngineBackend` runs while the server is borrowed, so it runs no script and never waits for the renderer.

pub mod attach;
pub mod bodies;
pub mod camera;
pub mod direct;
pub mod first_person;
pub mod grip;
pub mod hidden;
pub mod hidden_meshes;
pub mod look;
pub mod modifiers;
pub mod music;
pub mod part;
#[cfg(feature = "benchmarking")]
pub mod query_timer;
pub mod scene_lights;
pub mod shared_skin;
pub mod walls;

mod bone_writer;
mod bound_avatar;
mod face_writer;
mod ground_overlay;
mod material_writer;
mod speaker;
mod terrain;

use std::collections::HashMap;
use std::sync::Arc;

use glam::{Affine3A, Vec3A};
use godot::classes::Engine;
use godot::prelude::*;
use odori_motion::playback::Music;
use odori_motion::pose::face::Face;
use odori_motion::pose::ground::{Hit, Terrain};
use odori_motion::pose::trackers::Trackers;
use odori_motion::pose::{EvaluationInput, Pose, Preparation};
use odori_motion::runtime::{Backend, DancerId, Driving, GroundSettings, SceneId};
use slotmap::SecondaryMap;

pub use bound_avatar::BoundAvatar;

use crate::assets::loading;
use crate::convert::{alive, drawn_transform};
use direct::Bones;
use grip::Grip;
use modifiers::RunLatePasses;
use music::MusicPlayer;
use shared_skin::SharedSkin;
use terrain::Queries;

pub struct EngineBackend {
    pub dancers: SecondaryMap<DancerId, DancerNodes>,
    pub music: SecondaryMap<SceneId, MusicPlayer>,
    /// Each visitor's trackers and eye height, by the multiplayer API of their session and their peer id.
    pub visitors: HashMap<(InstanceId, i32), (Trackers, f32)>,
    /// The grips whose bones have been posed, for the server to move.
    pub moved_grips: Vec<Arc<[Grip]>>,
    /// How many physics queries have been made since this was last reset.
    pub query_count: u32,
    foot_signals: [StringName; 2],
    run_late_passes: RunLatePasses,
}

pub struct DancerNodes {
    pub player: Gd<Node>,
    pub gaze: Gaze,
    pub avatar: Option<Box<BoundAvatar>>,
    pub grips: Arc<[Grip]>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Gaze {
    #[default]
    Motion,
    Node(Option<InstanceId>),
    Camera,
}

impl EngineBackend {
    pub fn new(run_late_passes: RunLatePasses) -> Self {
        Self {
            dancers: SecondaryMap::new(),
            music: SecondaryMap::new(),
            visitors: HashMap::new(),
            moved_grips: Vec::new(),
            query_count: 0,
            foot_signals: ["foot_landed", "foot_lifted"].map(StringName::from),
            run_late_passes,
        }
    }

    pub fn avatar(&self, dancer: DancerId) -> Option<&BoundAvatar> {
        self.dancers.get(dancer)?.avatar.as_deref()
    }

    pub fn avatar_mut(&mut self, dancer: DancerId) -> Option<&mut BoundAvatar> {
        self.dancers.get_mut(dancer)?.avatar.as_deref_mut()
    }

    pub fn player(&self, dancer: DancerId) -> Option<&Gd<Node>> {
        self.dancers.get(dancer).map(|nodes| &nodes.player).filter(|player| player.is_instance_valid())
    }
}

impl Backend for EngineBackend {
    fn is_avatar_current(&mut self, dancer: DancerId) -> bool {
        self.avatar(dancer).is_some_and(|bound| bound.avatar.is_current())
    }

    fn skeleton_transform(&self, dancer: DancerId) -> Affine3A {
        self.avatar(dancer).map_or(Affine3A::IDENTITY, |bound| drawn_transform(&bound.avatar.skeleton))
    }

    fn interpolation_fraction(&self, dancer: DancerId) -> Option<f64> {
        let is_interpolated = self.avatar(dancer)?.avatar.root.is_physics_interpolated_and_enabled();
        is_interpolated.then(|| Engine::singleton().get_physics_interpolation_fraction())
    }

    fn is_visible(&self, dancer: DancerId) -> bool {
        self.avatar(dancer).is_some_and(|bound| bound.avatar.skeleton.is_visible_in_tree())
    }

    fn gaze_target(&self, dancer: DancerId) -> Option<Vec3A> {
        let target: Gd<Node3D> = match self.dancers[dancer].gaze {
            Gaze::Motion => return None,
            Gaze::Node(id) => alive(id)?,
            Gaze::Camera => self.player(dancer)?.get_viewport()?.get_camera_3d()?.upcast(),
        };
        target.is_inside_tree().then(|| drawn_transform(&target).translation)
    }

    fn has_foot_listeners(&self, dancer: DancerId) -> bool {
        self.player(dancer).is_some_and(|player| self.foot_signals.iter().any(|signal| player.has_connections(signal)))
    }

    fn visitor(&self, dancer: DancerId, peer: i32) -> Option<(Trackers, f32)> {
        self.visitors.get(&(self.player(dancer)?.get_multiplayer()?.instance_id(), peer)).copied()
    }

    fn terrain(&mut self, dancer: DancerId, settings: &GroundSettings, to_world: Affine3A) -> Option<impl Terrain> {
        let DancerNodes { player, avatar, .. } = self.dancers.get_mut(dancer)?;
        let BoundAvatar { avatar, ground, .. } = avatar.as_deref_mut()?;
        let queries = ground
            .get_or_insert_with(|| Box::new(Queries::new(settings, player.instance_id_unchecked(), avatar, to_world)));
        queries.terrain(avatar, to_world, &mut self.query_count)
    }

    fn draw_ground(&mut self, dancer: DancerId, to_world: Affine3A, feet: &[(Vec3A, Option<Hit>)]) {
        if let Some(BoundAvatar { avatar, ground: Some(queries), .. }) = self.avatar_mut(dancer)
            && let Some(overlay) = &mut queries.overlay
        {
            overlay.draw(&avatar.skeleton, to_world, feet);
        }
    }

    fn is_overwritten(&self, dancer: DancerId) -> bool {
        self.avatar(dancer).is_some_and(BoundAvatar::is_overwritten)
    }

    fn is_animated(&self, dancer: DancerId) -> bool {
        self.avatar(dancer).is_some_and(|bound| bound.bones.is_animated())
    }

    fn read_underlying(&mut self, dancer: DancerId, pose: &mut Pose) -> bool {
        let Some(bound) = self.avatar_mut(dancer) else { return false };
        Bones::of(&bound.avatar.skeleton).is_some_and(|skeleton| bound.bones.read_underlying(skeleton, pose))
    }

    fn write_pose(&mut self, dancer: DancerId, pose: &Pose, input: &EvaluationInput) {
        let DancerNodes { avatar: Some(bound), grips, .. } = &mut self.dancers[dancer] else { return };
        let Some(skeleton) = Bones::of(&bound.avatar.skeleton) else { return };
        bound.bones.write(skeleton, pose, input);
        if !grips.is_empty() {
            self.moved_grips.push(grips.clone());
        }
    }

    fn update_global_poses(&mut self, dancer: DancerId) {
        if let Some(bound) = self.avatar_mut(dancer) {
            // Whichever bone is named, this updates all that have changed. Unlike the other ways, it emits no signal.
            bound.avatar.skeleton.force_update_bone_child_transform(0);
        }
    }

    fn write_face(&mut self, dancer: DancerId, face: &Face, influence: f32) {
        if let Some(bound) = self.avatar_mut(dancer) {
            bound.face.write(bound.avatar.asset.description(), face, influence);
        }
    }

    fn show_outlines(&mut self, dancer: DancerId, are_shown: bool) {
        if let Some(bound) = self.avatar_mut(dancer) {
            bound.show_outlines(are_shown);
        }
    }

    fn restore(&mut self, dancer: DancerId) {
        if let Some(bound) = self.avatar_mut(dancer) {
            bound.restore();
        }
    }

    fn set_driving(&mut self, dancer: DancerId, driving: Driving) {
        let run = self.run_late_passes;
        if let Some(bound) = self.avatar_mut(dancer) {
            bound.modifiers.set_driving(driving, &bound.avatar.skeleton, dancer, run);
        }
    }

    fn set_leader(&mut self, dancer: DancerId, leader: Option<DancerId>) {
        let leader = leader.and_then(|leader| self.avatar(leader)).map(|bound| bound.avatar.skeleton.clone());
        let Some(bound) = self.avatar_mut(dancer) else { return };
        // Dropping the old `SharedSkin` gives the meshes their own skeleton back.
        bound.shared_skin = None;
        bound.shared_skin = leader.and_then(|leader| SharedSkin::new(&bound.avatar, &leader));
    }

    fn prepare(&mut self, preparation: Preparation) {
        loading::start_detached(|cancel| preparation.run(|| cancel.is_cancelled()));
    }

    fn music(&mut self, scene: SceneId) -> Option<&mut dyn Music> {
        Some(self.music.get_mut(scene)?)
    }
}

//! Sends a player's settings to the server.

use godot::prelude::*;
use odori_motion::pose::ground::Reach;
use odori_motion::pose::{FootIkMode, PoseOptions};
use odori_motion::runtime::{Dancer, DancerSettings, GroundSettings, RootMotionMode};

use super::VmdPlayer;
use crate::backend::Gaze;
use crate::convert::{ToPlain, is_editor};
use crate::nodes::enums;
use crate::server;
use crate::server::players::{self, PlayerState};

// The methods that call the server hold a `base_mut` guard, so that a script may call back into the player meanwhile.
impl VmdPlayer {
    pub(super) fn edit(&mut self, change: impl FnOnce(&mut Dancer)) {
        let (id, _reentrant) = (self.id, self.base_mut());
        players::edit(id, change);
    }

    pub(super) fn configure(&mut self, change: impl FnOnce(&mut PlayerState)) {
        self.update_warnings();
        let (id, _reentrant) = (self.id, self.base_mut());
        players::configure(id, change);
    }

    pub(super) fn change_avatar(&mut self, change: impl FnOnce(&mut PlayerState)) {
        self.update_warnings();
        let (id, _reentrant) = (self.id, self.base_mut());
        server::call(|server| {
            server.unbind(id);
            server.players.get_mut(id).map(change)
        });
    }

    pub(super) fn send_settings(&mut self) {
        let gaze = match self.gaze_mode {
            enums::GAZE_TARGET => Gaze::Node(self.gaze_target_id),
            enums::GAZE_CAMERA => Gaze::Camera,
            _ => Gaze::Motion,
        };
        let (id, settings, _reentrant) = (self.id, self.settings(), self.base_mut());
        server::call(|server| server.set_settings(id, settings, gaze));
    }

    fn settings(&self) -> DancerSettings {
        let finite = |scale: Vector3| scale.plain().map(|axis| if axis.is_finite() { axis } else { 0.0 });
        let [above, below] =
            [self.ground_above, self.ground_below].map(|metres| if metres.is_nan() { f32::INFINITY } else { metres });
        let ground = GroundSettings {
            reach: Reach { above, below },
            collision_mask: self.ground_collision_mask,
            has_overlay: self.ground_overlay,
        };
        DancerSettings {
            pose: PoseOptions {
                foot_ik: FootIkMode::from_number(self.foot_ik_mode.into()).unwrap_or_default(),
                body_scale: finite(self.body_scale),
                foot_scale: finite(self.foot_scale),
                move_scale: finite(self.move_scale),
                in_place: false,
                keeps_heading: false,
                keep_contacts: self.keep_contacts,
            },
            root_motion: match self.root_motion_mode {
                enums::ROOT_MOTION_OFF => RootMotionMode::Off,
                _ if is_editor() => RootMotionMode::Discard,
                enums::ROOT_MOTION_MOVE => RootMotionMode::Move,
                _ => RootMotionMode::Report,
            },
            root_motion_rotates: self.root_motion_rotates,
            // The editor would save the swaying pose with the scene.
            is_always_active: self.always_active && !is_editor(),
            ground: self.ground_enabled.then_some(ground),
            influence: self.influence,
            has_gaze_target: self.gaze_mode != enums::GAZE_MOTION,
            auto_blink: self.auto_blink,
            has_springs: self.springs_enabled,
            are_springs_at_half_rate: self.springs_half_rate,
            has_outlines: self.outlines_enabled,
            lod_bias: self.lod_bias,
            may_share_skeleton: self.share_skeleton,
            scene_delay: self.scene_delay,
        }
    }

    pub(super) fn update_warnings(&self) {
        if is_editor() {
            self.base().clone().call_deferred("update_configuration_warnings", &[]);
        }
    }
}

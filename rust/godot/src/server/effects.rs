//! The work that follows a change or a tick, which is done with nothing borrowed because it may run scripts.

use std::sync::Arc;

use godot::prelude::*;
use odori_motion::runtime::{DancerId, Effect, RootStep};

use super::{Server, avatars, scenes, signals, with};
use crate::backend::grip::Grip;
use crate::backend::hidden::HiddenNodes;
use crate::convert::{ToEngine, ToPlain, is_editor};
use crate::problems;

#[derive(Default)]
pub struct Effects {
    grips: Vec<Arc<[Grip]>>,
    list: Vec<Effect>,
}

impl Server {
    /// Takes all pending effects, so that a call from a signal handler carries out only the effects that it causes.
    pub(super) fn take_effects(&mut self) -> Option<Effects> {
        if self.runtime.effects.is_empty() && self.backend.moved_grips.is_empty() {
            return None;
        }
        let mut effects = self.spare_effects.pop().unwrap_or_default();
        effects.grips.append(&mut self.backend.moved_grips);
        effects.list.reserve(self.runtime.effects.capacity());
        effects.list.append(&mut self.runtime.effects);
        Some(effects)
    }
}

impl Effects {
    pub fn carry_out(mut self) {
        for grips in self.grips.drain(..) {
            for grip in grips.iter() {
                grip.follow_bone();
            }
        }
        for effect in self.list.drain(..) {
            match effect {
                Effect::NeedsAvatar(dancer) => _ = avatars::get(dancer),
                Effect::AvatarLost(dancer) => with(|server| server.unbind_if_stale(dancer)),
                Effect::Move(dancer, step) => move_avatar(dancer, step),
                // The editor would save the hidden nodes with the scene.
                Effect::Hide(dancer, is_hidden) => hide_avatar(dancer, is_hidden && !is_editor()),
                Effect::SceneTime(scene) => scenes::show_time(scene),
                Effect::DancerEvents(dancer) => signals::emit_for_player(dancer),
                Effect::SceneEvents(scene) => signals::emit_for_scene(scene),
                Effect::Problem(problem) => problems::log_once(&[*problem]),
            }
        }
        with(|server| server.spare_effects.push(self));
    }
}

fn move_avatar(dancer: DancerId, step: RootStep) {
    let root = with(|server| {
        let root = &server.backend.avatar(dancer).filter(|bound| bound.avatar.is_current())?.avatar.root;
        let root = root.clone().try_cast::<Node3D>().ok();
        // A target that has no transform keeps its travel for `take_root_motion`.
        if root.is_none() {
            server.runtime.dancer_mut(dancer)?.travelled.add(&step);
        }
        root
    });
    if let Some(mut root) = root.filter(|root| root.is_inside_tree()) {
        let moved = step.apply(root.get_global_transform().plain()).engine();
        root.set_global_transform(moved);
    }
}

fn hide_avatar(dancer: DancerId, is_hidden: bool) {
    let found = with(|server| {
        let bound = server.backend.avatar_mut(dancer)?;
        Some((std::mem::take(&mut bound.hidden), bound.avatar.clone()))
    });
    let Some((hidden, avatar)) = found else { return };
    hidden.show();
    if is_hidden && avatar.is_current() {
        let mut hidden = HiddenNodes::hide(&avatar);
        with(|server| server.backend.avatar_mut(dancer).map(|bound| std::mem::swap(&mut bound.hidden, &mut hidden)));
    }
}

//! A player's markers and signals. They wait in a queue, and are emitted once the pose is written.

use godot::prelude::*;
use odori_motion::humanoid::{HumanBone, Side};
use odori_motion::playback::mix::{MAIN, Marker};

use super::VmdPlayer;
use crate::convert::{alive, is_editor};
use crate::driver::emit_transport_signals;
use crate::motion::DanceMotion;

/// For a foot that has lifted, and one that has landed.
pub const FOOT_SIGNALS: [&str; 2] = ["foot_lifted", "foot_landed"];

#[derive(Clone)]
pub struct Mark {
    pub name: StringName,
    pub data: Variant,
    /// Held, so that loading its file again gives the same one.
    pub motion: Option<Gd<DanceMotion>>,
}

/// A number is a track's index.
#[derive(Clone)]
pub enum Notice {
    Marker { track: usize, marker: Box<Marker<Mark>>, is_forward: bool },
    Looped(usize),
    TrackFinished(usize),
    TransitionFinished(usize),
    Foot(Side, bool),
}

impl Notice {
    pub fn is_of_motion_on(&self, wanted: usize) -> bool {
        matches!(self, Self::Marker { track, .. } | Self::Looped(track) if *track == wanted)
    }
}

impl VmdPlayer {
    pub(super) fn mark(&mut self, seconds: f64, mark: Mark) {
        self.mixing();
        let time = seconds.max(0.0);
        let motion = mark.motion.as_ref().map_or(0, |motion| motion.instance_id().to_i64());
        let place = self.markers.partition_point(|marker| marker.time <= time);
        self.markers.insert(place, Marker { motion, time, payload: mark });
    }

    /// Markers that were added with no motion belong to the first that comes.
    pub(super) fn claim_markers(&mut self, motion: Option<&Gd<DanceMotion>>) {
        for (marker, motion) in
            self.markers.iter_mut().filter(|marker| marker.payload.motion.is_none()).zip(motion.into_iter().cycle())
        {
            (marker.motion, marker.payload.motion) = (motion.instance_id().to_i64(), Some(motion.clone()));
        }
    }

    pub fn has_pending_signals(&self) -> bool {
        self.has_finished || self.control.has_news() || !self.notices.is_empty()
    }

    /// A handler may do anything, so the player is looked up afresh for each signal.
    pub fn emit_pending(this: Gd<Self>) {
        let id = this.instance_id();
        let (player, control, has_finished) = loop {
            let Some(mut player) = alive::<Self>(id) else { return };
            let mut own = player.bind_mut();
            let Some(notice) = own.notices.pop_front() else {
                let (control, has_finished) = (own.control.take_news(), std::mem::take(&mut own.has_finished));
                drop(own);
                break (player, control, has_finished);
            };
            let has_shadows = own.has_shadows();
            drop(own);
            emit(&mut player, &notice);
            let shadow = |index: usize| alive::<Self>(has_shadows.then_some(id))?.bind().shadows().get(index).copied();
            for mut shadow in (0..).map_while(shadow).filter_map(alive::<Self>) {
                if shadow.bind().leader() == Some(id) {
                    emit(&mut shadow, &notice);
                }
            }
        };
        emit_transport_signals(player.upcast(), control, has_finished);
        if has_finished && !is_editor() {
            let root =
                alive::<Self>(id).and_then(|player| player.bind().root().filter(|_| player.bind().is_to_be_freed()));
            root.into_iter().for_each(|mut root| root.queue_free());
        }
    }

    fn is_to_be_freed(&self) -> bool {
        let is_over = match &self.mixing {
            Some(mixing) => mixing.mix.is_over(),
            None => !(self.is_playing() && self.is_on_own_clock()),
        };
        self.free_when_finished && is_over
    }
}

fn emit(player: &mut Gd<VmdPlayer>, notice: &Notice) {
    let signal = match notice {
        Notice::Marker { .. } => "marker_reached",
        Notice::Looped(_) => "looped",
        Notice::TrackFinished(_) => "track_finished",
        Notice::TransitionFinished(_) => "transition_finished",
        Notice::Foot(_, is_down) => FOOT_SIGNALS[usize::from(*is_down)],
    };
    let signal = StringName::from(signal);
    if !player.has_connections(&signal) {
        return;
    }
    let name_of = |track: usize| {
        let player = player.bind();
        let track = player.mixing.as_ref().and_then(|mixing| mixing.mix.tracks.get(track));
        StringName::from(track.map_or(MAIN, |track| &track.name)).to_variant()
    };
    let arguments = match notice {
        Notice::Marker { track, marker, is_forward } => {
            let Mark { name, data, motion } = &marker.payload;
            let direction = if *is_forward { 1 } else { -1 };
            let info = vdict! { "track" => &name_of(*track), "motion" => &motion.to_variant(), "time" => marker.time, "direction" => direction };
            vec![name.to_variant(), data.clone(), info.to_variant()]
        }
        Notice::Looped(track) | Notice::TrackFinished(track) | Notice::TransitionFinished(track) => {
            vec![name_of(*track)]
        }
        Notice::Foot(side, _) => vec![StringName::from(HumanBone::LeftFoot.on(*side).name()).to_variant()],
    };
    player.emit_signal(&signal, &arguments);
}

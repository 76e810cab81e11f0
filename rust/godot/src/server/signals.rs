//! Turns the runtime's events into signals.

use std::sync::Arc;

use godot::prelude::*;
use odori_motion::humanoid::HumanBone::LeftFoot;
use odori_motion::playback::{Event, Motion};
use odori_motion::runtime::{DancerId, SceneId};

use super::{hold, players, unwrap_held, with};
use crate::assets::motion::DanceMotion;
use crate::convert::{alive, is_editor};

/// The runtime's form of a motion. It keeps the resource alive, so that loading the file again gives the same resource.
pub fn motion_of(resource: &Gd<DanceMotion>) -> Arc<Motion> {
    let own = resource.bind();
    let motion = Motion::new(resource.instance_id().to_i64(), own.name(), own.clip().clone());
    Arc::new(Motion { files: own.files(), user_data: Some(hold(resource.to_variant())), ..motion })
}

pub fn resource_of(motion: Option<&Arc<Motion>>) -> Option<Gd<DanceMotion>> {
    alive(InstanceId::try_from_i64(motion?.id))
}

/// Emits a player's pending events. A handler may change anything, so they are taken from the runtime one at a time.
pub fn emit_for_player(dancer: DancerId) {
    let next = || {
        with(|server| {
            let event = server.runtime.take_event(dancer)?;
            let (player, signal) = (server.backend.player(dancer)?.clone(), StringName::from(signal_of(&event)));
            let tracks = &server.runtime.dancer(dancer)?.playback.mix().tracks;
            let track_name = |track: usize| tracks.get(track).map_or("", |track| &track.name);
            let arguments = player.has_connections(&signal).then(|| arguments_of(&event, track_name));
            Some((player, signal, arguments, matches!(event, Event::Finished)))
        })
    };
    while let Some((mut player, signal, arguments, has_finished)) = next() {
        if let Some((values, count)) = arguments {
            player.emit_signal(&signal, &values[..count]);
        }
        if has_finished && !is_editor() {
            players::free_if_finished(dancer);
        }
    }
}

pub fn emit_for_scene(scene: SceneId) {
    let next = || with(|server| Some((server.runtime.take_scene_event(scene)?, server.scenes.get(scene)?.node)));
    while let Some((event, node)) = next() {
        if let Some(mut node) = alive::<Node>(node) {
            let (values, count) = arguments_of(&event, |_| "");
            node.emit_signal(signal_of(&event), &values[..count]);
        }
    }
}

fn signal_of(event: &Event) -> &'static str {
    match event {
        Event::Marker { .. } | Event::SceneMarker { .. } => "marker_reached",
        Event::Beat(_) => "beat_reached",
        Event::Looped(_) => "looped",
        Event::TrackFinished(_) => "track_finished",
        Event::TransitionFinished(_) => "transition_finished",
        Event::FootLanded(_) => "foot_landed",
        Event::FootLifted(_) => "foot_lifted",
        Event::ExternalControlStarted => "external_control_started",
        Event::ExternalControlEnded => "external_control_ended",
        Event::Finished => "finished",
    }
}

/// A signal's arguments, as a fixed array and a count, to avoid allocating.
pub fn arguments_of<'a>(event: &Event, track_name: impl Fn(usize) -> &'a str) -> ([Variant; 3], usize) {
    let name = |text: &str| StringName::from(text).to_variant();
    let track_name = |track: usize| name(track_name(track));
    let one = |value| ([value, Variant::nil(), Variant::nil()], 1);
    match event {
        Event::Marker { track, marker, is_forward } => {
            let info = vdict! {
                "track" => &track_name(*track),
                "motion" => &resource_of(marker.motion.as_ref()).to_variant(),
                "time" => marker.time,
                "direction" => if *is_forward { 1 } else { -1 },
            };
            ([name(&marker.name), unwrap_held(marker.data.as_ref()), info.to_variant()], 3)
        }
        Event::SceneMarker { marker, is_forward } => {
            let info = vdict! { "time" => marker.time, "direction" => if *is_forward { 1 } else { -1 } };
            ([name(&marker.name), unwrap_held(marker.data.as_ref()), info.to_variant()], 3)
        }
        Event::Beat(beat) => one(beat.to_variant()),
        Event::Looped(track) | Event::TrackFinished(track) | Event::TransitionFinished(track) => {
            one(track_name(*track))
        }
        Event::FootLanded(side) | Event::FootLifted(side) => one(name(LeftFoot.on(*side).name())),
        Event::ExternalControlStarted | Event::ExternalControlEnded | Event::Finished => Default::default(),
    }
}

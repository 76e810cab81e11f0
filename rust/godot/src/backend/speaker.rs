//! The engine's plain and positioned audio players, which have the same methods but no class in common.

use godot::classes::{AudioStream, AudioStreamPlayer, AudioStreamPlayer3D};
use godot::prelude::*;

#[derive(Clone, PartialEq)]
pub enum Speaker {
    Plain(Gd<AudioStreamPlayer>),
    Positioned(Gd<AudioStreamPlayer3D>),
}

macro_rules! on_player {
    ($speaker:expr, $player:ident => $call:expr) => {
        match $speaker {
            Speaker::Plain($player) => $call,
            Speaker::Positioned($player) => $call,
        }
    };
}

impl Speaker {
    /// No other method may be called unless this holds.
    pub fn is_alive(&self) -> bool {
        on_player!(self, player => player.is_instance_valid())
    }

    pub fn is_inside_tree(&self) -> bool {
        on_player!(self, player => player.is_inside_tree())
    }

    pub fn set_output(&mut self, bus: &StringName, volume: f32) {
        // A volume of 0 would be an infinite number of decibels.
        on_player!(self, player => player.set_volume_linear(volume.max(1e-10)));
        on_player!(self, player => player.set_bus(bus));
    }

    pub fn set_speed(&mut self, speed: f32) {
        if on_player!(self, player => player.get_pitch_scale()) != speed {
            on_player!(self, player => player.set_pitch_scale(speed));
        }
    }

    pub fn play(&mut self, stream: &Gd<AudioStream>, from: f32) {
        if on_player!(self, player => player.get_stream()).as_ref() != Some(stream) {
            on_player!(self, player => player.set_stream(stream));
        }
        on_player!(self, player => player.play_ex().from_position(from).done());
    }

    pub fn is_playing(&self) -> bool {
        on_player!(self, player => player.is_playing())
    }

    pub fn position(&mut self) -> f64 {
        on_player!(self, player => player.get_playback_position()).into()
    }

    pub fn stop(&mut self) {
        on_player!(self, player => player.stop());
    }
}

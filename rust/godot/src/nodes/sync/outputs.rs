//! Carries out what a session asks for. Nothing is borrowed while a script may run.

use godot::prelude::*;
use odori_motion::problem::Problem;
use odori_scene::layers::LayerSource;
use odori_scene::source::Kind;
use odori_scene::together::{Output, SessionEvent};

use super::fetch::{Fetch, merged_motion};
use super::visitors::Visitor;
use super::{DanceSync, transport};
use crate::convert::alive;
use crate::problems;
use crate::server::{self, motion_of, scenes};

const MAX_PROBLEMS: usize = 100;

impl DanceSync {
    pub(super) fn carry_out_all(mut this: Gd<Self>) {
        this.bind_mut().collect_motions();
        let id = this.instance_id();
        let next = || {
            let mut sync = alive::<Self>(id)?;
            let output = sync.bind_mut().active.as_mut()?.session.take_output()?;
            Some((sync, output))
        };
        while let Some((sync, output)) = next() {
            Self::carry_out(sync, output);
        }
        if let Some(sync) = alive(id) {
            Self::show_visitors(sync);
        }
    }

    pub(super) fn carry_out(mut this: Gd<Self>, output: Output) {
        if !this.is_instance_valid() {
            return;
        }
        match output {
            Output::Send { peers, bytes, is_reliable } => transport::send(&mut this, &peers, bytes, is_reliable),
            Output::Disconnect(peer) => transport::disconnect(&this, peer),
            Output::Event(event) => Self::emit(this, event),
            Output::LoadScene(layers) => Self::load_for_host(this, layers),
            Output::UpdateScene(layers) => Self::update_for_host(this, layers),
            Output::Problem(problem) => this.bind_mut().report(problem),
            Output::LoadMotion(files) => {
                if let Some(active) = &mut this.bind_mut().active {
                    let fetch =
                        Fetch::start(active.scene, files.iter().map(|(path, _)| path.clone()).collect(), Kind::Motion);
                    active.motion_loads.extend(fetch.map(|fetch| (files, fetch)));
                }
            }
            Output::LoadAvatar { peer, path } => {
                if let Some(active) = &mut this.bind_mut().active {
                    active.visitors.remove(&peer);
                    active.visitors.extend(Visitor::load(active.scene, &path).map(|visitor| (peer, visitor)));
                }
            }
        }
    }

    fn emit(this: Gd<Self>, event: SessionEvent) {
        match event {
            SessionEvent::PeerJoined(peer) => this.signals().peer_joined().emit(peer),
            SessionEvent::PeerLeft(peer) => this.signals().peer_left().emit(peer),
            SessionEvent::PeerLoaded { peer, error } => this.signals().peer_loaded().emit(peer, error),
            SessionEvent::AllLoaded => this.signals().all_loaded().emit(),
            SessionEvent::MessageRefused { peer, reason } => {
                this.signals().message_refused().emit(peer, &GString::from(&reason))
            }
            SessionEvent::HostLeft => {
                if let Some(active) = &this.bind().active {
                    scenes::with_state(active.scene, |state| state.files.host_layers = None);
                }
                this.signals().host_left().emit();
            }
        }
    }

    fn load_for_host(this: Gd<Self>, layers: Option<Vec<LayerSource>>) {
        let Some(scene) = this.bind().active.as_ref().map(|active| active.scene) else { return };
        let method = if layers.is_some() { "load_scene" } else { "unload" };
        let node = server::with(|server| {
            let clock = &mut server.runtime.scene_mut(scene).filter(|scene| scene.clock.is_guest())?.clock;
            // Discards the snapshot of the host's clock, which belongs to the previous scene.
            clock.become_guest();
            server.scenes[scene].files.host_layers = Some(layers.unwrap_or_default());
            Some(server.scenes[scene].node)
        });
        if let Some(mut node) = alive::<Node>(node) {
            node.call(method, &[]);
        }
    }

    fn update_for_host(this: Gd<Self>, layers: Vec<LayerSource>) {
        let Some(scene) = this.bind().active.as_ref().map(|active| active.scene) else { return };
        let node = scenes::with_state(scene, |state| {
            *state.files.host_layers.as_mut()? = layers;
            Some(state.node)
        });
        if let Some(mut node) = alive::<Node>(node) {
            node.call("update_scene", &[]);
        }
    }

    fn collect_motions(&mut self) {
        let Some(active) = &mut self.active else { return };
        let mut failures = Vec::new();
        active.motion_loads.retain_mut(|(files, fetch)| {
            let Some(fetched) = fetch.take() else { return true };
            let motion = fetched.as_ref().ok().and_then(|built| merged_motion(built, files));
            active.session.add_motion(files, motion.as_ref().map(motion_of));
            failures.extend(fetched.err());
            false
        });
        for problem in failures {
            self.report(problem);
        }
    }

    pub(super) fn report(&mut self, problem: Problem) {
        if self.keep_problem(problem.clone()) {
            problems::log(&[problem]);
        }
    }

    /// Records a problem without logging it. Returns false if it is already known, or the list is full.
    pub(super) fn keep_problem(&mut self, problem: Problem) -> bool {
        let is_new = self.problems.len() < MAX_PROBLEMS && !self.problems.contains(&problem);
        if is_new {
            self.problems.push(problem);
        }
        is_new
    }
}

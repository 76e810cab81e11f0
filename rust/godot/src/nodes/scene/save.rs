//! Saves a scene on a worker.

use godot::classes::ProjectSettings;
use godot::global::Error;
use godot::prelude::*;
use odori_motion::problem::Problem;
use odori_scene::share;

use super::DanceScene;
use crate::assets::loading::Task;
use crate::problems;
use crate::server::scenes;

pub type Save = Task<(Error, Vec<Problem>)>;

impl DanceScene {
    pub(super) fn start_save(&mut self, path: &GString, password: String, copies_files: bool) {
        let path =
            std::path::absolute(ProjectSettings::singleton().globalize_path(path).to_string()).unwrap_or_default();
        let layers = self.layer_sources();
        let Some(finder) = scenes::with_state(self.id, |state| Some(state.files.finder())) else { return };
        self.saves.push(Task::start(move |cancel| {
            match share::save(&mut finder(cancel), &layers, &path, &password, copies_files) {
                Ok(problems) => (Error::OK, problems),
                Err(cause) => (Error::ERR_FILE_CANT_WRITE, vec![Problem::error(path.display().to_string(), cause)]),
            }
        }));
        self.poll_soon();
    }

    pub(super) fn poll_saves(mut this: Gd<Self>) {
        let result = this.bind_mut().saves.first_mut().and_then(Task::take);
        if let Some((error, found)) = result.map(|result| result.unwrap_or((Error::FAILED, Vec::new()))) {
            this.bind_mut().saves.remove(0);
            problems::log(&found);
            this.signals().save_finished().emit(error.ord(), &problems::to_array(&found));
        }
    }
}

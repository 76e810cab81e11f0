//! Reads a player's body-adjust file, face map and source model, when they are first needed.

use std::sync::Arc;

use godot::prelude::*;
use odori_motion::avatar::SourceModel;
use odori_motion::formats::body_adjust::BodyAdjust;
use odori_motion::formats::face_map::FaceMap;
use odori_motion::problem::Problem;
use odori_motion::runtime::DancerId;

use super::with;
use crate::assets::files::read_file;
use crate::problems;

#[derive(Default)]
pub struct MotionFile {
    /// A path that has been set, and not yet read.
    pub unread: Option<String>,
    pub problems: Vec<Problem>,
}

/// Reads the files whose paths have been set since the last read. The caller must commit the runtime afterwards.
pub fn read_unread(dancer: DancerId) {
    let [adjust_path, map_path, source_path] = with(|server| match server.players.get_mut(dancer) {
        Some(player) => {
            [&mut player.body_adjust, &mut player.face_map, &mut player.source_model].map(|file| file.unread.take())
        }
        None => Default::default(),
    });
    if let Some(path) = adjust_path {
        let (adjust, problems) = read(&path, BodyAdjust::read);
        // A file that is missing gives the T-pose, as it does in AnimLite.
        let adjust = adjust.or_else(|| (!problems.is_empty()).then(BodyAdjust::t_pose));
        with(|server| {
            server.runtime.dancer_mut(dancer)?.files.body_adjust = adjust.map(Arc::new);
            server.players[dancer].body_adjust.problems = problems;
            Some(())
        });
    }
    if let Some(path) = map_path {
        let (map, problems) = read(&path, FaceMap::read);
        with(|server| {
            server.runtime.dancer_mut(dancer)?.files.face_map = map.map(Arc::new);
            server.players[dancer].face_map.problems = problems;
            Some(())
        });
    }
    if let Some(path) = source_path {
        let (model, problems) = source_model(&path);
        with(|server| {
            server.runtime.dancer_mut(dancer)?.files.source_model = model;
            server.players[dancer].source_model.problems = problems;
            Some(())
        });
    }
}

/// Finds a preset, or else reads a file.
fn source_model(name: &str) -> (Option<Arc<SourceModel>>, Vec<Problem>) {
    if let Some(preset) = SourceModel::preset(name) {
        return (Some(preset.clone()), Vec::new());
    }
    if name.is_empty() {
        return (None, Vec::new());
    }
    let bytes = read_file(&GString::from(name)).map_err(|cause| Problem::error(name, SourceModel::not_found(&cause)));
    match bytes.and_then(|bytes| SourceModel::read(bytes.as_slice(), name)) {
        Ok(model) => (Some(Arc::new(model)), Vec::new()),
        Err(problem) => {
            let problems = vec![problem];
            problems::log(&problems);
            (None, problems)
        }
    }
}

/// Reads and parses a file. An empty path gives `None`, and a file that cannot be read gives `None` and a problem.
fn read<T>(path: &str, parse: fn(&[u8], &str) -> (T, Vec<Problem>)) -> (Option<T>, Vec<Problem>) {
    if path.is_empty() {
        return (None, Vec::new());
    }
    let (parsed, problems) = match read_file(&GString::from(path)) {
        Ok(bytes) => {
            let (parsed, problems) = parse(bytes.as_slice(), path);
            (Some(parsed), problems)
        }
        Err(cause) => (None, vec![Problem::error(path, cause)]),
    };
    problems::log(&problems);
    (parsed, problems)
}

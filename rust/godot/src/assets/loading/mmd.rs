//! Loads a PMX, PMD or `.x` model into a scene that can be instantiated many times.

use godot::prelude::*;
use odori_motion::problem::Problem;
use odori_scene::model::mmd::{CompiledMmd, compile};
use odori_scene::progress;
use odori_scene::source::{Asset, Finder, Kind, Trust};

use super::compiling::{finder_for_import, with_compiler};
use super::toon_materials::SHADERS;
use super::{Model, workers};
use crate::assets::mmd;

/// Loads a model on a worker.
pub fn load(bytes: &[u8], finder: &Finder, asset: &Asset, problems: &mut Vec<Problem>) -> Result<Model, String> {
    let model = read(bytes, finder, asset, problems)?;
    let (cancel, loaded_bytes) = (&finder.cancel, model.loaded_bytes());
    cancel.check()?;
    let mut paths: Vec<_> = model.description.materials.iter().flat_map(mmd::shader_paths).collect();
    paths.sort();
    paths.dedup();

    progress::stage(1.0);
    let _renderer = workers::lock_renderer(cancel)?;
    cancel.wait_for(&SHADERS)?.load(paths, cancel)?;
    let root = mmd::build(model, |path| cancel.wait_for(&SHADERS).ok()?.get(path))?;
    Model::of_file(root, &asset.address.file_name(), false, loaded_bytes, cancel)
}

/// Builds a model's nodes on the calling thread, for the editor's importer.
pub fn import(bytes: &[u8], path: &str, problems: &mut Vec<Problem>) -> Result<Gd<Node3D>, String> {
    let finder = finder_for_import();
    let asset = finder.find(path, Kind::Model, Trust::Application).map_err(|error| error.cause().to_owned())?;
    mmd::build(read(bytes, &finder, &asset, problems)?, |path| try_load(path).ok())
}

fn read(bytes: &[u8], finder: &Finder, asset: &Asset, problems: &mut Vec<Problem>) -> Result<CompiledMmd, String> {
    let mut model =
        with_compiler(finder, |compiler| compile(bytes, &|path| finder.read_beside(asset, path), compiler))?;
    problems.extend(model.problems.drain(..).map(|(severity, message)| Problem {
        severity,
        path: asset.name(),
        message,
    }));
    Ok(model)
}

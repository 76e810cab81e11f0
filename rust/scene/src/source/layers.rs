//! Opens a scene's layers. Each layer's folder is added to those in which relative paths are searched for.

use odori_motion::problem::Problem;
use serde_json::{Value, json};

use super::{Address, Asset, Content, FindError, Finder, Kind, Location, ParsedPath, Trust, without_secrets};
use crate::format::Layer;

#[derive(Clone, Debug)]
pub enum LayerSource {
    Path(String),
    /// JSON that the application wrote, which is trusted as the application is.
    Inline(Value),
}

impl Finder {
    /// Returns the layer or the reason that it could not be opened, together with its problems.
    pub fn open_layer(&mut self, source: &LayerSource) -> (Result<Layer, FindError>, Vec<Problem>) {
        let index = self.trusts.len();
        self.trusts.push(self.layer_trust);
        let opened = match source {
            LayerSource::Inline(value) => Ok(Layer::from_value(value, "inline_layer", index)),
            LayerSource::Path(path) => self.open_layer_file(path, index),
        };
        match opened {
            Ok((layer, problems)) => (Ok(layer), problems),
            Err((error, problem)) => (Err(error), vec![problem]),
        }
    }

    pub(crate) fn find_layer(&self, path: &str) -> Result<Asset, FindError> {
        self.find_in_parent(path, Kind::Scene, self.layer_trust)
    }

    fn open_layer_file(&mut self, path: &str, index: usize) -> Result<(Layer, Vec<Problem>), (FindError, Problem)> {
        let given = match self.parse(path) {
            Ok(ParsedPath::Absolute(candidates)) => candidates.into_iter().next(),
            Ok(ParsedPath::Relative(path)) => self.parent.join(&path).into_iter().next(),
            _ => None,
        };
        let asset = match self.find_layer(path) {
            Ok(asset) => asset,
            Err(error) => {
                let loose =
                    given.filter(|_| matches!(error, FindError::Absent(_))).and_then(|_| self.loose_files(path, index));
                let problem = Problem::error(without_secrets(path), error.cause());
                return loose.ok_or((error, problem));
            }
        };

        self.trusts[index] = trust_at(&asset.address);
        if let Some(given) = given {
            // Paths in a zip are relative to the folder that was named, or to the folder that holds the JSON.
            self.add_root(asset.address.folder());
            let named = given.entry.unwrap_or_default();
            if matches!(&asset.content, Content::Entry(archive, _) if archive.entry(&named).is_none()) {
                self.add_root(Address { location: asset.address.location.clone(), entry: Some(named) });
            }
        }
        let read = self.read(&asset, Kind::Scene).map_err(|cause| Problem::error(asset.name(), cause));
        read.and_then(|bytes| Layer::read(&bytes, &asset.name(), index, self.settings.limits.json_depth))
            .map_err(|problem| (FindError::Failed(problem.message.clone()), problem))
    }

    /// Makes a layer for a zip or folder that has an avatar and no JSON, from that avatar, the first motion and the
    /// first music.
    fn loose_files(&mut self, path: &str, index: usize) -> Option<(Layer, Vec<Problem>)> {
        let [model, motion, audio] =
            [Kind::Model, Kind::Motion, Kind::Audio].map(|kind| self.find_in_parent(path, kind, self.layer_trust).ok());
        let model = model?.address;
        let root = if model.entry.is_some() {
            Address { entry: Some(String::new()), ..model.clone() }
        } else {
            model.folder()
        };
        let relative = |address: Address| address.entry.clone().unwrap_or_else(|| address.file_name());
        let [motion, audio] = [motion, audio].map(|asset| asset.map(|asset| relative(asset.address)));
        self.trusts[index] = trust_at(&model);
        self.add_root(root);
        let dancer =
            json!({ "Model": { "ModelFilePath": relative(model) }, "Animation": { "AnimationFilePath": motion } });
        let scene = json!({ "Audio": { "AudioFilePath": audio }, "Motions": { "dancer": dancer } });
        Some(Layer::from_value(&scene, &without_secrets(path), index))
    }
}

fn trust_at(address: &Address) -> Trust {
    if matches!(address.location, Location::Web(_)) { Trust::WebScene } else { Trust::LocalScene }
}

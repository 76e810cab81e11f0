//! The files that a model or a motion refers to, such as buffers and textures.

use indexmap::IndexMap;
use odori_motion::threads::lock;

use super::finder::first_found;
use super::{Address, Asset, Finder, Kind, Location, Trust};

/// Each path that a file asked for, with the address and version of what was found there.
#[derive(Clone, Default)]
pub struct Parts(IndexMap<String, Option<(Address, String)>>);

impl Parts {
    pub fn addresses(&self) -> impl Iterator<Item = &Address> {
        self.0.values().flatten().map(|part| &part.0)
    }
}

impl Finder {
    pub fn read_beside(&self, model: &Asset, path: &str) -> Result<Vec<u8>, String> {
        let found = self.find_beside(model, path);
        let stamp = found.as_ref().ok().map(|part| (part.address.clone(), part.version.clone()));
        lock(&self.parts).entry(model.address.clone()).or_default().0.insert(path.into(), stamp);
        self.read(&found?, Kind::Model)
    }

    /// What `read_beside` has been asked for this file.
    pub(crate) fn parts_of(&self, model: &Asset) -> Parts {
        lock(&self.parts).get(&model.address).cloned().unwrap_or_default()
    }

    /// Whether a part has changed, gone or come since it was read.
    pub(crate) fn has_changed(&self, model: &Asset, parts: &Parts) -> bool {
        let stamp = |path| self.find_beside(model, path).ok().map(|part| (part.address, part.version));
        parts.0.iter().any(|(path, known)| stamp(path) != *known) && !self.cancel.is_cancelled()
    }

    pub(crate) fn find_beside(&self, model: &Asset, path: &str) -> Result<Asset, String> {
        let folder = model.address.folder();
        let mut own_folder = self.confinement.clone();
        own_folder.allow(&folder);
        // The paths inside a model are untrusted, whoever chose it. A model that the application chose may use its own
        // folder too.
        let (trust, confinement) = match (model.trust, &model.address.location) {
            (Trust::WebScene, _) | (_, Location::Web(_)) => (Trust::WebScene, &self.confinement),
            (Trust::Application, _) => (Trust::LocalScene, &own_folder),
            (Trust::LocalScene, _) => (Trust::LocalScene, &self.confinement),
        };
        let addresses = self.parse(path).map_err(|error| error.cause().to_owned())?.addresses(&[folder]);
        let found = first_found(addresses, |address| self.open_within(confinement, address, None, trust));
        found.map_err(|error| error.cause().to_owned())
    }
}

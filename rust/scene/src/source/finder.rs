//! Finds the files of one load: where a path is sought, and what it may reach.

use std::io::Read;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use odori_motion::problem::Problem;
use odori_motion::threads::lock;

use super::asset::read_all;
use super::confine::Confinement;
use super::once::Once;
use super::{Address, Archive, Asset, Blob, Content, FindError, Host, Kind, Location, ParsedPath, Settings, Trust};
use crate::cancel::Cancel;
use crate::limits::too_large;
use crate::web::{DownloadProgress, Web};

pub struct Finder {
    pub settings: Settings,
    pub cancel: Cancel,
    pub download_progress: Arc<DownloadProgress>,
    /// The trust of whoever listed the layers, which applies to the layers' own paths and to inline layers.
    pub layer_trust: Trust,
    pub(super) host: Arc<dyn Host>,
    pub(super) web: Arc<Web>,
    pub(super) started: Instant,
    pub(super) parent: Address,
    /// The folders in which a scene's relative paths are searched for, from last to first.
    roots: Vec<Address>,
    /// The trust of each layer, by its index.
    pub(super) trusts: Vec<Trust>,
    confinement: Confinement,
    pub(super) downloads: Once<(Blob, String)>,
    pub(super) archives: Once<Arc<Archive>>,
    pub(super) warnings: Mutex<Vec<Problem>>,
}

impl Finder {
    pub fn new(host: Arc<dyn Host>, web: Arc<Web>, settings: Settings, parent_path: &str, cancel: Cancel) -> Self {
        let project = Address { location: Location::Project(String::new()), entry: None };
        let parent = match parse(parent_path, &*host) {
            Ok(ParsedPath::Absolute(mut candidates)) => candidates.swap_remove(0),
            Ok(ParsedPath::Relative(path)) => project.join(&path).swap_remove(0),
            _ => project,
        };
        let mut finder = Self {
            settings,
            cancel,
            download_progress: Arc::default(),
            layer_trust: Trust::Application,
            confinement: Confinement::new(host.project_folder()),
            host,
            web,
            started: Instant::now(),
            parent: parent.clone(),
            roots: Vec::new(),
            trusts: Vec::new(),
            downloads: Once::default(),
            archives: Once::default(),
            warnings: Mutex::default(),
        };
        finder.add_root(parent);
        finder
    }

    pub(super) fn add_root(&mut self, root: Address) {
        self.confinement.allow(&root);
        self.roots.retain(|earlier| *earlier != root);
        self.roots.push(root);
    }

    pub fn trust_of_layer(&self, layer: usize) -> Trust {
        self.trusts.get(layer).copied().unwrap_or(Trust::WebScene)
    }

    /// Takes the warnings about assets that still loaded, such as a cached copy being used because its server is down.
    pub fn take_warnings(&self) -> Vec<Problem> {
        std::mem::take(&mut lock(&self.warnings))
    }

    /// Resolves a path to a file. If the path names only a zip or a folder, `kind` picks the file in it.
    pub fn find(&self, path: &str, kind: Kind, trust: Trust) -> Result<Asset, FindError> {
        self.find_from(&self.roots, path, kind, trust)
    }

    /// Reads a file that a model refers to, such as a buffer or a texture.
    pub fn read_beside(&self, model: &Asset, path: &str) -> Result<Vec<u8>, String> {
        self.read(&self.find_beside(model, path)?, Kind::Model)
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
        let addresses = match self.parse(path).map_err(|error| error.cause().to_owned())? {
            ParsedPath::Absolute(candidates) => candidates,
            ParsedPath::Relative(path) | ParsedPath::Resource(path) => folder.join(&path),
        };
        let found = first_found(addresses, |address| self.open_within(confinement, address, None, trust));
        found.map_err(|error| error.cause().to_owned())
    }

    pub fn read(&self, asset: &Asset, kind: Kind) -> Result<Vec<u8>, String> {
        let limits = &self.settings.limits;
        let (limit, setting) = if kind.is_text() {
            (limits.json_bytes, "json_size_mb")
        } else {
            (limits.inflated_bytes, "inflated_size_mb")
        };
        let fits = |size: u64| if size <= limit { self.cancel.check() } else { Err(too_large(limit, setting)) };
        match &asset.content {
            Content::Blob(blob) => {
                fits(blob.size()).and_then(|()| read_all(blob.clone().take(blob.size()), blob.size(), &self.cancel))
            }
            Content::Entry(archive, entry) => fits(entry.size).and_then(|()| archive.read(entry, &self.cancel)),
            Content::Packed(path, size) => fits(*size).and_then(|()| self.host.read(path)),
            Content::Resource(_) | Content::Object(_) => Err(format!("this resource is not a {}", kind.noun())),
        }
    }

    /// Reads the file that a resource was imported from. This fails in an export, which has no such files.
    pub fn read_source_of(&self, resource: &str) -> Result<Vec<u8>, String> {
        self.host.read(resource.trim_start_matches("res://"))
    }

    pub(crate) fn parse(&self, path: &str) -> Result<ParsedPath, FindError> {
        parse(path, &*self.host).map_err(FindError::Failed)
    }

    pub(super) fn find_in_parent(&self, path: &str, kind: Kind, trust: Trust) -> Result<Asset, FindError> {
        self.find_from(std::slice::from_ref(&self.parent), path, kind, trust)
    }

    fn find_from(&self, roots: &[Address], path: &str, kind: Kind, trust: Trust) -> Result<Asset, FindError> {
        let addresses = match self.parse(path)? {
            ParsedPath::Resource(name) => return self.find_resource(&name, kind, trust),
            ParsedPath::Absolute(candidates) => candidates,
            ParsedPath::Relative(path) => roots.iter().rev().flat_map(|root| root.join(&path)).collect(),
        };
        first_found(addresses, |address| self.open_within(&self.confinement, address, Some(kind), trust))
    }
}

fn parse(path: &str, host: &dyn Host) -> Result<ParsedPath, String> {
    if !path.trim().starts_with("uid://") {
        return ParsedPath::parse(path, &host.user_folder());
    }
    let path = host.path_of_uid(path.trim()).ok_or("no file of the project has this uid")?;
    ParsedPath::parse(&path, &host.user_folder())
}

/// Opens the first address that works. The error lists every address tried, and is `Absent` only if all were absent.
fn first_found(
    addresses: Vec<Address>,
    open: impl Fn(&Address) -> Result<Asset, FindError>,
) -> Result<Asset, FindError> {
    let mut errors: Vec<(Address, FindError)> = Vec::new();
    for address in addresses {
        if errors.iter().all(|(tried, _)| *tried != address) {
            match open(&address) {
                Ok(asset) => return Ok(asset),
                Err(error) => errors.push((address, error)),
            }
        }
    }
    let causes: Vec<_> = errors.iter().map(|(address, error)| format!("{address}: {}", error.cause())).collect();
    let gravest = errors.iter().map(|(_, error)| error).min_by_key(|error| matches!(error, FindError::Absent(_)));
    Err(gravest
        .map_or(FindError::Absent("there is nowhere to look".into()), |error| error.with_cause(causes.join("; "))))
}

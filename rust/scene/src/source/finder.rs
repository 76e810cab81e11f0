//! Finds the files of one load: where a path is sought, and what it may reach.

use std::collections::HashMap;
use std::io::Read;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use odori_motion::problem::Problem;
use odori_motion::threads::lock;

use super::archive::DAMAGED_ENTRY;
use super::asset::read_all;
use super::confine::Confinement;
use super::once::Once;
use super::{
    Address, Archive, Asset, Blob, Content, FindError, Found, Host, Kind, Location, ParsedPath, Parts, Settings, Trust,
};
use crate::cancel::Cancel;
use crate::limits::too_large;
use crate::web::Web;

pub struct Finder {
    pub settings: Settings,
    pub cancel: Cancel,
    /// The trust of whoever listed the layers, which applies to the layers' own paths and to inline layers.
    pub layer_trust: Trust,
    /// The trust of a scene file on this machine.
    pub local_scene_trust: Trust,
    pub(super) host: Arc<dyn Host>,
    pub(super) web: Arc<Web>,
    pub(super) started: Instant,
    parent: Address,
    /// The folders in which a scene's relative paths are searched for, from last to first.
    roots: Vec<Address>,
    /// The trust of each layer, by its index.
    trusts: Vec<Trust>,
    /// The files of the layers that were made from packs, by layer and name.
    pinned: HashMap<(usize, String), (Address, Trust)>,
    pub(super) confinement: Confinement,
    /// What each model or motion has asked for beside itself.
    pub(super) parts: Mutex<HashMap<Address, Parts>>,
    pub(super) inner_zip_bytes: Mutex<u64>,
    pub(super) downloads: Once<(Blob, String)>,
    /// Set once the load has opened a password-protected zip, registered bytes, or a download that must not be kept.
    pub(super) is_private: AtomicBool,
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
            layer_trust: Trust::Application,
            local_scene_trust: Trust::LocalScene,
            confinement: Confinement::new(host.project_folder()),
            host,
            web,
            started: Instant::now(),
            parent: parent.clone(),
            roots: Vec::new(),
            trusts: Vec::new(),
            pinned: HashMap::new(),
            parts: Mutex::default(),
            inner_zip_bytes: Mutex::default(),
            downloads: Once::default(),
            is_private: AtomicBool::new(false),
            archives: Once::default(),
            warnings: Mutex::default(),
        };
        finder.add_root(parent);
        finder
    }

    /// Whether what has been read so far may be kept on disk.
    pub fn may_store(&self) -> bool {
        !self.is_private.load(Ordering::Relaxed)
    }

    pub(crate) fn parent(&self) -> &Address {
        &self.parent
    }

    pub(crate) fn add_root(&mut self, root: Address) {
        self.confinement.allow(&root);
        self.roots.retain(|earlier| *earlier != root);
        self.roots.push(root);
    }

    /// Returns the new layer's index.
    pub(crate) fn add_layer(&mut self, trust: Trust) -> usize {
        self.trusts.push(trust);
        self.trusts.len() - 1
    }

    /// Makes a name in a layer stand for exactly this file, whatever else has that name.
    pub(crate) fn pin(&mut self, layer: usize, name: &str, address: Address, trust: Trust) {
        self.pinned.insert((layer, name.into()), (address, trust));
    }

    pub(crate) fn pinned(&self, layer: usize, name: &str) -> Option<&(Address, Trust)> {
        self.pinned.get(&(layer, name.into()))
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

    /// Like `find`, but a zip or a folder is returned as that. `NAME as resource` is always a file.
    pub(crate) fn locate(&self, path: &str, kind: Kind, trust: Trust) -> Result<Found, FindError> {
        self.locate_from(&self.roots, path, kind, trust)
    }

    /// Finds a layer. Unlike an asset, it is sought only in the parent path.
    pub(crate) fn locate_layer(&self, path: &str) -> Result<Found, FindError> {
        let locate = |kind| self.locate_from(std::slice::from_ref(&self.parent), path, kind, self.layer_trust);
        // An export has an imported file only as a resource.
        locate(Kind::Scene).or_else(|error| match error {
            FindError::Absent(_) if error.cause().starts_with("res://") => locate(Kind::Model).or(Err(error)),
            _ => Err(error),
        })
    }

    pub(crate) fn open(&self, address: &Address, kind: Kind, trust: Trust) -> Result<Asset, FindError> {
        self.open_within(&self.confinement, address, Some(kind), trust)
    }

    /// Finds what is at an address, and prefers a file's own bytes to what the engine imported from it.
    pub(crate) fn locate_address(&self, address: &Address, trust: Trust) -> Result<Found, FindError> {
        let locate = |kind| self.locate_within(&self.confinement, address, Some(kind), trust);
        locate(Kind::Scene).or_else(|_| locate(Kind::Model))
    }

    /// Has a download that failed to load fetched anew next time. A zip's checksums say whether it arrived whole.
    pub(crate) fn distrust(&self, address: &Address, cause: &str) {
        if let Location::Web(url) = &address.location
            && (address.entry.is_none() || cause.starts_with(DAMAGED_ENTRY))
            && !self.cancel.is_cancelled()
        {
            Web::distrust(url, &self.settings.web);
        }
    }

    /// Reads at most the first `count` bytes.
    pub(crate) fn read_start(&self, asset: &Asset, count: u64) -> Result<Vec<u8>, String> {
        match &asset.content {
            _ if count > self.settings.limits.inflated_bytes => self.read(asset, Kind::Model),
            Content::Blob(blob) => read_all(blob.clone().take(count), count.min(blob.size()), &self.cancel),
            Content::Entry(archive, entry) => archive.read_start(entry, count, &self.cancel),
            _ => self.read(asset, Kind::Model).map(|bytes| bytes.into_iter().take(count as usize).collect()),
        }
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
        match self.parse(path)? {
            ParsedPath::Resource(name) => self.find_resource(&name, kind, trust),
            path => first_found(path.addresses(roots), |address| self.open(address, kind, trust)),
        }
    }

    fn locate_from(&self, roots: &[Address], path: &str, kind: Kind, trust: Trust) -> Result<Found, FindError> {
        match self.parse(path)? {
            ParsedPath::Resource(name) => self.find_resource(&name, kind, trust).map(Found::File),
            path => {
                first_found(path.addresses(roots), |at| self.locate_within(&self.confinement, at, Some(kind), trust))
            }
        }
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
pub(super) fn first_found<T>(
    addresses: Vec<Address>,
    open: impl Fn(&Address) -> Result<T, FindError>,
) -> Result<T, FindError> {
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

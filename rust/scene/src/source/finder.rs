//! Finds the files of one load. It remembers each download and open zip, so that none is fetched or opened twice.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Instant, UNIX_EPOCH};

use odori_motion::crew::lock;
use odori_motion::problem::Problem;

use super::archive::Archive;
use super::asset::read_all;
use super::confine::Confinement;
use super::kind::has_extension;
use super::{Address, Asset, Blob, Content, Host, Kind, Place, Registered, Trust, Written, listing};
use crate::cancel::Cancel;
use crate::limits::{Limits, too_large};
use crate::web::{Meter, Web, WebSettings};

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub limits: Limits,
    pub web: WebSettings,
    /// Where `NAME as resource` is sought.
    pub resource_folder: String,
    pub zip_password: String,
    /// One asset at a time, which lowers peak memory.
    pub sequential: bool,
}

/// Why a path led to no file.
#[derive(Clone, Debug, PartialEq)]
pub enum Miss {
    Absent(String),
    Refused(String),
    Failed(String),
}

impl Miss {
    pub fn cause(&self) -> &str {
        let (Self::Absent(cause) | Self::Refused(cause) | Self::Failed(cause)) = self;
        cause
    }

    fn with_cause(&self, cause: String) -> Self {
        match self {
            Self::Absent(_) => Self::Absent(cause),
            Self::Refused(_) => Self::Refused(cause),
            Self::Failed(_) => Self::Failed(cause),
        }
    }
}

type Once<T> = Mutex<HashMap<Place, Arc<OnceLock<Result<T, Miss>>>>>;

pub struct Finder {
    pub settings: Settings,
    pub cancel: Cancel,
    pub meter: Arc<Meter>,
    pub(super) host: Arc<dyn Host>,
    web: Arc<Web>,
    started: Instant,
    /// Where relative paths are sought, last first. The parent path is the first.
    pub(super) roots: Vec<Address>,
    /// Of each layer.
    pub(super) trusts: Vec<Trust>,
    confinement: Confinement,
    downloads: Once<(Blob, String)>,
    archives: Once<Arc<Archive>>,
    warnings: Mutex<Vec<Problem>>,
}

impl Finder {
    pub fn new(host: Arc<dyn Host>, web: Arc<Web>, settings: Settings, parent_path: &str, cancel: Cancel) -> Self {
        let project = Address { place: Place::Project(String::new()), entry: None };
        let parent = match Written::parse(parent_path, &host.user_folder()) {
            Ok(Written::Absolute(mut meanings)) => meanings.swap_remove(0),
            Ok(Written::Relative(path)) => project.join(&path).swap_remove(0),
            _ => project,
        };
        let mut finder = Self {
            settings,
            cancel,
            meter: Arc::default(),
            confinement: Confinement::new(host.project_folder()),
            host,
            web,
            started: Instant::now(),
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

    /// Things worth telling that cost no asset, such as a cached copy standing in for a server that is down.
    pub fn take_warnings(&self) -> Vec<Problem> {
        std::mem::take(&mut lock(&self.warnings))
    }

    /// `kind` picks the entry of a bare zip.
    pub fn find(&self, path: &str, kind: Kind, trust: Trust) -> Result<Asset, Miss> {
        self.find_from(&self.roots, path, kind, trust)
    }

    /// The bytes of a file that a model names.
    pub fn read_beside(&self, model: &Asset, path: &str) -> Result<Vec<u8>, String> {
        let folder = model.address.folder();
        let mut own_folder = Confinement::new(self.host.project_folder());
        own_folder.allow(&folder);
        // Whoever chose the model, its insides are a stranger's. One that the application chose may use its own folder.
        let (trust, confinement) = match (model.trust, &model.address.place) {
            (Trust::WebScene, _) | (_, Place::Web(_)) => (Trust::WebScene, &self.confinement),
            (Trust::Application, _) => (Trust::LocalScene, &own_folder),
            (Trust::LocalScene, _) => (Trust::LocalScene, &self.confinement),
        };
        let addresses = match self.parse(path).map_err(|miss| miss.cause().to_owned())? {
            Written::Absolute(meanings) => meanings,
            Written::Relative(path) | Written::Resource(path) => folder.join(&path),
        };
        let found = first_found(addresses, |address| self.open_within(confinement, address, None, trust));
        self.read(&found.map_err(|miss| miss.cause().to_owned())?, Kind::Model)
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

    pub(super) fn parse(&self, path: &str) -> Result<Written, Miss> {
        Written::parse(path, &self.host.user_folder()).map_err(Miss::Failed)
    }

    pub(super) fn find_from(&self, roots: &[Address], path: &str, kind: Kind, trust: Trust) -> Result<Asset, Miss> {
        let addresses = match self.parse(path)? {
            Written::Resource(name) => return self.find_resource(&name, kind, trust),
            Written::Absolute(meanings) => meanings,
            Written::Relative(path) => roots.iter().rev().flat_map(|root| root.join(&path)).collect(),
        };
        first_found(addresses, |address| self.open_within(&self.confinement, address, Some(kind), trust))
    }

    fn find_resource(&self, name: &str, kind: Kind, trust: Trust) -> Result<Asset, Miss> {
        let registered = |version: String, content| {
            let address = Address { place: Place::Project(format!("{name} as resource")), entry: None };
            Ok(Asset { address, version, trust: Trust::Application, content })
        };
        match self.host.registered(name) {
            Some(Registered::Path(path)) if !matches!(self.parse(&path)?, Written::Resource(_)) => {
                return self.find_from(&self.roots[..1], &path, kind, Trust::Application);
            }
            Some(Registered::Bytes(bytes)) => {
                return registered(crate::web::digest(&bytes), Content::Blob(Blob::of_bytes(bytes)));
            }
            Some(Registered::Object(id)) => return registered(id.to_string(), Content::Object(id)),
            _ => {}
        }

        let folder = self.settings.resource_folder.trim_start_matches("res://").trim_end_matches('/');
        let wanted = listing::fold(&format!("/{name}"));
        let is_wanted = |path: &str| {
            let path = listing::fold(&format!("/{path}"));
            let has_stem = path.rsplit_once('.').is_some_and(|(stem, _)| stem.ends_with(&wanted));
            (has_stem || path.ends_with(&wanted))
                && (has_extension(&path, kind.extensions()) || has_extension(&path, kind.resource_extensions()))
        };
        // Breadth first, so that the nearest wins. The bound is for folders that link to themselves.
        let mut paths = vec![folder.to_owned()];
        for next in 0..100_000 {
            let Some(path) = paths.get(next).cloned() else { break };
            match listing::list(&Place::Project(path.clone()), &*self.host) {
                Some(names) => paths.extend(names.iter().map(|name| format!("{path}/{name}"))),
                None if is_wanted(&path) => return self.find_from(&[], &format!("res://{path}"), kind, trust),
                None => {}
            }
        }
        Err(Miss::Absent(format!(
            "no {} of this name is registered with ModelCache.register_resource(), or lies under res://{folder} \
             (odori/loading/resource_folder)",
            kind.noun()
        )))
    }

    /// With no kind, the file is taken as it is: no bare zip or folder is looked into, and no resource is meant.
    fn open_within(
        &self,
        confinement: &Confinement,
        address: &Address,
        kind: Option<Kind>,
        trust: Trust,
    ) -> Result<Asset, Miss> {
        self.cancel.check().map_err(Miss::Failed)?;
        confinement.check_written(&address.place, trust).map_err(Miss::Refused)?;
        let absent = || Miss::Absent("there is no such file".into());
        let place = match &address.place {
            Place::Disk(path) => Place::Disk(listing::spell_disk(path).ok_or_else(absent)?),
            Place::Project(path) => Place::Project(listing::spell_project(path, &*self.host).ok_or_else(absent)?),
            web => web.clone(),
        };
        confinement.check_real(&place, trust).map_err(Miss::Refused)?;

        let address = Address { place: place.clone(), entry: address.entry.clone() };
        if let Some(names) = listing::list(&place, &*self.host) {
            // A folder's name may end in .zip.
            let inner = address.entry.clone().filter(|entry| !entry.is_empty());
            let inner =
                inner.or_else(|| names.into_iter().find(|name| kind.is_some_and(|kind| kind.is_meant_by(name))));
            let inner = inner.ok_or_else(|| holds_none("folder", kind))?;
            return self.open_within(confinement, &Address { place, entry: None }.join(&inner)[0], kind, trust);
        }

        let (content, version) = self.open_file(&place, kind.filter(|_| address.entry.is_none()))?;
        let is_zip =
            has_extension(&address.file_name(), &["zip"]) || matches!(&content, Content::Blob(blob) if blob.is_zip());
        if address.entry.is_none() && !(is_zip && kind.is_some()) {
            return Ok(Asset { address, version, trust, content });
        }

        let archive = self.archive(&place, &content)?;
        let name = address.entry.unwrap_or_default();
        let entry = archive.entry(&name).or_else(|| {
            archive.below(&name).find(|(rest, _)| kind.is_some_and(|kind| kind.is_meant_by(rest))).map(|found| found.1)
        });
        let entry = entry.cloned().ok_or_else(|| match archive.below(&name).next() {
            Some(_) => holds_none("zip", kind),
            None => Miss::Absent("the zip has no such entry".into()),
        })?;
        let address = Address { place, entry: Some(entry.name.clone()) };
        let version = format!("{version} {}", archive.version(&entry));
        Ok(Asset { address, version, trust, content: Content::Entry(archive, entry) })
    }

    fn open_file(&self, place: &Place, kind: Option<Kind>) -> Result<(Content, String), Miss> {
        let failed = |error: std::io::Error| Miss::Failed(format!("it cannot be opened: {error}"));
        match place {
            Place::Disk(path) => {
                let facts = path.metadata().map_err(failed)?;
                // Opening a pipe would wait for ever.
                if !facts.is_file() {
                    return Err(Miss::Failed("it is not a plain file".into()));
                }
                let changed = facts.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
                let blob = File::open(path).and_then(Blob::of_file).map_err(failed)?;
                Ok((Content::Blob(blob), format!("{} {changed:?}", facts.len())))
            }
            Place::Project(path) => {
                let stat = self.host.stat(path);
                let on_disk = self.host.project_folder().map(|folder| folder.join(path)).filter(|path| path.is_file());
                match (stat, on_disk) {
                    _ if kind.is_some_and(|kind| !kind.is_text()) && self.host.is_resource(path) => {
                        Ok((Content::Resource(place.to_string()), format!("{stat:?}")))
                    }
                    (_, Some(path)) => self.open_file(&Place::Disk(path), kind),
                    (Some((size, _)), None) => Ok((Content::Packed(path.clone(), size), format!("{stat:?}"))),
                    (None, None) => Err(Miss::Absent("there is no such file".into())),
                }
            }
            Place::Web(url) => {
                let (blob, version) = once(&self.downloads, place, || {
                    let download = self.web.fetch(url, &self.settings, self.started, &self.meter, &self.cancel)?;
                    let warning = download
                        .stale_because
                        .map(|cause| format!("{cause}, so the copy from an earlier download is used"));
                    lock(&self.warnings).extend(warning.map(|message| Problem::warning(place.to_string(), message)));
                    Ok((download.blob, download.version))
                })?;
                Ok((Content::Blob(blob), version))
            }
        }
    }

    fn archive(&self, place: &Place, content: &Content) -> Result<Arc<Archive>, Miss> {
        once(&self.archives, place, || {
            let blob = match content {
                Content::Blob(blob) => blob.clone(),
                Content::Packed(path, _) => Blob::of_bytes(self.host.read(path).map_err(Miss::Failed)?.into()),
                _ => return Err(Miss::Failed("this is not a zip file".into())),
            };
            let is_damaged = blob.is_zip();
            Archive::open(blob, &self.settings.zip_password).map(Arc::new).map_err(|cause| {
                if is_damaged && let Place::Web(url) = place {
                    Web::forget(url, &self.settings.web);
                }
                Miss::Failed(cause)
            })
        })
    }
}

fn holds_none(container: &str, kind: Option<Kind>) -> Miss {
    Miss::Absent(format!("the {container} holds no {}", kind.map_or("such file", Kind::noun)))
}

fn once<T: Clone>(made: &Once<T>, place: &Place, make: impl FnOnce() -> Result<T, Miss>) -> Result<T, Miss> {
    let cell = lock(made).entry(place.clone()).or_default().clone();
    cell.get_or_init(make).clone()
}

/// Tries each address in turn. The failure lists them all, and is of the gravest kind among them.
fn first_found(addresses: Vec<Address>, open: impl Fn(&Address) -> Result<Asset, Miss>) -> Result<Asset, Miss> {
    let mut misses: Vec<(Address, Miss)> = Vec::new();
    for address in addresses {
        if misses.iter().all(|(tried, _)| *tried != address) {
            match open(&address) {
                Ok(asset) => return Ok(asset),
                Err(miss) => misses.push((address, miss)),
            }
        }
    }
    let causes: Vec<_> = misses.iter().map(|(address, miss)| format!("{address}: {}", miss.cause())).collect();
    let gravest = misses.iter().map(|(_, miss)| miss).min_by_key(|miss| matches!(miss, Miss::Absent(_)));
    Err(gravest.map_or(Miss::Absent("there is nowhere to look".into()), |miss| miss.with_cause(causes.join("; "))))
}

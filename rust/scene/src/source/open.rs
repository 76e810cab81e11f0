//! Opens one address: a file on disk, in the project or on the web, or an entry of a zip there.

use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::UNIX_EPOCH;

use odori_motion::problem::Problem;
use odori_motion::threads::lock;

use super::address::tidy_entry;
use super::confine::Confinement;
use super::{
    ANIMATED_MODEL_EXTENSIONS, Address, Archive, Asset, Blob, Content, FindError, Finder, Kind, Location, Trust,
    has_extension, listing,
};
use crate::limits::{MAX_ZIP_DEPTH, too_large};
use crate::progress;
use crate::web::Web;

/// A download's own pace soon replaces this estimate.
const DOWNLOAD_SECONDS: f32 = 1.0;

pub(crate) enum Found {
    File(Asset),
    Folder(Folder),
}

/// A folder, a zip, or a folder in a zip.
pub(crate) struct Folder {
    pub address: Address,
    /// In a zip, the files at any depth in archive order. Elsewhere, the files and folders directly within, by name.
    pub names: Vec<String>,
}

impl Folder {
    pub fn child(&self, name: &str) -> Address {
        self.address.join(name).swap_remove(0)
    }

    pub fn holds_none(&self, noun: &str) -> FindError {
        FindError::Absent(format!(
            "the {} holds no {noun}",
            if self.address.entry.is_some() { "zip" } else { "folder" }
        ))
    }
}

impl Finder {
    /// Opens an address if the confinement allows it. If it is a zip or a folder, `kind` picks the file in it.
    pub(super) fn open_within(
        &self,
        confinement: &Confinement,
        address: &Address,
        kind: Option<Kind>,
        trust: Trust,
    ) -> Result<Asset, FindError> {
        match self.locate_within(confinement, address, kind, trust)? {
            Found::File(asset) => Ok(asset),
            Found::Folder(folder) => match kind.and_then(|kind| kind.choose(folder.names.iter(), |name| name)) {
                Some(name) => self.open_within(confinement, &folder.child(name), kind, trust),
                None => Err(folder.holds_none(kind.map_or("such file", Kind::noun))),
            },
        }
    }

    /// Finds what is at an address. With no `kind`, a file is taken as it is: neither as a zip nor as a resource of the
    /// engine.
    pub(super) fn locate_within(
        &self,
        confinement: &Confinement,
        address: &Address,
        kind: Option<Kind>,
        trust: Trust,
    ) -> Result<Found, FindError> {
        self.cancel.check().map_err(FindError::Failed)?;
        confinement.check_written(&address.location, trust).map_err(FindError::Refused)?;
        let Address { location, entry } =
            self.spell(address).ok_or_else(|| FindError::Absent("there is no such file".into()))?;
        confinement.check_real(&location, trust).map_err(FindError::Refused)?;

        if let Some(names) = listing::list(&location, &*self.host) {
            let folder = Folder { address: location.into(), names };
            // A folder's name may end in .zip.
            return match entry.filter(|entry| !entry.is_empty()) {
                Some(inner) => self.locate_within(confinement, &folder.child(&inner), kind, trust),
                None => Ok(Found::Folder(folder)),
            };
        }

        let (content, version) = self.open_file(&location, kind.filter(|_| entry.is_none()))?;
        let file = Asset { address: location.into(), version, trust, content };
        let is_zip = has_extension(&file.address.file_name(), &["zip"])
            || matches!(&file.content, Content::Blob(blob) if blob.is_zip());
        if entry.is_none() && !(is_zip && kind.is_some()) {
            return Ok(Found::File(file));
        }
        self.locate_in_zip(file, &entry.unwrap_or_default())
    }

    /// The address as the file system spells it.
    fn spell(&self, address: &Address) -> Option<Address> {
        let location = match &address.location {
            Location::Disk(path) => match listing::spell_disk(path) {
                Some(path) => Location::Disk(path),
                // A path may lead through a zip that is not named as one.
                None => {
                    let zip = path.ancestors().find(|ancestor| ancestor.exists())?;
                    zip.is_file().then(|| File::open(zip).and_then(Blob::of_file))?.ok().filter(Blob::is_zip)?;
                    let start = path.strip_prefix(zip).ok()?.to_str()?.replace('\\', "/");
                    let entry = tidy_entry(&format!("{start}/{}", address.entry.as_deref().unwrap_or_default()));
                    return Some(Address { location: Location::Disk(zip.into()), entry: Some(entry) });
                }
            },
            Location::Project(path) => Location::Project(listing::spell_project(path, &*self.host)?),
            web => web.clone(),
        };
        Some(Address { location, entry: address.entry.clone() })
    }

    fn locate_in_zip(&self, mut zip: Asset, mut path: &str) -> Result<Found, FindError> {
        for _ in 0..MAX_ZIP_DEPTH {
            let archive = self.archive(&zip)?;
            let root = Address { entry: Some(zip.address.entry.clone().unwrap_or_default()), ..zip.address.clone() };
            let lower = path.to_ascii_lowercase();
            let mut ends = lower.match_indices(".zip/").map(|(at, _)| at + 4).chain([path.len()]);
            let Some((end, entry)) = ends.find_map(|end| Some((end, archive.entry(&path[..end])?.clone()))) else {
                let names: Vec<_> = archive.below(path).map(|found| found.0.to_owned()).collect();
                if names.is_empty() && !path.is_empty() {
                    return Err(FindError::Absent("the zip has no such entry".into()));
                }
                return Ok(Found::Folder(Folder { address: root.join(path).swap_remove(0), names }));
            };
            let is_zip = has_extension(&entry.name, &["zip"]);
            let file = Asset {
                address: root.join(&entry.name).swap_remove(0),
                version: format!("{} {}", zip.version, archive.version(&entry)),
                trust: zip.trust,
                content: Content::Entry(archive, entry),
            };
            if !is_zip {
                return Ok(Found::File(file));
            }
            (zip, path) = (file, path[end..].trim_start_matches('/'));
        }
        Err(FindError::Failed(format!(
            "zips may lie only {MAX_ZIP_DEPTH} deep within each other; unpack the outer one"
        )))
    }

    fn open_file(&self, location: &Location, kind: Option<Kind>) -> Result<(Content, String), FindError> {
        let failed = |error: std::io::Error| FindError::Failed(format!("it cannot be opened: {error}"));
        match location {
            Location::Disk(path) => {
                let facts = path.metadata().map_err(failed)?;
                // Opening a pipe would wait for ever.
                if !facts.is_file() {
                    return Err(FindError::Failed("it is not a plain file".into()));
                }
                let changed = facts.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
                let blob = File::open(path).and_then(Blob::of_file).map_err(failed)?;
                Ok((Content::Blob(blob), format!("{} {changed:?}", facts.len())))
            }
            Location::Project(path) => {
                let stat = self.host.stat(path);
                let on_disk = self.host.project_folder().map(|folder| folder.join(path)).filter(|path| path.is_file());
                // The engine imports these as scenes, so their motion is read from the file itself.
                let is_animated_model = kind == Some(Kind::Motion) && has_extension(path, &ANIMATED_MODEL_EXTENSIONS);
                let may_be_resource =
                    kind.is_some_and(|kind| !kind.is_text()) && !(is_animated_model && stat.is_some());
                match (stat, on_disk) {
                    _ if may_be_resource && self.host.is_resource(path) => {
                        Ok((Content::Resource(location.to_string()), format!("{stat:?}")))
                    }
                    (_, Some(path)) => self.open_file(&Location::Disk(path), kind),
                    (Some((size, _)), None) => Ok((Content::Packed(path.clone(), size), format!("{stat:?}"))),
                    (None, None) => Err(FindError::Absent("there is no such file".into())),
                }
            }
            Location::Web(url) => {
                let (blob, version) = self.downloads.get_or_make(&location.clone().into(), || {
                    let (web, max_bytes) = (&self.settings.web, self.settings.limits.download_bytes);
                    let fetch = || self.web.fetch(url, web, max_bytes, self.started, &self.cancel);
                    let download = progress::apart(&location.to_string(), DOWNLOAD_SECONDS, fetch)?;
                    self.is_private.fetch_or(!download.may_be_stored, Ordering::Relaxed);
                    let warning = download
                        .stale_because
                        .map(|cause| format!("{cause}, so the copy from an earlier download is used"));
                    lock(&self.warnings).extend(warning.map(|message| Problem::warning(location.to_string(), message)));
                    Ok((download.blob, download.version))
                })?;
                Ok((Content::Blob(blob), version))
            }
        }
    }

    fn archive(&self, zip: &Asset) -> Result<Arc<Archive>, FindError> {
        self.archives.get_or_make(&zip.address, || {
            let blob = match &zip.content {
                Content::Blob(blob) => Ok(blob.clone()),
                Content::Packed(path, _) => self.host.read(path).map(|bytes| Blob::of_bytes(bytes.into())),
                Content::Entry(archive, entry) => self
                    .reserve_for_inner_zip(entry.size)
                    .and_then(|()| archive.read(entry, &self.cancel))
                    .map(|bytes| Blob::of_bytes(bytes.into())),
                _ => Err("this is not a zip file".into()),
            };
            let blob = blob.map_err(FindError::Failed)?;
            let is_download = zip.address.entry.is_none();
            let is_damaged = blob.is_zip();
            let archive = Archive::open(blob, &self.settings.zip_password).map_err(|cause| {
                match &zip.address.location {
                    Location::Web(url) if is_download && is_damaged => Web::forget(url, &self.settings.web),
                    Location::Web(url) if is_download => Web::distrust(url, &self.settings.web),
                    _ => {}
                }
                FindError::Failed(cause)
            })?;
            self.is_private.fetch_or(archive.is_encrypted(), Ordering::Relaxed);
            Ok(Arc::new(archive))
        })
    }

    /// A zip within a zip is held in memory until the load ends, so all of them together count as one file.
    fn reserve_for_inner_zip(&self, size: u64) -> Result<(), String> {
        let (limit, mut held) = (self.settings.limits.inflated_bytes, lock(&self.inner_zip_bytes));
        *held = held
            .checked_add(size)
            .filter(|&total| total <= limit)
            .ok_or_else(|| format!("with the other zips within zips, {}", too_large(limit, "inflated_size_mb")))?;
        Ok(())
    }
}

//! Opens one address: a file on disk, in the project or on the web, or an entry of a zip there.

use std::fs::File;
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use odori_motion::problem::Problem;
use odori_motion::threads::lock;

use super::confine::Confinement;
use super::{Address, Archive, Asset, Blob, Content, FindError, Finder, Kind, Location, Trust, has_extension, listing};
use crate::web::Web;

impl Finder {
    /// Opens an address if the confinement allows it. With no `kind`, the file is taken as it is: no zip or folder is
    /// searched for an entry, and nothing is opened as an engine resource.
    pub(super) fn open_within(
        &self,
        confinement: &Confinement,
        address: &Address,
        kind: Option<Kind>,
        trust: Trust,
    ) -> Result<Asset, FindError> {
        self.cancel.check().map_err(FindError::Failed)?;
        confinement.check_written(&address.location, trust).map_err(FindError::Refused)?;
        let absent = || FindError::Absent("there is no such file".into());
        let location = match &address.location {
            Location::Disk(path) => Location::Disk(listing::spell_disk(path).ok_or_else(absent)?),
            Location::Project(path) => Location::Project(listing::spell_project(path, &*self.host).ok_or_else(absent)?),
            web => web.clone(),
        };
        confinement.check_real(&location, trust).map_err(FindError::Refused)?;

        let address = Address { location: location.clone(), entry: address.entry.clone() };
        if let Some(names) = listing::list(&location, &*self.host) {
            // A folder's name may end in .zip.
            let inner = address.entry.clone().filter(|entry| !entry.is_empty());
            let inner = inner.or_else(|| kind?.choose(names.into_iter(), |name| name));
            let inner = inner.ok_or_else(|| holds_none("folder", kind))?;
            return self.open_within(confinement, &Address { location, entry: None }.join(&inner)[0], kind, trust);
        }

        let (content, version) = self.open_file(&location, kind.filter(|_| address.entry.is_none()))?;
        let is_zip =
            has_extension(&address.file_name(), &["zip"]) || matches!(&content, Content::Blob(blob) if blob.is_zip());
        if address.entry.is_none() && !(is_zip && kind.is_some()) {
            return Ok(Asset { address, version, trust, content });
        }

        let archive = self.archive(&location, &content)?;
        let name = address.entry.unwrap_or_default();
        let entry = archive.entry(&name).or_else(|| Some(kind?.choose(archive.below(&name), |found| found.0)?.1));
        let entry = entry.cloned().ok_or_else(|| match archive.below(&name).next() {
            Some(_) => holds_none("zip", kind),
            None => FindError::Absent("the zip has no such entry".into()),
        })?;
        let address = Address { location, entry: Some(entry.name.clone()) };
        let version = format!("{version} {}", archive.version(&entry));
        Ok(Asset { address, version, trust, content: Content::Entry(archive, entry) })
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
                match (stat, on_disk) {
                    _ if kind.is_some_and(|kind| !kind.is_text()) && self.host.is_resource(path) => {
                        Ok((Content::Resource(location.to_string()), format!("{stat:?}")))
                    }
                    (_, Some(path)) => self.open_file(&Location::Disk(path), kind),
                    (Some((size, _)), None) => Ok((Content::Packed(path.clone(), size), format!("{stat:?}"))),
                    (None, None) => Err(FindError::Absent("there is no such file".into())),
                }
            }
            Location::Web(url) => {
                let (blob, version) = self.downloads.get_or_make(location, || {
                    let (web, max_bytes) = (&self.settings.web, self.settings.limits.download_bytes);
                    let download =
                        self.web.fetch(url, web, max_bytes, self.started, &self.download_progress, &self.cancel)?;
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

    fn archive(&self, location: &Location, content: &Content) -> Result<Arc<Archive>, FindError> {
        self.archives.get_or_make(location, || {
            let blob = match content {
                Content::Blob(blob) => blob.clone(),
                Content::Packed(path, _) => Blob::of_bytes(self.host.read(path).map_err(FindError::Failed)?.into()),
                _ => return Err(FindError::Failed("this is not a zip file".into())),
            };
            let is_damaged = blob.is_zip();
            Archive::open(blob, &self.settings.zip_password).map(Arc::new).map_err(|cause| {
                if is_damaged && let Location::Web(url) = location {
                    Web::forget(url, &self.settings.web);
                }
                FindError::Failed(cause)
            })
        })
    }
}

fn holds_none(container: &str, kind: Option<Kind>) -> FindError {
    FindError::Absent(format!("the {container} holds no {}", kind.map_or("such file", Kind::noun)))
}

//! Opens one address: a file on disk, in the project or on the web, or an entry of a zip there.

use std::fs::File;
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use odori_motion::crew::lock;
use odori_motion::problem::Problem;

use super::confine::Confinement;
use super::{Address, Archive, Asset, Blob, Content, Finder, Kind, Miss, Place, Trust, has_extension, listing};
use crate::web::Web;

impl Finder {
    /// With no kind, the file is taken as it is: no bare zip or folder is looked into, and no resource is meant.
    pub(super) fn open_within(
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
                let (blob, version) = self.downloads.get_or_make(place, || {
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
        self.archives.get_or_make(place, || {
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

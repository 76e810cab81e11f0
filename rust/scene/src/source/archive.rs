//! Reads zips without extracting them, and tolerates the quirks of real archivers.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Read;

use encoding_rs::SHIFT_JIS;
use zip::ZipArchive;
use zip::result::ZipError;

use super::address::tidy_entry;
use super::asset::{NO_MEMORY, read_all};
use super::listing::fold;
use crate::blob::Blob;
use crate::cancel::{CANCELLED, Cancel};

#[derive(Debug)]
pub struct Archive {
    zip: ZipArchive<Blob>,
    /// The files, in archive order.
    entries: Vec<Entry>,
    by_folded_name: BTreeMap<String, Vec<usize>>,
    password: String,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub name: String,
    pub size: u64,
    index: usize,
    checksum: u32,
    is_encrypted: bool,
}

impl Archive {
    pub fn open(blob: Blob, password: &str) -> Result<Self, String> {
        let damaged = |error: ZipError| format!("this is not a whole zip file: {error}");
        let mut zip = ZipArchive::new(blob).map_err(damaged)?;
        let (mut entries, mut by_folded_name) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for index in 0..zip.len() {
            // A damaged header loses only its own entry.
            let Ok(file) = zip.by_index_raw(index) else { continue };
            // The name is decoded before it is split, since in Shift JIS the second byte of ソ and 表 is a backslash.
            let raw = file.name_raw();
            let name = std::str::from_utf8(raw).map_or_else(|_| SHIFT_JIS.decode(raw).0, Into::into).replace('\\', "/");
            let is_mac_debris = name.split('/').any(|part| part == "__MACOSX" || part.starts_with("._"));
            if !name.ends_with('/') && !is_mac_debris && !file.is_symlink() {
                let name = tidy_entry(&name);
                by_folded_name.entry(fold(&name)).or_default().push(entries.len());
                entries.push(Entry {
                    name,
                    size: file.size(),
                    index,
                    checksum: file.crc32(),
                    is_encrypted: file.encrypted(),
                });
            }
        }
        Ok(Self { zip, entries, by_folded_name, password: password.into() })
    }

    /// Finds an entry by its exact name, or else ignoring case and Unicode form.
    pub fn entry(&self, name: &str) -> Option<&Entry> {
        let mut alike = self.by_folded_name.get(&fold(name))?.iter().map(|&index| &self.entries[index]);
        alike.clone().find(|entry| entry.name == name).or_else(|| alike.next())
    }

    /// The files at any depth below a folder, in archive order, each with its path from that folder. Hidden files are
    /// left out, as on disk, so that `.vscode/settings.json` is not taken for the scene.
    pub fn below(&self, folder: &str) -> impl Iterator<Item = (&str, &Entry)> {
        let prefix = if folder.is_empty() { String::new() } else { fold(folder) + "/" };
        let alike = self.by_folded_name.range(prefix.clone()..).take_while(|(name, _)| name.starts_with(&prefix));
        let mut indices: Vec<usize> = alike.flat_map(|(_, indices)| indices).copied().collect();
        indices.sort_unstable();
        let depth = prefix.matches('/').count();
        indices.into_iter().filter_map(move |index| {
            let entry = &self.entries[index];
            let rest = entry.name.splitn(depth + 1, '/').nth(depth)?;
            rest.split('/').all(|part| !part.starts_with('.')).then_some((rest, entry))
        })
    }

    /// The entry's version for the cache. It changes with the content, and with the password so that the cache cannot
    /// bypass it.
    pub fn version(&self, entry: &Entry) -> String {
        let mut hasher = DefaultHasher::new();
        (entry.size, entry.checksum, entry.is_encrypted.then_some(&self.password)).hash(&mut hasher);
        format!("{:x}", hasher.finish())
    }

    /// Inflates an entry. Fails if it is not the size that it declares, and stops reading as soon as it is larger.
    pub fn read(&self, entry: &Entry, cancel: &Cancel) -> Result<Vec<u8>, String> {
        let mut zip = self.zip.clone();
        let mut attempt = |password: &[u8]| {
            let file = zip
                .by_index_decrypt(entry.index, password)
                .map_err(|error| format!("its zip entry cannot be read: {error}"))?;
            let bytes =
                read_all(file.take(entry.size.saturating_add(1)), entry.size, cancel).map_err(
                    |cause| match &*cause {
                        NO_MEMORY | CANCELLED => cause,
                        _ => format!("its zip entry is damaged: {cause}"),
                    },
                )?;
            if bytes.len() as u64 == entry.size {
                Ok(bytes)
            } else {
                Err("its zip entry is not of the size that it declares".to_owned())
            }
        };
        match (entry.is_encrypted, self.password.as_str()) {
            (false, _) => attempt(b""),
            (true, "") => Err("the zip needs a password; set zip_password".into()),
            // Japanese archivers encode the password in Shift JIS, as they do the names.
            (true, password) => attempt(password.as_bytes())
                .or_else(|_| attempt(&SHIFT_JIS.encode(password).0))
                .map_err(|cause| format!("the password in zip_password does not open it ({cause})")),
        }
    }
}

//! Reads zips without extracting them, and tolerates the quirks of real archivers.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Read;

use encoding_rs::{EUC_KR, Encoding, GBK, SHIFT_JIS, UTF_8};
use odori_motion::text::legacy_encoding;
use zip::ZipArchive;
use zip::result::ZipError;

use super::address::tidy_entry;
use super::asset::{NO_MEMORY, read_all};
use super::listing::fold;
use crate::blob::Blob;
use crate::cancel::{CANCELLED, Cancel};

pub(super) const DAMAGED_ENTRY: &str = "its zip entry is damaged";
/// With more names than this, their encoding is not in doubt.
const FEW_NAMES: usize = 64;

#[derive(Debug)]
pub struct Archive {
    zip: ZipArchive<Blob>,
    /// The files, in archive order.
    entries: Vec<Entry>,
    by_folded_name: BTreeMap<String, Vec<usize>>,
    /// The encoding of the names that are not UTF-8.
    encoding: &'static Encoding,
    /// The parts of a name in each encoding that it might have, with its entry. Only a zip with few names has these.
    spellings: Vec<(Vec<Vec<String>>, usize)>,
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
        let mut files = Vec::new();
        for index in 0..zip.len() {
            // A damaged header loses only its own entry.
            if let Some(file) = zip.by_index_raw(index).ok().filter(|file| !file.is_symlink()) {
                let (size, checksum, is_encrypted) = (file.size(), file.crc32(), file.encrypted());
                files.push((
                    file.name_raw().to_vec(),
                    Entry { name: String::new(), size, index, checksum, is_encrypted },
                ));
            }
        }
        let names = || files.iter().map(|file| file.0.as_slice()).filter(|raw| !raw.is_ascii());
        let legacy_names: Vec<_> = names().filter(|raw| std::str::from_utf8(raw).is_err()).collect();
        let (encoding, is_in_doubt) = (legacy_encoding(&legacy_names.join(&b'\n')), names().count() <= FEW_NAMES);

        let (mut entries, mut by_folded_name, mut spellings) = (Vec::new(), BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for (raw, entry) in files {
            let name = decode_name(&raw, if std::str::from_utf8(&raw).is_ok() { UTF_8 } else { encoding });
            let is_mac_debris = name.split('/').any(|part| part == "__MACOSX" || part.starts_with("._"));
            if name.ends_with('/') || is_mac_debris {
                continue;
            }
            if is_in_doubt && !raw.is_ascii() {
                let parts =
                    |encoding| fold(&tidy_entry(&decode_name(&raw, encoding))).split('/').map(Into::into).collect();
                spellings.push(([UTF_8, encoding, SHIFT_JIS, GBK, EUC_KR].map(parts).into(), entries.len()));
            }
            let name = tidy_entry(&name);
            by_folded_name.entry(fold(&name)).or_default().push(entries.len());
            entries.push(Entry { name, ..entry });
        }
        Ok(Self { zip, entries, by_folded_name, encoding, spellings, password: password.into() })
    }

    pub fn is_encrypted(&self) -> bool {
        self.entries.iter().any(|entry| entry.is_encrypted)
    }

    /// Finds an entry by its exact name, or else ignoring case and Unicode form, or else in another encoding.
    pub fn entry(&self, name: &str) -> Option<&Entry> {
        let folded = fold(name);
        let Some(alike) = self.by_folded_name.get(&folded) else { return self.respelt(&folded) };
        let mut alike = alike.iter().map(|&index| &self.entries[index]);
        alike.clone().find(|entry| entry.name == name).or_else(|| alike.next())
    }

    /// A scene or a model names a file rightly even where its name in the zip was misread.
    fn respelt(&self, folded: &str) -> Option<&Entry> {
        let wanted: Vec<_> = folded.split('/').collect();
        let is_match = |spellings: &[Vec<String>]| {
            let has_part = |at: usize| spellings.iter().any(|own| own.len() == wanted.len() && own[at] == wanted[at]);
            (0..wanted.len()).all(has_part)
        };
        self.spellings.iter().find(|entry| is_match(&entry.0)).map(|entry| &self.entries[entry.1])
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
        self.read_start(entry, u64::MAX, cancel)
    }

    /// Inflates at most `count` bytes of an entry.
    pub fn read_start(&self, entry: &Entry, count: u64, cancel: &Cancel) -> Result<Vec<u8>, String> {
        let size = entry.size.min(count);
        let mut zip = self.zip.clone();
        let mut attempt = |password: &[u8]| {
            let file = zip
                .by_index_decrypt(entry.index, password)
                .map_err(|error| format!("its zip entry cannot be read: {error}"))?;
            let bytes =
                read_all(file.take(entry.size.saturating_add(1).min(count)), size, cancel).map_err(|cause| {
                    match &*cause {
                        NO_MEMORY | CANCELLED => cause,
                        _ if cause.contains("not supported") => {
                            format!("its zip uses a rare compression ({cause}). Unpack it, or zip it anew")
                        }
                        _ => format!("{DAMAGED_ENTRY}: {cause}"),
                    }
                })?;
            if bytes.len() as u64 == size {
                Ok(bytes)
            } else {
                Err("its zip entry is not of the size that it declares".to_owned())
            }
        };
        match (entry.is_encrypted, self.password.as_str()) {
            (false, _) => attempt(b""),
            (true, "") => Err("the zip needs a password; set zip_password".into()),
            // Archivers encode the password as they do the names.
            (true, password) => attempt(password.as_bytes())
                .or_else(|_| attempt(&SHIFT_JIS.encode(password).0))
                .or_else(|_| attempt(&self.encoding.encode(password).0))
                .map_err(|cause| format!("the password in zip_password does not open it ({cause})")),
        }
    }
}

/// A name is decoded before it is split, since in Shift JIS the second byte of ソ and 表 is a backslash.
fn decode_name(raw: &[u8], encoding: &'static Encoding) -> String {
    encoding.decode_without_bom_handling(raw).0.replace('\\', "/")
}

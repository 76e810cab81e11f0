//! What compiling a model needs, and the disk cache that spares a later run that work.

mod entry;

use std::io;
use std::path::Path;

use ring::digest::{Context, SHA256};

pub(super) use entry::Compiled;

use crate::cache_folder;
use crate::cancel::Cancel;
use crate::parallel::Parallel;
use crate::source::Settings;
use crate::texture::Decode;

const EXTENSION: &str = "model";

#[derive(Clone, Copy)]
pub struct Compiler<'a> {
    pub settings: &'a Settings,
    pub cancel: &'a Cancel,
    pub decode: Decode<'a>,
    /// The version of the engine that `decode` calls. Another one may read an image differently.
    pub engine_version: &'a str,
    /// Whether the model may be kept on disk. It is asked once all of the model's files have been read.
    pub may_store: &'a dyn Fn() -> bool,
}

impl<'a> Compiler<'a> {
    pub(super) fn parallel(&self) -> Parallel<'a> {
        Parallel { is_sequential: self.settings.sequential, cancel: self.cancel }
    }

    /// Returns what `compile` gives, from the cache if that has it. `content` is all that it depends on besides the
    /// settings. Only compressed textures are worth keeping, since raw ones decode about as fast as they can be read.
    pub(super) fn cached<T: Compiled>(
        &self,
        content: &[&[u8]],
        compile: impl FnOnce() -> Result<T, String>,
    ) -> Result<T, String> {
        let Settings { textures, compiled_folder, compiled_bytes, .. } = self.settings;
        if textures.compression.is_none() || *compiled_bytes == 0 || !(self.may_store)() {
            return compile();
        }
        let key = self.key(content);
        let path = compiled_folder.join(format!("{key}.{EXTENSION}"));
        if let Some(kept) = entry::read(&path) {
            cache_folder::mark_used(&path);
            return Ok(kept);
        }
        let mut compiled = compile()?;
        // A full or read-only disk only makes the next load slower.
        _ = self.write(&key, &path, &mut compiled);
        Ok(compiled)
    }

    fn key(&self, content: &[&[u8]]) -> String {
        let Settings { textures, limits, .. } = self.settings;
        let settings = format!("{} {} {textures:?} {limits:?}", env!("ODORI_IMPORTER_VERSION"), self.engine_version);
        let mut hash = Context::new(&SHA256);
        for part in std::iter::once(settings.as_bytes()).chain(content.iter().copied()) {
            hash.update(&(part.len() as u64).to_le_bytes());
            hash.update(part);
        }
        cache_folder::hex(hash.finish())
    }

    fn write(&self, key: &str, path: &Path, compiled: &mut impl Compiled) -> io::Result<()> {
        let Settings { compiled_folder, compiled_bytes, .. } = self.settings;
        let mut file = cache_folder::begin(compiled_folder, key)?;
        entry::write(compiled, &mut file)?;
        if file.as_file().metadata()?.len() > *compiled_bytes {
            return Ok(());
        }
        cache_folder::finish(file, path);
        // Trimming last keeps the budget even when several loads write at once.
        cache_folder::trim(compiled_folder, EXTENSION, *compiled_bytes);
        Ok(())
    }
}

/// Deletes every compiled model.
pub fn clear_compiled(settings: &Settings) {
    cache_folder::trim(&settings.compiled_folder, EXTENSION, 0);
}

//! A file's bytes, which any number of threads can read at once.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

/// Clones share the file and have their own position.
#[derive(Clone, Debug)]
pub struct Blob {
    store: Store,
    size: u64,
    position: u64,
}

#[derive(Clone, Debug)]
enum Store {
    /// Read by position and never mapped: a memory map has crashed on Quest.
    File(Arc<File>),
    Memory(Arc<[u8]>),
}

impl Blob {
    pub fn of_file(file: File) -> io::Result<Self> {
        Ok(Self { size: file.metadata()?.len(), store: Store::File(Arc::new(file)), position: 0 })
    }

    pub fn of_bytes(bytes: Arc<[u8]>) -> Self {
        Self { size: bytes.len() as u64, store: Store::Memory(bytes), position: 0 }
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn is_zip(&self) -> bool {
        let mut mark = [0; 4];
        self.read_at(&mut mark, 0).is_ok() && crate::signature::is_zip(&mark)
    }

    fn read_at(&self, buffer: &mut [u8], position: u64) -> io::Result<usize> {
        match &self.store {
            #[cfg(unix)]
            Store::File(file) => std::os::unix::fs::FileExt::read_at(&**file, buffer, position),
            #[cfg(windows)]
            Store::File(file) => std::os::windows::fs::FileExt::seek_read(&**file, buffer, position),
            Store::Memory(bytes) => (&bytes[position.min(self.size) as usize..]).read(buffer),
        }
    }
}

impl Read for Blob {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.read_at(buffer, self.position)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Blob {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.size.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

//! A compiled model as a file. It is plain data, and names no class, path or script.
//!
//! The first part is the model in `postcard`'s format, without its texels. Each later part is a texture's texels, which
//! so can be read straight into place. A part has its length before it, and its checksum after it.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::texture::Texture;

pub trait Compiled: Serialize + DeserializeOwned {
    fn textures_mut(&mut self) -> impl Iterator<Item = &mut Texture>;
}

pub fn write(compiled: &mut impl Compiled, file: &mut impl Write) -> io::Result<()> {
    write_part(&postcard::to_allocvec(compiled).map_err(io::Error::other)?, file)?;
    compiled.textures_mut().try_for_each(|texture| write_part(&texture.data, file))
}

fn write_part(bytes: &[u8], file: &mut impl Write) -> io::Result<()> {
    file.write_all(&(bytes.len() as u64).to_le_bytes())?;
    file.write_all(bytes)?;
    file.write_all(&crc32fast::hash(bytes).to_le_bytes())
}

/// `None` if the file is absent or damaged.
pub fn read<T: Compiled>(path: &Path) -> Option<T> {
    let mut file = File::open(path).ok()?;
    let size = file.metadata().ok()?.len();
    let mut compiled: T = postcard::from_bytes(&read_part(&mut file, size)?).ok()?;
    for texture in compiled.textures_mut() {
        texture.data = read_part(&mut file, size)?;
    }
    Some(compiled)
}

fn read_part(file: &mut File, file_size: u64) -> Option<Vec<u8>> {
    let (mut length, mut checksum) = ([0; 8], [0; 4]);
    file.read_exact(&mut length).ok()?;
    // No part is empty, and a run of zeros would pass for one that is.
    let length = Some(u64::from_le_bytes(length)).filter(|length| (1..file_size).contains(length))?;
    let mut bytes = vec![0; length as usize];
    file.read_exact(&mut bytes).ok()?;
    file.read_exact(&mut checksum).ok()?;
    (crc32fast::hash(&bytes) == u32::from_le_bytes(checksum)).then_some(bytes)
}

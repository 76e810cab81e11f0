#![no_main]

use odori_scene::cancel::Cancel;
use odori_scene::source::{Archive, Blob};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(archive) = Archive::open(Blob::of_bytes(bytes.into()), "secret") else { return };
    for (_, entry) in archive.below("").filter(|(_, entry)| entry.size <= 1 << 20).take(8) {
        assert!(entry.name.split('/').all(|part| part != ".."));
        assert_eq!(archive.entry(&entry.name).map(|found| &found.name), Some(&entry.name));
        if let Some((folder, _)) = entry.name.rsplit_once('/') {
            assert!(archive.below(folder).any(|(_, found)| found.name == entry.name));
        }
        if let Ok(content) = archive.read(entry, &Cancel::default()) {
            assert_eq!(content.len() as u64, entry.size);
        }
    }
});

#![no_main]

use std::path::Path;

use odori_scene::source::{Address, Place, Written, without_secrets};

fn check(address: &Address) {
    let has_no_way_up = |path: &str| path.split('/').all(|part| part != "..");
    assert!(address.entry.as_deref().is_none_or(has_no_way_up));
    assert!(!address.file_name().contains('/'));
    match &address.place {
        Place::Disk(path) => assert!(has_no_way_up(&path.to_string_lossy())),
        Place::Web(url) => assert!(matches!(url.scheme(), "http" | "https")),
        Place::Project(_) => {}
    }
}

// The first line is a layer's path, and the rest is a path written in that layer.
libfuzzer_sys::fuzz_target!(|text: &str| {
    let (layer, asset) = text.split_once('\n').unwrap_or((text, ""));
    assert!(without_secrets(layer).len() <= layer.len() + "…".len());
    let Ok(Written::Absolute(layers)) = Written::parse(layer, Path::new("/user")) else { return };
    for layer in layers {
        check(&layer);
        let Ok(Written::Relative(asset)) = Written::parse(asset, Path::new("/user")) else { continue };
        for address in layer.folder().join(&asset) {
            check(&address);
            if let (Place::Web(from), Place::Web(to)) = (&layer.place, &address.place) {
                assert_eq!(from.origin(), to.origin());
            }
        }
    }
});

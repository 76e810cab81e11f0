#![no_main]

use std::path::Path;

use odori_scene::source::{Address, Location, ParsedPath, without_secrets};

fn check(address: &Address) {
    let has_no_way_up = |path: &str| path.split('/').all(|part| part != "..");
    assert!(address.entry.as_deref().is_none_or(has_no_way_up));
    assert!(!address.file_name().contains('/'));
    match &address.location {
        Location::Disk(path) => assert!(has_no_way_up(&path.to_string_lossy())),
        Location::Web(url) => assert!(matches!(url.scheme(), "http" | "https")),
        Location::Project(_) => {}
    }
}

// The first line is a layer's path, and the rest is a path written in that layer.
libfuzzer_sys::fuzz_target!(|text: &str| {
    let (layer, asset) = text.split_once('\n').unwrap_or((text, ""));
    assert!(without_secrets(layer).len() <= layer.len() + "…".len());
    let Ok(ParsedPath::Absolute(layers)) = ParsedPath::parse(layer, Path::new("/user")) else { return };
    for layer in layers {
        check(&layer);
        let Ok(ParsedPath::Relative(asset)) = ParsedPath::parse(asset, Path::new("/user")) else { continue };
        for address in layer.folder().join(&asset) {
            check(&address);
            if let (Location::Web(from), Location::Web(to)) = (&layer.location, &address.location) {
                assert_eq!(from.origin(), to.origin());
            }
        }
    }
});

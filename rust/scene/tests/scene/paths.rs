use std::path::Path;

use odori_scene::source::{Address, Location, ParsedPath, without_secrets};
use proptest::prelude::*;

use crate::support::seeded;

fn parse(text: &str) -> Result<ParsedPath, String> {
    ParsedPath::parse(text, Path::new("/user"))
}

/// Each meaning as `place|entry`.
fn candidates(text: &str) -> Vec<String> {
    let Ok(ParsedPath::Absolute(candidates)) = parse(text) else { panic!("{text} is not absolute") };
    candidates.iter().map(|address| address.identity().replace('\n', "|")).collect()
}

#[test]
fn each_form_is_told_apart() {
    assert_eq!(parse(" Miku V2  AS Resource"), Ok(ParsedPath::Resource("Miku V2".into())));
    assert_eq!(parse(r"..\a.zip\b.vmd"), Ok(ParsedPath::Relative("../a.zip/b.vmd".into())));
    assert!(parse("ftp://h/a").unwrap_err().contains("ftp://"));
    for (text, meant) in [
        (r"/a/./b/../c.ZIP\d/../../e.vmd", "/a/c.ZIP|e.vmd"),
        ("user://x/y.vrm", "/user/x/y.vrm|"),
        ("RES://x.zip/y.vrm", "res://x.zip|y.vrm"),
        ("HTTPS://h.zip/a.vrm", "https://h.zip/a.vrm|"),
        ("https://h/a.zip/d/m%20n.vmd", "https://h/a.zip|d/m n.vmd"),
        (r"https://h/a.zip?k=1\&dl=1/d/m.vmd", "https://h/a.zip?k=1&dl=1|d/m.vmd"),
        ("https://h/a.zip?who=a/b&sig=c/R&B/m.vmd", "https://h/a.zip?who=a/b&sig=c|R&B/m.vmd"),
        ("https://h/a.zip?who=a/b&sig=c", "https://h/a.zip?who=a/b&sig=c|"),
        ("https://h/a.vrm?signature=ab/cd", "https://h/a.vrm?signature=ab/cd|"),
        (
            "https://www.dropbox.com/scl/fi/x/a.zip?rlkey=k&dl=0/m.vmd",
            "https://www.dropbox.com/scl/fi/x/a.zip?rlkey=k&dl=1|m.vmd",
        ),
        (
            "https://drive.google.com/file/d/ID/view?usp=sharing",
            "https://drive.usercontent.google.com/download?id=ID&export=download&confirm=t|",
        ),
        (
            "https://drive.google.com/open?id=ID&resourcekey=K",
            "https://drive.usercontent.google.com/download?id=ID&export=download&confirm=t&resourcekey=K|",
        ),
        ("https://github.com/o/r/blob/main/d/a.vrm#top", "https://github.com/o/r/raw/main/d/a.vrm|"),
    ] {
        assert_eq!(candidates(text), [meant]);
    }
    assert_eq!(
        candidates("https://h/get?id=1/d/m.vmd")[..2],
        ["https://h/get?id=1|d/m.vmd", "https://h/get/d/m.vmd?id=1|"]
    );
}

#[test]
fn secrets_are_left_out_of_what_is_shown() {
    assert_eq!(without_secrets("https://me:pass@h/a.zip?key=SECRET/d/m.vmd"), "https://h/a.zip?…/m.vmd");
    assert_eq!(without_secrets("https://h/a@b?sig=SEC/RET"), "https://h/a@b?…");
    for text in ["https://h/a.zip?sig=a/SECRET", "https://h/a.zip?sig=a/SECRET/m.vmd", "https://h/a?k=/&s=SECRET/m.vmd"]
    {
        let Ok(ParsedPath::Absolute(candidates)) = parse(text) else { panic!("{text} is not absolute") };
        assert!(candidates.iter().all(|address| !address.to_string().contains("SECRET")), "{text}");
    }
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn no_path_shows_its_query_or_climbs_out_of_a_zip(start in "(https://h/|res://|/|user://|)", path in "([a./\\\\:%あ]|\\.\\./|\\.zip/){0,9}", has_query: bool) {
        let text = format!("{start}{path}{}", if has_query && start.starts_with("https") { "?key=SECRET" } else { "" });
        let addresses = match parse(&text) {
            Ok(ParsedPath::Absolute(candidates)) => candidates,
            Ok(ParsedPath::Relative(path)) => Address { location: Location::Disk("/a.zip".into()), entry: Some("d".into()) }.join(&path),
            _ => Vec::new(),
        };
        for address in addresses {
            prop_assert!(!address.to_string().contains("SECRET"));
            prop_assert!(address.entry.unwrap_or_default().split('/').all(|part| part != ".."));
            prop_assert!(!matches!(address.location, Location::Disk(path) if path.iter().any(|part| part == "..")), "{}", text);
        }
    }
}

#[cfg(windows)]
#[test]
fn drives_and_shares_are_absolute() {
    assert_eq!(candidates(r"C:\a\..\b.zip\c.vmd"), ["C:/b.zip|c.vmd"]);
    assert_eq!(candidates("file:///C:/a%20b/c.vmd"), ["C:/a b/c.vmd|"]);
    assert_eq!(candidates(r"\\server\share\c.vmd"), ["//server/share/c.vmd|"]);
}

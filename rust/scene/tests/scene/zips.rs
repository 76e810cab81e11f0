use encoding_rs::{EUC_KR, Encoding, GBK, SHIFT_JIS};
use odori_scene::source::{Archive, Blob, Kind, Trust};

use crate::support::server::{Server, response};
use crate::support::{World, all, assert_fails, patched, scene_naming, zip, zip_of_bytes};

/// A zip whose names are in a code page. Each file holds its own name.
fn zip_in(encoding: &'static Encoding, names: &[&str]) -> Vec<u8> {
    let raw: Vec<_> = names.iter().map(|name| encoding.encode(name).0).collect();
    let marks: Vec<_> = raw.iter().zip(["#", "$", "%"]).map(|(raw, mark)| mark.repeat(raw.len())).collect();
    let files: Vec<_> = marks.iter().map(String::as_str).zip(names.iter().copied()).collect();
    marks.iter().zip(&raw).fold(zip(&files), |bytes, (mark, raw)| patched(bytes, mark.as_bytes(), raw))
}

#[test]
fn names_are_read_in_their_own_encoding() {
    for (encoding, names) in [
        (SHIFT_JIS, ["初音ミク/モデル.pmx", "初音ミク/顔.png", "りどみ.txt"]),
        (GBK, ["极乐净土/动作数据.vmd", "极乐净土/镜头.vmd", "使用规则.txt"]),
        (EUC_KR, ["댄스 모션/카메라.vmd", "댄스 모션/표정.vmd", "읽어주세요.txt"]),
    ] {
        let archive = Archive::open(Blob::of_bytes(zip_in(encoding, &names).into()), "").unwrap();
        assert_eq!(archive.below("").map(|entry| entry.0).collect::<Vec<_>>(), names);
    }
}

#[test]
fn a_name_too_short_to_tell_by_is_still_found() {
    let world = World::new();
    for (encoding, name) in
        [(SHIFT_JIS, "ﾐｸ.vrm"), (SHIFT_JIS, "髪.vrm"), (GBK, "脸.vrm"), (GBK, "体.vrm"), (EUC_KR, "몸.vrm")]
    {
        world.write("stranger/a.zip", zip_in(encoding, &[name]));
        assert_eq!(world.model_at(&format!("a.zip/{name}")).unwrap(), name);
    }
}

#[test]
fn lzma_is_inflated() {
    let world = World::new();
    world.write("stranger/a.zip", include_bytes!("../data/lzma.zip"));
    assert_eq!(world.model_at("a.zip").unwrap(), "packed with LZMA ".repeat(20));
}

fn nested(depth: usize, innermost: Vec<u8>) -> Vec<u8> {
    (1..depth).fold(innermost, |inner, _| zip_of_bytes(&[("in.zip", inner)]))
}

#[test]
fn a_zip_in_a_zip_opens_as_a_path_and_as_a_scene() {
    let world = World::new();
    let inner = zip(&[("d/s.json", &scene_naming("m.vrm")), ("d/m.vrm", "include ../t.png"), ("t.png", "deep")]);
    let path = world.write("stranger/a.zip", nested(3, inner));
    assert_eq!(world.model_at("a.zip/in.zip/IN.zip/d/m.vrm").unwrap(), "deep");
    assert_eq!(world.model_at("a.zip/in.zip/in.zip").unwrap(), "deep");
    assert_eq!(world.model(&[&path]).unwrap(), "deep");
}

#[test]
fn zips_in_zips_are_refused_past_the_limits() {
    let mut world = World::new();
    let path = world.write("stranger/a.zip", nested(40, zip(&[("m.vrm", "")])));
    assert_fails(world.model(&[&path]), "only 3 deep");

    world.settings.limits.inflated_bytes = 1 << 20;
    let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    let inner = crate::support::zip_with(stored, &[("m.vrm", "x".repeat(600_000))]);
    let path = world.write("b.zip", zip_of_bytes(&[("1.zip", inner.clone()), ("2.zip", inner)]));
    let problems = all(&world.load(&[&path]).problems);
    assert!(problems.contains("2.zip: with the other zips within zips, it is larger than 1 MB"), "{problems}");
}

#[test]
fn the_path_of_an_entry_leads_back_to_it_whatever_the_zip_is_called() {
    let world = World::new();
    let bytes = zip_of_bytes(&[("in.zip", zip(&[("50% R&B/a#1?.vrm", "found")]))]);
    let file = world.write("download", &bytes);
    let server = Server::new(move |path, _| match path {
        "/get" | "/get?id=1" | "/a.zip" | "/a.zip?key=1" => response("200 OK", &bytes),
        _ => response("404 Not Found", ""),
    });
    for pack in ["/get", "/get?id=1", "/a.zip", "/a.zip?key=1"].map(|path| server.url(path)).into_iter().chain([file]) {
        let listed = odori_scene::pack::Pack::list(&mut world.finder(Default::default()), &pack).unwrap();
        let (finder, path) = (world.finder(Default::default()), listed.items[0].address.to_path());
        let asset = finder.find(&path, Kind::Model, Trust::Application).unwrap();
        assert_eq!(finder.read(&asset, Kind::Model).unwrap(), b"found", "{path}");
    }
}

#[test]
fn text_is_read_in_its_own_encoding() {
    let names = ["ﾒｲﾝﾓｰｼｮﾝ", "ﾃﾞﾌｫﾙﾄ", "ﾓｰｼｮﾝﾃﾞｰﾀ配布", "髪"].map(|name| (SHIFT_JIS, name));
    for (encoding, text) in
        names.into_iter().chain([(GBK, "禁止二次配布，请标注作者"), (EUC_KR, "재배포를 금지합니다")])
    {
        assert_eq!(odori_motion::text::decode(&encoding.encode(text).0), text);
    }
}

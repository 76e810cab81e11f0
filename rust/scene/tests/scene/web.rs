use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use odori_scene::cancel::Cancel;
use odori_scene::web::Web;

use crate::support::server::{Server, response};
use crate::support::{World, all, assert_fails, scene_naming, zip};

#[test]
fn a_zip_is_fetched_once_whatever_its_name() {
    let world = World::new();
    let entries = "a: {ModelFilePath: 'a.vrm'}, b: {ModelFilePath: 'b.vrm'}, c: {ModelFilePath: './a.vrm'}";
    let pack = zip(&[("s.json", &format!("{{BackGrounds: {{{entries}}}}}")), ("a.vrm", "A"), ("b.vrm", "B")]);
    let server = Server::new(move |path, _| {
        if path == "/go" { response("301 Moved\r\nLocation: get?id=1", "") } else { response("200 OK", &pack) }
    });
    assert_eq!(all(&world.load(&[&server.url("/go")]).problems), "");
    assert_eq!((server.requests(), world.cache.stats().loads), (vec!["/go".to_owned(), "/get?id=1".to_owned()], 2));
    assert_eq!(world.model_at(&server.url("/get?id=1/b.vrm")).unwrap(), "B");
}

#[test]
fn a_layers_query_is_kept_for_its_files_and_a_404_falls_back() {
    let world = World::new();
    let server = Server::new(|path, _| match path {
        "/d/s.json?key=1" => response("200 OK", scene_naming("../ミク m.vrm")),
        "/%E3%83%9F%E3%82%AF%20m.vrm?key=1" => response("200 OK", "keyed"),
        "/e/f/over.json" => response("200 OK", "{}"),
        _ => response("404 Not Found", ""),
    });
    assert_eq!(world.model(&[&server.url("/d/s.json?key=1"), &server.url("/e/f/over.json")]).unwrap(), "keyed");
}

#[test]
fn a_copy_is_revalidated_and_stands_in_when_offline() {
    for (validator, condition) in [("ETag", "if-none-match"), ("Last-Modified", "if-modified-since")] {
        let (mut world, version, sent) = (World::new(), Arc::new(Mutex::new("v1")), Arc::new(AtomicUsize::new(0)));
        let (current, count) = (version.clone(), sent.clone());
        let server = Server::new(move |_, request| {
            let current = *current.lock().unwrap();
            if request.contains(&format!("{condition}: {current}")) {
                return response("304 Not Modified", "");
            }
            count.fetch_add(1, Ordering::SeqCst);
            response(&format!("200 OK\r\n{validator}: {current}"), current)
        });
        let url = server.url("/m.vrm?key=SECRET");
        for (now, bodies) in [("v1", 1), ("v1", 1), ("v2", 2)] {
            (*version.lock().unwrap(), world.web) = (now, Arc::default());
            assert_eq!((world.model_at(&url).unwrap().as_str(), sent.load(Ordering::SeqCst)), (now, bodies));
        }
        drop(server);
        assert_eq!(world.model_at(&url).unwrap(), "v2");
        let warnings = all(&world.load(&[&world.path("stranger/scene.json")]).problems);
        assert!(warnings.contains("earlier download") && !warnings.contains("SECRET"), "{warnings}");
        assert!(world.downloads().iter().all(|file| !std::fs::read_to_string(file).unwrap().contains("SECRET")));
        Web::clear_cache(&world.settings.web);
        assert_fails(world.model_at(&url), "cannot be reached");
    }
}

#[test]
fn each_failure_is_named_is_retried_within_bounds_and_leaves_nothing() {
    let mut world = World::new();
    world.settings.web.timeout = Duration::from_secs(1);
    world.settings.limits.download_bytes = 1 << 20;
    let server = Server::new(|path, _| match path.split('?').next().unwrap() {
        "/404" => response("404 Not Found", ""),
        "/500" => response("500 Oops", ""),
        "/cut" => response("200 OK", [0; 9000])[..5000].into(),
        "/loop" => response("302 Found\r\nLocation: /loop?key=SECRET", ""),
        "/page" => response("200 OK", "\n<!DOCTYPE html><title>Sign in</title>"),
        "/big" => response("200 OK", vec![0; 2 << 20]),
        "/endless" => [&b"HTTP/1.1 200 OK\r\n\r\n"[..], &vec![0; 2 << 20]].concat(),
        _ => Vec::new(),
    });
    for (path, words, requests) in [
        ("/404", "404 Not Found", 1),
        ("/500", "500", 3),
        ("/cut", "connection was cut", 3),
        ("/loop", "loop", 11),
        ("/page", "sign-in", 1),
        ("/big", "odori/limits/download_size_mb", 1),
        ("/endless", "odori/limits/download_size_mb", 1),
        ("/stall", "timed out", 1),
    ] {
        let before = server.requests().len();
        let cause = world.model_at(&server.url(&format!("{path}?key=SECRET"))).unwrap_err();
        assert!(cause.contains(words) && cause.contains(path) && !cause.contains("SECRET"), "{cause}");
        assert_eq!((server.requests().len() - before, world.downloads()), (requests, Vec::new()), "{path}");
    }
}

#[test]
fn a_passing_fault_is_got_over() {
    let tries = AtomicUsize::new(0);
    let server = Server::new(move |_, _| {
        response(if tries.fetch_add(1, Ordering::SeqCst) < 2 { "503 Busy" } else { "200 OK" }, "third")
    });
    assert_eq!(World::new().model_at(&server.url("/m.vrm")).unwrap(), "third");
}

#[test]
fn cancelling_ends_a_stalled_download() {
    let (world, cancel) = (World::new(), Cancel::default());
    let on_request = cancel.clone();
    let server = Server::new(move |_, _| {
        on_request.cancel();
        Vec::new()
    });
    assert_fails(world.fetch(&server.url("/m.vrm"), cancel), "cancelled");
}

#[test]
fn the_disk_cache_keeps_the_newest_within_its_cap() {
    let mut world = World::new();
    world.settings.web.cache_bytes = 250;
    let server = Server::new(|path, _| response("200 OK", "x".repeat(path[1..].parse().unwrap())));
    for size in [100, 101, 102, 999] {
        assert_eq!(world.model_at(&server.url(&format!("/{size}"))).unwrap().len(), size);
    }
    let bodies = world.downloads().into_iter().filter(|file| file.extension().unwrap() == "body");
    let mut sizes: Vec<_> = bodies.map(|file| file.metadata().unwrap().len()).collect();
    sizes.sort_unstable();
    assert_eq!((sizes, world.downloads().len()), (vec![101, 102], 4));
}

/// Answers a request with a validator by 304, and any other with the next of the responses.
fn revalidating(responses: Vec<Vec<u8>>) -> Server {
    let count = AtomicUsize::new(0);
    Server::new(move |_, request| match request.contains("if-none-match") {
        true => response("304 Not Modified", ""),
        false => responses[count.fetch_add(1, Ordering::SeqCst).min(responses.len() - 1)].clone(),
    })
}

#[test]
fn what_may_be_incomplete_or_failed_to_load_is_fetched_again() {
    let tagged = |body| response("200 OK\r\nETag: a", body);
    for first in [b"HTTP/1.1 200 OK\r\nETag: a\r\n\r\nwho".to_vec(), tagged("panic"), tagged("include gone")] {
        let (world, server) = (World::new(), revalidating(vec![first, tagged("whole")]));
        let url = server.url("/m.vrm");
        _ = world.model_at(&url);
        assert_eq!(world.model_at(&url).unwrap(), "whole");
    }
}

#[test]
fn a_servers_excuse_in_place_of_a_pack_is_fetched_again() {
    let tagged = |body: &[u8]| response("200 OK\r\nETag: a", body);
    for excuse in ["Quota exceeded", r#"{"error": "quota"}"#] {
        let server = revalidating(vec![tagged(excuse.as_bytes()), tagged(&zip(&[("m.vrm", "whole")]))]);
        let (world, url) = (World::new(), server.url("/get"));
        world.load(&[&url]);
        assert_eq!(world.model(&[&url]).unwrap(), "whole");
    }
}

#[test]
fn a_validator_goes_only_to_the_address_that_gave_it() {
    let (world, visits) = (World::new(), AtomicUsize::new(0));
    let server = Server::new(move |path, request| match path {
        "/latest" => response(&format!("302 Found\r\nLocation: /v{}", visits.fetch_add(1, Ordering::SeqCst)), ""),
        _ if request.contains("if-modified-since") => response("304 Not Modified", ""),
        _ => response("200 OK\r\nLast-Modified: then", path),
    });
    assert_eq!([0, 1].map(|_| world.model_at(&server.url("/latest")).unwrap()), ["/v0", "/v1"]);
}

#[test]
fn a_cookie_lasts_through_its_chain_of_redirects_and_no_longer() {
    let server = Server::new(|path, request| match (path, request.contains("cookie: pass=1")) {
        ("/share", false) => response("302 Found\r\nSet-Cookie: pass=1\r\nLocation: /file", ""),
        ("/file", true) => response("200 OK", "let in"),
        _ => response("403 Forbidden", ""),
    });
    let world = World::new();
    assert_eq!(world.model_at(&server.url("/share")).unwrap(), "let in");
    assert_fails(world.model_at(&server.url("/file")), "403");
}

#[test]
fn gzip_is_decoded_within_the_limit() {
    let gzip = |bytes: &[u8]| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    };
    let server = Server::new(move |path, _| {
        let body = if path == "/bomb" { gzip(&vec![0; 2 << 20]) } else { gzip(b"unpacked") };
        response("200 OK\r\nContent-Encoding: gzip", &body[..body.len() - if path == "/cut" { 4 } else { 0 }])
    });
    let mut world = World::new();
    world.settings.limits.download_bytes = 1 << 20;
    assert_eq!(world.model_at(&server.url("/m.vrm")).unwrap(), "unpacked");
    assert_fails(world.model_at(&server.url("/cut")), "cut");
    assert_fails(world.model_at(&server.url("/bomb")), "download_size_mb");
}

#[test]
fn no_store_leaves_nothing_on_disk() {
    let (world, server) =
        (World::new(), Server::new(|_, _| response("200 OK\r\nCache-Control: private, No-Store", "m")));
    assert_eq!((world.model_at(&server.url("/m.vrm")).unwrap().as_str(), world.downloads()), ("m", Vec::new()));
}

#[test]
fn half_files_count_while_they_grow_and_go_once_abandoned() {
    let mut world = World::new();
    world.settings.web.cache_bytes = 250;
    let part = world.write(&format!("downloads/{}x.part", "0".repeat(64)), [0; 100]);
    let writer = std::fs::File::open(&part).unwrap();
    writer.lock().unwrap();
    let server = Server::new(|_, _| response("200 OK", [b'x'; 100]));
    for path in ["/a", "/b"] {
        world.model_at(&server.url(path)).unwrap();
    }
    assert_eq!(world.downloads().len(), 3, "the half file, and one body with its facts");
    drop(writer);
    Web::clear_cache(&world.settings.web);
    assert!(world.downloads().is_empty());
}

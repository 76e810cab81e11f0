use crate::support::server::{Server, response};
use crate::support::{World, assert_fails, scene_naming, zip};

fn world_with_secret() -> (World, String) {
    let world = World::new();
    world.write("user/secret.vrm", "secret");
    world.write("stranger2/secret.zip", zip(&[("m.vrm", "secret")]));
    let secret = world.write("secret.vrm", "secret");
    (world, secret)
}

#[test]
fn a_scene_file_reaches_only_its_folders() {
    let (world, secret) = world_with_secret();
    let paths = [
        "../secret.vrm",
        r"a\..\..\secret.vrm",
        &secret,
        &format!("file://{secret}"),
        "user://secret.vrm",
        "res://../secret.vrm",
        "../stranger2/secret.zip/m.vrm",
        "../absent.vrm",
    ];
    for path in paths {
        assert_fails(world.model_at(path), "set parent_path");
    }
    assert_eq!(world.model_at(&world.write("parent/m.vrm", "allowed")).unwrap(), "allowed");
    assert_eq!(world.fetch(&secret, Default::default()).unwrap(), b"secret");
}

#[test]
#[cfg(unix)]
fn links_do_not_lead_out() {
    let (world, secret) = world_with_secret();
    let inside = world.write("stranger/real.vrm", "inside");
    for (target, link) in [
        (&secret, "stranger/m.vrm"),
        (&world.path("user"), "stranger/d"),
        (&secret, "project/m.vrm"),
        (&inside, "stranger/ok.vrm"),
    ] {
        std::os::unix::fs::symlink(target, world.path(link)).unwrap();
    }
    for path in ["m.vrm", "d/secret.vrm", "d", "res://m.vrm"] {
        assert_fails(world.model_at(path), "through a link");
    }
    assert_eq!(world.model_at("ok.vrm").unwrap(), "inside");
}

#[test]
fn a_zip_reaches_nothing_beside_it() {
    let (world, _) = world_with_secret();
    assert_fails(
        world.model(&[&world.write("a.zip", zip(&[("s.json", &scene_naming("../secret.vrm"))]))]),
        "no such entry",
    );
}

#[test]
fn a_models_own_references_are_confined_whoever_chose_it() {
    let (world, secret) = world_with_secret();
    world.write("stranger/data.bin", "beside");
    for (reference, allowed) in [("data.bin", true), ("../secret.vrm", false), (&secret, false)] {
        world.cache.clear();
        world.write("stranger/m.glb", format!("include {reference}"));
        assert_eq!(world.model_at("m.glb").ok().as_deref(), allowed.then_some("beside"));
        let finder = world.finder(Default::default());
        let chosen = finder.find(
            &world.path("stranger/m.glb"),
            odori_scene::source::Kind::Model,
            odori_scene::source::Trust::Application,
        );
        assert_eq!(finder.read_beside(&chosen.unwrap(), reference).is_ok(), allowed);
    }
}

#[test]
fn a_web_layer_reaches_no_local_file_but_the_projects() {
    let (world, secret) = world_with_secret();
    let in_parent = world.write("parent/m.vrm", "local");
    world.write("project/m.vrm", "project");
    let server = Server::new(move |path, _| match path {
        "/relative.json" => response("200 OK", scene_naming("m.vrm")),
        "/absolute.json" => response("200 OK", scene_naming(&in_parent)),
        "/project.json" => response("200 OK", scene_naming("res://m.vrm")),
        "/nested.glb" => response("200 OK", format!("include {in_parent}")),
        "/away.vrm" => response(&format!("302 Found\r\nLocation: file://{secret}"), ""),
        _ => response("404 Not Found", ""),
    });
    let local = world.write("parent/s.json", "{}");
    assert_fails(world.model(&[&server.url("/relative.json"), &local]), "may not open local files");
    assert_fails(world.model(&[&server.url("/absolute.json")]), "may not open local files");
    assert_fails(world.model_at(&server.url("/nested.glb")), "may not open local files");
    assert_fails(world.model_at(&server.url("/away.vrm")), "file: is not a web address");
    assert_eq!(world.model(&[&server.url("/project.json")]).unwrap(), "project");
    world.write("parent/s.json", scene_naming("m.vrm"));
    assert_eq!(world.model(&[&server.url("/project.json"), &local]).unwrap(), "local");
}

#[test]
fn the_web_can_be_turned_off_or_limited_to_hosts() {
    let mut world = World::new();
    let other = Server::new(|_, _| response("200 OK", "elsewhere"));
    let by_name = other.url("/m.vrm").replace("127.0.0.1", "localhost");
    let location = format!("302 Found\r\nLocation: {by_name}");
    let server = Server::new(move |_, _| response(&location, ""));
    world.settings.web.allowed_hosts = vec!["127.0.0.1".into(), "*.host".into()];
    assert_fails(world.model_at(&by_name), "odori/web/allowed_hosts");
    assert_fails(world.model_at(&server.url("/m.vrm")), "localhost is not listed in odori/web/allowed_hosts");
    assert_eq!(other.requests(), [""; 0]);
    assert_eq!(world.model_at(&other.url("/m.vrm")).unwrap(), "elsewhere");
    world.settings.web.enabled = false;
    assert_fails(world.model_at(&other.url("/m.vrm")), "odori/web/enabled");
}

//! Time and peak memory at ten times the usual size, against the usual size. Linear growth is a ratio near 10.

#[path = "scaling/peak.rs"]
mod peak;
#[path = "../tests/scene/support/mod.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod support;

use std::hint::black_box;
use std::time::Instant;

use odori_sample::vmd::{BoneKey, Vmd};
use odori_scene::cancel::Cancel;
use odori_scene::format::{Layer, Merger};
use odori_scene::limits::Limits;
use odori_scene::source::{Kind, Trust};
use odori_scene::web::Web;
use support::server::{Server, response};
use support::{World, zip};

const ROUNDS: usize = 7;

/// The rounds take turns, so that noise hits both sizes alike, and the quickest of each counts.
fn compare<W: FnMut()>(what: &str, usual: usize, prepare: impl Fn(usize) -> W) {
    let mut works = [usual, 10 * usual].map(prepare);
    let (mut seconds, mut bytes) = ([f64::MAX; 2], [0.0; 2]);
    for _ in 0..ROUNDS {
        for (side, work) in works.iter_mut().enumerate() {
            let start = Instant::now();
            bytes[side] = peak::during(work) as f64;
            seconds[side] = seconds[side].min(start.elapsed().as_secs_f64());
        }
    }
    println!(
        "10x {usual} {what}: {:.1}x the time ({:.2} ms against {:.2}), {:.1}x the peak memory ({:.2} MB against {:.2})",
        seconds[1] / seconds[0],
        1e3 * seconds[1],
        1e3 * seconds[0],
        bytes[1] / bytes[0],
        bytes[1] / 1e6,
        bytes[0] / 1e6,
    );
}

fn json_entries(count: usize) -> impl FnMut() {
    let entry = |n| format!("d{n}: {{Model: {{ModelFilePath: 'm{n}.vrm', Position: [{n}, 0, 1]}}}},\n");
    let entries: String = (0..count).map(entry).collect();
    let base = "'_*': {Animation: {AnimationFilePath: 'a.vmd'}}";
    let text = format!("{{Motions: {{{base}, {entries} 'd*#': {{Model: {{Scale: 2}}}}}}}}");
    move || {
        let limits = Limits::default();
        let mut merger = Merger::new(&limits);
        merger.apply(&Layer::read(text.as_bytes(), "s.json", 0, limits.json_depth).unwrap().0);
        assert_eq!(merger.finish().0.dancers.len(), count);
    }
}

/// Each entry is read, and as many are sought in vain, as happens under a later layer's zip.
fn zip_entries(count: usize) -> impl FnMut() {
    let world = World::new();
    let names: Vec<_> = (0..count).map(|n| format!("models/{n}.vrm")).collect();
    let path = world.write("a.zip", zip(&names.iter().map(|name| (&**name, "model")).collect::<Vec<_>>()));
    move || {
        let finder = world.finder(Cancel::default());
        for name in &names {
            let find = |folder| finder.find(&format!("{path}/{folder}{name}"), Kind::Model, Trust::Application);
            assert_eq!(finder.read(&find("").unwrap(), Kind::Model).unwrap(), b"model");
            assert!(find("absent/").is_err());
        }
    }
}

fn zip_bytes(megabytes: usize) -> impl FnMut() {
    let world = World::new();
    // Digits with no pattern deflate to about half, as a mesh does.
    let words =
        (0..megabytes as u64 * (1 << 16)).map(|n| format!("{:016x}", (n * n).wrapping_mul(0x9E37_79B9_7F4A_7C15)));
    let path = world.write("a.zip", zip(&[("m.vrm", &words.collect::<String>())]));
    move || assert_eq!(world.fetch(&path, Cancel::default()).unwrap().len(), megabytes << 20)
}

/// As far as the disk cache.
fn download(megabytes: usize) -> impl FnMut() {
    let (world, answer) = (World::new(), response("200 OK", vec![7; megabytes << 20]));
    let server = Server::new(move |_, _| answer.clone());
    move || {
        world.finder(Cancel::default()).find(&server.url("/m.vrm"), Kind::Model, Trust::Application).unwrap();
        Web::clear_cache(&world.settings.web);
    }
}

fn vmd_keys(count: usize) -> impl FnMut() {
    let names = ["センター", "上半身", "首", "頭", "左腕", "右腕", "左ひじ", "右ひじ", "左足ＩＫ", "右足ＩＫ"];
    // Out of order, as MMD saves them.
    let key = |n: usize| BoneKey {
        offset: [n as f32 / 1e4, 0.0, 0.0],
        ..BoneKey::new(names[n % names.len()], (n * 7919 % count) as u32)
    };
    let bytes = Vmd { bones: (0..count).map(key).collect(), ..Vmd::default() }.to_bytes();
    move || drop(black_box(odori_motion::formats::vmd::read(&bytes, "a.vmd").unwrap()))
}

fn main() {
    compare("JSON entries", 100, json_entries);
    compare("zip entries", 200, zip_entries);
    compare("MB in a zip", 15, zip_bytes);
    compare("MB downloaded", 15, download);
    compare("VMD keys", 30_000, vmd_keys);
}

pub mod model;
pub mod server;

use std::io::{Cursor, Write};
use std::path::PathBuf;
use std::sync::Arc;

use odori_motion::problem::Problem;
use odori_scene::cache::{Cache, Cached};
use odori_scene::cancel::Cancel;
use odori_scene::layers::LayerSource;
use odori_scene::load::{Builder, Loader};
use odori_scene::loaded::{Built, LoadedScene};
use odori_scene::source::{Asset, Finder, Host, Kind, Registered, Settings, Trust};
use odori_scene::web::Web;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;
use zip::write::SimpleFileOptions;

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// A temporary folder that holds `project` (which is `res://`), `user`, `parent` and whatever a test writes.
pub struct World {
    folder: tempfile::TempDir,
    pub settings: Settings,
    pub cache: Arc<Cache<Built<Text>>>,
    pub web: Arc<Web>,
}

/// An asset here is the text of its file.
pub struct Text(pub String);

impl Cached for Text {
    fn bytes(&self) -> u64 {
        self.0.len() as u64
    }

    fn is_in_use(&self) -> bool {
        self.0.starts_with("in use")
    }
}

pub struct Texts;

impl Builder for Texts {
    type Item = Text;

    fn build(&self, finder: &Finder, asset: &Asset, kind: Kind) -> Result<Built<Text>, String> {
        let mut bytes = finder.read(asset, kind)?;
        assert_ne!(bytes, b"panic");
        if let Some(path) = bytes.strip_prefix(b"include ") {
            bytes = finder.read_beside(asset, &String::from_utf8_lossy(path))?;
        }
        Ok(Built::new(Text(String::from_utf8_lossy(&bytes).into()), asset, Vec::new()))
    }

    fn kind_of_resource(&self, _: &Asset) -> Kind {
        Kind::Model
    }
}

struct Folders(PathBuf);

impl Host for Folders {
    fn user_folder(&self) -> PathBuf {
        self.0.join("user")
    }

    fn project_folder(&self) -> Option<PathBuf> {
        Some(self.0.join("project"))
    }

    fn list(&self, folder: &str) -> Option<Vec<String>> {
        let entries = self.project_folder()?.join(folder).read_dir().ok()?;
        Some(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect())
    }

    fn stat(&self, path: &str) -> Option<(u64, u64)> {
        self.read(path).ok().map(|bytes| (bytes.len() as u64, 0))
    }

    fn read(&self, path: &str) -> Result<Vec<u8>, String> {
        std::fs::read(self.0.join("project").join(path)).map_err(|error| error.to_string())
    }

    fn is_resource(&self, _: &str) -> bool {
        false
    }

    fn path_of_uid(&self, uid: &str) -> Option<String> {
        (uid == "uid://known").then(|| "res://by_uid.vmd".into())
    }

    fn registered(&self, name: &str) -> Option<Registered> {
        (name == "miku").then(|| Registered::Bytes(b"registered"[..].into()))
    }
}

impl World {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut settings = Settings { resource_folder: "res://resources".into(), ..Settings::default() };
        settings.web.cache_folder = folder.path().join("downloads");
        std::fs::create_dir(folder.path().join("project")).unwrap();
        Self { folder, settings, cache: Arc::new(Cache::new(u64::MAX)), web: Arc::default() }
    }

    pub fn path(&self, name: &str) -> String {
        self.folder.path().join(name).to_str().unwrap().into()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> String {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        self.path(name)
    }

    pub fn finder(&self, cancel: Cancel) -> Finder {
        Finder::new(
            Arc::new(Folders(self.folder.path().into())),
            self.web.clone(),
            self.settings.clone(),
            &self.path("parent"),
            cancel,
        )
    }

    pub fn load(&self, layers: &[&str]) -> LoadedScene<Text> {
        let layers: Vec<_> = layers.iter().map(|&path| LayerSource::Path(path.into())).collect();
        let (sender, result) = std::sync::mpsc::channel();
        let done = move |scene| _ = sender.send(scene);
        self.loader().scene(self.finder(Cancel::default()), &layers, Default::default(), &Default::default(), done);
        result.recv().unwrap()
    }

    pub fn loader(&self) -> Loader<Texts> {
        Loader { builder: Texts, cache: self.cache.clone() }
    }

    /// What the first dancer's model holds, or else the problems.
    pub fn model(&self, layers: &[&str]) -> Result<String, String> {
        let loaded = self.load(layers);
        let path = loaded.definition.dancers.first().and_then(|dancer| dancer.1.model.path.as_ref());
        path.and_then(|path| loaded.asset(Kind::Model, path))
            .map(|built| built.item.0.clone())
            .ok_or_else(|| all(&loaded.problems))
    }

    /// The same for a scene in `stranger/` that names this path.
    pub fn model_at(&self, path: &str) -> Result<String, String> {
        self.model(&[&self.write("stranger/scene.json", scene_naming(path))])
    }

    pub fn fetch(&self, path: &str, cancel: Cancel) -> Result<Vec<u8>, String> {
        let finder = self.finder(cancel);
        finder.read(
            &finder.find(path, Kind::Model, Trust::Application).map_err(|error| error.cause().to_owned())?,
            Kind::Model,
        )
    }

    pub fn downloads(&self) -> Vec<PathBuf> {
        self.settings.web.cache_folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
    }
}

pub fn all(problems: &[Problem]) -> String {
    problems.iter().map(|problem| format!("{problem}\n")).collect()
}

pub fn scene_naming(model: &str) -> String {
    json!({ "Motions": { "a": { "Model": { "ModelFilePath": model } } } }).to_string()
}

#[track_caller]
pub fn assert_fails<T: std::fmt::Debug>(result: Result<T, String>, words: &str) {
    let cause = result.unwrap_err();
    assert!(cause.contains(words), "no \"{words}\" in: {cause}");
}

pub fn zip_with(options: zip::write::FileOptions<'_, '_, ()>, files: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        zip.start_file(*name, options).unwrap();
        zip.write_all(content.as_ref()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

pub fn zip(files: &[(&str, &str)]) -> Vec<u8> {
    zip_with(SimpleFileOptions::default(), files)
}

pub fn zip_of_bytes(files: &[(&str, Vec<u8>)]) -> Vec<u8> {
    zip_with(SimpleFileOptions::default(), files)
}

/// A WAV whose samples come from a function of seconds and channel. Tag 1 is integers, and 3 floats.
pub fn wav(tag: u16, bits: u16, channels: u16, seconds: u32, sample: impl Fn(f64, u16) -> f64) -> Vec<u8> {
    const RATE: u32 = 8000;
    let mut data = Vec::new();
    for (frame, channel) in (0..seconds * RATE).flat_map(|frame| (0..channels).map(move |channel| (frame, channel))) {
        let value = sample(f64::from(frame) / f64::from(RATE), channel);
        match (tag, bits) {
            (3, 32) => data.extend((value as f32).to_le_bytes()),
            (3, _) => data.extend(value.to_le_bytes()),
            (_, 8) => data.push((value * 128.0 + 128.0) as u8),
            _ => data.extend(&((value * 2f64.powi(31)) as i32).to_le_bytes()[4 - usize::from(bits / 8)..]),
        }
    }
    let block = channels * bits / 8;
    let mask = if channels == 1 { 4 } else { (1u32 << channels) - 1 };
    let [extensible, channels, block_size, bits, extra, tag] =
        [0xFFFE, channels, block, bits, 22, tag].map(u16::to_le_bytes);
    let sizes = [60 + data.len() as u32, 40, RATE, RATE * u32::from(block), mask, data.len() as u32];
    let [size, format_size, rate, speed, mask, data_size] = sizes.map(u32::to_le_bytes);
    let guid = b"\0\0\0\0\x10\0\x80\0\0\xAA\0\x38\x9B\x71";
    let format = [&extensible[..], &channels, &rate, &speed, &block_size, &bits, &extra, &bits, &mask, &tag, guid];
    [&b"RIFF"[..], &size, b"WAVEfmt ", &format_size, &format.concat(), b"data", &data_size, &data].concat()
}

/// Replaces each run of bytes with another of the same length.
pub fn patched(mut bytes: Vec<u8>, from: &[u8], to: &[u8]) -> Vec<u8> {
    while let Some(at) = bytes.windows(from.len()).position(|window| window == from) {
        bytes[at..at + from.len()].copy_from_slice(to);
    }
    bytes
}

pub fn png_of(width: u32, height: u32, color: png::ColorType, texels: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(color);
    if texels.len() == 2 * color.samples() * (width * height) as usize {
        encoder.set_depth(png::BitDepth::Sixteen);
    }
    encoder.write_header().unwrap().write_image_data(texels).unwrap();
    bytes
}

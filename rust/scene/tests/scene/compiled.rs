//! The disk cache of compiled models.

use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};

use odori_sample::avatar::AvatarSpec;
use odori_scene::cancel::Cancel;
use odori_scene::model::mmd::compile;
use odori_scene::model::{Compiler, clear_compiled};
use odori_scene::source::{Kind, Trust};
use odori_scene::texture::{Compression, Pixels};
use zip::write::SimpleFileOptions;

use crate::support::server::{Server, response};
use crate::support::{World, zip_with};

/// A PMX whose textures are BMPs, so that compiling it shows as calls of the engine's decoder.
struct Case {
    world: World,
    pmx: Vec<u8>,
    bmp: Vec<u8>,
    engine_version: &'static str,
    decodes: AtomicUsize,
}

impl Case {
    fn new() -> Self {
        let (mut world, mut avatar) = (World::new(), AvatarSpec::default().to_mmd());
        world.settings.textures.compression = Some(Compression::Etc2);
        (world.settings.compiled_folder, world.settings.compiled_bytes) = (world.path("models").into(), u64::MAX);
        avatar.model.bodies.clear();
        avatar.model.joints.clear();
        let bmp = avatar.textures.into_iter().find(|texture| texture.1.starts_with(b"BM")).unwrap().1;
        Self { world, pmx: avatar.model.to_pmx(), bmp, engine_version: "4.5", decodes: AtomicUsize::new(0) }
    }

    /// The result as bytes, and whether it was compiled anew. The finder first reads the file at `path`, if there is one.
    fn load_after(&self, path: Option<&str>) -> (Vec<u8>, bool) {
        let (finder, before) = (self.world.finder(Cancel::default()), self.decodes.load(Ordering::SeqCst));
        if let Some(path) = path {
            let asset = finder.find(path, Kind::Model, Trust::Application).unwrap();
            finder.read(&asset, Kind::Model).unwrap();
        }
        let decode = |_, _: &[u8]| {
            self.decodes.fetch_add(1, Ordering::SeqCst);
            Pixels::new(300, 300, vec![200; 4 * 300 * 300])
        };
        let compiler = Compiler {
            settings: &finder.settings,
            cancel: &finder.cancel,
            decode: &decode,
            engine_version: self.engine_version,
            may_store: &|| finder.may_store(),
        };
        let model = compile(&self.pmx, &|_| Ok(self.bmp.clone()), compiler).unwrap();
        let texels = model.textures.iter().flat_map(|texture| texture.data.clone());
        (
            postcard::to_allocvec(&model).unwrap().into_iter().chain(texels).collect(),
            self.decodes.load(Ordering::SeqCst) > before,
        )
    }

    fn compiles(&self) -> bool {
        self.load_after(None).1
    }

    fn files(&self) -> Vec<PathBuf> {
        self.world
            .settings
            .compiled_folder
            .read_dir()
            .into_iter()
            .flatten()
            .map(|entry| entry.unwrap().path())
            .collect()
    }
}

#[test]
fn a_later_load_gives_the_same_model_until_its_content_or_a_setting_changes() {
    let mut case = Case::new();
    let (first, is_compiled) = case.load_after(None);
    assert!(is_compiled && case.load_after(None) == (first, false));
    let changes: [fn(&mut Case); 5] = [
        |case| *case.bmp.last_mut().unwrap() ^= 1,
        |case| case.pmx.push(0),
        |case| case.engine_version = "4.6",
        |case| case.world.settings.textures.compression = Some(Compression::Bc),
        |case| case.world.settings.textures.max_size = Some(64),
    ];
    for change in changes {
        change(&mut case);
        assert_eq!([case.compiles(), case.compiles()], [true, false]);
    }
    clear_compiled(&case.world.settings);
    assert_eq!(case.files().len(), 0);
}

#[test]
fn a_damaged_entry_is_compiled_again() {
    let case = Case::new();
    let (first, entry) = (case.load_after(None), case.files().remove(0));
    let whole = fs::read(&entry).unwrap();
    let flipped = |at: usize| [&whole[..at], &[whole[at] ^ 16], &whole[at + 1..]].concat();
    for damaged in
        [Vec::new(), whole[..whole.len() / 2].into(), vec![0; whole.len()], flipped(0), flipped(whole.len() - 99)]
    {
        fs::write(&entry, damaged).unwrap();
        assert!(case.load_after(None) == first && !case.compiles());
    }
}

#[test]
fn the_least_recently_used_entry_goes_and_so_does_what_a_kill_has_left() {
    let mut case = Case::new();
    case.compiles();
    let size = case.files()[0].metadata().unwrap().len();
    case.world.settings.compiled_bytes = size * 5 / 2;
    let (part, stranger) = (
        case.world.write(&format!("models/{}.part", "0".repeat(64)), "half"),
        case.world.write("models/notes.model", ""),
    );
    let mut load = |variant: u8| {
        for file in case.files() {
            let older = file.metadata().unwrap().modified().unwrap().min(SystemTime::now()) - Duration::from_secs(9);
            fs::File::options().write(true).open(file).unwrap().set_modified(older).unwrap();
        }
        *case.bmp.last_mut().unwrap() = variant;
        case.compiles()
    };
    assert_eq!([1, 2, 1, 3, 1, 2].map(&mut load), [true, true, false, true, false, true]);
    assert!(!fs::exists(part).unwrap() && fs::exists(stranger).unwrap() && case.files().len() == 3);

    case.world.settings.compiled_bytes = size / 2;
    *case.bmp.last_mut().unwrap() = 4;
    assert_eq!([case.compiles(), case.compiles()], [true, true]);
}

#[test]
fn loads_that_write_and_clear_one_entry_at_once_all_get_the_model() {
    let case = Case::new();
    let first = case.load_after(None).0;
    std::thread::scope(|scope| {
        for thread in 0..4 {
            let (case, first) = (&case, &first);
            scope.spawn(move || {
                for round in 0..4 {
                    if thread == round {
                        clear_compiled(&case.world.settings);
                    }
                    assert!(case.load_after(None).0 == *first);
                }
            });
        }
    });
    assert!(case.files().len() <= 1);
}

#[test]
fn a_folder_that_cannot_be_made_costs_only_time() {
    let case = Case::new();
    case.world.write("models", "a file");
    assert_eq!([case.compiles(), case.compiles()], [true, true]);
}

#[test]
fn nothing_is_kept_of_a_locked_zip_of_registered_bytes_or_of_a_download_that_forbids_it() {
    let mut case = Case::new();
    case.world.settings.zip_password = "secret".into();
    let (open, locked) = (
        SimpleFileOptions::default(),
        SimpleFileOptions::default().with_aes_encryption(zip::AesMode::Aes256, "secret"),
    );
    let plain = zip_with(open, &[("a.pmx", "model")]);
    let server = Server::new(|_, _| response("200 OK\r\nCache-Control: no-store", "model"));
    for path in [
        case.world.write("locked.zip", zip_with(locked, &[("a.pmx", "model")])) + "/a.pmx",
        case.world.write("outer.zip", zip_with(locked, &[("inner.zip", &plain)])) + "/inner.zip/a.pmx",
        server.url("/a.pmx"),
        "miku as resource".into(),
    ] {
        case.load_after(Some(&path));
        assert_eq!(case.files().len(), 0, "{path}");
    }
    case.load_after(Some(&(case.world.write("plain.zip", plain) + "/a.pmx")));
    assert_eq!(case.files().len(), 1);
}

//! Opens a scene's layers and merges them. Packs and loose files that follow each other make one layer.

use odori_motion::problem::{Problem, Severity};
use serde_json::Value;

use crate::format::{Definition, Layer, Merger, is_meant_as_layer};
use crate::limits::Limits;
use crate::pack::{self, Earlier, NEEDS_AVATAR, Pack};
use crate::progress;
use crate::source::{Address, Asset, FindError, Finder, Folder, Found, Kind, Role, Trust, without_secrets};

const NOTHING_TO_PLAY: &str = "scene (.json), model, motion or music";
const INLINE_NAME: &str = "inline_layer";
const LAYER_SECONDS: f32 = 0.02;

#[derive(Clone, Debug)]
pub enum LayerSource {
    Path(String),
    /// JSON that the application wrote, which is trusted as the application is.
    Inline(Value),
}

#[expect(clippy::large_enum_variant, reason = "there is one for each layer")]
pub enum Opened {
    /// A layer with its problems, and its file unless it is inline.
    Layer(Layer, Vec<Problem>, Option<Asset>),
    Pack(Pack),
}

pub struct Merged {
    pub definition: Definition,
    pub problems: Vec<Problem>,
    /// Set if none of the layers could be read.
    pub failure: Option<FindError>,
    /// Set if any of them could not.
    pub lost_layer: Option<FindError>,
}

/// Why a layer could not be opened.
pub type Failure = (FindError, Problem);

pub fn read(finder: &mut Finder, sources: &[LayerSource]) -> Merged {
    let mut reader = Reader {
        merger: Merger::new(&finder.settings.limits),
        finder,
        packs: Vec::new(),
        cast: Vec::new(),
        slow_dance: None,
        problems: Vec::new(),
        first_error: None,
        lost_layer: None,
        has_layer: false,
    };
    for source in sources {
        let name = match source {
            LayerSource::Path(path) if path.trim().is_empty() => continue,
            LayerSource::Path(path) => without_secrets(path),
            LayerSource::Inline(_) => String::new(),
        };
        match progress::apart(&name, LAYER_SECONDS, || open(reader.finder, source)) {
            Ok(Opened::Layer(layer, problems, _)) => {
                reader.apply_packs();
                reader.apply(&layer, problems);
            }
            Ok(Opened::Pack(pack)) => reader.packs.push(pack),
            Err(failure) => reader.fail(failure),
        }
    }
    reader.apply_packs();
    reader.finish()
}

/// Merges the application's own layers with no IO. `None` if any of them is a file.
pub fn merge_inline(sources: &[LayerSource], limits: &Limits) -> Option<Merged> {
    let (mut merger, mut problems) = (Merger::new(limits), Vec::new());
    for (index, source) in sources.iter().enumerate() {
        let LayerSource::Inline(value) = source else { return None };
        let (layer, found) = Layer::from_value(value, INLINE_NAME, index);
        merger.apply(&layer);
        problems.extend(found);
    }
    let (definition, found) = merger.finish();
    problems.extend(found);
    Some(Merged { definition, problems, failure: None, lost_layer: None })
}

struct Reader<'a> {
    finder: &'a mut Finder,
    merger: Merger,
    /// The packs since the last layer of JSON.
    packs: Vec<Pack>,
    /// Each dancer that a pack has had a part in, with that pack's name.
    cast: Vec<(String, String)>,
    /// A warning that holds unless a later layer sets the dance's rate.
    slow_dance: Option<Problem>,
    problems: Vec<Problem>,
    first_error: Option<FindError>,
    lost_layer: Option<FindError>,
    has_layer: bool,
}

impl Reader<'_> {
    fn apply(&mut self, layer: &Layer, problems: Vec<Problem>) {
        self.merger.apply(layer);
        self.problems.extend(problems);
        self.has_layer = true;
    }

    fn fail(&mut self, (error, problem): Failure) {
        self.lost_layer.get_or_insert(error.clone());
        self.first_error.get_or_insert(error);
        self.problems.push(problem);
    }

    fn apply_packs(&mut self) {
        let mut packs = std::mem::take(&mut self.packs);
        let Some(named) = packs.iter().find(|pack| pack.needs_avatar()).or(packs.first()) else { return };
        let (name, index) = (named.name.clone(), self.finder.add_layer(self.finder.layer_trust));
        let earlier = Earlier { dancers: self.merger.names("Motions"), backgrounds: self.merger.names("BackGrounds") };
        let arrangement = pack::arrange(self.finder, index, &packs, &earlier);
        for pack in &mut packs {
            let first_fault = pack.problems.iter().find(|problem| problem.severity == Severity::Error);
            if let Some(problem) = first_fault {
                self.first_error.get_or_insert(FindError::Failed(problem.message.clone()));
            } else if arrangement.is_none() && !self.has_layer {
                let cause = format!("it is only text, and holds no {NOTHING_TO_PLAY}");
                for item in &pack.items {
                    self.finder.distrust(&item.address, &cause);
                }
                self.fail((FindError::Failed(cause.clone()), Problem::error(&pack.name, cause)));
            }
            self.problems.append(&mut pack.problems);
        }
        if let Some(arrangement) = arrangement {
            self.slow_dance = arrangement.slow_dance;
            self.cast.extend(arrangement.dancers.into_iter().map(|dancer| (dancer, name.clone())));
            self.apply(&Layer::from_value(&arrangement.layer, &name, index).0, arrangement.problems);
        }
    }

    /// A later layer may bring what a pack lacks, so that is checked last.
    fn finish(mut self) -> Merged {
        let (definition, problems) = self.merger.finish();
        self.problems.extend(problems);
        let is_rate_set = definition.dancers.iter().any(|dancer| dancer.1.animation.speed != 1.0);
        self.problems.extend(self.slow_dance.filter(|_| !is_rate_set));
        let has_show = definition.audio.path.is_some() || definition.camera.path.is_some();
        for (name, dancer) in &definition.dancers {
            let Some((_, pack)) = self.cast.iter().rfind(|own| own.0 == *name) else { continue };
            if dancer.model.path.is_none() {
                self.problems.push(Problem::error(pack, NEEDS_AVATAR));
            } else if has_show && dancer.animation.paths.is_empty() && dancer.animation.face_motions.is_empty() {
                self.problems.push(Problem::warning(pack, "it has no dance, so its avatar stands still"));
            }
        }
        let failure = self.first_error.filter(|_| !self.has_layer);
        Merged { definition, problems: self.problems, lost_layer: self.lost_layer.or(failure.clone()), failure }
    }
}

/// Opens one layer, and adds its folder to those in which relative paths are searched for.
pub fn open(finder: &mut Finder, source: &LayerSource) -> Result<Opened, Failure> {
    let path = match source {
        LayerSource::Path(path) => path,
        LayerSource::Inline(value) => {
            let (layer, problems) = Layer::from_value(value, INLINE_NAME, finder.add_layer(finder.layer_trust));
            return Ok(Opened::Layer(layer, problems, None));
        }
    };
    let failure = |error: FindError| (error.clone(), Problem::error(without_secrets(path), error.cause()));
    let folder = match finder.locate_layer(path).map_err(failure)? {
        Found::File(asset) if pack::is_layer(finder, &asset) => return open_json(finder, asset, None),
        file @ Found::File(_) => return Ok(Opened::Pack(Pack::of(finder, path, file))),
        Found::Folder(folder) => folder,
    };
    let named = folder.address.clone();
    let mut files = json_files(finder, &folder);
    if let Some(index) = files.iter().position(|asset| is_meant_as_scene(finder, asset)) {
        return open_json(finder, files.swap_remove(index), Some(named));
    }

    let is_empty = folder.holds_none(NOTHING_TO_PLAY);
    finder.add_root(named.clone());
    let pack = Pack::of(finder, path, Found::Folder(folder));
    let shallowest = pack.items.iter().filter(|item| item.is_playable()).map(|item| item.depth()).min();
    let scene = pack.with_role(Role::Scene).find(|scene| shallowest.is_none_or(|depth| scene.depth() <= depth));
    if let Some(scene) = scene {
        let asset = finder.open(&scene.address, Kind::Scene, scene.trust).map_err(failure)?;
        open_json(finder, asset, Some(named))
    } else if shallowest.is_some() {
        Ok(Opened::Pack(pack))
    } else if let Some(asset) = files.into_iter().next() {
        open_json(finder, asset, Some(named))
    } else if let Some(problem) = pack.problems.into_iter().next() {
        Err((FindError::Failed(problem.message.clone()), Problem { severity: Severity::Error, ..problem }))
    } else {
        Err(failure(is_empty))
    }
}

/// The scene file that a path is or holds, without looking into other zips.
pub(crate) fn find_json(finder: &Finder, path: &str) -> Option<Asset> {
    match finder.locate_layer(path).ok()? {
        Found::File(asset) => Some(asset),
        Found::Folder(folder) => json_files(finder, &folder).into_iter().find(|asset| is_meant_as_scene(finder, asset)),
    }
}

fn json_files(finder: &Finder, folder: &Folder) -> Vec<Asset> {
    const MAX_FILES: usize = 64;
    let names = folder.names.iter().filter(|name| Kind::Scene.matches_entry(name)).take(MAX_FILES);
    names.filter_map(|name| finder.open(&folder.child(name), Kind::Scene, finder.layer_trust).ok()).collect()
}

/// A file that cannot be read counts, so that the user learns why: most often the zip needs a password.
fn is_meant_as_scene(finder: &Finder, asset: &Asset) -> bool {
    let limits = &finder.settings.limits;
    asset.size() <= limits.json_bytes
        && finder.read(asset, Kind::Scene).map_or(true, |bytes| is_meant_as_layer(&bytes, limits.json_depth))
}

/// `named` is the folder or zip in which the file was found.
fn open_json(finder: &mut Finder, asset: Asset, named: Option<Address>) -> Result<Opened, Failure> {
    let trust = Trust::at(&asset.address);
    let index = finder.add_layer(if trust == Trust::LocalScene { finder.local_scene_trust } else { trust });
    if !asset.address.file_name().ends_with(" as resource") {
        // Paths in a zip are relative to the folder that was named, or to the folder that holds the JSON.
        finder.add_root(asset.address.folder());
        if let Some(named) = named.filter(|named| named.entry.is_some()) {
            finder.add_root(named);
        }
    }
    let bytes = finder.read(&asset, Kind::Scene).map_err(|cause| Problem::error(asset.name(), cause));
    // A server may send its own error as JSON.
    if bytes.as_ref().is_ok_and(|bytes| !is_meant_as_layer(bytes, finder.settings.limits.json_depth)) {
        finder.distrust(&asset.address, "");
    }
    match bytes.and_then(|bytes| Layer::read(&bytes, &asset.name(), index, finder.settings.limits.json_depth)) {
        Ok((layer, problems)) => Ok(Opened::Layer(layer, problems, Some(asset))),
        Err(problem) => {
            finder.distrust(&asset.address, &problem.message);
            Err((FindError::Failed(problem.message.clone()), problem))
        }
    }
}

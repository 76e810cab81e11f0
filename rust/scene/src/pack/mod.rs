//! Packs: the folders, zips and loose files that people download, sorted by what their files hold.

mod arrange;
mod choose;
mod identify;
mod readmes;
mod walk;

use glam::Vec3;
use indexmap::IndexSet;
use odori_motion::problem::Problem;

pub(crate) use arrange::{Earlier, arrange};
pub(crate) use identify::is_layer;

use crate::format::ScenePath;
use crate::source::{
    ANIMATED_MODEL_EXTENSIONS, Address, Asset, FindError, Finder, Found, Kind, MMD_EXTENSIONS, Role, Trust,
    has_extension,
};

pub const NEEDS_AVATAR: &str =
    "it has a dance but no avatar, and needs one. Add a VRM, PMX or PMD to it, or as another layer";

#[derive(Default)]
pub struct Pack {
    /// Its path, as shown in messages.
    pub name: String,
    /// It is a single file, which was named by itself.
    pub is_loose: bool,
    pub items: Vec<Item>,
    pub problems: Vec<Problem>,
}

/// One use of a file. An animated glTF has two.
#[derive(Clone)]
pub struct Item {
    pub role: Role,
    /// Its path within the pack. A loose file has the path that it was named by.
    pub name: String,
    pub address: Address,
    pub trust: Trust,
    /// In seconds, or 0.
    pub length: f64,
    /// A readme's text.
    pub text: String,
    /// Why its content could not be read. Its role is then a guess from its name.
    pub fault: Option<String>,
    size: u64,
    /// The folders that lead to it.
    folders: Vec<String>,
    /// The textures of a model, or the morphs and bones of a face motion. Variants of one thing share most of these.
    parts: IndexSet<String>,
    /// Where a dance starts, in MMD units.
    start: Vec3,
    has_camera: bool,
    has_light: bool,
    avatar_format: AvatarFormat,
}

/// In order of preference. An MMD model often lies beside a VRM as a motion's source, and a glTF with a motion may have
/// only a mannequin.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum AvatarFormat {
    Vrm,
    Gltf,
    Mmd,
    AnimatedGltf,
}

impl Pack {
    /// Lists a folder, a zip or one file that the application has named.
    pub fn list(finder: &mut Finder, path: &str) -> Result<Self, FindError> {
        let found = finder.locate_layer(path)?;
        if let Found::Folder(folder) = &found {
            finder.add_root(folder.address.clone());
        }
        let pack = Self::of(finder, path, found);
        finder.cancel.check().map_err(FindError::Failed)?;
        Ok(pack)
    }

    /// A folder must be one of the finder's roots.
    pub(crate) fn of(finder: &Finder, path: &str, found: Found) -> Self {
        match found {
            Found::File(asset) => walk::loose(finder, path, &asset),
            Found::Folder(folder) => walk::folder(finder, &folder, Trust::at(&folder.address), &|_| true),
        }
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(move |item| item.role == role)
    }

    /// The name by which an item is shown.
    pub fn label(&self, item: &Item) -> String {
        if self.is_loose { item.address.file_name() } else { item.name.clone() }
    }

    pub fn readme(&self) -> String {
        readmes::joined(self.with_role(Role::Readme))
    }

    /// The pack's own problems, and the cause for each file that could not be read.
    pub fn all_problems(&self) -> Vec<Problem> {
        let fault = |item: &Item| Some(Problem::error(item.address.to_string(), item.fault.as_ref()?));
        self.problems.iter().cloned().chain(self.items.iter().filter_map(fault)).collect()
    }

    fn owns(&self, item: &Item) -> bool {
        self.items.as_ptr_range().contains(&std::ptr::from_ref(item))
    }

    pub fn needs_avatar(&self) -> bool {
        let has = |role| self.with_role(role).next().is_some();
        [Role::Dance, Role::Pose, Role::Face].into_iter().any(has) && !has(Role::Avatar) && !has(Role::Scene)
    }
}

impl Item {
    /// Whether a scene could show or play it.
    pub(crate) fn is_playable(&self) -> bool {
        !matches!(self.role, Role::Scene | Role::Readme | Role::FaceMap | Role::BodyAdjust)
    }

    pub(crate) fn depth(&self) -> usize {
        self.name.matches('/').count()
    }

    fn can_be(&self, role: Role) -> bool {
        self.role == role || (role == Role::Camera && self.has_camera) || (role == Role::Light && self.has_light)
    }

    /// How many folders the two files' paths have in common.
    fn closeness(&self, other: &Self) -> usize {
        self.folders.iter().zip(&other.folders).take_while(|(a, b)| a == b).count()
    }
}

/// Finds the file that a path in a scene stands for.
pub(crate) fn find(finder: &Finder, path: &ScenePath, kind: Kind) -> Result<Asset, FindError> {
    match finder.pinned(path.layer, &path.text) {
        Some((address, trust)) => finder.open(address, kind, *trust),
        None => find_for(finder, &path.text, kind, path.role, finder.trust_of_layer(path.layer)),
    }
}

/// Like `Finder::find`, but from a zip or a folder it prefers the first file that can play the role.
pub(crate) fn find_for(
    finder: &Finder,
    path: &str,
    kind: Kind,
    role: Option<Role>,
    trust: Trust,
) -> Result<Asset, FindError> {
    let Some(role) = role else { return finder.find(path, kind, trust) };
    let folder = match finder.locate(path, kind, trust)? {
        Found::File(asset) => return Ok(asset),
        Found::Folder(folder) => folder,
    };
    let is_wanted = |name: &str| kind.matches_entry(name) || has_extension(name, &ANIMATED_MODEL_EXTENSIONS);
    let pack = walk::folder(finder, &folder, trust, &is_wanted);
    let fitting = pack.items.iter().filter(|item| item.fault.is_none() && item.can_be(role));
    let is_in_subfolder = |item: &Item| folder.address.entry.is_none() && item.depth() > 0;
    match fitting.min_by_key(|item| (is_in_subfolder(item), item.role != role, item.avatar_format)) {
        Some(item) => finder.open(&item.address, kind, trust),
        None => finder.find(path, kind, trust),
    }
}

/// Whether a file is a model, a motion, or both.
pub(crate) fn kinds_of(finder: &Finder, asset: &Asset) -> Vec<Kind> {
    let name = asset.address.file_name();
    // Telling would take as long as loading.
    if has_extension(&name, &["vrm"]) || has_extension(&name, &MMD_EXTENSIONS) {
        return vec![Kind::Model];
    } else if Kind::Motion.matches_entry(&name) {
        return vec![Kind::Motion];
    }
    let is_motion = |role| matches!(role, Role::Dance | Role::Pose | Role::Face | Role::Camera | Role::Light);
    let items = walk::loose(finder, &name, asset).items;
    let kinds: Vec<_> =
        items.iter().map(|item| if is_motion(item.role) { Kind::Motion } else { Kind::Model }).collect();
    if kinds.is_empty() { vec![Kind::Model] } else { kinds }
}

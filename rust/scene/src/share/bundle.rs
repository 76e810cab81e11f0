//! The files that make one asset whole in a saved scene.

use crate::cache_folder::digest;
use crate::model::{self, mmd};
use crate::motion;
use crate::source::{Asset, Content, Finder, Kind, has_extension, tidy};

/// No real model reaches further up for a texture.
const MAX_FOLDERS_UP: usize = 8;

pub struct Bundle {
    /// Each file's relative path and content. The asset itself is the first.
    pub files: Vec<(String, Vec<u8>)>,
    /// Whether it is an MMD model, whose terms no program can read.
    pub has_unknown_terms: bool,
}

impl Bundle {
    pub fn of(finder: &Finder, asset: &Asset, kind: Kind) -> Result<Self, String> {
        let mut bytes = match &asset.content {
            Content::Resource(path) if has_extension(path, kind.extensions()) => finder.read_source_of(path)?,
            _ => finder.read(asset, kind)?,
        };
        let is_mmd = matches!(kind, Kind::Model | Kind::SourceModel) && mmd::is_mmd_model(&bytes);
        if kind == Kind::Model && is_mmd {
            return Ok(Self::with_textures(finder, asset, bytes));
        }
        if kind == Kind::Model && !bytes.starts_with(b"glTF") {
            // A .gltf keeps its buffers and textures in other files, so it is packed into one GLB.
            bytes = model::prepare(bytes, &finder.settings.limits, &|path| finder.read_beside(asset, path))?.glb();
        }
        if kind == Kind::Motion {
            bytes = motion::self_contained(bytes, &finder.settings.limits, &|path| finder.read_beside(asset, path))?;
        }
        Ok(Self { files: vec![(safe_name(asset), bytes)], has_unknown_terms: is_mmd })
    }

    /// The model is not rewritten, so it goes deep enough for each `..` in its paths. Missing textures stay missing.
    fn with_textures(finder: &Finder, asset: &Asset, bytes: Vec<u8>) -> Self {
        let folders_up = |path: &str| tidy(path).iter().take_while(|part| **part == "..").count();
        let mut textures = Vec::new();
        for path in mmd::texture_paths(&bytes).into_iter().filter(|path| folders_up(path) <= MAX_FOLDERS_UP) {
            let found = finder.read_beside(asset, &path).ok().filter(|bytes| imagesize::image_type(bytes).is_ok());
            textures.extend(found.map(|bytes| (path, bytes)));
        }
        let folder = "_/".repeat(textures.iter().map(|texture| folders_up(&texture.0)).max().unwrap_or(0));
        let files = std::iter::once((safe_name(asset), bytes)).chain(textures);
        let files = files.map(|(path, bytes)| (tidy(&format!("{folder}{path}")).join("/"), bytes)).collect();
        Self { files, has_unknown_terms: true }
    }

    pub fn digest(&self) -> String {
        match self.files.as_slice() {
            [only] => digest(&only.1),
            files => digest(files.iter().map(|file| digest(&file.1)).collect::<String>().as_bytes()),
        }
    }
}

fn safe_name(asset: &Asset) -> String {
    let name = asset.address.file_name().replace(|c: char| c.is_control() || r#":*?"<>|"#.contains(c), "_");
    if name.trim_matches('.').is_empty() || name.ends_with("as resource") { "file".into() } else { name }
}

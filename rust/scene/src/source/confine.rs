//! Limits which local files a path may reach, according to who wrote the path.

use std::path::{Path, PathBuf};

use super::listing::fold;
use super::{Address, Location};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trust {
    /// May reach anything.
    Application,
    /// May reach the layers' folders, the parent path, the project and the web.
    LocalScene,
    /// May reach the project and the web.
    WebScene,
}

impl Trust {
    /// The trust of a scene file or a pack that lies at this address.
    pub(crate) fn at(address: &Address) -> Self {
        if matches!(address.location, Location::Web(_)) { Self::WebScene } else { Self::LocalScene }
    }
}

const OUTSIDE: &str = "it lies outside the scene's folders. To allow it, set parent_path to a folder that holds it";
const FROM_WEB: &str = "a scene from the web may not open local files. To allow it, put the file under res://, or \
                        name it in a local layer with parent_path set to its folder";

#[derive(Clone, Default)]
pub struct Confinement {
    /// Each allowed folder or zip, both as given and with its symbolic links resolved.
    roots: Vec<PathBuf>,
    project: Option<PathBuf>,
    /// Folders within the project, which may be links to elsewhere.
    project_roots: Vec<PathBuf>,
}

impl Confinement {
    pub fn new(project: Option<PathBuf>) -> Self {
        let project_roots = project.iter().filter_map(|folder| folder.canonicalize().ok()).collect();
        Self { roots: Vec::new(), project, project_roots }
    }

    pub fn allow(&mut self, root: &Address) {
        let Some(path) = self.on_disk(&root.location) else { return };
        let real = path.canonicalize().ok();
        if matches!(root.location, Location::Project(_)) {
            self.project_roots.extend(real.clone());
        }
        self.roots.extend(real.into_iter().chain([path]));
    }

    /// Checks a path by its text alone, so that no file outside is touched and a refusal does not reveal what exists.
    pub fn check_written(&self, location: &Location, trust: Trust) -> Result<(), String> {
        let folded = |path: &Path| PathBuf::from(fold(&path.to_string_lossy()));
        let is_allowed = match (location, trust) {
            (Location::Web(_), _) | (_, Trust::Application) => true,
            (Location::Project(path), _) => !path.split('/').any(|part| part == ".." || part.contains(':')),
            (Location::Disk(_), Trust::WebScene) => false,
            (Location::Disk(path), Trust::LocalScene) => {
                self.roots.iter().any(|root| folded(path).starts_with(folded(root)))
            }
        };
        if is_allowed { Ok(()) } else { Err(refusal(trust).into()) }
    }

    /// Checks an existing file by its real path, with symbolic links resolved.
    pub fn check_real(&self, location: &Location, trust: Trust) -> Result<(), String> {
        let Some(real) = self.on_disk(location).and_then(|path| path.canonicalize().ok()) else { return Ok(()) };
        let is_under = |roots: &[PathBuf]| roots.iter().any(|root| real.starts_with(root));
        let is_allowed = match trust {
            Trust::Application => true,
            Trust::LocalScene => {
                is_under(&self.roots) || (matches!(location, Location::Project(_)) && is_under(&self.project_roots))
            }
            Trust::WebScene => is_under(&self.project_roots),
        };
        if is_allowed { Ok(()) } else { Err(format!("through a link, {}", refusal(trust))) }
    }

    fn on_disk(&self, location: &Location) -> Option<PathBuf> {
        match location {
            Location::Disk(path) => Some(path.clone()),
            Location::Project(path) => Some(self.project.as_ref()?.join(path)),
            Location::Web(_) => None,
        }
    }
}

fn refusal(trust: Trust) -> &'static str {
    if trust == Trust::WebScene { FROM_WEB } else { OUTSIDE }
}

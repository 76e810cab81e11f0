//! `NAME as resource`: what the application registered, or else a file of that name in the resource folder.

use std::sync::atomic::Ordering;

use super::{
    Address, Asset, Blob, Content, FindError, Finder, Kind, Location, ParsedPath, Registered, Trust, has_extension,
    listing,
};

impl Finder {
    pub(super) fn find_resource(&self, name: &str, kind: Kind, trust: Trust) -> Result<Asset, FindError> {
        let registered = |version: String, content| {
            let address = Address { location: Location::Project(format!("{name} as resource")), entry: None };
            Ok(Asset { address, version, trust: Trust::Application, content })
        };
        match self.host.registered(name) {
            Some(Registered::Path(path)) if !matches!(self.parse(&path)?, ParsedPath::Resource(_)) => {
                return self.find_in_parent(&path, kind, Trust::Application);
            }
            Some(Registered::Bytes(bytes)) => {
                // The application may have decrypted them.
                self.is_private.store(true, Ordering::Relaxed);
                return registered(crate::cache_folder::digest(&bytes), Content::Blob(Blob::of_bytes(bytes)));
            }
            Some(Registered::Object(id)) => return registered(id.to_string(), Content::Object(id)),
            _ => {}
        }

        let folder = self.settings.resource_folder.trim_start_matches("res://").trim_end_matches('/');
        let wanted = listing::fold(&format!("/{name}"));
        let is_wanted = |path: &str| {
            let path = listing::fold(&format!("/{path}"));
            let has_stem = path.rsplit_once('.').is_some_and(|(stem, _)| stem.ends_with(&wanted));
            (has_stem || path.ends_with(&wanted))
                && (has_extension(&path, kind.extensions()) || has_extension(&path, kind.resource_extensions()))
        };
        // The search is breadth first, so that the shallowest match wins. The bound stops loops of symbolic links.
        let mut paths = vec![folder.to_owned()];
        for next in 0..100_000 {
            let Some(path) = paths.get(next).cloned() else { break };
            match listing::list(&Location::Project(path.clone()), &*self.host) {
                Some(names) => paths.extend(names.iter().map(|name| format!("{path}/{name}"))),
                None if is_wanted(&path) => return self.find(&format!("res://{path}"), kind, trust),
                None => {}
            }
        }
        Err(FindError::Absent(format!(
            "no {} of this name is registered with ModelCache.register_resource(), or lies under res://{folder} \
             (odori/loading/resource_folder)",
            kind.noun()
        )))
    }
}

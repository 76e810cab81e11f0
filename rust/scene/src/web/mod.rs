//! Downloads files through a disk cache. A cached copy is revalidated, and is used if the server cannot be reached.

mod body;
mod links;
mod request;
mod store;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use odori_motion::threads::lock;
use url::Url;

pub use links::direct_link;

use crate::blob::Blob;
use crate::cancel::{Cancel, KeyedLocks};
use crate::error::FindError;
use crate::limits::MEGABYTE;
use request::{Failure, Request};
use store::Store;

#[derive(Clone, Debug)]
pub struct WebSettings {
    pub enabled: bool,
    /// Names such as `example.com` or `*.example.com`. An empty list allows every host.
    pub allowed_hosts: Vec<String>,
    /// Applies to connecting, and to each wait for more data.
    pub timeout: Duration,
    pub cache_folder: PathBuf,
    pub cache_bytes: u64,
    /// Whether this is an Android export without the INTERNET permission, whose failures look like a broken network.
    pub lacks_permission: bool,
}

pub const NO_PERMISSION: &str =
    "the Android export lacks the INTERNET permission. Tick Permissions > Internet in its preset";

impl Default for WebSettings {
    fn default() -> Self {
        Self {
            enabled: true,
            allowed_hosts: Vec::new(),
            timeout: Duration::from_secs(20),
            cache_folder: PathBuf::new(),
            cache_bytes: 2048 * MEGABYTE,
            lacks_permission: false,
        }
    }
}

impl WebSettings {
    fn permit(&self, url: &Url) -> Result<(), String> {
        let host = url.host_str().unwrap_or_default();
        let covers = |allowed: &String| {
            let allowed = allowed.trim().to_lowercase();
            allowed
                .strip_prefix("*.")
                .map_or(host == allowed, |domain| host.strip_suffix(domain).is_some_and(|sub| sub.ends_with('.')))
        };
        if !self.enabled {
            Err("the web is turned off by odori/web/enabled".into())
        } else if !matches!(url.scheme(), "http" | "https") {
            Err(format!("{}: is not a web address", url.scheme()))
        } else if !self.allowed_hosts.is_empty() && !self.allowed_hosts.iter().any(covers) {
            Err(format!("the host {host} is not listed in odori/web/allowed_hosts"))
        } else {
            Ok(())
        }
    }
}

pub struct Download {
    pub blob: Blob,
    pub version: String,
    /// Set if this is a cached copy that could not be revalidated, to the reason why.
    pub stale_because: Option<String>,
    /// False if the server forbids keeping it.
    pub may_be_stored: bool,
}

/// The download state that all loads in a process share.
#[derive(Default)]
pub struct Web {
    locks: KeyedLocks,
    checked: Mutex<HashMap<String, Instant>>,
}

impl Web {
    /// Downloads a URL, or revalidates its cached copy. A copy that another load has checked since `since` is used
    /// without a request.
    pub fn fetch(
        &self,
        url: &Url,
        settings: &WebSettings,
        max_bytes: u64,
        since: Instant,
        cancel: &Cancel,
    ) -> Result<Download, FindError> {
        settings.permit(url).map_err(FindError::Refused)?;
        let store = Store::new(&settings.cache_folder, url);
        let fetched = self.locks.with(store.key(), cancel, || {
            let kept = store.open();
            let is_fresh = lock(&self.checked).get(store.key()).is_some_and(|&checked| checked >= since);
            let request = Request {
                url,
                settings,
                max_bytes,
                store: &store,
                validator: kept.as_ref().and_then(|kept| kept.metadata.validator.as_ref()),
                cancel,
            };
            let outcome = if is_fresh && kept.is_some() { Ok(None) } else { request.run() };
            if outcome.is_ok() {
                lock(&self.checked).insert(store.key().into(), Instant::now());
            }
            match (outcome, kept) {
                (Ok(Some(copy)), _) | (Ok(None), Some(copy)) => Ok((copy, None)),
                (Err(Failure::Transient(cause) | Failure::Unreachable(cause)), Some(copy)) => Ok((copy, Some(cause))),
                (Err(Failure::Transient(cause) | Failure::Unreachable(cause)), None) => Err(FindError::Failed(cause)),
                (Err(Failure::Final(error)), _) => Err(error),
                (Ok(None), None) => Err(FindError::Failed("the server answered 304 to a plain request".into())),
            }
        });
        let (copy, stale_because) = fetched.map_err(FindError::Failed)??;
        Ok(Download {
            blob: copy.blob,
            version: copy.metadata.digest,
            stale_because,
            may_be_stored: copy.may_be_stored,
        })
    }

    /// Deletes a cached download that turned out to be damaged, so that the next load fetches it again.
    pub fn forget(url: &Url, settings: &WebSettings) {
        Store::new(&settings.cache_folder, url).forget();
    }

    /// Has the next load download a file again, whatever the server says of it, since it failed to load.
    pub fn distrust(url: &Url, settings: &WebSettings) {
        Store::new(&settings.cache_folder, url).drop_validator();
    }

    /// Deletes every download but those under way. Loads that have one open keep reading it.
    pub fn clear_cache(settings: &WebSettings) {
        store::trim(&settings.cache_folder, 0);
    }
}

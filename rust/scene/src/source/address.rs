//! The grammar of paths. Nothing here touches a disk or the network.

use std::fmt;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use url::Url;

use crate::kind::{has_extension, has_known_extension};
use crate::web::direct_link;

/// A file or a folder, perhaps inside a zip.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub location: Location,
    /// The path within the zip at `location`, which may lead through further zips. It is empty for the root.
    pub entry: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Disk(PathBuf),
    /// A path under `res://`. It starts with `..` if it leads out of the project.
    Project(String),
    Web(Url),
}

#[derive(Clone, Debug, PartialEq)]
pub enum ParsedPath {
    /// `NAME as resource`.
    Resource(String),
    /// The addresses that the path may mean, the likeliest first. Only a URL has more than one.
    Absolute(Vec<Address>),
    Relative(String),
}

impl ParsedPath {
    pub fn parse(text: &str, user_folder: &Path) -> Result<Self, String> {
        let text = text.trim().replace(r"\&", "&").replace('\\', "/");
        let after = |prefix: &str| {
            text.split_at_checked(prefix.len()).filter(|(own, _)| own.eq_ignore_ascii_case(prefix)).map(|parts| parts.1)
        };
        let lower = text.to_ascii_lowercase();
        let under = |location, path| Ok(Self::Absolute(Address { location, entry: None }.join(path)));

        if let Some(name) = lower.strip_suffix("as resource") {
            Ok(Self::Resource(text[..name.len()].trim().into()))
        } else if after("http://").or(after("https://")).is_some() {
            web_meanings(&text).map(Self::Absolute)
        } else if let Some(path) = after("res://") {
            under(Location::Project(String::new()), path)
        } else if let Some(path) = after("user://") {
            under(Location::Disk(user_folder.into()), path)
        } else if after("file://").is_some() {
            let path =
                Url::parse(&text).ok().and_then(|url| url.to_file_path().ok()).ok_or("this is not a valid file URL")?;
            Ok(Self::on_disk(&path.to_string_lossy()))
        } else if let Some((scheme, _)) =
            text.split_once("://").filter(|(scheme, _)| scheme.len() > 1 && !scheme.contains('/'))
        {
            Err(format!("{scheme}:// is not supported; use http, https, res://, uid://, user:// or a file path"))
        } else if text.starts_with('/') || text.chars().take(6).skip(1).any(|c| c == ':') {
            Ok(Self::on_disk(&text))
        } else {
            Ok(Self::Relative(text))
        }
    }

    /// The addresses that the path may mean, the likeliest first. A relative one is sought in the last root first.
    pub(super) fn addresses(self, roots: &[Address]) -> Vec<Address> {
        match self {
            Self::Absolute(candidates) => candidates,
            Self::Relative(path) | Self::Resource(path) => {
                roots.iter().rev().flat_map(|root| root.join(&path)).collect()
            }
        }
    }

    fn on_disk(text: &str) -> Self {
        let (path, entry) = split_zip(text);
        Self::Absolute(vec![Address {
            location: Location::Disk(tidy_disk(Path::new(path))),
            entry: entry.map(tidy_entry),
        }])
    }
}

fn split_zip(text: &str) -> (&str, Option<&str>) {
    match text.to_ascii_lowercase().find(".zip/") {
        Some(at) => (&text[..at + 4], Some(&text[at + 5..])),
        None => (text, None),
    }
}

/// The addresses that a URL may mean, the likeliest first. The text after the first slash in the query's last pair may
/// be a zip entry, more of the path, or part of a signature.
fn web_meanings(text: &str) -> Result<Vec<Address>, String> {
    let address = |url: &str, entry: Option<&str>| {
        let url = Url::parse(url).map_err(|error| format!("this is not a valid URL: {error}"))?;
        let entry = entry.map(|entry| tidy_entry(&percent_decode_str(entry).decode_utf8_lossy()));
        Ok(Address { location: Location::Web(direct_link(url)), entry })
    };
    let (path, rest) = text.split_at(text.find('?').unwrap_or(text.len()));
    let last_pair = start_of_last_pair(rest);
    let (query, tail) = rest.split_at(rest[last_pair..].find('/').map_or(rest.len(), |at| last_pair + at));
    let joined = format!("{path}{tail}");
    // A host may end in .zip too.
    let host_end = joined.match_indices('/').nth(2).map_or(joined.len(), |(at, _)| at);
    if let (file, Some(entry)) = split_zip(&joined[host_end..]) {
        let entry = address(&format!("{}{file}{query}", &joined[..host_end]), Some(entry));
        let whole = (!tail.is_empty() && !names_a_file(tail)).then(|| address(text, None));
        let is_zip_in_tail = host_end + file.len() > path.len();
        let nested = (is_zip_in_tail && names_a_file(tail)).then(|| address(&format!("{path}{query}"), Some(tail)));
        return [entry].into_iter().chain(whole).chain(nested).collect();
    }
    if !names_a_file(tail) {
        return Ok(vec![address(text, None)?]);
    }
    [address(&format!("{path}{query}"), Some(tail)), address(&format!("{joined}{query}"), None), address(text, None)]
        .into_iter()
        .collect()
}

/// Finds where the query's last `name=value` pair starts. Earlier pairs of a signed link may hold slashes, as in
/// `?credential=a/b&signature=c`, while an entry's name rarely holds `&name=`.
fn start_of_last_pair(query: &str) -> usize {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    let starts_pair = |&at: &usize| query[at + 1..].trim_start_matches(is_in_name).starts_with('=');
    query.rmatch_indices('&').map(|(at, _)| at).find(starts_pair).unwrap_or(0)
}

fn names_a_file(tail: &str) -> bool {
    has_known_extension(tail)
}

/// Resolves `.` and `..`, keeping any `..` that leads above the start.
pub(crate) fn tidy(path: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
        match parts.last() {
            Some(&last) if part == ".." && last != ".." => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts
}

/// Resolves `.` and `..` within a zip, where `..` stops at the root.
pub(super) fn tidy_entry(path: &str) -> String {
    tidy(path).into_iter().skip_while(|part| *part == "..").collect::<Vec<_>>().join("/")
}

fn tidy_disk(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => _ = tidied.pop(),
            Component::CurDir => {}
            other => tidied.push(other),
        }
    }
    tidied
}

impl From<Location> for Address {
    fn from(location: Location) -> Self {
        Self { location, entry: None }
    }
}

impl Address {
    /// The addresses that a relative path may mean from this folder, the likeliest first.
    pub fn join(&self, relative: &str) -> Vec<Self> {
        if let Some(folder) = &self.entry {
            return vec![Self {
                location: self.location.clone(),
                entry: Some(tidy_entry(&format!("{folder}/{relative}"))),
            }];
        }
        let (path, entry) = split_zip(relative);
        let locations = match &self.location {
            Location::Disk(folder) => vec![Location::Disk(tidy_disk(&folder.join(path.trim_start_matches('/'))))],
            Location::Project(folder) => vec![Location::Project(tidy(&format!("{folder}/{path}")).join("/"))],
            Location::Web(folder) => {
                let mut url = folder.clone();
                if let Ok(mut segments) = url.path_segments_mut() {
                    segments.pop_if_empty();
                    for part in tidy(path) {
                        _ = if part == ".." { segments.pop() } else { segments.push(part) };
                    }
                }
                // The query may be an access key for the whole folder or a signature of the scene file alone, so the
                // URL is tried with and without it.
                let mut bare = url.clone();
                bare.set_query(None);
                if bare == url { vec![Location::Web(url)] } else { vec![Location::Web(url), Location::Web(bare)] }
            }
        };
        locations.into_iter().map(|location| Self { location, entry: entry.map(tidy_entry) }).collect()
    }

    /// The folder that holds this file.
    pub fn folder(&self) -> Self {
        self.join("..").swap_remove(0)
    }

    /// A key that identifies the file. It keeps a URL's secrets, so it must not be shown.
    pub fn identity(&self) -> String {
        let location =
            if let Location::Web(url) = &self.location { url.to_string() } else { self.location.to_string() };
        format!("{location}\n{}", self.entry.as_deref().unwrap_or_default())
    }

    /// A path that resolves to this address again. It keeps a URL's secrets.
    pub fn to_path(&self) -> String {
        if let (Location::Web(url), Some(entry)) = (&self.location, self.entry.as_ref().filter(|it| !it.is_empty())) {
            return web_entry_path(url, entry);
        }
        match self.identity().trim_end_matches('\n').replace('\n', "/") {
            path if path.ends_with(" as resource") => path.trim_start_matches("res://").into(),
            path => path,
        }
    }

    pub fn file_name(&self) -> String {
        let path = match (&self.entry, &self.location) {
            (Some(entry), _) => entry.clone(),
            (None, Location::Web(url)) => percent_decode_str(url.path()).decode_utf8_lossy().into(),
            (None, location) => location.to_string(),
        };
        path.rsplit(['/', '\\']).next().unwrap_or_default().into()
    }
}

fn web_entry_path(zip: &Url, entry: &str) -> String {
    const RESERVED: &AsciiSet = &CONTROLS.add(b'%').add(b'?').add(b'#').add(b'&').add(b'=');
    let encode = |c: char| match c.is_ascii() {
        true => utf8_percent_encode(&c.to_string(), RESERVED).to_string(),
        false => c.to_string(),
    };
    let entry: String = entry.chars().map(encode).collect();
    if has_extension(zip.path(), &["zip"]) {
        return format!("{zip}/{entry}");
    }
    // Here the query marks where the entry starts, so an inner zip's name must not read as the outer one's.
    let (folder, name) = entry.split_at(entry.rfind('/').unwrap_or(0));
    format!("{zip}{}/{}{name}", if zip.query().is_some() { "" } else { "?" }, folder.replace('.', "%2E"))
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            // Godot writes paths with slashes on Windows too.
            Self::Disk(path) => f.write_str(&path.to_string_lossy().replace(MAIN_SEPARATOR, "/")),
            Self::Project(path) => write!(f, "res://{path}"),
            Self::Web(url) => f.write_str(&without_secrets(url.as_str())),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (&self.location, self.entry.as_deref().unwrap_or_default()) {
            (location, "") => write!(f, "{location}"),
            // What was parsed as an entry may be the rest of an access key that contains a slash.
            (Location::Web(url), entry) if url.query().is_some() => {
                f.write_str(&without_secrets(&format!("{url}/{entry}")))
            }
            (location, entry) => write!(f, "{location}/{entry}"),
        }
    }
}

/// A path fit for a log: without a URL's user, password and query, which often hold keys.
pub fn without_secrets(text: &str) -> String {
    let (path, query) = text.split_once('?').map_or((text, None), |(path, query)| (path, Some(query)));
    let host = path.find("://").map_or(0, |at| at + 3);
    let user = path[host..].split('/').next().and_then(|authority| authority.rfind('@')).filter(|_| host > 0);
    let path = format!("{}{}", &path[..host], &path[host + user.map_or(0, |at| at + 1)..]);
    match query.map(|query| query.rsplit_once('/')) {
        Some(Some((_, file))) if names_a_file(file) && !file.contains(['&', '=']) => format!("{path}?…/{file}"),
        Some(_) => format!("{path}?…"),
        None => path,
    }
}

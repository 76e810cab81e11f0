//! Rewrites share links that show a web page into direct links to the file.

use url::Url;

pub fn direct_link(mut url: Url) -> Url {
    url.set_fragment(None);
    if url.query() == Some("") {
        url.set_query(None);
    }
    let segments: Vec<_> = url.path_segments().into_iter().flatten().collect();
    match (url.host_str().map(|host| host.trim_start_matches("www.")), &segments[..]) {
        (Some("dropbox.com"), _) => {
            let is_kept = |pair: &&str| !pair.is_empty() && !pair.starts_with("dl=") && !pair.starts_with("raw=");
            let pairs: Vec<_> = url.query().unwrap_or_default().split('&').filter(is_kept).chain(["dl=1"]).collect();
            url.set_query(Some(&pairs.join("&")));
            url
        }
        (Some("github.com"), [owner, repository, "blob" | "raw", path @ ..]) => {
            // Unlike raw.githubusercontent.com, this address also leads to files in Git LFS.
            let path = format!("/{owner}/{repository}/raw/{}", path.join("/"));
            url.set_path(&path);
            url.set_query(None);
            url
        }
        (Some("drive.google.com" | "docs.google.com"), ["file", "d", id, ..] | ["file", "u", _, "d", id, ..]) => {
            from_drive(id, &url)
        }
        (Some("drive.google.com" | "docs.google.com"), ["open" | "uc"] | ["u", _, "uc"]) => {
            let id = url.query_pairs().find(|(name, _)| name == "id");
            id.map_or_else(|| url.clone(), |(_, id)| from_drive(&id, &url))
        }
        _ => url,
    }
}

/// `confirm` skips the page that says that a large file cannot be scanned for viruses.
fn from_drive(id: &str, page: &Url) -> Url {
    let pairs = [("id", id), ("export", "download"), ("confirm", "t")].map(|(name, value)| (name.into(), value.into()));
    let key = page.query_pairs().filter(|(name, _)| name == "resourcekey");
    let file = Url::parse_with_params("https://drive.usercontent.google.com/download", pairs.into_iter().chain(key));
    file.unwrap_or_else(|_| page.clone())
}

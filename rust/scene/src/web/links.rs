//! Rewrites share links that show a web page into direct links to the file.

use url::Url;

pub fn direct_link(mut url: Url) -> Url {
    url.set_fragment(None);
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
        _ => url,
    }
}

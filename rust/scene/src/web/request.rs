//! One GET, with its redirects and retries, streamed to the cache.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use reqwest::header::{self, HeaderName};
use reqwest::{Client, Response, StatusCode, redirect};
use url::{Host, Url};

use super::DownloadProgress;
use super::WebSettings;
use super::store::{CachedDownload, Metadata, Store};
use crate::cancel::{CANCELLED, Cancel, POLL};
use crate::error::FindError;
use crate::limits::too_large;

const MAX_REDIRECTS: usize = 10;
const RETRY_PAUSES: [Duration; 2] = [Duration::from_millis(200), Duration::from_millis(600)];

pub enum Failure {
    /// A transient failure, which is worth retrying.
    Transient(String),
    /// A time-out, or no permission. Trying again would only multiply the wait.
    Unreachable(String),
    Final(FindError),
}

fn failed(cause: impl Into<String>) -> Failure {
    Failure::Final(FindError::Failed(cause.into()))
}

pub struct Request<'a> {
    pub url: &'a Url,
    pub settings: &'a WebSettings,
    pub max_bytes: u64,
    pub store: &'a Store,
    pub kept: Option<&'a Metadata>,
    pub download_progress: &'a DownloadProgress,
    pub cancel: &'a Cancel,
}

impl Request<'_> {
    /// Runs the request, and returns `None` if the cached copy is still valid. The async runtime lives on the calling
    /// thread and ends with the request, so no thread is left to stop when the library unloads.
    pub fn run(&self) -> Result<Option<CachedDownload>, Failure> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let cancelled = async {
            while !self.cancel.is_cancelled() {
                tokio::time::sleep(POLL).await;
            }
        };
        let mut reported = 0;
        let outcome = runtime.map_err(|error| failed(format!("networking cannot start: {error}")))?.block_on(async {
            tokio::select! {
                outcome = self.with_retries(&mut reported) => outcome,
                () = cancelled => Err(failed(CANCELLED)),
            }
        });
        self.download_progress.report(&mut reported, 0.0);
        outcome
    }

    async fn with_retries(&self, reported: &mut u64) -> Result<Option<CachedDownload>, Failure> {
        let client = self.client().map_err(|error| failed(format!("networking cannot start: {error}")))?;
        for pause in RETRY_PAUSES {
            match self.attempt(&client, reported).await {
                Err(Failure::Transient(_)) => tokio::time::sleep(pause).await,
                outcome => return outcome,
            }
        }
        self.attempt(&client, reported).await
    }

    fn client(&self) -> Result<Client, Box<dyn Error>> {
        // Mozilla's root certificates are built in, because the platform's verifier needs JNI on Android.
        let roots = rustls::RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.into() };
        #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds for Android with clang alone")]
        let provider = rustls::crypto::ring::default_provider();
        let tls = rustls::ClientConfig::builder_with_provider(Arc::new(provider))
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots)
            .with_no_client_auth();
        let builder = Client::builder()
            .tls_backend_preconfigured(tls)
            .user_agent(concat!("Odori/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .connect_timeout(self.settings.timeout)
            .read_timeout(self.settings.timeout);
        let is_this_machine = match self.url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        };
        Ok(if is_this_machine { builder.no_proxy() } else { builder }.build()?)
    }

    async fn attempt(&self, client: &Client, reported: &mut u64) -> Result<Option<CachedDownload>, Failure> {
        let response = self.follow_redirects(client).await?;
        let status = response.status();
        let answer = format!("the server answered {status}");
        match status {
            StatusCode::NOT_MODIFIED => Ok(None),
            StatusCode::OK | StatusCode::NON_AUTHORITATIVE_INFORMATION => {
                self.receive(response, reported).await.map(Some)
            }
            StatusCode::NOT_FOUND | StatusCode::GONE => Err(Failure::Final(FindError::Absent(answer))),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
                Err(failed(format!("{answer}; the link may be private or expired")))
            }
            StatusCode::TOO_MANY_REQUESTS | StatusCode::REQUEST_TIMEOUT => Err(Failure::Transient(answer)),
            _ if status.is_server_error() => Err(Failure::Transient(answer)),
            _ => Err(failed(answer)),
        }
    }

    /// Follows redirects by hand, so that every hop is checked against the same settings as the first URL.
    async fn follow_redirects(&self, client: &Client) -> Result<Response, Failure> {
        let mut url = self.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let mut request = client.get(url.clone());
            match self.kept.map(|kept| (&kept.etag, &kept.last_modified)) {
                Some((Some(etag), _)) => request = request.header(header::IF_NONE_MATCH, etag),
                Some((None, Some(time))) => request = request.header(header::IF_MODIFIED_SINCE, time),
                _ => {}
            }
            let response =
                request.send().await.map_err(|error| self.transport("the server cannot be reached", error))?;
            let Some(location) =
                response.headers().get(header::LOCATION).filter(|_| response.status().is_redirection())
            else {
                return Ok(response);
            };
            url = url
                .join(&String::from_utf8_lossy(location.as_bytes()))
                .map_err(|_| failed("it redirects to an invalid address"))?;
            let refused = |cause| Failure::Final(FindError::Refused(format!("its redirect is refused, since {cause}")));
            self.settings.permit(&url).map_err(refused)?;
        }
        Err(failed(format!("it redirects more than {MAX_REDIRECTS} times, probably in a loop")))
    }

    async fn receive(&self, mut response: Response, reported: &mut u64) -> Result<CachedDownload, Failure> {
        let folder = self.settings.cache_folder.display();
        let unwritable = |error| failed(format!("the download cache in {folder} cannot be written: {error}"));
        let limit = self.max_bytes;
        let fits = |size: u64| if size <= limit { Ok(()) } else { Err(failed(too_large(limit, "download_size_mb"))) };
        let expected = response.content_length();
        fits(expected.unwrap_or(0))?;

        let text = |name: HeaderName| response.headers().get(name)?.to_str().ok().map(str::to_owned);
        let metadata =
            Metadata { etag: text(header::ETAG), last_modified: text(header::LAST_MODIFIED), ..Metadata::default() };
        let mut part = self.store.begin().map_err(unwritable)?;
        let (mut size, mut start) = (0, Vec::new());
        while let Some(chunk) =
            response.chunk().await.map_err(|error| self.transport("the connection was cut", error))?
        {
            size += chunk.len() as u64;
            fits(size)?;
            start.extend(chunk.iter().take(512 - start.len()));
            if is_web_page(&start) {
                return Err(failed(
                    "the server sent a web page in place of the file, probably a sign-in or preview page. \
                     Use a direct link that anyone may open",
                ));
            }
            part.write(&chunk).map_err(unwritable)?;
            self.download_progress.report(reported, expected.map_or(0.0, |expected| size as f64 / expected as f64));
        }
        self.store.finish(part, metadata, self.settings.cache_bytes).map_err(unwritable)
    }

    fn transport(&self, what: &str, error: reqwest::Error) -> Failure {
        if error.is_connect() && self.settings.lacks_permission {
            return Failure::Unreachable(format!("{what}: {}", super::NO_PERMISSION));
        }
        if error.is_timeout() {
            let seconds = self.settings.timeout.as_secs_f32();
            return Failure::Unreachable(format!(
                "it timed out: the server sent nothing for {seconds} s (odori/web/timeout)"
            ));
        }
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
        Failure::Transient(format!("{what} ({})", causes.last().map(ToString::to_string).unwrap_or_default()))
    }
}

/// Whether a download begins like HTML. None of the formats that Odori reads starts with a tag.
fn is_web_page(start: &[u8]) -> bool {
    let text = String::from_utf8_lossy(start).to_lowercase();
    text.trim_start_matches(['\u{FEFF}', ' ', '\t', '\r', '\n']).starts_with('<')
        && ["<!doctype html", "<html", "<head", "<body", "<script", "<form"].iter().any(|tag| text.contains(tag))
}

//! One GET, with its redirects and retries, streamed to the cache.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use reqwest::cookie::Jar;
use reqwest::header;
use reqwest::{Client, Response, StatusCode, redirect};
use url::{Host, Url};

use super::WebSettings;
use super::body::{Body, is_web_page, may_be_stored};
use super::store::{CachedDownload, Store, Validator};
use crate::cache_folder::digest;
use crate::cancel::{CANCELLED, Cancel, POLL};
use crate::error::FindError;
use crate::limits::too_large;
use crate::progress;

const MAX_REDIRECTS: usize = 10;
const RETRY_PAUSES: [Duration; 2] = [Duration::from_millis(200), Duration::from_millis(600)];
/// For the progress of a download whose size or speed is not known yet.
const USUAL_BYTES: u64 = 8 << 20;
const USUAL_BYTES_PER_SECOND: f32 = 4e6;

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
    pub validator: Option<&'a Validator>,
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
        runtime.map_err(|error| failed(format!("networking cannot start: {error}")))?.block_on(async {
            tokio::select! {
                outcome = self.with_retries() => outcome,
                () = cancelled => Err(failed(CANCELLED)),
            }
        })
    }

    async fn with_retries(&self) -> Result<Option<CachedDownload>, Failure> {
        for pause in RETRY_PAUSES {
            match self.attempt().await {
                Err(Failure::Transient(_)) => tokio::time::sleep(pause).await,
                outcome => return outcome,
            }
        }
        self.attempt().await
    }

    /// A client for one address. It uses the system's proxy, except to reach this machine.
    fn client(&self, url: &Url, cookies: &Arc<Jar>) -> Result<Client, Box<dyn Error>> {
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
            .cookie_provider(cookies.clone())
            .redirect(redirect::Policy::none())
            .connect_timeout(self.settings.timeout)
            .read_timeout(self.settings.timeout);
        let is_this_machine = match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        };
        Ok(if is_this_machine { builder.no_proxy() } else { builder }.build()?)
    }

    async fn attempt(&self) -> Result<Option<CachedDownload>, Failure> {
        let (response, source) = self.follow_redirects().await?;
        let status = response.status();
        let answer = format!("the server answered {status}");
        match status {
            StatusCode::NOT_MODIFIED if self.validator_for(&source).is_some() => Ok(None),
            StatusCode::OK | StatusCode::NON_AUTHORITATIVE_INFORMATION => {
                self.receive(response, &source).await.map(Some)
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

    /// Follows redirects by hand, so that every hop is checked against the same settings as the first URL. Returns
    /// the last response with its address.
    async fn follow_redirects(&self) -> Result<(Response, Url), Failure> {
        // Some links set a cookie on one hop and demand it on the next. None outlives its chain.
        let (mut url, cookies) = (self.url.clone(), Arc::new(Jar::default()));
        for _ in 0..=MAX_REDIRECTS {
            let client = self.client(&url, &cookies);
            let client = client.map_err(|error| failed(format!("networking cannot start: {error}")))?;
            let mut request = client.get(url.clone()).header(header::ACCEPT_ENCODING, "gzip");
            match self.validator_for(&url).map(|own| (&own.etag, &own.last_modified)) {
                Some((Some(etag), _)) => request = request.header(header::IF_NONE_MATCH, etag),
                Some((None, Some(time))) => request = request.header(header::IF_MODIFIED_SINCE, time),
                _ => {}
            }
            let response =
                request.send().await.map_err(|error| self.transport("the server cannot be reached", error))?;
            let Some(location) =
                response.headers().get(header::LOCATION).filter(|_| response.status().is_redirection())
            else {
                return Ok((response, url));
            };
            url = url
                .join(&String::from_utf8_lossy(location.as_bytes()))
                .map_err(|_| failed("it redirects to an invalid address"))?;
            let refused = |cause| Failure::Final(FindError::Refused(format!("its redirect is refused, since {cause}")));
            self.settings.permit(&url).map_err(refused)?;
        }
        Err(failed(format!("it redirects more than {MAX_REDIRECTS} times, probably in a loop")))
    }

    fn validator_for(&self, url: &Url) -> Option<&Validator> {
        self.validator.filter(|validator| validator.source == digest(url.as_str().as_bytes()))
    }

    async fn receive(&self, mut response: Response, source: &Url) -> Result<CachedDownload, Failure> {
        let folder = self.settings.cache_folder.display();
        let unwritable = |error| failed(format!("the download cache in {folder} cannot be written: {error}"));
        let oversized = || failed(too_large(self.max_bytes, "download_size_mb"));
        let expected = response.content_length();
        if expected.is_some_and(|size| size > self.max_bytes) {
            return Err(oversized());
        }
        progress::expect(expected.unwrap_or(USUAL_BYTES) as f32 / USUAL_BYTES_PER_SECOND);

        let part = self.store.begin(self.max_bytes).map_err(unwritable)?;
        let mut body = Body::new(response.headers(), part)
            .map_err(|name| failed(format!("the server compressed it as {name}, which was not asked for")))?;
        let mut received = 0;
        while let Some(chunk) =
            response.chunk().await.map_err(|error| self.transport("the connection was cut", error))?
        {
            received += chunk.len() as u64;
            match body.write(&chunk) {
                _ if body.part().is_too_large() || received > self.max_bytes => return Err(oversized()),
                Err(error) if error.raw_os_error().is_some() => return Err(unwritable(error)),
                Err(error) => return Err(failed(format!("the server's gzip is damaged: {error}"))),
                Ok(()) => {}
            }
            if is_web_page(body.part().start()) {
                return Err(failed(
                    "the server sent a web page in place of the file, probably a sign-in or preview page. \
                     Use a direct link that anyone may open",
                ));
            }
            progress::reach(received as f32 / expected.unwrap_or(received + USUAL_BYTES) as f32);
        }
        let validator = body.validator(response.headers(), source);
        let part = body.finish().map_err(|error| Failure::Transient(format!("the connection was cut ({error})")))?;
        let cache_bytes = may_be_stored(response.headers()).then_some(self.settings.cache_bytes);
        self.store.finish(part, validator, cache_bytes).map_err(unwritable)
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

//! The one place where HTTP and TLS are set up.

use std::error::Error;
use std::net::IpAddr;
use std::time::Duration;

use reqwest::redirect::Policy;
use reqwest::{Client, Url};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);

/// HTTP could not be set up.
#[derive(Debug, thiserror::Error)]
#[error("cannot set up HTTP: {0}; check the system's certificates and the proxy variables")]
pub struct HttpClientError(String);

/// A client for `url`. One that sends credentials must not follow redirects, which would carry them to another host.
pub fn client(url: &Url, follow_redirects: bool) -> Result<Client, HttpClientError> {
    // It fails only when a provider is installed already.
    #[expect(deprecated, reason = "the alternative needs a C and assembly toolchain of its own to build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut builder =
        Client::builder().user_agent(concat!("toolbang/", env!("CARGO_PKG_VERSION"))).connect_timeout(CONNECT_TIMEOUT);
    if !follow_redirects {
        builder = builder.redirect(Policy::none());
        if url.scheme() == "http" {
            // Loading the system's certificates takes longer than all the rest of start-up.
            builder = builder.tls_certs_only([]);
        }
    }
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    if host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback()) {
        builder = builder.no_proxy();
    }
    builder.build().map_err(|error| HttpClientError(with_causes(&error)))
}

/// An error and its causes on one line. With network errors, the last cause is the one that helps.
pub fn with_causes(error: &(dyn Error + 'static)) -> String {
    let mut text = error.to_string();
    for cause in std::iter::successors(error.source(), |&error| error.source()).map(ToString::to_string) {
        if !text.contains(&cause) {
            text = format!("{text}: {cause}");
        }
    }
    text
}

//! Where a provider is reached, and with which key.
//!
//! Both come from the process's environment and from nowhere else, so no file of a repository can redirect a key.

use reqwest::{Method, RequestBuilder, Url};
use toolbang_tools::Environment;
use toolbang_tools::http::{self, HttpClientError};

use super::model::{Api, Provider};

/// Why a provider cannot be contacted at all.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    /// The provider needs a key.
    #[error("no key for {provider}: set {variable} in the environment")]
    NoKey {
        /// The provider's name.
        provider: &'static str,
        /// Where its key is looked for.
        variable: &'static str,
    },
    /// The address is missing or unusable.
    #[error("set {0} to the endpoint's http or https address, such as http://127.0.0.1:8080/v1")]
    Address(String),
    /// The HTTP client could not be built, usually for want of root certificates.
    #[error(transparent)]
    Client(#[from] HttpClientError),
}

pub(super) struct Endpoint {
    /// Ends in a slash, so that a path can be joined to it.
    pub base: Url,
    pub key: Option<String>,
    pub http: reqwest::Client,
}

impl Provider {
    /// Whether the environment holds a key or an address for this provider.
    pub fn is_set_up(&self, environment: &Environment) -> bool {
        self.key(environment).is_some() || (!self.needs_key && self.address(environment).is_some())
    }

    fn key(&self, environment: &Environment) -> Option<String> {
        self.key_variables.iter().find_map(|name| variable(environment, name))
    }

    /// The name and value of the variable that sets this provider's address. The providers' own SDKs use `_BASE_URL`.
    fn address(&self, environment: &Environment) -> Option<(String, String)> {
        ["API_URL", "BASE_URL"].into_iter().find_map(|suffix| {
            let name = format!("{}_{suffix}", self.name.to_ascii_uppercase());
            variable(environment, &name).map(|value| (name, value))
        })
    }
}

fn variable(environment: &Environment, name: &str) -> Option<String> {
    environment.text(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

impl Endpoint {
    pub(super) fn from_env(provider: &Provider, environment: &Environment) -> Result<Self, SetupError> {
        let (variable, address) = provider.address(environment).unwrap_or_else(|| {
            (format!("{}_API_URL", provider.name.to_ascii_uppercase()), provider.default_url.unwrap_or_default().into())
        });
        let base = base_url(&address, provider.api).ok_or(SetupError::Address(variable))?;
        let key = provider.key(environment);
        if provider.needs_key && key.is_none() {
            return Err(SetupError::NoKey { provider: provider.name, variable: provider.key_variables[0] });
        }
        Ok(Self { http: http::client(&base, false)?, base, key })
    }

    /// A request for `path` under the base, with the base's query, and the key as a bearer token.
    pub(super) fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let mut url = self.base.clone();
        url.set_path(&format!("{}{path}", self.base.path()));
        let request = self.http.request(method, url);
        match &self.key {
            Some(key) => request.bearer_auth(key),
            None => request,
        }
    }
}

/// The base of the API, from a bare host, a base or a full chat address.
fn base_url(address: &str, api: Api) -> Option<Url> {
    let mut url = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    let path = url.path().trim_end_matches('/');
    let without_route = ["/chat/completions", "/responses", "/messages"].iter().find_map(|end| path.strip_suffix(end));
    let base = match (without_route, api) {
        (Some(base), _) => format!("{base}/"),
        (None, Api::Gemini) if path.is_empty() => "/v1beta/".to_owned(),
        (None, Api::Anthropic) if !path.ends_with("/v1") => format!("{path}/v1/"),
        (None, _) if path.is_empty() => "/v1/".to_owned(),
        (None, _) => format!("{path}/"),
    };
    url.set_path(&base);
    Some(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_address_gives_the_base() {
        for (address, api, base) in [
            ("http://h:1", Api::Compatible, "http://h:1/v1/"),
            ("http://h:1/v1", Api::Compatible, "http://h:1/v1/"),
            ("http://h:1/v1/chat/completions/", Api::Compatible, "http://h:1/v1/"),
            ("http://h:1/chat/completions?version=2", Api::Compatible, "http://h:1/?version=2"),
            ("https://h/gateway", Api::Anthropic, "https://h/gateway/v1/"),
            ("https://h", Api::Gemini, "https://h/v1beta/"),
        ] {
            assert_eq!(base_url(address, api).unwrap().as_str(), base);
        }
        assert_eq!(base_url("localhost:8080", Api::Compatible), None);
    }
}

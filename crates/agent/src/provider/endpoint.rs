//! Where a provider is reached, and with which key.
//!
//! Both come from the process's environment and from nowhere else, so no file of a repository can redirect a key.

use reqwest::Url;
use toolbang_tools::Environment;

use super::model::{Dialect, Provider};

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
    #[error("{0}")]
    Client(String),
}

pub(super) struct Endpoint {
    /// Ends in a slash, so that a path can be joined to it.
    pub base: Url,
    pub key: Option<String>,
}

impl Provider {
    /// Whether the environment holds a key or an address for this provider.
    pub fn is_set_up(&self, environment: &Environment) -> bool {
        self.key(environment).is_some() || (!self.needs_key && self.address(environment).is_some())
    }

    fn key(&self, environment: &Environment) -> Option<String> {
        self.key_variables.iter().find_map(|name| variable(environment, name))
    }

    /// The variable that moves this provider, and its value. `_BASE_URL` is the spelling of the providers' own SDKs.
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
        let base = base_url(&address, provider.dialect).ok_or(SetupError::Address(variable))?;
        let endpoint = Self { base, key: provider.key(environment) };
        if provider.needs_key && endpoint.key.is_none() {
            return Err(SetupError::NoKey { provider: provider.name, variable: provider.key_variables[0] });
        }
        Ok(endpoint)
    }
}

/// The base of the API, from a bare host, a base or a full chat address.
fn base_url(address: &str, dialect: Dialect) -> Option<Url> {
    let mut url = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    let path = url.path().trim_end_matches('/');
    let of_full_address =
        ["/chat/completions", "/responses", "/messages"].iter().find_map(|end| path.strip_suffix(end));
    let base = match (of_full_address, dialect) {
        (Some(base), _) => format!("{base}/"),
        (None, Dialect::Gemini) if path.is_empty() => "/v1beta/".to_owned(),
        (None, Dialect::Anthropic) if !path.ends_with("/v1") => format!("{path}/v1/"),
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
        for (address, dialect, base) in [
            ("http://h:1", Dialect::Compatible, "http://h:1/v1/"),
            ("http://h:1/v1", Dialect::Compatible, "http://h:1/v1/"),
            ("http://h:1/v1/chat/completions/", Dialect::Compatible, "http://h:1/v1/"),
            ("http://h:1/chat/completions?version=2", Dialect::Compatible, "http://h:1/?version=2"),
            ("https://h/gateway", Dialect::Anthropic, "https://h/gateway/v1/"),
            ("https://h", Dialect::Gemini, "https://h/v1beta/"),
        ] {
            assert_eq!(base_url(address, dialect).unwrap().as_str(), base);
        }
        assert_eq!(base_url("localhost:8080", Dialect::Compatible), None);
    }
}

//! Which values in the environment must not reach a model.

use std::collections::BTreeSet;
use std::path::Path;

use memchr::memmem::Finder;

use crate::Environment;
use crate::output::{self, Masker};
use crate::variables::{may_be_secret, sounds_secret};

/// Shorter values turn up in ordinary text.
const SHORTEST: usize = 8;

/// Passwords that every tutorial uses, and words that switch a feature. Masking them would garble output.
const STOCK_VALUES: &str = "changeit changeme clickhouse database development disabled elasticsearch keycloak localhost \
    localstack minioadmin mysecretpassword optional password postgres postgresql production rabbitmq required undefined";

/// One value to mask.
#[derive(Clone)]
pub(crate) struct Secret {
    pub(crate) finder: Finder<'static>,
    pub(crate) mask: String,
}

/// The values to mask.
#[derive(Clone, Default)]
pub struct Secrets {
    pub(crate) values: Vec<Secret>,
}

impl Secrets {
    /// The values of the `declared` variables, of those whose names sound secret, and the passwords in addresses.
    pub fn find(environment: &Environment, declared: &BTreeSet<String>) -> Self {
        let mut secrets = Self::default();
        for (name, value) in environment.iter().filter(|(_, value)| value.len() >= SHORTEST) {
            let (name, text) = (name.to_string_lossy(), value.to_string_lossy());
            let is_declared = declared.contains(&*name);
            let seems_secret = sounds_secret(&name) || (is_random(&text) && may_be_secret(&name));
            if is_declared || (seems_secret && !is_stock(&text) && !is_path(&name, &text)) {
                secrets.add(&name, value.as_encoded_bytes());
            }
            for password in passwords_in(&text).filter(|password| is_declared || !is_stock(password)) {
                secrets.add(&name, password.as_bytes());
                secrets.add(&name, &percent_encoding::percent_decode_str(password).collect::<Vec<u8>>());
            }
        }
        secrets
    }

    /// `text` with every secret masked.
    pub fn mask(&self, text: &str) -> String {
        let mut out = Vec::with_capacity(text.len());
        let mut masker = Masker::new(self);
        masker.push(text.as_bytes(), &mut out);
        masker.finish(&mut out);
        String::from_utf8_lossy(&out).into_owned()
    }

    /// Whether any secret is in `bytes`.
    pub fn occur_in(&self, bytes: &[u8]) -> bool {
        self.values.iter().any(|secret| secret.finder.find(bytes).is_some())
    }

    /// Adds a value in each form that output may carry it in: as it is, cleaned, in JSON, and as `set -x` quotes it.
    pub(crate) fn add(&mut self, name: &str, value: &[u8]) {
        let text = String::from_utf8_lossy(value);
        if text.chars().count() < SHORTEST {
            return;
        }
        let trimmed = Some(value.trim_ascii()).filter(|trimmed| trimmed.len() >= SHORTEST).unwrap_or(value);
        let json = serde_json::Value::from(text.trim()).to_string();
        let traced = text.trim().replace('\'', r"'\''");
        let cleaned = output::clean(trimmed);
        // A key of several lines may be shown indented, or in part.
        let lines =
            text.lines().map(str::trim).filter(|line| is_random(line) && !line.contains(' ')).map(str::as_bytes);
        for form in [trimmed, &cleaned, &json.as_bytes()[1..json.len() - 1], traced.as_bytes()].into_iter().chain(lines)
        {
            if form.len() >= SHORTEST && !self.values.iter().any(|secret| secret.finder.needle() == form) {
                self.values.push(Secret { finder: Finder::new(form).into_owned(), mask: format!("[masked:{name}]") });
            }
        }
    }
}

impl std::fmt::Debug for Secrets {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_list().entries(self.values.iter().map(|secret| &secret.mask)).finish()
    }
}

fn is_stock(value: &str) -> bool {
    STOCK_VALUES.split(' ').any(|stock| stock.eq_ignore_ascii_case(value))
}

/// Base64 may start with a slash too, so an absolute path has to start in a folder that exists, or be named a path.
fn is_path(name: &str, value: &str) -> bool {
    let is_named_so = ["_FILE", "_PATH", "_DIR"].iter().any(|suffix| name.ends_with(suffix));
    let starts_in_a_folder = || {
        let first = value.strip_prefix('/').and_then(|rest| rest.split_once('/')).map(|(first, _)| first);
        first.is_some_and(|first| !first.is_empty() && Path::new("/").join(first).is_dir())
    };
    let is_relative = ["~/", "./", "../"].iter().any(|prefix| value.starts_with(prefix));
    !value.contains('\n') && (is_relative || (is_named_so && value.contains(['/', '.'])) || starts_in_a_folder())
}

/// Whether a value is long and mixed enough to have been generated.
fn is_random(value: &str) -> bool {
    value.len() >= 16 && value.contains(|c: char| c.is_ascii_digit()) && value.contains(char::is_alphabetic)
}

/// The secrets inside URLs and connection strings: `user:password@host`, `token@host` and `password=...`.
fn passwords_in(value: &str) -> impl Iterator<Item = &str> {
    let urls = value.split("://").skip(1).chain(Some(value).filter(|value| value.contains("@tcp(")));
    let in_logins = urls.filter_map(|url| {
        // People leave `@` and `/` in passwords unescaped, but `host:8080/@scope` has none.
        let (login, _) = url.split(char::is_whitespace).next()?.rsplit_once('@')?;
        let Some((user, password)) = login.split_once(':') else {
            return (is_random(login) && !login.contains('/')).then_some(login);
        };
        let is_port = password.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
        (!user.contains('/') && !is_port).then_some(password)
    });
    let pairs = value
        .split(['?', '&', ';', ' '])
        .filter_map(|pair| pair.split_once('='))
        .filter(|(_, value)| value.len() >= SHORTEST);
    let in_pairs =
        pairs.filter(|(key, value)| (key.eq_ignore_ascii_case("pwd") || sounds_secret(key)) && !is_path(key, value));
    in_logins.chain(in_pairs.map(|(_, password)| password.trim_matches(['"', '\''])))
}

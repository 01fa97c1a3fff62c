//! Which values must not reach a model or a file of ours.
//!
//! [`KnownSecrets`] gathers them from the environment, `.env` files, settings and commands. It gives a [`Secrets`],
//! which holds each in every form that it may be printed in, and does all masking.

mod files;
mod forms;
mod guess;
mod known;
mod search;

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub(crate) use self::files::mentions_dotenv;
use self::guess::{Guesser, is_stock, passwords_in};
pub use self::known::KnownSecrets;
use self::search::{Form, Search};
use crate::Environment;
use crate::output::Masker;

/// Shorter values turn up in ordinary text.
const SHORTEST: usize = 8;

const MASK_START: &str = "[masked:";

/// Names and values.
type Pairs = BTreeSet<(String, String)>;

/// Writes what is shown in place of the secret called `name`.
pub(crate) fn write_mask(name: &str, out: &mut Vec<u8>) {
    out.extend([MASK_START, name, "]"].into_iter().flat_map(str::bytes));
}

/// The name inside each mask that `text` holds.
pub fn masks_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(MASK_START).skip(1).filter_map(|rest| {
        let (name, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_alphanumeric() && !"_-.".contains(c))?);
        (!name.is_empty() && after.starts_with(']')).then_some(name)
    })
}

/// The values to mask.
#[derive(Clone, Default)]
pub struct Secrets {
    pub(crate) search: Search,
}

impl Secrets {
    /// The values of the `declared` variables, of those whose names sound secret, and the passwords in addresses.
    pub fn find(environment: &Environment, declared: &BTreeSet<String>) -> Self {
        Self::find_with(environment, declared, &BTreeSet::new(), &BTreeSet::new())
    }

    /// The same with more `variables` to judge, and more `values` that are secret for certain.
    fn find_with(environment: &Environment, declared: &BTreeSet<String>, variables: &Pairs, values: &Pairs) -> Self {
        // Where two have one value, the first names the mask.
        let more = values.iter().chain(variables).map(|(name, value)| (name.as_ref(), value.as_ref()));
        let environment: Environment = environment.iter().chain(more).collect();
        let (mut all, guesser) = (Vec::new(), Guesser::new(&environment));
        let mut add = |name: &str, value: &[u8]| {
            if String::from_utf8_lossy(value).chars().count() >= SHORTEST {
                let trimmed = Some(value.trim_ascii()).filter(|trimmed| trimmed.len() >= SHORTEST).unwrap_or(value);
                let name: Arc<str> = name.into();
                all.extend(forms::of(trimmed).into_iter().map(|bytes| Form { bytes, name: name.clone() }));
            }
        };
        for (name, value) in environment.iter().filter(|(_, value)| value.len() >= SHORTEST) {
            let (name, text) = (name.to_string_lossy(), value.to_string_lossy());
            let is_declared =
                declared.contains(&*name) || values.iter().any(|known| known.0 == name && known.1 == text);
            if is_declared || guesser.is_secret(&name, &text) {
                add(&name, value.as_encoded_bytes());
            }
            // Declaring an address must not hide every `postgres` in the output because that is its password.
            let is_ordinary = |password| if is_declared { is_stock(password) } else { guesser.is_ordinary(password) };
            for password in passwords_in(&text).filter(|password| !is_ordinary(*password)) {
                add(&name, password.as_bytes());
                add(&name, &percent_encoding::percent_decode_str(password).collect::<Vec<u8>>());
            }
        }
        Self { search: Search::new(all) }
    }

    /// `text` with every secret masked.
    pub fn mask(&self, text: &str) -> String {
        let mut out = Vec::with_capacity(text.len());
        let mut masker = Masker::new(self);
        masker.push(text.as_bytes(), &mut out);
        masker.finish(&mut out);
        String::from_utf8_lossy(&out).into_owned()
    }

    /// Masks `text` where it is, and says whether it held a secret.
    pub fn mask_in_place(&self, text: &mut String) -> bool {
        let has_secret = self.name_in(text.as_bytes()).is_some();
        if has_secret {
            *text = self.mask(text);
        }
        has_secret
    }

    /// Masks every string and key of a JSON `value`, and says whether it held a secret.
    pub fn mask_json(&self, value: &mut Value) -> bool {
        match value {
            Value::String(text) => self.mask_in_place(text),
            Value::Array(items) => items.iter_mut().fold(false, |found, item| self.mask_json(item) | found),
            Value::Object(fields) => {
                let is_in_keys = fields.keys().any(|key| self.name_in(key.as_bytes()).is_some());
                if is_in_keys {
                    *fields = std::mem::take(fields).into_iter().map(|(key, item)| (self.mask(&key), item)).collect();
                }
                fields.values_mut().fold(is_in_keys, |found, item| self.mask_json(item) | found)
            }
            _ => false,
        }
    }

    /// Any `data` with all its text masked. `None` if it can no longer be what it was, as when a secret is the name of
    /// one of its fields.
    pub fn masked<T: Serialize + DeserializeOwned>(&self, data: T) -> Option<T> {
        if self.is_empty() {
            return Some(data);
        }
        let mut value = serde_json::to_value(&data).ok()?;
        if self.mask_json(&mut value) { serde_json::from_value(value).ok() } else { Some(data) }
    }

    /// The name of a secret that is in `bytes`, if one is.
    pub fn name_in(&self, bytes: &[u8]) -> Option<&str> {
        self.search.matches(bytes).next().map(|(_, form)| &*form.name)
    }

    /// Whether a mask with this `name` stands for one of these secrets.
    pub fn has_name(&self, name: &str) -> bool {
        self.search.forms().iter().any(|form| *form.name == *name)
    }

    /// Whether the whole of `value` is a secret.
    fn is_one(&self, value: &[u8]) -> bool {
        self.search.matches(value).next().is_some_and(|(_, form)| form.bytes == value)
    }

    /// Whether there is nothing to mask.
    pub fn is_empty(&self) -> bool {
        self.search.forms().is_empty()
    }
}

impl std::fmt::Debug for Secrets {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.search.forms().iter().map(|form| &form.name).collect::<BTreeSet<_>>().fmt(formatter)
    }
}

//! Which values in the environment must not reach a model.

mod guess;

use std::collections::BTreeSet;

use memchr::memmem::Finder;

use self::guess::{Guesser, is_random, passwords_in};
use crate::Environment;
use crate::output::{self, Masker};

/// Shorter values turn up in ordinary text.
const SHORTEST: usize = 8;

const MASK_START: &str = "[masked:";

/// One value to mask.
#[derive(Clone)]
pub(crate) struct Secret {
    pub(crate) finder: Finder<'static>,
    /// The variable that it came from.
    pub(crate) name: String,
}

impl Secret {
    /// What is shown in its place.
    pub(crate) fn write_mask(&self, out: &mut Vec<u8>) {
        out.extend([MASK_START, &self.name, "]"].into_iter().flat_map(str::bytes));
    }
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
    pub(crate) values: Vec<Secret>,
}

impl Secrets {
    /// The values of the `declared` variables, of those whose names sound secret, and the passwords in addresses.
    pub fn find(environment: &Environment, declared: &BTreeSet<String>) -> Self {
        let (mut secrets, guesser) = (Self::default(), Guesser(environment));
        for (name, value) in environment.iter().filter(|(_, value)| value.len() >= SHORTEST) {
            let (name, text) = (name.to_string_lossy(), value.to_string_lossy());
            let is_declared = declared.contains(&*name);
            if is_declared || guesser.is_secret(&name, &text) {
                secrets.add(&name, value.as_encoded_bytes());
            }
            for password in passwords_in(&text).filter(|password| is_declared || !guesser.is_ordinary(password)) {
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

    /// The name of a secret that is in `bytes`, if one is.
    pub fn name_in(&self, bytes: &[u8]) -> Option<&str> {
        self.values.iter().find(|secret| secret.finder.find(bytes).is_some()).map(|secret| secret.name.as_str())
    }

    /// Whether a mask with this `name` stands for one of these secrets.
    pub fn has_name(&self, name: &str) -> bool {
        self.values.iter().any(|secret| secret.name == name)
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
        let lines = text
            .split(['\n', '\r'])
            .map(str::trim)
            .filter(|line| is_random(line) && !line.contains(' '))
            .map(str::as_bytes);
        for form in [trimmed, &cleaned, &json.as_bytes()[1..json.len() - 1], traced.as_bytes()].into_iter().chain(lines)
        {
            if form.len() >= SHORTEST && !self.values.iter().any(|secret| secret.finder.needle() == form) {
                self.values.push(Secret { finder: Finder::new(form).into_owned(), name: name.to_owned() });
            }
        }
    }
}

impl std::fmt::Debug for Secrets {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_list().entries(self.values.iter().map(|secret| &secret.name)).finish()
    }
}

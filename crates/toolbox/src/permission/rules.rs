//! The `[permissions]` section of settings: lists of tool names, in which `*` matches anything.

use glob::{MatchOptions, Pattern};
use serde::Deserialize;
use toml_edit::visit::Visit;
use toml_edit::{Formatted, Item};
use toolbang_tools::Diagnostic;

use super::{MarkedBy, Permission};
use crate::settings::{SECTIONS, Settings, SettingsFile};

const SECTION: &str = "permissions";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Section {
    allow: Vec<String>,
    ask: Vec<String>,
    destructive: Vec<String>,
}

/// The lists of the project's and the user's files together.
#[derive(Debug, Default)]
pub(super) struct Rules {
    allow: Names,
    ask: Names,
    destructive: Names,
    /// The names that a file with a fault may be meant to mark as destructive. `None` if no file has one.
    in_doubt: Option<Names>,
}

impl Rules {
    /// Also returns what is wrong with the sections.
    ///
    /// A slip in a file must never let a tool run that the file was meant to hold back. So while a file has a fault,
    /// nothing runs unasked, and every name that it could mean as destructive counts as that.
    pub(super) fn merge(settings: &Settings) -> (Self, Vec<Diagnostic>) {
        let (mut rules, mut faults) = (Self::default(), Vec::new());
        for file in settings.own_files() {
            match file.section::<Section>(SECTION).transpose() {
                Ok(section) => rules.add(section.unwrap_or_default(), file.trusted),
                Err(fault) => {
                    rules.doubt(possibly_destructive(file));
                    faults.push(*fault);
                }
            }
        }
        for broken in settings.broken.iter().filter(|broken| !broken.is_taps) {
            rules.doubt(broken.parsed.as_ref().map_or_else(|| vec!["*".to_owned()], possibly_destructive));
        }
        (rules, faults)
    }

    /// What settings make of the tool called `name`, if they are stricter than its own claim could be.
    pub(super) fn restriction(&self, name: &str) -> Option<Permission> {
        match &self.in_doubt {
            _ if self.destructive.has(name) => Some(Permission::Destructive(MarkedBy::Settings)),
            Some(names) if names.has(name) => Some(Permission::Destructive(MarkedBy::BrokenSettings)),
            _ if self.ask.has(name) => Some(Permission::AskedBySettings),
            Some(_) => Some(Permission::BrokenSettings),
            None => None,
        }
    }

    pub(super) fn allows(&self, name: &str) -> bool {
        self.allow.has(name)
    }

    /// `allow` loosens, so it counts only in a file that is trusted.
    fn add(&mut self, Section { allow, ask, destructive }: Section, is_trusted: bool) {
        self.allow.extend(if is_trusted { allow } else { Vec::new() });
        self.ask.extend(ask);
        self.destructive.extend(destructive);
    }

    fn doubt(&mut self, names: Vec<String>) {
        self.in_doubt.get_or_insert_default().extend(names);
    }
}

/// Every string that is not under a key which we know to mean something else.
fn possibly_destructive(file: &SettingsFile) -> Vec<String> {
    struct Strings(Vec<String>);
    impl<'d> Visit<'d> for Strings {
        fn visit_table_like_kv(&mut self, key: &'d str, item: &'d Item) {
            let means_something_else = ["allow", "ask"].contains(&key) || (key != SECTION && SECTIONS.contains(&key));
            if !means_something_else {
                self.visit_item(item);
            }
        }

        fn visit_string(&mut self, text: &'d Formatted<String>) {
            self.0.extend(text.value().split([',', ' ']).map(str::to_owned));
        }
    }
    let mut strings = Strings(Vec::new());
    strings.visit_table(file.table());
    strings.0
}

#[derive(Debug, Default)]
struct Names(Vec<Pattern>);

impl Names {
    /// Only `*` and `?` are special, so that no entry can fail to be a pattern and be dropped.
    fn extend(&mut self, written: Vec<String>) {
        self.0.extend(written.into_iter().filter_map(|entry| {
            let mut characters: Vec<char> = entry.chars().collect();
            characters.dedup_by(|a, b| *a == '*' && *b == '*');
            Pattern::new(&String::from_iter(characters).replace('[', "[[]")).ok()
        }));
    }

    /// Case does not count, because on macOS `Deploy` finds the file `deploy`.
    fn has(&self, name: &str) -> bool {
        let options = MatchOptions { case_sensitive: false, ..MatchOptions::new() };
        self.0.iter().any(|pattern| pattern.matches_with(name, options))
    }
}

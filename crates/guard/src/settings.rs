//! The `[guard]` section. What loosens counts only in the user's file or a trusted one.

use std::collections::HashMap;

use serde::{Deserialize, Deserializer};
use toolbang_shell::Invocation;
use toolbang_toolbox::settings::Settings;
use toolbang_tools::Diagnostic;

use crate::{Pattern, Rule};

/// Which rules apply, and to what.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GuardSettings {
    /// Globs on the names of packages that are real.
    pub(crate) packages: Vec<String>,
    off: Vec<Rule>,
    except: HashMap<Rule, Vec<Pattern>>,
    log: Option<bool>,
    rewrite: Option<bool>,
}

impl GuardSettings {
    /// Merges the files that count. A fault is an error in any file, trusted or not.
    pub fn load(settings: &Settings) -> Result<Self, Box<Diagnostic>> {
        let mut merged = Self::default();
        let sections = settings.section::<Self>("guard")?;
        // A denial is stricter than a rewrite, so any file may ask for that.
        merged.rewrite = Some(sections.iter().all(|section| section.value.rewrites()));
        for section in sections.into_iter().filter(|section| section.file.trusted) {
            merged.packages.extend(section.value.packages);
            merged.off.extend(section.value.off);
            for (rule, patterns) in section.value.except {
                merged.except.entry(rule).or_default().extend(patterns);
            }
            // Either the project or the user may decline the log.
            merged.log = Some(merged.keeps_log() && section.value.log != Some(false));
        }
        Ok(merged)
    }

    /// A faulty section leaves every rule on.
    pub(crate) fn usable(settings: &Settings) -> Self {
        Self::load(settings)
            .inspect_err(|error| tracing::debug!("guard settings not used: {error}"))
            .unwrap_or_default()
    }

    /// Whether `rule` is turned on.
    pub fn has(&self, rule: Rule) -> bool {
        !self.off.contains(&rule)
    }

    pub(crate) fn applies(&self, rule: Rule, invocation: &Invocation) -> bool {
        self.has(rule) && !self.except.get(&rule).into_iter().flatten().any(|pattern| pattern.matches(invocation))
    }

    pub(crate) fn rewrites(&self) -> bool {
        self.rewrite != Some(false)
    }

    pub(crate) fn keeps_log(&self) -> bool {
        self.log != Some(false)
    }
}

impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

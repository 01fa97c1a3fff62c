//! What a model is told before it sees any tool. Some clients show nothing else at first.

use std::collections::BTreeMap;
use std::fmt::Write;

use toolbang_tools::Secrets;
use toolbang_tools::output::{abbreviate, summary};

use crate::{Catalog, Toolbox};

/// Clients cut instructions at 2,048 characters.
const CATALOG_BYTES: usize = 1200;

const PURPOSE: &str =
    "These are this repository's own tools. Use one whenever it fits, rather than a raw command or a guessed URL.";
const PIPES: &str = "From a shell, `toolbang call A --param value | toolbang call --stdin PARAM B` moves data between tools without it entering your context.";

impl Toolbox {
    /// The purpose, the tools in brief, how to pipe them, and anything that the user should hear of.
    pub fn instructions(&self) -> String {
        let catalog = self.catalog();
        catalog.instructions(&self.secrets())
    }
}

impl Catalog {
    /// Each part is masked before it is shortened, because half a secret no longer matches.
    fn instructions(&self, secrets: &Secrets) -> String {
        let overview = if self.tools.is_empty() {
            "There are none yet; `toolbang new NAME` makes one in .agents/tools/.".to_owned()
        } else if self.is_searched() {
            self.search_overview()
        } else {
            self.roll_call(secrets)
        };
        let notices: Vec<String> = self.notices().iter().take(3).map(|notice| secrets.mask(notice)).collect();
        let notices = notices.iter().map(|notice| abbreviate(notice, 200));
        [PURPOSE.into(), overview.into(), PIPES.into()].into_iter().chain(notices).collect::<Vec<_>>().join("\n")
    }

    /// How many tools are behind search, and what about.
    pub fn search_overview(&self) -> String {
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        let words = self.tools.iter().flat_map(|(tool, _)| tool.name().split(|c: char| !c.is_ascii_alphabetic()));
        for word in words.filter(|word| word.len() > 1) {
            *counts.entry(word).or_default() += 1;
        }
        let mut topics: Vec<(&str, usize)> = counts.into_iter().collect();
        topics.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        let topics = list_within(topics.into_iter().map(|(word, _)| word), CATALOG_BYTES / 2);
        format!(
            "There are {} tools: find the one you need with search_tools. Words in their names: {topics}",
            self.tools.len()
        )
    }

    /// Each name with what it does, or if that is too long, names alone.
    fn roll_call(&self, secrets: &Secrets) -> String {
        let mut lines = String::new();
        for (tool, _) in &self.tools {
            let _ = writeln!(lines, "- {}: {}", tool.name(), summary(&secrets.mask(&tool.header().description), 80));
            if lines.len() > CATALOG_BYTES {
                return format!(
                    "Tools: {}",
                    list_within(self.tools.iter().map(|(tool, _)| tool.name()), CATALOG_BYTES)
                );
            }
        }
        lines.trim_end().to_owned()
    }
}

fn list_within<'a>(items: impl Iterator<Item = &'a str>, bytes: usize) -> String {
    let mut list = String::new();
    for item in items {
        let separator = if list.is_empty() { "" } else { ", " };
        if list.len() + item.len() > bytes {
            return list + separator + "and more";
        }
        list = list + separator + item;
    }
    list
}

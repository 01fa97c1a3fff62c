//! What the user has allowed for one run of the agent, with `--allow`.

use std::sync::Arc;

use toolbang_tools::Scripts;

use super::{Asks, Class, Permission};
use crate::{Catalog, RESERVED_NAMES, Tool, Toolbox};

/// Carries the allowances into the agent's shell, so that a `toolbang call` there gets no further than a direct call.
pub(crate) const ALLOW_VARIABLE: &str = "TOOLBANG_ALLOW";

const READONLY: &str = "readonly";

/// Tool names, and the words `readonly` and `all`.
#[derive(Debug)]
pub struct Allowances {
    words: Vec<String>,
    /// `readonly` vouches for the scripts that were there at the start, and not for one that the model writes.
    scripts_at_start: Option<Arc<Scripts>>,
}

impl Allowances {
    /// The word that covers every tool that is not destructive.
    pub const ALL: &str = "all";

    /// Allows what `words` name.
    pub fn new(words: Vec<String>, toolbox: &Toolbox) -> Self {
        Self { scripts_at_start: words.iter().any(|word| word == READONLY).then(|| toolbox.scripts()), words }
    }

    /// Those of the agent whose shell started this process, however indirectly.
    pub(crate) fn inherited(toolbox: &Toolbox) -> Option<Self> {
        let words = toolbox.workspace().environment.text(ALLOW_VARIABLE)?;
        Some(Self::new(words.split(',').map(str::to_owned).collect(), toolbox))
    }

    /// The value of [`ALLOW_VARIABLE`] that passes these on, together with the `approved` tools.
    pub(crate) fn passed_on(&self, approved: &[String]) -> String {
        // The comma in front keeps an empty list from counting as not set.
        format!(",{}", [&self.words, approved].concat().join(","))
    }

    /// Whether a model may call `tool` without a question.
    pub fn cover(&self, tool: &Tool, permission: &Permission) -> bool {
        let was_there = |script| self.scripts_at_start.as_ref().is_some_and(|scripts| scripts.tools.contains(script));
        let is_readonly_script = matches!(permission, Permission::UntrustedReadonly | Permission::CannotBeConfined)
            && tool.claim() == Class::Readonly;
        self.cover_name(tool.name(), permission) || (is_readonly_script && tool.script().is_some_and(was_there))
    }

    /// The same for a built-in tool.
    pub fn cover_name(&self, name: &str, permission: &Permission) -> bool {
        // A destructive tool that is called `all` is still not covered by that word.
        let is_named = self.has(name) && ![Self::ALL, READONLY].contains(&name);
        permission.asks() == Asks::Never || is_named || (self.has(Self::ALL) && !permission.is_destructive())
    }

    /// Whether this very word was given.
    pub fn has(&self, word: &str) -> bool {
        self.words.iter().any(|given| given == word)
    }

    /// The words that name no tool, which are probably slips.
    pub fn unknown(&self, catalog: &Catalog) -> impl Iterator<Item = &str> {
        self.words.iter().map(String::as_str).filter(|word| {
            // A server that has not been started yet has not said what it offers.
            let server = word.split_once("__").map(|(server, _)| server);
            let is_a_servers = catalog.declarations().any(|declared| server == Some(&declared.name));
            let is_built_in = [Self::ALL, READONLY].contains(word) || RESERVED_NAMES.contains(word);
            !is_a_servers && !is_built_in && catalog.get(word).is_none()
        })
    }
}

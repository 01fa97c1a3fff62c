//! An install, in the words of another package manager. No option is dropped in silence.

use super::Manager::{Bun, Npm, Pnpm, Poetry, Uv, Yarn};
use super::install::{Action, Install};
use super::{Manager, Registry};
use crate::names::Names;
use crate::quote::quote;
use crate::syntax::Word;

/// Options that the verb already covers, or that change nothing about what is installed.
const SETTLED: Names = Names(
    "-D --save-dev --dev -S --save --frozen-lockfile --immutable -q --quiet -s --silent --verbose --loglevel -y --yes \
     --no-audit --no-fund --no-progress --no-cache-dir",
);

/// An install as another package manager spells it.
#[derive(Debug)]
pub struct Translation {
    /// The command line.
    pub command: String,
    /// The options that `command` lacks, because the other manager is not known to have them.
    pub untranslated: Vec<String>,
}

impl Install {
    /// The same install with the `right` manager.
    pub fn translate(&self, right: Manager) -> Translation {
        translate(self, right)
    }
}

fn translate(install: &Install, right: Manager) -> Translation {
    let verb = match (install.action, right) {
        (Action::Update, Uv) if install.specs.is_empty() => "sync --upgrade",
        (Action::Sync | Action::FrozenSync | Action::Update, Uv) => "sync",
        (Action::FrozenSync, Npm) => "ci",
        (Action::Sync, _) | (Action::FrozenSync, Poetry) | (Action::Add, Npm) => "install",
        (Action::FrozenSync, _) => "install --frozen-lockfile",
        (Action::Add, _) => "add",
        (Action::Remove, Npm) => "uninstall",
        (Action::Remove, _) => "remove",
        (Action::Update, Yarn) => "upgrade",
        (Action::Update, _) => "update",
    };
    let mut words = vec![right.program().to_owned(), verb.to_owned()];
    if install.development && install.action == Action::Add {
        words.push(
            if right.registry() == Registry::Npm {
                "-D"
            } else if right == Uv {
                "--dev"
            } else {
                "--group dev"
            }
            .to_owned(),
        );
    }
    let mut untranslated = Vec::new();
    for (name, value) in install.options.iter().filter(|(name, _)| !SETTLED.has(name)) {
        match option(name, value.as_ref(), install, right) {
            Some(translated) => words.push(translated),
            None => untranslated.push(name.escape_debug().to_string()),
        }
    }
    for extra in install.extras.iter().map(|extra| quoted(Some(extra), "EXTRA")) {
        match (install.action, right) {
            (Action::Sync, Uv) => words.push(format!("--extra {extra}")),
            (Action::Sync, _) => words.push(format!("--extras {extra}")),
            _ => untranslated.push(format!(".[{extra}]")),
        }
    }
    for spec in &install.specs {
        if (install.action, right) == (Action::Update, Uv) {
            words.push("--upgrade-package".to_owned());
        }
        words.push(quoted(spec.literal(), "PACKAGE"));
    }
    Translation { command: words.join(" "), untranslated }
}

/// The same option for the right manager, where it certainly has one.
fn option(name: &str, value: Option<&Word>, install: &Install, right: Manager) -> Option<String> {
    let adds = install.action == Action::Add;
    let same = match (name, value.and_then(Word::literal), right) {
        ("-w" | "--workspace" | "-F" | "--filter", Some(package), Npm) => {
            return Some(format!("-w {}", quoted(Some(package), "NAME")));
        }
        ("-w" | "--workspace" | "-F" | "--filter", Some(package), Pnpm) => {
            // pnpm takes a folder for a name unless it starts with a dot.
            let dot = if package.contains('/') && !package.starts_with(['@', '.', '/']) { "./" } else { "" };
            return Some(format!("--filter {}", quoted(Some(&format!("{dot}{package}")), "NAME")));
        }
        _ if value.is_some() => return None,
        ("-E" | "--save-exact" | "--exact", _, Npm | Pnpm | Yarn | Bun) if adds => "-E",
        ("-O" | "--save-optional" | "--optional", _, Npm | Pnpm | Yarn) if adds => "-O",
        ("--package-lock-only" | "--lockfile-only", _, Npm) => "--package-lock-only",
        ("--package-lock-only" | "--lockfile-only", _, Pnpm | Bun) => "--lockfile-only",
        ("--no-save", _, Npm | Bun) | ("--ignore-scripts", _, Npm | Pnpm | Bun) => name,
        _ => return None,
    };
    Some(same.to_owned())
}

fn quoted(text: Option<&str>, placeholder: &str) -> String {
    text.filter(|text| !text.contains('\0')).map_or(placeholder.into(), quote).into_owned()
}

//! Which tasks are marked `@destructive`: those that ask first, those that plainly deploy, release or publish, and
//! those that run one of these.

use crate::calls::{commands, invoked};
use crate::task::Task;

const SHIPPING_WORDS: [&str; 7] = ["deploy", "redeploy", "undeploy", "release", "publish", "unpublish", "destroy"];

/// Beside a shipping word these name its preparation or rehearsal: `build-release`, `release-notes`.
const HARMLESS_WORDS: [&str; 16] = [
    "bench",
    "build",
    "changelog",
    "check",
    "clean",
    "dry",
    "dryrun",
    "install",
    "lint",
    "list",
    "logs",
    "note",
    "notes",
    "status",
    "validate",
    "verify",
];

/// A program and the subcommands with which it changes something outside this machine. None means any use.
const SHIPPING_COMMANDS: [(&str, &[&str]); 18] = [
    ("container_tool", &["push", "--push"]),
    ("docker", &["push", "--push"]),
    ("gem", &["push"]),
    ("gh-pages", &[]),
    ("git", &["push"]),
    ("goreleaser", &["release"]),
    ("helm", &["install", "upgrade", "uninstall"]),
    ("kubectl", &["apply", "delete"]),
    ("mkdocs", &["gh-deploy"]),
    ("np", &[]),
    ("podman", &["push"]),
    ("pulumi", &["up", "destroy"]),
    ("release-it", &[]),
    ("semantic-release", &[]),
    ("terraform", &["apply", "destroy"]),
    ("tofu", &["apply", "destroy"]),
    ("twine", &["upload"]),
    ("vercel", &["--prod"]),
];

/// Programs for which `deploy`, `publish` or `release` is a subcommand that does what it says.
const SHIPPING_PROGRAMS: [&str; 25] = [
    "bun",
    "cargo",
    "cdk",
    "changeset",
    "firebase",
    "flit",
    "fly",
    "flyctl",
    "gcloud",
    "hatch",
    "jsr",
    "lerna",
    "maturin",
    "mvn",
    "netlify",
    "npm",
    "pdm",
    "pnpm",
    "poetry",
    "serverless",
    "uv",
    "vercel",
    "vsce",
    "wrangler",
    "yarn",
];

/// Whether a task or tool of this name, running this code, is plainly a deploy, release or publish.
pub fn ships(name: &str, code: &str) -> bool {
    name_ships(name) || commands(code).any(|words| command_ships(&words))
}

fn name_ships(name: &str) -> bool {
    let mut spaced = String::new();
    for c in name.chars() {
        if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(c);
    }
    let spaced = spaced.to_lowercase();
    let words: Vec<&str> = spaced.split(|c: char| !c.is_alphanumeric()).collect();
    // `deploy-test` deploys to a test system, where `test-deploy` only tests.
    let is_harmless =
        words.iter().any(|word| HARMLESS_WORDS.contains(word)) || matches!(words[..], ["test" | "run", ..]);
    words.iter().any(|word| SHIPPING_WORDS.contains(word)) && (!is_harmless || words.contains(&"and"))
}

fn command_ships(words: &[&str]) -> bool {
    if words.iter().any(|word| word.starts_with("--dry") || matches!(*word, "--snapshot" | "--help" | "--version")) {
        return false;
    }
    words.iter().enumerate().any(|(at, word)| {
        let program = word.rsplit('/').next().unwrap_or(word);
        let is_installed = words[..at].last().is_some_and(|before| matches!(*before, "install" | "add" | "-g"));
        let mut arguments = words[at + 1..].iter().take(8);
        let verb = arguments.clone().find(|word| !word.starts_with('-'));
        let listed = SHIPPING_COMMANDS.iter().find(|(name, _)| program.eq_ignore_ascii_case(name));
        (SHIPPING_PROGRAMS.contains(&program) && verb.is_some_and(|verb| SHIPPING_WORDS.contains(verb)))
            || (program == "gh" && words[at + 1..].starts_with(&["release", "create"]))
            || (program == "goreleaser" && is_started(&words[..at]) && is_bare_release(&words[at + 1..]))
            || listed.is_some_and(|(_, verbs)| match verbs {
                [] => !is_installed && (at == 0 || matches!(words[at - 1], "npx" | "exec" | "dlx" | "bunx")),
                _ => arguments.any(|word| verbs.contains(word)) && !words.contains(&"stash"),
            })
    })
}

/// Whether the word after these is the program that runs.
fn is_started(before: &[&str]) -> bool {
    before.iter().all(|word| word.contains('=') || matches!(*word, "env" | "exec" | "go" | "tool"))
}

/// Without a subcommand, goreleaser releases.
fn is_bare_release(arguments: &[&str]) -> bool {
    let others = ["build", "b", "check", "c", "init", "i", "healthcheck", "completion", "jsonschema", "schema", "man"];
    !arguments.iter().any(|word| others.contains(word) || matches!(*word, "help" | "-h" | "-v"))
}

/// Whether the code itself asks a person to confirm.
fn asks(code: &str) -> bool {
    let code = code.to_lowercase();
    ["[y/n]", "(y/n)", "[yes/no]", "(yes/no)", "are you sure"].iter().any(|question| code.contains(question))
}

/// What was found about one task.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Danger {
    pub(crate) destructive: bool,
    /// Its runner would stop to ask, for it or for a task that it needs.
    pub(crate) confirms: bool,
}

/// Judges each task, in order. A task is as dangerous as any that it runs.
pub(crate) fn judge(tasks: &[Task], callers: &[Vec<usize>]) -> Vec<Danger> {
    let own = |task: &Task| Danger {
        destructive: task.confirms || asks(&task.body) || ships(&task.name, &task.body) || ships_elsewhere(task),
        confirms: task.confirms,
    };
    let mut dangers: Vec<Danger> = tasks.iter().map(own).collect();
    let mut pending: Vec<usize> = (0..tasks.len()).filter(|&at| dangers[at].destructive).collect();
    while let Some(callee) = pending.pop() {
        for &caller in &callers[callee] {
            let raised = Danger { destructive: true, confirms: dangers[caller].confirms || dangers[callee].confirms };
            if std::mem::replace(&mut dangers[caller], raised) != raised {
                pending.push(caller);
            }
        }
    }
    dangers
}

/// Whether it runs shipping tasks that cannot be looked up: by a wildcard, or in other packages or folders.
fn ships_elsewhere(task: &Task) -> bool {
    let mut called = task.needs.iter().map(String::as_str).chain(invoked(task).into_iter().map(|(_, name)| name));
    called.any(|name| SHIPPING_WORDS.contains(&name) || (name.contains('*') && name_ships(name)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_shipping_counts() {
        for name in ["deploy", "ci:publish", "deployProd", "deploy-test", "build-and-release", "scripts/release.sh"] {
            assert!(ships(name, ""), "{name}");
        }
        for name in ["release-notes", "build:release", "test-deploy", "publint", "publish:dry-run", "deployment"] {
            assert!(!ships(name, ""), "{name}");
        }
        for code in ["a && pnpm -r publish", "@git -C x push", "npx semantic-release", "$(DOCKER) push img"] {
            assert!(ships("x", code), "{code}");
        }
        for code in ["cargo build --release", "npm publish --dry-run", "echo now git push", "import numpy as np"] {
            assert!(!ships("x", code), "{code}");
        }
    }
}

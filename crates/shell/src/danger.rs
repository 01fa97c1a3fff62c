//! What plainly deploys, releases or publishes.

/// The verbs that ship.
pub const SHIPPING_WORDS: [&str; 7] = ["deploy", "redeploy", "undeploy", "release", "publish", "unpublish", "destroy"];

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

/// Whether a task of this name is plainly a deploy, release or publish.
pub fn name_ships(name: &str) -> bool {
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

/// The words of each command in some code, leaving out comments and messages.
pub fn commands(code: &str) -> impl Iterator<Item = Vec<&str>> {
    let is_said = |command: &&str| !["#", "//", "echo ", "printf "].iter().any(|start| command.starts_with(start));
    code.lines()
        .filter(|line| !line.trim_start().starts_with('#'))
        .flat_map(|line| line.split([';', '&', '|']))
        .map(|command| command.trim_start_matches([' ', '\t', '@', '-']))
        .filter(is_said)
        .map(|command| command.split([' ', '\t', '(', ')', '{', '}']).filter(|word| !word.is_empty()).collect())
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

//! What plainly ships: it deploys, releases or publishes, or destroys what cannot be built again.

use crate::command::{Argument, Arguments, Invocation, possible_commands, program_name};
use crate::names::Names;

const SHIPPING_WORDS: Names = Names("deploy redeploy undeploy release publish unpublish destroy");

/// Beside a shipping word, these name its preparation or its observation, as in `build-release` and `release-notes`.
const HARMLESS_WORDS: Names = Names(
    "bench build changelog check clean dry dryrun install lint list logs note notes status validate verify watch",
);

/// How a program is used when it ships.
#[derive(Clone, Copy)]
enum Use {
    /// In any way.
    Any,
    /// With one of these subcommands. Commas part them, because some have several words.
    Subcommand(&'static str),
    /// With a shipping word as its subcommand.
    ShippingWord,
    /// With one of these among its operands.
    Operand(&'static str),
    /// With one of these options.
    Option(&'static str),
    /// As this function finds.
    When(fn(&Invocation, &Arguments<'_>) -> bool),
}

/// Makefiles that Kubebuilder generates call Docker `$(CONTAINER_TOOL)`.
const CONTAINERS: &str = "docker podman buildah nerdctl container-tool";
const COMPOSE: &str = "docker-compose podman-compose";

const SHIPPING: &[(&str, Use)] = &[
    ("gh-pages np release-it semantic-release", Use::Any),
    (
        "bun cargo cdk changeset firebase flit fly flyctl hatch jsr lerna maturin netlify npm pdm pnpm poetry \
         serverless uv vercel vsce wrangler yarn",
        Use::ShippingWord,
    ),
    (CONTAINERS, Use::Subcommand("push, image push, manifest push, compose push")),
    (CONTAINERS, Use::Option("--push")),
    (CONTAINERS, Use::When(removes_volumes)),
    (COMPOSE, Use::Subcommand("push")),
    (COMPOSE, Use::When(removes_volumes)),
    ("gcloud mvn mvnw", Use::Operand("deploy")),
    ("gem", Use::Subcommand("push")),
    ("gh", Use::Subcommand("release create, release delete, release upload, workflow run")),
    ("git", Use::Subcommand("push, lfs push, subtree push")),
    ("goreleaser", Use::When(goreleaser_releases)),
    ("helm", Use::Subcommand("install, upgrade, uninstall, push, secrets install, secrets upgrade")),
    ("kubectl", Use::Subcommand("apply, delete")),
    ("mkdocs", Use::Subcommand("gh-deploy")),
    ("pulumi", Use::Subcommand("up, destroy")),
    ("skopeo", Use::When(skopeo_writes_to_registry)),
    ("terraform tofu", Use::Subcommand("apply, destroy")),
    ("twine", Use::Subcommand("upload")),
    ("vercel", Use::Option("--prod")),
    ("wrangler", Use::Subcommand("pages deploy, versions deploy")),
];

/// The uses that ship whichever program a variable stands for.
const OF_ANY_PROGRAM: [Use; 2] = [Use::Subcommand("push, publish, deploy"), Use::When(removes_volumes)];

/// Whether a task or tool of this name, with this code, plainly ships.
///
/// The code is shell unless its `#!` line says otherwise. Code that cannot be read ships if its words suggest so.
pub fn ships(name: &str, code: &str) -> bool {
    name_ships(name) || possible_commands(code, |path| uses_of(path).next().is_some()).iter().any(command_ships)
}

/// Whether a word is one such as `deploy`, `release` or `publish`.
pub fn is_shipping_word(word: &str) -> bool {
    SHIPPING_WORDS.has(word)
}

/// Whether a task or tool of this name plainly ships, whatever its code.
pub fn name_ships(name: &str) -> bool {
    let mut spaced = String::new();
    for next in name.chars() {
        if next.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(next);
    }
    let spaced = spaced.to_lowercase();
    let words: Vec<&str> = spaced.split(|next: char| !next.is_alphanumeric()).collect();
    // `deploy-test` deploys to a test system, where `test-deploy` only tests.
    let is_harmless = words.iter().any(|word| HARMLESS_WORDS.has(word)) || matches!(words[..], ["test" | "run", ..]);
    words.iter().any(|word| is_shipping_word(word)) && (!is_harmless || words.contains(&"and"))
}

/// The shipping uses of the program at `path`, which may have a version, as in `go run example.org/tool@v2`.
fn uses_of(path: &str) -> impl Iterator<Item = Use> {
    let program = program_name(path).split('@').next().unwrap_or_default();
    SHIPPING.iter().filter(move |(programs, _)| Names(programs).has(program)).map(|&(_, usage)| usage)
}

fn command_ships(invocation: &Invocation) -> bool {
    let arguments = invocation.arguments();
    let is_used_so = |usage| match usage {
        // A guess needs an argument to confirm it, or `import numpy as np` would ship.
        Use::Any => !invocation.is_guess,
        Use::Subcommand(list) => list.split(", ").any(|subcommand| has_subcommand(&arguments, subcommand)),
        Use::ShippingWord => SHIPPING_WORDS.iter().any(|word| has_subcommand(&arguments, word)),
        Use::Operand(list) => words(&arguments).any(|word| Names(list).has(word)),
        Use::Option(list) => arguments.options().any(|(name, _)| Names(list).has(name)),
        Use::When(test) => test(invocation, &arguments),
    };
    let of_any_program = OF_ANY_PROGRAM.into_iter().filter(|_| invocation.program_is_variable());
    !invocation.is_rehearsal() && uses_of(&invocation.path.text).chain(of_any_program).any(is_used_so)
}

/// The words that are or may be operands.
fn words<'a>(arguments: &'a Arguments<'_>) -> impl DoubleEndedIterator<Item = &'a str> {
    arguments.possible_operands().map(|word| word.text.as_str())
}

/// Whether the operands can start with the words of `subcommand`. An expansion before them may well hold options.
fn has_subcommand(arguments: &Arguments<'_>, subcommand: &str) -> bool {
    let mut wanted = subcommand.split(' ').peekable();
    for argument in &arguments.list {
        match argument {
            Argument::Operand(word) | Argument::Either(word) if wanted.next_if_eq(&word.text.as_str()).is_some() => {}
            Argument::Operand(word) if word.literal().is_some() => break,
            _ => {}
        }
    }
    wanted.peek().is_none()
}

/// `docker compose down -v` deletes the data of the project's databases.
fn removes_volumes(_: &Invocation, arguments: &Arguments<'_>) -> bool {
    words(arguments).any(|word| word == "down") && arguments.has_any(&["-v", "--volumes"])
}

/// goreleaser also releases when it is given no subcommand.
fn goreleaser_releases(invocation: &Invocation, arguments: &Arguments<'_>) -> bool {
    let others = Names("b build c changelog check completion healthcheck help i init jsonschema man schema");
    let is_bare = !invocation.is_guess && !words(arguments).any(|word| others.has(word));
    (is_bare || has_subcommand(arguments, "release")) && !arguments.has_any(&["--snapshot", "--version", "-v"])
}

fn skopeo_writes_to_registry(_: &Invocation, arguments: &Arguments<'_>) -> bool {
    let local = Names("containers-storage dir docker-archive docker-daemon oci oci-archive");
    let is_local = |place: &str| place.split(':').next().is_some_and(|transport| local.has(transport));
    has_subcommand(arguments, "delete")
        || has_subcommand(arguments, "sync")
        || has_subcommand(arguments, "copy") && !words(arguments).next_back().is_some_and(is_local)
}

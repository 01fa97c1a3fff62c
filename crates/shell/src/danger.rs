//! What plainly ships: it deploys, releases or publishes, or destroys what cannot be built again.

mod step;

pub use self::step::ShippingStep;
use crate::command::{Argument, Arguments, Invocation, possible_commands, program_name};
use crate::names::Names;

const SHIPPING_WORDS: Names = Names("deploy redeploy undeploy release publish unpublish destroy");

/// Beside a shipping word, these name its preparation or its observation, as in `build-release` and `release-notes`.
const HARMLESS_WORDS: Names = Names(
    "bench build changelog check clean dry dryrun install lint list logs note notes status validate verify watch",
);

/// How a program is used when it ships.
#[derive(Clone, Copy, Debug)]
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
        "bun cargo cdk changeset deno deployctl firebase flit fly flyctl hatch jsr lerna maturin netlify npm pdm pnpm \
         poetry serverless uv vercel vsce wrangler yarn",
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
    name_ships(name) || !shipping_steps(code).is_empty()
}

/// The commands in `code` that ship.
pub fn shipping_steps(code: &str) -> Vec<ShippingStep> {
    let commands = possible_commands(code, |path| uses_of(path).next().is_some()).into_iter();
    commands.filter_map(|command| Some(ShippingStep { usage: shipping_use(&command)?, command })).collect()
}

/// Whether a word is one such as `deploy`, `release` or `publish`.
pub fn is_shipping_word(word: &str) -> bool {
    SHIPPING_WORDS.has(word)
}

/// The words of a name such as `test:e2e` or `deployProd`, in lower case.
pub fn name_words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for next in name.chars() {
        if next.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(next);
    }
    spaced.split(|next: char| !next.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// Whether a task or tool of this name plainly ships, whatever its code.
pub fn name_ships(name: &str) -> bool {
    let words = name_words(name);
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    // `deploy-test` deploys to a test system, where `test-deploy` only tests.
    let is_harmless = words.iter().any(|word| HARMLESS_WORDS.has(word)) || matches!(words[..], ["test" | "run", ..]);
    words.iter().any(|word| is_shipping_word(word)) && (!is_harmless || words.contains(&"and"))
}

/// The shipping uses of the program at `path`, which may have a version, as in `go run example.org/tool@v2`.
fn uses_of(path: &str) -> impl Iterator<Item = Use> {
    let program = program_name(path).split('@').next().unwrap_or_default();
    SHIPPING.iter().filter(move |(programs, _)| Names(programs).has(program)).map(|&(_, usage)| usage)
}

/// The way in which a command ships, if it does.
fn shipping_use(invocation: &Invocation) -> Option<Use> {
    let arguments = invocation.arguments();
    let is_used_so = |usage: &Use| match *usage {
        // A guess needs an argument to confirm it, or `import numpy as np` would ship.
        Use::Any => !invocation.is_guess,
        Use::Subcommand(_) | Use::ShippingWord => subcommand_used(*usage, &arguments).is_some(),
        Use::Operand(list) => words(&arguments).any(|word| Names(list).has(word)),
        Use::Option(list) => arguments.options().any(|(name, _)| Names(list).has(name)),
        Use::When(test) => test(invocation, &arguments),
    };
    let of_any_program = OF_ANY_PROGRAM.into_iter().filter(|_| invocation.program_is_variable());
    uses_of(&invocation.path.text).chain(of_any_program).find(is_used_so).filter(|_| !invocation.is_rehearsal())
}

fn subcommand_used(usage: Use, arguments: &Arguments<'_>) -> Option<&'static str> {
    let is_used = |subcommand: &&str| has_subcommand(arguments, subcommand);
    match usage {
        Use::Subcommand(list) => list.split(", ").find(is_used),
        Use::ShippingWord => SHIPPING_WORDS.iter().find(is_used),
        _ => None,
    }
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

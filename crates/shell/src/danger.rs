//! What plainly ships: it deploys, releases or publishes, or destroys what cannot be built again.

mod step;

pub use self::step::ShippingStep;
use crate::command::{Arguments, Invocation, possible_commands};
use crate::names::Names;
use crate::usage::{COMPOSE, SHIPPING_WORDS, Table, Use, has_subcommand, uses_in, words};

/// Beside a shipping word, these name its preparation or its observation, as in `build-release` and `release-notes`.
const HARMLESS_WORDS: Names = Names(
    "bench build changelog check clean dry dryrun install lint list logs note notes status validate verify watch",
);

/// Makefiles that Kubebuilder generates call Docker `$(CONTAINER_TOOL)`.
const CONTAINERS: &str = "docker podman buildah nerdctl container-tool";

const SHIPPING: &Table = &[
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

/// The shipping uses of the program at `path`.
fn uses_of(path: &str) -> impl Iterator<Item = Use> {
    uses_in(SHIPPING, path)
}

/// The way in which a command ships, if it does.
fn shipping_use(invocation: &Invocation) -> Option<Use> {
    let arguments = invocation.arguments();
    let of_any_program = OF_ANY_PROGRAM.into_iter().filter(|_| invocation.program_is_variable());
    uses_of(&invocation.path.text)
        .chain(of_any_program)
        .find(|usage| usage.fits(invocation, &arguments))
        .filter(|_| !invocation.is_rehearsal())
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

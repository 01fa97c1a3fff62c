//! Whether a task evidently needs what a confined tool lacks: the network, a daemon, this host's servers, or the right
//! to write to `.git`, to `.env` files or outside the repository.

use toolbang_shell::{CommandLine, Invocation, Names, name_words, resources_used};

use crate::task::Task;

/// In a task's name or among its commands' arguments, these speak of more than the repository's own code.
const WIDE_WORDS: Names = Names("acceptance docker e2e integration integrations smoke");

/// These do only in a name.
const WIDE_NAME_WORDS: Names = Names(
    "android audit browser compose container db download fetch functional image images install ios live mariadb mysql network \
     online postgres postgresql remote system",
);

/// These drive a browser, install what they run, check links, act on git or a database, or need other rights.
const WIDE_PROGRAMS: Names = Names(
    "act alembic createdb cross cypress doas dropdb earthly goreleaser govulncheck helm husky karma kind lefthook \
     lhci lint-staged lychee minikube nightwatch nix nox pg_ctl pip-audit pipx playwright pnpx pre-commit prek \
     rustup start-server-and-test start-test sudo supabase testcafe tox uvx vagrant wait-on wdio xcodebuild",
);

/// Programs, and their subcommands that do such things.
const WIDE_SUBCOMMANDS: [(&str, &str); 6] = [
    (
        "git",
        "add am apply checkout cherry-pick commit config merge mv rebase reset restore rm stash switch tag worktree",
    ),
    ("go", "install mod"),
    ("cargo", "audit deny"),
    // These build in an environment of their own, which they first install.
    ("hatch pdm uv", "build"),
    ("drizzle-kit manage.py prisma rails", "db migrate push"),
    ("mise", "install use"),
];

/// The options whose value says what is left out.
const EXCLUDING: Names = Names("deselect exclude ignore not skip");

/// Code that cannot be read in full counts as doing so.
pub(super) fn reaches_out(task: &Task, line: &CommandLine) -> bool {
    name_words(task.short_name()).iter().any(|word| WIDE_WORDS.has(word) || WIDE_NAME_WORDS.has(word))
        || !line.complete
        || !resources_used(&task.shell()).is_empty()
        || line.invocations.iter().any(|command| is_wide(command) || fetches(command) || writes_elsewhere(command))
}

fn is_wide(command: &Invocation) -> bool {
    let (program, arguments) = (command.program(), command.arguments());
    let subcommand = arguments.operands().next().map_or("", |word| &word.text);
    // A formatter or a linter that is given the folder `e2e` runs nothing of it.
    let words = || command.args.iter().flat_map(|word| name_words(&word.text));
    let runs_tests = words().chain(name_words(program)).any(|word| word.contains("test") || word == "jest");
    WIDE_PROGRAMS.has(program)
        || WIDE_SUBCOMMANDS.iter().any(|&(programs, wide)| Names(programs).has(program) && Names(wide).has(subcommand))
        || runs_tests && words().take_while(|word| !EXCLUDING.has(word)).any(|word| WIDE_WORDS.has(&word))
}

/// Whether it runs a package that the project has not installed, as `pnpm dlx NAME` and `go run NAME@latest` do.
fn fetches(command: &Invocation) -> bool {
    let arguments = command.arguments();
    let mut operands = arguments.operands().map(|word| word.text.as_str());
    let has_version = |package: &str| package.trim_start_matches('@').contains('@');
    match (command.program(), operands.next(), operands.next()) {
        _ if command.fetches.iter().any(|fetch| has_version(&fetch.spec.text)) => true,
        ("npx", ..) => arguments.has_any(&["-y", "--yes"]),
        ("go", Some("run"), Some(package)) => has_version(package),
        ("pnpm" | "yarn", Some("dlx"), _) | ("uv", Some("tool"), _) => true,
        ("uv", Some("run"), _) => arguments.has_any(&["--with", "--isolated"]),
        // `python -m build` installs its build tools first.
        _ => command.args.array_windows().any(|[option, module]| option.text == "-m" && module.text == "build"),
    }
}

/// Whether it changes a `.env` file or `.git`, or something outside the repository.
fn writes_elsewhere(command: &Invocation) -> bool {
    let is_closed = |path: &str| {
        ["/", "~", "$HOME", "${HOME}", ".git/"].iter().any(|start| path.starts_with(start))
            || path.rsplit('/').next().is_some_and(|name| name.starts_with(".env"))
    };
    let arguments = command.arguments();
    match command.program() {
        "cp" | "install" | "ln" | "mv" | "mkdir" | "rm" | "rsync" | "tee" | "touch" => {
            arguments.operands().last().is_some_and(|target| is_closed(&target.text))
        }
        _ => command.args.iter().any(|word| word.text.starts_with("/tmp/") || word.text.contains("=/tmp/")),
    }
}

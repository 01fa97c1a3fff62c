//! Package managers as launchers: what `npx`, `pnpm exec`, `uvx` and their kin fetch and run.

use super::arguments::Leading;
use super::takes_value;
use super::wrapper::Inner;
use crate::packages::Registry;
use crate::syntax::Word;

/// A package that would be downloaded and run.
#[derive(Clone, Debug)]
pub struct Fetch {
    /// Where it comes from.
    pub registry: Registry,
    /// As written, with any version.
    pub spec: Word,
}

#[derive(Debug, Default)]
pub(super) struct Launch {
    pub(super) fetches: Vec<Fetch>,
    pub(super) inner: Option<Inner>,
}

impl Launch {
    fn of(inner: Inner) -> Self {
        Self { fetches: Vec::new(), inner: Some(inner) }
    }
}

/// What the command launches, if it is a launcher.
pub(super) fn launch(program: &str, args: &[Word]) -> Option<Launch> {
    match program {
        "npx" | "pnpx" | "bunx" => return fetch_node(program, args, &[]),
        "uvx" => return fetch_python(program, args),
        "npm" | "pnpm" | "yarn" | "bun" | "uv" | "pipx" | "poetry" | "pipenv" | "pdm" | "hatch" | "rye" | "pixi"
        | "bundle" => {}
        _ => return None,
    }
    let before = options(program, args);
    let (verb, rest) = before.rest.split_first()?;
    let command = |words| Launch::of(Inner::Command(options(program, words).rest.to_vec()));
    match (program, verb.text.as_str()) {
        ("npm", "exec" | "x") | ("pnpm" | "yarn", "dlx") | ("bun", "x") => {
            fetch_node(program, rest, &before.values(&["--package"]))
        }
        ("npm" | "pnpm" | "yarn" | "bun", "create") | ("npm", "init") => {
            initializer(options(program, rest).rest.first()?)
        }
        ("uv", "tool") if rest.first()?.text == "run" => fetch_python(program, &rest[1..]),
        ("pipx", "run") => fetch_python(program, rest),
        ("uv", "run") => Some(uv_run(rest)),
        ("pnpm", "exec") if before.has_any(&["-c", "--shell-mode"]) => Inner::joined(rest).map(Launch::of),
        ("pnpm" | "yarn" | "bundle", "exec") | ("poetry" | "pipenv" | "pdm" | "hatch" | "rye" | "pixi", "run") => {
            Some(command(rest))
        }
        ("yarn", "workspace") => {
            // As npm would spell it, so that the rules know which package is meant.
            let (name, rest) = rest.split_first()?;
            let start = [verb.with_text(program), name.with_text(format!("--workspace={}", name.text))];
            Some(Launch::of(Inner::Command([&start, rest].concat())))
        }
        ("yarn" | "bun", "run") => Some(Launch::of(Inner::IfInstalled(options(program, rest).rest.to_vec()))),
        ("pnpm" | "yarn" | "bun", _) => Some(Launch::of(Inner::IfInstalled(before.rest.to_vec()))),
        _ => None,
    }
}

fn options<'w>(program: &str, words: &'w [Word]) -> Leading<'w> {
    Leading::read(words, |name| {
        matches!((program, name), ("npx" | "bunx", "-p")) || takes_value(program, None, name) == Some(true)
    })
}

fn fetch_node(program: &str, args: &[Word], named_before: &[&Word]) -> Option<Launch> {
    let leading = options(program, args);
    if leading.has_any(&["--help", "-h", "--version", "-v"]) {
        return None;
    }
    let mut packages = [named_before, &leading.values(&["-p", "--package"])].concat();
    let inner = match leading.values(&["-c", "--call"]).first() {
        Some(&script) => Inner::Script(script.clone()),
        None if leading.has_any(&["-c", "--shell-mode"]) => Inner::joined(leading.rest)?,
        None => {
            if packages.is_empty() {
                packages.extend(leading.rest.first());
            }
            without_version(Registry::Npm, leading.rest)
        }
    };
    if leading.has_any(&["--no", "--no-install", "--offline"]) {
        packages.clear();
    }
    Some(Launch { fetches: fetches(Registry::Npm, packages), inner: Some(inner) })
}

fn fetch_python(program: &str, args: &[Word]) -> Option<Launch> {
    let leading = options(program, args);
    if leading.has_any(&["--help", "-h", "--version", "-V"]) {
        return None;
    }
    let main = leading.values(&["--from", "--spec"]).first().copied().or(leading.rest.first());
    let mut fetches = fetches(Registry::PyPi, main);
    fetches.extend(extra_python_packages(&leading));
    Some(Launch { fetches, inner: Some(without_version(Registry::PyPi, leading.rest)) })
}

fn uv_run(args: &[Word]) -> Launch {
    // Here these two say what the command is, and take no value.
    let leading =
        Leading::read(args, |name| !matches!(name, "-m" | "--script") && takes_value("uv", None, name) == Some(true));
    Launch::of(Inner::Command(leading.rest.to_vec()))
}

fn extra_python_packages(leading: &Leading<'_>) -> Vec<Fetch> {
    let lists = leading.values(&["--with", "-w"]);
    let specs = lists.iter().flat_map(|list| list.text.split(',').map(|spec| list.with_text(spec)));
    specs.map(|spec| Fetch { registry: Registry::PyPi, spec }).collect()
}

fn fetches<'w>(registry: Registry, specs: impl IntoIterator<Item = &'w Word>) -> Vec<Fetch> {
    specs.into_iter().map(|spec| Fetch { registry, spec: spec.clone() }).collect()
}

/// A launcher's `name@version` runs `name`.
fn without_version(registry: Registry, words: &[Word]) -> Inner {
    let mut words = words.to_vec();
    if let Some(first) = words.first_mut()
        && let Some(name) = registry.name_in(&first.text)
    {
        first.text = name.to_owned();
    }
    Inner::Command(words)
}

/// `npm create vite` fetches and runs `create-vite`.
fn initializer(spec: &Word) -> Option<Launch> {
    let text = spec.literal()?;
    let package = match Registry::Npm.name_in(text).map(|name| name.split_once('/').ok_or(name)) {
        Some(Ok((scope, name))) => format!("{scope}/create-{name}"),
        Some(Err(name)) => format!("create-{name}"),
        None => format!("@{}/create", text.strip_prefix('@')?.split('@').next()?),
    };
    Some(Launch { fetches: fetches(Registry::Npm, [&spec.with_text(package)]), inner: None })
}

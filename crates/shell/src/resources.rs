//! What a script evidently needs from beyond its own processes and files.
//!
//! This is for warnings, so a false alarm is worse than a miss: a program counts only where it is plainly started.

use std::collections::HashMap;
use std::ops::Range;

use toolbang_tools::Shebang;

use crate::command::{Arguments, Invocation, possible_commands, program_name};
use crate::names::Names;
use crate::usage::{COMPOSE, Table, Use, uses_in};

/// Something that a sandbox takes away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    /// Another host, or a server that is already running on this one.
    Network,
    /// A package registry.
    Registry,
    /// The socket of a daemon such as Docker's.
    Daemon,
    /// The processes of this machine.
    Processes,
}

/// A place where a script uses a [`Resource`].
#[derive(Debug)]
pub struct ResourceUse {
    /// What it needs.
    pub resource: Resource,
    /// The command, module or function that needs it.
    pub user: String,
    /// Where that is named.
    pub span: Range<usize>,
}

const NETWORK: &Table = &[
    ("curl wget http https xh ssh scp sftp dig nslookup ping grpcurl redis-cli mongosh psql mysql", Use::Any),
    ("aws az gcloud gsutil glab flyctl heroku", Use::Any),
    ("gh", Use::Subcommand("api, auth status, gist, issue, pr, release, repo, run, search, status, workflow")),
    ("git", Use::Subcommand("clone, fetch, ls-remote, pull, push, remote update, submodule update")),
    ("helm", Use::Subcommand("get, history, install, list, pull, repo update, status, upgrade")),
    ("kubectl oc", Use::When(reaches_cluster)),
    ("npm pnpm yarn bun", Use::Subcommand("audit, info, outdated, view")),
    ("terraform tofu", Use::Subcommand("apply, plan")),
];

const REGISTRY: &Table = &[
    ("npm pnpm yarn bun", Use::Subcommand("add, ci, i, install, update")),
    (
        "pip pipx poetry pdm pipenv bundle gem composer brew apt apt-get",
        Use::Subcommand("add, download, install, update"),
    ),
    ("uv", Use::Subcommand("add, pip install, pip sync, sync, tool install")),
    ("cargo", Use::Subcommand("add, fetch, install, update")),
    ("go", Use::Subcommand("get, mod download")),
];

const DAEMON: &Table = &[("docker podman nerdctl systemctl", Use::Any), (COMPOSE, Use::Any)];

const PROCESSES: &Table = &[("ps pgrep pidof pstree pkill killall lsof fuser top", Use::Any)];

const TABLES: [(Resource, &Table); 4] = [
    (Resource::Network, NETWORK),
    (Resource::Registry, REGISTRY),
    (Resource::Daemon, DAEMON),
    (Resource::Processes, PROCESSES),
];

const PROCESS_STARTERS: Names =
    Names("Popen call check_call check_output exec execFile execFileSync execSync popen run spawn spawnSync system");
const QUOTES: [char; 3] = ['"', '\'', '`'];

const PYTHON_CLIENTS: Names = Names("aiohttp boto3 http.client httpx requests urllib.request urllib3");
const NODE_CLIENTS: Names = Names("axios got https ky node-fetch node:https undici");
const CLIENT_CALLS: Names = Names("fetch( http.get( http.request( urlopen(");

/// The first use of each resource in `code`, which is shell unless its `#!` line says otherwise.
pub fn resources_used(code: &str) -> Vec<ResourceUse> {
    let is_shell = Shebang::of(code).is_none_or(|shebang| shebang.is_shell());
    let is_interpreter = |path: &str| Names("python node").has(program_name(path));
    let is_listed = |path: &str| TABLES.iter().any(|(_, table)| uses_in(table, path).next().is_some());
    let commands = possible_commands(code, |path| is_listed(path) || is_interpreter(path));
    let calls = process_calls(code);
    let has_inline_code = |command: &Invocation| {
        is_interpreter(&command.path.text) && (command.is_fed || command.arguments().has_any(&["-c", "-e"]))
    };
    let first_use = |&(resource, table): &(Resource, &Table)| {
        let by_command = commands.iter().find_map(|command| started(command, table, &calls));
        let may_have_clients = resource == Resource::Network && (!is_shell || commands.iter().any(has_inline_code));
        let (user, span) = by_command.or_else(|| may_have_clients.then(|| http_client(code))?)?;
        Some(ResourceUse { resource, user, span })
    };
    let is_needed = |found: &ResourceUse| found.resource != Resource::Network || !talks_to_own_server(code);
    TABLES.iter().filter_map(first_use).filter(is_needed).collect()
}

/// The label and the place of `command`, if it is plainly started and `table` has this use of it.
fn started(command: &Invocation, table: &Table, calls: &HashMap<&str, Range<usize>>) -> Option<(String, Range<usize>)> {
    // An unknown program, such as a script's own `retry`, surely runs `curl` if an address follows.
    let has_address = || command.args.iter().any(|word| word.text.contains("://"));
    let span = match command.path.span.clone() {
        span if span.is_empty() => calls.get(command.path.text.as_str())?.clone(),
        span if !command.is_guess || has_address() => span,
        _ => return None,
    };
    let mut command = command.clone();
    command.is_guess = false;
    let arguments = command.arguments();
    let is_used = uses_in(table, &command.path.text).any(|usage| usage.fits(&command, &arguments));
    let stays_here = command.is_rehearsal() || arguments.has_any(&["--offline", "--no-index", "--version"]);
    (is_used && !stays_here).then(|| (command.label(), span))
}

/// Where code that is not shell first starts each program, as in `run(["git", "fetch"])` or `execSync("git fetch")`.
fn process_calls(code: &str) -> HashMap<&str, Range<usize>> {
    let program_after = |bracket: usize| {
        let function = code[..bracket].rsplit(|c| !is_in_name(c)).next()?;
        let argument = code[bracket + 1..].trim_start_matches(|c: char| c == '[' || c == 'f' || c.is_whitespace());
        let text = argument.strip_prefix(QUOTES).filter(|_| PROCESS_STARTERS.has(function))?;
        let (program, start) = (text.split(|c| c == ' ' || QUOTES.contains(&c)).next()?, code.len() - text.len());
        Some((program, start..start + program.len()))
    };
    // Going backwards leaves the first call of each program in the map.
    code.rmatch_indices('(').filter_map(|(bracket, _)| program_after(bracket)).collect()
}

/// The first HTTP client of Python or Node that `code` imports or calls.
fn http_client(code: &str) -> Option<(String, Range<usize>)> {
    let has_own_fetch = ["def fetch(", "function fetch(", "const fetch "].iter().any(|own| code.contains(own));
    let is_client = |name: &str, before: &str, after: &str| {
        let is_module = |quote: char| {
            let is_loaded = |it: &str| ["from ", "require(", "import(", "Module("].iter().any(|way| it.ends_with(way));
            after.starts_with(quote) && before.strip_suffix(quote).is_some_and(is_loaded)
        };
        let is_imported = before.ends_with("from ") && after.contains(" import ") || before.contains("import ");
        if PYTHON_CLIENTS.has(name) {
            is_imported && before.ends_with([' ', ',']) && !after.starts_with(is_in_name)
        } else if NODE_CLIENTS.has(name) {
            QUOTES.into_iter().any(is_module)
        } else {
            name != "fetch(" || !has_own_fetch && !before.ends_with(|c| is_in_name(c) || c == '.')
        }
    };
    let mut start = 0;
    code.split_inclusive('\n').find_map(|line| {
        let offset = start;
        start += line.len();
        let is_comment = ["#", "//", "* "].iter().any(|mark| line.trim_start().starts_with(mark));
        let names = [PYTHON_CLIENTS, NODE_CLIENTS, CLIENT_CALLS].into_iter().flat_map(Names::iter);
        let mut found = names
            .filter(|_| !is_comment)
            .flat_map(|name| [line.find(name), line.rfind(name)].into_iter().flatten().map(move |at| (at, name)));
        let (at, name) = found.find(|&(at, name)| is_client(name, &line[..at], &line[at + name.len()..]))?;
        let name = name.trim_end_matches('(');
        Some((name.to_owned(), offset + at..offset + at + name.len()))
    })
}

/// A test may start a server on loopback and then ask it.
fn talks_to_own_server(code: &str) -> bool {
    let in_background = |line: &str| line.trim_end().ends_with(" &") || line.contains(" & ");
    let serves = ["HTTPServer", ".listen("].iter().any(|sign| code.contains(sign)) || code.lines().any(in_background);
    serves && ["localhost", "127.0.0.1"].iter().any(|host| code.contains(host))
}

fn reaches_cluster(_: &Invocation, arguments: &Arguments<'_>) -> bool {
    let is_local = arguments.operands().next().is_some_and(|word| Names("completion config kustomize").has(&word.text));
    !is_local && !arguments.has_any(&["--client"])
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

//! Programs that run another command: `sudo`, `timeout`, `sh -c`, `find -exec` and the like.

use toolbang_tools::is_shell;

use super::arguments::Leading;
use super::{CommandLine, Invocation, program_name, takes_value};
use crate::names::Names;
use crate::syntax::Word;

/// What a program goes on to run.
#[derive(Debug)]
pub(super) enum Inner {
    Command(Vec<Word>),
    /// A command, provided that the project has installed its program.
    IfInstalled(Vec<Word>),
    /// A script that an interpreter is given, with its arguments.
    File(Vec<Word>),
    /// Shell text.
    Script(Word),
}

impl Inner {
    /// Shell text made of several words, as `eval` makes it.
    pub(super) fn joined(words: &[Word]) -> Option<Self> {
        let text = words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ");
        Some(Self::Script(Word::new(text, words.first()?.span.start..words.last()?.span.end)))
    }
}

/// Programs; their options that take a value; those with which they run nothing; and how many
/// operands come before the command.
const WRAPPERS: &[(&str, &str, &str, usize)] = &[
    // After `time` or `!`, the grammar takes keywords for programs.
    ("{ ! if then elif else while until do", "", "", 0),
    ("nohup builtin setsid chronic unbuffer cross-env corepack busybox coproc noglob", "", "", 0),
    ("command", "", "-v -V", 0),
    ("exec", "-a", "", 0),
    ("env", "-u -C -S -P --unset --chdir --split-string", "", 0),
    (
        "sudo doas",
        "-u -g -h -p -C -D -R -r -t -T -U --user --group --host --prompt --chdir",
        "-l -e -v --list --edit",
        0,
    ),
    ("time gtime", "-f -o --format --output", "", 0),
    ("timeout gtimeout", "-s -k --signal --kill-after", "", 1),
    ("nice", "-n --adjustment", "", 0),
    ("ionice", "-c -n --class --classdata", "-p", 0),
    ("taskset chrt", "", "-p", 1),
    ("stdbuf", "-i -o -e --input --output --error", "", 0),
    ("caffeinate", "-t -w", "", 0),
    ("flock", "-w -E --timeout --wait --conflict-exit-code", "", 1),
    ("xargs", "-a -d -E -I -L -n -P -s -J --arg-file --delimiter --max-args --max-procs --max-chars", "", 0),
    ("parallel", "-j -n -P -I --jobs --halt", "--dry-run", 0),
    ("xvfb-run", "-n -s -f -e -p -w --server-num --server-args --auth-file --error-file", "", 0),
    ("strace ltrace", "-e -o -p -s -u -E -P", "", 0),
    ("dotenv env-cmd", "-e -f -v -c --file", "", 0),
    ("c8 nyc", "-r -o -x -n --reporter --exclude --include", "", 0),
];

/// Programs that run whatever follows `--`, given one of these subcommands.
const AFTER_DASHES: Names = Names("mise op doppler infisical dotenvx aws-vault fnm devbox");

/// Wrappers under which a program runs as it does without them. `sudo` would change its user, and `xargs` its words.
const PLAIN_WRAPPERS: Names = Names(
    "{ ! if then elif else while until do time gtime timeout gtimeout nice nohup command exec env cross-env caffeinate xvfb-run",
);

/// The verbs of rtk that are no program's name.
const RTK_OWN: Names = Names("config deps discover env gain init json log read rewrite smart");

impl Invocation {
    /// Whether it is a wrapper under which one program can take another's place, as `timeout` is.
    pub fn is_plain_wrapper(&self) -> bool {
        PLAIN_WRAPPERS.has(self.program())
    }
}

impl CommandLine {
    /// The wrappers and launchers that start `invocation`, from the nearest outwards.
    pub fn parents<'l>(&'l self, invocation: &Invocation) -> impl Iterator<Item = &'l Invocation> + use<'l> {
        std::iter::successors(self.parent_of(invocation), |inner| self.parent_of(inner))
    }
}

/// The commands that `path args` would run in turn.
pub(super) fn inner(path: &Word, args: &[Word], input: Option<&Word>) -> Vec<Inner> {
    match program_name(&path.text) {
        "find" => find_actions(args),
        "concurrently" => {
            let values = Names("-n -c -p -s -m --names --prefix --prefix-colors --success --max-processes");
            let commands = Leading::read(args, |name| values.has(name)).rest.iter();
            commands.take_while(|word| !word.is_option()).cloned().map(Inner::Script).collect()
        }
        program => only_inner(program, args, input).into_iter().collect(),
    }
}

fn only_inner(program: &str, args: &[Word], input: Option<&Word>) -> Option<Inner> {
    let verb = args.first().map(|word| word.text.as_str());
    match (program, verb) {
        ("eval", _) => Inner::joined(args),
        ("watch", _) => Inner::joined(Leading::read(args, |name| matches!(name, "-n" | "--interval")).rest),
        ("source" | ".", _) => script_file(args),
        ("python" | "node" | "ruby" | "perl" | "tsx", _) => interpreted(program, args),
        ("su" | "script", _) => {
            let option = args
                .iter()
                .position(|word| word.text == "--command" || word.is_option() && word.text.ends_with('c'))?;
            args.get(option + 1).cloned().map(Inner::Script)
        }
        ("rtk", _) => behind_rtk(args),
        ("volta", Some("run")) => {
            let values = Names("--node --npm --pnpm --yarn --env");
            Some(Inner::Command(Leading::read(&args[1..], |name| values.has(name)).rest.to_vec()))
        }
        ("coverage", Some("run")) => {
            let values = Names("--source --include --omit --rcfile --data-file --concurrency --context --debug");
            module(&args[1..], |name| values.has(name))
        }
        ("conda" | "mamba" | "micromamba", Some("run")) => {
            let leading = Leading::read(&args[1..], |name| Names("-n -p -r --name --prefix --root-prefix").has(name));
            (!leading.has_any(&["--cwd", "--help"])).then(|| Inner::Command(leading.rest.to_vec()))
        }
        ("nix", Some("develop" | "shell")) => Some(Inner::Command(after(args, Names("-c --command"))?.to_vec())),
        ("nix-shell", _) => after(args, Names("--run --command"))?.first().cloned().map(Inner::Script),
        ("direnv" | "nvm", Some("exec")) => Some(Inner::Command(args.get(2..)?.to_vec())),
        (_, Some("run" | "exec" | "x")) if AFTER_DASHES.has(program) => {
            Some(Inner::Command(after(args, Names("--"))?.to_vec()))
        }
        _ if is_shell(program) => shell(args, input),
        _ => wrapped(program, args),
    }
}

fn wrapped(program: &str, args: &[Word]) -> Option<Inner> {
    let &(_, values, idle, operands) = WRAPPERS.iter().find(|(programs, ..)| Names(programs).has(program))?;
    let leading = Leading::read(args, |name| Names(values).has(name));
    if leading.has_any(&["--help", "--version"]) || leading.options.iter().any(|(name, _)| Names(idle).has(name)) {
        return None;
    }
    match (program, leading.values(&["-S", "--split-string"]).first(), leading.rest.get(operands..)?) {
        ("env", Some(&text), rest) => Inner::joined(&[std::slice::from_ref(text), rest].concat()),
        ("flock", _, [option, text]) if option.text == "-c" => Some(Inner::Script(text.clone())),
        (_, _, [dashes, rest @ ..]) if matches!(dashes.text.as_str(), "-" | "--") => {
            Some(Inner::Command(rest.to_vec()))
        }
        (_, _, rest) => Some(Inner::Command(rest.to_vec())),
    }
}

/// rtk shortens the output of the command that follows it, or that follows one of a few verbs.
fn behind_rtk(args: &[Word]) -> Option<Inner> {
    let words = Leading::read(args, |_| false).rest;
    let (verb, rest) = words.split_first()?;
    let rest = Leading::read(rest, |_| false).rest;
    match verb.text.as_str() {
        "proxy" | "err" | "test" | "summary" | "run" if rest.len() == 1 => Inner::joined(rest),
        "proxy" | "err" | "test" | "summary" | "run" => Some(Inner::Command(rest.to_vec())),
        verb if RTK_OWN.has(verb) => None,
        _ => Some(Inner::Command(words.to_vec())),
    }
}

fn shell(args: &[Word], input: Option<&Word>) -> Option<Inner> {
    // `+x` turns off what `-x` turns on.
    let turns_off = |word: &&Word| matches!(word.text.as_str(), "+x" | "+e" | "+u" | "+H");
    let args = &args[args.iter().take_while(turns_off).count()..];
    let leading = Leading::read(args, |name| matches!(name, "-o" | "-O" | "--rcfile" | "--init-file"));
    if leading.has_any(&["-n", "--version", "--help"]) {
        None
    } else if leading.has_any(&["-c"]) {
        leading.rest.first().cloned().map(Inner::Script)
    } else if leading.rest.is_empty() || leading.has_any(&["-s"]) {
        input.cloned().map(Inner::Script)
    } else {
        script_file(leading.rest)
    }
}

/// The words after the first of these options.
fn after(args: &[Word], options: Names) -> Option<&[Word]> {
    args.splitn(2, |word| options.has(&word.text)).nth(1)
}

/// The Python module that `-m` runs, if only options come before it.
fn module(args: &[Word], takes_value: impl Fn(&str) -> bool) -> Option<Inner> {
    let command = after(args, Names("-m --module"))?;
    let before = Leading::read(&args[..args.len() - command.len() - 1], takes_value);
    (before.rest.is_empty() && !before.has_any(&["-c"])).then(|| Inner::Command(command.to_vec()))
}

fn interpreted(program: &str, args: &[Word]) -> Option<Inner> {
    let has_value = |name: &str| takes_value(program, None, name) == Some(true);
    if let Some(module) = module(args, has_value).filter(|_| program == "python") {
        return Some(module);
    }
    let leading = Leading::read(args, has_value);
    if leading.has_any(&["-c", "-e", "-p", "-m", "--eval", "--print", "--check", "--test", "--run"]) {
        return None;
    }
    script_file(leading.rest)
}

/// An interpreter looks for its script in the working directory, not on PATH.
fn script_file(words: &[Word]) -> Option<Inner> {
    let mut words = words.to_vec();
    let file = words.first_mut()?;
    if !file.text.contains('/') {
        file.text.insert_str(0, "./");
    }
    Some(Inner::File(words))
}

fn find_actions(args: &[Word]) -> Vec<Inner> {
    args.split(|word| matches!(word.text.as_str(), ";" | "+"))
        .filter_map(|part| {
            let action = part.iter().position(|word| matches!(word.text.as_str(), "-exec" | "-execdir" | "-ok"))?;
            Some(Inner::Command(part[action + 1..].to_vec()))
        })
        .collect()
}

//! Which tasks are servers or watchers, and what those print once they are ready.

use toolbang_shell::{CommandLine, Invocation, Names, name_words};

use crate::purpose::{Purpose, Role};
use crate::task::{Source, Task};

/// Programs, their subcommands, and the ready text. `*` is any use, and `-` one without a subcommand.
///
/// A text is given only where it was seen in the output of the program's latest release.
const SERVERS: &[(&str, &str, &str)] = &[
    ("vite", "- dev serve", "ready in"),
    ("vite", "preview", "Local:"),
    ("next", "- dev start", "Ready in"),
    ("astro", "dev preview", "ready in"),
    ("webpack webpack-cli", "serve server s", "Project is running at"),
    ("webpack-dev-server", "*", "Project is running at"),
    ("http-server", "*", "Available on:"),
    ("uvicorn", "*", "Uvicorn running on"),
    ("gunicorn", "*", "Listening at:"),
    ("flask", "run", "Running on"),
    ("manage.py django-admin", "runserver", "Quit the server with"),
    ("mkdocs", "serve", "Serving on"),
    ("http.server", "*", "Serving HTTP on"),
    ("air bacon cargo-watch live-server nodemon ptw serve sphinx-autobuild ts-node-dev watchexec", "*", ""),
    ("fastapi", "dev run", ""),
    ("docusaurus expo nest react-scripts", "start", ""),
    ("hugo jekyll mdbook ng parcel rails trunk vue-cli-service zola", "serve server", ""),
    ("netlify nuxi nuxt react-router remix storybook tauri vercel vitepress wrangler", "dev", ""),
    ("nuxi nuxt vitepress", "preview", ""),
    ("cargo dotnet parcel tsx", "watch", ""),
];

/// The ready text of programs that are told to watch.
const WATCHERS: [(&str, &str); 2] = [("tsc vitest", "for file changes"), ("esbuild", "watching for changes")];

/// For these, `-w` is short for `--watch`.
const WATCH_WITH_W: Names = Names("mocha rollup sass tailwindcss tsc tsgo vite vitest vue-tsc webpack");

/// An option with one of these words may keep the ready text from being printed.
const HUSHING: Names = Names("json level loglevel quiet reporter silent");

const SERVICE_WORDS: Names = Names("dev preview run serve server start storybook up watch");

/// If `command` keeps running, the text that it prints once it is ready, or `""` if none is certain.
pub(super) fn ready_text(command: &Invocation) -> Option<&'static str> {
    let (program, arguments) = (command.program(), command.arguments());
    let operands: Vec<&str> = arguments.operands().map(|word| word.text.as_str()).collect();
    let subcommand = operands.first().copied().filter(|first| !first.contains(['/', '.'])).unwrap_or("-");
    let is_watch_option = |text: &str| {
        matches!(text, "--watch" | "--watch=true" | "--watch=forever" | "--watchAll")
            || WATCH_WITH_W.has(program) && matches!(text, "-w" | "-cw" | "-wc" | "watch")
    };
    let fits = |programs, subcommands| {
        Names(programs).has(program) && (subcommands == "*" || Names(subcommands).has(subcommand))
    };
    let text = match SERVERS.iter().find(|&&(programs, subcommands, _)| fits(programs, subcommands)) {
        _ if command.wraps || command.is_launcher() || command.is_rehearsal() => return None,
        Some(&(_, _, text)) => text,
        None if command.args.iter().any(|word| is_watch_option(&word.text)) && program != "gh" => {
            WATCHERS.iter().find(|&&(programs, _)| Names(programs).has(program)).map_or("", |&(_, text)| text)
        }
        None if program == "docker-compose" || program == "docker" && subcommand == "compose" => {
            return (operands.contains(&"up") && !is_detached(command)).then_some("");
        }
        None => return None,
    };
    let is_hushing =
        |option: &str| matches!(option, "-l" | "-q" | "-s") || name_words(option).iter().any(|word| HUSHING.has(word));
    Some(if arguments.options().any(|(option, _)| is_hushing(option)) { "" } else { text })
}

/// The value of the task's `@service`, if it is one. `texts` are those of the servers that it and its tasks start.
pub(super) fn of(task: &Task, purpose: &Purpose, line: &CommandLine, texts: &[&'static str]) -> Option<&'static str> {
    let name = name_words(task.short_name());
    let has = |words: Names| name.iter().any(|word| words.has(word));
    let is_check = matches!(purpose.role, Some(role) if role != Role::Dev) && !has(Names("preview"));
    let is_named = has(Names("watch")) || has(SERVICE_WORDS) && !is_check;
    // A task that starts a server only to test against it ends with another command.
    let ends_in_one = task.source != Source::Script && line.invocations.last().and_then(ready_text).is_some();
    let is_service = match texts {
        _ if line.invocations.iter().any(is_detached) && !ends_in_one => false,
        [] => is_named_as_one(&name) && line.invocations.last().is_some_and(sounds_lasting),
        _ => is_named || ends_in_one && !has_background_job(task),
    };
    let is_certain = ends_in_one || !line.invocations.iter().any(runs_other_packages);
    is_service.then_some(match texts {
        [only] if is_certain => only,
        _ => "",
    })
}

/// `dev`, `dev:web` and `css:watch` are such names, and `dev:seed` and `install-dev` are not.
fn is_named_as_one(name: &[String]) -> bool {
    let is_part = |word: &String| Names("all api app backend client docs frontend server site ui web").has(word);
    match name {
        [first, ..] if Names("install setup stop").has(first) => false,
        [.., last] if last == "watch" => true,
        [first, ..] if first == "watch" => true,
        _ => {
            matches!(&name.iter().filter(|word| !is_part(word)).collect::<Vec<_>>()[..], [only] if Names("dev serve start").has(only))
                || name == ["server"]
        }
    }
}

/// Whether an unknown command speaks of serving. `dev` may as well run a command-line program, or install one.
fn sounds_lasting(command: &Invocation) -> bool {
    let words: Vec<_> =
        [&command.path].into_iter().chain(&command.args).flat_map(|word| name_words(&word.text)).collect();
    let has = |wanted| words.iter().any(|word| Names(wanted).has(word));
    has("concurrently dev hot reload serve server watch") && !has("add build cli install sync")
}

/// Whether a script that it names may be another package's, and so start another server.
fn runs_other_packages(command: &Invocation) -> bool {
    let options = ["--cwd", "--dir", "--filter", "--prefix", "--recursive", "--workspace", "-C", "-F", "-r", "-w"];
    Names("cd lerna nx turbo").has(command.program()) || command.arguments().has_any(&options)
}

fn is_detached(command: &Invocation) -> bool {
    command.program().starts_with("docker") && command.arguments().has_any(&["-d", "--detach", "--wait"])
        || command.arguments().has_any(&["--abort-on-container-exit", "--daemon", "--exit-code-from"])
}

fn has_background_job(task: &Task) -> bool {
    task.body.split_whitespace().any(|word| word == "&")
}

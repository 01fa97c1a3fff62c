//! `toolbang new`.

mod command;
mod project;
mod template;

use std::io;
use std::process::ExitCode;

use anyhow::{Context, bail};
use toolbang_toolbox::name_problem;
use toolbang_tools::{Workspace, atomic};

use self::command::Command;
use self::project::Project;
use self::template::Language;
use crate::terminal::{self, printable};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The tool's name, which is its file's
    name: String,
    /// The script's language
    #[arg(long, value_enum, default_value_t = Language::Bash)]
    lang: Language,
    /// A command to wrap. Its words stay text; for shell syntax, quote the whole line
    #[arg(last = true)]
    command: Vec<String>,
}

pub(crate) fn run(args: &Args, workspace: &Workspace) -> anyhow::Result<ExitCode> {
    let Args { name, lang, command } = args;
    if let Some(problem) = name_problem(name) {
        bail!("cannot make `{name}`: {}; {}", problem.message, problem.fix);
    }
    let project = Project::of(workspace);
    let script = if command.is_empty() {
        template::greeter(*lang, &project)
    } else {
        template::wrapper(*lang, &project, &Command::new(name, command, &project))
    };
    let path = workspace.project_root().join(".agents/tools").join(name);
    let shown = workspace.relative(&path);
    match atomic::create_executable(&path, script.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            bail!("{} exists already; edit it, or choose another name", shown.display())
        }
        written => written.with_context(|| format!("cannot write {}", shown.display()))?,
    }
    let shown = shown.to_string_lossy();
    terminal::print(format_args!(
        "Wrote {}. Describe it in its header, and try it with `toolbang call {name}`.\n\
         With `@readonly` or `@writes PATH...` it is confined, and runs unasked after `toolbang trust`.\n",
        printable(&shown)
    ))?;
    Ok(ExitCode::SUCCESS)
}

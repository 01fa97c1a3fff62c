//! `toolbang guard`: a client's hook. It exits with 0 whatever happens, as some clients block on any other status.

use std::fs::File;
use std::io::{self, BufRead, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::value::RawValue;
use toolbang_clients::Hook;
use toolbang_guard::{Guard, Verdict};
use toolbang_tools::{Environment, Workspace, text};

use crate::runtime;
use crate::terminal::{self, GREEN, RED, YELLOW, printable};

/// Room for the largest arguments that a tool takes, as escaped JSON.
const MAX_PAYLOAD_BYTES: u64 = 64 << 20;

#[derive(clap::Args)]
#[command(after_help = "Reads a client's hook payload on stdin and answers in that client's format. \
`toolbang init` installs it as a hook.")]
pub(crate) struct Args {
    /// Show the verdict on this command line instead; it is not run
    #[arg(long = "try", value_name = "COMMAND")]
    line: Option<String>,
}

pub(crate) fn run(args: &Args, root: Option<&Path>, environment: Environment) -> ExitCode {
    let cwd = root.unwrap_or(Path::new("."));
    let outcome = match &args.line {
        Some(line) => show(line, cwd, environment),
        None if io::stdin().is_terminal() => Err(anyhow::anyhow!(
            "expected a hook's payload on stdin; to try a command, use `toolbang guard --try 'npm test'`"
        )),
        None => answer(cwd, environment),
    };
    if let Err(error) = outcome {
        terminal::error(format_args!("{error:#}"));
    }
    ExitCode::SUCCESS
}

fn answer(cwd: &Path, environment: Environment) -> anyhow::Result<()> {
    let Some(payload) = first_json_value(io::stdin().lock()) else { return Ok(()) };
    let hook = Hook { cwd, environment, has_terminal: &|| File::open("/dev/tty").is_ok() };
    if let Some(answer) = runtime::block_on(async { Ok(hook.answer(payload.get()).await) })? {
        io::stdout().write_all(format!("{answer}\n").as_bytes())?;
    }
    Ok(())
}

/// Some clients leave stdin open after the payload, so reading to its end would wait for ever.
fn first_json_value(mut input: impl BufRead) -> Option<Box<RawValue>> {
    let start = input.fill_buf().ok()?;
    let bom_length = start.len() - text::without_bom(start).len();
    input.consume(bom_length);
    Box::deserialize(&mut serde_json::Deserializer::from_reader(input.take(MAX_PAYLOAD_BYTES))).ok()
}

fn show(line: &str, cwd: &Path, environment: Environment) -> anyhow::Result<()> {
    let judgement = Guard::new(&Arc::new(Workspace::discover(cwd, environment)?)).judge(line);
    let (style, word, reason) = match judgement.verdict() {
        Verdict::Pass if judgement.approval.is_some() => {
            (GREEN, "allow", "It only calls tools that are trusted and confined.".to_owned())
        }
        Verdict::Pass if judgement.complete && !judgement.calls.is_empty() => {
            (GREEN, "pass", "No rule objects. Only a plain line of trusted, confined tools is approved.".to_owned())
        }
        Verdict::Pass if judgement.complete => (GREEN, "pass", "No rule objects.".to_owned()),
        Verdict::Pass => (GREEN, "pass", "Part of the line could not be read as Bash, and went unjudged.".to_owned()),
        Verdict::Rewrite(rewrite) => (YELLOW, "rewrite", rewrite.line),
        Verdict::Ask(reason) => (YELLOW, "ask", reason),
        Verdict::Deny(reason) => (RED, "deny", reason),
    };
    terminal::print(format_args!("{style}{word}:{style:#} {}\n", printable(&reason)))?;
    if judgement.rewrite.is_some() && judgement.approval.is_some() {
        terminal::note("the new line is approved, as it only calls tools that are trusted and confined");
    }
    Ok(())
}

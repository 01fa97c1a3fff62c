//! `toolbang call`: for people, pipes, and agents with a shell.

mod output;
pub(crate) mod parameters;

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, anyhow, bail, ensure};
use serde_json::{Map, Value};
use toolbang_toolbox::{Caller, Decision, Permit, Question, Refusal, StreamOptions, Streamed, Tool, Toolbox};
use toolbang_tools::output::Masking;
use toolbang_tools::process::Ending;
use toolbang_tools::{Header, LaunchOptions, MAX_ARGUMENT_BYTES, ServiceMode, Workspace, masks_in, text};

use self::output::StandardStreams;
use crate::runtime::{self, status_for_signal};
use crate::{REFUSED, terminal};

/// What `timeout` exits with.
const TIMED_OUT: u8 = 124;

#[derive(clap::Args)]
#[command(after_help = "`toolbang call NAME --help` shows a tool's own parameters.")]
pub(crate) struct Args {
    /// Arguments as one JSON object; parameters after NAME override them
    #[arg(long = "args", value_name = "JSON")]
    json: Option<String>,
    /// Read this parameter's value from stdin
    #[arg(long, value_name = "PARAM")]
    stdin: Option<String>,
    /// Pass on every byte, secrets included, and take masked text on stdin
    #[arg(long)]
    raw: bool,
    /// Run a destructive tool without asking
    #[arg(long, short)]
    yes: bool,
    /// The tool, then its parameters as --param value. Other words, and all after `--`, go to its @rest
    #[arg(value_name = "NAME", required = true, trailing_var_arg = true)]
    words: Vec<String>,
}

pub(crate) fn run(args: &Args, workspace: &Arc<Workspace>) -> anyhow::Result<ExitCode> {
    let toolbox = Toolbox::new(workspace.clone());
    runtime::block_on(async {
        let status = call(args, &toolbox).await;
        toolbox.shut_down().await;
        status.map(ExitCode::from)
    })
}

async fn call(args: &Args, toolbox: &Toolbox) -> anyhow::Result<u8> {
    let (name, words) = args.words.split_first().context("name a tool")?;
    let tool = find(name, toolbox).await?;
    let Some(arguments) =
        args.arguments(name, &tool.header(), words).inspect_err(|_| toolbox.record_bad_arguments(&tool))?
    else {
        terminal::print(parameters::command(&tool, &toolbox.policy().permission(&tool)).render_help().ansi())?;
        return Ok(0);
    };
    let call = toolbox.resolve_found(&tool, arguments)?;
    let permit = match toolbox.decide(call, Caller::CommandLine { said_yes: args.yes }) {
        Decision::Permit(permit) => permit,
        Decision::Question(question) => ask(question, toolbox)?,
        Decision::Refusal(refusal) => return Err(refusal.into()),
    };
    // With `--` the call stands in for a raw command, which would have no timeout either.
    let stands_in = words.iter().any(|word| word == "--");
    let has_no_input = stands_in && tool.header().service.is_some() && StandardStreams::has_input_ended();
    let launch = LaunchOptions {
        has_default_timeout: !stands_in,
        service: if has_no_input { ServiceMode::ForegroundWithoutInput } else { ServiceMode::Foreground },
        merges_stderr: StandardStreams::are_one(),
    };
    stream(permit, toolbox, StreamOptions { masks_secrets: !args.raw, to_terminal: io::stdout().is_terminal(), launch })
        .await
}

/// Taps are synced only for a name that is missing, so a local tool never waits for one.
async fn find(name: &str, toolbox: &Toolbox) -> Result<Tool, Refusal> {
    match toolbox.find(name).await {
        Err(Refusal::NoSuchTool { .. } | Refusal::NotATool(_)) if !toolbox.scripts().missing_taps.is_empty() => {
            super::tap::sync_due(toolbox.workspace());
            toolbox.find(name).await
        }
        found => found,
    }
}

impl Args {
    /// The arguments from `--args`, the tool's own flags in `words`, and stdin. `None` if the words ask for help.
    fn arguments(&self, name: &str, header: &Header, words: &[String]) -> anyhow::Result<Option<Map<String, Value>>> {
        let parsed =
            parameters::parse(header, words).with_context(|| format!("cannot call {}", header.signature(name)))?;
        let Some(flags) = parsed else { return Ok(None) };
        let mut arguments: Map<String, Value> = serde_json::from_str(self.json.as_deref().unwrap_or("{}"))
            .context("--args takes a JSON object, such as '{\"name\": \"value\"}'")?;
        arguments.extend(flags);
        if let Some(param) = &self.stdin {
            let param = parameters::find(header, param).map_or(param, |param| &param.name);
            ensure!(!arguments.contains_key(param), "`{param}` is given twice: on stdin and as an argument");
            arguments.insert(param.clone(), self.read_stdin()?.into());
        }
        Ok(Some(arguments))
    }

    fn read_stdin(&self) -> anyhow::Result<String> {
        let bytes = text::read_to_end(io::stdin(), MAX_ARGUMENT_BYTES as u64)
            .context("cannot take the value from stdin (pass the path of a file instead)")?;
        let value = String::from_utf8(bytes).map_err(|error| {
            anyhow!("stdin is not UTF-8 text ({}); pass the path of a file, or base64", error.utf8_error())
        })?;
        // The call that wrote this may have had other secrets than we have, so any mask counts.
        if let Some(secret) = masks_in(&value).next().filter(|_| !self.raw) {
            bail!(
                "stdin holds `[masked:{secret}]` in place of a secret, so the tool would get altered data. Give --raw to \
                 the call that printed it for the real value, or to this call to take the text as it is"
            );
        }
        Ok(value)
    }
}

fn ask(question: Question, toolbox: &Toolbox) -> anyhow::Result<Permit> {
    let (name, permission) = (question.call().name(), question.permission());
    toolbox.policy().notices().for_each(terminal::warning);
    ensure!(
        terminal::is_interactive(),
        "`{name}` is {permission}, and there is no terminal to ask at. If the user agrees, run `toolbang call --yes {name} ...`"
    );
    let arguments = serde_json::to_string(&question.call().arguments())?;
    ensure!(
        terminal::confirm(format_args!("`{name}` is {permission}. Run it with {arguments}?"))?,
        "`{name}` was not run"
    );
    Ok(question.answered_yes())
}

/// Runs the tool, and gives the status to exit with.
async fn stream(permit: Permit, toolbox: &Toolbox, options: StreamOptions) -> anyhow::Result<u8> {
    // Until here, a signal ends us at once, which is right because nothing has started.
    let (stop, signal) = runtime::stop_on_signal()?;
    let Streamed { ending, masking, obstacle } = toolbox.stream(permit, options, &mut StandardStreams, &stop).await?;
    if let Some(obstacle) = obstacle {
        terminal::note(format_args!("the tool was not fully confined, as {obstacle}; see `toolbang doctor`"));
    }
    match &masking {
        Masking::Unchanged => {}
        Masking::Masked => {
            terminal::note("secrets were masked in this output; `toolbang call --raw` passes every byte");
        }
        Masking::Withheld(secret) => terminal::error(format_args!(
            "the tool has run, but its output is incomplete: it is binary and holds the secret {secret}, which masking \
             would corrupt. Have the tool write a file, or use `toolbang call --raw`"
        )),
    }
    Ok(match ending {
        Ending::Exited(0) if matches!(masking, Masking::Withheld(_)) => REFUSED,
        Ending::Exited(status) => u8::try_from(status).unwrap_or(u8::MAX),
        Ending::Signalled(signal) => status_for_signal(signal),
        Ending::Cancelled => status_for_signal(signal.await?),
        Ending::TimedOut(_) => {
            terminal::error(ending);
            TIMED_OUT
        }
    })
}

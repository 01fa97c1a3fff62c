//! `toolbang call`: for people, pipes, and agents with a shell.

mod output;
pub(crate) mod parameters;

use std::io::{self, Read};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, anyhow, bail, ensure};
use serde_json::{Map, Value};
use toolbang_mcp::{Call, Offer, Toolbox};
use toolbang_tools::process::Ending;
use toolbang_tools::{CancellationToken, Class, LaunchError, MAX_ARGUMENT_BYTES, Observer, Secrets, Workspace};

use self::output::Output;
use crate::{runtime, terminal};

/// What `timeout` exits with.
const TIMED_OUT: i32 = 124;
/// Shells add this to the number of a fatal signal.
const SIGNALLED: i32 = 128;

#[derive(clap::Args)]
#[command(after_help = "`toolbang call NAME --help` shows a tool's own parameters.")]
pub(crate) struct Args {
    /// Arguments as one JSON object; parameters after NAME override them
    #[arg(long = "args", value_name = "JSON")]
    json: Option<String>,
    /// Read this parameter's value from stdin
    #[arg(long, value_name = "PARAM")]
    stdin: Option<String>,
    /// Pass on every byte, secrets included
    #[arg(long)]
    raw: bool,
    /// Run a destructive tool without asking
    #[arg(long, short)]
    yes: bool,
    /// The tool, then its parameters as --param value
    #[arg(value_name = "NAME", required = true, trailing_var_arg = true)]
    words: Vec<String>,
}

pub(crate) fn run(args: &Args, workspace: &Arc<Workspace>) -> anyhow::Result<ExitCode> {
    let toolbox = Toolbox::new(workspace.clone(), Vec::new());
    let status = runtime::block_on(async {
        let status = call(args, &toolbox).await;
        toolbox.shut_down().await;
        status
    })?;
    Ok(ExitCode::from(u8::try_from(status).unwrap_or(u8::MAX)))
}

async fn call(args: &Args, toolbox: &Toolbox) -> anyhow::Result<i32> {
    let (name, words) = args.words.split_first().context("name a tool")?;
    let offer = find(name, toolbox).await?;
    let header = offer.header().into_owned();
    let Some(flags) =
        parameters::parse(&header, words).with_context(|| format!("cannot call {}", header.signature(name)))?
    else {
        terminal::print(parameters::command(name, &header).render_help().ansi())?;
        return Ok(0);
    };
    let mut given: Map<String, Value> = match &args.json {
        Some(json) => {
            serde_json::from_str(json).context("--args takes a JSON object, such as '{\"name\": \"value\"}'")?
        }
        None => Map::new(),
    };
    given.extend(flags);
    if let Some(param) = &args.stdin {
        let param = parameters::find(&header, param).map_or(param, |param| &param.name);
        ensure!(!given.contains_key(param), "`{param}` is given twice: on stdin and as an argument");
        given.insert(param.clone(), read_stdin()?.into());
    }
    toolbang_agent::check_nested_call(toolbox, &offer).map_err(anyhow::Error::msg)?;
    let is_destructive = offer.class(&toolbox.policy()) == Class::Destructive;
    let call = Call::new(offer, given).map_err(anyhow::Error::msg)?;
    if is_destructive && !args.yes {
        toolbox.policy().notices.iter().for_each(terminal::warning);
        confirm(&call)?;
    }
    // Until here, a signal ends us at once, which is right: nothing has started.
    let (stop, signal) = runtime::stop_on_signal()?;
    Ok(match execute(call, toolbox, args.raw, &stop).await? {
        Ending::Exited(status) => status,
        Ending::Signalled(signal) => SIGNALLED + signal,
        Ending::Cancelled => SIGNALLED + signal.await?,
        timed_out @ Ending::TimedOut(_) => {
            terminal::error(timed_out);
            TIMED_OUT
        }
    })
}

/// Taps are synced only for a name that is missing, so a local tool never waits for one.
async fn find(name: &str, toolbox: &Toolbox) -> anyhow::Result<Offer> {
    match toolbox.find(name).await {
        Err(_) if !toolbox.inventory().snapshot.notices.is_empty() => {
            super::tap::sync_due(toolbox.workspace());
            toolbox.find(name).await
        }
        found => found,
    }
    .map_err(anyhow::Error::msg)
}

fn read_stdin() -> anyhow::Result<String> {
    let mut bytes = Vec::new();
    io::stdin().take(MAX_ARGUMENT_BYTES as u64 + 1).read_to_end(&mut bytes).context("cannot read stdin")?;
    ensure!(bytes.len() <= MAX_ARGUMENT_BYTES, "stdin is larger than 16 MiB; pass the path of a file instead");
    String::from_utf8(bytes).map_err(|error| {
        anyhow!("stdin is not UTF-8 text ({}); pass the path of a file, or base64", error.utf8_error())
    })
}

fn confirm(call: &Call) -> anyhow::Result<()> {
    let name = call.name();
    if !terminal::is_interactive() {
        bail!(
            "`{name}` is destructive, and there is no terminal to ask at. If the user agrees, run `toolbang call --yes {name} ...`"
        );
    }
    let arguments = serde_json::to_string(call.arguments())?;
    ensure!(
        terminal::confirm(format_args!("`{name}` is destructive. Run it with {arguments}?"))?,
        "`{name}` was not run"
    );
    Ok(())
}

async fn execute(call: Call, toolbox: &Toolbox, is_raw: bool, stop: &CancellationToken) -> anyhow::Result<Ending> {
    let runner = toolbox.runner();
    if let Some(Offer::Script(tool)) = call.offer() {
        runner.declare_secrets(tool.secret_names());
    }
    let secrets = if is_raw { Arc::new(Secrets::default()) } else { runner.secrets() };
    let mut output = Output::new(&secrets);
    let ending = match call {
        Call::Script(tool, arguments) => {
            let ending = match runner.stream(&tool, arguments, &mut output, stop).await {
                Err(LaunchError::Output(cause)) => return Err(cause.into()),
                ending => ending,
            };
            toolbox.record(tool.name.clone(), !matches!(ending, Ok(Ending::Exited(0) | Ending::Cancelled)));
            ending?
        }
        other => {
            let reply = Box::pin(toolbox.run(other, Observer { cancel: stop, progress: None })).await.into_raw_reply();
            let ending = Ending::Exited(reply.failed.into());
            stop.run_until_cancelled(output.write_reply(reply)).await.transpose()?;
            ending
        }
    };
    let masked_any = stop.run_until_cancelled(output.finish()).await.transpose()?;
    if masked_any == Some(true) {
        terminal::note("secrets were masked in this output; `toolbang call --raw` passes every byte");
    }
    Ok(if stop.is_cancelled() { Ending::Cancelled } else { ending })
}

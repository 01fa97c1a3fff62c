//! The third step: a permit is spent, and the output is shaped for a model or streamed as it is.

use std::io;
use std::sync::LazyLock;

use serde_json::{Map, Value};
use toolbang_tools::confinement::Obstacle;
use toolbang_tools::output::{Masking, Passthrough, printable};
use toolbang_tools::process::{Ending, Sink, Stream, Variable};
use toolbang_tools::{Arguments, CancellationToken, LaunchError, LaunchOptions, Observer, Reply, Secrets};

use super::{Permit, Work};
use crate::builtin::SHELL;
use crate::permission::ALLOW_VARIABLE;
use crate::search::MAX_RESULTS;
use crate::{Answer, CallRecord, ServerError, ServerTool, Tool, Toolbox};

/// How to pass on output.
#[derive(Clone, Copy, Debug)]
pub struct StreamOptions {
    /// Whether secrets are masked.
    pub masks_secrets: bool,
    /// Whether stdout is a terminal, which must not get an image, or control codes from another server.
    pub to_terminal: bool,
    /// How a script is run.
    pub launch: LaunchOptions,
}

/// How a streamed call went.
#[derive(Debug)]
pub struct Streamed {
    /// How the tool ended. One that is no process counts as having exited with 0 or 1.
    pub ending: Ending,
    /// What became of the secrets in its output.
    pub masking: Masking,
    /// Why it was not confined as its header asks, if it was not.
    pub obstacle: Option<Obstacle>,
}

impl Toolbox {
    /// Runs a call for a model. A script's output is cleaned, masked and cut.
    pub async fn run(&self, Permit { call }: Permit, observer: Observer<'_>) -> Answer {
        let tool = call.tool();
        let kept_as = match &call.work {
            Work::Script(script, _) if script.header.service.is_some() => None,
            Work::Shell { .. } => Some(SHELL),
            _ => tool.as_ref().map(Tool::name),
        };
        if let Some(name) = kept_as {
            self.clear_latest(name).await;
        }
        let log = |record: fn(&str) -> CallRecord| tool.iter().for_each(|tool| self.record(&record(tool.name())));
        // The tool is started first, so that neither it nor its answer waits for the log.
        let performed = async {
            match observer.cancel.run_until_cancelled(self.with_variables(call.work)).await {
                Some(Ok(work)) => self.perform(work, observer).await,
                Some(Err(error)) => Answer::Reply(Reply::failure(error)),
                None => Answer::Reply(Reply::failure(Ending::Cancelled)),
            }
        };
        let (mut answer, ()) = tokio::join!(biased; performed, async { log(CallRecord::started) });
        if let Some(name) = kept_as {
            self.keep_output(name, &mut answer);
        }
        if answer.failed() && !observer.cancel.is_cancelled() {
            log(CallRecord::ended_badly);
        }
        self.shorten_error(answer)
    }

    /// Runs a call for a pipe, a file or a terminal. Output goes to `sink` as it comes, neither cleaned nor cut.
    pub async fn stream(
        &self,
        Permit { call }: Permit,
        options: StreamOptions,
        sink: &mut impl Sink,
        cancel: &CancellationToken,
    ) -> Result<Streamed, LaunchError> {
        let name = call.name().to_owned();
        let is_confined = matches!(&call.work, Work::Script(script, _) if script.header.is_confined());
        self.record(&CallRecord::started(&name));
        let secrets = LazyLock::new(|| {
            self.declare_all_secrets();
            self.secrets()
        });
        let nothing = Secrets::default();
        let to_mask = || if options.masks_secrets { &**secrets } else { &nothing };
        let mut output = Passthrough::new(&to_mask, sink);
        let ended = match cancel.run_until_cancelled(self.with_variables(call.work)).await {
            Some(Ok(Work::Script(script, arguments))) => {
                let run = self.executor.stream(&script, arguments, options.launch, &mut output, cancel);
                // The secrets are gathered while the tool starts up.
                tokio::join!(biased; run, async { to_mask() }).0
            }
            Some(Ok(work)) => {
                let reply = Box::pin(self.perform(work, Observer { cancel, progress: None })).await.into_raw_reply();
                let written = cancel.run_until_cancelled(write_reply(reply, options, &mut output)).await;
                written.unwrap_or(Ok(Ending::Cancelled)).map_err(LaunchError::Output)
            }
            Some(Err(error)) => Err(error),
            None => Ok(Ending::Cancelled),
        };
        let obstacle = self.executor.confinement().known_obstacle().filter(|_| is_confined).cloned();
        let Some(masking) = cancel.run_until_cancelled(output.finish()).await else {
            return Ok(Streamed { ending: Ending::Cancelled, masking: Masking::Unchanged, obstacle });
        };
        if !matches!(ended, Ok(Ending::Exited(0))) {
            self.record(&CallRecord::ended_badly(&name));
        }
        Ok(Streamed { ending: ended?, masking: masking.map_err(LaunchError::Output)?, obstacle })
    }

    pub(super) fn record(&self, record: &CallRecord) {
        self.calls_journal().append(record);
    }

    async fn with_variables(&self, mut work: Work) -> Result<Work, LaunchError> {
        if let Work::Script(script, arguments) = &mut work {
            let added = self.add_variables(script, arguments).await;
            added.map_err(|problem| LaunchError::MissingVariable {
                tool: script.name.clone(),
                problem: problem.into(),
            })?;
        }
        Ok(work)
    }

    async fn perform(&self, work: Work, observer: Observer<'_>) -> Answer {
        match work {
            Work::Script(script, arguments) if script.header.service.is_some() => {
                Answer::Reply(Box::pin(self.call_service(script, arguments, observer)).await)
            }
            Work::Script(script, arguments) => Answer::Reply(self.executor.call(&script, arguments, observer).await),
            Work::Output(arguments) => Answer::Reply(Box::pin(self.tool_output(&arguments)).await),
            Work::Stop(arguments) => Answer::Reply(Box::pin(self.stop_tool(&arguments)).await),
            Work::Server(tool, arguments) => Box::pin(self.call_server(&tool, arguments, observer)).await,
            Work::Search(arguments) => Box::pin(self.call_search(&arguments, observer.cancel)).await,
            Work::Shell { line, timeout, allowed } => {
                let variables = Vec::from_iter(Variable::new(ALLOW_VARIABLE, allowed));
                Answer::Reply(
                    Box::pin(self.executor.shell(&line, &self.workspace.cwd, variables, timeout, observer)).await,
                )
            }
        }
    }

    async fn call_server(&self, tool: &ServerTool, arguments: Map<String, Value>, observer: Observer<'_>) -> Answer {
        // The permit is for the server as it was declared when the tool was found.
        let result = match self.server_of(&tool.name).filter(|server| server.declaration == tool.server) {
            Some(server) => server.call(&tool.definition.name, arguments, observer).await,
            None => Err(ServerError::Redeclared(tool.server.name.clone())),
        };
        result.map_or_else(|error| Answer::Reply(Reply::failure(error)), Answer::Server)
    }

    async fn call_search(&self, arguments: &Arguments, cancel: &CancellationToken) -> Answer {
        let values = arguments.values();
        let query = values.get("query").and_then(Value::as_str).unwrap_or_default().to_owned();
        let limit = values.get("limit").and_then(Value::as_u64).and_then(|limit| usize::try_from(limit).ok());
        let found = cancel.run_until_cancelled(self.search(query, limit.unwrap_or(1).clamp(1, MAX_RESULTS))).await;
        found.map_or_else(|| Answer::Reply(Reply::failure(Ending::Cancelled)), Answer::Found)
    }
}

/// Writes a result as a program would print it: a failure to stderr, and a success to a pipe exactly as it came.
async fn write_reply(reply: Reply, options: StreamOptions, sink: &mut impl Sink) -> io::Result<Ending> {
    let stream = if reply.failed { Stream::Stderr } else { Stream::Stdout };
    let (bytes, left_out) = match reply.images.as_slice() {
        [image] if reply.text.is_empty() && !options.to_terminal => (image.data.clone(), 0),
        images if options.to_terminal || reply.failed => {
            (format!("{}\n", printable(reply.text.trim_end())).into_bytes(), images.len())
        }
        images => (reply.text.into_bytes(), images.len()),
    };
    let note = (left_out > 0).then(|| (Stream::Stderr, format!("[images not shown: {left_out}]\n").into_bytes()));
    for (stream, bytes) in [(stream, bytes)].into_iter().chain(note) {
        match sink.write(stream, &bytes).await {
            // The call has had its effect, and its status stands whether or not anyone reads the result.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
            written => written?,
        }
    }
    Ok(Ending::Exited(reply.failed.into()))
}

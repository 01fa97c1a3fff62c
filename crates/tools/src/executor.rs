//! Runs tools and shell commands side by side, each with the same environment, bounds and output handling.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, MissedTickBehavior, interval_at};
use tokio_util::sync::CancellationToken;

use crate::confinement::Confinement;
use crate::header::PARAM_PREFIX;
use crate::output::{self, Capture};
use crate::process::{self, Command, Ending, Job, RunError, Sink, Spawner, Stream, Variable};
use crate::secrets::mentions_dotenv;
use crate::{Arguments, KnownSecrets, LaunchError, LaunchOptions, Reply, Script, Secrets, Workspace, launch};

/// Further calls wait their turn. Their timeouts start when they do.
const MAX_CONCURRENT_CALLS: u32 = 32;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);

/// Progress is repeated this often while nothing is printed, as some clients take silence for a hang.
const HEARTBEAT: Duration = Duration::from_secs(5);

/// What we set for each call, and so never pass on from a call that started us.
const PER_CALL_VARIABLES: [&str; 4] = ["PWD", "OCTOMIND_WORKDIR", "OCTOMIND_TOOL_NAME", "TOOLBANG_TAP_DIR"];

/// News of a running call.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Progress {
    /// The latest line of output, masked. It is empty before there is any.
    pub line: String,
    /// How much is done, if the tool says.
    pub done: Option<f64>,
    /// How much there is to do, if the tool says.
    pub total: Option<f64>,
}

/// The caller's side of a running call.
#[derive(Clone, Copy)]
pub struct Observer<'a> {
    /// Stops the call.
    pub cancel: &'a CancellationToken,
    /// Gets news, for a script a few times a second at most.
    pub progress: Option<&'a (dyn Fn(Progress) + Sync)>,
}

/// Starts processes for a workspace.
#[derive(Debug)]
pub struct Executor {
    workspace: Arc<Workspace>,
    confinement: Arc<Confinement>,
    log_folder: PathBuf,
    withheld: Vec<String>,
    dropped: &'static [&'static str],
    spawner: OnceLock<Spawner>,
    known_secrets: KnownSecrets,
    slots: Semaphore,
}

impl Executor {
    /// Its children inherit the environment, except for the `dropped` variables. The `withheld` ones are secrets, which
    /// reach only a tool that declares them.
    pub fn new(workspace: Arc<Workspace>, withheld: Vec<String>, dropped: &'static [&'static str]) -> Self {
        let known_secrets = KnownSecrets::new(workspace.clone());
        known_secrets.declare(withheld.iter().map(String::as_str));
        Self {
            confinement: Arc::new(Confinement::new(workspace.clone())),
            log_folder: workspace.dirs.data.join("logs"),
            workspace,
            withheld,
            dropped,
            spawner: OnceLock::new(),
            known_secrets,
            slots: Semaphore::new(MAX_CONCURRENT_CALLS as usize),
        }
    }

    /// What makes the sandboxes.
    pub fn confinement(&self) -> &Arc<Confinement> {
        &self.confinement
    }

    /// Where output too long for a reply is kept.
    pub fn log_folder(&self) -> &Path {
        &self.log_folder
    }

    /// Where secrets are declared, to be masked whichever call prints them.
    pub fn known_secrets(&self) -> &KnownSecrets {
        &self.known_secrets
    }

    /// The values that are masked.
    pub fn secrets(&self) -> Arc<Secrets> {
        self.known_secrets.current()
    }

    /// A variable of the environment, unless it reaches only the tools that declare it.
    pub fn shared_variable(&self, name: &str) -> Option<&str> {
        self.workspace.environment.text(name).filter(|_| !self.withheld.iter().any(|withheld| withheld == name))
    }

    /// Runs a tool for a model.
    pub async fn call(&self, tool: &Script, arguments: Arguments, observer: Observer<'_>) -> Reply {
        let run = async |sink: &mut SharedCapture<'_, '_>| {
            self.stream(tool, arguments, LaunchOptions::FOR_A_MODEL, sink, observer.cancel).await
        };
        self.capture(&tool.name, tool.header.quiet, observer, run).await
    }

    /// Runs a command line for a model, in bash or else `sh`, in `cwd`, with more `variables`.
    pub async fn shell(
        &self,
        line: &str,
        cwd: &Path,
        variables: Vec<Variable>,
        timeout: Duration,
        observer: Observer<'_>,
    ) -> Reply {
        if mentions_dotenv(line.as_bytes()) {
            self.known_secrets.watch_below(cwd);
        }
        let environment = &self.workspace.environment;
        let shell = environment.find_program("bash", Path::new("/")).unwrap_or_else(|| "/bin/sh".into());
        let argv = vec![shell.clone().into(), "-c".into(), line.into()];
        let job = Job::plain(Command { argv, cwd: cwd.to_owned(), variables }, timeout);
        let run = async |sink: &mut SharedCapture<'_, '_>| {
            let Some(_slot) = self.slot(observer.cancel).await else { return Ok(Ending::Cancelled) };
            process::run(job, self.spawner(), sink, observer.cancel).await.map_err(|cause| {
                format!("{} did not run the command: {cause}. If it is very long, write it to a file.", shell.display())
            })
        };
        self.capture("shell", false, observer, run).await
    }

    /// Runs a tool and passes on its output untouched.
    pub async fn stream(
        &self,
        tool: &Script,
        arguments: Arguments,
        options: LaunchOptions,
        sink: &mut impl Sink,
        cancel: &CancellationToken,
    ) -> Result<Ending, LaunchError> {
        let Some(_slot) = self.slot(cancel).await else { return Ok(Ending::Cancelled) };
        self.launch(tool, arguments, options, sink, cancel).await
    }

    /// Runs a tool without waiting for a turn. Every script starts here, whether it is a call or a service.
    pub(crate) async fn launch(
        &self,
        tool: &Script,
        arguments: Arguments,
        options: LaunchOptions,
        sink: &mut impl Sink,
        cancel: &CancellationToken,
    ) -> Result<Ending, LaunchError> {
        // The caller decided on the script as it was read. A question or a queue may have taken long since.
        if !tool.may_start() {
            return Err(LaunchError::Changed { tool: tool.name.clone() });
        }
        let environment = &self.workspace.environment;
        let mut job = launch::job(tool, arguments, options, environment)?;
        let claimed =
            self.withheld.iter().filter(|&name| tool.header.variables.iter().any(|known| known.name == *name));
        job.command.variables.extend(claimed.filter_map(|name| Variable::new(name, environment.get(name)?)));
        let ended = if tool.header.is_confined() {
            Box::pin(self.confinement.run(tool, job, self.spawner(), sink, cancel)).await
        } else {
            process::run(job, self.spawner(), sink, cancel).await
        };
        ended.map_err(|error| match error {
            RunError::Sandbox(cause) => LaunchError::Sandbox { tool: tool.name.clone(), cause },
            RunError::Start(cause) => launch::diagnose(tool, cause, environment),
            RunError::Output(cause) => LaunchError::Output(cause),
        })
    }

    /// Cleans, masks and cuts `text` as if the tool called `label` had printed it.
    pub fn shape(&self, label: &str, text: &str) -> String {
        self.shape_with(String::new(), label, text)
    }

    /// The same for the text of a tool error.
    pub fn shape_failure(&self, label: &str, text: &str) -> String {
        self.shape_with("Failed.".to_owned(), label, text)
    }

    /// Cleans and masks `text`, and cuts nothing.
    pub fn clean(&self, text: &str) -> String {
        self.secrets().mask(&String::from_utf8_lossy(&output::clean(text.as_bytes())))
    }

    fn shape_with(&self, status: String, label: &str, text: &str) -> String {
        let secrets = self.secrets();
        let mut capture = Capture::new(&secrets, &self.log_folder, label);
        capture.push(Stream::Stdout, text.as_bytes());
        capture.finish_with(status).text
    }

    /// Waits until nothing is running.
    pub async fn idle(&self) {
        drop(self.slots.acquire_many(MAX_CONCURRENT_CALLS).await);
    }

    /// Waits for a turn to run, unless the call is cancelled first.
    async fn slot(&self, cancel: &CancellationToken) -> Option<SemaphorePermit<'_>> {
        cancel.run_until_cancelled(self.slots.acquire()).await?.ok()
    }

    async fn capture<E: std::fmt::Display>(
        &self,
        label: &str,
        is_quiet: bool,
        observer: Observer<'_>,
        run: impl AsyncFnOnce(&mut SharedCapture<'_, '_>) -> Result<Ending, E>,
    ) -> Reply {
        let secrets = self.secrets();
        let capture = Mutex::new(Capture::new(&secrets, &self.log_folder, label).quiet(is_quiet));
        let mut sink = SharedCapture(&capture);
        let latest_line = || capture.lock().unwrap_or_else(PoisonError::into_inner).latest_line();
        let ended = tokio::select! {
            biased;
            ended = run(&mut sink) => ended,
            never = report_progress(latest_line, observer.progress) => never,
        };
        match ended {
            Ok(ending) => capture.into_inner().unwrap_or_else(PoisonError::into_inner).finish(ending),
            Err(error) => Reply::failure(error),
        }
    }

    /// What starts every child, with the variables that they all get.
    pub fn spawner(&self) -> &Spawner {
        self.spawner.get_or_init(|| {
            let environment = &self.workspace.environment;
            let passed_on = environment.iter().filter(|(name, _)| {
                let mut dropped = PER_CALL_VARIABLES
                    .iter()
                    .chain(self.dropped)
                    .copied()
                    .chain(self.withheld.iter().map(String::as_str));
                !name.as_encoded_bytes().starts_with(PARAM_PREFIX.as_bytes())
                    && !dropped.any(|dropped| *name == dropped)
            });
            Spawner::new(passed_on.filter_map(|(name, value)| Variable::new(name, value)).collect())
        })
    }
}

/// A capture that progress reports can look into while it fills.
struct SharedCapture<'a, 'b>(&'a Mutex<Capture<'b>>);

impl Sink for SharedCapture<'_, '_> {
    fn write(&mut self, stream: Stream, bytes: &[u8]) -> impl Future<Output = io::Result<()>> + Send {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(stream, bytes);
        std::future::ready(Ok(()))
    }
}

pub(crate) async fn report_progress(
    latest_line: impl Fn() -> Option<String>,
    report: Option<&(dyn Fn(Progress) + Sync)>,
) -> ! {
    let Some(report) = report else { std::future::pending::<!>().await };
    let (mut reported, mut reported_at) = (String::new(), Instant::now());
    // The first look comes early, so that a short tool is heard from too.
    let mut ticks = interval_at(reported_at + PROGRESS_INTERVAL / 8, PROGRESS_INTERVAL);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        ticks.tick().await;
        let line = latest_line().unwrap_or_default();
        if line != reported || reported_at.elapsed() >= HEARTBEAT {
            report(Progress { line: line.clone(), ..Progress::default() });
            (reported, reported_at) = (line, Instant::now());
        }
    }
}

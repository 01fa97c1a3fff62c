//! Keeps a `@readonly` or `@writes` tool to what its header promises.
//!
//! A call makes a `Plan`, starts a sandbox by some `Method`, and sends the plan to toolbang's part `inside` it.
//! That starts the tool only if the sandbox holds. Where none does, the tool runs with what a process can do to itself,
//! and the policy has the person asked first.

mod caches;
mod denial;
mod inside;
mod method;
mod obstacle;
mod plan;
mod repository;
mod scratch;
mod seatbelt;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "portable.rs")]
mod system;
mod trial;
mod variables;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

use self::denial::Watch;
pub use self::inside::enter;
use self::method::Method;
pub use self::obstacle::Obstacle;
use self::plan::Plan;
use self::repository::Repository;
pub use self::repository::{Closed, declared_path};
use self::scratch::Scratch;
use crate::process::{Command, Ending, Job, RunError, Sink, Spawner, Waiting};
use crate::{Script, Workspace};

/// The first argument with which toolbang starts itself inside a sandbox. `main` must then call [`enter`].
pub const ENTRY: &str = "--inside-sandbox";

/// Makes sandboxes for the tools of a repository and its worktrees.
#[derive(Debug)]
pub struct Confinement {
    workspace: Arc<Workspace>,
    /// What a trial has shown. A first call goes without one, since every sandbox checks itself.
    method: OnceLock<Result<Method, Obstacle>>,
}

impl Confinement {
    /// Tries nothing yet.
    pub fn new(workspace: Arc<Workspace>) -> Self {
        Self { workspace, method: OnceLock::new() }
    }

    /// Why tools cannot be confined here, if they cannot. The first time, this starts a sandbox to find out.
    pub fn obstacle(&self) -> Option<&Obstacle> {
        self.tried_method().as_ref().err()
    }

    /// The obstacle that has been met so far, by a call or by [`obstacle`](Self::obstacle).
    pub fn known_obstacle(&self) -> Option<&Obstacle> {
        self.method.get()?.as_ref().err()
    }

    /// Runs the `job` of a confined `tool`, as [`process::run`](crate::process::run) does any other.
    pub(crate) async fn run(
        &self,
        tool: &Script,
        job: Job,
        spawner: &Spawner,
        sink: &mut impl Sink,
        cancel: &CancellationToken,
    ) -> Result<Ending, RunError> {
        let Some(started) = cancel.run_until_cancelled(self.start(tool, &job, spawner)).await else {
            return Ok(Ending::Cancelled);
        };
        // If this future is dropped, the process has to end before the repository is set right.
        let (mut repository, scratch, waiting) = started.map_err(RunError::Sandbox)?;
        let mut watch = Watch::new(sink);
        let ended = waiting.run(job, &mut watch, cancel).await;
        let answered = tool.header.service.as_ref().and_then(|_| watch.answered_at());
        let clean_up = move || {
            drop(scratch);
            repository.close(answered)
        };
        let undone = spawn_blocking(clean_up).await.unwrap_or_default();
        let (message, ending) = match ended? {
            ending if !undone.is_empty() => {
                let rule = "is confined, and may not make or replace a file that git, toolbang or an agent obeys";
                let message = format!(
                    "`{}` {rule}. {} Tell the user, who can move back what is theirs.",
                    tool.name,
                    summarise(&undone)
                );
                (Some(message), if ending.is_success() { Ending::Exited(1) } else { ending })
            }
            ending @ (Ending::Exited(0) | Ending::Cancelled) => (None, ending),
            ending => (watch.advice(tool), ending),
        };
        if let Some(message) = message {
            // A call that was cancelled is told too, unless its reader would make us wait.
            tokio::select! {
                biased;
                () = watch.tell(&message) => {}
                () = cancel.cancelled() => {}
            }
        }
        Ok(ending)
    }

    /// Once a trial has succeeded, a call may have gone unasked on its word. So only a failed trial leads to less.
    async fn start(&self, tool: &Script, job: &Job, spawner: &Spawner) -> io::Result<Sandbox> {
        if self.method.get().is_none()
            && let Ok(best) = Method::best(&self.workspace.environment_outside(top_around(tool.root())))
            && let Ok(started) = self.start_by(&best, tool, job, spawner).await
        {
            return Ok(started);
        }
        self.start_by(self.tried_method().as_ref().unwrap_or(&Method::Partial), tool, job, spawner).await
    }

    async fn start_by(&self, method: &Method, tool: &Script, job: &Job, spawner: &Spawner) -> io::Result<Sandbox> {
        let top = top_around(tool.root());
        let scratch = Scratch::new(&self.workspace.environment, top);
        let mut plan = outline(tool, job, top, scratch.as_ref());
        let start = async |plan: &Plan| {
            let mut variables = job.command.variables.clone();
            let temporary = scratch.as_ref().map(Scratch::temporary);
            variables.extend(variables::of(plan, temporary.as_deref(), &self.workspace.environment));
            let command = Command { argv: method.argv(plan, &executable()?), cwd: plan.cwd.clone(), variables };
            Waiting::start(&command, job.merges_stderr, spawner).await
        };
        // Looking through a repository takes about as long as the start, so the two overlap where they can.
        let early = if method.can_start_early() { Some(start(&plan).await?) } else { None };
        let (workspace, writes) = (self.workspace.clone(), tool.header.writes.clone());
        let open = move || {
            for cache in caches::find(&workspace, &plan.top) {
                if cache.starts_with(&plan.top) { &mut plan.writable } else { &mut plan.elsewhere }.push(cache);
            }
            (Repository::open(workspace, &writes, &mut plan), plan)
        };
        let (repository, plan) = spawn_blocking(open).await?;
        let mut waiting = match early {
            Some(waiting) => waiting,
            None => start(&plan).await?,
        };
        waiting.instruct(&plan.encode()).await?;
        Ok((repository, scratch, waiting))
    }

    fn tried_method(&self) -> &Result<Method, Obstacle> {
        self.method.get_or_init(|| {
            let top = &self.workspace.top;
            let executable = executable().map_err(|error| Obstacle::Trial(error.to_string()))?;
            trial::find_method(&self.workspace.environment_outside(top), &executable, top)
        })
    }
}

/// A sandbox that holds, with its tool started.
type Sandbox = (Repository, Option<Scratch>, Waiting);

/// All of a plan that is known without looking at the disk.
fn outline(tool: &Script, job: &Job, top: &Path, scratch: Option<&Scratch>) -> Plan {
    let has_network = tool.header.has_network();
    Plan {
        argv: job.command.argv.clone(),
        cwd: job.command.cwd.clone(),
        top: top.to_owned(),
        elsewhere: Vec::from_iter(scratch.map(Scratch::temporary)),
        has_network,
        scratch: scratch.map(|scratch| scratch.path().to_owned()),
        host_network: (!has_network).then(system::network).flatten(),
        ..Plan::default()
    }
}

/// The top of the worktree that a tool runs in, which need not be the one that we were started in.
fn top_around(root: &Path) -> &Path {
    root.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(root)
}

/// Our own program. Linux adds a remark to its path once an upgrade has replaced it.
fn executable() -> io::Result<PathBuf> {
    let path = std::env::current_exe()?;
    Ok(path.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map(PathBuf::from).unwrap_or(path))
}

fn summarise(sentences: &[String]) -> String {
    const SHOWN: usize = 5;
    match sentences.split_at_checked(SHOWN) {
        Some((shown, rest @ [_, ..])) => format!("{} The same goes for {} more.", shown.join(" "), rest.len()),
        _ => sentences.join(" "),
    }
}

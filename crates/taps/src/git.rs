//! The `git` program, working in a bare repository that lasts for one fetch.
//!
//! The user's credentials, proxies and URL rewrites apply. Hooks, templates and submodules do not.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use toolbang_tools::{Environment, git};

use crate::Error;
use crate::source::{Reference, Source};

/// These keep git and ssh from asking for a password. Setting `GIT_SSH_COMMAND` would replace the user's own.
const NO_PROMPTS: [(&str, &str); 5] = [
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_ASKPASS", ""),
    ("GCM_INTERACTIVE", "never"),
    ("SSH_ASKPASS", "false"),
    ("SSH_ASKPASS_REQUIRE", "force"),
];

/// Whether a person is there to answer git.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Attendance {
    /// Git may ask for a password, and take as long as it needs.
    Attended,
    /// Git asks nothing, and is stopped after this long.
    Unattended(Duration),
}

pub(crate) struct Git<'a> {
    pub(crate) environment: &'a Environment,
    pub(crate) attendance: Attendance,
    pub(crate) source: &'a Source,
    /// An empty folder, which the caller removes.
    pub(crate) scratch: &'a Path,
}

impl Git<'_> {
    /// Fetches what `reference` names, and returns its commit.
    pub(crate) fn fetch(&self, reference: Reference<'_>) -> Result<String, Error> {
        let is_sha256 = reference.may_be_commit() && reference.as_str().len() == 64;
        match self.fetch_as(if is_sha256 { "sha256" } else { "sha1" }, reference) {
            Err(Error::Fetch { message, .. }) if message.contains("mismatched algorithms") => {
                fs::remove_dir_all(self.repository()).map_err(Error::at(self.scratch))?;
                self.fetch_as("sha256", reference)
            }
            outcome => outcome,
        }
    }

    fn fetch_as(&self, hash: &str, reference: Reference<'_>) -> Result<String, Error> {
        self.run(&["init", "--quiet", "--bare", "--template=", &format!("--object-format={hash}")])?;
        let fetch = |options: &[&str], wanted: &[&str]| {
            let start = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];
            self.run(&[&start, options, &["--", self.source.as_str()], wanted].concat())
        };
        let commit_of = |name: &str| self.run(&["rev-parse", "--verify", "--quiet", &format!("{name}^{{commit}}")]);
        match fetch(&["--depth=1"], &[reference.as_str()]) {
            Ok(_) => commit_of("FETCH_HEAD"),
            // Not every server hands out a commit by its id, and none by the start of one.
            Err(Error::Fetch { message, .. }) if reference.may_be_commit() && !is_unreachable(&message) => {
                fetch(&[], &["refs/heads/*:refs/fetched/heads/*", "refs/tags/*:refs/fetched/tags/*"])?;
                let (from, commit) = (self.source.as_str().to_owned(), reference.as_str().to_owned());
                commit_of(reference.as_str()).map_err(|_| Error::CommitGone { from, commit })
            }
            Err(Error::Fetch { message, .. }) if message.contains("does not support shallow") => {
                fetch(&[], &[reference.as_str()])?;
                commit_of("FETCH_HEAD")
            }
            Err(error) => Err(error),
        }
    }

    /// A git command for the scratch repository, with nothing to read and nowhere to complain.
    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = git::command(self.environment, self.scratch);
        command.env("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh");
        if self.attendance != Attendance::Attended {
            command.envs(NO_PROMPTS);
        }
        command.arg("--git-dir").arg(self.repository()).args(arguments).stderr(Stdio::null());
        command
    }

    fn repository(&self) -> PathBuf {
        self.scratch.join("git")
    }

    /// Runs git to its end and returns what it printed. Output goes to a file, as ssh may keep a pipe open for ever.
    fn run(&self, arguments: &[&str]) -> Result<String, Error> {
        let failed = Error::at(self.scratch);
        let (stdout, stderr) = (self.scratch.join("stdout"), self.scratch.join("stderr"));
        let mut command = self.command(arguments);
        command.stdout(File::create(&stdout).map_err(&failed)?).stderr(File::create(&stderr).map_err(&failed)?);
        let mut child = command.spawn().map_err(Error::NoGit)?;
        let from = self.source.as_str().to_owned();
        if let Attendance::Unattended(limit) = self.attendance {
            let started = Instant::now();
            while child.try_wait().map_err(&failed)?.is_none() {
                if started.elapsed() > limit {
                    // TERM, on which git also ends the programs that it started.
                    kill_process(Pid::from_child(&child), Signal::TERM).map_err(|error| failed(error.into()))?;
                    child.wait().map_err(&failed)?;
                    return Err(Error::TimedOut { from, seconds: limit.as_secs() });
                }
                std::thread::sleep((started.elapsed() / 10).clamp(Duration::from_millis(1), Duration::from_millis(50)));
            }
        }
        let succeeded = child.wait().map_err(&failed)?.success();
        let printed = fs::read(if succeeded { stdout } else { stderr }).map_err(&failed)?;
        let printed = String::from_utf8_lossy(&printed);
        if succeeded { Ok(printed.trim().to_owned()) } else { Err(Error::Fetch { from, message: gist(&printed) }) }
    }
}

/// Whether git never got to talk to the source, so that asking it something else is pointless.
fn is_unreachable(message: &str) -> bool {
    ["unable to access", "Could not read from", "could not read Username", "Authentication failed", "unable to connect"]
        .iter()
        .any(|sign| message.contains(sign))
}

/// The first lines of git's complaint. A server writes part of it, so it is kept from steering the terminal.
fn gist(stderr: &str) -> String {
    let lines =
        stderr.lines().map(|line| line.trim_start_matches("fatal: ").trim()).take_while(|line| !line.is_empty());
    let mut lines: Vec<&str> = lines.map(|line| line.trim_end_matches('.')).take(5).collect();
    lines.dedup();
    let gist = lines.join("; ");
    if gist.is_empty() { "git found no commit there".to_owned() } else { gist.replace(char::is_control, " ") }
}

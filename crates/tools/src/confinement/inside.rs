//! Toolbang's part inside a sandbox: it completes the sandbox, checks that it holds, and only then starts the tool.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use rustix::fs::{Access, access};

use super::method::stage;
use super::plan::Plan;
use super::{scratch, system};
use crate::process::READY;

/// What a shell exits with for a command that it cannot start.
const CANNOT_START: u8 = 126;

/// Does all that a process has to do which was started with [`ENTRY`](super::ENTRY) and this `stage`.
pub fn enter(stage: &OsStr) -> ExitCode {
    let outcome = prepare(stage).map_err(|error| error.to_string()).and_then(|plan| {
        let Some((program, arguments)) = plan.argv.split_first() else { return Ok(0) };
        let mut command = Command::new(program);
        command.args(arguments);
        // The folder that we were started in may lie beneath a mount by now.
        let ended = std::env::set_current_dir(&plan.cwd)
            .and_then(|()| if std::process::id() == 1 { system::supervise(&mut command) } else { Err(command.exec()) });
        ended.map_err(|error| format!("cannot start {}: {error}. Run `toolbang check`.", program.display()))
    });
    ExitCode::from(outcome.unwrap_or_else(|complaint| {
        let _ = writeln!(io::stderr(), "{complaint}");
        CANNOT_START
    }))
}

fn prepare(stage: &OsStr) -> io::Result<Plan> {
    // The standard library's stdin would read ahead, into the tool's arguments.
    let plan = Plan::decode(File::from(io::stdin().as_fd().try_clone_to_owned()?))?;
    if stage == stage::PARTIAL {
        // Our caller has said that nothing is promised, so the tool runs with as much as could be done.
        let _ = system::restrict(&plan);
    } else {
        system::complete(&plan, stage == stage::MOUNT)?;
        check(&plan).map_err(|breach| io::Error::other(format!("it does not hold: {breach}")))?;
    }
    io::stdout().write_all(&[READY])?;
    io::stdout().flush()?;
    Ok(plan)
}

/// Tries what must fail. This runs before every tool, so nothing rests on what a program is called or claims.
fn check(plan: &Plan) -> Result<(), String> {
    let scratch = plan.scratch.as_deref().ok_or("no temporary folder can be written, to check it with")?;
    if let Some(breach) = scratch::breach(scratch) {
        return Err(breach.to_owned());
    }
    let closed = plan.protected.iter().chain((!plan.opens(&plan.top)).then_some(&plan.top));
    if let Some(path) = closed.into_iter().find(|path| access(*path, Access::WRITE_OK).is_ok()) {
        return Err(format!("{} could be written", path.display()));
    }
    if !plan.has_network && system::reaches_other_hosts(plan) {
        return Err("other hosts could be reached".to_owned());
    }
    Ok(())
}

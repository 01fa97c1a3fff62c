//! Finds the way to make a sandbox that holds on this machine, by making one with no tool in it.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use super::method::Method;
use super::plan::Plan;
use super::scratch::Scratch;
use super::{Obstacle, system};
use crate::Environment;
use crate::process::{READY, complaint};

/// A sandbox starts in milliseconds.
const PATIENCE: Duration = Duration::from_secs(10);

/// Tries each method in turn, with our own `executable` inside.
pub(super) fn find_method(environment: &Environment, executable: &Path, top: &Path) -> Result<Method, Obstacle> {
    let mut method = Method::best(environment)?;
    let scratch = Scratch::new(environment, top);
    let plan = plan_in(scratch.as_ref()).map_err(|error| Obstacle::Trial(error.to_string()))?;
    loop {
        let Err(error) = try_method(&method, &plan, environment, executable) else { return Ok(method) };
        let complaint = error.to_string();
        method = method.next(&complaint).ok_or(Obstacle::Trial(complaint))?;
    }
}

/// The temporary folder stands in for a repository, with a writable folder and a protected one inside that.
fn plan_in(scratch: Option<&Scratch>) -> io::Result<Plan> {
    let scratch = scratch.ok_or_else(|| io::Error::other("no temporary folder can be written"))?;
    let top = scratch.temporary();
    let (writable, protected) = (top.join("writable"), top.join("writable/protected"));
    std::fs::create_dir_all(&protected)?;
    Ok(Plan {
        cwd: top.clone(),
        top,
        writable: vec![writable],
        protected: vec![protected],
        scratch: Some(scratch.path().to_owned()),
        host_network: system::network(),
        ..Plan::default()
    })
}

fn try_method(method: &Method, plan: &Plan, environment: &Environment, executable: &Path) -> io::Result<()> {
    let argv = method.argv(plan, executable);
    let mut command = Command::new(&argv[0]);
    command.args(&argv[1..]).current_dir("/").env_clear().envs(environment.iter());
    let (reader, mut writer) = io::pipe()?;
    writer.write_all(&plan.encode())?;
    drop(writer);
    let child = command.stdin(reader).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let (sender, outcome) = mpsc::channel();
    thread::Builder::new().spawn(move || sender.send(child.wait_with_output()))?;
    let output = outcome.recv_timeout(PATIENCE).map_err(|_| io::Error::other("it did not answer"))??;
    if output.status.success() && output.stdout == [READY] {
        return Ok(());
    }
    Err(io::Error::other(complaint(&[output.stdout, output.stderr].concat())))
}

//! The async runtime and the signals that stop it, for the commands that need them.

use std::io;

use anyhow::Context;
use tokio::task::JoinHandle;
use toolbang_tools::CancellationToken;
use toolbang_tools::process::Signals;

/// Runs `work` on one thread. Nothing that it left behind, such as a blocked read, delays the exit.
pub(crate) fn block_on<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().context("cannot start the runtime")?;
    let outcome = runtime.block_on(work);
    runtime.shutdown_background();
    outcome
}

/// A token that Ctrl-C, TERM or a closed terminal fires, and a task that gives the number of that signal.
pub(crate) fn stop_on_signal() -> io::Result<(CancellationToken, JoinHandle<i32>)> {
    let (mut signals, stop) = (Signals::catch()?, CancellationToken::new());
    let fire = stop.clone();
    let received = tokio::spawn(async move {
        let signal = signals.next().await;
        fire.cancel();
        signal
    });
    Ok((stop, received))
}

/// The status by which shells report that this signal ended a program.
pub(crate) fn status_for_signal(signal: i32) -> u8 {
    u8::try_from(128 + signal).unwrap_or(u8::MAX)
}

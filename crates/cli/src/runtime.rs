//! The async runtime and the signals that stop it, for the commands that need them.

use std::io;

use anyhow::Context;
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::JoinHandle;
use toolbang_tools::CancellationToken;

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
    let kinds = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()];
    let [mut interrupt, mut terminate, mut hangup] = [signal(kinds[0])?, signal(kinds[1])?, signal(kinds[2])?];
    let stop = CancellationToken::new();
    let fire = stop.clone();
    let received = tokio::spawn(async move {
        let kind = tokio::select! {
            _ = interrupt.recv() => kinds[0],
            _ = terminate.recv() => kinds[1],
            _ = hangup.recv() => kinds[2],
        };
        fire.cancel();
        kind.as_raw_value()
    });
    Ok((stop, received))
}

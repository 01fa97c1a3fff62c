//! What other commands do when a pinned commit is not fetched yet.
//!
//! A source that this user has fetched before is synced unasked. A new one is contacted only after a yes. With
//! nothing due, all that is done is to read the lock files.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use toolbang_taps::sync_unasked;
use toolbang_tools::lock::{Pin, Scope};
use toolbang_tools::{MissingTap, Taps, Workspace};

use super::{short, sync};
use crate::terminal;

/// Some clients read only the first list of tools, so a server waits this long for a sync before it answers.
const SERVER_PATIENCE: Duration = Duration::from_secs(3);
const SERVER_INTERVAL: Duration = Duration::from_secs(1);

/// Syncs what needs no asking, and offers the rest at a terminal. The catalog's notices name whatever is still due.
pub(crate) fn sync_due(workspace: &Workspace) {
    let unasked = sync_known(workspace, &due(workspace));
    if unasked.is_empty() || !terminal::is_interactive() {
        return;
    }
    for pin in &unasked {
        terminal::note(format_args!(
            "the tap `{}` ({} at {}) is not fetched yet",
            pin.name,
            pin.source,
            short(&pin.commit)
        ));
    }
    if terminal::confirm("Fetch now, as `toolbang tap sync` would?").unwrap_or(false) {
        sync(workspace, &unasked);
    }
}

/// For a server, which cannot ask: syncs known sources now, and again whenever a pin moves, as after a `git pull`.
pub(crate) fn keep_synced(workspace: &Arc<Workspace>) {
    if !Scope::all(workspace).any(|scope| scope.lock_path.exists()) {
        return;
    }
    let (workspace, mut tried) = (workspace.clone(), due(workspace));
    let patience = if tried.is_empty() { Duration::ZERO } else { SERVER_PATIENCE };
    let (first_pass, first_pass_done) = mpsc::channel::<()>();
    std::thread::spawn(move || {
        sync_known(&workspace, &tried);
        drop(first_pass);
        loop {
            std::thread::sleep(SERVER_INTERVAL);
            let now_due = due(&workspace);
            sync_known(&workspace, now_due.iter().filter(|pin| !tried.contains(pin)));
            tried = now_due;
        }
    });
    first_pass_done.recv_timeout(patience).ok();
}

fn due(workspace: &Workspace) -> Vec<Pin> {
    let missing = Taps::read(workspace).missing.into_iter();
    missing.filter_map(|tap| if let MissingTap::NotFetched { pin, .. } = tap { Some(pin) } else { None }).collect()
}

/// Returns the pins that were not tried.
fn sync_known<'a>(workspace: &Workspace, pins: impl IntoIterator<Item = &'a Pin>) -> Vec<Pin> {
    let mut untried = Vec::new();
    for pin in pins {
        match sync_unasked(workspace, pin) {
            Some(Ok(_)) => terminal::note(format_args!("fetched the tap `{}` at {}", pin.name, short(&pin.commit))),
            Some(Err(error)) => terminal::warning(format_args!("the tap `{}` is not synced: {error}", pin.name)),
            None => untried.push(pin.clone()),
        }
    }
    untried
}

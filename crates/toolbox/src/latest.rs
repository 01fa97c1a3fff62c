//! The latest call of each tool in each worktree: the output of one that has finished, or the service that it started.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures::future::join_all;
use toolbang_tools::Service;
use toolbang_tools::output::Transcript;

/// Beyond either limit, the oldest output is forgotten. A service that runs never is.
const MAX_CALLS: usize = 200;
const MAX_BYTES: usize = 16 << 20;

/// What a call has left.
#[derive(Clone)]
pub(crate) enum Latest {
    Output(Arc<Transcript>),
    Service(Arc<Service>),
}

/// The toolboxes of all worktrees share one, as a service must not end when its toolbox is let go of.
#[derive(Default)]
pub(crate) struct LatestCalls(Mutex<VecDeque<LatestCall>>);

struct LatestCall {
    worktree: PathBuf,
    tool: String,
    latest: Latest,
}

impl LatestCalls {
    pub(crate) fn get(&self, worktree: &Path, tool: &str) -> Option<Latest> {
        self.calls().iter().rfind(|call| call.is_of(worktree, tool)).map(|call| call.latest.clone())
    }

    /// The service that the tool's latest call started, running or not.
    pub(crate) fn service(&self, worktree: &Path, tool: &str) -> Option<Arc<Service>> {
        match self.get(worktree, tool)? {
            Latest::Service(service) => Some(service),
            Latest::Output(_) => None,
        }
    }

    /// The names of the tools that were called in `worktree`, newest first, each with what it has left.
    pub(crate) fn all_in(&self, worktree: &Path) -> Vec<(String, Latest)> {
        let calls = self.calls();
        let here = calls.iter().rev().filter(|call| call.worktree == worktree);
        here.map(|call| (call.tool.clone(), call.latest.clone())).collect()
    }

    /// Forgets the tool's output as a new call begins, so that it is never taken for that call's. If the tool has a
    /// running service instead, that is given.
    pub(crate) fn begin_call(&self, worktree: &Path, tool: &str) -> Option<Arc<Service>> {
        let mut calls = self.calls();
        let index = calls.iter().rposition(|call| call.is_of(worktree, tool))?;
        if calls[index].is_live() {
            return calls[index].service().cloned();
        }
        calls.remove(index);
        None
    }

    /// Keeps the output of a call, unless a later call of the tool has started a service meanwhile.
    pub(crate) fn keep_output(&self, worktree: &Path, tool: &str, output: Transcript) {
        let mut calls = self.calls();
        if !calls.iter().any(|call| call.is_live() && call.is_of(worktree, tool)) {
            Self::put(&mut calls, worktree, tool, Latest::Output(Arc::new(output)));
        }
    }

    /// Lets `choose` keep the tool's service or replace it. Two calls that arrive together cannot both start one.
    pub(crate) fn choose_service(
        &self,
        worktree: &Path,
        tool: &str,
        choose: impl FnOnce(Option<Arc<Service>>) -> Arc<Service>,
    ) -> Arc<Service> {
        let mut calls = self.calls();
        let service =
            choose(calls.iter().find(|call| call.is_of(worktree, tool)).and_then(LatestCall::service).cloned());
        Self::put(&mut calls, worktree, tool, Latest::Service(service.clone()));
        service
    }

    /// Ends the services of worktrees that were removed, which no call could reach any more.
    pub(crate) fn dismiss_homeless(&self) {
        let calls = self.calls();
        let homeless = calls.iter().filter(|call| call.is_live() && !call.worktree.exists());
        homeless.filter_map(LatestCall::service).for_each(|service| service.dismiss());
    }

    pub(crate) async fn stop_services(&self) {
        let services: Vec<_> = self.calls().iter().filter_map(LatestCall::service).cloned().collect();
        join_all(services.iter().map(|service| service.stop())).await;
    }

    fn put(calls: &mut VecDeque<LatestCall>, worktree: &Path, tool: &str, latest: Latest) {
        calls.retain(|call| !call.is_of(worktree, tool));
        let (mut count, mut bytes) = (calls.len(), calls.iter().map(LatestCall::size).sum::<usize>());
        calls.retain(|call| {
            let is_kept = (count < MAX_CALLS && bytes <= MAX_BYTES) || call.is_live();
            if !is_kept {
                (count, bytes) = (count - 1, bytes - call.size());
            }
            is_kept
        });
        calls.push_back(LatestCall { worktree: worktree.to_owned(), tool: tool.to_owned(), latest });
    }

    fn calls(&self) -> MutexGuard<'_, VecDeque<LatestCall>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl LatestCall {
    fn is_of(&self, worktree: &Path, tool: &str) -> bool {
        self.tool == tool && self.worktree.as_os_str() == worktree.as_os_str()
    }

    fn service(&self) -> Option<&Arc<Service>> {
        if let Latest::Service(service) = &self.latest { Some(service) } else { None }
    }

    fn is_live(&self) -> bool {
        self.service().is_some_and(|service| !service.is_gone())
    }

    fn size(&self) -> usize {
        if let Latest::Output(output) = &self.latest { output.size() } else { 0 }
    }
}

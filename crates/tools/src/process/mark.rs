//! Finds what a service has started, wherever that has gone.
//!
//! Task runners and reloaders put their children into sessions of their own, and a child whose parent has exited belongs
//! to nobody. Both still have the environment that they inherited.

use std::hash::{BuildHasher, RandomState};

use super::{Job, Variable};

const NAME: &str = "TOOLBANG_SERVICE";

/// A variable whose value only one process and its descendants have.
#[derive(Debug)]
pub struct Mark(String);

impl Mark {
    /// Gives `job` a mark that no process has yet.
    pub(crate) fn put_on(job: &mut Job) {
        let value = format!("{:016x}", RandomState::new().hash_one(NAME));
        job.command.variables.extend(Variable::new(NAME, &value));
        job.mark = Some(Self(value));
    }

    /// The text that it adds to a process's environment.
    pub(super) fn assignment(&self) -> String {
        format!("{NAME}={}", self.0)
    }
}

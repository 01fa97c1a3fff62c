//! What a model's call comes to once it has been checked, and before anything is asked or run.

use toolbang_guard::Rewrite;
use toolbang_toolbox::{Decision, Permit, Question, Refusal};
use toolbang_tools::skills::SkillError;
use toolbang_tools::{ArgumentError, Reply};

use crate::approval::Approval;
use crate::builtin::{FileAction, FileError};

/// A call that is ready to be asked about.
pub(crate) struct Prepared {
    pub work: Work,
    /// What the person has to say yes to first.
    pub approvals: Vec<Approval>,
    /// What it would change in a file.
    pub diff: Option<String>,
    /// The line that runs in place of the model's, if the guard has corrected that.
    pub rewrite: Option<Rewrite>,
}

/// What running a call will do.
pub(crate) enum Work {
    /// The toolbox runs it.
    Permitted(Permit),
    /// The toolbox runs it once the person has said yes.
    Asked(Question),
    File(FileAction),
    /// The result is known already.
    Tell(Reply),
}

/// Why a call is answered without being asked about or run. Each message tells the model its next move.
#[derive(Debug, thiserror::Error)]
pub(crate) enum PrepareError {
    #[error("The tool did not run: its arguments must be one whole JSON object, not: {0}\nCall it again.")]
    Malformed(String),
    #[error(transparent)]
    Arguments(#[from] ArgumentError),
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("{0}")]
    DeniedByGuard(String),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Skill(#[from] SkillError),
}

impl Prepared {
    /// Work that needs no approval.
    pub(crate) fn unasked(work: Work) -> Self {
        Self { work, approvals: Vec::new(), diff: None, rewrite: None }
    }

    /// Follows the toolbox's decision. `approval` words its question for the person.
    pub(crate) fn decided(decision: Decision, approval: impl FnOnce(&Question) -> Approval) -> Result<Self, Refusal> {
        match decision {
            Decision::Permit(permit) => Ok(Self::unasked(Work::Permitted(permit))),
            Decision::Question(question) => {
                Ok(Self { approvals: vec![approval(&question)], ..Self::unasked(Work::Asked(question)) })
            }
            Decision::Refusal(refusal) => Err(refusal),
        }
    }
}

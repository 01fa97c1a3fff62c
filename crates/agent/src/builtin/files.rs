//! `view`, `edit` and `write`. What the person is asked depends on where the path leads.

use std::io;
use std::path::PathBuf;

use toolbang_toolbox::{Allowances, Permission, Toolbox};
use toolbang_tools::output::abbreviate;
use toolbang_tools::{Reply, is_dotenv};

use super::change::{Change, ChangeError};
use super::place::{Place, Zone};
use super::{Builtin, Given, view};
use crate::approval::{Always, Approval, UntilExit};
use crate::work::{Prepared, Work};

/// Enough of a diff for a model to see that its edit landed where it meant.
const REPORTED_DIFF_CHARS: usize = 2_000;

/// What a call does to a file.
pub(crate) enum FileAction {
    View { path: PathBuf, offset: u64, limit: Option<u64> },
    Change { change: Change, name: String, report: String },
}

/// Why a file was not read or changed, in words for the model.
#[derive(Debug, thiserror::Error)]
pub(crate) enum FileError {
    #[error("Cannot use the path {name}: {cause}.")]
    Path { name: String, cause: io::Error },
    #[error("Cannot read {path}: {cause}.")]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{name} was not changed: {cause}.")]
    Unchanged { name: String, cause: ChangeError },
}

impl FileAction {
    pub(crate) fn run(self, toolbox: &Toolbox) -> Reply {
        let done = match self {
            Self::View { path, offset, limit } => view::page(&path, offset, limit, &toolbox.secrets())
                .map_err(|cause| FileError::Unreadable { path: toolbox.workspace().relative(&path), cause }),
            Self::Change { change, name, report } => {
                change.apply().map(|()| report).map_err(|cause| FileError::Unchanged { name, cause })
            }
        };
        done.map_or_else(Reply::failure, Reply::success)
    }
}

pub(super) fn prepare_view(given: &Given, toolbox: &Toolbox, allowances: &Allowances) -> Result<Prepared, FileError> {
    let (name, place) = (Builtin::View.name(), locate(given, toolbox)?);
    // Results name the logs of their full output, which are masked.
    let is_log = toolbox.log_folder().canonicalize().is_ok_and(|logs| place.path.starts_with(logs));
    let own = if place.zone == Zone::Open || is_log { Permission::Readonly } else { Permission::Unmarked };
    let permission = toolbox.policy().permission_by_name(name, own);
    let approval = (!allowances.cover_name(name, &permission)).then(|| {
        explained(
            Approval::new(name, &permission, Some(Always::UntilExit(UntilExit::Viewing(place.path.clone())))),
            &place,
        )
    });
    let action =
        FileAction::View { path: place.path, offset: given.count("offset").unwrap_or(1), limit: given.count("limit") };
    Ok(Prepared { approvals: Vec::from_iter(approval), ..Prepared::unasked(Work::File(action)) })
}

pub(super) fn prepare_change(
    tool: Builtin,
    given: &Given,
    toolbox: &Toolbox,
    allowances: &Allowances,
) -> Result<Prepared, FileError> {
    let (name, place) = (given.text("path"), locate(given, toolbox)?);
    let unchanged = |cause| FileError::Unchanged { name: name.to_owned(), cause };
    // Resolving a path drops the ending that makes it a folder's.
    if name == "~" || matches!(name.trim_end().rsplit('/').next(), Some("" | "." | "..")) {
        return Err(unchanged(ChangeError::Folder));
    }
    let secrets = toolbox.secrets();
    let change = if tool == Builtin::Write {
        Change::write(&place.path, given.text("content"))
    } else {
        let all = given.0.get("all").is_some_and(|all| all == true);
        Change::edit(&place.path, given.text("old"), given.text("new"), all, &secrets)
    };
    let (work, diff) = match change.and_then(|change| change.without_masks(&secrets, &toolbox.workspace().environment))
    {
        Ok(change) => {
            let diff = change.diff(&secrets);
            // A diff's context would show the model a file that `view` asks about.
            let report = if tool == Builtin::Edit && place.zone == Zone::Open {
                format!("Edited {name}:\n{}", abbreviate(&diff, REPORTED_DIFF_CHARS))
            } else {
                format!("Wrote {name}.")
            };
            (Work::File(FileAction::Change { change, name: name.to_owned(), report }), Some(diff))
        }
        Err(cause) if place.zone == Zone::Open => return Err(unchanged(cause)),
        // Even whether a text occurs in such a file is told only with permission.
        Err(cause) => (Work::Tell(Reply::failure(unchanged(cause))), None),
    };
    Ok(Prepared {
        work,
        approvals: Vec::from_iter(approval_to_change(tool, &place, toolbox, allowances)),
        diff,
        rewrite: None,
    })
}

/// Outside the repository, a change can do anything that a command can. So there only `--allow all` covers it.
fn approval_to_change(tool: Builtin, place: &Place, toolbox: &Toolbox, allowances: &Allowances) -> Option<Approval> {
    let permission = toolbox.policy().permission_by_name(tool.name(), Permission::Unmarked);
    let always = (place.zone == Zone::Open).then_some(Always::UntilExit(UntilExit::Changes));
    let approval = explained(Approval::new(tool.name(), &permission, always), place);
    if place.zone == Zone::Outside && !permission.is_destructive() {
        return (!allowances.has(Allowances::ALL))
            .then(|| Approval { allow_word: Some(Allowances::ALL.to_owned()), ..approval });
    }
    (!allowances.cover_name(tool.name(), &permission)).then_some(approval)
}

fn locate(given: &Given, toolbox: &Toolbox) -> Result<Place, FileError> {
    let (name, workspace) = (given.text("path"), toolbox.workspace());
    let path = name.strip_prefix("~/").map_or_else(|| workspace.cwd.join(name), |rest| workspace.dirs.home.join(rest));
    let place = Place::find(&workspace.top, &workspace.dirs.home, &path)
        .map_err(|cause| FileError::Path { name: abbreviate(name, 200).into_owned(), cause })?;
    if let Some(folder) = place.path.parent().filter(|_| place.path.file_name().is_some_and(is_dotenv)) {
        toolbox.watch_for_secrets(folder);
    }
    Ok(place)
}

fn explained(approval: Approval, place: &Place) -> Approval {
    let why = match place.zone {
        Zone::Open => return approval,
        Zone::Ignored => "is ignored by git or may hold secrets",
        Zone::Outside => "is outside the repository's files",
    };
    Approval { reason: Some(format!("{} {why}.", place.path.display())), ..approval }
}

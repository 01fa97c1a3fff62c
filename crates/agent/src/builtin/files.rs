//! Prepares `view`, `edit` and `write`: what they need depends on where the path leads.

use toolbang_mcp::Toolbox;
use toolbang_tools::output::abbreviate;
use toolbang_tools::{Class, Reply};

use super::change::{Change, ChangeError};
use super::place::{Place, Zone};
use super::{Action, Builtin, Given, Prepared};
use crate::permission::{Cover, Need, PassingGrant};

/// Enough of a diff for a model to see that its edit landed where it meant.
const REPORTED_DIFF_CHARS: usize = 2_000;

pub(super) fn prepare_view(given: &Given, toolbox: &Toolbox) -> Result<Prepared, String> {
    let place = locate(given, toolbox)?;
    // Results name the logs of their full output, which are masked.
    let is_log = toolbox.runner().log_folder().canonicalize().is_ok_and(|logs| place.path.starts_with(logs));
    let class = if place.zone == Zone::Open || is_log { Class::Readonly } else { Class::Unmarked };
    let need = Builtin::View.need(class, PassingGrant::Viewing(place.path.clone()), toolbox);
    Ok(Prepared {
        needs: need.map(|need| explained(need, &place)).into_iter().collect(),
        action: Action::View {
            path: place.path,
            offset: given.count("offset").unwrap_or(1),
            limit: given.count("limit"),
        },
        diff: None,
    })
}

pub(super) fn prepare_change(tool: Builtin, given: &Given, toolbox: &Toolbox) -> Result<Prepared, String> {
    let (name, place) = (given.text("path"), locate(given, toolbox)?);
    // Resolving a path drops the ending that makes it a folder's.
    if name == "~" || matches!(name.trim_end().rsplit('/').next(), Some("" | "." | "..")) {
        return Err(unchanged(name, &ChangeError::Folder).text);
    }
    let secrets = toolbox.runner().secrets();
    let change = if tool == Builtin::Write {
        Change::write(&place.path, given.text("content"))
    } else {
        let all = given.0.get("all").is_some_and(|all| all == true);
        Change::edit(&place.path, given.text("old"), given.text("new"), all, &secrets)
    };
    let (action, diff) = match change.and_then(|change| change.keeping(&secrets)) {
        Ok(change) => {
            let diff = change.diff(&secrets);
            // A diff's context would show the model a file that `view` asks about.
            let report = if tool == Builtin::Edit && place.zone == Zone::Open {
                format!("Edited {name}:\n{}", abbreviate(&diff, REPORTED_DIFF_CHARS))
            } else {
                format!("Wrote {name}.")
            };
            (Action::Change { change, name: name.to_owned(), report }, Some(diff))
        }
        Err(error) if place.zone == Zone::Open => return Err(unchanged(name, &error).text),
        // Even whether a text occurs in such a file is told only with permission.
        Err(error) => (Action::Tell(unchanged(name, &error)), None),
    };
    let need = tool.need(Class::Unmarked, PassingGrant::Changes, toolbox).map(|need| match place.zone {
        Zone::Open => need,
        Zone::Outside if need.cover == Cover::Ordinary => Need { cover: Cover::AllOnly, always: None, ..need },
        Zone::Ignored | Zone::Outside => Need { always: None, ..need },
    });
    Ok(Prepared { action, needs: need.map(|need| explained(need, &place)).into_iter().collect(), diff })
}

pub(super) fn unchanged(name: &str, error: &ChangeError) -> Reply {
    Reply::failure(format!("{name} was not changed: {error}."))
}

fn locate(given: &Given, toolbox: &Toolbox) -> Result<Place, String> {
    let (name, workspace) = (given.text("path"), toolbox.workspace());
    let path = name.strip_prefix("~/").map_or_else(|| workspace.cwd.join(name), |rest| workspace.dirs.home.join(rest));
    Place::find(&workspace.top, &workspace.dirs.home, &path)
        .map_err(|error| format!("Cannot use the path {}: {error}.", abbreviate(name, 200)))
}

fn explained(need: Need, place: &Place) -> Need {
    let why = match place.zone {
        Zone::Open => return need,
        Zone::Ignored => "is ignored by git or may hold secrets",
        Zone::Outside => "is outside the repository's files",
    };
    Need { reason: Some(format!("{} {why}.", place.path.display())), ..need }
}

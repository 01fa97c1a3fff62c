//! The tools that earlier imports made, compared with their tasks as they are now.

use std::collections::HashMap;
use std::fmt;

use toolbang_shell::quote;
use toolbang_tools::text::MAX_FILE_BYTES;
use toolbang_tools::{Header, header};

use crate::TOOLS_FOLDER;
use crate::checksum::Checksum;
use crate::repository::{Repository, name_of};
use crate::script::{Draft, origin, without_tags};
use crate::task::Source;

/// A tool that an earlier import made.
#[derive(Debug)]
pub struct ImportedTool {
    /// The tool's name.
    pub name: String,
    /// Its task, as `FILE: TASK`, or as `FILE` if the task is a script.
    pub origin: String,
    /// Whether a person has changed the script.
    pub edits: Edits,
    /// What has happened to the task that the tool does not allow for.
    pub changes: Vec<Change>,
    /// The script that an import would write now, if that is another one.
    pub fresh_script: Option<String>,
}

/// Whether a person has changed an imported script.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Edits {
    /// It is as it was written, so it can be replaced.
    None,
    /// It no longer fits its checksum.
    Edited,
    /// It has no checksum, and either it or its task has changed.
    Unknown,
}

/// What can happen to a task after it was imported.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Change {
    /// There is no such task any more.
    Gone,
    /// It takes other parameters, or uses them in another way.
    Parameters,
    /// It is destructive, and the tool is not marked so.
    NowDestructive,
    /// The tool is marked destructive for a reason that has gone.
    NoLongerDestructive,
}

/// What follows "the task" in a sentence.
impl fmt::Display for Change {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Gone => "is gone",
            Self::Parameters => "has changed its parameters",
            Self::NowDestructive => "is destructive, but the tool is not marked so",
            Self::NoLongerDestructive => "is no longer destructive",
        })
    }
}

impl ImportedTool {
    /// What a person can do to bring the tool up to date.
    pub fn advice(&self) -> String {
        let name = quote(&self.name);
        match self.edits {
            _ if self.changes.contains(&Change::Gone) => {
                "delete the tool, or remove the line that names its task if it stands on its own".to_owned()
            }
            Edits::None => "run `toolbang import --update`".to_owned(),
            Edits::Edited | Edits::Unknown => format!(
                "`toolbang import --update --dry-run {name}` prints a fresh script; copy from it, `@checksum` included"
            ),
        }
    }
}

/// A file in the tools folder that names a task.
pub(crate) struct ToolFile {
    pub(crate) name: String,
    pub(crate) origin: String,
    header: Header,
    /// With LF line ends and no byte order mark, however it was checked out.
    text: String,
}

pub(crate) fn tool_files(repository: &Repository<'_>) -> Vec<ToolFile> {
    let read = |file: String| {
        let name = Some(name_of(&file)).filter(|name| !name.contains(|c: char| c == '.' || c.is_control()))?;
        let text = repository.start_of(&file, MAX_FILE_BYTES).ok()?;
        let header = header::parse(&text).header;
        Some(ToolFile { name: name.to_owned(), origin: without_tags(header.imported.as_ref()?), header, text })
    };
    repository.entries(TOOLS_FOLDER).into_iter().filter(|file| repository.has_file(file)).filter_map(read).collect()
}

/// For each file, the position of its task. A task that has become private still runs, and so still counts.
pub(crate) fn tasks_of(files: &[ToolFile], drafts: &[Draft<'_>]) -> Vec<Option<usize>> {
    // Where two tasks have one origin, the first is the one that was offered.
    let by_origin: HashMap<_, _> =
        drafts.iter().enumerate().rev().map(|(at, draft)| (origin(draft.task), at)).collect();
    // A task runner finds a task by name, so the tool keeps working when the task moves to an included file.
    let moved = |file: &ToolFile| {
        let (_, name) = file.origin.split_once(": ")?;
        drafts.iter().position(|Draft { task, .. }| {
            let is_run = || task.command.first().is_some_and(|program| starts(&file.text, program));
            task.name == name && task.folder.is_none() && matches!(task.source, Source::TaskFile(_)) && is_run()
        })
    };
    files.iter().map(|file| by_origin.get(&file.origin).copied().or_else(|| moved(file))).collect()
}

/// Whether an imported script starts `program`.
fn starts(script: &str, program: &str) -> bool {
    script.contains(&format!("exec {program} ")) || script.contains(&format!("command=({program} "))
}

impl ToolFile {
    pub(crate) fn compare(self, draft: &Draft<'_>) -> ImportedTool {
        let (is_marked, is_destructive) = (self.header.destructive, draft.danger.destructive);
        let (edits, has_other_parameters, has_other_danger) = match Checksum::take_from(&self.text) {
            Some((then, script)) => {
                let now = Checksum::new(&script, &draft.signature(), is_destructive);
                let edits = if then.script == now.script { Edits::None } else { Edits::Edited };
                (edits, then.parameters != now.parameters, then.danger != now.danger)
            }
            None if draft.is_from_first_release(&self.text) => (Edits::None, false, true),
            None => (Edits::Unknown, self.plainly_has_other_parameters(draft), !is_marked && !self.was_marked(draft)),
        };
        let danger = if is_destructive { Change::NowDestructive } else { Change::NoLongerDestructive };
        let changes =
            [(Change::Parameters, has_other_parameters), (danger, has_other_danger && is_marked != is_destructive)];
        let changes = changes.into_iter().filter_map(|(change, applies)| applies.then_some(change)).collect();
        let fresh_script = Some(draft.script()).filter(|fresh| *fresh != self.text);
        ImportedTool { name: self.name, origin: self.origin, edits, changes, fresh_script }
    }

    /// The tool of a task that was not found. `may_exist` says that its file could not be read.
    pub(crate) fn without_task(self, may_exist: bool) -> ImportedTool {
        let edits = match Checksum::take_from(&self.text) {
            Some((then, script)) if then.script == Checksum::new(&script, "", false).script => Edits::None,
            Some(_) => Edits::Edited,
            None => Edits::Unknown,
        };
        let changes = if may_exist { Vec::new() } else { vec![Change::Gone] };
        ImportedTool { name: self.name, origin: self.origin, edits, changes, fresh_script: None }
    }

    /// Without a checksum a difference may be a person's choice, so only one that breaks the call counts: the task has
    /// lost an argument that the import declared, or requires one that the script has no way to give.
    fn plainly_has_other_parameters(&self, draft: &Draft<'_>) -> bool {
        let (declared, wanted) = (&self.header.params, draft.parameters());
        let is_lost = |param: &header::Param| {
            param.description.starts_with("The task's `") && wanted.iter().all(|(name, _)| *name != param.name)
        };
        let command = draft.task.command.join(" ");
        let has_no_fixed_values =
            [" </dev/null", " \"$", ")"].iter().any(|next| self.text.contains(&format!("{command}{next}")));
        let required = wanted.iter().filter(|(_, required)| *required).count();
        declared.iter().any(is_lost) || (has_no_fixed_values && required > declared.len())
    }

    /// Only a destructive import replaces the proper command, so that pattern shows that a person took the tag off.
    fn was_marked(&self, draft: &Draft<'_>) -> bool {
        self.header.replaces.iter().any(|replaces| draft.task.right_ways.contains(&replaces.pattern))
    }
}

//! The guard's one approval: a line that only calls trusted, confined tools and filters their output.
//!
//! Each part of the line must be recognised. Whatever is not leaves the question to the client.

mod filter;
mod program;

use std::sync::Arc;

use toolbang_shell::plain_pipelines;
use toolbang_toolbox::{Permission, Tool, Toolbox};
use toolbang_tools::{Script, Workspace};

/// The flags of `toolbang call` that widen what it does. They are refused after the tool's name too.
const WIDENING_FLAGS: [&str; 4] = ["--raw", "--root", "--stdin", "--yes"];

/// The most that a line which needs no question can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Approval {
    /// All its tools are read-only.
    Reads,
    /// One of them may write in the repository.
    Writes,
}

impl Approval {
    /// For a `line` that starts in the folder of `toolbox`.
    pub(crate) fn of(line: &str, toolbox: &Toolbox) -> Option<Self> {
        let mut widest = None;
        for pipeline in plain_pipelines(line)? {
            let (call, filters) = pipeline.split_first()?;
            let tool = called_script(&words_of(call), toolbox)?;
            // An earlier tool of the line may write where a link leads, and so change this one after we have looked.
            let may_change = widest.is_some() && tool.path.is_symlink();
            if may_change || !filters.iter().all(|filter| is_filter(&words_of(filter), toolbox.workspace())) {
                return None;
            }
            widest = widest.max(match toolbox.policy().permission(&Tool::Script(tool)) {
                Permission::Readonly => Some(Self::Reads),
                Permission::Confined => Some(Self::Writes),
                _ => return None,
            });
        }
        widest
    }
}

/// The script that `words` call, if that is all they do. Nothing confines another server's tool.
fn called_script(words: &[&str], toolbox: &Toolbox) -> Option<Arc<Script>> {
    let ([program, "call", "--args", _, name, args @ ..] | [program, "call", name, args @ ..]) = words else {
        return None;
    };
    let is_widening = |word: &&str| WIDENING_FLAGS.contains(&word.split('=').next().unwrap_or(word));
    let has_flags = name.starts_with('-') || args.iter().take_while(|word| **word != "--").any(is_widening);
    if has_flags || !program::is_ours(program, toolbox.workspace()) {
        return None;
    }
    toolbox.look_up(name).ok()??.script().cloned()
}

fn is_filter(words: &[&str], workspace: &Workspace) -> bool {
    matches!(words, [name, args @ ..]
        if filter::reads_only_stdin(name, args) && program::is_outside_repository(name, workspace))
}

fn words_of(command: &[String]) -> Vec<&str> {
    command.iter().map(String::as_str).collect()
}

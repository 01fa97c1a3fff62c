//! The files that agents read as instructions, and so may copy a command from.

use std::fs;
use std::path::{Path, PathBuf};

use toolbang_guard::TextKind;
use toolbang_tools::{Workspace, is_shell};
use walkdir::{DirEntry, WalkDir};

const DEEPEST: usize = 8;

/// Each `AGENTS.md`, then every file of the repository's skills.
pub(crate) fn files(workspace: &Workspace) -> impl Iterator<Item = (PathBuf, TextKind)> {
    let guides = workspace.roots().map(|root| root.join("AGENTS.md")).filter(|path| path.is_file());
    let is_inside = |entry: &DirEntry| {
        !entry.path_is_symlink()
            || fs::canonicalize(entry.path()).is_ok_and(|target| target.starts_with(&workspace.top))
    };
    let skill_files = workspace.roots().flat_map(move |root| {
        let walk = WalkDir::new(root.join(".agents/skills")).max_depth(DEEPEST).follow_links(true).sort_by_file_name();
        let entries =
            walk.into_iter().filter_entry(move |entry| entry.file_name() != "node_modules" && is_inside(entry));
        entries.flatten().filter(|entry| entry.file_type().is_file()).map(DirEntry::into_path)
    });
    guides.chain(skill_files).map(|path| (path.clone(), kind_of(&path)))
}

fn kind_of(path: &Path) -> TextKind {
    match path.extension().map(|ending| ending.to_string_lossy().to_ascii_lowercase()).as_deref() {
        Some("md" | "markdown" | "mdx" | "txt") => TextKind::Markdown,
        Some(ending) if !is_shell(ending) => TextKind::Code,
        _ => TextKind::Shell,
    }
}

//! `check --fix`: mends how a script was saved, never what it says.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, ensure};
use toolbang_mcp::Toolbox;
use toolbang_tools::{Workspace, atomic, header, name_problem};

use crate::{git_index, terminal};

const BOM: &[u8] = "\u{feff}".as_bytes();

pub(super) fn mend(workspace: &Workspace, toolbox: &Toolbox) -> anyhow::Result<()> {
    let snapshot = toolbox.inventory().snapshot.clone();
    let paths = snapshot.tools.iter().map(|tool| &tool.path).chain(snapshot.skipped.iter().map(|file| &file.path));
    // A link must not let a repository have us change a file outside it.
    let is_ours = |target: &Path| {
        target.is_file() && target.starts_with(&workspace.top) && !target.starts_with(&workspace.dirs.cache)
    };
    for path in paths.filter(|path| fs::canonicalize(path).is_ok_and(|target| is_ours(&target))) {
        let shown = workspace.relative(path);
        for mended in mend_file(path).with_context(|| format!("cannot mend {}", shown.display()))? {
            terminal::note(format_args!("{}: {mended}", shown.display()));
        }
    }
    for file in git_index::uncommitted_modes(workspace, &toolbox.inventory().snapshot) {
        mark_in_index(workspace, &file.path)?;
        terminal::note(format_args!("{}: made it executable in git's index", workspace.relative(&file.path).display()));
    }
    Ok(())
}

fn mend_file(path: &Path) -> std::io::Result<Vec<&'static str>> {
    let original = fs::read(path)?;
    let header = header::parse(&String::from_utf8_lossy(&original)).header;
    let mut mended = Vec::new();
    if header.shebang.is_none() && header.description.is_empty() {
        return Ok(mended);
    }
    let mut content = original.as_slice();
    while let Some(rest) = content.strip_prefix(BOM) {
        content = rest;
        mended = vec!["removed the byte order mark"];
    }
    let mut content = content.to_vec();
    // With a NUL in it, there is an archive or the like after the script, whose bytes must stay.
    if !content.contains(&0)
        && (header.encoding.crlf || header.is_shell())
        && content.windows(2).any(|pair| pair == b"\r\n")
    {
        let lines = content.split_inclusive(|&byte| byte == b'\n');
        content = lines
            .flat_map(|line| line.strip_suffix(b"\r\n").map_or([line, b""], |text| [text, b"\n"]))
            .flatten()
            .copied()
            .collect();
        mended.push("changed CRLF to LF");
    }
    if content != original {
        atomic::write(path, &content)?;
    }
    let mode = fs::metadata(path)?.permissions().mode();
    let could_be_tool = !header.description.is_empty()
        && name_problem(&path.file_name().unwrap_or_default().to_string_lossy()).is_none();
    if mode & 0o111 == 0 && could_be_tool {
        // Whoever may read it may run it.
        fs::set_permissions(path, Permissions::from_mode(mode | (mode & 0o444) >> 2))?;
        mended.push("made it executable");
    }
    Ok(mended)
}

/// Changes the mode alone: `--chmod` would also stage edits that the user has not.
fn mark_in_index(workspace: &Workspace, path: &Path) -> anyhow::Result<()> {
    let git = |arguments: &[&str]| {
        let output = Command::new("git")
            .args(["-c", "core.fsmonitor=false"])
            .args(arguments)
            .current_dir(&workspace.top)
            .output()
            .context("cannot run git")?;
        ensure!(
            output.status.success(),
            "git {} failed: {}",
            arguments[0],
            String::from_utf8_lossy(&output.stderr).trim()
        );
        Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    };
    let path = path.strip_prefix(&workspace.top)?.to_string_lossy();
    let blob = git(&["rev-parse", "--verify", &format!(":0:{path}")])?;
    git(&["update-index", "--cacheinfo", &format!("100755,{blob},{path}")]).map(drop)
}

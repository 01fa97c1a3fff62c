//! What a name says about a file or a folder in a repository.

use std::ffi::OsStr;
use std::path::Path;

use crate::is_dotenv;

/// What git, toolbang and agents obey. Whoever writes one of these can have anything run, unconfined.
#[rustfmt::skip]
pub(super) const CONTROLS: &[&str] = &[
    ".git", ".agents", ".mcp.json", ".claude", ".claude.json", ".codex", ".cursor", ".gemini", ".opencode",
    ".vscode", ".zed", "opencode.json", "opencode.jsonc", ".envrc",
];

/// The same, inside `.github`.
const GITHUB_CONTROLS: &[&str] = &["hooks", "copilot", "mcp.json"];

#[rustfmt::skip]
const BUILD_FOLDERS: &[&str] = &[
    "node_modules", "target", "dist", "build", "out", "bin", "obj", "coverage", "htmlcov", "_build", ".build",
    ".output", ".angular", ".astro", ".dart_tool", ".docusaurus", ".gradle", ".hypothesis", ".next", ".nox", ".nuxt",
    ".nx", ".nyc_output", ".svelte-kit", ".tox", ".turbo", ".venv", ".vite", ".vitest", "venv", "zig-out",
    "__pycache__",
];

/// Tests make repositories and `.env` files of their own in these.
const TEMPORARY_FOLDERS: &[&str] = &["tmp", "temp", ".tmp", ".temp", "test-results"];

/// Whether `name` in `folder` is a control file, which no confined tool may write. `is_folder` is false for a link.
pub(super) fn is_control(folder: &Path, name: &OsStr, is_folder: bool) -> bool {
    let bytes = name.as_encoded_bytes();
    let starts_with =
        |start: &str| bytes.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start.as_bytes()));
    if !starts_with(".") && !starts_with("opencode") {
        return folder.ends_with(".github") && is_among(name, GITHUB_CONTROLS);
    }
    // A folder called `.env` is a Python environment, and a link called `.github` could lead to hooks.
    let is_file_that_counts = (starts_with(".env.") && is_dotenv(name)) || is_among(name, &[".env", ".github"]);
    is_among(name, CONTROLS) || (!is_folder && is_file_that_counts)
}

/// Whether builds or caches usually go by this name.
pub(super) fn is_build_folder(name: &OsStr) -> bool {
    let bytes = name.as_encoded_bytes();
    [".cache", "_cache", "-cache", ".egg-info"].iter().any(|end| bytes.ends_with(end.as_bytes()))
        || bytes.starts_with(b"cmake-build-")
        || is_among(name, BUILD_FOLDERS)
}

pub(super) fn is_temporary_folder(name: &OsStr) -> bool {
    is_among(name, TEMPORARY_FOLDERS)
}

/// Case does not count, because on macOS `.Claude` is `.claude`.
fn is_among(name: &OsStr, names: &[&str]) -> bool {
    names.iter().any(|known| name.eq_ignore_ascii_case(known))
}

//! Whether a command's first word starts the program that it seems to.

use std::path::Path;
use std::{env, fs};

use toolbang_tools::{Environment, Workspace};

use crate::PROJECT_BINS;

/// Where npm's kin put the script that starts our binary, below `node_modules`.
const NPM_LAUNCHERS: [&str; 2] = [".bin/toolbang", "toolbang/bin/toolbang"];

/// Whether `word` starts the very toolbang that is running now. Another copy may be too old to confine, or an impostor.
pub(super) fn is_ours(word: &str, workspace: &Workspace) -> bool {
    let (Ok(running), path) = (env::current_exe(), Path::new(word)) else { return false };
    let is_installed = PROJECT_BINS.iter().any(|bin| path.ends_with(Path::new(bin).join("toolbang")));
    if word != "toolbang" && !is_installed && path != running {
        return false;
    }
    let found = workspace.environment.find_program(word, &workspace.cwd);
    let real = found.and_then(|found| fs::canonicalize(found).ok()).zip(fs::canonicalize(running).ok());
    real.is_some_and(|(found, running)| found == running || launches(&found, &running))
}

/// Whether `script` is the launcher of the npm package that `binary` was installed with.
fn launches(script: &Path, binary: &Path) -> bool {
    let mut around = binary.ancestors().filter(|folder| folder.ends_with("node_modules"));
    around.any(|modules| NPM_LAUNCHERS.iter().any(|launcher| script == modules.join(launcher)))
}

/// Whether PATH finds `name` where neither the repository's files nor its dependencies can have put it.
pub(super) fn is_outside_repository(name: &str, workspace: &Workspace) -> bool {
    let find = |environment: &Environment| environment.find_program(name, &workspace.cwd);
    find(&workspace.environment)
        .is_some_and(|found| Some(found) == find(&workspace.environment_outside(&workspace.top)))
}

//! The package-manager rule: an install must use the manager that the project uses.

use std::fmt::Write;
use std::path::Path;

use toolbang_shell::packages::{
    InUse, Install, Manager, NodeWorkspace, PackageJson, Registry, Translation, managers_in_use,
};
use toolbang_shell::{CommandLine, Invocation, Names, Start, program_name};
use toolbang_tools::Workspace;

use crate::projects::workspace_at;
use crate::rewrite::{Edit, replace_words};
use crate::{Rule, Stop};

/// Installing these with pip is how a machine gets its package manager in the first place.
const BOOTSTRAP: Names = Names("pip uv poetry pipx pipenv pdm hatch setuptools wheel build virtualenv");

/// Judges an install by the nearest folder that says which manager it uses.
pub(crate) fn wrong_manager(invocation: &Invocation, line: &CommandLine, home: &Workspace) -> Option<Stop> {
    let install = Install::read(invocation).filter(|install| !install.outside_project && !bootstraps(install))?;
    let workspace = workspace_at(home, invocation.place.folder()?);
    let folders: Vec<&Path> = workspace.roots().collect();
    let in_use = managers_in_use(folders.iter().copied(), install.manager.registry());
    let &InUse { manager: right, evidence } = in_use.first()?;
    // `poetry run pip install` goes through the project's manager, as `uv pip install` does.
    let is_through_poetry = right == Manager::Poetry && line.parents(invocation).any(|it| it.label() == "poetry run");
    if right == Manager::Pipenv || is_through_poetry || in_use.iter().any(|found| found.manager == install.manager) {
        return None;
    }
    if right.registry() == Registry::Npm && is_outside_workspace(&folders) {
        return None;
    }
    let translation = install.translate(right, &folders);
    let fact = format!("This project uses {} ({evidence}), not {}.", right.program(), install.manager.program());
    let edits = edits(&translation, invocation, line).filter(|_| !leaves(right, line)).unwrap_or_default();
    Some(Stop::correct(Rule::PackageManager, invocation, fact, &advice(&translation), edits))
}

fn bootstraps(install: &Install) -> bool {
    let is_bootstrap =
        |spec: &str| Registry::PyPi.name_in(spec).is_some_and(|name| BOOTSTRAP.has(&Registry::PyPi.normalize(name)));
    install.is_pip && !install.specs.is_empty() && install.specs.iter().all(|spec| is_bootstrap(&spec.text))
}

/// In a package that its workspace does not list, the workspace's manager would install the others, or refuse.
fn is_outside_workspace(folders: &[&Path]) -> bool {
    let package = folders.iter().find(|folder| folder.join(PackageJson::FILE).is_file());
    package.is_some_and(|&package| {
        managers_in_use([package], Registry::Npm).is_empty()
            && NodeWorkspace::find(folders.iter().copied()).is_some_and(|workspace| !workspace.includes(package))
    })
}

/// Whether the line may be moving the project away from `manager`, by taking its lock file away or importing it.
fn leaves(manager: Manager, line: &CommandLine) -> bool {
    line.invocations.iter().any(|command| {
        let names_lock_file = || command.args.iter().any(|word| manager.lock_files().has(program_name(&word.text)));
        match command.label().as_str() {
            "rm" | "mv" | "git rm" | "git mv" => names_lock_file(),
            label => matches!(label, "pnpm import" | "yarn import"),
        }
    })
}

fn advice(translation: &Translation) -> String {
    let mut advice = format!("Run `{}` instead", translation.command());
    if !translation.untranslated.is_empty() {
        let _ = write!(advice, ", and carry over what `{}` is for", translation.untranslated.join("`, `"));
    }
    advice.push('.');
    advice.extend(translation.remark.iter().flat_map(|remark| [" ", remark]));
    advice
}

/// `None` unless the translation is certain. The packages stay where they are.
fn edits(translation: &Translation, invocation: &Invocation, line: &CommandLine) -> Option<Vec<Edit>> {
    let typed = match &invocation.start {
        Start::Direct => invocation,
        Start::Launched(launcher) if launcher == "yarn workspace" => line.parent_of(invocation)?,
        _ => return None,
    };
    if !translation.is_exact() || !line.parents(typed).all(Invocation::is_plain_wrapper) {
        return None;
    }
    let words = [&typed.path].into_iter().chain(&typed.args);
    let others = words.filter(|word| !translation.packages.iter().any(|(span, _)| *span == word.span));
    let mut edits = replace_words(others, translation.start.join(" "));
    edits.extend(translation.packages.iter().map(|(span, text)| Edit { span: span.clone(), text: text.clone() }));
    Some(edits)
}

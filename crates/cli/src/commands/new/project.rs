//! Where a project keeps its own packages and programs, so that a new tool finds them.

use std::path::Path;

use toolbang_shell::packages::{Manager, PackageJson, Registry, managers_in_use, node_manager};
use toolbang_shell::{TaskRunner, program_name};
use toolbang_tools::{Workspace, text};

/// Lock files of large projects run to several mebibytes.
const MAX_LOCK_BYTES: u64 = 32 << 20;

/// What runs TypeScript in a project.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Runtime {
    Node,
    /// Node with tsx, whose imports of the project's sources need no extension.
    Tsx,
    Bun,
    Deno,
}

pub(super) struct Project<'a> {
    workspace: &'a Workspace,
    /// The folder that tools run in, then those above it.
    folders: Vec<&'a Path>,
    /// What has a `run` command for the Python environment.
    pub(super) python: Option<Manager>,
}

impl<'a> Project<'a> {
    pub(super) fn of(workspace: &'a Workspace) -> Self {
        let root = workspace.project_root();
        let folders: Vec<&Path> = workspace.roots().skip_while(|folder| *folder != root).collect();
        let locked = managers_in_use(folders.iter().copied(), Registry::PyPi).first().map(|found| found.manager);
        let manifest = text::read(&root.join("pyproject.toml")).unwrap_or_default();
        let is_configured = |manager: &Manager| manifest.contains(&format!("[tool.{}", manager.program()));
        Self { workspace, folders, python: locked.or([Manager::Uv, Manager::Poetry].into_iter().find(is_configured)) }
    }

    /// The words that start a command in the Python environment.
    pub(super) fn python_launcher(&self) -> Vec<&'static str> {
        self.python.map_or_else(Vec::new, Manager::run_command)
    }

    /// Each `node_modules/.bin` that a package script would have on its PATH, relative to where tools run.
    pub(super) fn node_folders(&self) -> Vec<String> {
        let is_package =
            |folder: &Path| folder.join(PackageJson::FILE).is_file() || folder.join("node_modules").is_dir();
        let packages = self.folders.iter().enumerate().filter(|(_, folder)| is_package(folder));
        packages.map(|(depth, _)| format!("{}node_modules/.bin", "../".repeat(depth))).collect()
    }

    pub(super) fn runtime(&self) -> Runtime {
        let uses_tsx = |folder: &&Path| PackageJson::read(folder).depends_on("tsx");
        match node_manager(self.folders.iter().copied()) {
            Some(Manager::Bun) => Runtime::Bun,
            None if self.folders.iter().any(|folder| TaskRunner::Deno.has_tasks_in(folder)) => Runtime::Deno,
            _ if self.folders.iter().any(uses_tsx) => Runtime::Tsx,
            _ => Runtime::Node,
        }
    }

    pub(super) fn is_on_path(&self, program: &str) -> bool {
        self.workspace.environment.find_program(program, self.workspace.project_root()).is_some()
    }

    /// Whether a program is meant to come from the Python environment, which may not have been installed yet.
    pub(super) fn is_python_program(&self, program: &str) -> bool {
        let Some(manager) = self.python.filter(|_| Manager::named(program).is_none()) else { return false };
        let is_installed_in = |bin: &str| self.folders.iter().any(|folder| folder.join(bin).join(program).is_file());
        let is_locked = || {
            let files =
                self.folders.iter().flat_map(|folder| manager.lock_files().iter().map(|file| folder.join(file)));
            let mut locks = files.filter_map(|file| text::read_within(&file, MAX_LOCK_BYTES).ok());
            locks.any(|lock| lock.contains(&format!("\nname = \"{program}\"\n")))
        };
        if program.contains('/') {
            return Path::new(program).extension().is_some_and(|extension| extension == "py");
        }
        program_name(program) == "python"
            || is_installed_in(".venv/bin")
            || is_locked()
            || (!self.is_on_path(program) && self.node_folders().is_empty())
    }
}

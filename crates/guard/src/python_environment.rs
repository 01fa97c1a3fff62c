//! The python-environment rule: a program of a uv or Poetry project runs in that project's environment.
//!
//! Outside it, `pytest` is missing or cannot import the project, and `mypy` reports errors that are not there.

use std::path::Path;

use toolbang_shell::packages::{InUse, Manager, PyProject, Registry, Section, managers_in_use};
use toolbang_shell::{CommandLine, Invocation, Names, Start};
use toolbang_tools::{Workspace, is_shell};

use crate::projects::workspace_at;
use crate::rewrite::Edit;
use crate::{Rule, Stop};

/// Programs that import a project's code or depend on the version that it pins. Each has its package's name.
const PROGRAMS: Names = Names(
    "pytest coverage behave mypy pyright basedpyright ty pyrefly pylint flake8 ruff black isort bandit deptry \
     alembic celery fastapi flask gunicorn uvicorn streamlit mkdocs",
);

/// Programs whose package has another name.
const PROVIDERS: &[(&str, &str)] =
    &[("py.test", "pytest"), ("dmypy", "mypy"), ("django-admin", "django"), ("sphinx-build", "sphinx")];

/// A folder with one of these is a Python project, though perhaps not one of uv or Poetry.
const PROJECT_FILES: Names = Names("pyproject.toml setup.py Pipfile requirements.txt .venv venv");

pub(crate) fn inspect(invocation: &Invocation, line: &CommandLine, home: &Workspace) -> Option<Stop> {
    let command = Command::read(invocation, line)?;
    let workspace = workspace_at(home, invocation.place.folder()?);
    let project = Project::find(&workspace)?;
    let InUse { manager, evidence } = project.in_use;
    let used = command.launcher.map(Invocation::program);
    if used == Some(manager.program()) || project.is_active(&workspace, &command.first.path.text) {
        return None;
    }
    let mut start = format!("{} run", manager.program());
    let option = project.section_with(invocation.program())?.uv_option();
    start.extend(option.iter().filter(|_| manager == Manager::Uv).flat_map(|option| [" ", option]));

    let fact = match used {
        Some(used) => format!("This project uses {} ({evidence}), not {used}.", manager.program()),
        None => format!("`{}` belongs in this project's environment ({evidence}).", invocation.program()),
    };
    let words: Vec<_> = [&command.first.path].into_iter().chain(&command.first.args).map(|word| word.typed()).collect();
    let advice = format!("Run `{start} {}` instead.", words.join(" "));
    let edits = command.edits(start, line).unwrap_or_default();
    Some(Stop::correct(Rule::PythonEnvironment, invocation, fact, &advice, edits))
}

/// A command that the rule may concern. Finding it reads no file.
struct Command<'l> {
    /// The program, or the `python` of `python -m`.
    first: &'l Invocation,
    /// The `uv run` or `poetry run` in front of that.
    launcher: Option<&'l Invocation>,
}

impl<'l> Command<'l> {
    fn read(invocation: &'l Invocation, line: &'l CommandLine) -> Option<Self> {
        let first = match &invocation.start {
            Start::Launched(python) if python.ends_with(" -m") => line.parent_of(invocation)?,
            _ => invocation,
        };
        let launcher = match &first.start {
            Start::Direct => None,
            Start::Launched(label) if matches!(label.as_str(), "uv run" | "poetry run") => line.parent_of(first),
            _ => return None,
        };
        let (program, name) = (invocation.program(), first.path.text.as_str());
        // A path, or a version as in `python3.9`, is a choice of environment. So is an option such as `--with`.
        let is_chosen = invocation.has_chosen_path
            || name.contains('/')
            || first.program() == "python" && !matches!(name, "python" | "python3")
            || launcher.is_some_and(|launcher| launcher.args.len() != first.args.len() + 2);
        let is_concerned = match launcher {
            // The module is judged in Python's place, and `uv run` gives a script the environment that it asks for.
            Some(_) if program == "python" => !invocation.arguments().has_any(&["-m"]),
            Some(_) => Manager::named(program).is_none(),
            None => PROGRAMS.has(program) || PROVIDERS.iter().any(|(name, _)| *name == program),
        };
        // Any other wrapper, such as `direnv exec`, may bring an environment with it.
        let keeps_environment = |wrapper: &Invocation| {
            wrapper.is_plain_wrapper() || is_shell(wrapper.program()) || Names("xargs find rtk").has(wrapper.program())
        };
        (is_concerned && !is_chosen && line.parents(launcher.unwrap_or(first)).all(keeps_environment))
            .then_some(Self { first, launcher })
    }

    /// `None` unless it is certain that `start` can stand where the command does.
    fn edits(&self, start: String, line: &CommandLine) -> Option<Vec<Edit>> {
        let is_plain = |wrapper: &Invocation| wrapper.is_plain_wrapper() || Names("xargs find").has(wrapper.program());
        if !line.parents(self.launcher.unwrap_or(self.first)).all(is_plain) {
            return None;
        }
        Some(match self.launcher {
            Some(launcher) => {
                let run = Edit { span: launcher.args.first()?.span.clone(), text: String::new() };
                vec![Edit { span: launcher.path.span.clone(), text: start }, run]
            }
            None => vec![Edit { span: self.first.path.span.start..self.first.path.span.start, text: start + " " }],
        })
    }
}

/// The uv or Poetry project that a command runs in.
struct Project<'w> {
    in_use: InUse,
    /// The folder with the lock file and the environment.
    root: &'w Path,
    /// The nearest manifest, which in a uv workspace may be a member's.
    manifest: PyProject,
}

impl<'w> Project<'w> {
    fn find(workspace: &'w Workspace) -> Option<Self> {
        let locked = |folder| Some((folder, managers_in_use([folder], Registry::PyPi))).filter(|it| !it.1.is_empty());
        let (root, managers) = workspace.roots().find_map(locked)?;
        let [in_use @ InUse { manager: Manager::Uv | Manager::Poetry, .. }] = managers[..] else { return None };
        let has_project_file = |folder: &&Path| PROJECT_FILES.iter().any(|name| folder.join(name).exists());
        let nearest = workspace.roots().take_while(|folder| *folder != root).find(has_project_file).unwrap_or(root);
        let manifest = PyProject::read(nearest);
        let is_member = || manifest.is_project() && PyProject::read(root).is_uv_workspace();
        (nearest == root || is_member()).then_some(Self { in_use, root, manifest })
    }

    /// Whether the agent's shell finds `program` in an environment that someone has chosen for it.
    fn is_active(&self, workspace: &Workspace, program: &str) -> bool {
        let environment = &workspace.environment;
        let in_conda = environment.text("CONDA_DEFAULT_ENV").is_some_and(|name| name != "base");
        let is_projects = |path: &Path| {
            let elsewhere = environment.get("UV_PROJECT_ENVIRONMENT").map(|folder| self.root.join(folder));
            path.parent().and_then(|bin| bin.canonicalize().ok()).is_some_and(|bin| bin.starts_with(self.root))
                || path.starts_with(self.root)
                || elsewhere.is_some_and(|folder| path.starts_with(folder))
                || path.to_string_lossy().contains("pypoetry/virtualenvs/")
        };
        environment.get("VIRTUAL_ENV").is_some()
            || in_conda
            || environment.find_program(program, &workspace.cwd).is_some_and(|path| is_projects(&path))
    }

    /// The section that must be installed for `program` to run, or `None` if the project does not have it.
    fn section_with(&self, program: &str) -> Option<Section> {
        if program == "python"
            || self.root.join(".venv/bin").join(program).is_file()
            || self.manifest.has_script(program)
        {
            return Some(Section::Main);
        }
        let package = PROVIDERS.iter().find(|(name, _)| *name == program).map_or(program, |(_, package)| package);
        self.manifest.section_that_installs(package)
    }
}

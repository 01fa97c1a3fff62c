//! Commands that change which packages are installed, read the same way for every manager.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use super::{Manager, Registry};
use crate::command::{Arguments, Invocation};
use crate::syntax::Word;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    /// Installs what the project already declares.
    Sync,
    /// The same, refusing to change the lock file.
    FrozenSync,
    Add,
    Remove,
    Update,
    /// Writes the lock file, and installs nothing.
    Lock,
}

/// An option of an install, with its value.
#[derive(Debug)]
pub(super) struct InstallOption {
    pub(super) name: String,
    pub(super) value: Option<Word>,
}

impl InstallOption {
    /// Shell text for the value. That is not known for an expansion that is attached, as in `--name=$VALUE`.
    pub(super) fn typed_value(&self) -> Option<Cow<'_, str>> {
        let value = self.value.as_ref()?;
        Some(value.typed()).filter(|typed| value.literal().is_some() || typed.contains(['$', '`']))
    }

    /// The option for a message.
    pub(super) fn shown(&self) -> String {
        let name = self.name.escape_debug();
        self.typed_value().map_or_else(|| name.to_string(), |value| format!("{name} {value}"))
    }

    /// Whether it names a member of a Node workspace. pnpm's `-w` has no value, and means the top.
    pub(super) fn selects_package(&self) -> bool {
        self.value.is_some() && matches!(self.name.as_str(), "-w" | "--workspace" | "-F" | "--filter")
    }

    /// Whether it names the folder for a Node manager to work in.
    pub(super) fn moves(&self) -> bool {
        matches!(self.name.as_str(), "-C" | "--dir" | "--prefix" | "--cwd")
    }
}

/// One installing command.
#[derive(Debug)]
pub struct Install {
    /// The program that installs.
    pub manager: Manager,
    pub(super) action: Action,
    /// The packages that it names, as written.
    pub specs: Vec<Word>,
    /// The last word of its subcommand, and the words that follow that one.
    pub(super) verb: String,
    pub(super) after_verb: Vec<Word>,
    /// Whether it is `pip install` or `uv pip install`, which record nothing in a project.
    pub is_pip: bool,
    pub(super) folder: Option<PathBuf>,
    /// The extras of the project itself, as in `.[dev]`.
    pub(super) extras: Vec<String>,
    /// Its options with their values, but for an `-e` that names the project itself.
    pub(super) options: Vec<InstallOption>,
    /// It leaves the project alone: a global install, a dry run, another environment.
    pub outside_project: bool,
}

impl Install {
    /// The install that an invocation is, if it is one.
    pub fn read(invocation: &Invocation) -> Option<Self> {
        let manager = Manager::named(invocation.program())?;
        let arguments = invocation.arguments();
        if arguments.asks_for_help(&invocation.args) {
            return None;
        }
        let operands: Vec<&Word> = arguments.operands().collect();
        let verbs: Vec<&str> = operands.iter().take(3).map(|word| word.text.as_str()).collect();
        let (action, verb_count, global) = action(manager, &verbs, &arguments)?;
        let verb = operands.iter().take(verb_count).next_back().copied();
        let is_pip = manager == Manager::Pip || verbs.first() == Some(&"pip");
        let is_project_itself = |word: &Word| word.text == "." || word.text.starts_with(".[");
        let specs: Vec<Word> =
            operands.into_iter().skip(verb_count).filter(|word| !is_project_itself(word)).cloned().collect();
        let action = match action {
            Action::Add if !specs.is_empty() => Action::Add,
            Action::Add | Action::Sync if arguments.has_any(&["--frozen-lockfile", "--immutable"]) => {
                Action::FrozenSync
            }
            Action::Add => Action::Sync,
            Action::Sync if manager == Manager::Uv && arguments.has_any(&["-U", "--upgrade"]) => Action::Update,
            other => other,
        };
        let outside_project = global || leaves_project_alone(manager, invocation, &arguments);
        let values = arguments.options().filter_map(|(_, value)| value);
        let lists =
            arguments.operands().chain(values).filter_map(|word| word.text.strip_prefix(".[")?.strip_suffix(']'));
        let extras = lists.flat_map(|list| list.split(',')).map(|extra| extra.trim().to_owned()).collect();
        let options = arguments
            .options()
            .filter(|(name, value)| !(matches!(*name, "-e" | "--editable") && value.is_some_and(is_project_itself)))
            .map(|(name, value)| InstallOption { name: name.to_owned(), value: value.cloned() })
            .collect();
        let from_verb = invocation.args.iter().skip_while(|word| !verb.is_some_and(|verb| std::ptr::eq(*word, verb)));
        Some(Self {
            manager,
            action,
            specs,
            verb: verb.map_or_default(|verb| verb.text.clone()),
            after_verb: from_verb.skip(1).cloned().collect(),
            is_pip,
            folder: invocation.place.folder().map(Path::to_owned),
            extras,
            options,
            outside_project,
        })
    }

    pub(super) fn has_any(&self, names: &[&str]) -> bool {
        self.options.iter().any(|option| names.contains(&option.name.as_str()))
    }

    /// The specs of the packages that it brings in.
    pub fn added(&self) -> &[Word] {
        if self.action == Action::Add { &self.specs } else { &[] }
    }
}

/// The action, how many operands name it, and whether it is global by nature.
fn action(manager: Manager, verbs: &[&str], arguments: &Arguments<'_>) -> Option<(Action, usize, bool)> {
    use Manager::{Cargo, Pip, Pipenv, Pipx, Poetry, Uv, Yarn};
    let node = manager.registry() == Registry::Npm;
    Some(match (manager, verbs) {
        (Yarn, []) if !arguments.has_any(&["-v", "--version"]) => (Action::Sync, 0, false),
        (Yarn, ["global", "add", ..]) | (Uv, ["tool", "install", ..]) => (Action::Add, 2, true),
        (Uv, ["pip", "install", ..]) => (Action::Add, 2, false),
        (Pipx | Cargo, ["install", ..]) => (Action::Add, 1, true),
        (Pip | Pipenv, ["install", ..]) | (Uv | Poetry | Cargo, ["add", ..]) => (Action::Add, 1, false),
        (Uv | Poetry | Pipenv, ["lock", ..]) => (Action::Lock, 1, false),
        (Uv | Poetry | Pipenv, ["sync", ..]) | (Poetry, ["install", ..]) => (Action::Sync, 1, false),
        (Uv | Poetry, ["remove", ..]) => (Action::Remove, 1, false),
        (Poetry, ["update", ..]) => (Action::Update, 1, false),
        // This upgrades Bun itself.
        (Manager::Bun, ["upgrade", ..]) => (Action::Update, 1, true),
        (_, ["install" | "i" | "add", ..]) if node => (Action::Add, 1, false),
        (Manager::Npm | Manager::Bun, ["ci" | "clean-install", ..]) => (Action::FrozenSync, 1, false),
        (_, ["uninstall" | "remove" | "rm" | "un", ..]) if node => (Action::Remove, 1, false),
        (_, ["update" | "upgrade" | "up", ..]) if node => (Action::Update, 1, false),
        _ => return None,
    })
}

fn leaves_project_alone(manager: Manager, invocation: &Invocation, arguments: &Arguments<'_>) -> bool {
    if arguments.has_any(&["--dry-run"]) {
        return true;
    }
    if manager.registry() == Registry::Npm {
        return arguments.has_any(&["-g", "--global"])
            || arguments
                .options()
                .any(|(name, value)| name == "--location" && value.is_some_and(|at| at.text == "global"));
    }
    let elsewhere =
        ["--user", "-t", "--target", "--prefix", "--root", "--system", "--script", "--break-system-packages"];
    arguments.has_any(&elsewhere)
        || arguments.has_any(&["--python"]) && manager == Manager::Pip
        || manager == Manager::Pip && invocation.other_environment
}

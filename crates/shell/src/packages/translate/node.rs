//! Translations between npm, pnpm, Yarn and Bun.

use std::path::Path;

use toolbang_tools::text;

use super::options::NodeDialect::{self, Bun, Npm, Pnpm, Yarn1, Yarn2};
use super::{Translation, nearest, options};
use crate::packages::install::{Action, InstallOption};
use crate::packages::{Install, Manager, Member, NodeWorkspace, PackageJson, Registry};
use crate::quote::quote;
use crate::syntax::Word;

/// From this version, pnpm adds to the top of a workspace unasked if the workspace lists only one glob.
const PNPM_WITHOUT_ROOT_CHECK: (u32, u32) = (10, 5);

/// The mark of a later Yarn is in the first lines of its lock file.
const LOCK_HEADER_BYTES: u64 = 512;

pub(super) fn translate(install: &Install, right: Manager, folders: &[&Path]) -> Translation {
    let workspace = NodeWorkspace::find(folders.iter().copied());
    let selected = install.options.iter().filter(|option| option.selects_package());
    let members = selected.map(|option| (option, member(option, workspace.as_ref()))).collect();
    let package = nearest(folders, PackageJson::FILE);
    let version = declared_version(folders);
    Translator { install, dialect: dialect(right, version, folders), version, package, workspace, members }.run(right)
}

struct Translator<'a> {
    install: &'a Install,
    dialect: NodeDialect,
    /// The major and minor version in `packageManager`.
    version: Option<(u32, u32)>,
    /// The folder of the package that the command runs in.
    package: Option<&'a Path>,
    workspace: Option<NodeWorkspace>,
    /// Each option such as `--filter`, with the member that it names.
    members: Vec<(&'a InstallOption, Option<Member>)>,
}

impl Translator<'_> {
    fn run(&self, right: Manager) -> Translation {
        let mut out = Translation::default();
        let manifest = match &self.members[..] {
            [(_, Some(member))] => member.manifest.clone(),
            _ => self.package.map_or_default(PackageJson::read),
        };
        let action = self.action();
        let place = self.place(action, &mut out);
        out.push(right.program());
        // Yarn wants to know the place before the verb.
        let (before, after) = if right == Manager::Yarn { (place, Vec::new()) } else { (Vec::new(), place) };
        out.start.extend(before);
        self.verb(action, &mut out);
        out.start.extend(after);
        self.options(action, &manifest, &mut out);
        for spec in &self.install.specs {
            self.package(spec, action, &manifest, &mut out);
        }
        out
    }

    /// An update to a given version, or to the latest, is the one thing that all managers spell as an addition.
    fn action(&self) -> Action {
        let leaves_range = |spec: &Word| self.wants_latest() || !is_bare_name(spec);
        let action = self.install.action;
        if action == Action::Update && self.install.specs.iter().any(leaves_range) { Action::Add } else { action }
    }

    fn wants_latest(&self) -> bool {
        let is_yarn_up = self.install.manager == Manager::Yarn && self.install.verb == "up";
        self.install.action == Action::Update
            && (self.install.has_any(&["--latest", "-L"])
                || is_yarn_up && !self.install.has_any(&["-R", "--recursive"]))
    }

    fn verb(&self, action: Action, out: &mut Translation) {
        let updates_all = action == Action::Update && self.install.specs.is_empty();
        out.push(match (action, self.dialect) {
            (Action::FrozenSync, Npm) => "ci",
            (Action::FrozenSync, Yarn2) => "install --immutable",
            (Action::FrozenSync, _) => "install --frozen-lockfile",
            (Action::Sync | Action::Lock, _) | (Action::Add, Npm) => "install",
            (Action::Add, _) => "add",
            (Action::Remove, Npm) => "uninstall",
            (Action::Remove, _) => "remove",
            (Action::Update, Yarn2) if self.wants_latest() => "up",
            (Action::Update, Yarn2) => "up -R",
            (Action::Update, Yarn1) => "upgrade",
            (Action::Update, _) => "update",
        });
        match self.dialect {
            Yarn2 if updates_all => out.push("'*'"),
            Npm if updates_all && self.wants_latest() => out.untranslated.push("--latest".to_owned()),
            _ if updates_all && self.wants_latest() => out.push("--latest"),
            _ => {}
        }
        // The managers differ in which members an update reaches, and in what they do with a name that is not listed.
        out.may_differ |= self.install.action == Action::Update
            && (self.workspace.is_some() || action == Action::Add || self.wants_latest());
    }

    /// The options that say which package is meant.
    fn place(&self, action: Action, out: &mut Translation) -> Vec<String> {
        let mut words = Vec::new();
        let changes_manifest = matches!(action, Action::Add | Action::Remove);
        let folder = self.install.options.iter().find(|option| option.moves());
        if let Some(option) = folder {
            match (self.dialect, option.typed_value()) {
                (_, None) => out.untranslated.push(option.shown()),
                // With `--prefix`, npm would make a member a project of its own.
                (Npm, Some(path)) if self.workspace.is_some() && !self.is_at_top() => {
                    out.may_differ = true;
                    out.push(format!("cd {path} &&"));
                }
                (Npm, Some(path)) => words.push(format!("--prefix {path}")),
                (Pnpm, Some(path)) => words.push(format!("--dir {path}")),
                (Yarn1 | Yarn2 | Bun, Some(path)) => words.push(format!("--cwd {path}")),
            }
        }
        for (option, member) in &self.members {
            let name = member.as_ref().and_then(|member| member.manifest.name()).map(quote);
            // pnpm reports success when a filter matches nothing.
            out.may_differ |= name.is_none() || !changes_manifest;
            let takes_one = changes_manifest && self.members.len() == 1;
            let word = match (self.dialect, name.or_else(|| option.typed_value())) {
                (Npm, Some(name)) => Some(format!("-w {name}")),
                (Pnpm, Some(name)) => {
                    // pnpm takes a folder for a name unless it starts with a dot.
                    let is_folder = name.contains('/') && name.starts_with(char::is_alphanumeric);
                    Some(format!("--filter {}{name}", if is_folder { "./" } else { "" }))
                }
                (Yarn1 | Yarn2, Some(name)) if takes_one => Some(format!("workspace {name}")),
                (Bun, _) if takes_one && folder.is_none() => member.as_ref().map(|it| self.bun_folder(&it.folder)),
                _ => None,
            };
            match word {
                Some(word) => words.push(word),
                None => out.untranslated.push(option.shown()),
            }
        }
        words
    }

    fn bun_folder(&self, member: &Path) -> String {
        let below = self.install.folder.as_ref().and_then(|folder| member.strip_prefix(folder).ok());
        let below = below.filter(|below| !below.as_os_str().is_empty());
        format!("--cwd {}", quote(&below.unwrap_or(member).to_string_lossy()))
    }

    fn is_at_top(&self) -> bool {
        self.members.is_empty() && self.workspace.as_ref().is_some_and(|it| self.package == Some(&it.root))
    }

    fn options(&self, action: Action, manifest: &PackageJson, out: &mut Translation) {
        let spares_root_check = self.workspace.as_ref().is_some_and(|workspace| workspace.globs.len() == 1)
            && self.version.is_some_and(|version| version >= PNPM_WITHOUT_ROOT_CHECK);
        match (self.dialect, action) {
            (Pnpm, Action::Add) if self.is_at_top() && !spares_root_check => out.push("-w"),
            (Yarn1, Action::Add | Action::Remove) if self.is_at_top() => out.push("-W"),
            _ => {}
        }
        for option in self.install.options.iter().filter(|option| !self.is_settled(option, action)) {
            let translated = options::for_node(option, action, self.install.manager, self.dialect);
            // A later Yarn lists a peer without installing it.
            out.may_differ |= self.dialect == Yarn2 && translated.as_deref() == Some("--peer");
            // Yarn cannot move a package to another list: Yarn 1 ignores the option, and later Yarns refuse it.
            let list = translated.as_deref().and_then(list_chosen_by).filter(|_| matches!(self.dialect, Yarn1 | Yarn2));
            let is_elsewhere = |list: &str| {
                let mut names = self.install.specs.iter().filter_map(|spec| Registry::Npm.name_in(&spec.text));
                names.any(|name| manifest.depends_on(name) && manifest[list][name].is_null())
            };
            match translated.filter(|_| !list.is_some_and(is_elsewhere)) {
                Some(translated) => out.push(translated),
                None => out.untranslated.push(option.shown()),
            }
        }
    }

    /// Whether the verb or the place says all that the option does.
    fn is_settled(&self, option: &InstallOption, action: Action) -> bool {
        let by_meaning = match option.name.as_str() {
            "-w" | "--workspace-root" => self.is_at_top() || self.workspace.is_none(),
            "-W" | "--ignore-workspace-root-check" => true,
            "--latest" | "-L" | "-R" => self.install.action == Action::Update,
            "-r" | "--recursive" | "--workspaces" => matches!(action, Action::Sync | Action::FrozenSync),
            "-D" | "--save-dev" | "--dev" => {
                action == Action::Remove || action == Action::Sync && self.install.manager == Manager::Npm
            }
            _ => false,
        };
        by_meaning || option.selects_package() || option.moves() || options::is_harmless(option)
    }

    fn package(&self, spec: &Word, action: Action, manifest: &PackageJson, out: &mut Translation) {
        let name = Registry::Npm.name_in(&spec.text);
        let is_listed = name.is_some_and(|name| manifest.depends_on(name));
        if action == Action::Add && is_bare_name(spec) && self.wants_latest() {
            return out.packages.push((spec.span.clone(), format!("{}@latest", spec.typed())));
        }
        if action == Action::Add
            && let Some(name) =
                name.filter(|name| is_bare_name(spec) || spec.text[name.len()..].starts_with("@workspace:"))
            && self.workspace.iter().flat_map(NodeWorkspace::members).any(|it| it.manifest.name() == Some(name))
        {
            // Without this, some managers would look for the member in the registry.
            let range = if matches!(self.dialect, Npm | Yarn1) { "*" } else { "workspace:*" };
            out.may_differ = true;
            return out.packages.push((spec.span.clone(), quote(&format!("{name}@{range}")).into_owned()));
        }
        out.keep(spec);
        match action {
            Action::Add if is_listed && is_bare_name(spec) && !matches!(self.dialect, Npm | Pnpm) => {
                let keeps_range = matches!(self.install.manager, Manager::Npm | Manager::Pnpm);
                let remark = "That moves a package that is already listed to its latest version. To keep the version, \
                              run the manager's `install` with no package.";
                out.remark = out.remark.take().or(keeps_range.then(|| remark.to_owned()));
            }
            // The managers treat folders, addresses and protocols such as `link:` each in its own way.
            Action::Add => {
                let has_protocol = spec.text.replace("@npm:", "").contains(':');
                out.may_differ |= has_protocol || name.is_none() && spec.literal().is_some();
            }
            Action::Update => out.may_differ |= !is_listed,
            _ => {}
        }
    }
}

fn is_bare_name(spec: &Word) -> bool {
    Registry::Npm.name_in(&spec.text).is_none_or(|name| name == spec.text)
}

/// The list of `package.json` that an option of Yarn adds to.
fn list_chosen_by(option: &str) -> Option<&'static str> {
    match option {
        "-D" => Some("devDependencies"),
        "-O" => Some("optionalDependencies"),
        _ => None,
    }
}

fn member(option: &InstallOption, workspace: Option<&NodeWorkspace>) -> Option<Member> {
    workspace?.member(option.value.as_ref()?.literal()?)
}

fn declared_version(folders: &[&Path]) -> Option<(u32, u32)> {
    let spec = folders.iter().find_map(|at| PackageJson::read(at)["packageManager"].as_str().map(str::to_owned))?;
    let mut numbers = spec.split_once('@')?.1.split('.').map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next().and_then(Result::ok).unwrap_or(0)))
}

fn dialect(manager: Manager, version: Option<(u32, u32)>, folders: &[&Path]) -> NodeDialect {
    let shows_later_yarn = || {
        let lock = nearest(folders, "yarn.lock")
            .and_then(|at| text::read_start(&at.join("yarn.lock"), LOCK_HEADER_BYTES).ok());
        nearest(folders, ".yarnrc.yml").is_some()
            || lock.is_some_and(|start| text::decode(&start).contains("__metadata:"))
    };
    match manager {
        Manager::Pnpm => Pnpm,
        Manager::Bun => Bun,
        Manager::Yarn if version.map_or_else(shows_later_yarn, |(major, _)| major > 1) => Yarn2,
        Manager::Yarn => Yarn1,
        _ => Npm,
    }
}

//! Translations to uv and Poetry.

use std::path::Path;

use super::{Translation, nearest, options, requirement};
use crate::names::Names;
use crate::packages::install::{Action, InstallOption};
use crate::packages::{Install, Manager, PyProject, Registry, Section};
use crate::quote::quote;
use crate::syntax::Word;

pub(super) fn translate(install: &Install, right: Manager, folders: &[&Path]) -> Translation {
    let project = nearest(folders, PyProject::FILE).map_or_default(PyProject::read);
    let translator = Translator { install, right, project };
    let mut out = Translation::default();
    out.push(right.program());
    if install.is_pip {
        translator.pip(&mut out);
        out.remark = Some(pip_remark(install, right, folders));
    } else {
        translator.project_command(&mut out);
    }
    out
}

/// pip changes only the environment, and the commands of a project's manager change its manifest or lock file too.
fn pip_remark(install: &Install, right: Manager, folders: &[&Path]) -> String {
    let pip = match right {
        Manager::Uv if folders.iter().any(|folder| folder.join(".venv").is_dir()) => "uv pip",
        Manager::Uv => "uv sync && uv pip",
        _ => "poetry run pip",
    };
    let words: Vec<_> = install.after_verb.iter().map(Word::typed).collect();
    format!("To install into its environment without recording anything, run `{pip} install {}`.", words.join(" "))
}

struct Translator<'a> {
    install: &'a Install,
    right: Manager,
    project: PyProject,
}

impl Translator<'_> {
    /// What the project lists already is installed, and only the rest is added.
    fn pip(&self, out: &mut Translation) {
        let install = self.install;
        let listed: Option<Vec<Section>> = install
            .specs
            .iter()
            .map(|spec| self.section_of(spec).filter(|_| Registry::PyPi.name_in(&spec.text) == Some(&spec.text)))
            .collect();
        let editable = install.options.iter().filter(|option| matches!(option.name.as_str(), "-e" | "--editable"));
        let editable: Vec<_> = editable.filter_map(InstallOption::typed_value).collect();
        let in_verb = Names("-e --editable -r --requirement -U --upgrade");
        let others =
            install.options.iter().filter(|option| !in_verb.has(&option.name) && !options::is_harmless(option));
        out.untranslated.extend(others.map(InstallOption::shown));
        match listed {
            _ if !editable.is_empty() && install.specs.is_empty() => {
                out.push(format!("add --editable {}", editable.join(" ")));
            }
            Some(listed) if !listed.is_empty() && install.has_any(&["-U", "--upgrade"]) => self.update(out),
            Some(listed) => {
                out.push(if self.right == Manager::Uv { "sync" } else { "install" });
                for section in install.extras.iter().cloned().map(Section::Extra).chain(listed) {
                    let option = match (self.right, section) {
                        (Manager::Uv, section) => section.uv_option(),
                        (_, Section::Extra(name)) => Some(format!("--extras {}", quote(&name))),
                        _ => None,
                    };
                    let option = option.filter(|option| !out.start.contains(option));
                    out.start.extend(option);
                }
            }
            None => {
                out.push("add");
                let only_place = self.project.is_only_a_workspace().then(|| Section::Group("dev".to_owned()));
                out.start.extend(self.shared_section().or(only_place).and_then(|section| self.option_for(&section)));
                install.specs.iter().for_each(|spec| out.keep(spec));
            }
        }
    }

    fn project_command(&self, out: &mut Translation) {
        let install = self.install;
        match install.action {
            Action::Update => self.update(out),
            Action::Lock => out.push("lock"),
            Action::Sync | Action::FrozenSync => self.sync(out),
            Action::Add => out.push("add"),
            Action::Remove => out.push("remove"),
        }
        for option in install.options.iter().filter(|option| !self.is_settled(option)) {
            match options::for_python(option, install.action, self.right) {
                Some(translated) => out.push(translated),
                None => out.untranslated.push(option.shown()),
            }
        }
        if matches!(install.action, Action::Add | Action::Remove) {
            self.name_section(out);
            install.specs.iter().for_each(|spec| self.package(spec, out));
        }
        // Poetry adds to an extra without installing the package.
        out.may_differ |= install.manager == Manager::Pipenv || install.has_any(&["--optional"]);
    }

    fn sync(&self, out: &mut Translation) {
        if self.right == Manager::Poetry {
            return out.push("install");
        }
        out.push("sync");
        if self.install.manager != Manager::Poetry {
            return;
        }
        // Unlike `uv sync`, `poetry install` removes nothing, and installs every group.
        if self.install.verb == "install" && !self.install.has_any(&["--sync"]) {
            out.push("--inexact");
        }
        let is_other_group = |section: &Section| matches!(section, Section::Group(name) if name != "dev");
        let has_other_groups = self.project.dependencies().iter().any(|(_, section)| is_other_group(section));
        if has_other_groups && !self.install.has_any(&["--only", "--all-groups"]) {
            if self.project.has_conflicts() {
                out.may_differ = true;
            } else {
                out.push("--all-groups");
            }
        }
    }

    fn update(&self, out: &mut Translation) {
        let specs = &self.install.specs;
        if self.right == Manager::Poetry {
            out.push("update");
            return specs.iter().for_each(|spec| out.keep(spec));
        }
        out.push(if specs.is_empty() { "sync --inexact --upgrade" } else { "sync --inexact" });
        out.packages
            .extend(specs.iter().map(|spec| (spec.span.clone(), format!("--upgrade-package {}", spec.typed()))));
        out.may_differ |= specs.iter().any(|spec| spec.literal().is_none());
    }

    /// Whether the verb says all that the option does.
    fn is_settled(&self, option: &InstallOption) -> bool {
        let by_meaning = match option.name.as_str() {
            // Poetry installs the `dev` group unasked, and never from a lock file that is out of date.
            "--locked" | "--frozen" | "--inexact" | "--sync" | "--dev" => self.install.action == Action::Sync,
            "-U" | "--upgrade" => self.install.action == Action::Update,
            "--no-update" => self.install.action == Action::Lock,
            _ => false,
        };
        by_meaning || options::is_harmless(option)
    }

    /// uv looks for a package only in the section that it is told, where Poetry searches every group.
    fn name_section(&self, out: &mut Translation) {
        if self.install.has_any(&["-D", "--dev", "-G", "--group", "--optional"]) {
            return;
        }
        let sections: Vec<Section> = self.install.specs.iter().filter_map(|spec| self.section_of(spec)).collect();
        match (self.install.action, self.shared_section()) {
            (Action::Remove, Some(Section::Extra(_))) if self.right == Manager::Poetry => {
                out.remark = Some("If Poetry does not find it, take it out of its extra in pyproject.toml.".to_owned());
            }
            (Action::Remove, Some(section)) => out.start.extend(self.option_for(&section)),
            (Action::Remove, None) if !sections.is_empty() && self.right == Manager::Uv => {
                let remark =
                    "uv removes from one section at a time: name each with `--dev`, `--group` or `--optional`.";
                out.remark = Some(remark.to_owned());
            }
            _ => {}
        }
    }

    fn package(&self, spec: &Word, out: &mut Translation) {
        let Some(written) = spec.literal().filter(|_| self.install.action == Action::Add) else {
            out.may_differ |= spec.literal().is_none();
            return out.keep(spec);
        };
        let standard = requirement::standard(written);
        // For a package that is listed already, `@latest` lifts the bound, and the bare name does not.
        out.may_differ |= standard.is_none() || written.ends_with("@latest") && self.section_of(spec).is_some();
        match standard.filter(|standard| standard != written) {
            Some(standard) => out.packages.push((spec.span.clone(), quote(&standard).into_owned())),
            None => out.keep(spec),
        }
    }

    fn section_of(&self, spec: &Word) -> Option<Section> {
        self.project.section_of(Registry::PyPi.name_in(&spec.text)?)
    }

    /// The section that lists every package of the install, if one does.
    fn shared_section(&self) -> Option<Section> {
        let mut sections = self.install.specs.iter().map(|spec| self.section_of(spec));
        let first = sections.next()??;
        sections.all(|other| other.as_ref() == Some(&first)).then_some(first)
    }

    /// The option that makes `add` or `remove` work on a section.
    fn option_for(&self, section: &Section) -> Option<String> {
        match section {
            Section::Main => None,
            Section::Group(name) if name == "dev" && self.right == Manager::Uv => Some("--dev".to_owned()),
            Section::Group(name) => Some(format!("--group {}", quote(name))),
            Section::Extra(name) => Some(format!("--optional {}", quote(name))),
        }
    }
}

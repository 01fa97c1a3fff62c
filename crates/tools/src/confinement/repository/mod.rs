//! A repository during one confined call: what is opened for writing, and what is set right afterwards.

mod controls;
mod ignored;
mod names;
mod placeholder;
mod survey;

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;
use std::{fs, thread};

use self::controls::Control;
use self::ignored::{Rules, Tracked};
use self::placeholder::{NEEDED, Placeholder};
use self::survey::{Survey, Walk};
use super::plan::Plan;
use crate::{Stamp, Workspace, git};

/// Why a path of `@writes` opens nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Closed {
    /// It lies outside the repository, or a link leads there.
    Outside,
    /// It is, or lies in, a file that git, toolbang or an agent obeys.
    Control,
}

/// What a path of `@writes` means for a tool that runs in `root`, in the repository at `top`. It need not exist.
pub fn declared_path(written: &str, root: &Path, top: &Path) -> Result<PathBuf, Closed> {
    let mut path = if written == "." { top } else { root }.to_owned();
    for part in Path::new(written).components().filter(|part| *part != Component::CurDir) {
        if part == Component::ParentDir {
            path.pop();
        } else {
            path.push(part);
        }
        if path.is_symlink() {
            path = fs::canonicalize(&path).map_err(|_| Closed::Outside)?;
        }
    }
    let is_control = |path: &Path| {
        let is_folder = path.is_dir() || path.ends_with(".github");
        path.parent().zip(path.file_name()).is_some_and(|(folder, name)| names::is_control(folder, name, is_folder))
    };
    if !path.starts_with(top) {
        Err(Closed::Outside)
    } else if path.ancestors().take_while(|folder| *folder != top).any(is_control) {
        Err(Closed::Control)
    } else {
        Ok(path)
    }
}

/// Dropping it sets the repository right, as [`close`](Self::close) does.
#[derive(Debug)]
pub(super) struct Repository {
    workspace: Arc<Workspace>,
    top: PathBuf,
    root: PathBuf,
    declared: Vec<PathBuf>,
    /// `None` once it has been closed.
    before: Option<Survey>,
    placeholders: Vec<Placeholder>,
}

impl Repository {
    /// Completes the `plan` of a tool that `writes` these paths.
    pub(super) fn open(workspace: Arc<Workspace>, writes: &[String], plan: &mut Plan) -> Self {
        let (top, root) = (plan.top.clone(), plan.cwd.clone());
        let mut repository =
            Self { workspace, top, root, declared: Vec::new(), before: None, placeholders: Vec::new() };
        for written in writes {
            repository.declare(written);
        }
        let mut survey = if repository.declared.contains(&repository.top) {
            repository.survey(None)
        } else {
            repository.survey_with_build_folders()
        };
        plan.writable.extend(repository.declared.iter().cloned().chain(survey.build_folders.drain(..)));
        // Mounts inside one another would keep files from being renamed between them.
        plan.writable.sort();
        plan.writable.dedup_by(|inner, outer| inner.starts_with(outer));

        let dirs = &repository.workspace.dirs;
        // A `.git` file may point to a git directory of any name.
        let own_folders = [&dirs.config, &dirs.data, &dirs.cache, repository.git_dir()].map(Path::to_owned);
        let own_files = own_folders.into_iter().chain(std::env::current_exe());
        let targets = survey.controls.iter().flat_map(Control::targets).chain(own_files.flat_map(fs::canonicalize));
        plan.protected = targets.filter(|target| plan.opens(target)).collect();
        repository.before = Some(survey);
        repository
    }

    /// Moves aside each control file that has appeared, and puts back each link to one. Returns a sentence for each.
    ///
    /// A service runs for hours after its call was `answered`, and a `.env` file from that time is the user's.
    pub(super) fn close(&mut self, answered: Option<SystemTime>) -> Vec<String> {
        let Some(before) = self.before.take() else { return Vec::new() };
        let is_unchanged = |(folder, stamp): &(PathBuf, Option<Stamp>)| stamp.is_some() && Stamp::of(folder) == *stamp;
        let now = if before.watched.iter().all(is_unchanged) {
            self.own_controls().collect()
        } else {
            let is_declared = |control: &Control| self.declared.iter().any(|path| control.path.starts_with(path));
            let mut now = self.survey(Some(&before)).controls;
            now.retain(is_declared);
            now.extend(self.own_controls());
            now
        };
        let known: HashSet<_> = before.controls.iter().map(Control::identity).collect();
        let places = [self.workspace.state_dir(), std::env::temp_dir()];
        let name = |control: &Control| control.path.strip_prefix(&self.top).unwrap_or(&control.path).to_owned();
        let is_users = |it: &Control| {
            answered.is_some_and(|time| it.is_dotenv_since(time)) || it.is_our_program() || self.is_from_git(it)
        };
        let appeared = now.iter().filter(|control| !known.contains(&control.identity()) && !is_users(control));
        let mut report: Vec<_> = (appeared.filter(|control| control.path.symlink_metadata().is_ok()))
            .map(|control| match control.move_aside(&places) {
                Ok(place) => format!("{} appeared, and was moved to {}.", name(control).display(), place.display()),
                Err(error) => {
                    format!("{} appeared, and cannot be moved ({error}): remove it.", name(control).display())
                }
            })
            .collect();
        let restored = before.controls.iter().filter(|control| control.restore_link());
        report.extend(restored.map(|control| format!("The link {} was put back.", name(control).display())));
        self.placeholders.clear();
        report
    }

    /// Whether a control file is the user's doing: a worktree that they added, or a file that they checked out. Git's
    /// records are read-only to the tool, so it cannot fake either.
    fn is_from_git(&self, Control { path, .. }: &Control) -> bool {
        let Some(worktree) = path.parent().and_then(|folder| self.workspace.worktree_around(folder)) else {
            return false;
        };
        let environment = self.workspace.environment_outside(&self.top);
        let lists_it = |command: &[&str]| {
            let words = ["--literal-pathspecs"].iter().chain(command).map(OsStr::new).chain([path.as_os_str()]);
            git::ask(&environment, &worktree, words).map(|listing| !listing.is_empty()).ok()
        };
        let status = ["status", "--porcelain", "--ignored", "--untracked-files=all", "--ignore-submodules"];
        *path == worktree.join(".git") || (lists_it(&["ls-files"]) == Some(true) && lists_it(&status) == Some(false))
    }

    /// A path that cannot be opened stays read-only. `check` reports it, and so does the tool when it tries to write.
    fn declare(&mut self, written: &str) {
        let Ok(path) = declared_path(written, &self.root, &self.top) else { return };
        if let Ok(held) = Placeholder::declared(&path, written.ends_with('/') || path.extension().is_none()) {
            self.placeholders.push(held);
            self.declared.push(path);
        }
    }

    fn survey_with_build_folders(&mut self) -> Survey {
        let (top, workspace) = (self.top.clone(), self.workspace.clone());
        thread::scope(|scope| {
            let tracked = scope.spawn(|| Tracked::read(&workspace.environment_outside(&top), &top));
            self.placeholders.extend(self.needed_folders().iter().flat_map(|folder| Placeholder::cache(folder)));
            let mut survey = self.survey(None);
            let tracked = tracked.join().ok();
            survey.build_folders.retain(|folder| tracked.as_ref().is_some_and(|files| !files.has_files_in(folder)));
            survey
        })
    }

    /// The folders beside the tool and at the top that the project's toolchains cannot do without.
    fn needed_folders(&self) -> Vec<PathBuf> {
        let outer_rules = Rules::of_repository(&self.top, self.git_dir());
        let top_rules = outer_rules.and_those_in(&self.top);
        let rules = top_rules.and_those_in(&self.root);
        let mut needed = Vec::new();
        for folder in HashSet::from([&self.root, &self.top]) {
            let used = NEEDED.iter().filter(|(_, signs)| signs.iter().any(|sign| folder.join(sign).is_file()));
            let paths = used.map(|(name, _)| folder.join(name)).filter(|path| !path.is_symlink());
            let rules = if *folder == self.top { &top_rules } else { &rules };
            needed.extend(paths.filter(|path| !path.ends_with("target") || rules.ignore(path)));
        }
        needed
    }

    fn survey(&self, earlier: Option<&Survey>) -> Survey {
        let mut survey = Walk { top: &self.top, git_dir: self.git_dir(), declared: &self.declared, earlier }.survey();
        if earlier.is_none() {
            survey.controls.extend(self.own_controls());
        }
        survey
    }

    /// Toolbang's own files that no walk would find: its program among the dependencies, and the user's settings in a
    /// repository that holds the home folder.
    fn own_controls(&self) -> impl Iterator<Item = Control> {
        let settings = Some(self.workspace.dirs.config.clone()).filter(|folder| folder.starts_with(&self.top));
        controls::launchers(&self.root, &self.top).chain(settings.and_then(Control::at))
    }

    fn git_dir(&self) -> &Path {
        self.workspace.worktree_records.parent().unwrap_or(&self.top)
    }
}

impl Drop for Repository {
    fn drop(&mut self) {
        self.close(None).iter().for_each(|sentence| tracing::warn!("{sentence}"));
    }
}

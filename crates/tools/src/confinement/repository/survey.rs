//! One walk through a repository, which finds its build folders and its control files.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::controls::Control;
use super::ignored::{IGNORE_FILE, Rules, ignores_itself};
use super::names;
use crate::Stamp;

/// Deeper folders are not entered. No project's are nested so far, and the stack must not overflow.
const MAX_DEPTH: usize = 128;

/// What a walk found.
#[derive(Debug, Default)]
pub(super) struct Survey {
    /// The ignored folders with a build's usual name that `@writes` does not cover.
    pub(super) build_folders: Vec<PathBuf>,
    pub(super) controls: Vec<Control>,
    /// The folders that `@writes` covers, each as it was before it was listed, if a change is sure to show.
    pub(super) watched: Vec<(PathBuf, Option<Stamp>)>,
    /// The ignored build folders and temporary ones that it covers too. What they hold is output, whatever its name.
    output: HashSet<PathBuf>,
}

/// Where to walk.
pub(super) struct Walk<'a> {
    pub(super) top: &'a Path,
    pub(super) git_dir: &'a Path,
    /// The paths of `@writes`.
    pub(super) declared: &'a [PathBuf],
    /// The survey from before the call. The tool may have changed the ignore files since, to hide a folder.
    pub(super) earlier: Option<&'a Survey>,
}

impl Walk<'_> {
    pub(super) fn survey(&self) -> Survey {
        let mut survey = Survey::default();
        self.visit(self.top, &Rules::of_repository(self.top, self.git_dir), 0, &mut survey);
        survey.watched.sort_by(|(one, _), (other, _)| one.as_os_str().cmp(other.as_os_str()));
        survey
    }

    fn visit(&self, folder: &Path, outer_rules: &Rules<'_>, depth: usize, survey: &mut Survey) {
        let is_declared = self.declared.iter().any(|declared| folder.starts_with(declared));
        if is_declared {
            survey.watched.push((folder.to_owned(), Stamp::of(folder).filter(Stamp::is_past_its_tick)));
        }
        let entries = list(folder);
        let own_rules = entries.iter().any(|(name, _)| name == IGNORE_FILE).then(|| outer_rules.and_those_in(folder));
        let rules = own_rules.as_ref().unwrap_or(outer_rules);
        for (name, is_folder) in entries {
            if names::is_control(folder, &name, is_folder) {
                survey.controls.extend(Control::at(folder.join(name)));
                continue;
            }
            if !is_folder || depth == MAX_DEPTH {
                continue;
            }
            let path = folder.join(&name);
            let is_ignored = || rules.ignore(&path) || ignores_itself(&path);
            if is_declared {
                let may_be_output = names::is_build_folder(&name) || names::is_temporary_folder(&name);
                if may_be_output && self.earlier_verdict(&path).unwrap_or_else(is_ignored) {
                    survey.output.insert(path);
                    continue;
                }
            } else if names::is_build_folder(&name) && is_ignored() {
                survey.build_folders.push(path);
                continue;
            } else if !self.declared.iter().any(|it| it.starts_with(&path)) && (is_leaf(&path) || rules.ignore(&path)) {
                continue;
            }
            self.visit(&path, rules, depth + 1, survey);
        }
    }

    /// Whether the folder counted as output before the call, if it was there.
    fn earlier_verdict(&self, folder: &Path) -> Option<bool> {
        let Survey { output, watched, .. } = self.earlier?;
        let was_watched = watched.binary_search_by(|(path, _)| path.as_os_str().cmp(folder.as_os_str())).is_ok();
        (was_watched || output.contains(folder)).then_some(!was_watched)
    }
}

/// Whether `folder` is known to hold no other. Most hold none, and this is several times quicker than listing them.
fn is_leaf(folder: &Path) -> bool {
    // Each subfolder adds a link to the folder's own two. File systems that do not count them say 1.
    folder.metadata().is_ok_and(|metadata| metadata.nlink() == 2)
}

/// Each name in `folder`, and whether it is a folder. Links are not followed.
fn list(folder: &Path) -> Vec<(OsString, bool)> {
    let Ok(entries) = fs::read_dir(folder) else {
        // A folder that cannot be listed may still let its files be opened by name.
        let present = |name| Some((OsString::from(name), folder.join(name).symlink_metadata().ok()?.is_dir()));
        return names::CONTROLS.iter().chain(&[".env", ".github"]).filter_map(present).collect();
    };
    entries.flatten().map(|entry| (entry.file_name(), entry.file_type().is_ok_and(|kind| kind.is_dir()))).collect()
}

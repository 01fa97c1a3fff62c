//! Finds the skills in an ordered list of `.agents` folders. The first definition of a name wins.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use super::skill::{MANIFEST, Skill, SkillError, fault, warning};
use crate::Diagnostic;

/// Every skill in reach, and what kept others from loading.
#[derive(Debug, Default)]
pub struct Skills {
    by_name: BTreeMap<String, Skill>,
    skipped: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
}

impl Skills {
    /// Reads `skills/*/SKILL.md` under each `.agents` folder, given with the origin to show for it.
    pub fn discover(folders: impl IntoIterator<Item = (impl AsRef<Path>, impl Display)>) -> Self {
        let mut skills = Self::default();
        for (agents, origin) in folders {
            let origin = origin.to_string();
            for path in visible_entries(&agents.as_ref().join("skills")) {
                match manifest_in(&path) {
                    Ok(Some(manifest)) => skills.add(&manifest, &origin),
                    Ok(None) => {}
                    Err(problem) => skills.skipped.push(*problem),
                }
            }
        }
        skills
    }

    /// The skills, sorted by name.
    pub fn iter(&self) -> impl Iterator<Item = &Skill> {
        self.by_name.values()
    }

    /// Whether no skill loaded.
    pub fn is_empty(&self) -> bool {
        self.by_name.is_empty()
    }

    /// The skill of this name, or failing that of this name in another letter case.
    pub fn get(&self, name: &str) -> Result<&Skill, SkillError> {
        let in_any_case = || self.iter().find(|skill| skill.name.eq_ignore_ascii_case(name));
        self.by_name.get(name).or_else(in_any_case).ok_or_else(|| {
            let mut known: Vec<String> = self.by_name.keys().cloned().collect();
            known.sort_by_cached_key(|candidate| strsim::levenshtein(candidate, name));
            known.truncate(10);
            SkillError::Unknown { name: name.to_owned(), known }
        })
    }

    /// The skills that could not load: errors for `check`.
    pub fn skipped(&self) -> &[Diagnostic] {
        &self.skipped
    }

    /// Skills that another hides, and faults that stricter agents refuse: warnings for `check`.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    fn add(&mut self, manifest: &Path, origin: &str) {
        let (skill, warnings) = match Skill::read(manifest, origin) {
            Ok(loaded) => loaded,
            Err(problem) => return self.skipped.push(*problem),
        };
        match self.by_name.entry(skill.name.clone()) {
            Entry::Vacant(slot) => {
                slot.insert(skill);
                self.warnings.extend(warnings);
            }
            Entry::Occupied(first) => self.warnings.push(warning(
                manifest,
                format!("the skill `{}` is hidden by {}", skill.name, first.get().path.display()),
                "rename one of the two folders to have both",
            )),
        }
    }
}

fn visible_entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> =
        entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")).map(|e| e.path()).collect();
    paths.sort();
    paths
}

/// The `SKILL.md` of an entry of a `skills` folder. Loose documents there are not skills.
fn manifest_in(entry: &Path) -> Result<Option<PathBuf>, Box<Diagnostic>> {
    let is_manifest = |path: &Path| path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(MANIFEST));
    let usual = entry.join(MANIFEST);
    if usual.is_file() {
        return Ok(Some(usual));
    }
    match fs::metadata(entry) {
        Ok(kind) if kind.is_dir() => {
            let found = visible_entries(entry).into_iter().find(|path| is_manifest(path) && path.is_file());
            let fix = "add one with a `name` and a `description`; a skill's folder sits directly in `skills`";
            found.map(Some).ok_or_else(|| fault(entry, "the folder has no SKILL.md", fix))
        }
        Ok(_) if is_manifest(entry) => {
            Err(fault(entry, "the skill has no folder of its own", "move it to `skills/NAME/SKILL.md`"))
        }
        Ok(_) => Ok(None),
        Err(error) => Err(fault(entry, format!("the link is broken: {error}"), "mend or remove the link")),
    }
}

//! The phantom-package rule: names that a model may have invented or misspelt.
//!
//! Running a package runs a stranger's code at once, so its name must be known. Adding one is
//! everyday work, so only a near miss of a known name is suspect.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use toolbang_shell::packages::{Install, Registry};
use toolbang_shell::{Invocation, Word};
use toolbang_tools::Workspace;

use super::known::Known;
use super::well_known;
use crate::GuardSettings;
use crate::pattern::glob;
use crate::projects::workspace_at;

/// A lock file holds thousands of names that nobody chose; short ones have many real neighbours.
const MIN_LOCKED_LENGTH: usize = 9;

/// A slip adds or drops at most this many characters.
const MAX_SLIP: usize = 2;

/// A package that nothing vouches for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Phantom {
    /// The name, or the address that it would be fetched from.
    pub name: String,
    /// The known name that it nearly is.
    pub near: Option<String>,
    /// Whether it would be run at once, as opposed to added.
    pub runs: bool,
    /// Where it is in the text.
    pub span: Range<usize>,
}

impl fmt::Display for Phantom {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name.escape_debug();
        if self.runs {
            write!(
                out,
                "`{name}` would be downloaded and run, but no manifest or lock file of this repository knows it"
            )?;
        } else {
            write!(out, "`{name}` is not a package that this repository knows")?;
        }
        self.near.iter().try_for_each(|near| write!(out, " (did you mean `{}`?)", near.escape_debug()))
    }
}

/// Finds phantom packages, reading each manifest and lock file at most once for a folder.
pub struct PhantomFinder {
    pub(super) workspace: Arc<Workspace>,
    allowed: Vec<String>,
    known: RefCell<HashMap<(Registry, PathBuf), Rc<Known>>>,
}

impl PhantomFinder {
    /// For commands that start in the workspace's folder.
    pub fn new(workspace: &Arc<Workspace>, settings: &GuardSettings) -> Self {
        Self { workspace: workspace.clone(), allowed: settings.packages.clone(), known: RefCell::default() }
    }

    pub(crate) fn in_invocation(&self, invocation: &Invocation) -> Vec<Phantom> {
        let folder = invocation.place.folder().unwrap_or(&self.workspace.cwd);
        let mut found: Vec<Phantom> = invocation
            .fetches
            .iter()
            .filter_map(|fetch| self.judge(fetch.registry, &fetch.spec, folder, true))
            .collect();
        if let Some(install) = Install::read(invocation) {
            let registry = install.manager.registry();
            found.extend(install.added().iter().filter_map(|spec| self.judge(registry, spec, folder, false)));
        }
        found
    }

    fn judge(&self, registry: Registry, spec: &Word, folder: &Path, runs: bool) -> Option<Phantom> {
        let is_allowed = |name: &str| self.allowed.iter().any(|allowed| glob(allowed, name));
        let Some(written) = registry.name_in(&spec.text) else {
            let address = spec.literal().filter(|text| runs && is_remote(text) && !is_allowed(text))?;
            let phantom = Phantom { name: address.to_owned(), near: None, runs, span: spec.span.clone() };
            return (!self.known(registry, folder).is_run_here(address)).then_some(phantom);
        };
        let name = registry.normalize(written);
        let is_common = well_known::launchers(registry).has(&name) || well_known::libraries(registry).has(&name);
        if is_common || name == "toolbang" || is_allowed(written) || is_allowed(&name) {
            return None;
        }
        let known = self.known(registry, folder);
        if known.has(&name) || well_known::provider(registry, &name).is_some_and(|package| known.has(package)) {
            return None;
        }
        let near = near_miss(registry, &name, &known);
        let is_suspect = (runs || near.is_some()) && !known.is_run_here(written);
        is_suspect.then(|| Phantom { name: written.to_owned(), near, runs, span: spec.span.clone() })
    }

    fn known(&self, registry: Registry, folder: &Path) -> Rc<Known> {
        // A folder that does not exist has no manifest, so it shares what its parent knows.
        let folder = folder.ancestors().find(|folder| folder.is_dir()).unwrap_or(folder);
        let mut cache = self.known.borrow_mut();
        let known = cache.entry((registry, folder.to_owned())).or_insert_with(|| {
            let mut folders: Vec<PathBuf> = workspace_at(&self.workspace, folder).roots().map(Path::to_owned).collect();
            // A name that this repository knows is real in every other folder too.
            let own: Vec<_> = self.workspace.roots().filter(|own| !folders.iter().any(|seen| seen == own)).collect();
            folders.extend(own.into_iter().map(Path::to_owned));
            Rc::new(Known::new(registry, folders))
        });
        Rc::clone(known)
    }
}

fn is_remote(spec: &str) -> bool {
    ["github:", "gitlab:", "bitbucket:", "gist:", "git+", "git://", "http://", "https://"]
        .iter()
        .any(|scheme| spec.starts_with(scheme))
}

fn near_miss(registry: Registry, name: &str, known: &Known) -> Option<String> {
    let built_in = well_known::launchers(registry).iter().chain(well_known::libraries(registry).iter());
    let lengths = name.len().saturating_sub(MAX_SLIP).max(MIN_LOCKED_LENGTH)..=name.len() + MAX_SLIP;
    let locked = known.locked_with_length(lengths);
    let mut real =
        known.declared().iter().map(String::as_str).chain(built_in.map(|name| -> &str { name })).chain(locked);
    real.find(|real| real.len().abs_diff(name.len()) <= MAX_SLIP && is_slip(name, real)).map(str::to_owned)
}

/// Whether `name` is `real` with a slip of the fingers, as opposed to a sibling of it.
fn is_slip(name: &str, real: &str) -> bool {
    let (name, real) = (name.as_bytes(), real.as_bytes());
    let before = name.iter().zip(real).take_while(|(left, right)| left == right).count();
    let after =
        name[before..].iter().rev().zip(real[before..].iter().rev()).take_while(|(left, right)| left == right).count();
    let (typed, meant) = (&name[before..name.len() - after], &real[before..real.len() - after]);
    let is_separator = |byte: &u8| matches!(byte, b'-' | b'_' | b'.' | b'/');
    // The part between separators that the slip falls in: `is-url` and `is-uri` are both real.
    let part = real[..before].iter().rev().take_while(|byte| !is_separator(byte)).count()
        + real[before..].iter().take_while(|byte| !is_separator(byte)).count();
    let begins_part = real[..before].last().is_none_or(is_separator);
    match (typed, meant) {
        ([first, second], [one, two]) if first == two && second == one => real.len() >= 4,
        ([only], []) | ([], [only]) if is_separator(only) => real.len() >= 5,
        ([one], [other]) if is_separator(one) && is_separator(other) => true,
        // `boto` and `boto3`, `base32` and `base64`.
        ([digit], []) | ([], [digit]) if digit.is_ascii_digit() => false,
        ([one], [other]) if one.is_ascii_digit() && other.is_ascii_digit() => false,
        // Families of short names differ in their first letter, as `ijson` and `ujson` do.
        ([_], [] | [_]) | ([], [_]) => part >= if begins_part { 8 } else { 5 },
        // A long word may have two slips.
        _ => {
            let is_plain = typed.iter().chain(meant).all(u8::is_ascii_alphabetic);
            let distance = || strsim::generic_damerau_levenshtein(typed, meant);
            part >= 10 && !begins_part && after > 0 && is_plain && distance() == 2
        }
    }
}

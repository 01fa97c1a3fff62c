//! Adds, moves and removes the pins of a lock file.
//!
//! A commit is fetched before it is pinned, and the file is read again under a lock just before it is written.

use std::fs;
use std::path::{Path, PathBuf};

use toolbang_tools::lock::{Lock, Pin, Scope, is_tap_name};
use toolbang_tools::{Workspace, atomic, digest, name_problem};

use crate::Error;
use crate::cache::{Cache, Fetched, names_in};
use crate::source::{Reference, Source};

/// A tap as a person asks for it.
#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    /// `owner/repo`, a git URL or a path.
    pub source: &'a str,
    /// What to call it, if not by its repository's name.
    pub name: Option<&'a str>,
    /// The branch, tag or commit, if not the default branch.
    pub reference: Option<&'a str>,
    /// The only tools to take; if empty, all are. `None` keeps an earlier choice.
    pub only: Option<&'a [String]>,
}

/// Fetches a tap and pins it. Adding one again keeps its commit, and changes at most which tools are taken.
pub fn add(cache: &Cache<'_>, scope: &Scope, request: Request<'_>) -> Result<(Pin, Fetched), Error> {
    let (source, attached) = Source::from_typed(request.source, &cache.workspace.cwd)?;
    let reference = request.reference.or(attached);
    let name = request.name.map_or_else(|| source.name(), str::to_owned);
    if !is_tap_name(&name) {
        return Err(Error::BadName(name));
    }
    let existing = Lock::read(&scope.lock_path)?.taps.into_iter().find(|pin| pin.name == name);
    let fetched = match &existing {
        None => cache.fetch(&source, Reference::new(reference)?)?,
        Some(pin) if pin.source != source.as_str() => return Err(Error::NameTaken { name, from: pin.source.clone() }),
        Some(pin) if reference.is_some() && pin.reference.as_deref() != reference => {
            return Err(Error::OtherReference(name));
        }
        Some(pin) => cache.sync(pin)?,
    };
    require_tap(&source, &fetched.folder)?;
    let known = tool_names(&fetched.folder);
    if let Some(name) = request.only.into_iter().flatten().find(|name| !known.contains(name)) {
        return Err(Error::NoSuchTool { name: name.clone(), known });
    }
    let mut pin = existing.clone().unwrap_or_else(|| Pin {
        name,
        source: source.as_str().to_owned(),
        reference: reference.map(str::to_owned),
        commit: fetched.commit.clone(),
        only: Vec::new(),
    });
    if let Some(only) = request.only {
        pin.only = known.into_iter().filter(|name| only.contains(name)).collect();
    }
    replace(cache.workspace, scope, existing.as_ref(), Some(&pin))?;
    Ok((pin, fetched))
}

/// Where a pin would move to. Nothing has moved until it is [applied](Update::apply).
#[derive(Debug)]
pub struct Update {
    /// The pin as it is.
    pub old: Pin,
    /// The pin as it would be.
    pub new: Pin,
    /// The files of the old commit, unless its source no longer has it.
    pub before: Option<PathBuf>,
    /// The new commit.
    pub after: Fetched,
}

impl Update {
    /// Fetches what the pin's ref, or another `reference`, names now.
    pub fn find(cache: &Cache<'_>, pin: &Pin, reference: Option<&str>) -> Result<Self, Error> {
        let source = Source::new(&pin.source)?;
        let reference = reference.or(pin.reference.as_deref());
        let after = cache.fetch(&source, Reference::new(reference)?)?;
        require_tap(&source, &after.folder)?;
        let new = Pin { reference: reference.map(str::to_owned), commit: after.commit.clone(), ..pin.clone() };
        Ok(Self { old: pin.clone(), new, before: cache.sync(pin).ok().map(|fetched| fetched.folder), after })
    }

    /// Moves the pin.
    pub fn apply(&self, workspace: &Workspace, scope: &Scope) -> Result<(), Error> {
        replace(workspace, scope, Some(&self.old), Some(&self.new))
    }
}

/// Takes a pin out. Its files stay in the cache, where other repositories may use them.
pub fn remove(workspace: &Workspace, scope: &Scope, pin: &Pin) -> Result<(), Error> {
    replace(workspace, scope, Some(pin), None)
}

/// The names of the files in a fetched tap that may be tools, sorted.
pub fn tool_names(checkout: &Path) -> Vec<String> {
    let folder = checkout.join(".agents/tools");
    let is_tool = |name: &String| name_problem(name, &[]).is_none() && folder.join(name).is_file();
    let mut names: Vec<String> = names_in(&folder).filter(is_tool).collect();
    names.sort();
    names
}

fn require_tap(source: &Source, checkout: &Path) -> Result<(), Error> {
    let offers = ["tools", "skills", "toolbang.toml"].iter().any(|part| checkout.join(".agents").join(part).exists());
    if offers { Ok(()) } else { Err(Error::NotATap(source.as_str().to_owned())) }
}

/// Puts `new` in the place of `old`, provided that nobody has changed that pin since it was read.
fn replace(workspace: &Workspace, scope: &Scope, old: Option<&Pin>, new: Option<&Pin>) -> Result<(), Error> {
    let Some(name) = old.or(new).map(|pin| &pin.name) else { return Ok(()) };
    let path = &scope.lock_path;
    let turn = workspace.dirs.data.join("locks").join(digest(path.as_os_str().as_encoded_bytes()));
    let _turn = atomic::lock(&turn).map_err(Error::at(&turn))?;
    let mut lock = Lock::read(path)?;
    let at = lock.taps.iter().position(|pin| pin.name == *name);
    match at.map(|at| &lock.taps[at]) {
        current if current == new => return Ok(()),
        current if current != old => return Err(Error::Raced(name.clone())),
        _ => {}
    }
    let end = lock.taps.len();
    lock.taps.splice(at.map_or(end..end, |at| at..at + 1), new.cloned());
    let written = if lock.taps.is_empty() { fs::remove_file(path) } else { lock.write(path) };
    written.map_err(Error::at(path))
}

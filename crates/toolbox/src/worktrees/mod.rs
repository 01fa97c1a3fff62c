//! A server stays in the folder where it started, while its agent may move to another worktree of the repository.
//!
//! [`Worktrees`] turns what a client says about a call into the toolbox of the worktree that the call belongs in. A hook
//! gets its toolbox from the same [`Toolbox::in_worktree`], so the two read the same script.

mod notes;

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures::future::join_all;
use toolbang_tools::{ScriptFolders, Stamp, Workspace};

pub use self::notes::{Note, Notes};
use crate::{RESERVED_NAMES, Refusal, Tool, Toolbox};

/// Beyond this many, the toolbox that was used longest ago is dropped, and its own servers end with it.
const MAX_KEPT: usize = 8;

/// How many worktrees are remembered after a client has named them.
const MAX_NAMED: usize = 64;

/// What a client's call says about where its agent is.
#[derive(Debug)]
pub enum Clue<'a> {
    /// The call's id, under which the client's hook may have left a [`Note`].
    CallId(&'a str),
    /// The folder of the agent's session. Single commands of the agent may run elsewhere.
    SessionFolders(Vec<&'a Path>),
    /// Nothing.
    None,
}

/// Where one call belongs.
pub struct Place {
    /// The tools of that worktree.
    pub toolbox: Arc<Toolbox>,
    /// Whether the agent may be in another worktree, for all that we know.
    pub is_in_doubt: bool,
    /// Whether the hook let the call through without a question.
    pub is_approved: bool,
}

impl Place {
    /// The folder that `tool` runs in, if the agent has to be told.
    pub fn folder_to_name(&self, tool: &Tool) -> Option<PathBuf> {
        match tool {
            _ if !self.is_in_doubt => None,
            Tool::Script(script) => Some(script.root().to_owned()),
            Tool::Server(tool) => tool.server.checkout_folder().map(Path::to_owned),
        }
    }
}

/// The toolboxes of one repository's worktrees.
pub struct Worktrees {
    start: Arc<Toolbox>,
    notes: Notes,
    /// Those of the other worktrees, the most recently used last.
    kept: Mutex<Vec<Arc<Toolbox>>>,
    /// The worktrees that clients have named. A missing folder that is not among them may be a path in a container.
    named: Mutex<VecDeque<PathBuf>>,
    /// While there are no linked worktrees the hook leaves no notes, so these are the only ones worth looking for. They
    /// may belong to calls that waited for the person while their worktree was removed.
    last_notes: Mutex<Option<HashSet<PathBuf>>>,
    /// The worktrees whose secrets are masked, and the stamp of git's records when they were read.
    masked: Mutex<(Option<Stamp>, Vec<PathBuf>)>,
}

impl Worktrees {
    /// `start` is the toolbox of the folder that the server was started in.
    pub fn new(start: Arc<Toolbox>) -> Self {
        let workspace = start.workspace();
        Self {
            notes: Notes::new(workspace),
            kept: Mutex::default(),
            named: Mutex::default(),
            last_notes: Mutex::new((!workspace.worktree_records.exists()).then(HashSet::new)),
            masked: Mutex::default(),
            start,
        }
    }

    /// The toolbox of the folder that the server was started in.
    pub fn start(&self) -> &Arc<Toolbox> {
        &self.start
    }

    /// Where a call with this `clue` belongs. In a repository without linked worktrees, it takes one system call.
    pub fn place(&self, clue: &Clue<'_>) -> Result<Place, Refusal> {
        let workspace = self.start.workspace();
        let records = Stamp::of(&workspace.worktree_records);
        if records.is_some() {
            *lock(&self.last_notes) = None;
        }
        let note = match clue {
            Clue::CallId(id) => self.take_note(id),
            Clue::SessionFolders(folders) => self.named_before(folders),
            Clue::None => None,
        };
        if records.is_none() && note.is_none() && !workspace.is_linked() {
            return Ok(Place { toolbox: self.start.clone(), is_in_doubt: false, is_approved: false });
        }
        self.mask_secrets_of_all(records);
        let note = match (note, clue) {
            (None, Clue::SessionFolders(folders)) => self.worktree_among(folders),
            (note, _) => note,
        };
        let Note { worktree, is_certain, is_approved } =
            note.unwrap_or_else(|| Note { is_certain: false, ..Note::at(workspace.top.clone()) });
        let toolbox = self.toolbox_of(&worktree)?;
        let is_in_doubt = !is_certain && workspace.worktrees().any(|other| other != worktree);
        Ok(Place { toolbox, is_in_doubt, is_approved })
    }

    /// Notices worktrees that were added, and lets go of those that were removed.
    pub fn refresh(&self) {
        let mut last_notes = lock(&self.last_notes);
        if self.start.workspace().worktree_records.exists() {
            *last_notes = None;
        } else {
            last_notes.get_or_insert_with(|| self.notes.paths());
        }
        lock(&self.kept).retain(|toolbox| toolbox.workspace().is_checked_out());
        self.start.latest_calls.dismiss_homeless();
    }

    /// The toolbox that works in `folder`, unless it was let go of.
    pub fn kept_for(&self, folder: &Path) -> Option<Arc<Toolbox>> {
        lock(&self.kept).iter().find(|toolbox| toolbox.workspace().cwd == folder).cloned()
    }

    /// Waits for running scripts, whose calls the caller has cancelled, and ends the other servers of every worktree.
    pub async fn shut_down(&self) {
        let kept = std::mem::take(&mut *lock(&self.kept));
        join_all(kept.iter().chain([&self.start]).map(|toolbox| toolbox.shut_down())).await;
    }

    fn take_note(&self, id: &str) -> Option<Note> {
        let may_exist = |last: &HashSet<PathBuf>| !last.is_empty() && last.contains(&self.notes.path(id));
        let is_worth_a_look =
            self.start.workspace().is_linked() || lock(&self.last_notes).as_ref().is_none_or(may_exist);
        is_worth_a_look.then(|| self.notes.take(id)).flatten()
    }

    fn named_before(&self, folders: &[&Path]) -> Option<Note> {
        let [folder] = folders else { return None };
        lock(&self.named).iter().find(|named| named == folder).cloned().map(Note::at)
    }

    /// The one other worktree that `folders` point to. That they name our own says nothing about single commands.
    fn worktree_among(&self, folders: &[&Path]) -> Option<Note> {
        let workspace = self.start.workspace();
        let mut around = folders.iter().filter_map(|folder| workspace.worktree_around(folder));
        let worktree = around.next().filter(|first| *first != workspace.top && around.all(|other| other == *first))?;
        let mut named = lock(&self.named);
        named.retain(|earlier| *earlier != worktree);
        named.push_front(worktree.clone());
        named.truncate(MAX_NAMED);
        Some(Note::at(worktree))
    }

    fn toolbox_of(&self, worktree: &Path) -> Result<Arc<Toolbox>, Refusal> {
        let fresh = self.start.in_worktree(worktree)?;
        if Arc::ptr_eq(&fresh, &self.start) {
            return Ok(fresh);
        }
        let mut kept = lock(&self.kept);
        let known = kept.iter().position(|toolbox| toolbox.workspace().cwd == fresh.workspace().cwd);
        let toolbox = known.map_or(fresh, |index| kept.remove(index));
        if kept.len() == MAX_KEPT {
            kept.remove(0);
        }
        kept.push(toolbox.clone());
        drop(kept);
        // This worktree's scripts may have declared more secrets since its last call.
        toolbox.catalog();
        Ok(toolbox)
    }

    /// All worktrees run with one environment, so a script in one could print what only another declares a secret.
    fn mask_secrets_of_all(&self, records: Option<Stamp>) {
        let (stamp, read) = &mut *lock(&self.masked);
        if std::mem::replace(stamp, records) == records {
            return;
        }
        let workspace = self.start.workspace();
        let present: Vec<PathBuf> = workspace.worktrees().filter(|top| *top != workspace.top).collect();
        for other in present.iter().filter(|top| !read.contains(top)).flat_map(|top| same_folder_in(workspace, top)) {
            let scripts = ScriptFolders::new(Arc::new(other), &RESERVED_NAMES).scan();
            self.start.executor.known_secrets().declare(scripts.tools.iter().flat_map(|script| script.secret_names()));
        }
        *read = present;
    }
}

impl Toolbox {
    /// The toolbox for the same folder in the worktree whose top is `worktree`, which may be this one.
    pub fn in_worktree(self: &Arc<Self>, worktree: &Path) -> Result<Arc<Self>, Refusal> {
        if worktree == self.workspace.top && self.workspace.is_checked_out() {
            return Ok(self.clone());
        }
        Ok(Arc::new(Self::beside(self.clone(), Arc::new(same_folder_in(&self.workspace, worktree)?))))
    }
}

/// The workspace that lies in `worktree` as `start` lies in its own.
///
/// A folder that the worktree lacks is passed over only if it has no `.agents`, or else the tool of a folder above it
/// would run under the same name.
fn same_folder_in(start: &Workspace, worktree: &Path) -> Result<Workspace, Refusal> {
    if start.worktree_around(worktree).as_deref() != Some(worktree) {
        return Err(Refusal::WorktreeGone(worktree.to_owned()));
    }
    let project = start.project_root();
    let twin = |folder: &Path| worktree.join(folder.strip_prefix(&start.top).unwrap_or(folder));
    let folders = start.roots().take_while(|folder| folder.starts_with(project));
    let mut found = folders.flat_map(|folder| Workspace::discover(&twin(folder), start.environment.clone()));
    found.find(|workspace| workspace.top == worktree).ok_or_else(|| Refusal::FolderNotInWorktree(twin(project)))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

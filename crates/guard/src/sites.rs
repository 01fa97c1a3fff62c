//! The repository and the tools of each folder that a command line visits.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use toolbang_tools::{Catalog, Policy, Tool, Workspace};

use crate::Pattern;

/// The workspace of a command that runs in `folder`, which need not exist.
pub(crate) fn workspace_at(home: &Workspace, folder: &Path) -> Workspace {
    let cwd = folder.ancestors().find(|folder| folder.is_dir()).unwrap_or(folder);
    let mut below_top = cwd.ancestors().take_while(|folder| *folder != home.top);
    // Outside git, the folders below ours still belong to it.
    if cwd.starts_with(&home.top) && !below_top.any(|folder| folder.join(".git").exists()) {
        return Workspace { cwd: cwd.to_owned(), ..home.clone() };
    }
    Workspace::discover(cwd, home.environment.clone()).unwrap_or_else(|_| home.clone())
}

/// The tools that count in some folder. Nothing is read until it is needed.
pub(crate) struct Site {
    pub(crate) workspace: Arc<Workspace>,
    pub(crate) catalog: Catalog,
    policy: OnceCell<Policy>,
    tools: OnceCell<Vec<Arc<Tool>>>,
    patterns: OnceCell<Vec<(Pattern, Arc<Tool>)>>,
}

impl Site {
    fn new(workspace: Arc<Workspace>) -> Rc<Self> {
        let catalog = Catalog::new(workspace.clone());
        Rc::new(Self { workspace, catalog, policy: OnceCell::new(), tools: OnceCell::new(), patterns: OnceCell::new() })
    }

    pub(crate) fn policy(&self) -> &Policy {
        self.policy.get_or_init(|| Policy::load(&self.workspace))
    }

    pub(crate) fn tools(&self) -> &[Arc<Tool>] {
        self.tools.get_or_init(|| self.catalog.snapshot().tools.clone())
    }

    /// Every valid `@replaces`. `check` reports the others.
    pub(crate) fn patterns(&self) -> &[(Pattern, Arc<Tool>)] {
        self.patterns.get_or_init(|| {
            let written = self.tools().iter().flat_map(|tool| tool.header.replaces.iter().map(move |raw| (raw, tool)));
            written.filter_map(|(raw, tool)| Some((Pattern::parse(&raw.pattern).ok()?, tool.clone()))).collect()
        })
    }
}

pub(crate) struct Sites {
    /// Where the command line starts.
    pub(crate) home: Rc<Site>,
    visited: RefCell<HashMap<PathBuf, Rc<Site>>>,
}

impl Sites {
    pub(crate) fn new(workspace: Arc<Workspace>) -> Self {
        Self { home: Site::new(workspace), visited: RefCell::default() }
    }

    /// The site of `folder`, or of the start where the folder is not known.
    pub(crate) fn at(&self, folder: Option<&Path>) -> Rc<Site> {
        let home = &self.home.workspace;
        let Some(folder) = folder.filter(|folder| *folder != home.cwd) else { return self.home.clone() };
        let mut visited = self.visited.borrow_mut();
        let site = visited.entry(folder.to_owned()).or_insert_with(|| {
            let workspace = workspace_at(home, folder);
            let same_tools = workspace.project_root() == home.project_root();
            if same_tools { self.home.clone() } else { Site::new(Arc::new(workspace)) }
        });
        site.clone()
    }
}

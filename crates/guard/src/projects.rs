//! The repository and the tools of each folder that a command line visits.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use toolbang_toolbox::Toolbox;
use toolbang_tools::{Script, Scripts, Workspace};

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
pub(crate) struct Project {
    pub(crate) toolbox: Toolbox,
    scripts: OnceCell<Arc<Scripts>>,
    patterns: OnceCell<Vec<(Pattern, Arc<Script>)>>,
}

impl Project {
    fn new(workspace: Arc<Workspace>) -> Rc<Self> {
        Rc::new(Self { toolbox: Toolbox::new(workspace), scripts: OnceCell::new(), patterns: OnceCell::new() })
    }

    pub(crate) fn workspace(&self) -> &Workspace {
        self.toolbox.workspace()
    }

    pub(crate) fn scripts(&self) -> &[Arc<Script>] {
        &self.scripts.get_or_init(|| self.toolbox.scripts()).tools
    }

    /// Every valid `@replaces`. `check` reports the others.
    pub(crate) fn patterns(&self) -> &[(Pattern, Arc<Script>)] {
        self.patterns.get_or_init(|| {
            let written =
                self.scripts().iter().flat_map(|tool| tool.header.replaces.iter().map(move |raw| (raw, tool)));
            written.filter_map(|(raw, tool)| Some((Pattern::parse(&raw.pattern).ok()?, tool.clone()))).collect()
        })
    }
}

pub(crate) struct Projects {
    /// Where the command line starts.
    pub(crate) home: Rc<Project>,
    visited: RefCell<HashMap<PathBuf, Rc<Project>>>,
}

impl Projects {
    pub(crate) fn new(workspace: Arc<Workspace>) -> Self {
        Self { home: Project::new(workspace), visited: RefCell::default() }
    }

    /// The project of `folder`, or of the start where the folder is not known.
    pub(crate) fn at(&self, folder: Option<&Path>) -> Rc<Project> {
        let home = self.home.workspace();
        let Some(folder) = folder.filter(|folder| *folder != home.cwd) else { return self.home.clone() };
        let mut visited = self.visited.borrow_mut();
        let project = visited.entry(folder.to_owned()).or_insert_with(|| {
            let workspace = workspace_at(home, folder);
            let same_tools = workspace.project_root() == home.project_root();
            if same_tools { self.home.clone() } else { Project::new(Arc::new(workspace)) }
        });
        project.clone()
    }
}

//! How a committed file starts toolbang, on any teammate's machine and from any folder.

use std::path::{Path, PathBuf};

use toolbang_guard::PROJECT_BINS;
use toolbang_shell::packages::{Manager, PackageJson};
use toolbang_tools::{Workspace, text};

/// Shell text for the way from any folder to the top of the repository.
const TO_TOP: &str = "\"$(git rev-parse --show-cdup 2>/dev/null)\"";

/// Shell text for the way from any worktree to the top of the main one.
const TO_MAIN_TOP: &str = "\"$(git rev-parse --git-common-dir 2>/dev/null)\"/../";

const NO_OPINION: &str = "true";
const NO_OPINION_AS_JSON: &str = "echo '{}'";

/// No real lock file is this large.
const MAX_LOCK_BYTES: u64 = 64 << 20;

/// Where the project's toolbang comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Install {
    /// Each developer has it on PATH.
    OnPath,
    /// The project's own dependencies put it at this path from the top of the repository.
    InProject(PathBuf),
    /// It is in a Poetry environment, which lies outside the project.
    Poetry,
}

impl Install {
    /// Goes by what the project declares, then by what is there, so that every teammate gets the same answer.
    pub fn detect(workspace: &Workspace, executable: Option<&Path>) -> Self {
        let [node_bin, venv_bin] = PROJECT_BINS;
        let in_project = |path: &Path| Some(Self::InProject(path.strip_prefix(&workspace.top).ok()?.to_owned()));
        let roots = workspace.roots().skip_while(|root| *root != workspace.project_root());
        let mut candidates = roots.filter_map(|root| {
            let (node, venv) = (root.join(node_bin).join("toolbang"), root.join(venv_bin).join("toolbang"));
            if PackageJson::read(root).depends_on("toolbang") || node.exists() {
                in_project(&node)
            } else if is_locked(root, Manager::Uv) || venv.exists() {
                in_project(&venv)
            } else {
                is_locked(root, Manager::Poetry).then_some(Self::Poetry)
            }
        });
        let in_environment =
            |path: &&Path| path.ancestors().nth(2).is_some_and(|folder| folder.join("pyvenv.cfg").exists());
        candidates.next().or_else(|| in_project(executable.filter(in_environment)?)).unwrap_or(Self::OnPath)
    }

    /// The program as a shell must be given it.
    ///
    /// It holds no `$NAME` or `${...}`, which clients would expand themselves.
    fn program(&self) -> String {
        match self {
            Self::OnPath => "toolbang".to_owned(),
            Self::Poetry => "poetry run toolbang".to_owned(),
            Self::InProject(path) => {
                let path = path.to_string_lossy();
                format!("{TO_TOP}{}", shlex::try_quote(&path).unwrap_or_default())
            }
        }
    }

    /// The program and arguments that start the server, for a client that starts it in the project.
    pub(crate) fn server(&self) -> Vec<String> {
        match self {
            Self::InProject(_) => vec!["sh".into(), "-c".into(), format!("exec {} serve", self.program())],
            Self::OnPath | Self::Poetry => self.program().split(' ').chain(["serve"]).map(str::to_owned).collect(),
        }
    }

    /// The same for a client that may start it anywhere, but puts the project's path for `placeholder`.
    pub(crate) fn server_in(&self, placeholder: &str) -> Vec<String> {
        match self {
            Self::OnPath => ["toolbang", "serve", "--root", placeholder].map(str::to_owned).to_vec(),
            _ => vec![
                "sh".into(),
                "-c".into(),
                format!("cd \"$0\" && exec {} serve", self.program()),
                placeholder.into(),
            ],
        }
    }

    /// The hook's command line. Where toolbang is missing it succeeds and says nothing, so that commands still run.
    pub(crate) fn hook(&self) -> String {
        self.hook_or(NO_OPINION)
    }

    /// The same for a client that wants JSON even for no opinion.
    pub(crate) fn json_hook(&self) -> String {
        self.hook_or(NO_OPINION_AS_JSON)
    }

    fn hook_or(&self, fallback: &str) -> String {
        let program = self.program();
        match self {
            Self::OnPath => first_that_works(&[&program], fallback),
            // Poetry takes most of a second to start, which an activated environment can spare.
            Self::Poetry => first_that_works(&["toolbang", &program], fallback),
            // A fresh worktree has no dependencies installed yet.
            Self::InProject(_) => first_that_works(&[&program, &program.replacen(TO_TOP, TO_MAIN_TOP, 1)], fallback),
        }
    }

    /// How a person or a model types it at the top of the repository.
    pub(crate) fn typed(&self) -> String {
        match self {
            Self::InProject(path) => path.display().to_string(),
            _ => self.program(),
        }
    }
}

fn first_that_works(programs: &[&str], fallback: &str) -> String {
    let attempts = programs.iter().map(|program| format!("{program} guard 2>/dev/null"));
    attempts.chain([fallback.to_owned()]).collect::<Vec<_>>().join(" || ")
}

/// Whether `init` writes or once wrote this very command line, for any way of installing. Every other hook is the user's.
pub(crate) fn is_stock_hook(command: &str) -> bool {
    let path = command.strip_prefix(TO_TOP).and_then(|rest| shlex::Shlex::new(rest).next()).map(PathBuf::from);
    let in_project = path.filter(|path| path.ends_with("toolbang")).map(Install::InProject);
    let mut installs = [Install::OnPath, Install::Poetry].into_iter().chain(in_project);
    installs.any(|install| {
        [NO_OPINION, NO_OPINION_AS_JSON].into_iter().any(|fallback| {
            command == install.hook_or(fallback) || command == first_that_works(&[&install.program()], fallback)
        })
    })
}

/// Whether the lock file of a Python package manager lists toolbang.
fn is_locked(root: &Path, manager: Manager) -> bool {
    let mut locks = manager.lock_files().iter().flat_map(|file| text::read_within(&root.join(file), MAX_LOCK_BYTES));
    locks.any(|lock| lock.lines().any(|line| line == "name = \"toolbang\""))
}

//! The tools that the agent brings itself: `shell`, `view`, `edit`, `write` and `skill`.
//!
//! Each is declared by a header, so that its schema, coercion and errors are those of a script. Preparing a call changes
//! nothing: it gives the [`Action`] and what permission that needs.

mod change;
mod files;
mod place;
mod shell;
mod view;

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Map, Value};
use toolbang_mcp::{Definition, Toolbox};
use toolbang_skills::Skills;
use toolbang_tools::process::Variable;
use toolbang_tools::{Arguments, Class, Header, Observer, Reply, header};

use self::change::Change;
pub(crate) use self::place::{Place, Zone};
use crate::permission::{Grant, Need, PassingGrant, Permissions};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Builtin {
    Shell,
    View,
    Edit,
    Write,
    Skill,
}

/// A call of a built-in tool that is ready to run.
pub(crate) struct Prepared {
    pub action: Action,
    pub needs: Vec<Need>,
    pub diff: Option<String>,
}

pub(crate) enum Action {
    Shell {
        command: String,
        timeout: Duration,
        variables: Vec<Variable>,
    },
    View {
        path: PathBuf,
        offset: u64,
        limit: Option<u64>,
    },
    Change {
        change: Change,
        name: String,
        report: String,
    },
    /// The result is known already.
    Tell(Reply),
}

/// The checked arguments of a call.
struct Given(Map<String, Value>);

impl Given {
    fn text(&self, name: &str) -> &str {
        self.0.get(name).and_then(Value::as_str).unwrap_or_default()
    }

    fn count(&self, name: &str) -> Option<u64> {
        self.0.get(name)?.as_u64().filter(|&count| count > 0)
    }
}

impl Builtin {
    pub(crate) const ALL: [Self; 5] = [Self::Shell, Self::View, Self::Edit, Self::Write, Self::Skill];

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|builtin| builtin.name() == name)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Shell => "shell",
            Self::View => "view",
            Self::Edit => "edit",
            Self::Write => "write",
            Self::Skill => "skill",
        }
    }

    fn header(self) -> Header {
        let text = match self {
            Self::Shell => {
                "# @description Run a bash command. Only for what no other tool does.
                 # @param *command string
                 # @param timeout integer Seconds, for a very slow command"
            }
            Self::View => {
                "# @description Read a file or list a folder.
                 # @param *path string
                 # @param offset integer First line
                 # @param limit integer Number of lines"
            }
            Self::Edit => {
                "# @description Replace exact text in a file.
                 # @param *path string
                 # @param *old string
                 # @param *new string
                 # @param all boolean Replace every match"
            }
            Self::Write => {
                "# @description Create or overwrite a file.
                 # @param *path string
                 # @param *content string"
            }
            Self::Skill => {
                "# @description Read a skill's instructions, or one of its files.
                 # @param *name string
                 # @param file string"
            }
        };
        header::parse(text).header
    }

    pub(crate) fn definition(self) -> Definition {
        let header = self.header();
        let schema = header.input_schema();
        Definition::new(self.name(), header.description, schema)
    }

    /// Whether a call may change what its neighbours read, and so runs alone.
    pub(crate) fn runs_alone(self) -> bool {
        matches!(self, Self::Shell | Self::Edit | Self::Write)
    }

    /// The error is for the model.
    pub(crate) async fn prepare(
        self,
        arguments: Map<String, Value>,
        toolbox: &Toolbox,
        permissions: &Permissions,
    ) -> Result<Prepared, String> {
        let arguments = Arguments::check(self.name(), &self.header(), arguments).map_err(|error| error.to_string())?;
        let given = Given(arguments.into_values());
        match self {
            Self::Shell => shell::prepare(&given, toolbox, permissions).await,
            Self::View => files::prepare_view(&given, toolbox),
            Self::Edit | Self::Write => files::prepare_change(self, &given, toolbox),
            Self::Skill => {
                let text =
                    read_skill(&given, &toolbox.skills(&toolbox.inventory())).map_err(|error| error.to_string())?;
                let reply = Reply::success(toolbox.runner().shape(self.name(), &text));
                Ok(Prepared { action: Action::Tell(reply), needs: Vec::new(), diff: None })
            }
        }
    }

    /// What a call needs that by its own nature is of this `class`. Settings may tighten that, as for any tool.
    fn need(self, class: Class, grant: PassingGrant, toolbox: &Toolbox) -> Option<Need> {
        let policy = toolbox.policy();
        let class = policy.tighten(self.name(), class);
        Need::of(self.name(), (class, policy.decide_for(self.name(), class, || false, || false)), Grant::Passing(grant))
    }
}

fn read_skill(given: &Given, skills: &Skills) -> Result<String, toolbang_skills::Error> {
    let skill = skills.get(given.text("name"))?;
    match given.text("file") {
        "" => skill.instructions(),
        file => skill.read_file(file),
    }
}

impl Action {
    pub(crate) async fn run(self, toolbox: &Toolbox, observer: Observer<'_>) -> Reply {
        match self {
            Self::Shell { command, timeout, variables } => {
                toolbox.runner().shell(&command, variables, timeout, observer).await
            }
            Self::View { path, offset, limit } => match view::page(&path, offset, limit, &toolbox.runner().secrets()) {
                Ok(page) => Reply::success(page),
                Err(error) => {
                    Reply::failure(format!("Cannot read {}: {error}.", toolbox.workspace().relative(&path).display()))
                }
            },
            Self::Change { change, name, report } => match change.apply() {
                Ok(()) => Reply::success(report),
                Err(error) => files::unchanged(&name, &error),
            },
            Self::Tell(reply) => reply,
        }
    }
}

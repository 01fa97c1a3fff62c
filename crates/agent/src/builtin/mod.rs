//! The tools that the agent brings itself: `shell`, `view`, `edit`, `write` and `skill`.
//!
//! Each is declared by a header, so that its schema, coercion and errors are those of a script. Preparing a call changes
//! nothing: it gives the work to do, and what the person has to approve first.

mod change;
mod files;
mod place;
mod shell;
mod view;

use serde_json::{Map, Value};
use toolbang_toolbox::{Allowances, Definition, Toolbox};
use toolbang_tools::skills::{SkillError, Skills};
use toolbang_tools::{Arguments, Header, Reply, header};

pub(crate) use self::files::{FileAction, FileError};
pub(crate) use self::place::{Place, Zone};
use crate::work::{PrepareError, Prepared, Work};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Builtin {
    Shell,
    View,
    Edit,
    Write,
    Skill,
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

    pub(crate) fn only_reads(self) -> bool {
        matches!(self, Self::View | Self::Skill)
    }

    pub(crate) async fn prepare(
        self,
        arguments: Map<String, Value>,
        toolbox: &Toolbox,
        allowances: &Allowances,
    ) -> Result<Prepared, PrepareError> {
        let given = Given(Arguments::check(self.name(), &self.header(), arguments)?.into_values());
        Ok(match self {
            Self::Shell => shell::prepare(&given, toolbox, allowances).await?,
            Self::View => files::prepare_view(&given, toolbox, allowances)?,
            Self::Edit | Self::Write => files::prepare_change(self, &given, toolbox, allowances)?,
            Self::Skill => {
                let text = read_skill(&given, &toolbox.skills(&toolbox.catalog()))?;
                Prepared::unasked(Work::Tell(Reply::success(toolbox.shape_and_keep(self.name(), text))))
            }
        })
    }
}

fn read_skill(given: &Given, skills: &Skills) -> Result<String, SkillError> {
    let skill = skills.get(given.text("name"))?;
    match given.text("file") {
        "" => skill.instructions(),
        file => skill.read_file(file),
    }
}

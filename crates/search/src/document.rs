//! The parts of a tool that are searched.

/// The searchable text of one tool.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Document {
    /// The name that the tool is called by.
    pub name: String,
    /// What the tool does.
    pub description: String,
    /// What the tool takes.
    pub parameters: Vec<Parameter>,
}

/// The searchable text of one parameter.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Parameter {
    /// The name of the parameter.
    pub name: String,
    /// What the parameter means.
    pub description: String,
    /// The values that it is limited to, if any.
    pub choices: Vec<String>,
}

impl Parameter {
    pub(crate) fn texts(&self) -> impl Iterator<Item = &str> {
        [&self.name, &self.description].into_iter().chain(&self.choices).map(String::as_str)
    }
}

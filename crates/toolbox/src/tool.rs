//! One tool of the catalog, wherever it runs.

use std::borrow::Cow;
use std::sync::Arc;

use rmcp::model::ToolAnnotations;
use toolbang_search::{Document, Parameter};
use toolbang_tools::header::{Scalar, ValueType};
use toolbang_tools::{Header, Script};

use crate::{Class, Definition, ServerTool};

/// A script, or a tool of another server.
#[derive(Clone, Debug)]
pub enum Tool {
    /// A script of the repository or of a tap.
    Script(Arc<Script>),
    /// A tool of another server.
    Server(Arc<ServerTool>),
}

impl Tool {
    /// What it is called by.
    pub fn name(&self) -> &str {
        match self {
            Self::Script(tool) => &tool.name,
            Self::Server(tool) => &tool.name,
        }
    }

    /// Its description and parameters.
    pub fn header(&self) -> Cow<'_, Header> {
        match self {
            Self::Script(tool) => Cow::Borrowed(&tool.header),
            Self::Server(tool) => Cow::Owned(tool.header()),
        }
    }

    /// Its source: `local`, `tap:NAME`, or a server's name.
    pub fn source(&self) -> String {
        match self {
            Self::Script(tool) => tool.folder.origin.to_string(),
            Self::Server(tool) => tool.server.name.clone(),
        }
    }

    /// Its script, unless it is another server's.
    pub fn script(&self) -> Option<&Arc<Script>> {
        match self {
            Self::Script(script) => Some(script),
            Self::Server(_) => None,
        }
    }

    /// What it says that it is. Only the policy can say what it counts as.
    pub(crate) fn claim(&self) -> Class {
        match self {
            Self::Script(script) if script.header.destructive => Class::Destructive,
            Self::Script(script) if script.header.readonly => Class::Readonly,
            Self::Script(_) => Class::Unmarked,
            Self::Server(tool) => tool.claimed_class(),
        }
    }

    /// What a model is told of it.
    pub fn definition(&self, class: Class) -> Definition {
        match self {
            Self::Script(tool) => define(&tool.name, &tool.header, class),
            Self::Server(tool) => {
                let mut definition = tool.definition.clone();
                definition.name = tool.name.clone().into();
                if class != tool.claimed_class() || definition.annotations.as_ref().is_some_and(is_contradictory) {
                    definition.annotations = annotations(class);
                }
                definition
            }
        }
    }

    /// What search knows of it.
    pub fn document(&self) -> Document {
        let header = self.header();
        let parameters = header.params.iter().map(|param| Parameter {
            name: param.name.clone(),
            description: param.description.clone(),
            choices: match &param.value_type {
                ValueType::One(Scalar::Choice(choices)) | ValueType::Array(Some(Scalar::Choice(choices))) => {
                    choices.clone()
                }
                _ => Vec::new(),
            },
        });
        Document {
            name: self.name().to_owned(),
            description: header.description.clone(),
            parameters: parameters.collect(),
        }
    }

    pub(crate) fn is_pinned(&self) -> bool {
        matches!(self, Self::Script(tool) if tool.header.pinned)
    }
}

pub(crate) fn define(name: &str, header: &Header, class: Class) -> Definition {
    let mut definition = Definition::new(name.to_owned(), header.description.clone(), header.input_schema());
    definition.annotations = annotations(class);
    definition
}

/// An unmarked tool gets none: some clients take `destructiveHint: false` as leave to run it unasked.
fn annotations(class: Class) -> Option<ToolAnnotations> {
    match class {
        Class::Readonly => Some(ToolAnnotations::new().read_only(true)),
        Class::Unmarked => None,
        Class::Destructive => Some(ToolAnnotations::new().destructive(true)),
    }
}

fn is_contradictory(hints: &ToolAnnotations) -> bool {
    hints.read_only_hint == Some(true) && hints.destructive_hint == Some(true)
}

//! A tool of another server, under a name that every provider accepts.

use std::collections::HashSet;
use std::sync::Arc;

use rmcp::model::JsonObject;
use serde_json::Value;
use toolbang_tools::header::{Param, Scalar, ValueType};
use toolbang_tools::{Header, digest, is_name_character};

use crate::{Class, Declaration, Definition};

const LONGEST_NAME: usize = 64;
const SUFFIX_LENGTH: usize = 6;

/// A tool that another server lists.
#[derive(Debug, PartialEq)]
pub struct ServerTool {
    /// `SERVER__tool`.
    pub name: String,
    /// Its server, as it was declared when it listed this.
    pub server: Arc<Declaration>,
    /// The tool as its server gave it.
    pub definition: Definition,
}

impl ServerTool {
    /// Names a server's tools. Those that need no change keep their names; the others never take one of those.
    pub(super) fn name_all(server: &Arc<Declaration>, mut definitions: Vec<Definition>) -> Vec<Arc<Self>> {
        definitions
            .sort_by_key(|definition| (!definition.name.chars().all(is_name_character), definition.name.clone()));
        definitions.dedup_by(|a, b| a.name == b.name);
        let mut taken = HashSet::new();
        let named = definitions.into_iter().map(|definition| {
            let mut name = format!("{}__{}", server.name, definition.name.replace(|c| !is_name_character(c), "_"));
            if name.len() > LONGEST_NAME || !taken.insert(name.clone()) {
                name.truncate(LONGEST_NAME - SUFFIX_LENGTH - 1);
                name = format!("{name}_{}", &digest(definition.name.as_bytes())[..SUFFIX_LENGTH]);
            }
            Arc::new(Self { name, server: server.clone(), definition })
        });
        named.collect()
    }

    /// What its annotations say. Only a trusted server gets as far as listing any.
    pub(crate) fn claimed_class(&self) -> Class {
        match &self.definition.annotations {
            Some(hints) if hints.read_only_hint == Some(true) && hints.destructive_hint != Some(true) => {
                Class::Readonly
            }
            Some(hints) if hints.destructive_hint == Some(true) => Class::Destructive,
            _ => Class::Unmarked,
        }
    }

    /// Its schema as far as a header could say it, for signatures, flags and search. The server checks the arguments.
    pub fn header(&self) -> Header {
        let schema = &self.definition.input_schema;
        let required = schema.get("required").and_then(Value::as_array);
        let params =
            schema.get("properties").and_then(Value::as_object).into_iter().flatten().map(|(name, schema)| Param {
                name: name.clone(),
                span: 0..0,
                required: required.is_some_and(|names| names.iter().any(|required| required == name)),
                value_type: ValueType::from_schema(plain(schema, &self.definition.input_schema))
                    .unwrap_or(ValueType::One(Scalar::String)),
                default: schema.get("default").cloned(),
                description: schema["description"].as_str().unwrap_or_default().to_owned(),
            });
        let description = self.definition.description.as_deref().unwrap_or_default().to_owned();
        Header { description, params: params.collect(), ..Header::default() }
    }
}

/// Looks through references and "or null", which is how generated schemas write most parameters.
fn plain<'a>(mut schema: &'a Value, root: &'a JsonObject) -> &'a Value {
    const DEEPEST: usize = 8;
    for _ in 0..DEEPEST {
        let referred = schema["$ref"].as_str().and_then(|target| {
            let (section, name) = target.strip_prefix("#/")?.split_once('/')?;
            root.get(section)?.get(name)
        });
        let options = ["anyOf", "oneOf", "allOf"].iter().filter_map(|key| schema[key].as_array()).flatten();
        let options: Vec<&Value> = options.filter(|option| option["type"] != "null").collect();
        match (referred, options.as_slice()) {
            (Some(inner), _) | (None, &[inner]) => schema = inner,
            _ => break,
        }
    }
    schema
}

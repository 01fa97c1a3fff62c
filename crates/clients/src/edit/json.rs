//! Editing JSON with comments, by the path of keys to a value.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

use super::{EditError, line_break};

/// What editors allow in their settings, and no more: a missing comma is a fault to report.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// A JSON file whose top is an object. A change to a value that is already right touches nothing.
pub(crate) struct Json {
    root: CstRootNode,
    top: CstObject,
    comments: Vec<String>,
}

impl Json {
    pub(crate) fn parse(text: &str) -> Result<Self, EditError> {
        let text = if text.trim().is_empty() { "{}\n" } else { text };
        let root = CstRootNode::parse(text, &SYNTAX).map_err(|error| EditError::Syntax(error.to_string()))?;
        let top = root.object_value_or_create().ok_or_else(|| shape(&["the top level"], "an object"))?;
        Ok(Self { comments: comments(&root.children()), root, top })
    }

    /// The text, which is empty once neither a key nor a comment is left.
    ///
    /// A comment on the line of a value that has gone moves to the end of the file.
    pub(crate) fn into_text(self) -> String {
        let mut text = self.root.to_string();
        let eol = line_break(&text);
        let mut kept = comments(&self.root.children()).into_iter().peekable();
        for lost in self.comments.iter().filter(|comment| kept.next_if_eq(*comment).is_none()) {
            text = [text.trim_end(), eol, lost, eol].concat();
        }
        if text.split_whitespace().collect::<String>() == "{}" { String::new() } else { text }
    }

    /// The whole file as data.
    pub(crate) fn data(&self) -> Value {
        self.root.to_serde_value().unwrap_or_default()
    }

    /// The value at `path`, or null.
    pub(crate) fn get(&self, path: &[&str]) -> Value {
        self.property(path).and_then(|property| property.value()?.to_serde_value()).unwrap_or_default()
    }

    pub(crate) fn set(&self, path: &[&str], value: impl Into<Value>) -> Result<(), EditError> {
        self.set_at(path, value, |object| object.properties().len())
    }

    /// Like [`set`](Self::set), but a new key goes straight after the key `after`, or else first.
    pub(crate) fn set_after(&self, path: &[&str], value: impl Into<Value>, after: &str) -> Result<(), EditError> {
        self.set_at(path, value, |object| object.get(after).map_or(0, |property| property.property_index() + 1))
    }

    fn set_at(
        &self,
        path: &[&str],
        value: impl Into<Value>,
        index: impl Fn(&CstObject) -> usize,
    ) -> Result<(), EditError> {
        let value = value.into();
        let Some((key, parents)) = path.split_last() else { return Ok(()) };
        let object = self.object(parents)?;
        match only(&object, key)? {
            Some(_) if self.get(path) == value => {}
            Some(property) => property.set_value(input(&value)),
            None => drop(object.insert(index(&object), key, input(&value))),
        }
        Ok(())
    }

    /// Adds `value` to the array at `path`, unless it is there.
    pub(crate) fn include(&self, path: &[&str], value: impl Into<Value>) -> Result<(), EditError> {
        let (array, value) = (self.array(path)?, value.into());
        if !array.elements().iter().any(|element| element.to_serde_value().as_ref() == Some(&value)) {
            array.append(input(&value));
        }
        Ok(())
    }

    /// Removes the elements of the array at `path` that are `ours`, and whatever that leaves empty.
    ///
    /// With `within`, an element that lists others under that key loses only those that are ours,
    /// and goes when none is left.
    pub(crate) fn exclude(&self, path: &[&str], within: Option<&str>, ours: impl Fn(&Value) -> bool) {
        let Some(array) = self.property(path).and_then(|property| property.array_value()) else { return };
        let is_ours = |node: &CstNode| node.to_serde_value().is_some_and(|value| ours(&value));
        let mut removed = false;
        for element in array.elements() {
            let members = within.and_then(|key| element.as_object()?.array_value(key)).map(|inner| inner.elements());
            let members = members.unwrap_or_default();
            if is_ours(&element) || !members.is_empty() && members.iter().all(is_ours) {
                element.remove();
                removed = true;
            } else {
                members.into_iter().filter(is_ours).for_each(CstNode::remove);
            }
        }
        if removed && is_bare(&array.children()) {
            self.remove(path);
        }
    }

    /// Removes the key at `path`, and whatever that leaves empty.
    pub(crate) fn remove(&self, path: &[&str]) {
        let Some(property) = self.property(path) else { return };
        property.remove();
        let parents = &path[..path.len() - 1];
        if self
            .property(parents)
            .and_then(|parent| parent.object_value())
            .is_some_and(|parent| is_bare(&parent.children()))
        {
            self.remove(parents);
        }
    }

    fn property(&self, path: &[&str]) -> Option<CstObjectProp> {
        let (key, parents) = path.split_last()?;
        parents.iter().try_fold(self.top.clone(), |object, parent| object.object_value(parent))?.get(key)
    }

    fn object(&self, path: &[&str]) -> Result<CstObject, EditError> {
        path.iter().enumerate().try_fold(self.top.clone(), |object, (depth, key)| {
            only(&object, key)?;
            object.object_value_or_create(key).ok_or_else(|| shape(&path[..=depth], "an object"))
        })
    }

    fn array(&self, path: &[&str]) -> Result<CstArray, EditError> {
        let (key, parents) = path.split_last().ok_or_else(|| shape(path, "an array"))?;
        let object = self.object(parents)?;
        only(&object, key)?;
        object.array_value_or_create(key).ok_or_else(|| shape(path, "an array"))
    }
}

fn only(object: &CstObject, key: &str) -> Result<Option<CstObjectProp>, EditError> {
    let mut named = object.properties().into_iter().filter(|property| property.decoded_name().as_deref() == Some(key));
    match (named.next(), named.next()) {
        (first, None) => Ok(first),
        _ => Err(EditError::Duplicate(key.to_owned())),
    }
}

fn comments(nodes: &[CstNode]) -> Vec<String> {
    let of = |node: &CstNode| {
        node.as_comment().map_or_else(|| comments(&node.children()), |comment| vec![comment.raw_value()])
    };
    nodes.iter().flat_map(of).collect()
}

/// Whether a container holds nothing, not even a comment.
fn is_bare(children: &[CstNode]) -> bool {
    children.iter().all(|child| child.is_token() || child.is_whitespace() || child.is_newline())
}

fn shape(path: &[&str], expected: &'static str) -> EditError {
    EditError::Shape { key: path.join("."), expected }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(truth) => CstInputValue::Bool(*truth),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => {
            CstInputValue::Object(members.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}

//! Editing one table of a TOML file, whether it is written with a header or inline.

use serde::Deserialize;
use serde::de::IntoDeserializer;
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, TableLike, Value};

use super::{EditError, line_break};

pub(crate) struct Toml {
    document: DocumentMut,
    eol: &'static str,
    /// Comments at the end of the file, which must stay before a table that is added.
    trailing: String,
}

impl Toml {
    pub(crate) fn parse(text: &str) -> Result<Self, EditError> {
        let document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            EditError::Syntax(format!("{} on line {}", error.message(), before.matches('\n').count() + 1))
        })?;
        let trailing = document.trailing().as_str().unwrap_or_default().to_owned();
        Ok(Self { document, eol: line_break(text), trailing })
    }

    pub(crate) fn into_text(self) -> String {
        let text = self.document.to_string();
        if self.eol == "\n" { text } else { text.replace("\r\n", "\n").replace('\n', self.eol) }
    }

    /// The whole file as data.
    pub(crate) fn data(&self) -> serde_json::Value {
        serde_json::Value::deserialize(self.document.clone().into_deserializer()).unwrap_or_default()
    }

    /// The table `outer.inner`, made if need be.
    pub(crate) fn table(&mut self, outer: &str, inner: &str) -> Result<&mut dyn TableLike, EditError> {
        let not_a_table = |key: String| EditError::Shape { key, expected: "a table" };
        let is_empty = self.document.is_empty() && self.trailing.is_empty();
        let existing = self.document.get(outer);
        if existing.and_then(|outer| outer.get(inner)).is_none() {
            let item = if existing.is_some_and(Item::is_inline_table) {
                Item::Value(InlineTable::new().into())
            } else {
                let mut table = Table::new();
                table.set_position(Some(isize::MAX));
                table.decor_mut().set_prefix(if is_empty { String::new() } else { format!("{}\n", self.trailing) });
                self.document.set_trailing("");
                Item::Table(table)
            };
            let mut implicit = Table::new();
            implicit.set_implicit(true);
            let parent = self.document.entry(outer).or_insert(Item::Table(implicit));
            parent.as_table_like_mut().ok_or_else(|| not_a_table(outer.to_owned()))?.insert(inner, item);
        }
        let table = self.document.get_mut(outer).and_then(|outer| outer.get_mut(inner)?.as_table_like_mut());
        table.ok_or_else(|| not_a_table(format!("{outer}.{inner}")))
    }

    /// Removes the table `outer.inner`. Comments above it are not ours, and stay.
    pub(crate) fn remove(&mut self, outer: &str, inner: &str) {
        let parent = self.document.get_mut(outer).and_then(Item::as_table_like_mut);
        let Some(Item::Table(table)) = parent.and_then(|parent| parent.remove(inner)) else { return };
        let above = table.decor().prefix().and_then(|prefix| prefix.as_str()).unwrap_or_default();
        let above =
            above.strip_suffix(self.eol).filter(|rest| rest.is_empty() || rest.ends_with('\n')).unwrap_or(above);
        self.document.set_trailing(format!("{above}{}", self.trailing));
    }
}

/// Sets a value, keeping any comment beside the old one.
pub(crate) fn set(table: &mut dyn TableLike, key: &str, value: impl Into<Value>) {
    let mut value = value.into();
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => drop(table.insert(key, Item::Value(value))),
    }
}

/// Adds the `names` that the array under `key` lacks.
pub(crate) fn include<'n>(
    table: &mut dyn TableLike,
    key: &str,
    names: impl Iterator<Item = &'n str>,
) -> Result<(), EditError> {
    let array = table.entry(key).or_insert(Item::Value(Array::new().into())).as_array_mut();
    let array = array.ok_or_else(|| EditError::Shape { key: key.to_owned(), expected: "an array" })?;
    for name in names {
        if !array.iter().any(|listed| listed.as_str() == Some(name)) {
            array.push(name);
        }
    }
    Ok(())
}

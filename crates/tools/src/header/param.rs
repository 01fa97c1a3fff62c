//! One `@param` line.

use serde_json::{Map, Value};

use super::{Fragment, Scalar, ValueType};
use crate::{Problem, nearest};

/// How the name of every variable that carries an argument begins.
pub const PARAM_PREFIX: &str = "OCTOMIND_PARAM_";

/// A parameter of a tool.
#[derive(Clone, Debug, PartialEq)]
pub struct Param {
    /// Its name.
    pub name: String,
    /// Whether a call must give it.
    pub required: bool,
    /// What it takes.
    pub value_type: ValueType,
    /// What it is when left out.
    pub default: Option<Value>,
    /// What it means.
    pub description: String,
    /// Where its name is in the file.
    pub span: std::ops::Range<usize>,
}

impl Param {
    /// The environment variable that carries it.
    pub fn variable(&self) -> String {
        format!("{PARAM_PREFIX}{}", self.name.to_ascii_uppercase().replace(['-', '.'], "_"))
    }

    /// Its JSON Schema, in the few keywords that every provider accepts.
    pub fn schema(&self) -> Map<String, Value> {
        let mut schema = self.value_type.schema();
        if !self.description.is_empty() {
            schema.insert("description".into(), self.description.as_str().into());
        }
        if let Some(default) = &self.default {
            schema.insert("default".into(), default.clone());
        }
        schema
    }

    /// Reads the `[*]NAME TEXT` of `@rest`.
    pub(super) fn parse_rest(line: Fragment<'_>) -> Result<Self, Problem> {
        let (param, _, text) = Self::parse_name(line)?;
        // People write the type out of habit, as they do after `@param`.
        let description = text.text.strip_prefix("string[]").unwrap_or(text.text).trim().to_owned();
        Ok(Self { value_type: ValueType::Array(Some(Scalar::String)), description, ..param })
    }

    /// A string parameter from `[*]NAME TEXT`, with its name and its text.
    fn parse_name(line: Fragment<'_>) -> Result<(Self, Fragment<'_>, Fragment<'_>), Problem> {
        let (word, rest) = line.split_word();
        let (required, name) = word.strip_star();
        let allowed = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
        if !(1..=64).contains(&name.text.len()) || !name.text.chars().all(allowed) {
            let fix = "use 1 to 64 letters, digits, `_`, `.` and `-`, with a `*` in front if it is required";
            return Err(Problem::error(format!("`{}` is not a parameter name", word.text), fix).at(word.span()));
        }
        let param = Self {
            name: name.text.to_owned(),
            required,
            value_type: ValueType::One(Scalar::String),
            default: None,
            description: rest.text.to_owned(),
            span: name.span(),
        };
        Ok((param, name, rest))
    }

    /// Reads `[*]NAME TYPE TEXT`. An error keeps the file from being a tool.
    pub(super) fn parse(line: Fragment<'_>, remarks: &mut Vec<Problem>) -> Result<Self, Problem> {
        let (mut param, name, rest) = Self::parse_name(line)?;
        let type_word = type_word(rest);
        let Some(value_type) = ValueType::parse(type_word.text) else {
            remarks.push(untyped(name, type_word));
            return Ok(param);
        };
        param.value_type = value_type;
        let mut text = rest.split_at(type_word.text.len()).1;
        if let Some(after_sign) = text.text.strip_prefix('=') {
            let (written, after) = split_default(text.keep(after_sign))?;
            param.default = Some(param.read_default(written)?);
            text = after;
            if param.required {
                param.default = None;
                let message = format!("`{}` is required, so its default is never used", param.name);
                remarks.push(Problem::warning(message, "remove the `*` or the default").at(written.span()));
            }
        }
        if text.trim().text.starts_with('=') {
            let problem =
                Problem::warning("with a space before the `=`, this is text and not a default", "remove the spaces");
            remarks.push(problem.at(text.trim().span()));
        }
        text.trim().text.clone_into(&mut param.description);
        Ok(param)
    }

    fn read_default(&self, written: Fragment<'_>) -> Result<Value, Problem> {
        let text = written.text;
        let unquoted = if text.starts_with(|first| closing_quote(first).is_some()) {
            serde_json::from_str(text).unwrap_or_else(|_| {
                let mut inside = text.chars();
                inside.next();
                inside.next_back();
                inside.collect()
            })
        } else {
            text.to_owned()
        };
        self.value_type.coerce(Value::String(unquoted)).map_err(|reason| {
            let message = format!("the default of `{}` {reason}", self.name);
            Problem::error(message, "change the default or the type").at(written.span())
        })
    }
}

/// As in a signature: `steps?: integer = 1`.
impl std::fmt::Display for Param {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}{}: {}", self.name, if self.required { "" } else { "?" }, self.value_type)?;
        self.default.iter().try_for_each(|default| write!(formatter, " = {default}"))
    }
}

/// Whether a line reads as `NAME TYPE` in our sense.
pub(super) fn is_typed(line: Fragment<'_>) -> bool {
    let (name, rest) = line.split_word();
    !name.text.starts_with('$') && ValueType::parse(type_word(rest).text).is_some()
}

fn type_word(text: Fragment<'_>) -> Fragment<'_> {
    text.split_at(text.text.find(|c: char| c.is_whitespace() || c == '=').unwrap_or(text.text.len())).0
}

fn untyped(name: Fragment<'_>, word: Fragment<'_>) -> Problem {
    if word.text.is_empty() {
        let message = format!("`{}` has no type, so it is a string", name.text);
        return Problem::warning(message, "add a type and say what it means").at(name.span());
    }
    let fix = match nearest(word.text, ["string", "integer", "number", "boolean", "array", "object"]) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("write `string` after `{}`, or the type that it has", name.text),
    };
    Problem::warning(format!("`{}` is not a type, so `{}` is a string", word.text, name.text), fix).at(word.span())
}

/// The default as written, quotes included, and what follows it.
fn split_default(text: Fragment<'_>) -> Result<(Fragment<'_>, Fragment<'_>), Problem> {
    if text.text.starts_with(['"', '[', '{']) {
        let mut values = serde_json::Deserializer::from_str(text.text).into_iter::<Value>();
        if let Some(Ok(_)) = values.next() {
            return Ok(text.split_at(values.byte_offset()));
        }
    }
    let mut characters = text.text.char_indices();
    let Some(closing) = characters.next().and_then(|(_, first)| closing_quote(first)) else {
        return Ok(text.split_word());
    };
    let unclosed = || Problem::error("the default's quote is never closed", "end it with the same kind of quote");
    let (at, quote) = characters.find(|(_, c)| closing.contains(*c)).ok_or_else(|| unclosed().at(text.span()))?;
    Ok(text.split_at(at + quote.len_utf8()))
}

/// The characters that can close a quote which `opening` begins. Editors and chat programs turn quotes into curly ones.
fn closing_quote(opening: char) -> Option<&'static str> {
    Some(match opening {
        '"' => "\"",
        '\'' => "'",
        '“' | '”' | '„' => "”“\"",
        '‘' | '’' | '‚' => "’‘'",
        '«' | '»' => "»«",
        _ => return None,
    })
}

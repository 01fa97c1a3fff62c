//! The types that a parameter can have, and which values each accepts.

use std::fmt;

use serde_json::{Map, Number, Value, json};

/// The type of a single value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "these are JSON's types")]
pub enum Scalar {
    String,
    Integer,
    Number,
    Boolean,
    Object,
    /// One of these strings.
    Choice(Vec<String>),
}

/// The type of a parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ValueType {
    /// A single value.
    One(Scalar),
    /// An array of one type, or of anything.
    Array(Option<Scalar>),
}

impl ValueType {
    pub(super) fn parse(word: &str) -> Option<Self> {
        if word.eq_ignore_ascii_case("array") || word.eq_ignore_ascii_case("list") {
            return Some(Self::Array(None));
        }
        match word.strip_suffix("[]") {
            Some(item) => {
                let bare = item.strip_prefix('(').and_then(|item| item.strip_suffix(')')).unwrap_or(item);
                Some(Self::Array(Some(Scalar::parse(bare)?)))
            }
            None => Scalar::parse(word).map(Self::One),
        }
    }

    pub(super) fn schema(&self) -> Map<String, Value> {
        match self {
            Self::One(scalar) => scalar.schema(),
            Self::Array(item) => {
                let items = item.as_ref().map_or_default(Scalar::schema);
                Map::from_iter([("type".into(), "array".into()), ("items".into(), items.into())])
            }
        }
    }

    /// The type that a JSON Schema describes, where it is one of ours.
    pub fn from_schema(schema: &Value) -> Option<Self> {
        // A type may be a list such as `["integer", "null"]`.
        fn type_of(schema: &Value) -> Option<&str> {
            let mut listed = schema["type"].as_array().into_iter().flatten().filter(|name| *name != "null");
            listed.next().filter(|_| listed.next().is_none()).unwrap_or(&schema["type"]).as_str()
        }
        let scalar = |schema: &Value| match serde_json::from_value(schema["enum"].clone()) {
            Ok(choices) => Some(Scalar::Choice(choices)),
            Err(_) => Scalar::parse(type_of(schema)?),
        };
        if type_of(schema) == Some("array") {
            Some(Self::Array(scalar(&schema["items"])))
        } else {
            scalar(schema).map(Self::One)
        }
    }

    /// Converts `value` to this type where nothing is lost. The error completes a sentence about the value.
    pub fn coerce(&self, value: Value) -> Result<Value, String> {
        let item = match self {
            Self::One(scalar) => return scalar.coerce(value),
            Self::Array(item) => item,
        };
        let elements = match value {
            Value::Array(elements) => elements,
            Value::String(ref text) => serde_json::from_str(text).map_err(|_| mismatch("an array", &value))?,
            other => return Err(mismatch("an array", &other)),
        };
        let Some(item) = item else { return Ok(Value::Array(elements)) };
        let coerce = |(index, element)| item.coerce(element).map_err(|reason| format!("at index {index} {reason}"));
        elements.into_iter().enumerate().map(coerce).collect()
    }
}

impl Scalar {
    fn parse(word: &str) -> Option<Self> {
        Some(match word.to_ascii_lowercase().as_str() {
            "string" | "str" => Self::String,
            "integer" | "int" => Self::Integer,
            "number" | "num" | "float" => Self::Number,
            "boolean" | "bool" => Self::Boolean,
            "object" | "obj" | "map" => Self::Object,
            // `(a|b)` is how prose lists choices.
            _ if word.contains('|') && !word.starts_with(['(', '[', '<', '{']) => {
                let mut seen = std::collections::HashSet::new();
                let choices = word
                    .split('|')
                    .map(|choice| choice.trim_matches(['"', '\'']))
                    .filter(|choice| !choice.is_empty() && seen.insert(*choice));
                let choices: Vec<String> = choices.map(str::to_owned).collect();
                return (!choices.is_empty()).then_some(Self::Choice(choices));
            }
            _ => return None,
        })
    }

    fn json_type(&self) -> &'static str {
        match self {
            Self::String | Self::Choice(_) => "string",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::Boolean => "boolean",
            Self::Object => "object",
        }
    }

    fn schema(&self) -> Map<String, Value> {
        let mut schema = Map::from_iter([("type".into(), self.json_type().into())]);
        match self {
            Self::Choice(choices) => schema.insert("enum".into(), json!(choices)),
            Self::Object => schema.insert("properties".into(), json!({})),
            _ => None,
        };
        schema
    }

    fn coerce(&self, value: Value) -> Result<Value, String> {
        let converted = match (self, &value) {
            (Self::String, Value::String(_))
            | (Self::Number, Value::Number(_))
            | (Self::Boolean, Value::Bool(_))
            | (Self::Object, Value::Object(_)) => return Ok(value),
            (Self::String, _) => exact_text(&value).map(Value::String),
            (Self::Choice(choices), _) => choose(choices, &value).map(|choice| choice.as_str().into()),
            (Self::Integer, Value::Number(number)) => whole(number),
            (Self::Integer, Value::String(text)) => text.trim().parse().ok().as_ref().and_then(whole),
            (Self::Number, Value::String(text)) => text.trim().parse().ok().map(Value::Number),
            (Self::Boolean, Value::String(text)) => text.trim().to_ascii_lowercase().parse().ok().map(Value::Bool),
            (Self::Object, Value::String(text)) => serde_json::from_str(text).ok().map(Value::Object),
            _ => None,
        };
        converted.ok_or_else(|| match self {
            Self::Choice(choices) => mismatch(&format!("one of the strings {}", choices.join(", ")), &value),
            Self::Boolean => mismatch("true or false", &value),
            Self::Integer | Self::Object => mismatch(&format!("an {}", self.json_type()), &value),
            Self::String | Self::Number => mismatch(&format!("a {}", self.json_type()), &value),
        })
    }
}

/// The text that was typed for a value. A fraction has none: a client may have turned `1.10` into `1.1` on the way.
fn exact_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Bool(_) => Some(value.to_string()),
        Value::Number(number) if is_written_whole(number) => Some(number.to_string()),
        _ => None,
    }
}

/// The choice that `value` spells. A fraction picks the one choice that has its value, if there is just one.
fn choose<'a>(choices: &'a [String], value: &Value) -> Option<&'a String> {
    if let Some(text) = exact_text(value) {
        return choices.iter().find(|choice| **choice == text);
    }
    let fraction = value.as_f64()?;
    let mut equal = choices.iter().filter(|choice| choice.parse() == Ok(fraction));
    equal.next().filter(|_| equal.next().is_none())
}

fn is_written_whole(number: &Number) -> bool {
    !number.as_str().contains(['.', 'e', 'E'])
}

/// `number` as an integer, if it is one. This works on the digits, because a float would round them.
fn whole(number: &Number) -> Option<Value> {
    /// Clients write a large integer with an exponent only after they have rounded it.
    const MOST_DIGITS_WITH_EXPONENT: usize = 15;
    let written = number.as_str();
    let (decimal, exponent) = written.split_once(['e', 'E']).unwrap_or((written, "0"));
    let (integer, fraction) = decimal.split_once('.').unwrap_or((decimal, ""));
    let (fraction, exponent) = (fraction.trim_end_matches('0'), exponent.parse::<usize>().ok()?);
    if exponent == 0 {
        return fraction.is_empty().then(|| integer.parse().ok().map(Value::Number))?;
    }
    let zeros = exponent.checked_sub(fraction.len()).filter(|_| exponent < MOST_DIGITS_WITH_EXPONENT)?;
    format!("{integer}{fraction}{}", "0".repeat(zeros)).parse::<i64>().ok().map(Value::from)
}

fn mismatch(wanted: &str, value: &Value) -> String {
    format!("must be {wanted}, not {}", crate::output::abbreviate(&value.to_string(), 60))
}

impl fmt::Display for Scalar {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Choice(choices) => formatter.write_str(&choices.join("|")),
            other => formatter.write_str(other.json_type()),
        }
    }
}

impl fmt::Display for ValueType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::One(scalar) => scalar.fmt(formatter),
            Self::Array(None) => formatter.write_str("array"),
            Self::Array(Some(choices @ Scalar::Choice(_))) => write!(formatter, "({choices})[]"),
            Self::Array(Some(item)) => write!(formatter, "{item}[]"),
        }
    }
}

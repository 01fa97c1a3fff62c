//! Checks a call's arguments against the tool's parameters, before anything starts.

use serde_json::{Map, Value};

use crate::header::{Param, Scalar, ValueType};
use crate::output::abbreviate;
use crate::process::Variable;
use crate::{Header, nearest};

/// The most that a call's arguments may take as JSON.
pub const MAX_ARGUMENT_BYTES: usize = 16 << 20;

/// Enough to name every real mistake, and to keep the answer to a flood of keys short.
const MAX_UNKNOWN_NAMED: usize = 40;

/// Everything that is wrong with a call, worded so that a model gets it right next time.
#[derive(Debug, thiserror::Error)]
#[error("The tool did not run:\n- {}\nCall it again as: {signature}", problems.join("\n- "))]
pub struct ArgumentError {
    /// One sentence a fault.
    pub problems: Vec<String>,
    /// The tool's signature as it is now.
    pub signature: String,
}

/// Arguments that fit a tool, with defaults filled in.
#[derive(Clone, Debug)]
pub struct Arguments {
    values: Map<String, Value>,
    json: Vec<u8>,
    /// What the script gets beside them, of the variables that it declares and that the environment lacks.
    pub variables: Vec<Variable>,
}

impl Arguments {
    /// Coerces `given` to the types that the `header` of the tool called `name` declares.
    pub fn check(name: &str, header: &Header, mut given: Map<String, Value>) -> Result<Self, ArgumentError> {
        let params = &header.params;
        let mut problems = Vec::new();
        let mut values = Map::new();
        for param in params {
            let value = given.swap_remove(&param.name).filter(|value| !is_absent(param, value));
            match value.map(|value| param.value_type.coerce(value)).or_else(|| param.default.clone().map(Ok)) {
                Some(Ok(value)) => drop(values.insert(param.name.clone(), value)),
                Some(Err(reason)) => problems.push(format!("`{}` {reason}", param.name)),
                None if param.required => problems.push(format!("`{}` is required", param.name)),
                None => {}
            }
        }
        problems.extend(given.keys().take(MAX_UNKNOWN_NAMED).map(|name| unknown(name, params)));
        let json = serde_json::to_vec(&values).unwrap_or_default();
        if json.len() > MAX_ARGUMENT_BYTES {
            problems.push("the arguments are larger than 16 MiB; pass the path of a file instead".to_owned());
        }
        if problems.is_empty() {
            Ok(Self { values, json, variables: Vec::new() })
        } else {
            Err(ArgumentError { problems, signature: header.signature(name) })
        }
    }

    /// The values by parameter name, in the header's order.
    pub fn values(&self) -> &Map<String, Value> {
        &self.values
    }

    /// The values by parameter name.
    pub fn into_values(self) -> Map<String, Value> {
        self.values
    }

    pub(crate) fn into_json(self) -> Vec<u8> {
        self.json
    }
}

/// Models fill parameters that they do not mean to use with `null` or `""`.
fn is_absent(param: &Param, value: &Value) -> bool {
    value.is_null() || (value == "" && param.value_type != ValueType::One(Scalar::String))
}

fn unknown(name: &str, params: &[Param]) -> String {
    let shown = abbreviate(name, 70);
    match nearest(name, params.iter().map(|param| param.name.as_str())) {
        Some(near) => format!("`{shown}` is not a parameter; did you mean `{near}`?"),
        None => format!("`{shown}` is not a parameter"),
    }
}

//! A tool's parameters as command-line flags.

use anyhow::{Context, bail};
use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, Command};
use serde_json::{Map, Value};
use toolbang_toolbox::{Permission, Tool};
use toolbang_tools::Header;
use toolbang_tools::header::{Param, Scalar, ValueType};

use crate::terminal::printable;

/// The parameter that `flag` means: `dry-run` finds `dry_run`, and `dryRun` too.
pub(super) fn find<'a>(header: &'a Header, flag: &str) -> Option<&'a Param> {
    let fold = |name: &str| name.to_ascii_lowercase().replace(['-', '_', '.'], "");
    let mut alike = header.params.iter().filter(|param| fold(&param.name) == fold(flag));
    let exact = header.params.iter().find(|param| param.name == flag || flag_name(param) == flag);
    exact.or_else(|| alike.next().filter(|_| alike.next().is_none()))
}

/// The arguments that `words` give, or `None` if they ask for help. Unknown ones are left for the usual check to name.
pub(super) fn parse(header: &Header, words: &[String]) -> anyhow::Result<Option<Map<String, Value>>> {
    let mut given: Vec<(&str, Option<&ValueType>, Vec<&str>)> = Vec::new();
    let mut words = words.iter().map(String::as_str).peekable();
    while let Some(word) = words.next() {
        if word == "-h" || (word == "--help" && find(header, "help").is_none()) {
            return Ok(None);
        }
        let flag = word.strip_prefix("--").with_context(|| format!("`{word}` has no name; write `--PARAM VALUE`"))?;
        let (flag, attached) = flag.split_once('=').map_or((flag, None), |(flag, value)| (flag, Some(value)));
        let param = find(header, flag);
        let value_type = param.map(|param| &param.value_type);
        let value = match (attached, value_type) {
            (_, None) if ["args", "raw", "root", "stdin", "yes"].contains(&flag) => {
                bail!("`--{flag}` is toolbang's own flag; put it before the tool's name")
            }
            (Some(value), _) => value,
            (None, None | Some(ValueType::One(Scalar::Boolean))) => {
                words.next_if(|next| !next.starts_with('-')).unwrap_or("true")
            }
            // `--message --dry-run` is a forgotten value far more often than it is a message.
            (None, Some(_)) => words
                .next_if(|next| next.strip_prefix("--").and_then(|next| find(header, next)).is_none())
                .with_context(|| {
                    format!("`--{flag}` needs a value; one that looks like a flag is written `--{flag}=VALUE`")
                })?,
        };
        let name = param.map_or(flag, |param| &param.name);
        match given.iter_mut().find(|(known, ..)| *known == name) {
            Some((_, Some(ValueType::One(_)), _)) => bail!("`--{flag}` is given twice, and is not an array"),
            Some((.., values)) => values.push(value),
            None => given.push((name, value_type, vec![value])),
        }
    }
    let arguments =
        given.into_iter().map(|(name, value_type, values)| Ok((name.to_owned(), value(name, value_type, &values)?)));
    arguments.collect::<anyhow::Result<_>>().map(Some)
}

/// Converts here and not only in the usual check, which another server's tools do not get.
fn value(name: &str, value_type: Option<&ValueType>, texts: &[&str]) -> anyhow::Result<Value> {
    let written = match (value_type, texts) {
        (Some(ValueType::Array(_)), [text]) => {
            Value::Array(serde_json::from_str(text).unwrap_or_else(|_| vec![(*text).into()]))
        }
        (_, [text]) => (*text).into(),
        _ => texts.into(),
    };
    match value_type {
        Some(value_type) if written != "" => {
            value_type.coerce(written).map_err(|reason| anyhow::anyhow!("`{name}` {reason}"))
        }
        _ => Ok(written),
    }
}

/// The tool as a clap command, for its help and for completions.
pub(crate) fn command(tool: &Tool, permission: &Permission) -> Command {
    let (name, header) = (tool.name(), tool.header());
    let here = if permission.is_destructive() { " It asks first, or needs `toolbang call --yes`." } else { "" };
    let about =
        printable(&format!("{}\n\nPermission for agents: {permission}.{here}", header.description)).into_owned();
    let variables = header
        .variables
        .iter()
        .map(|variable| format!("{}{}", variable.name, if variable.required { " (required)" } else { "" }));
    let variables: Vec<String> = variables.collect();
    let command =
        Command::new(name.to_owned()).bin_name(format!("toolbang call {name}")).about(about).disable_help_flag(true);
    let command = command.args(header.params.iter().filter(|param| !param.name.starts_with(['-', '_'])).map(flag));
    if variables.is_empty() { command } else { command.after_help(format!("Environment: {}", variables.join(", "))) }
}

fn flag_name(param: &Param) -> String {
    param.name.replace('_', "-")
}

fn flag(param: &Param) -> Arg {
    let mut help = param.description.clone();
    let (scalar, action) = match &param.value_type {
        ValueType::One(Scalar::Boolean) => (None, ArgAction::SetTrue),
        ValueType::One(scalar) => (Some(scalar), ArgAction::Set),
        ValueType::Array(item) => {
            help += " (repeatable)";
            (Some(item.as_ref().unwrap_or(&Scalar::String)), ArgAction::Append)
        }
    };
    if let Some(default) = &param.default {
        help = format!("{help} [default: {default}]");
    }
    let name = printable(&flag_name(param)).into_owned();
    let flag = Arg::new(param.name.clone())
        .long(name)
        .required(param.required)
        .action(action)
        .help(printable(help.trim()).into_owned());
    match scalar {
        None => flag,
        Some(Scalar::Choice(choices)) => flag
            .value_name("CHOICE")
            .value_parser(PossibleValuesParser::new(choices.iter().map(|choice| printable(choice).into_owned()))),
        Some(scalar) => flag.value_name(scalar.to_string().to_uppercase()),
    }
}

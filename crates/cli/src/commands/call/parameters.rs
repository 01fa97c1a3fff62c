//! A tool's parameters as command-line flags.

use std::iter::Peekable;

use anyhow::{Context, bail, ensure};
use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, Command, ValueHint};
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

/// A parameter's name and type, with the text of each time that it was given.
type Given<'a> = (&'a str, Option<&'a ValueType>, Vec<&'a str>);

/// The arguments that `words` give, or `None` if they ask for help. Unknown ones are left for the usual check to name.
pub(super) fn parse(header: &Header, words: &[String]) -> anyhow::Result<Option<Map<String, Value>>> {
    let mut parts = words.splitn(2, |word| word == "--");
    let (own, trailing) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let is_help = |word: &String| word == "-h" || (word == "--help" && find(header, "help").is_none());
    // Among other words, `--help` is for the program that the tool hands them to.
    if own.iter().any(is_help) && (header.rest.is_none() || words.len() == 1) {
        return Ok(None);
    }
    let (mut given, mut rest): (Vec<Given<'_>>, Vec<Value>) = (Vec::new(), Vec::new());
    let mut own = own.iter().map(String::as_str).peekable();
    while let Some(word) = own.next() {
        let flag = word
            .strip_prefix("--")
            .map(|flag| flag.split_once('=').map_or((flag, None), |(flag, it)| (flag, Some(it))));
        let param = flag.and_then(|(flag, _)| find(header, flag));
        if header.rest.is_some() && param.is_none() {
            rest.push(word.into());
            continue;
        }
        let (flag, attached) = flag.with_context(|| format!("`{word}` has no name; write `--PARAM VALUE`"))?;
        ensure!(
            param.is_some() || !["args", "raw", "root", "stdin", "yes"].contains(&flag),
            "`--{flag}` is toolbang's own flag; put it before the tool's name"
        );
        let (name, value_type) = param.map_or((flag, None), |param| (&param.name, Some(&param.value_type)));
        let text = attached.map_or_else(|| next_value(header, flag, value_type, &mut own), Ok)?;
        match given.iter_mut().find(|(known, ..)| *known == name) {
            _ if header.rest.as_deref() == Some(name) => {
                rest.extend(serde_json::from_str(text).unwrap_or_else(|_| vec![text.into()]));
            }
            Some((_, Some(ValueType::One(_)), _)) => bail!("`--{flag}` is given twice, and is not an array"),
            Some((.., texts)) => texts.push(text),
            None => given.push((name, value_type, vec![text])),
        }
    }
    let values =
        given.into_iter().map(|(name, value_type, texts)| Ok((name.to_owned(), value(name, value_type, &texts)?)));
    let mut arguments: Map<String, Value> = values.collect::<anyhow::Result<_>>()?;
    rest.extend(trailing.iter().map(|word| Value::from(word.as_str())));
    if !rest.is_empty() {
        let name = header.rest.clone().context("it takes no words after `--`, as its header has no `@rest`")?;
        arguments.insert(name, rest.into());
    }
    Ok(Some(arguments))
}

/// The value of `--flag`, which is usually the next of the `words`.
fn next_value<'a>(
    header: &Header,
    flag: &str,
    value_type: Option<&ValueType>,
    words: &mut Peekable<impl Iterator<Item = &'a str>>,
) -> anyhow::Result<&'a str> {
    if value_type.is_none_or(|value_type| *value_type == ValueType::One(Scalar::Boolean)) {
        // In `--watch a.ts`, the file is one of the tool's words.
        let is_truth = |next: &str| next.eq_ignore_ascii_case("true") || next.eq_ignore_ascii_case("false");
        return Ok(words
            .next_if(|next| if header.rest.is_some() { is_truth(next) } else { !next.starts_with('-') })
            .unwrap_or("true"));
    }
    // `--message --dry-run` is a forgotten value far more often than it is a message.
    words
        .next_if(|next| next.strip_prefix("--").and_then(|next| find(header, next)).is_none())
        .with_context(|| format!("`--{flag}` needs a value; one that looks like a flag is written `--{flag}=VALUE`"))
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
    let named =
        header.params.iter().filter(|param| !param.name.starts_with(['-', '_']) && header.rest_param() != Some(param));
    let command = command.args(named.map(flag)).args(header.rest_param().map(rest_words));
    if variables.is_empty() { command } else { command.after_help(format!("Environment: {}", variables.join(", "))) }
}

fn rest_words(param: &Param) -> Arg {
    let words = Arg::new(param.name.clone()).value_name(param.name.to_uppercase()).required(param.required);
    words
        .num_args(1..)
        .allow_hyphen_values(true)
        .value_hint(ValueHint::AnyPath)
        .help(printable(&param.description).into_owned())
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

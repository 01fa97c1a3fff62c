//! The parameters of a mise task: those of its `usage` spec, and those that its templates declare.

use toolbang_shell::TaskRunner;

use crate::exposure::{Exposure, Recipe};
use crate::task::{Param, Passing, Preset};
use crate::template::double_braces;

pub(super) fn parameters(usage: &str, script: &str) -> Vec<Param> {
    let mut params = from_spec(usage);
    let placeholders = double_braces(script);
    let recipe = Recipe::new(script, TaskRunner::Mise);
    for (range, code) in &placeholders {
        let exposure = recipe.exposure(range);
        if let Some(mut param) = from_call(code) {
            // mise quotes the value, which holds only outside other quotes.
            param.exposure = if exposure == Exposure::Word { Exposure::None } else { Exposure::Word };
            match params.iter_mut().find(|known| known.name == param.name) {
                Some(known) => known.exposure = known.exposure.max(param.exposure),
                None => params.push(param),
            }
        } else if code.contains("usage") {
            for param in &mut params {
                let is_bare = *code == format!("usage.{}", param.name.replace('-', "_"));
                param.exposure = param.exposure.max(if is_bare { exposure } else { Exposure::Words });
            }
        }
    }
    params
}

/// Reads the `arg`, `flag` and `choices` nodes of a spec.
fn from_spec(usage: &str) -> Vec<Param> {
    let mut params: Vec<Param> = Vec::new();
    let mut in_block = false;
    let lines = usage.lines().filter_map(|line| shlex::split(line).map(|words| (words, line.trim_end())));
    for (words, line) in lines {
        for node in words.split(|word| word == "{") {
            let setting = |key: &str| node.iter().find_map(|word| word.strip_prefix(key)?.strip_prefix('='));
            let is_nested = in_block || node.as_ptr() != words.as_ptr();
            match (node, params.last_mut().filter(|_| is_nested)) {
                ([kind, choices @ ..], Some(param)) if kind == "choices" => {
                    let choices = choices.iter().filter(|word| *word != "}" && !word.contains('='));
                    param.choices = choices.map(|choice| choice.trim_end_matches(';').to_owned()).collect();
                }
                ([kind, ..], Some(param)) if kind == "arg" => {
                    if let Passing::Switch(option) = &param.passing {
                        param.passing = Passing::option(option);
                    }
                }
                ([kind, form, ..], None) if kind == "arg" || kind == "flag" => {
                    let mut param = if kind == "arg" { argument(form) } else { flag(form) };
                    param.default = setting("default").map(|text| Preset::Literal(text.trim_start_matches('#').into()));
                    param.required |= setting("required").is_some_and(is_true);
                    param.required &= param.default.is_none() && setting("env").is_none();
                    param.negation = setting("negate").map(str::to_owned);
                    param.many |= setting("var").is_some_and(is_true);
                    setting("help").unwrap_or_default().clone_into(&mut param.help);
                    params.push(param);
                }
                _ => {}
            }
        }
        in_block = line.ends_with('{') || (in_block && !line.ends_with('}'));
    }
    params
}

/// `<file>`, `[file]` or `<files>...`.
fn argument(form: &str) -> Param {
    let name = form.trim_matches(['<', '>', '[', ']', '.', '…', ' ']).to_owned();
    Param {
        name,
        required: form.starts_with('<'),
        many: form.contains("...") || form.contains('…'),
        ..Param::default()
    }
}

/// `-v --verbose` or `--level <level>`.
fn flag(form: &str) -> Param {
    let options = form.split([' ', ',']).filter(|word| word.starts_with('-'));
    let option = options.max_by_key(|option| option.len()).unwrap_or(form).trim_end_matches('.');
    let passing = if form.contains(['<', '[']) { Passing::option(option) } else { Passing::Switch(option.to_owned()) };
    Param { name: option.trim_start_matches('-').to_owned(), passing, ..Param::default() }
}

/// `arg(name="file")`, `option(name="level", default="3")` or `flag(name="verbose")`.
fn from_call(code: &str) -> Option<Param> {
    let (function, rest) = code.split_once('(')?;
    let words = shlex::split(&rest.rsplit_once(')')?.0.replace(',', " "))?;
    let setting = |key: &str| words.iter().find_map(|word| word.strip_prefix(key)?.strip_prefix('='));
    let name = setting("name").map_or_else(|| format!("arg{}", setting("i").unwrap_or_default()), str::to_owned);
    let passing = match function.trim() {
        "arg" => Passing::Positional,
        "option" => Passing::option(&format!("--{name}")),
        "flag" => Passing::Switch(format!("--{name}")),
        _ => return None,
    };
    let default = setting("default").map(|text| Preset::Literal(text.to_owned()));
    let many = setting("var").is_some_and(is_true);
    let required =
        passing == Passing::Positional && default.is_none() && !many && setting("required").is_none_or(is_true);
    Some(Param { name, required, many, default, passing, ..Param::default() })
}

fn is_true(word: &str) -> bool {
    word.trim_start_matches('#') == "true"
}

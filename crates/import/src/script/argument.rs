//! A task's parameters, as a tool's header declares them.

use std::collections::HashSet;

use toolbang_shell::{is_plain, quote};
use toolbang_tools::header::PARAM_PREFIX;

use super::is_plain_phrase;
use crate::exposure::Exposure;
use crate::prose::{one_line, shorten};
use crate::task::{Param, Passing, Preset};

/// A parameter as the header declares it.
pub(super) struct Argument<'a> {
    pub(super) param: &'a Param,
    pub(super) name: String,
    pub(super) kind: String,
    /// The default that the header gives.
    pub(super) default: Option<&'a str>,
    pub(super) exposure: Exposure,
    /// The task runner gets it on every call.
    pub(super) is_always_set: bool,
    /// It is the tool's `@rest`. Any other parameter with several values gets them as the lines of one string.
    pub(super) is_rest: bool,
}

impl<'a> Argument<'a> {
    pub(super) fn all(params: &'a [Param]) -> Vec<Self> {
        let mut variables = HashSet::new();
        let mut follows_gap = false;
        let rest = params.iter().rposition(|param| param.many && param.passing == Passing::Positional);
        let declare = |(at, param): (usize, &'a Param)| {
            let valid = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
            let mut name: String = param.name.chars().map(valid).take(56).collect();
            while name.is_empty() || !variables.insert(variable_of(&name)) {
                name.push('2');
            }
            let is_positional = param.passing == Passing::Positional;
            let argument = Self::new(param, name, is_positional && follows_gap, rest == Some(at));
            follows_gap |= is_positional && !argument.is_always_set;
            argument
        };
        params.iter().enumerate().map(declare).collect()
    }

    /// After a positional that may be left out, no default can be filled in: it would take that one's place.
    fn new(param: &'a Param, name: String, follows_gap: bool, is_rest: bool) -> Self {
        let literal = match &param.default {
            Some(Preset::Literal(text)) => Some(text.as_str()),
            _ => None,
        };
        let is_several_words = !param.many && literal.is_some_and(|text| text.contains(' '));
        let exposure = if is_several_words { param.exposure.min(Exposure::Words) } else { param.exposure };
        let is_switch = matches!(param.passing, Passing::Switch(_));
        let can_fill_in = !param.many && !follows_gap && !is_switch;
        let has_choices = param.choices.len() > 1
            && param.choices.iter().all(|choice| is_plain(choice))
            && literal.is_none_or(|text| param.choices.iter().any(|choice| choice == text));
        // A default such as `0` or `false` is no proof of a type: the task may take `schedule` or `auto` as well.
        let kind = match param.passing {
            Passing::Switch(_) => "boolean".to_owned(),
            _ if has_choices && !param.many => param.choices.join("|"),
            _ => "string".to_owned(),
        };
        let default = literal.filter(|text| is_plain_phrase(text)).filter(|_| can_fill_in);
        let is_empty_positional = can_fill_in && literal == Some("") && param.passing == Passing::Positional;
        Self {
            is_always_set: !is_switch && (param.required || default.is_some() || is_empty_positional),
            exposure: if kind == "string" { exposure } else { Exposure::None },
            param,
            name,
            kind,
            default,
            is_rest,
        }
    }

    pub(super) fn tag(&self) -> String {
        let star = if self.param.required { "*" } else { "" };
        let default = match self.default {
            Some(text) if text.contains(' ') => format!("=\"{text}\""),
            Some(text) => format!("={text}"),
            None => String::new(),
        };
        let mut help = one_line(&self.param.help);
        if help.is_empty() {
            help = format!("The task's `{}`", self.name);
        }
        if let Some(Preset::Literal(text) | Preset::Computed(text)) = &self.param.default
            && self.default.is_none()
            && !text.is_empty()
            && self.kind != "boolean"
        {
            help = format!("{help}; if left out, `{}`", shorten(&one_line(text), 80));
        }
        if self.is_rest {
            return format!("# @rest {star}{} {help}", self.name);
        }
        let layout = if self.param.many && self.kind == "string" { "; one value to a line" } else { "" };
        format!("# @param {star}{} {}{default} {help}{layout}", self.name, self.kind)
    }

    pub(super) fn variable(&self) -> String {
        variable_of(&self.name)
    }

    /// The words that hand `value`, a bash expansion, to the task runner.
    pub(super) fn words(&self, value: &str) -> String {
        match &self.param.passing {
            Passing::Positional => format!("\"{value}\""),
            Passing::Joined(prefix) => format!("{}\"{value}\"", quote(prefix)),
            Passing::After(option) => format!("{} \"{value}\"", quote(option)),
            Passing::Switch(option) => quote(option).into_owned(),
        }
    }
}

fn variable_of(name: &str) -> String {
    format!("{PARAM_PREFIX}{}", name.to_ascii_uppercase().replace('-', "_"))
}

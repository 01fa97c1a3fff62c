//! One recipe of a justfile: its attributes, parameters and dependencies.

use toolbang_shell::TaskRunner;
use toolbang_tools::Shebang;

use super::tokens::Token::{Name, Symbol, Text};
use super::tokens::{Item, Token, is_name_char, split_commas, value_length};
use crate::exposure::{Exposure, Recipe};
use crate::task::{Param, Passing, Preset, Task};
use crate::template::double_braces;

/// The attributes above a recipe, each as its tokens.
#[derive(Default)]
pub(super) struct Attributes<'a>(Vec<Vec<Token<'a>>>);

impl<'a> Attributes<'a> {
    /// Adds those of one line, given without its square brackets.
    pub(super) fn extend(&mut self, tokens: &[Token<'a>]) {
        self.0.extend(split_commas(tokens).map(<[_]>::to_vec));
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.arguments(name).next().is_some()
    }

    /// The tokens after the name of each attribute so named.
    fn arguments(&self, name: &str) -> impl Iterator<Item = &[Token<'a>]> {
        self.0.iter().filter_map(move |tokens| match &tokens[..] {
            [Name(found), Symbol('('), inside @ .., Symbol(')')] | [Name(found), Symbol(':'), inside @ ..] => {
                (*found == name).then_some(inside)
            }
            [Name(found)] => (*found == name).then_some(&[][..]),
            _ => None,
        })
    }

    /// Whether the recipe exists on neither Linux nor macOS.
    fn is_for_other_systems(&self) -> bool {
        ["windows", "openbsd", "freebsd", "netbsd", "dragonfly", "android"].iter().any(|system| self.has(system))
            && !["unix", "linux", "macos"].iter().any(|system| self.has(system))
    }
}

/// Reads a recipe, if the item is one. `has_plain_shell` says that its lines are run by a POSIX shell.
pub(super) fn parse(item: &Item<'_>, attributes: &Attributes<'_>, has_plain_shell: bool) -> Option<Task> {
    let mut at = usize::from(item.tokens.first() == Some(&Symbol('@')));
    let Name(name) = item.tokens.get(at)? else { return None };
    at += 1;
    let mut params = Vec::new();
    while *item.tokens.get(at)? != Symbol(':') {
        params.push(parameter(item, &mut at)?);
    }
    let dependencies = &item.tokens[at + 1..];
    if dependencies.first() == Some(&Symbol('=')) || attributes.is_for_other_systems() {
        return None;
    }

    let is_shell = match Shebang::of(item.body) {
        Some(shebang) => shebang.is_shell(),
        None => has_plain_shell && attributes.arguments("script").all(<[_]>::is_empty),
    };
    let placeholders = double_braces(item.body);
    let recipe = Recipe::new(item.body, TaskRunner::Just);
    for param in &mut params {
        let own = param.name.as_str();
        let uses = placeholders.iter().filter(|(_, code)| code.split(|c| !is_name_char(c)).any(|word| word == own));
        let pasted = uses.map(|(range, code)| match recipe.exposure(range) {
            exposure if is_shell && *code == own => exposure,
            // `quote` joins a list into one word, which is the recipe's own choice.
            Exposure::Word if is_shell && code.replace(' ', "") == format!("quote({own})") => Exposure::None,
            exposure => exposure.max(Exposure::Words),
        });
        // Beyond its declaration, a name in the header hands the value to another recipe or parameter.
        let is_handed_on = item.tokens[1..].iter().filter(|token| **token == Name(own)).count() > 1;
        param.exposure = if is_handed_on { Exposure::Word } else { pasted.max().unwrap_or_default() };
        apply_arg_attribute(param, attributes);
    }

    let documented = attributes.arguments("doc").next().map(|tokens| match tokens {
        [Text(text)] => text.clone(),
        _ => String::new(),
    });
    Some(Task {
        name: (*name).to_owned(),
        description: documented.unwrap_or_default(),
        body: item.body.to_owned(),
        needs: dependency_names(dependencies),
        private: name.starts_with('_') || attributes.has("private"),
        confirms: attributes.has("confirm"),
        separator: params.iter().any(|param| param.passing != Passing::Positional),
        params,
        ..Task::default()
    })
}

/// Reads `[*+][$]name[=value]` at `at`, and moves past it.
fn parameter(item: &Item<'_>, at: &mut usize) -> Option<Param> {
    let mut eat = |symbol| {
        let found = item.tokens.get(*at) == Some(&Symbol(symbol));
        *at += usize::from(found);
        found
    };
    let (any_number, at_least_one, _exported) = (eat('*'), eat('+'), eat('$'));
    let Name(name) = item.tokens.get(*at)? else { return None };
    *at += 1;
    let mut default = None;
    if item.tokens.get(*at) == Some(&Symbol('=')) {
        let start = *at + 1;
        *at = start + value_length(&item.tokens[start..]);
        default = Some(match &item.tokens[start..*at] {
            [Text(text)] => Preset::Literal(text.clone()),
            _ => Preset::Computed(item.source[*item.starts.get(start)?..*item.starts.get(*at)?].trim().to_owned()),
        });
    }
    Some(Param {
        name: (*name).to_owned(),
        required: default.is_none() && !any_number,
        many: any_number || at_least_one,
        default,
        ..Param::default()
    })
}

/// Applies `[arg("name", help="...", long, short="n", value="...", pattern="a|b")]`.
fn apply_arg_attribute(param: &mut Param, attributes: &Attributes<'_>) {
    let own = attributes.arguments("arg").find(|tokens| matches!(tokens, [Text(name), ..] if *name == param.name));
    let Some(own) = own else { return };
    let setting = |key: &str| {
        split_commas(own).find_map(|tokens| match tokens {
            [Name(name), Symbol('='), Text(text)] if *name == key => Some(text.as_str()),
            [Name(name), ..] if *name == key => Some(""),
            _ => None,
        })
    };
    setting("help").unwrap_or_default().clone_into(&mut param.help);
    let choices: Vec<&str> = setting("pattern").unwrap_or_default().split('|').collect();
    if choices.iter().all(|choice| !choice.is_empty() && choice.chars().all(is_name_char)) {
        param.choices = choices.into_iter().map(str::to_owned).collect();
    }
    let long = setting("long").map(|long| format!("--{}", if long.is_empty() { &param.name } else { long }));
    let short = setting("short").map(|short| format!("-{}", if short.is_empty() { &param.name[..1] } else { short }));
    param.passing = match (long, short, setting("value").or(setting("flag"))) {
        (Some(option), _, Some(_)) | (None, Some(option), Some(_)) => Passing::Switch(option),
        (Some(long), _, None) => Passing::Joined(format!("{long}=")),
        (None, Some(short), None) => Passing::After(short),
        (None, None, _) => Passing::Positional,
    };
}

/// The names in `a (b "argument") && module::c`. Names among the arguments match no recipe, or only add caution.
fn dependency_names(tokens: &[Token<'_>]) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        match (token, names.last_mut()) {
            (Name(name), Some(path)) if tokens[..at].ends_with(&[Symbol(':')]) => path.extend(["::", name]),
            (Name(name), _) => names.push((*name).to_owned()),
            _ => {}
        }
    }
    names
}

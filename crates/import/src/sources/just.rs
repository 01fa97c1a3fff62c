//! The recipes of a justfile, with its imports and modules.

mod recipe;
mod tokens;

use toolbang_shell::TaskRunner;
use toolbang_tools::is_shell;

use self::recipe::Attributes;
use self::tokens::Token::{self, Name, Symbol, Text};
use crate::prose::Comment;
use crate::repository::{ReadError, Repository, folder_of, join};
use crate::task::{Source, Task, words};

pub(super) fn read(repository: &mut Repository<'_>) -> Vec<Task> {
    let mut reader = Reader { repository, recipes: Vec::new(), aliases: Vec::new(), reads: Vec::new() };
    if let Some(file) = reader.repository.task_file("", TaskRunner::Just) {
        reader.read(&file, &Module { prefix: String::new(), private: false }, true);
    }
    // Where a name is defined twice, as for two systems, one tool runs whichever applies; it is as wary as either.
    let mut recipes: Vec<Task> = Vec::new();
    let mut positions = std::collections::HashMap::new();
    for recipe in reader.recipes {
        let at = *positions.entry(recipe.name.clone()).or_insert(recipes.len());
        match recipes.get_mut(at) {
            Some(first) => merge(first, recipe),
            None => recipes.push(recipe),
        }
    }
    for (alias, name) in reader.aliases {
        if let Some(recipe) = positions.get(&name).and_then(|&at| recipes.get_mut(at)) {
            recipe.right_ways.push(format!("just {alias}"));
            recipe.aliases.push(alias);
        }
    }
    for recipe in &mut recipes {
        recipe.reads.clone_from(&reader.reads);
    }
    recipes
}

fn merge(first: &mut Task, mut second: Task) {
    let most_exposed = first.params.iter().chain(&second.params).map(|param| param.exposure).max();
    second.params.iter_mut().for_each(|param| param.exposure = most_exposed.unwrap_or_default());
    second.confirms |= first.confirms;
    second.body.push_str(&first.body);
    second.needs.append(&mut first.needs);
    if second.description.is_empty() {
        second.description = std::mem::take(&mut first.description);
    }
    *first = second;
}

struct Module {
    /// What starts the names of its recipes: nothing, or `docs::`.
    prefix: String,
    private: bool,
}

struct Reader<'r, 'a> {
    repository: &'r mut Repository<'a>,
    recipes: Vec<Task>,
    /// Each alias, and the recipe that it stands for.
    aliases: Vec<(String, String)>,
    /// The environment variables that assignments read, which just works out before any recipe.
    reads: Vec<String>,
}

impl Reader<'_, '_> {
    fn read(&mut self, file: &str, module: &Module, inherits_plain_shell: bool) -> Option<()> {
        let text = self.repository.read_once(file)?;
        let items = match tokens::items(&text) {
            Ok(items) => items,
            Err(line) => {
                return self.repository.reject(file, ReadError::Unclosed { line });
            }
        };
        let has_plain_shell = inherits_plain_shell && !items.iter().any(|item| sets_other_shell(&item.tokens));
        let mut comment = Comment::default();
        let mut attributes = Attributes::default();
        for item in &items {
            self.reads.extend(item.tokens.windows(3).filter_map(|call| match call {
                [Name("env" | "env_var" | "env_var_or_default"), Symbol('('), Text(name)] => Some(name.clone()),
                _ => None,
            }));
            match &item.tokens[..] {
                [Name("alias"), Name(alias), Symbol(':'), Symbol('='), path @ ..] => {
                    let parts = path.iter().filter_map(|token| if let Name(part) = token { Some(*part) } else { None });
                    let name = parts.collect::<Vec<_>>().join("::");
                    self.aliases.push((format!("{}{alias}", module.prefix), format!("{}{name}", module.prefix)));
                }
                [] if !item.ends_paragraph && item.comment.is_some() => {
                    comment.push(item.comment.unwrap_or_default());
                    continue;
                }
                [Symbol('['), inside @ .., Symbol(']')] => {
                    attributes.extend(inside);
                    continue;
                }
                [Name("import"), Text(path)] | [Name("import"), Symbol('?'), Text(path)] => {
                    join(folder_of(file), path).and_then(|file| self.read(&file, module, has_plain_shell));
                }
                [Name("mod"), rest @ ..] if !rest.contains(&Symbol(':')) => {
                    self.read_module(file, rest, module, attributes.has("private"));
                }
                _ => {
                    if let Some(mut recipe) = recipe::parse(item, &attributes, has_plain_shell) {
                        if recipe.description.is_empty() {
                            recipe.description = comment.take();
                        }
                        if recipe.description.is_empty() {
                            item.comment
                                .unwrap_or_default()
                                .trim_start_matches('#')
                                .clone_into(&mut recipe.description);
                        }
                        self.recipes.push(placed(recipe, file, module));
                    }
                }
            }
            (comment, attributes) = Default::default();
        }
        Some(())
    }

    /// Follows `mod[?] name ["path"]`, given the tokens after `mod`.
    fn read_module(&mut self, file: &str, tokens: &[Token<'_>], parent: &Module, private: bool) -> Option<()> {
        let (name, path) = match tokens.strip_prefix(&[Symbol('?')]).unwrap_or(tokens) {
            [Name(name)] => (*name, *name),
            [Name(name), Text(path)] => (*name, path.as_str()),
            _ => return None,
        };
        let path = join(folder_of(file), path)?;
        let candidates = [format!("{path}.just"), format!("{path}/mod.just"), path.clone()];
        let file = candidates.into_iter().find(|file| self.repository.has_file(file));
        let file = file.or_else(|| self.repository.task_file(&path, TaskRunner::Just))?;
        let private = private || parent.private || name.starts_with('_');
        self.read(&file, &Module { prefix: format!("{}{name}::", parent.prefix), private }, true)
    }
}

fn sets_other_shell(tokens: &[Token<'_>]) -> bool {
    let [Name("set"), Name("shell" | "script-interpreter"), rest @ ..] = tokens else { return false };
    !rest.iter().any(|token| matches!(token, Text(word) if is_shell(word)))
}

fn placed(recipe: Task, file: &str, module: &Module) -> Task {
    let name = format!("{}{}", module.prefix, recipe.name);
    let mut right_ways = vec![format!("just {name}"), format!("just {}", name.replace("::", " "))];
    right_ways.dedup();
    Task {
        source: Source::TaskFile(TaskRunner::Just),
        file: file.to_owned(),
        needs: recipe.needs.iter().map(|need| format!("{}{need}", module.prefix)).collect(),
        private: recipe.private || module.private,
        command: words(["just", &name]),
        yes: Some("--yes"),
        right_ways,
        name,
        ..recipe
    }
}

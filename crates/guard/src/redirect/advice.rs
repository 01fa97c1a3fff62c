//! What a model is told when its command is denied: first a call that works as written, then the other ways.

use std::borrow::Cow;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use toolbang_shell::{CommandLine, Start, Word, quote};
use toolbang_tools::Workspace;

use super::certainty::choices_of;
use super::words::Remaining;
use super::{PROJECT_BINS, Redirect};
use crate::guard::way_out;
use crate::projects::Project;

const PROGRAM: &str = "toolbang";

impl Redirect<'_> {
    pub(super) fn advice(&self, remaining: &Remaining<'_>, line: &CommandLine, home: &Project) -> String {
        let header = &self.tool.header;
        let assignments = self.invocation.assignments.iter().map(|word| word.typed() + " ");
        let mut call = assignments.collect::<String>() + &call_start(self, home);
        let words: Vec<_> = remaining.words.iter().map(|word| self.as_the_tool_needs(word)).collect();
        let names_param =
            |word: &Word| header.params.iter().any(|param| word.text.strip_prefix("--") == Some(&param.name));
        let is_given = |name: &str| remaining.words.iter().any(|word| word.text.strip_prefix("--") == Some(name));
        let are_params = header.rest.is_none()
            && remaining.words.first().is_some_and(|word| names_param(word))
            && remaining
                .words
                .windows(2)
                .all(|pair| names_param(pair[1]) || (names_param(pair[0]) && !pair[1].is_option()));
        for param in header.params.iter().filter(|param| param.required && header.rest_param() != Some(param)) {
            if !(are_params && is_given(&param.name)) {
                let _ = write!(call, " --{} {}", param.name, param.name.to_uppercase());
            }
        }
        let (words, mut left_out) = (words.join(" "), String::new());
        if are_params {
            let _ = write!(call, " {words}");
        } else if header.rest.is_some() && !words.is_empty() {
            let _ = write!(call, " -- {words}");
        } else if !words.is_empty() {
            left_out = format!(" It takes no words, so carry over what `{words}` is for.");
        }
        left_out.push_str(&self.differences(remaining, line, home));
        // Not every client's hook can put a shell command to the person, but every client asks about the tool itself.
        let ways = if self.is_destructive {
            format!("It is destructive, so {}, or run `{call}`; the person will be asked.", self.direct_call(home))
        } else if header.service.is_some() {
            let direct = self.direct_call(home);
            format!("It is a service, so {direct}, which answers once it is ready. `{call}` runs it in the foreground.")
        } else {
            format!("Run `{call}` instead, or {}.", self.direct_call(home))
        };
        format!("{ways}{left_out} {}", way_out("the tool cannot do the job"))
    }

    /// A sentence on each way in which the call is not the command, beside the words that it takes.
    fn differences(&self, remaining: &Remaining<'_>, line: &CommandLine, home: &Project) -> String {
        let mut unplaced = remaining.unplaced.clone();
        let mut started = self.invocation;
        while let Some(launcher) = line.parent_of(started).filter(|_| started.start != Start::Direct) {
            unplaced.splice(0..0, choices_of(launcher, started));
            started = launcher;
        }
        let mut text = String::new();
        if !unplaced.is_empty() {
            let words: Vec<_> = unplaced.iter().map(|word| word.typed()).collect();
            let _ = write!(text, " It has no place for `{}`.", words.join(" "));
        }
        if self.invocation.is_fed {
            text.push_str(" It does not read the input that your command gives it.");
        }
        if !self.paths_mean_the_same(remaining) {
            let folder = self.tool_folder();
            let below = folder.strip_prefix(&home.workspace().top).unwrap_or(&folder).to_string_lossy();
            let place = if below.is_empty() { "the repository's top folder".into() } else { quote(&below) };
            let _ = write!(text, " It runs in {place}, and its paths start there.");
        }
        text
    }

    /// In a large catalog the tool is not listed, and a model can reach it only through its runner.
    fn direct_call(&self, home: &Project) -> String {
        let signature = self.tool.signature();
        match home.toolbox.catalog().runner_for_unlisted(&self.tool.name) {
            Some(runner) => {
                format!("call the tool {runner} with the name \"{}\" and the arguments of {signature}", self.tool.name)
            }
            None => format!("call the tool {signature}"),
        }
    }

    /// The word as it was typed, unless it names a file that the tool would look for in another folder.
    fn as_the_tool_needs<'w>(&self, word: &'w Word) -> Cow<'w, str> {
        let moved = || {
            let (text, folder) = (word.literal()?, self.invocation.place.folder()?);
            // pytest puts a test's name after its file.
            let file = text.split("::").next()?;
            let below =
                folder.strip_prefix(self.tool_folder()).ok().filter(|below| below.components().next().is_some())?;
            if self.is_node_manager() || Path::new(file).is_absolute() {
                return None;
            }
            let pattern = format!("{}/{file}", glob::Pattern::escape(&folder.to_string_lossy()));
            // `**` could walk a whole tree, and is no more than `*` to a shell by default.
            let is_there = folder.join(file).exists() || glob::glob(&pattern.replace("**", "*")).ok()?.next().is_some();
            // A glob has to stay unquoted, so the word keeps its own quoting.
            is_there.then(|| format!("{}/{}", quote(&below.to_string_lossy()), word.typed()))
        };
        moved().map_or_else(|| word.typed(), Cow::Owned)
    }
}

/// `toolbang call NAME`, written so that it works both where the command was and where its line started.
pub(super) fn call_start(redirect: &Redirect<'_>, home: &Project) -> String {
    let (tool, workspace) = (&redirect.tool, home.workspace());
    let folder = redirect.invocation.typed_in.folder();
    let path_to = |path: &Path| {
        let path = if folder == Some(&workspace.cwd) { workspace.relative(path) } else { path.to_owned() };
        quote(&path.to_string_lossy()).into_owned()
    };
    let mut call = own_path(workspace).map_or_else(|| PROGRAM.to_owned(), |path| path_to(&path)) + " call";
    if folder.into_iter().chain([&*workspace.cwd]).any(|folder| !folder.starts_with(tool.root())) {
        let _ = write!(call, " --root {}", path_to(tool.root()));
    }
    format!("{call}{} {}", if redirect.is_destructive { " --yes" } else { "" }, tool.name)
}

/// Where toolbang is, unless its bare name is the way to start it. The copy that a project pins comes first.
fn own_path(workspace: &Workspace) -> Option<PathBuf> {
    let mut pinned = workspace.roots().flat_map(|root| PROJECT_BINS.map(|bin| root.join(bin).join(PROGRAM)));
    pinned.find(|path| path.exists()).or_else(|| {
        let is_on_path = workspace.environment.find_program(PROGRAM, &workspace.cwd).is_some();
        std::env::current_exe().ok().filter(|path| !is_on_path && path.ends_with(PROGRAM))
    })
}

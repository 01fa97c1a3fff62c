//! The first step: a name becomes a tool, and the arguments are checked against it.

use serde_json::{Map, Value};
use toolbang_tools::output::abbreviate;
use toolbang_tools::{Arguments, MAX_ARGUMENT_BYTES, nearest};

use super::{Call, Refusal, Work};
use crate::builtin::{self, OUTPUT, SEARCH, STOP, UNASKED};
use crate::{CallRecord, ServerState, Tool, Toolbox};

impl Toolbox {
    /// Turns a model's request into a [`Call`], looking through the runners of a large catalog.
    pub async fn resolve(&self, name: &str, arguments: Map<String, Value>) -> Result<Call, Refusal> {
        if UNASKED.contains(&name) {
            return resolve_built_in(name, arguments);
        }
        let Some(class) = builtin::runner_class(name) else {
            return self.resolve_found(&self.find(name).await?, arguments);
        };
        let mut outer = Arguments::check(name, &builtin::runner_header(class), arguments)?.into_values();
        let inner = match outer.swap_remove("arguments") {
            Some(Value::Object(inner)) => inner,
            _ => Map::new(),
        };
        match outer.get("name").and_then(Value::as_str).unwrap_or_default() {
            // A model that calls everything through a runner will call these so too.
            name if UNASKED.contains(&name) => resolve_built_in(name, inner),
            name => Ok(Call { runner: Some(class), ..self.resolve_found(&self.find(name).await?, inner)? }),
        }
    }

    /// The second half of [`resolve`](Self::resolve), for a caller that needed the tool to read its arguments.
    pub fn resolve_found(&self, tool: &Tool, arguments: Map<String, Value>) -> Result<Call, Refusal> {
        let work = match tool.clone() {
            Tool::Script(script) => Arguments::check(&script.name, &script.header, arguments)
                .map(|arguments| Work::Script(script, arguments))
                .map_err(Refusal::from),
            Tool::Server(_) if serde_json::to_vec(&arguments).is_ok_and(|json| json.len() > MAX_ARGUMENT_BYTES) => {
                Err(Refusal::TooLarge)
            }
            Tool::Server(tool) => Ok(Work::Server(tool, arguments)),
        };
        work.map(Call::from).inspect_err(|_| self.record_bad_arguments(tool))
    }

    /// Notes for `toolbang drift` that a call did not fit `tool`.
    pub fn record_bad_arguments(&self, tool: &Tool) {
        self.record(&CallRecord::refused(tool.name()));
    }

    /// The tool called `name`. A script costs one file read. Another server is started, so that its list is current.
    pub async fn find(&self, name: &str) -> Result<Tool, Refusal> {
        let mut found = self.look_up(name);
        if !matches!(found, Ok(Some(Tool::Script(_))))
            && let Some(server) = self.server_of(name)
        {
            // What it lists is stored, so by then every secret has to be known.
            if server.state() != ServerState::Running {
                self.declare_all_secrets();
            }
            Box::pin(server.ensure_running()).await?;
            found = self.look_up(name);
        }
        found?.ok_or_else(|| self.no_such_tool(name))
    }

    /// The tool called `name` as far as is known without starting anything: a server's tools are those it last listed.
    pub fn look_up(&self, name: &str) -> Result<Option<Tool>, Refusal> {
        let skipped = match self.script_folders.find(name) {
            Ok(Some(script)) => return Ok(Some(Tool::Script(script))),
            Ok(None) => None,
            Err(reason) => Some(reason),
        };
        let listed = self.server_of(name).and_then(|server| server.tools());
        match (listed.iter().flat_map(|tools| tools.iter()).find(|tool| tool.name == name), skipped) {
            (Some(tool), _) => Ok(Some(Tool::Server(tool.clone()))),
            (None, Some(reason)) => Err(Refusal::NotATool(reason)),
            (None, None) => Ok(None),
        }
    }

    fn no_such_tool(&self, name: &str) -> Refusal {
        if let Some(start) = self.start.as_ref().filter(|start| matches!(start.look_up(name), Ok(Some(_)))) {
            let (worktree, start) = (self.workspace.top.clone(), start.workspace.top.clone());
            return Refusal::ToolNotInWorktree { tool: name.to_owned(), worktree, start };
        }
        let catalog = self.catalog();
        let names = || catalog.tools.iter().map(|(tool, _)| tool.name());
        let next_move = match nearest(name, names()) {
            Some(near) => format!("Did you mean `{near}`?"),
            None if catalog.tools.is_empty() => {
                "There are no tools here yet; `toolbang new NAME` makes one.".to_owned()
            }
            None if catalog.is_searched() => format!("Find one with {SEARCH}, or `toolbang search`."),
            None => format!("The tools are: {}.", abbreviate(&names().collect::<Vec<_>>().join(", "), 2000)),
        };
        let advice = [next_move].into_iter().chain(catalog.notices()).collect::<Vec<_>>().join("\n");
        Refusal::NoSuchTool { name: abbreviate(name, 80).into_owned(), advice }
    }
}

/// `name` is one of [`UNASKED`].
fn resolve_built_in(name: &str, arguments: Map<String, Value>) -> Result<Call, Refusal> {
    let check = |header| Arguments::check(name, &header, arguments);
    Ok(Call::from(match name {
        OUTPUT => Work::Output(check(builtin::output_header())?),
        STOP => Work::Stop(check(builtin::stop_header())?),
        _ => Work::Search(check(builtin::search_header())?),
    }))
}

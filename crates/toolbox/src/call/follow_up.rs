//! Calls that go back to an earlier one: `tool_output`, `stop_tool`, and that of a service which may be running.

use std::sync::Arc;

use serde_json::Value;
use toolbang_tools::output::{Query, Transcript, abbreviate};
use toolbang_tools::{Arguments, Observer, Reply, Script, Service};

use crate::latest::Latest;
use crate::{Answer, Toolbox};

impl Toolbox {
    /// Answers from the tool's service. One is started unless the same is running already.
    pub(super) async fn call_service(
        &self,
        script: Arc<Script>,
        arguments: Arguments,
        observer: Observer<'_>,
    ) -> Reply {
        let mut farewell = None;
        let service = self.latest_calls.choose_service(&self.workspace.top, &script.name, |earlier| match earlier {
            Some(earlier) if earlier.is_running() && earlier.is_same(&script, &arguments) => earlier,
            earlier => {
                farewell = earlier.as_ref().and_then(|earlier| earlier.farewell(&self.secrets()));
                Service::start(self.executor.clone(), script.clone(), arguments, earlier)
            }
        });
        let mut reply = service.answer(&self.executor, observer).await;
        if let Some(farewell) = farewell {
            reply.text = format!("{}\n\n{farewell}", reply.text.trim_end());
        }
        reply
    }

    /// Clears away the tool's latest call, which may have left a service if its script has been edited since.
    pub(super) async fn clear_latest(&self, tool: &str) {
        if let Some(service) = self.latest_calls.begin_call(&self.workspace.top, tool) {
            service.stop().await;
        }
    }

    /// Keeps what the call of `tool` gave for `tool_output`.
    pub(super) fn keep_output(&self, tool: &str, answer: &mut Answer) {
        let output = match answer {
            Answer::Reply(reply) => {
                reply.transcript.take().map_or_else(|| Transcript::of_text(reply.text.clone()), |it| *it)
            }
            Answer::Server(result) => Transcript::of_text(crate::answer::text_of(result)),
            Answer::Found(_) => return,
        };
        self.latest_calls.keep_output(&self.workspace.top, tool, output);
    }

    /// Shapes the `text` that the built-in `tool` gives, and keeps all of it for `tool_output`.
    pub fn shape_and_keep(&self, tool: &str, text: String) -> String {
        let shaped = self.executor.shape(tool, &text);
        self.latest_calls.keep_output(&self.workspace.top, tool, Transcript::of_text(text));
        shaped
    }

    pub(super) async fn tool_output(&self, arguments: &Arguments) -> Reply {
        let (name, query, secrets) = (self.name_in(arguments), query_in(arguments), self.secrets());
        let transcript = match self.latest_calls.get(&self.workspace.top, name) {
            Some(Latest::Service(service)) if query.pattern.is_none() && query.offset.is_none() => {
                return Reply::success(service.news(&secrets));
            }
            Some(Latest::Service(service)) => service.transcript(),
            Some(Latest::Output(output)) => Arc::unwrap_or_clone(output),
            None => {
                let (name, others) = (abbreviate(name, 80), self.called_tools(|_| true));
                return Reply::failure(format_args!(
                    "No output of `{name}` is kept: call it first, and wait for its result. There is output of: {others}."
                ));
            }
        };
        // A log may be large, and our one thread serves every call.
        tokio::task::spawn_blocking(move || transcript.read(&query, &secrets)).await.unwrap_or_else(Reply::failure)
    }

    pub(super) async fn stop_tool(&self, arguments: &Arguments) -> Reply {
        let name = self.name_in(arguments);
        let Some(service) = self.latest_calls.service(&self.workspace.top, name) else {
            let running =
                self.called_tools(|latest| matches!(latest, Latest::Service(service) if service.is_running()));
            let name = abbreviate(name, 80);
            return Reply::failure(format_args!("No service `{name}` was started here. Those that run: {running}."));
        };
        service.stop().await;
        Reply::success(service.news(&self.secrets()))
    }

    /// The tool that `arguments` name. A model knows it with its client's prefix, as in `mcp__toolbang__test`.
    fn name_in<'a>(&self, arguments: &'a Arguments) -> &'a str {
        let given = arguments.values().get("name").and_then(Value::as_str).unwrap_or_default();
        let bare = given.split_once("toolbang").map(|(_, rest)| rest.trim_start_matches(['_', '-', '.', ':']));
        bare.filter(|_| self.latest_calls.get(&self.workspace.top, given).is_none()).unwrap_or(given)
    }

    fn called_tools(&self, is_wanted: impl Fn(&Latest) -> bool) -> String {
        let called = self.latest_calls.all_in(&self.workspace.top);
        let names: Vec<_> =
            called.iter().filter(|(_, latest)| is_wanted(latest)).map(|(name, _)| name.as_str()).collect();
        if names.is_empty() { "none".to_owned() } else { abbreviate(&names.join(", "), 500).into_owned() }
    }
}

/// Models fill parameters that they do not mean to use with `""` or 0.
fn query_in(arguments: &Arguments) -> Query {
    let values = arguments.values();
    let number = |name| values.get(name)?.as_i64().filter(|&number| number != 0);
    let count = |name| usize::try_from(number(name)?).ok();
    let pattern = values.get("pattern").and_then(Value::as_str).filter(|pattern| !pattern.is_empty());
    Query {
        pattern: pattern.map(str::to_owned),
        offset: number("offset"),
        column: count("column"),
        limit: count("limit"),
    }
}

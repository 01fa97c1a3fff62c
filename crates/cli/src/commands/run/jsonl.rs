//! The events of `--format jsonl`. Their names and fields are a public interface.

use serde::Serialize;
use serde_json::{Map, Value};
use toolbang_agent::{CallView, Event};

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Record<'a> {
    Thinking {
        content: &'a str,
    },
    Assistant {
        content: &'a str,
    },
    ToolUse {
        tool: &'a str,
        tool_id: &'a str,
        server: &'a str,
        params: &'a Map<String, Value>,
    },
    ToolResult {
        tool: &'a str,
        tool_id: &'a str,
        server: &'a str,
        content: &'a str,
        success: bool,
    },
    Cost {
        input_tokens: u64,
        output_tokens: u64,
        cache_read_tokens: u64,
        cache_write_tokens: u64,
        reasoning_tokens: u64,
        session_tokens: u64,
    },
    Error {
        message: &'a str,
    },
}

impl<'a> Record<'a> {
    /// The records that stand for `event`: often none.
    pub(super) fn all_for(event: Event<'a>) -> Vec<Self> {
        match event {
            Event::Replied { thinking, text, .. } => {
                let thinking = (!thinking.is_empty()).then_some(Self::Thinking { content: thinking });
                thinking.into_iter().chain((!text.is_empty()).then_some(Self::Assistant { content: text })).collect()
            }
            Event::Called(CallView { call, source, .. }) => {
                vec![Self::ToolUse { tool: &call.name, tool_id: &call.id, server: source, params: &call.arguments }]
            }
            Event::Finished(CallView { call, source, .. }, output) => vec![Self::ToolResult {
                tool: &call.name,
                tool_id: &call.id,
                server: source,
                content: &output.text,
                success: output.success,
            }],
            Event::Spent(usage) => vec![Self::Cost {
                input_tokens: usage.input,
                output_tokens: usage.output,
                cache_read_tokens: usage.cache_read,
                cache_write_tokens: usage.cache_write,
                reasoning_tokens: usage.reasoning,
                session_tokens: usage.total(),
            }],
            _ => Vec::new(),
        }
    }

    /// The record as one line, with its line break.
    pub(super) fn line(&self, session_id: &str) -> String {
        #[derive(Serialize)]
        struct Line<'a> {
            #[serde(flatten)]
            record: &'a Record<'a>,
            session_id: &'a str,
        }
        serde_json::to_string(&Line { record: self, session_id }).expect("a record has only string keys") + "\n"
    }
}

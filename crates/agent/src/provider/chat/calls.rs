//! The pieces of a chat completion's `tool_calls` become whole calls.
//!
//! Endpoints leave out `index` or `id`, give every call the same one, and send `arguments` as text or as an object.

use serde::de::IgnoredAny;
use serde_json::Value;

use crate::message::ToolCall;
use crate::provider::reply::tool_call;

/// The calls so far, in the order in which they began.
#[derive(Default)]
pub(super) struct Calls(Vec<Call>);

/// A call, or a piece of one. A field that the endpoint left out is empty.
struct Call {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
}

impl Calls {
    pub(super) fn add(&mut self, piece: &Value) {
        let piece = Call::read(piece);
        let has_same_index = |call: &Call| piece.index.is_none() || call.index == piece.index;
        let by_id = self.0.iter().rposition(|call| has_same_index(call) && !piece.id.is_empty() && call.id == piece.id);
        match by_id.or_else(|| self.0.iter().rposition(has_same_index)).map(|position| &mut self.0[position]) {
            Some(call) if call.is_repeated_by(&piece) => {}
            Some(call) if !call.is_followed_by(&piece) => call.extend(piece),
            _ if piece.id.is_empty() && piece.name.is_empty() && piece.arguments.is_empty() => {}
            _ => self.0.push(piece),
        }
    }

    pub(super) fn finish(self) -> Vec<ToolCall> {
        let calls = self.0.into_iter().map(|Call { id, name, arguments, .. }| {
            tool_call(id, name, serde_json::from_str(&arguments).unwrap_or(Value::String(arguments)))
        });
        calls.collect()
    }
}

impl Call {
    fn read(piece: &Value) -> Self {
        let text = |value: &Value| match value {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        let function = &piece["function"];
        Self {
            index: piece["index"].as_u64(),
            id: text(&piece["id"]),
            name: text(&function["name"]),
            arguments: text(&function["arguments"]),
        }
    }

    /// Whether `piece` is this whole call again. Some endpoints repeat a call, and it must not run twice.
    fn is_repeated_by(&self, piece: &Self) -> bool {
        let is_same = self.id == piece.id && self.name == piece.name && self.arguments == piece.arguments;
        !self.id.is_empty() && is_same && self.has_whole_arguments()
    }

    /// Whether `piece` begins another call. The first piece of a call names its tool.
    fn is_followed_by(&self, piece: &Self) -> bool {
        let differ = |ours: &str, theirs: &str| !ours.is_empty() && !theirs.is_empty() && ours != theirs;
        let opens_again = || piece.arguments.trim_start().starts_with('{') && self.has_whole_arguments();
        !piece.name.is_empty() && (differ(&self.id, &piece.id) || differ(&self.name, &piece.name) || opens_again())
    }

    fn has_whole_arguments(&self) -> bool {
        self.arguments.trim_end().ends_with('}') && serde_json::from_str::<IgnoredAny>(&self.arguments).is_ok()
    }

    fn extend(&mut self, piece: Self) {
        if self.id.is_empty() {
            self.id = piece.id;
        }
        if self.name.is_empty() {
            self.name = piece.name;
        }
        self.arguments.push_str(&piece.arguments);
    }
}

//! One reply, as each provider would stream it.

use serde_json::{Value, json};

pub(crate) const THOUGHT: &str = "let me think";
pub(crate) const SIGNATURE: &str = "signed-7f3a";

/// What the scripted model answers to one request.
#[derive(Clone, Default)]
pub(crate) struct ModelReply {
    pub text: String,
    /// Names, and arguments as JSON text.
    pub calls: Vec<(String, String)>,
    pub thinks: bool,
    /// Added to the usual 100 prompt tokens, of which 60 are cached.
    pub extra_tokens: u64,
}

impl ModelReply {
    pub(crate) fn text(text: &str) -> Self {
        Self { text: text.to_owned(), ..Self::default() }
    }

    pub(crate) fn call(mut self, name: &str, arguments: &str) -> Self {
        self.calls.push((name.to_owned(), arguments.to_owned()));
        self
    }

    /// Each call as its index, id, name and the two halves of its arguments.
    fn pieces(&self, request: usize) -> impl Iterator<Item = (usize, String, &str, [&str; 2])> {
        self.calls.iter().enumerate().map(move |(index, (name, arguments))| {
            let halves = arguments.split_at(arguments.floor_char_boundary(arguments.len() / 2));
            (index, format!("id_{request}_{index}"), name.as_str(), halves.into())
        })
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Format {
    Chat,
    Responses,
    Anthropic,
    Gemini,
}

impl Format {
    pub(crate) fn of(request_line: &str) -> Self {
        let paths = [("/responses", Self::Responses), ("/messages", Self::Anthropic), (":stream", Self::Gemini)];
        paths.into_iter().find(|(path, _)| request_line.contains(path)).map_or(Self::Chat, |(_, format)| format)
    }

    /// The events that carry the content, and those that end the reply.
    pub(crate) fn events(self, reply: &ModelReply, request: usize) -> [String; 2] {
        let (content, end) = match self {
            Self::Chat => chat(reply, request),
            Self::Responses => responses(reply, request),
            Self::Anthropic => anthropic(reply, request),
            Self::Gemini => gemini(reply),
        };
        [content, end].map(|events| events.iter().map(frame).collect())
    }
}

/// Real events hold fractions, such as costs and probabilities, so every event here gets one.
fn frame(event: &Value) -> String {
    let mut event = event.clone();
    if event.is_object() {
        event["logprob"] = json!(-0.25);
    }
    match (event.as_str(), event["type"].as_str()) {
        (Some(bare), _) => format!("data: {bare}\n\n"),
        (None, Some(kind)) => format!("event: {kind}\ndata: {event}\n\n"),
        (None, None) => format!("data: {event}\n\n"),
    }
}

fn chat(reply: &ModelReply, request: usize) -> (Vec<Value>, Vec<Value>) {
    let mut deltas = Vec::new();
    if reply.thinks {
        let (first, second) = THOUGHT.split_at(4);
        for (text, signature) in [(first, ""), (second, SIGNATURE)] {
            let detail = json!({"type": "reasoning.text", "index": 0, "text": text, "signature": signature});
            deltas.push(json!({"reasoning_content": text, "reasoning_details": [detail]}));
        }
    }
    deltas.push(json!({"content": reply.text}));
    for (index, id, name, [first, second]) in reply.pieces(request) {
        deltas
            .push(json!({"tool_calls": [{"index": index, "id": id, "function": {"name": name, "arguments": first}}]}));
        deltas.push(json!({"tool_calls": [{"index": index, "function": {"arguments": second}}]}));
    }
    let usage = json!({
        "prompt_tokens": 100 + reply.extra_tokens, "completion_tokens": 5, "cost": 0.000_15,
        "prompt_tokens_details": {"cached_tokens": 60},
    });
    let end = vec![
        json!({"choices": [{"delta": {}, "finish_reason": "stop"}]}),
        json!({"choices": [], "usage": usage}),
        json!("[DONE]"),
    ];
    (deltas.iter().map(|delta| json!({"choices": [{"delta": delta}]})).collect(), end)
}

fn responses(reply: &ModelReply, request: usize) -> (Vec<Value>, Vec<Value>) {
    let mut events = Vec::new();
    if reply.thinks {
        events.push(json!({"type": "response.reasoning_summary_text.delta", "delta": THOUGHT}));
        events.push(
            json!({"type": "response.output_item.done", "item": {"type": "reasoning", "encrypted_content": SIGNATURE}}),
        );
    }
    events.push(json!({"type": "response.output_text.delta", "delta": reply.text}));
    for (index, id, name, halves) in reply.pieces(request) {
        let item = json!({"type": "function_call", "call_id": id, "name": name});
        events.push(json!({"type": "response.output_item.added", "output_index": index, "item": item}));
        events.extend(halves.map(
            |half| json!({"type": "response.function_call_arguments.delta", "output_index": index, "delta": half}),
        ));
    }
    let usage = json!({"input_tokens": 100, "output_tokens": 5, "input_tokens_details": {"cached_tokens": 60}});
    let response = json!({"id": "r", "status": "completed", "model": "m", "top_p": 0.98, "output": [], "usage": usage});
    (events, vec![json!({"type": "response.completed", "response": response})])
}

fn anthropic(reply: &ModelReply, request: usize) -> (Vec<Value>, Vec<Value>) {
    let usage = json!({"input_tokens": 40, "cache_read_input_tokens": 60});
    let mut events = vec![json!({"type": "message_start", "message": {"usage": usage}})];
    let mut block = |start: Value, deltas: &[Value]| {
        events.push(json!({"type": "content_block_start", "content_block": start}));
        events.extend(deltas.iter().map(|delta| json!({"type": "content_block_delta", "delta": delta})));
        events.push(json!({"type": "content_block_stop"}));
    };
    if reply.thinks {
        block(json!({"type": "thinking"}), &[json!({"thinking": THOUGHT}), json!({"signature": SIGNATURE})]);
    }
    block(json!({"type": "text"}), &[json!({"text": reply.text})]);
    for (_, id, name, halves) in reply.pieces(request) {
        block(json!({"type": "tool_use", "id": id, "name": name}), &halves.map(|half| json!({"partial_json": half})));
    }
    let stop = json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 5}});
    (events, vec![stop, json!({"type": "message_stop"})])
}

fn gemini(reply: &ModelReply) -> (Vec<Value>, Vec<Value>) {
    let mut parts = vec![json!({"text": reply.text})];
    for (name, arguments) in &reply.calls {
        let arguments = serde_json::from_str(arguments).unwrap_or_else(|_| json!(arguments));
        parts.push(json!({"functionCall": {"name": name, "args": arguments}}));
    }
    if reply.thinks {
        parts[usize::from(!reply.calls.is_empty())]["thoughtSignature"] = json!(SIGNATURE);
        parts.insert(0, json!({"text": THOUGHT, "thought": true}));
    }
    let usage = json!({"promptTokenCount": 100, "cachedContentTokenCount": 60, "candidatesTokenCount": 5});
    let candidate = json!({"content": {"parts": [{"text": ""}]}, "finishReason": "STOP", "avgLogprobs": -0.125});
    let end = json!({"candidates": [candidate], "usageMetadata": usage});
    (parts.iter().map(|part| json!({"candidates": [{"content": {"parts": [part]}}]})).collect(), vec![end])
}

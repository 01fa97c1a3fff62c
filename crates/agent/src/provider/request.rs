//! A conversation becomes a request that its provider accepts.

use std::collections::HashMap;

use genai::chat::{CacheControl, ChatMessage, ChatRequest, ChatRole, ContentPart, Tool, ToolResponse};
use serde_json::{Map, Value};
use toolbang_toolbox::Definition;

use crate::message::{Image, Message, Reply, Thought};

/// genai replaces a tool with one of these names by the provider's own, so ours travels with [`ESCAPE`] after it.
const PROVIDER_TOOLS: &[&str] = &["web_search", "googleSearch", "googleSearchRetrieval", "codeExecution", "urlContext"];
const ESCAPE: &str = "_local";

/// Everything that a model sees.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub system: &'a str,
    pub tools: &'a [Definition],
    pub messages: &'a [Message],
}

impl Request<'_> {
    /// The request for `model`. Images are left out unless `with_images`.
    pub(super) fn encode(self, model: &str, with_images: bool) -> ChatRequest {
        let mut history = History { messages: vec![ChatMessage::system(self.system)], ..History::default() };
        let mut images = Vec::new();
        for (index, message) in self.messages.iter().enumerate() {
            match message {
                Message::User(text) => history.add(ChatRole::User, ContentPart::from_text(text)),
                Message::Reply(reply) => history.add_reply(reply, index, reply.model == model),
                Message::Result(result) => {
                    let mut text = result.output.text.clone();
                    if with_images {
                        images.extend(&result.output.images);
                    } else if !result.output.images.is_empty() {
                        text.push_str("\n[The image is left out: this model does not accept it.]");
                    }
                    history.add_result(&result.id, text);
                }
            }
            // Few providers take an image inside a result, and none takes anything between the results of one reply.
            if !matches!(self.messages.get(index + 1), Some(Message::Result(_))) {
                for Image { media_type, base64 } in images.drain(..) {
                    history.add(ChatRole::User, ContentPart::from_binary_base64(media_type, base64.as_str(), None));
                }
            }
        }

        // The first mark caches the tools and instructions across conversations, the last this conversation so far.
        let last = history.messages.len() - 1;
        for index in [0, last] {
            history.messages[index].options = Some(CacheControl::Ephemeral.into());
        }
        let mut request = ChatRequest::new(history.messages);
        request.tools = (!self.tools.is_empty()).then(|| self.tools.iter().map(encode_tool).collect());
        request
    }

    pub(super) fn has_images(self) -> bool {
        self.messages
            .iter()
            .any(|message| matches!(message, Message::Result(result) if !result.output.images.is_empty()))
    }
}

#[derive(Default)]
struct History {
    messages: Vec<ChatMessage>,
    /// The ids that were given to the calls of another model, by their original.
    renamed: HashMap<String, String>,
}

impl History {
    /// Joins neighbours of one role: some chat templates insist that roles alternate.
    fn add(&mut self, role: ChatRole, part: ContentPart) {
        match self.messages.last_mut() {
            Some(last) if last.role == role => last.content.push(part),
            _ => self.messages.push(ChatMessage::new(role, vec![part])),
        }
    }

    fn add_reply(&mut self, reply: &Reply, index: usize, same_model: bool) {
        self.renamed.clear();
        if reply.text.trim().is_empty() && reply.calls.is_empty() {
            return;
        }
        for thought in reply.thoughts.iter().filter(|_| same_model).cloned() {
            let part = match thought {
                Thought::Text(text) => ContentPart::ReasoningContent(text),
                Thought::Signature(signature) => ContentPart::ThoughtSignature(signature),
                Thought::Block(block) => ContentPart::from_custom(block, None),
            };
            self.add(ChatRole::Assistant, part);
        }
        if !reply.text.trim().is_empty() {
            self.add(ChatRole::Assistant, ContentPart::from_text(&reply.text));
        }
        for (position, call) in reply.calls.iter().enumerate() {
            let mut id = call.id.clone();
            if !same_model {
                // Each provider has its own rules for ids, and these meet all of them.
                id = format!("call_{index}_{position}");
                self.renamed.insert(call.id.clone(), id.clone());
            }
            let call = genai::chat::ToolCall {
                call_id: id,
                fn_name: wire_name(&call.name),
                fn_arguments: Value::Object(call.arguments.clone()),
                thought_signatures: call.signatures.clone().filter(|_| same_model),
            };
            self.add(ChatRole::Assistant, ContentPart::ToolCall(call));
        }
    }

    fn add_result(&mut self, id: &str, text: String) {
        let response = ToolResponse::new(self.renamed.get(id).map_or(id, String::as_str), text);
        self.add(ChatRole::Tool, ContentPart::ToolResponse(response));
    }
}

fn encode_tool(tool: &Definition) -> Tool {
    let mut schema = (*tool.input_schema).clone();
    // Other servers leave it out for a tool without parameters, which OpenAI rejects.
    schema.entry("properties").or_insert_with(|| Map::new().into());
    let description = tool.description.as_deref().unwrap_or_default();
    Tool::new(wire_name(&tool.name)).with_description(description).with_schema(schema.into())
}

/// A name that every provider takes. Models invent names with dots and spaces, and those come back in the history.
fn wire_name(name: &str) -> String {
    if PROVIDER_TOOLS.contains(&name) {
        return format!("{name}{ESCAPE}");
    }
    let valid = name.chars().take(64).map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' });
    if name.is_empty() { "unnamed".to_owned() } else { valid.collect() }
}

/// The name of the tool that a model called by `wire_name`.
pub(super) fn tool_name(wire_name: &str) -> &str {
    wire_name.strip_suffix(ESCAPE).filter(|name| PROVIDER_TOOLS.contains(name)).unwrap_or(wire_name)
}

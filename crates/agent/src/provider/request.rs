//! A conversation is put into a shape that every provider accepts, ready to be written in any format.

use std::borrow::Cow;
use std::collections::HashMap;
use std::time::Duration;

use serde_json::{Map, Value};
use toolbang_toolbox::Definition;

use super::model::Model;
use crate::message::{Image, Message, Reply, Thought, ToolCall};

const IMAGE_LEFT_OUT: &str = "\n[The image is left out: this model does not accept it.]";

/// Everything that a model sees.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub system: &'a str,
    pub tools: &'a [Definition],
    pub messages: &'a [Message],
}

impl Request<'_> {
    pub(super) fn has_images(self) -> bool {
        self.messages
            .iter()
            .any(|message| matches!(message, Message::Result(result) if !result.output.images.is_empty()))
    }
}

/// The bounds on one reply.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ReplyLimits {
    /// How long the connection may be silent.
    pub stall_timeout: Duration,
    pub max_tokens: Option<u32>,
}

impl ReplyLimits {
    /// How long the model may produce nothing. It is longer than the stall timeout, because a model can be reasoning
    /// while its stream sends only keep-alives, and a reply that is not streamed shows nothing until it is complete.
    pub(super) fn content_timeout(self) -> Duration {
        self.stall_timeout * 4
    }
}

/// A request, as it is sent to one model one time.
pub(super) struct Attempt<'a> {
    pub model: &'a Model,
    pub system: &'a str,
    pub tools: Vec<Tool<'a>>,
    pub turns: Vec<Turn<'a>>,
    pub limits: ReplyLimits,
    pub stream: bool,
}

pub(super) struct Tool<'a> {
    pub name: String,
    pub description: &'a str,
    pub schema: Value,
}

/// What one side says before the other speaks.
pub(super) enum Turn<'a> {
    User(Vec<UserPart<'a>>),
    Assistant { thoughts: &'a [Thought], text: Option<&'a str>, calls: Vec<ToolCall> },
    Results(Vec<ToolResult<'a>>),
}

pub(super) enum UserPart<'a> {
    Text(&'a str),
    Image(&'a Image),
}

pub(super) struct ToolResult<'a> {
    pub call_id: String,
    pub text: Cow<'a, str>,
}

impl<'a> Attempt<'a> {
    pub(super) fn new(
        request: Request<'a>,
        model: &'a Model,
        limits: ReplyLimits,
        with_images: bool,
        stream: bool,
    ) -> Self {
        let tools = request.tools.iter().map(Tool::new).collect();
        let turns = turns(request.messages, &model.to_string(), with_images);
        Self { model, system: request.system, tools, turns, limits, stream }
    }
}

impl<'a> Tool<'a> {
    fn new(tool: &'a Definition) -> Self {
        let mut schema = (*tool.input_schema).clone();
        // MCP servers may leave `properties` out of a tool without parameters, and OpenAI rejects such a schema.
        schema.entry("properties").or_insert_with(|| Map::new().into());
        let description = tool.description.as_deref().unwrap_or_default();
        Self { name: valid_name(&tool.name), description, schema: schema.into() }
    }
}

fn turns<'a>(messages: &'a [Message], model: &str, with_images: bool) -> Vec<Turn<'a>> {
    let mut history = History::default();
    let mut images = Vec::new();
    for (index, message) in messages.iter().enumerate() {
        match message {
            Message::User(text) => history.add_user(UserPart::Text(text)),
            Message::Reply(reply) => history.add_reply(reply, index, reply.model == model),
            Message::Result(result) => {
                let mut text = Cow::from(&result.output.text);
                if with_images {
                    images.extend(&result.output.images);
                } else if !result.output.images.is_empty() {
                    text += IMAGE_LEFT_OUT;
                }
                history.add_result(&result.id, text);
            }
        }
        // Few providers accept an image inside a result, and none accepts a message between the results of one reply.
        // So the images follow the last result, as a message from the user.
        if !matches!(messages.get(index + 1), Some(Message::Result(_))) {
            for image in images.drain(..) {
                history.add_user(UserPart::Image(image));
            }
        }
    }
    history.turns
}

#[derive(Default)]
struct History<'a> {
    turns: Vec<Turn<'a>>,
    /// The new id of each call in the latest reply, if another model wrote that reply.
    new_ids: HashMap<&'a str, String>,
}

impl<'a> History<'a> {
    /// Joins the part to a user's message just before it, because some chat templates require roles to alternate.
    fn add_user(&mut self, part: UserPart<'a>) {
        match self.turns.last_mut() {
            Some(Turn::User(parts)) => parts.push(part),
            _ => self.turns.push(Turn::User(vec![part])),
        }
    }

    fn add_reply(&mut self, reply: &'a Reply, index: usize, same_model: bool) {
        self.new_ids.clear();
        let text = Some(reply.text.as_str()).filter(|text| !text.trim().is_empty());
        if text.is_none() && reply.calls.is_empty() {
            return;
        }
        let calls = reply.calls.iter().enumerate().map(|(position, original)| {
            let mut call = ToolCall { name: valid_name(&original.name), ..original.clone() };
            if !same_model {
                // Each provider has its own rules for ids, and this form meets all of them.
                call.id = format!("call_{index}_{position}");
                call.signatures = None;
                self.new_ids.insert(&original.id, call.id.clone());
            }
            call
        });
        let thoughts = if same_model { &reply.thoughts[..] } else { &[] };
        self.turns.push(Turn::Assistant { thoughts, text, calls: calls.collect() });
    }

    fn add_result(&mut self, id: &str, text: Cow<'a, str>) {
        let result = ToolResult { call_id: self.new_ids.get(id).map_or(id, String::as_str).to_owned(), text };
        match self.turns.last_mut() {
            Some(Turn::Results(results)) => results.push(result),
            _ => self.turns.push(Turn::Results(vec![result])),
        }
    }
}

/// A name that every provider accepts. Models invent names with dots and spaces, and those come back in the history.
fn valid_name(name: &str) -> String {
    let valid = name.chars().take(64).map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' });
    if name.is_empty() { "unnamed".to_owned() } else { valid.collect() }
}

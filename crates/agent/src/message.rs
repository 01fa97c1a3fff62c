//! What a conversation is made of, in a form that belongs to no provider.
//!
//! These types are also the saved format: a change to them needs a new version of the conversation file.

use std::ops::AddAssign;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use toolbang_tools::Secrets;

/// One entry of a conversation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Message {
    User(String),
    Reply(Reply),
    Result(CallResult),
}

impl Message {
    /// Masks what goes to a model. A reply is left alone: the model wrote it, and its provider may have signed it.
    pub(crate) fn mask_for_model(&mut self, secrets: &Secrets) {
        if let Self::User(text) | Self::Result(CallResult { output: Output { text, .. }, .. }) = self {
            secrets.mask_in_place(text);
        }
    }

    /// Masks all that is stored. Thoughts that hold a secret are dropped, as a provider rejects changed ones.
    pub(crate) fn mask_for_storing(&mut self, secrets: &Secrets) {
        let Self::Reply(reply) = self else { return self.mask_for_model(secrets) };
        if secrets.masked(reply.thoughts.clone()).as_ref() != Some(&reply.thoughts) {
            reply.thoughts.clear();
        }
        secrets.mask_in_place(&mut reply.text);
        for call in &mut reply.calls {
            call.malformed = call.malformed.as_deref().map(|text| secrets.mask(text));
            for argument in call.arguments.values_mut() {
                secrets.mask_json(argument);
            }
        }
    }
}

/// A model's whole answer to one request.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reply {
    /// Who wrote it, as `provider:model`. The thoughts are sent back only to this model, since others reject them.
    pub model: String,
    pub thoughts: Vec<Thought>,
    pub text: String,
    pub calls: Vec<ToolCall>,
    pub usage: Usage,
}

/// A piece of reasoning that a provider wants back, unchanged and in order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Thought {
    /// Readable reasoning.
    Text(String),
    /// A signature of the reasoning, or the reasoning in encrypted form.
    Signature(String),
    /// A JSON object in the provider's own shape.
    Block(Value),
}

/// A model's request to run a tool.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    /// Ties the call to its result. Unique within one reply.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// The arguments as the model gave them, with every digit of each number.
    pub arguments: Map<String, Value>,
    /// What the model sent instead of a JSON object. It is kept apart, because providers reject a history that has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) malformed: Option<String>,
    /// The signatures of the reasoning that led to this call, which the provider wants back with it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) signatures: Option<Vec<String>>,
}

/// What the model is told about one call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CallResult {
    pub id: String,
    pub output: Output,
}

/// What a tool gave back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Output {
    /// The text that the model reads. Never empty.
    pub text: String,
    /// Whether the tool ran and did its job.
    pub success: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) images: Vec<Image>,
}

impl Output {
    pub(crate) fn failure(text: impl Into<String>) -> Self {
        Self { text: text.into(), success: false, images: Vec::new() }
    }
}

impl From<toolbang_tools::Reply> for Output {
    fn from(reply: toolbang_tools::Reply) -> Self {
        let images = reply
            .images
            .into_iter()
            .map(|image| Image { media_type: image.mime_type, base64: BASE64.encode(image.data) });
        Self { text: reply.text, success: !reply.failed, images: images.collect() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Image {
    pub media_type: String,
    pub base64: String,
}

/// Tokens, as the provider counted them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    /// Prompt tokens that were neither read from the cache nor written to it.
    pub input: u64,
    /// Generated tokens, reasoning included.
    pub output: u64,
    /// Prompt tokens read from the provider's cache.
    pub cache_read: u64,
    /// Prompt tokens written to the provider's cache.
    pub cache_write: u64,
    /// The part of `output` that was reasoning.
    pub reasoning: u64,
}

impl Usage {
    /// Every token, each counted once.
    pub fn total(self) -> u64 {
        self.input + self.cache_read + self.cache_write + self.output
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input += other.input;
        self.output += other.output;
        self.cache_read += other.cache_read;
        self.cache_write += other.cache_write;
        self.reasoning += other.reasoning;
    }
}

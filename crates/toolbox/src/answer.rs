//! What a call gave, in the form that each front needs.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use serde_json::Value;
use toolbang_tools::output::Image;
use toolbang_tools::{Reply, Secrets};

use crate::{Found, Toolbox};

/// The outcome of a call.
#[derive(Debug)]
pub enum Answer {
    /// From a script, or from us.
    Reply(Reply),
    /// From another server, as it came.
    Server(CallToolResult),
    /// From `search_tools`.
    Found(Found),
}

impl Answer {
    /// Whether it is a tool error.
    pub fn failed(&self) -> bool {
        match self {
            Self::Reply(reply) => reply.failed,
            Self::Server(result) => result.is_error == Some(true),
            Self::Found(_) => false,
        }
    }

    /// Text and images, whole and unmasked.
    pub(crate) fn into_raw_reply(self) -> Reply {
        match self {
            Self::Reply(reply) => reply,
            Self::Found(found) => Reply::success(found.to_json()),
            Self::Server(result) => flatten(result),
        }
    }

    /// For a model that we talk to ourselves: another server's text is cleaned, masked and cut as a script's is.
    pub fn into_reply(self, toolbox: &Toolbox) -> Reply {
        let is_shaped = !matches!(self, Self::Server(_));
        let reply = self.into_raw_reply();
        if is_shaped { reply } else { Reply { text: toolbox.shape("server", &reply.text), ..reply } }
    }

    /// For an MCP client: another server's result is unchanged but for secrets.
    pub fn into_result(self, toolbox: &Toolbox) -> CallToolResult {
        if let Self::Server(mut result) = self {
            mask_result(&mut result, &toolbox.secrets());
            result.result_type = None;
            return result;
        }
        let Reply { text, images, failed, .. } = self.into_raw_reply();
        let images = images.into_iter().map(|image| ContentBlock::image(BASE64.encode(image.data), image.mime_type));
        let content = images.chain([ContentBlock::text(text)]).collect();
        if failed { CallToolResult::error(content) } else { CallToolResult::success(content) }
    }
}

fn flatten(result: CallToolResult) -> Reply {
    let (text, failed) = (text_of(&result), result.is_error == Some(true));
    let images = result.content.into_iter().filter_map(|block| match block {
        ContentBlock::Image(image) => Some(Image { data: BASE64.decode(image.data).ok()?, mime_type: image.mime_type }),
        _ => None,
    });
    Reply { text, images: images.collect(), failed, transcript: None }
}

/// Everything in another server's result but its images.
pub(crate) fn text_of(result: &CallToolResult) -> String {
    let mut texts: Vec<Cow<'_, str>> = Vec::new();
    for block in &result.content {
        match block {
            ContentBlock::Text(text) => texts.push(text.text.as_str().into()),
            ContentBlock::Image(_) => {}
            ContentBlock::ResourceLink(link) => texts.push(format!("[{}]({})", link.name, link.uri).into()),
            ContentBlock::Resource(embedded) => texts.push(match &embedded.resource {
                ResourceContents::TextResourceContents { text, .. } => text.into(),
                _ => "[a binary resource, not shown]".into(),
            }),
            _ => texts.push("[audio or other media, not shown]".into()),
        }
    }
    if texts.is_empty() {
        texts.extend(result.structured_content.as_ref().map(|value| value.to_string().into()));
    }
    texts.join("\n")
}

fn mask_result(result: &mut CallToolResult, secrets: &Secrets) {
    for block in &mut result.content {
        match block {
            ContentBlock::Text(text) => mask_text(&mut text.text, secrets),
            ContentBlock::ResourceLink(link) => mask_text(&mut link.uri, secrets),
            ContentBlock::Resource(embedded) => {
                if let ResourceContents::TextResourceContents { text, .. } = &mut embedded.resource {
                    mask_text(text, secrets);
                }
            }
            _ => {}
        }
    }
    let meta = result.meta.iter_mut().flat_map(|meta| meta.0.values_mut());
    let mut pending: Vec<&mut Value> = result.structured_content.iter_mut().chain(meta).collect();
    while let Some(value) = pending.pop() {
        match value {
            Value::String(text) => mask_text(text, secrets),
            Value::Array(items) => pending.extend(items),
            Value::Object(fields) => pending.extend(fields.values_mut()),
            _ => {}
        }
    }
}

fn mask_text(text: &mut String, secrets: &Secrets) {
    if secrets.name_in(text.as_bytes()).is_some() {
        *text = secrets.mask(text);
    }
}

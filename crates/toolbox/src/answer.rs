//! What a call gave, in the form that each front needs.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use toolbang_tools::Reply;
use toolbang_tools::output::Image;

use crate::masking::{WITHHELD, mask_result};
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

    /// For a model that we talk to ourselves, with secrets masked. Another server's text is cleaned and cut too.
    pub fn into_reply(self, toolbox: &Toolbox) -> Reply {
        let is_shaped = !matches!(self, Self::Server(_));
        let (mut reply, secrets) = (self.into_raw_reply(), toolbox.secrets());
        if reply.images.extract_if(.., |image| secrets.name_in(&image.data).is_some()).count() > 0 {
            reply.text.extend(["\n", WITHHELD]);
        }
        let text = if is_shaped { secrets.mask(&reply.text) } else { toolbox.shape("server", &reply.text) };
        Reply { text, ..reply }
    }

    /// For an MCP client, with secrets masked. Another server's result is otherwise unchanged.
    pub fn into_result(self, toolbox: &Toolbox) -> CallToolResult {
        let mut result = if let Self::Server(mut result) = self {
            result.result_type = None;
            result
        } else {
            let Reply { text, images, failed, .. } = self.into_raw_reply();
            let images =
                images.into_iter().map(|image| ContentBlock::image(BASE64.encode(image.data), image.mime_type));
            let content = images.chain([ContentBlock::text(text)]).collect();
            if failed { CallToolResult::error(content) } else { CallToolResult::success(content) }
        };
        mask_result(&mut result, &toolbox.secrets());
        result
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

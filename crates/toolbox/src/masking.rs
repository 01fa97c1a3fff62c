//! Masks what MCP carries, and leaves it valid.

use std::sync::Arc;

use rmcp::model::{CallToolResult, ContentBlock, EmbeddedResource, JsonObject, ResourceContents};
use serde_json::Value;
use toolbang_tools::Secrets;

use crate::Definition;

/// What a call is matched by, or a schema is made of. A weak secret such as `password` may be a parameter's name too.
const STRUCTURAL_KEYS: [&str; 5] = ["$ref", "$schema", "format", "required", "type"];

/// Stands for an image or another part that a mask would break.
pub(crate) const WITHHELD: &str = "[a part that holds a secret, not shown]";

/// Masks a tool's result. Media that hold a secret are left out, as a mask would break them.
pub(crate) fn mask_result(result: &mut CallToolResult, secrets: &Secrets) {
    if secrets.is_empty() {
        return;
    }
    for block in &mut result.content {
        let media = match block {
            ContentBlock::Text(text) if text.meta.is_none() => {
                secrets.mask_in_place(&mut text.text);
                continue;
            }
            ContentBlock::Image(image) => &image.data,
            ContentBlock::Audio(audio) => &audio.data,
            ContentBlock::Resource(EmbeddedResource {
                resource: ResourceContents::BlobResourceContents { blob, .. },
                ..
            }) => blob,
            _ => "",
        };
        let masked = secrets.name_in(media.as_bytes()).is_none().then(|| secrets.masked(block.clone())).flatten();
        *block = masked.unwrap_or_else(|| ContentBlock::text(WITHHELD));
    }
    let meta = result.meta.iter_mut().flat_map(|meta| meta.0.values_mut());
    for value in result.structured_content.iter_mut().chain(meta) {
        secrets.mask_json(value);
    }
}

/// Masks what tools say of themselves, and leaves the names that they and their parameters are called by.
pub fn mask_definitions(definitions: &mut [Definition], secrets: &Secrets) {
    if secrets.is_empty() {
        return;
    }
    for definition in definitions {
        let titles = definition.annotations.iter_mut().flat_map(|hints| &mut hints.title);
        let icons = definition.icons.iter_mut().flatten().map(|icon| &mut icon.src);
        let description = definition.description.iter_mut().map(std::borrow::Cow::to_mut);
        for text in description.chain(&mut definition.title).chain(titles).chain(icons) {
            secrets.mask_in_place(text);
        }
        let schemas = [&mut definition.input_schema].into_iter().chain(&mut definition.output_schema);
        for fields in schemas.map(Arc::make_mut).chain(definition.meta.iter_mut().map(|meta| &mut meta.0)) {
            mask_fields(fields, secrets);
        }
    }
}

fn mask_fields(fields: &mut JsonObject, secrets: &Secrets) {
    // An object under such a key is the schema of a parameter with that name.
    for (_, value) in fields.iter_mut().filter(|(key, value)| value.is_object() || !STRUCTURAL_KEYS.contains(&&***key))
    {
        mask_value(value, secrets);
    }
}

fn mask_value(value: &mut Value, secrets: &Secrets) {
    match value {
        Value::Object(fields) => mask_fields(fields, secrets),
        Value::Array(items) => items.iter_mut().for_each(|item| mask_value(item, secrets)),
        _ => drop(secrets.mask_json(value)),
    }
}

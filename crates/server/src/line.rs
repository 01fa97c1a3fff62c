//! Reads one line from a client. A request that cannot be read is still answered, so that nobody waits for it.

use std::fmt;

use rmcp::ErrorData;
use rmcp::model::{
    CallToolRequest, CallToolRequestMethod, CallToolRequestParams, ClientJsonRpcMessage, ClientRequest,
    InitializeRequest, InputResponses, JsonObject, ListToolsRequest, RequestId, RequestMetaObject,
};
use serde::de::{DeserializeOwned, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer as _};

/// Room for 16 MiB of arguments, however they are escaped in practice.
pub(crate) const MAX_LINE_BYTES: usize = 64 << 20;

pub(crate) enum Line {
    Message(Box<ClientJsonRpcMessage>),
    /// What the client says to a request of ours.
    Response(Box<ClientJsonRpcMessage>),
    Faulty(ErrorData, RequestId),
    /// There is nobody to answer: it is blank, or garbage.
    Ignored,
}

pub(crate) fn read(line: &[u8]) -> Line {
    let line = toolbang_tools::text::without_bom(line);
    let call_error = match call(line) {
        Ok(message) => return Line::Message(Box::new(message)),
        Err(error) => error,
    };
    let mut envelope = Envelope::default();
    let well_formed = serde_json::Deserializer::from_slice(line).deserialize_map(&mut envelope);
    let parsed = match (envelope.method.as_deref(), envelope.id.clone(), well_formed) {
        (_, _, Err(error)) => Err(error),
        // A response is never answered, even if it cannot be read.
        (None, ..) => return serde_json::from_slice(line).map_or(Line::Ignored, Line::Response),
        // rmcp would try each kind of request in turn. These are the ones that someone is waiting for.
        (Some("tools/call"), Some(_), _) => Err(call_error),
        (Some("tools/list"), Some(id), _) => request::<ListToolsRequest>(line, id),
        (Some("initialize"), Some(id), _) => request::<InitializeRequest>(line, id),
        _ => serde_json::from_slice(line),
    };
    match (parsed, envelope.id) {
        (Ok(message), _) => Line::Message(Box::new(message)),
        (Err(_), Some(id)) if line.len() >= MAX_LINE_BYTES => {
            Line::Faulty(ErrorData::invalid_request("the request is too large; arguments may take 16 MiB", None), id)
        }
        (Err(error), Some(id)) => {
            Line::Faulty(ErrorData::invalid_params(format!("the request cannot be read: {error}"), None), id)
        }
        (Err(error), None) => {
            tracing::debug!("ignoring a line: {error}");
            Line::Ignored
        }
    }
}

fn request<T: DeserializeOwned + Into<ClientRequest>>(
    line: &[u8],
    id: RequestId,
) -> serde_json::Result<ClientJsonRpcMessage> {
    Ok(ClientJsonRpcMessage::request(serde_json::from_slice::<T>(line)?.into(), id))
}

/// Most lines are calls, so this is tried first. Unlike rmcp, this takes `"arguments": null`, which some clients send for none.
fn call(line: &[u8]) -> serde_json::Result<ClientJsonRpcMessage> {
    #[derive(Deserialize)]
    struct Message {
        id: RequestId,
        #[serde(rename = "method")]
        _method: CallToolRequestMethod,
        params: Params,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Params {
        name: String,
        arguments: Option<JsonObject>,
        input_responses: Option<InputResponses>,
        request_state: Option<String>,
        #[serde(rename = "_meta")]
        meta: Option<RequestMetaObject>,
    }
    let Message { id, params: Params { name, arguments, input_responses, request_state, meta }, .. } =
        serde_json::from_slice(line)?;
    let mut params = CallToolRequestParams::new(name).with_arguments(arguments.unwrap_or_default());
    (params.input_responses, params.request_state) = (input_responses, request_state);
    let mut request = CallToolRequest::new(params);
    if let Some(meta) = meta {
        request.extensions.insert(meta);
    }
    Ok(ClientJsonRpcMessage::request(request.into(), id))
}

/// Filled in while reading, so that it keeps what came before a fault.
#[derive(Default)]
struct Envelope {
    id: Option<RequestId>,
    method: Option<String>,
}

impl<'de> Visitor<'de> for &mut Envelope {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a JSON-RPC message")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(key) = fields.next_key::<&str>()? {
            match key {
                "id" => self.id = fields.next_value()?,
                "method" => self.method = fields.next_value()?,
                _ => drop(fields.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}

//! The toolbox as an MCP server, in both eras of the protocol, on stdio or HTTP.

mod changes;
mod client;
mod handler;
mod http;
mod line;
mod question;
mod session;
mod stdio;

use std::io;

pub use http::{HttpOptions, HttpServer};
pub use stdio::serve_stdio;

/// Why the server cannot run.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum ServeError {
    #[error("the MCP handshake failed: {0}")]
    Handshake(String),
    #[error("cannot listen on `{address}`: {cause}; give a free PORT or HOST:PORT")]
    Listen { address: String, cause: io::Error },
    #[error("`{0}` can be reached from other hosts, so it needs a token; drop --no-token, or listen on 127.0.0.1")]
    Unprotected(String),
}

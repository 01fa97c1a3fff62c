//! What can go wrong with another server.

use std::io;
use std::time::Duration;

use toolbang_tools::http::HttpClientError;

/// Why a call of another server's tool has no result. Each message tells a model its next move.
///
/// A `reason` is what went wrong, after masking, because a server may repeat its credentials in a complaint.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum ServerError {
    #[error("The server `{0}` is not trusted. Ask the user to run `toolbang trust {0}`.")]
    Untrusted(String),
    #[error("The tool did not run, as the settings of the server `{0}` have just changed. Call it again.")]
    Redeclared(String),
    #[error(
        "The server `{server}` is not available: {reason}\n\
         It is tried again on the next call; if that fails too, tell the user."
    )]
    Unavailable { server: String, reason: String },
    #[error("The server `{server}` refused the call: {reason}")]
    Refused { server: String, reason: String },
    #[error(
        "The server `{server}` failed during the call, which may or may not have had its effect: {reason}\n\
         It restarts on the next call."
    )]
    Broken { server: String, reason: String },
    #[error("Cancelled before it finished.")]
    Cancelled,
}

/// Why a session did not start, or has ended. Each message is a phrase about the server.
#[derive(Debug, thiserror::Error)]
pub(super) enum ConnectionError {
    #[error("it needs {0}, which is not set where toolbang was started")]
    MissingVariable(String),
    #[error("its variable {0} holds a NUL")]
    NulInVariable(String),
    #[error("its command `{command}` was not found (arguments go in `args`). PATH is {search_path}")]
    CommandNotFound { command: String, search_path: String },
    #[error("it cannot be started: {0}")]
    Start(io::Error),
    #[error("its `url` is not one: {0}")]
    BadUrl(String),
    #[error("its header `{0}` holds a character that HTTP does not allow")]
    BadHeader(String),
    #[error(transparent)]
    Http(#[from] HttpClientError),
    /// The handshake failed in a way that the protocol's other era might not.
    #[error("{0}")]
    Handshake(String),
    #[error("{0}")]
    Transport(String),
    #[error("it did not list its tools: {0}")]
    NoList(String),
    #[error("its list of tools did not end within {0} pages")]
    EndlessList(usize),
    #[error("it did not answer within {0:?} of its start")]
    SlowStart(Duration),
    #[error("it did not answer within {0:?}")]
    SlowCall(Duration),
    /// What became of its process, with the last that it wrote.
    #[error("{0}")]
    Ended(String),
    #[error("it is shutting down")]
    ShuttingDown,
}

//! Other MCP servers as sources of tools.
//!
//! A server starts when it is first needed and then stays. What it listed is remembered on disk, so that most
//! conversations list its tools without starting it.

mod cache;
mod connection;
mod declaration;
mod error;
mod server;
mod tool;

pub use declaration::{Declaration, shared_server_variables};
pub use error::ServerError;
pub use server::ServerState;
pub(crate) use server::{Listing, Server};
pub use tool::ServerTool;

//! Other MCP servers as sources of tools.
//!
//! A server starts when it is first needed and then stays. What it listed is remembered on disk, so that most
//! conversations list its tools without starting it.

mod connection;
mod declaration;
mod memory;
mod server;
mod tool;

pub use declaration::Declaration;
pub use server::ServerState;
pub(crate) use server::{Listing, Server};
pub use tool::RemoteTool;

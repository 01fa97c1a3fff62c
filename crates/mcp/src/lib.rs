//! The catalog as an MCP server, and other MCP servers as tools.
//!
//! The [`Toolbox`] is the one way through a call: resolve, check the arguments, decide permission, run, shape the
//! result. [`serve_stdio`], [`HttpServer`], `toolbang call` and `toolbang run` are fronts on it.

mod http_client;
mod remote;
mod server;
mod toolbox;

pub use http_client::{HttpClientError, http_client, with_causes};
pub use remote::{Declaration, RemoteTool, ServerState};
/// A tool as a model is told of it: `name`, `description` and `input_schema`.
pub use rmcp::model::Tool as Definition;
pub use server::{HttpOptions, HttpServer, ServeError, serve_stdio};
pub use toolbox::{Answer, Call, Found, Inventory, Offer, Source, Toolbox, search_folder, skill_folders};

//! The catalog as an MCP server, and other MCP servers as tools.

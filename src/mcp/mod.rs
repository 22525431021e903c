//! Serves the engine to an MCP client.

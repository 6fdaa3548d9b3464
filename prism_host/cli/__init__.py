"""The `prism` command, the bridge to MCP clients, and the editors' hooks."""

"""The MCP gateway: many servers behind three tools."""

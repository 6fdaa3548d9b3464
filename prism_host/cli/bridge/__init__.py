"""`prism mcp`: an MCP server on standard input and output that relays to a Prism server.

It speaks JSON-RPC itself. Importing the MCP SDK's server took over a second of CPU and 57 MB,
which alone breaks the promise to answer `initialize` within a second, and a relay needs only
four methods. The tests hold it to the protocol with the SDK's client.
"""

"""`whichtool mcp`: many MCP servers behind three tools.

From the client inwards:

    serving, stdio          the process, over stdio or HTTP
    gateway                 the MCP server: which part answers which request. Start here.
    tools                   the three tools, with search, index, arguments, pins and usage
    resources, prompts      passed through; events tells clients of their changes
    directory, patterns     every server's allowed tools, by name
    relay, caller           one request on its way to a server, and its client's end
    upstream                one server, restarted with back-off
    connection, listing     one session with it: its lists, its events, whether it hangs
    link, child, reaper     one transport to it: HTTP, or a process that can't outlive ours

config, entry and variables read the config files. wire, changes and logs serve all of them.

MCP has two generations. The older begins with a handshake, and lets a server ask its client
questions in mid-call. The newer (2026-07-28) is stateless. Either may be on either side.
"""

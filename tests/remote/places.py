"""The MCP server, over HTTP."""

from starlette.responses import JSONResponse

from tests.remote.hosting import Hosted
from tests.remote.mcp_servers import build


class Places(Hosted):
    def __init__(self, sessions=False):
        super().__init__()
        self.url, self.ran, self.extra_tools = f"{self.origin}/mcp", [], []
        self.annotations = None
        if sessions:
            self.intercept = refuse_discovery

    def app(self):
        server = build(self.ran, self.cut_connections)
        for name in self.extra_tools:
            server.add_tool(answering(name), name=name, annotations=self.annotations)
        return server.streamable_http_app()


def answering(name):
    return lambda: f"ran {name}"


def refuse_discovery(path, headers):
    """As servers from before 2026 do, which makes a client open a session."""
    if headers.get("mcp-method") == "server/discover":
        return JSONResponse({"jsonrpc": "2.0", "id": None, "error": {"code": -32600, "message": "No session"}}, 400)

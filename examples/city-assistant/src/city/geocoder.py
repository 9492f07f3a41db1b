"""An MCP server, over HTTP, that turns landmarks into coordinates."""

import os

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from starlette.requests import Request
from starlette.responses import JSONResponse

from .catalogue import table, words
from .places import Place

LANDMARKS = table("landmarks")
server = MCPServer("geocoder", log_level="WARNING")


@server.tool()
def geocode(landmark: str) -> Place:
    """Give the city and coordinates of a landmark: "where is the Pantheon?"."""
    for row in LANDMARKS:
        names = filter(None, [row["name"], *row["aliases"].split("|")])
        spellings = [words(f"{name} {city}") for name in names for city in ("", row["city"], f"in {row['city']}")]
        if words(landmark) in spellings:
            return Place.model_validate(row)
    known = ", ".join(row["name"] for row in LANDMARKS)
    raise ToolError(f"I do not know a landmark called {landmark!r}. I know: {known}.")


@server.custom_route("/health", methods=["GET"])
async def health(_: Request) -> JSONResponse:
    return JSONResponse({"status": "ok", "landmarks": len(LANDMARKS)})


if __name__ == "__main__":
    server.run("streamable-http", port=int(os.environ.get("PORT", "8090")), stateless_http=True, json_response=True)

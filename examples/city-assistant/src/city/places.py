"""Where things are, according to the geocoder."""

from math import cos, hypot, radians

from mcp import Client
from mcp.types import TextContent
from pydantic import BaseModel

from agent_core import McpServer, ToolError

GEOCODER = McpServer(name="geocoder", url="${GEOCODER_URL:-http://127.0.0.1:8090}/mcp")
KM_PER_DEGREE = 111.2


class Place(BaseModel):
    name: str
    city: str
    latitude: float
    longitude: float

    def km_to(self, other: "Place") -> float:
        """Treat the ground as flat, which is close enough within a city."""
        east = (self.longitude - other.longitude) * cos(radians(self.latitude))
        return KM_PER_DEGREE * hypot(self.latitude - other.latitude, east)


async def locate(landmark: str) -> Place:
    """Ask the geocoder from code, so that no model has a chance to make coordinates up."""
    try:
        async with Client(GEOCODER.resolved().url, read_timeout_seconds=10) as client:
            result = await client.call_tool("geocode", {"landmark": landmark})
    except Exception as error:
        raise ToolError("The geocoder is not answering. Search by city instead, or try again later.") from error
    if result.is_error:
        raise ToolError(" ".join(part.text for part in result.content if isinstance(part, TextContent)))
    return Place.model_validate(result.structured_content)

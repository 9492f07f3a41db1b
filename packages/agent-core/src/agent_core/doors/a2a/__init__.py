"""The A2A door: JSON-RPC in versions 1.0 and 0.3, for the assistant and for each specialist."""

from ..door import Door
from ..jsonrpc import refuse

CARD = "/.well-known/agent-card.json"
CARDS = (CARD, f"/a2a{CARD}", f"/a2a/{{name}}{CARD}")

door = Door(
    open_routes=f"{__name__}.endpoints:open_routes", paths=("/a2a", "/a2a/{rest:path}"), public=CARDS, refuse=refuse
)

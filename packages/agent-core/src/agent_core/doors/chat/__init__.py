"""The Chat Completions door. The client keeps the transcript, so nothing is stored and no approval can be asked."""

from ..door import Door
from ..openai_api import refuse
from .endpoints import open_routes

door = Door(
    open_routes=open_routes,
    paths=tuple(root + path for root in ("", "/v1") for path in ("/chat/completions", "/models", "/models/{name}")),
    refuse=refuse,
)

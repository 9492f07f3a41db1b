"""The Responses door, which is also what Foundry calls in a hosted agent.

The agent server SDK builds and checks the events. Its host is not used: that keeps every streamed response in memory
for as long as the process lives, and wants a second copy of each conversation.
"""

from ..door import Door
from ..openai_api import refuse

door = Door(
    open_routes=f"{__name__}.endpoints:open_routes",
    paths=tuple(
        f"{root}/{noun}{rest}"
        for root in ("", "/v1")
        for noun in ("responses", "conversations")
        for rest in ("", "/{rest:path}")
    ),
    refuse=refuse,
)

"""One adapter a door, each on that protocol's official client. The suite and the benchmark find them here.

A module exports `CLIENTS`, a list of `DoorClient` subclasses.
"""

import pkgutil
from dataclasses import dataclass, field
from importlib import import_module


@dataclass
class Said:
    """How a turn ended, as the door's user sees it."""

    text: str = ""
    error: str | None = None
    """The failure as the door words it, with our error code in it. A failure is returned, never raised."""
    approvals: list[str] = field(default_factory=list)
    """Whatever `decide` needs, one for each request."""
    raw: str = ""
    """Everything that came back, for tests of what must not show."""


class DoorClient:
    """One caller's side of one conversation. It must go on working when the server is restarted."""

    name: str
    approvals = True
    """False where the door cannot ask for approval."""
    stored = True
    """False where the client keeps the transcript."""
    images = True
    """False where the door cannot carry an image."""

    def __init__(self, url, key, conversation):
        """`conversation` is a fresh id, for doors where the client chooses one. Two clients may be given the same."""
        self.url, self.key, self.conversation = url, key, conversation

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        pass

    async def say(self, text, *, image=None, stream=False) -> Said:
        """Send the next message, with `image` as a data: URI. A door with only one way ignores `stream`."""
        raise NotImplementedError

    async def decide(self, approval, approve=True, *, url=None) -> Said:
        """Decide one of `Said.approvals`; at the replica `url`, if that is given."""
        raise NotImplementedError


def all_clients():
    modules = [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    return [client for module in modules for client in module.CLIENTS]

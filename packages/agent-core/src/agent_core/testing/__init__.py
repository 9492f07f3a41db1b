"""The test kit for specialists. pytest loads its fixtures by itself; these names are for annotations."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .assistant import Assistant
    from .chat import Chat, Reply
    from .scripted import ScriptedModel

# Every pytest run imports this package, and most have no use for the framework.
_HOMES = {"Assistant": ".assistant", "Chat": ".chat", "Reply": ".chat", "ScriptedModel": ".scripted"}

__all__ = ["Assistant", "Chat", "Reply", "ScriptedModel"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES[name], __name__), name)

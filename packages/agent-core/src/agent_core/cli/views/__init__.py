"""Shows events. A view does not know where they come from."""

import sys
from typing import TYPE_CHECKING

from .base import JsonView, View

if TYPE_CHECKING:
    from .text import TextView

__all__ = ["View", "choose_view", "text_view"]


def choose_view(as_json: bool, user: str) -> View:
    return JsonView() if as_json else text_view(user)


def text_view(user: str) -> "TextView":
    if sys.stdout.isatty():
        from .terminal import TerminalView

        return TerminalView(user)
    from .text import TextView

    return TextView(user)

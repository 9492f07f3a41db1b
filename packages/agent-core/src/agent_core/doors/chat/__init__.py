"""The Chat Completions door."""

from contextlib import nullcontext

from ..door import Door

door = Door(open_routes=lambda _: nullcontext([]), paths=())

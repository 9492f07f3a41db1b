"""What every view does, and the one for programs."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Generator
from contextlib import contextmanager

from ...events import Event
from ..output import print_json


class View(ABC):
    def __init__(self) -> None:
        # Kept, since `sys.stdout` is pointed elsewhere while specialists run.
        self.out = sys.stdout

    @contextmanager
    def turn(self) -> Generator[None]:
        """Surround one turn's events."""
        yield

    @abstractmethod
    def show(self, event: Event) -> None: ...


class JsonView(View):
    def show(self, event: Event) -> None:
        print_json(event, self.out)

"""Tells agent, chat and function middleware apart, by asking the framework where each fits."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

from agent_framework import ChatMiddlewareLayer, FunctionInvocationLayer, SessionContext
from agent_framework.exceptions import MiddlewareException


class _Layers(FunctionInvocationLayer[Any], ChatMiddlewareLayer[Any]):  # pyright: ignore[reportIncompatibleMethodOverride]
    pass


@dataclass
class ByKind:
    agent: list[Any] = field(default_factory=list[Any])
    chat: list[Any] = field(default_factory=list[Any])
    function: list[Any] = field(default_factory=list[Any])

    @classmethod
    def sort(cls, middleware: Iterable[Any]) -> Self:
        kinds = cls()
        for item in middleware:
            try:
                # Takes chat and function middleware, and refuses the rest.
                SessionContext(input_messages=[]).extend_middleware("probe", item)
            except MiddlewareException:
                kinds.agent.append(item)
            else:
                (kinds.function if _Layers(middleware=[item]).function_middleware else kinds.chat).append(item)
        return kinds

    @property
    def may_change_text(self) -> bool:
        """Whether any of it could rewrite or block an answer. Setting `observes_only = True` on it says it will not."""
        return any(not getattr(item, "observes_only", False) for item in (*self.agent, *self.chat))

"""Lets a tool ask the project's model for a small structured judgement."""

import asyncio
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeVar

from pydantic import BaseModel
from pydantic_core import CoreSchema, core_schema

if TYPE_CHECKING:
    from ..scope import AgentRun

T = TypeVar("T", bound=BaseModel)


class Model:
    """A parameter of this type is filled in, and hidden from the model. Its calls are part of the turn."""

    def __init__(self, run: "AgentRun") -> None:
        self._run = run

    async def ask(self, output: type[T], instructions: str, text: str, *, model: str = "fast") -> T:
        """Return the model's answer, or raise `ToolError`. It sees `instructions` and `text`, and no history."""
        return output.model_validate_json(await self._run.ask(output, instructions, text, model))

    async def ask_each(
        self, output: type[T], instructions: str, texts: Iterable[str], *, model: str = "fast", at_once: int = 3
    ) -> list[T]:
        """Ask about each text, and return the answers in order. The first failure stops the rest."""
        if at_once < 1:
            raise ValueError("at_once must be at least 1")
        slots = asyncio.Semaphore(at_once)

        async def ask(text: str) -> T:
            async with slots:
                return await self.ask(output, instructions, text, model=model)

        tasks = [asyncio.create_task(ask(text)) for text in texts]
        try:
            return await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> CoreSchema:
        # `@tool` builds a schema from every parameter, before we can take this one out.
        return core_schema.any_schema()

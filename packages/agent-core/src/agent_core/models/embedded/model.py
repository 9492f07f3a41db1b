"""The engine as one response uses it, with a count of what that cost."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass

from .engine import Engine, Piece, Prompt
from .evidence import Similarity


@dataclass(kw_only=True)
class Model:
    engine: Engine
    similarity: Similarity
    input_tokens: int = 0
    output_tokens: int = 0
    cut_off: bool = False

    async def stream(self, prompt: Prompt) -> AsyncGenerator[str]:
        async with aclosing(self.engine.generate(prompt)) as pieces:
            async for piece in pieces:
                self._count(piece)
                yield piece.text

    async def complete(self, prompt: Prompt) -> str:
        """Return the whole text, or nothing if it was cut off."""
        text = "".join([piece async for piece in self.stream(prompt)])
        cut_off, self.cut_off = self.cut_off, False
        return "" if cut_off else text

    async def weigh(self, text: str, endings: Sequence[str]) -> list[float]:
        weights, cost = await self.engine.weigh(text, endings)
        self._count(cost)
        return weights

    def _count(self, piece: Piece) -> None:
        self.input_tokens += piece.input_tokens
        self.output_tokens += piece.output_tokens
        self.cut_off = piece.cut_off

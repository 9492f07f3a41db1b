"""Join a stream's small pieces, since each chunk pays for every layer of the framework that it passes."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable, Callable
from typing import Any, NamedTuple

Json = dict[str, Any]

HOLD_SECONDS = 0.05


class Piece(NamedTuple):
    """An event that only adds `holder[field]` to the end of `target`."""

    target: object
    holder: Json
    field: str


async def joined(events: AsyncIterable[Json], piece_of: Callable[[Json], Piece | None]) -> AsyncGenerator[Json]:
    """Yield `events` in order, with neighbouring pieces of one target as one event.

    The first piece and every other kind of event pass at once, so an answer starts and ends no later for this.
    Other pieces wait for at most `HOLD_SECONDS`.
    """
    held: list[tuple[Json, Piece | None, list[str]]] = []
    ready = asyncio.Event()

    async def read() -> None:
        started = False
        async for event in events:
            piece = piece_of(event)
            if not piece or not started:
                started = started or bool(piece)
                held.append((event, None, []))
                ready.set()
            elif held and (last := held[-1][1]) and last.target == piece.target:
                held[-1][2].append(piece.holder[piece.field])
            else:
                held.append((event, piece, [piece.holder[piece.field]]))
                asyncio.get_running_loop().call_later(HOLD_SECONDS, ready.set)

    reader = asyncio.create_task(read())
    reader.add_done_callback(lambda _: ready.set())
    try:
        while held or not reader.done():
            await ready.wait()
            if not reader.done():
                ready.clear()
            batch, held = held, []
            for event, piece, texts in batch:
                if piece:
                    piece.holder[piece.field] = "".join(texts)
                yield event
        reader.result()
    finally:
        reader.cancel()
        await asyncio.gather(reader, return_exceptions=True)

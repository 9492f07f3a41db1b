"""Join a stream's small pieces, since each chunk pays for every layer of the framework that it passes."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable, Callable
from typing import Any, NamedTuple

Json = dict[str, Any]

HOLD_SECONDS = 0.08
_WAITED_SECONDS = 0.002


class Piece(NamedTuple):
    """An event that only adds `holder[field]` to the end of `target`."""

    target: object
    holder: Json
    field: str
    is_call: bool = False


async def joined(events: AsyncIterable[Json], piece_of: Callable[[Json], Piece | None]) -> AsyncGenerator[Json]:
    """Yield `events` in order, with neighbouring pieces of one target as one event.

    The first piece passes at once. While text trickles in, the socket is read only every `HOLD_SECONDS`, since waking
    up for a piece costs more than handling it.
    """
    held: list[tuple[Json, Piece | None, list[str]]] = []
    ready = asyncio.Event()

    async def read() -> None:
        loop = asyncio.get_running_loop()
        started, asked, flush = False, loop.time(), None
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
                flush = loop.call_later(HOLD_SECONDS, ready.set)
            # Pieces that had arrived already are taken at once, and so are a call's arguments, which hold up a tool.
            if piece and not piece.is_call and loop.time() - asked > _WAITED_SECONDS:
                if flush:
                    flush.cancel()
                ready.set()
                await asyncio.sleep(HOLD_SECONDS)
            asked = loop.time()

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

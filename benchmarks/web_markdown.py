"""What the web chat's Markdown costs the server, for replies that stream four characters at a time.

python -m benchmarks.web_markdown
"""

import asyncio
import time

from agent_core.doors.bodies import frame
from agent_core.doors.web.live import Html, with_html
from agent_core.events import Error, Text

SHAPES = {
    "Paragraphs": ("", "Some **bold** words, a [link](https://example.com) and `code`, in a sentence. " * 3 + "\n\n"),
    "One code block": ("```\n", "total = total + price * count\n"),
    "One table": ("| Item | Count | Price |\n|---|---|---|\n", "| A box of pens | 12 | 4.50 EUR |\n"),
}
SIZES = (1_000, 10_000, 100_000)


async def measure(text):
    async def events():
        for start in range(0, len(text), 4):
            yield Text(agent="a", delta=text[start : start + 4])
        yield Error(conversation=None, code="cancelled", message="")

    started = time.process_time()
    sent = sum([len(frame(event)) async for event in with_html(events()) if isinstance(event, Html)])
    return f"{(time.process_time() - started) * 1000:,.0f} ms, {sent / 1000:,.0f} kB"


async def main():
    print("| Reply |", *(f"{size:,} characters |" for size in SIZES))
    print("|---" * (len(SIZES) + 1) + "|")
    for name, (head, part) in SHAPES.items():
        print(f"| {name} |", *[f"{await measure((head + part * size)[:size])} |" for size in SIZES])


if __name__ == "__main__":
    asyncio.run(main())

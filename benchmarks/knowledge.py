"""Time indexing and searching folders of short documents: `uv run python benchmarks/knowledge.py [SIZE ...]`."""

import asyncio
import itertools
import json
import logging
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from agent_core import Settings
from agent_core.knowledge import search_tool
from agent_core.knowledge.index import Index
from agent_core.models.encoder import load_encoder

QUERIES = 200


def write_documents(folder: Path, size: int, vocabulary: list[str], chance: random.Random) -> list[list[str]]:
    """Draw words by Zipf's law, so that some are in most documents, which is keyword search's worst case."""
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(vocabulary) + 1)))
    documents = [chance.choices(vocabulary, cum_weights=weights, k=30) for _ in range(size)]
    for number, words in enumerate(documents):
        path = folder / str(number // 100) / f"{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"# {' '.join(words[:3])}\n{' '.join(words[3:])}.\n", encoding="utf-8")
    return documents


async def measure(size: int, root: Path, vocabulary: list[str]) -> dict[str, str]:
    chance = random.Random(size)
    folder, settings = root / "documents", Settings(cache=root / "cache")
    documents = write_documents(folder, size, vocabulary, chance)
    search = search_tool("benchmark", folder, settings)

    cpu, wall = time.process_time(), time.perf_counter()
    answer = await search("anything")
    first = time.perf_counter() - wall
    while "still being indexed" in answer:
        await asyncio.sleep(1)
        answer = await search("anything")
    indexing = time.process_time() - cpu

    cpus: list[float] = []
    walls: list[float] = []
    found = 0
    for number in chance.choices(range(size), k=QUERIES):
        query = " ".join(chance.sample(documents[number], 6))
        cpu, wall = time.process_time(), time.perf_counter()
        answer = await search(query)
        cpus.append(time.process_time() - cpu)
        walls.append(time.perf_counter() - wall)
        found += f"/{number}.md" in answer

    index = Index(folder, settings)
    (folder / "0" / "0.md").write_text("Changed.", encoding="utf-8")
    cpu = time.thread_time()
    index.refresh()
    rescan = time.thread_time() - cpu
    return {
        "Documents": f"{size:,}",
        "First answer, wall": f"{first:.1f} s",
        "Whole index, CPU": f"{indexing:.1f} s",
        "Query CPU, median / p95": spread(cpus),
        "Query wall, median / p95": spread(walls),
        "Source found": f"{found / QUERIES:.0%}",
        "Check for changes, CPU": f"{rescan * 1000:.0f} ms",
        "Index file": f"{sum(path.stat().st_size for path in settings.cache.glob('knowledge/*')) / 1e6:.1f} MB",
    }


def spread(seconds: list[float]) -> str:
    return f"{statistics.median(seconds) * 1000:.1f} / {statistics.quantiles(seconds, n=20)[-1] * 1000:.1f} ms"


def main() -> None:
    # The encoder's own vocabulary is a ready list of English words, commonest first.
    tokenizer = load_encoder(Settings()).files[0].read_text(encoding="utf-8")
    vocabulary = [word for word in json.loads(tokenizer)["model"]["vocab"] if word.isalpha() and len(word) > 4][:10_000]
    # The thread that polls a large folder would report its removal at the end.
    logging.disable()
    for size in map(int, sys.argv[1:] or [100, 10_000]):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as root:
            for name, value in asyncio.run(measure(size, Path(root), vocabulary)).items():
                print(f"{name:28}{value}")
        print(flush=True)


if __name__ == "__main__":
    main()

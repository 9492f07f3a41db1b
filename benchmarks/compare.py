"""agent-core and its peers, side by side: `uv run benchmarks/compare.py DATA_FOLDER`.

The folder holds clinc150.jsonl. docs/performance.md gives the method.
"""

import argparse
import json
import statistics
from collections import defaultdict
from pathlib import Path

from arena import CONTENDERS, OURS, arena
from chart import chart
from throughput import throughput
from workload import catalogue, conversation

BEST_PEER = "OpenAI Agents SDK"
TURNS = 51
PACE = 0.01
MOST_SECONDS = 12
"""A conversation is stopped after this much CPU, and reported for the turns that it reached."""


def converse(contender, specialists, messages, *, stream=False, pace=0.0, mode="handoff"):
    plan = {"mode": mode, "stream": stream, "most_seconds": MOST_SECONDS}
    with arena(contender, specialists, messages, pace=pace, **plan) as place, place.drive("converse") as process:
        assert process.stdout.readline() == "warm\n", f"{contender} did not start"
        place.model.requests.clear()
        seconds = json.loads(process.communicate("\n")[0])
        requests, turns = place.model.requests, len(seconds)
        return {
            "cpu_ms": statistics.mean(seconds) * 1000,
            "request_kb": sum(request.size for request in requests) / turns / 1000,
            "model_calls": len(requests) / turns,
            "stored_kb": place.stored_bytes() / 1000,
            "turns": turns,
        }


def first_answer(contender, specialists, messages):
    with arena(contender, specialists, messages) as place:
        # The first start fills caches, as installing and one earlier run would have.
        runs = [float(place.drive("first").communicate()[0]) for _ in range(2)]
    return {"cpu_s": runs[-1]}


def measure(data, contenders, rows, rounds):
    """Take turns round by round, so that a change in the machine's speed falls on all alike."""
    results = defaultdict(lambda: defaultdict(list))
    for seed in range(rounds):
        ten, many, messages = catalogue(data, 10, seed), catalogue(data, 300, seed), conversation(data, TURNS, seed)
        for name in contenders:
            jobs = {"plain": (converse, ten, {}), "start": (first_answer, ten, {})}
            if name == OURS:
                jobs |= {"plain-300": (converse, many, {}), "start-300": (first_answer, many, {})}
            if name in (OURS, BEST_PEER):
                jobs["wordy"] = (converse, ten, {"messages": conversation(data, TURNS, seed, sentences=8)})
            # These take up to a minute each, and so run in the first round only.
            if not seed:
                jobs["streamed"] = (converse, ten, {"stream": True, "pace": PACE})
            if not seed and name != "Stock HandoffBuilder":
                jobs["http"] = (throughput, ten, {})
            for row, (job, specialists, options) in jobs.items():
                if row.partition("-")[0] in rows:
                    results[row][name].append(job(name, specialists, **{"messages": messages, **options}))
    return {
        row: {name: {key: statistics.median(run[key] for run in runs) for key in runs[0]} for name, runs in by.items()}
        for row, by in results.items()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=list(CONTENDERS), default=list(CONTENDERS))
    parser.add_argument("--rows", nargs="+", default=["plain", "wordy", "streamed", "start", "http"])
    parser.add_argument("--chart", type=Path, help="write an SVG here")
    options = parser.parse_args()
    results = measure(options.data, options.only, options.rows, options.rounds)
    if options.chart:
        options.chart.write_text(chart(results), encoding="utf-8")
    for row, by_contender in results.items():
        print(row)
        for name, figures in by_contender.items():
            print(f"  {name:26}", *(f"{key}={value:.2f}" for key, value in figures.items()))


if __name__ == "__main__":
    main()

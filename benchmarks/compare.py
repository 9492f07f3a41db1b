"""agent-core and its peers, side by side: `uv run benchmarks/compare.py DATA_FOLDER`.

The folder holds clinc150.jsonl. docs/performance.md gives the method.
"""

import argparse
import statistics
from collections import defaultdict
from pathlib import Path

from arena import CONTENDERS, LARGE, OURS, arena
from chart import chart
from conversing import TURNS, Entrant, converse
from throughput import throughput
from workload import catalogue, conversation

BEST_PEER = "OpenAI Agents SDK"
PACE = 0.01
ROWS = ["plain", "wordy", "streamed", "start", "http"]


def first_answer(entrant, messages):
    with arena(entrant.contender, entrant.specialists, messages) as place:
        # The first start fills caches, as installing and one earlier run would have.
        runs = [float(place.drive("first").communicate()[0]) for _ in range(2)]
    return {"cpu_s": runs[-1]}


def one_round(data, contenders, rows, seed):
    """Yield each row's name, with the figures of each contender."""
    messages = conversation(data, TURNS, seed)
    ten = {name: Entrant(name, catalogue(data, 10, seed)) for name in contenders}
    everyone = ten | ({LARGE: Entrant(OURS, catalogue(data, 300, seed))} if OURS in ten else {})
    if "plain" in rows:
        yield "plain", converse(everyone, messages)
    if "wordy" in rows:
        two = {name: entrant for name, entrant in ten.items() if name in (OURS, BEST_PEER)}
        yield "wordy", converse(two, conversation(data, TURNS, seed, sentences=8))
    if "start" in rows:
        yield "start", {name: first_answer(entrant, messages) for name, entrant in everyone.items()}
    # These take up to a minute for each contender, and so run in the first round only.
    if "streamed" in rows and not seed:
        yield "streamed", converse(ten, messages, stream=True, pace=PACE)
    if "http" in rows and not seed:
        served = [name for name in ten if name != "Stock HandoffBuilder"]
        yield "http", {name: throughput(name, ten[name].specialists, messages) for name in served}


def medians(rounds):
    return {
        name: {measure: statistics.median(each[name][measure] for each in rounds) for measure in figures}
        for name, figures in rounds[0].items()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=list(CONTENDERS), default=list(CONTENDERS))
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS)
    parser.add_argument("--chart", type=Path, help="write an SVG here")
    options = parser.parse_args()
    rounds = defaultdict(list)
    for seed in range(options.rounds):
        for row, figures in one_round(options.data, options.only, options.rows, seed):
            rounds[row].append(figures)
    results = {row: medians(each) for row, each in rounds.items()}
    if options.chart:
        options.chart.write_text(chart(results), encoding="utf-8")
    for row, by_contender in results.items():
        print(row)
        for name, figures in by_contender.items():
            print(f"  {name:28}", *(f"{key}={value:.2f}" for key, value in figures.items()))
        if "cpu_ms" in by_contender.get(OURS, ()) and BEST_PEER in by_contender:
            ratios = (each[BEST_PEER]["cpu_ms"] / each[OURS]["cpu_ms"] for each in rounds[row])
            print(f"  {BEST_PEER}'s CPU over ours, by round:", *(f"{ratio:.2f}" for ratio in ratios))


if __name__ == "__main__":
    main()

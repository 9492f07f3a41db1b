"""Measure the matcher's accuracy, the model calls that it saves, and its speed.

    uv run python benchmarks/routing.py DATA

DATA holds clinc150.jsonl and dialogues.jsonl, which docs/matcher.md describes.
"""

import argparse
import json
import random
import shutil
import tempfile
import time
import tracemalloc
from collections import defaultdict
from itertools import zip_longest
from pathlib import Path
from statistics import mean

from agent_core.config import AgentConfig
from agent_core.models.encoder import load_encoder
from agent_core.settings import Settings
from agent_router.matcher import ExampleMatcher

EXAMPLES = 20
CHATTY = {"small_talk", "meta"}
LOWER_IS_BETTER = {"routing calls a turn", "wrong moves", "guessed out of scope"}


def read(path, part):
    """Return the pool of examples, and alternate queries or dialogues: one half for tuning, the other held out."""
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    units = defaultdict(list)
    for number, row in enumerate(row for row in rows if row["split"] == "query"):
        units[row.get("dialogue_id") or number].append(row)
    halves = {"tuning": slice(0, None, 2), "held-out": slice(1, None, 2), "all": slice(None)}
    queries = [row for key in sorted(units)[halves[part]] for row in units[key]]
    return [row for row in rows if row["split"] == "example"], queries


def draw(pool, rng, *, by="label", spread=True, count=EXAMPLES):
    """Make a specialist of each label. Spread examples take each of its tasks in turn, as an author's would."""
    tasks = defaultdict(lambda: defaultdict(list))
    for row in rng.sample(pool, len(pool)):
        tasks[row[by]][row.get("intent") if spread else None].append(row["text"])
    return [
        AgentConfig(
            name=name,
            description=f"Helps with {name.replace('_', ' ')}.",
            examples=[text for turn in zip_longest(*tasks[name].values()) for text in turn if text][:count],
        )
        for name in sorted(tasks)
    ]


def first_turns(matcher, queries, by="label"):
    results = [(row[by], matcher.match(row["text"])) for row in queries]
    in_scope = [(label, match) for label, match in results if label != "oos"]
    return {
        "first choice right": mean(match.candidates[0] == label for label, match in in_scope),
        "right within five": mean(label in match.candidates[:5] for label, match in in_scope),
        "routed directly": mean(match.agent is not None for _, match in in_scope),
        "precision": mean(match.agent == label for label, match in results if match.agent),
    }


def guesses(configs, queries, rng, settings):
    chosen = rng.sample([config for config in configs if config.name not in CHATTY], 3)
    matcher, names = ExampleMatcher(chosen, settings), {config.name for config in chosen}
    own = [row for row in queries if row["label"] in names]
    stray = [row for row in queries if row["label"] == "oos"]
    return {
        "guess set and right": mean(matcher.match(row["text"]).guess == row["label"] for row in own),
        "guessed out of scope": mean(matcher.match(row["text"]).guess is not None for row in stray),
    }


def dialogues(matcher, turns):
    """Suppose that the model repairs each mistake: one call for an unsure first turn, two for a wrong start."""
    calls, caught, left, bare = [], [], [], []
    current = None
    for turn in turns:
        current = current if turn["turn"] else None
        start = matcher.match(turn["text"], current).agent or current
        calls.append(1 if start is None else 2 * (start != turn["label"]))
        bare.append(bool(current) and matcher.is_bare_reply(turn["text"]))
        if current == turn["label"]:
            left.append(start != current)
        elif current:
            caught.append(start == turn["label"])
        current = turn["label"]
    return {
        "routing calls a turn": mean(calls),
        "switches caught": mean(caught),
        "wrong moves": mean(left),
        "bare replies": mean(bare),
    }


def report(title, draws, measure):
    results = [measure(random.Random(seed)) for seed in range(draws)]
    print(title)
    for name in results[0]:
        values = [result[name] for result in results]
        worst = max(values) if name in LOWER_IS_BETTER else min(values)
        print(f"  {name:24} mean {mean(values):.3f}  worst {worst:.3f}", flush=True)


def timed(work, *arguments):
    start = time.process_time()
    result = work(*arguments)
    return result, time.process_time() - start


def speed(pool, queries, size, folder):
    # Past the pool's size, texts are numbered to stay distinct.
    rows = [pool[number % len(pool)] for number in range(size * EXAMPLES)]
    texts = [f"{row['text']} {number // len(pool) or ''}" for number, row in enumerate(rows)]
    configs = [
        AgentConfig(name=f"s{n}", description=f"Desk {n}.", examples=texts[n * EXAMPLES : (n + 1) * EXAMPLES])
        for n in range(size)
    ]
    cache = folder / f"cold-{size}"
    _, cold = timed(ExampleMatcher, configs, Settings(cache=cache))
    # A copy is read from disk, where the original would be remembered.
    matcher, warm = timed(ExampleMatcher, configs, Settings(cache=shutil.copytree(cache, folder / f"warm-{size}")))
    _, matching = timed(lambda: [matcher.match(row["text"]) for row in queries])
    tracemalloc.start()
    ExampleMatcher(configs, Settings(cache=shutil.copytree(cache, folder / f"traced-{size}")))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    each = 1000 * matching / len(queries)
    print(
        f"  {size:5} specialists: {each:.2f} ms a message, cold {cold:.2f} s, warm {warm:.3f} s, peak {peak >> 20} MB"
    )


def main():
    parser = argparse.ArgumentParser(description="Measure the matcher.")
    parser.add_argument("data", type=Path, help="the folder that holds clinc150.jsonl and dialogues.jsonl")
    parser.add_argument("--part", choices=["tuning", "held-out", "all"], default="held-out")
    parser.add_argument("--draws", type=int, default=5, help="how many random draws of examples to try")
    arguments = parser.parse_args()
    pool, queries = read(arguments.data / "clinc150.jsonl", arguments.part)
    openers, turns = read(arguments.data / "dialogues.jsonl", arguments.part)
    print(f"Loading the encoder: {timed(load_encoder, Settings())[1]:.2f} CPU s")

    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(cache=Path(folder))

        def matcher(pool, rng, **options):
            return ExampleMatcher(draw(pool, rng, **options), settings)

        measures = {
            "10 specialists": lambda rng: first_turns(matcher(pool, rng), queries),
            "10, examples not spread": lambda rng: first_turns(matcher(pool, rng, spread=False), queries),
            "150 specialists": lambda rng: first_turns(matcher(pool, rng, by="intent"), queries, "intent"),
            "3 specialists": lambda rng: guesses(draw(pool, rng), queries, rng, settings),
            "Dialogues": lambda rng: dialogues(matcher(openers, rng), turns),
        }
        for title, measure in measures.items():
            report(title, arguments.draws, measure)
        print("CPU time and memory")
        for size in (10, 300, 1000):
            speed(pool, queries[::3], size, Path(folder))


if __name__ == "__main__":
    main()

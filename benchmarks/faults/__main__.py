"""uv run python -m benchmarks.faults [--store sqlite|cosmos] [--turns N] [--kills N] [--seed N] [--plant BUG]"""

import argparse
import math
import sys
import tempfile
from collections import Counter
from pathlib import Path

from .storm import Storm

parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("--store", choices=["sqlite", "cosmos"], default="sqlite")
parser.add_argument("--turns", type=int, default=2000)
parser.add_argument("--kills", type=int, default=100)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--plant", choices=["no-journal", "no-replay"], default="")
options = parser.parse_args()

# The test server for Cosmos DB slows with every item that it holds, so each part of a run has a store of its own.
parts = math.ceil(options.turns / 250)
counts, found = Counter(), []
for part in range(parts):
    turns, kills = math.ceil(options.turns / parts), math.ceil(options.kills / parts)
    storm = Storm(turns=turns, kills=kills, seed=options.seed * 1000 + part)
    with tempfile.TemporaryDirectory() as folder:
        found += storm.run(Path(folder), options.store, options.plant)
    counts += storm.counts
    print(f"{counts['turns']} turns, {counts['kills']} kills", file=sys.stderr)
print(*(f"{name}: {count}" for name, count in sorted(counts.items())), sep="\n")
print(f"violations: {len(found)}", *found[:20], sep="\n")
sys.exit(bool(found))

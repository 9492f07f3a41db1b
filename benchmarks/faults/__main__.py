"""uv run python -m benchmarks.faults [--store sqlite|cosmos] [--turns N] [--kills N] [--seed N] [--plant BUG]"""

import argparse
import sys
import tempfile
from pathlib import Path

from .storm import Storm

parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("--store", choices=["sqlite", "cosmos"], default="sqlite")
parser.add_argument("--turns", type=int, default=2000)
parser.add_argument("--kills", type=int, default=100)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--plant", choices=["no-journal", "no-replay"], default="")
options = parser.parse_args()

storm = Storm(turns=options.turns, kills=options.kills, seed=options.seed)
with tempfile.TemporaryDirectory() as folder:
    found = storm.run(Path(folder), options.store, options.plant)
print(*(f"{name}: {count}" for name, count in sorted(storm.counts.items())), sep="\n")
print(f"violations: {len(found)}", *found[:20], sep="\n")
sys.exit(bool(found))

"""CPU, request bytes and model calls of a turn in each mode: `uv run benchmarks/modes.py DATA_FOLDER`."""

import sys
from pathlib import Path

from arena import OURS
from compare import TURNS, converse
from workload import catalogue, conversation

data = Path(sys.argv[1])
for size in (10, 300):
    for mode in ("handoff", "skills", "delegate"):
        figures = converse(OURS, catalogue(data, size, 0), conversation(data, TURNS, 0), mode=mode)
        print(f"{size:3} {mode:8}", *(f"{name}={value:.2f}" for name, value in figures.items()))

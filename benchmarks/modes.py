"""CPU, request bytes and model calls of a turn in each mode: `uv run benchmarks/modes.py DATA_FOLDER`."""

import sys
from pathlib import Path

from arena import OURS
from conversing import TURNS, Entrant, converse
from workload import catalogue, conversation

data = Path(sys.argv[1])
entrants = {
    f"{size:3} {mode:8}": Entrant(OURS, catalogue(data, size, 0), mode)
    for size in (10, 300)
    for mode in ("handoff", "skills", "delegate")
}
for title, figures in converse(entrants, conversation(data, TURNS, 0)).items():
    print(title, *(f"{name}={value:.2f}" for name, value in figures.items()))

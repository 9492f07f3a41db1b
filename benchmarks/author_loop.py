"""Times an author's way from nothing to a new specialist's passing tests. `--cold` starts with empty caches."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory


def cpu() -> float:
    times = os.times()
    return times.children_user + times.children_system


with TemporaryDirectory() as temporary:
    folder, env = Path(temporary), {name: value for name, value in os.environ.items() if name != "VIRTUAL_ENV"}
    if "--cold" in sys.argv:
        env |= {name: str(folder / name) for name in ("UV_CACHE_DIR", "HF_HOME", "AGENTCORE_CACHE")}
    steps = {
        "init": [sys.executable, "-m", "agent_core", "init", "."],
        "install and scaffold": ["uv", "run", "agent-core", "scaffold", "rooms", "--description", "Books rooms."],
        "pytest": ["uv", "run", "pytest"],
    }
    (folder / "office").mkdir()
    for name, command in steps.items():
        wall, used = time.perf_counter(), cpu()
        subprocess.run(command, cwd=folder / "office", env=env, check=True, capture_output=True)
        print(f"{name:<22}{time.perf_counter() - wall:6.1f} s {cpu() - used:6.1f} CPU s")

"""CPU time and peak memory of `agent-core --help`, and of `agent-core validate` on generated specialists.

    python benchmarks/commands.py [--specialists 50] [--examples 20] [--runs 5]

It needs Linux or macOS, and exits with 1 if a median is over its limit.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

HELP_LIMIT, VALIDATE_LIMIT = 0.15, 2.0

PLACES = ["office", "warehouse", "laboratory", "factory", "shop", "clinic", "garage", "canteen", "studio", "harbour"]
THINGS = ["badge", "invoice", "printer", "contract", "delivery", "licence", "uniform", "survey", "budget", "shift"]
OPENINGS = ["how do I", "can you help me", "I need to", "please", "who can", "is it too late to", "we forgot to"]
ACTIONS = ["renew", "cancel", "find", "replace", "check", "order", "report", "change"]
ENDINGS = ["", " today", " before Friday", " for a new colleague", " again", " without asking my manager"]

TOOL = '''
def {action}(reference: str, count: int = 1, urgent: bool = False) -> str:
    """Ask to {action} one."""
    return reference
'''
FROM_YAML = """from pathlib import Path
from agent_core import AgentConfig
config = AgentConfig.from_yaml(Path(__file__).with_name("agent.yaml"))
"""


def install(site: Path, number: int, examples: int) -> str:
    """Write one installed specialist with three tools. Every second one is declared in YAML."""
    place, thing = PLACES[number % len(PLACES)], THINGS[number // len(PLACES) % len(THINGS)]
    name = f"{place}_{thing}_{number}"
    wordings = [f"{o} {a} the {place} {thing}{e}" for o in OPENINGS for a in ACTIONS for e in ENDINGS]
    fields = {
        "name": name,
        "description": f"Looks after each {thing} of the {place}.",
        "examples": random.Random(number).sample(wordings, examples),
        "tools": ACTIONS[:3],
    }
    in_python = f"from agent_core import AgentConfig\nconfig = AgentConfig(**{fields!r})\n"
    files = {
        f"{name}/__init__.py": FROM_YAML if number % 2 else in_python,
        f"{name}/agent.yaml": json.dumps(fields, indent=2),
        f"{name}/tools.py": "".join(TOOL.format(action=action) for action in ACTIONS[:3]),
        f"{name}-1.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n",
        f"{name}-1.dist-info/entry_points.txt": f"[agent_core.agents]\n{name} = {name}\n",
    }
    for path, text in files.items():
        (site / path).parent.mkdir(parents=True, exist_ok=True)
        (site / path).write_text(text)
    return name


def measure(arguments: list[str], folder: Path, environment: dict[str, str]) -> tuple[float, float]:
    """Return one run's CPU seconds and peak megabytes."""
    command = [sys.executable, "-m", "agent_core", *arguments]
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, used = os.wait4(process.pid, 0)
    if status or "[matcher]" in output:
        sys.exit(output)
    return used.ru_utime + used.ru_stime, used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--specialists", type=int, default=50)
    parser.add_argument("--examples", type=int, default=20)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        names = [install(folder / "site", number, options.examples) for number in range(options.specialists)]
        cache = folder / "cache"
        ours = {"PYTHONPATH": str(folder / "site"), "AGENTCORE_AGENTS": ",".join(names), "AGENTCORE_CACHE": str(cache)}
        environment = {**os.environ, **ours}
        # Compiles the packages, and fetches the encoder if need be.
        measure(["validate"], folder, environment)
        cases = [
            ("--help", ["--help"], False, HELP_LIMIT),
            (f"validate, {len(names)} specialists, no example embedded yet", ["validate"], True, VALIDATE_LIMIT),
            (f"validate, {len(names)} specialists", ["validate"], False, VALIDATE_LIMIT),
        ]
        over = False
        for title, arguments, cold, limit in cases:
            runs = []
            for _ in range(options.runs):
                if cold:
                    shutil.rmtree(cache / "matcher")
                runs.append(measure(arguments, folder, environment))
            seconds, megabytes = (statistics.median(column) for column in zip(*runs, strict=True))
            print(f"{title}: {seconds:.2f} CPU s (limit {limit:g}), {megabytes:.0f} MB")
            over |= seconds > limit
    sys.exit(over)


if __name__ == "__main__":
    main()

"""What a new conversation on Foundry waits for: the image's size, its start, and its first answers.

    python -m benchmarks.cold_start

It builds the image and starts it as tests/deployment/rehearsal.py does, so it needs Linux and `.ci/install/cosmos.sh`.
"""

import os
import re
import statistics
import tempfile
import time
from pathlib import Path

from agent_core.testing.server import ModelServer
from tests.deployment.rehearsal import Azure, Image, foundry_variables, helpdesk, sandbox
from tests.stores.cosmos import running_cosmos

ROOT = Path(__file__).parents[1]
ROUNDS = 5
TURNS = {"first answer": "Show my tickets", "then a search of documents": "My VPN keeps disconnecting"}


def usage(process, started):
    """Return CPU seconds, seconds on the clock, and the peak of memory in MB."""
    ticks = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"), time.perf_counter() - started, int(peak) * 1024 / 1e6


def start(image, home, variables):
    started = time.perf_counter()
    with sandbox(image, home, variables) as session:
        figures = {"ready": usage(session.process, started)}
        for name, text in TURNS.items():
            session.respond(text)
            figures[name] = usage(session.process, started)
    return figures


def report(image, folder):
    print(f"/app holds {image.megabytes:.0f} MB")
    with Azure() as azure, ModelServer(helpdesk) as model, running_cosmos() as cosmos:
        given = foundry_variables(ROOT, azure, model, cosmos)
        cases = {
            "As deployed": given,
            "Without Application Insights": given | {"APPLICATIONINSIGHTS_CONNECTION_STRING": ""},
            "Without the baked vectors and indexes": given | {"AGENTCORE_CACHE": str(folder / "nothing")},
        }
        rounds = [
            {case: start(image, folder / f"home-{number}-{place}", cases[case]) for place, case in enumerate(cases)}
            for number in range(ROUNDS)
        ]
    for case in cases:
        print(case)
        for moment in ("ready", *TURNS):
            cpu, clock, memory = map(statistics.median, zip(*(each[case][moment] for each in rounds), strict=True))
            print(f"  {moment:28} {cpu:.2f} CPU s  {clock:.2f} s  {memory:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        report(Image(Path(temporary), ROOT).build(), Path(temporary))

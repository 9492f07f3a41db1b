"""Times `eval` as cases and specialists grow, for the matcher alone and for whole turns on a scripted model.

Run: python benchmarks/evaluation.py
"""

import itertools
import json
import random
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from agent_core import AgentConfig, AgentRegistry, Settings
from agent_core.evaluation.page import render_page
from agent_core.evaluation.report import Plan, evaluate
from agent_core.testing.script import Answer, Call, ModelRequest
from agent_core.testing.server import ModelServer

PLACES = (
    "garden kitchen library harbour airport clinic school theatre museum farm "
    "bakery stadium hotel factory garage studio office market temple castle"
)
THINGS = "keys invoices lights permits tickets chairs alarms parcels uniforms maps windows rotas bins posters pipes"
OPENINGS = ["I need help with", "who looks after", "please check", "tell me about", "there is a problem with", "order"]
ENDINGS = ["", " today", " for next week", " as soon as you can", " again", " before Friday", " for my team"]
TOPICS = [f"{place} {thing}" for place in PLACES.split() for thing in THINGS.split()]


def messages(topic: str) -> list[str]:
    every = [f"{opening} the {topic}{ending}" for opening in OPENINGS for ending in ENDINGS]
    return random.Random(topic).sample(every, len(every))


def respond(request: ModelRequest) -> Answer:
    if "handoff_to_triage" in request.tools:
        return Answer("It is done.")
    return Answer(calls=[Call(next(tool for tool in request.tools if tool.startswith("handoff_to_")))])


def measure(folder: Path, url: str, specialists: int, cases: int | None, *, turns: bool) -> None:
    """Without a number of cases, the examples are left out in turn."""
    topics = {topic.replace(" ", "-"): topic for topic in random.Random(0).sample(TOPICS, specialists)}
    registry = AgentRegistry(
        AgentConfig(name=name, description=f"Looks after the {topic}.", examples=messages(topic)[:20])
        for name, topic in topics.items()
    )
    unseen = [{"message": text, "specialist": name} for name, topic in topics.items() for text in messages(topic)[20:]]
    random.Random(0).shuffle(unseen)
    file = folder / "cases.jsonl"
    file.write_text("\n".join(map(json.dumps, itertools.islice(itertools.cycle(unseen), cases or 0))))
    settings = Settings(project=folder, openai_base_url=f"{url}/v1", model="scripted")
    plan = Plan(files=[file] if cases else [], matcher_only=not turns)
    started = time.process_time()
    report = evaluate(plan, registry, settings, lambda *_: lambda: None)
    render_page(report)
    seconds, run = time.process_time() - started, report.runs[-1]
    source = "file" if cases else "examples"
    print(f"{run.judged:8} {specialists:4} specialists {run.total.cases:6,} cases ({source}) {seconds:6.1f} CPU s")


def main() -> None:
    with TemporaryDirectory() as folder, ModelServer(respond) as server:
        print("The first line includes loading the encoder, and new examples are embedded once.")
        for specialists, cases in [(10, 100), (10, 3000), (300, 100), (300, 3000), (10, None), (300, None)]:
            measure(Path(folder), server.url, specialists, cases, turns=False)
        for specialists, cases in [(10, 100), (10, 3000), (300, 100), (10, None)]:
            measure(Path(folder), server.url, specialists, cases, turns=True)


if __name__ == "__main__":
    main()

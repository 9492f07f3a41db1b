"""The catalogue, the conversation and the scripted model that every contender gets."""

import itertools
import json
import random
import re
from collections import defaultdict
from pathlib import Path

from agent_core.testing.script import Answer, Call, ModelRequest

ANSWER = ("I looked that up for you, and the records agree with what you describe. " * 5)[:299] + "."
FOLLOW_UPS = ["thanks, and what about tomorrow?", "ok, can you check that again", "yes please", "and the other one?"]

_KINDS = "copper glass timber rubber ceramic steel nylon granite paper carbon brass cork silk clay slate"
_GOODS = (
    "valves hinges gaskets pulleys bearings rivets nozzles brackets spindles washers "
    "ducts clamps dowels flanges grommets pallets sprockets trusses bushings baffles"
)
_ASKS = ["reorder {}", "stock level of {}", "who supplies our {}", "report faulty {}", "datasheet for {}"]
_PLACES = ["at the north plant", "in warehouse two", "for the workshop", "on line four"]


def catalogue(data: Path, size: int, seed: int) -> list[dict]:
    """CLINC150's ten domains, with 20 examples each, and beyond ten, generated specialists for factory parts."""
    pool = defaultdict(lambda: defaultdict(list))
    for row in _rows(data, "example"):
        pool[row["label"]][row["intent"]].append(row["text"])
    chance, specialists = random.Random(seed), []
    for name, intents in sorted(pool.items()):
        spread = zip(*(chance.sample(texts, 2) for texts in intents.values()), strict=True)
        topics = ", ".join(intent.replace("_", " ") for intent in list(intents)[:5])
        description = f"Handles {name.replace('_', ' ')}: {topics}."
        specialists.append({"name": name, "description": description, "examples": [*itertools.chain(*spread)][:20]})
    for kind, goods in itertools.islice(itertools.product(_KINDS.split(), _GOODS.split()), size - len(specialists)):
        examples = [f"{ask.format(f'{kind} {goods}')} {place}" for ask in _ASKS for place in _PLACES]
        description = f"Handles {kind} {goods}: orders, stock, suppliers, faults, datasheets."
        specialists.append({"name": f"{kind}_{goods}", "description": description, "examples": examples})
    for specialist in specialists:
        specialist["instructions"] = f"You are {specialist['name']}. Look the matter up with your tool, then answer."
    return specialists


def conversation(data: Path, turns: int, seed: int, sentences: int = 1) -> list[tuple[str, str]]:
    """Messages, each with who should answer: two held-out queries on one subject, a follow-up, then a new domain."""
    pool = defaultdict(list)
    for row in _rows(data, "query"):
        pool[row["label"], row["intent"]].append(row["text"])
    chance, messages, label = random.Random(seed), [], "oos"
    while len(messages) < turns:
        label, intent = chance.choice([key for key in sorted(pool) if key[0] not in (label, "oos")])
        queries = chance.sample(pool[label, intent], 2 * sentences)
        asked = [". ".join(queries[:sentences]), ". ".join(queries[sentences:]), chance.choice(FOLLOW_UPS)]
        messages += [(text, label) for text in asked]
    return messages[:turns]


class PerfectModel:
    """Routes without mistakes through whichever handoff tools it is given, calls the tool once, and answers."""

    def __init__(self, specialists: list[dict], messages: list[tuple[str, str]], delay: float = 0) -> None:
        self._descriptions = {specialist["name"]: specialist["description"] for specialist in specialists}
        self._labels = {text: label for text, label in messages if text not in FOLLOW_UPS}
        self._delay = delay

    def __call__(self, request: ModelRequest) -> Answer:
        said = [item.text for item in reversed(request.messages) if item.role == "user"]
        wanted = next(self._labels[text] for text in said if text in self._labels)
        me = next(iter(re.findall(r"You are (\w+)\. Look", request.instructions)), "triage")
        last = request.messages[-1]
        if last.role == "tool" and (last.text == ANSWER or (me == wanted and "Record" in last.text)):
            return Answer(ANSWER, delay=self._delay)
        if me == wanted:
            call = Call(f"look_up_{me}", {"query": "the user's request"})
        elif "load_skill" in request.tools:
            call = Call("load_skill", {"skill_name": wanted})
        elif "ask_specialist" in request.tools:
            call = Call("ask_specialist", {"name": wanted, "request": "Look this up."})
        else:
            call = self._handoff(request.tools, wanted if me == "triage" else "triage")
        return Answer(calls=[call], delay=self._delay)

    def _handoff(self, tools: list[str], target: str) -> Call:
        if "transfer_to_agent" in tools:
            return Call("transfer_to_agent", {"agent_name": target})
        for name in (f"handoff_to_{target}", f"transfer_to_{target}"):
            if name in tools:
                return Call(name)
        return Call("find_agents", {"query": self._descriptions[target]})


def _rows(data: Path, split: str) -> list[dict]:
    rows = map(json.loads, (data / "clinc150.jsonl").read_text(encoding="utf-8").splitlines())
    return [row for row in rows if row["split"] == split]

"""Holds one conversation with several contenders, who take turns, so that the machine's changing speed falls on all."""

import random
from contextlib import ExitStack
from typing import NamedTuple

from arena import arena

TURNS = 51
TURNS_AT_A_TIME = 3
MOST_SECONDS = 12
"""A contender is stopped after this much CPU, and reported for the turns that it reached."""


class Entrant(NamedTuple):
    contender: str
    specialists: list[dict]
    mode: str = "handoff"


def converse(entrants: dict, messages: list, *, stream: bool = False, pace: float = 0) -> dict:
    """Return each entrant's figures, under its key."""
    places, processes = {}, {}
    with ExitStack() as stack:
        for key, (contender, specialists, mode) in entrants.items():
            places[key] = stack.enter_context(
                arena(contender, specialists, messages, pace=pace, mode=mode, stream=stream)
            )
            processes[key] = stack.enter_context(places[key].drive("converse"))
            assert processes[key].stdout.readline() == "warm\n", f"{contender} did not start"
            places[key].model.requests.clear()
        seconds, chance = {key: [] for key in entrants}, random.Random(0)
        for start in range(0, len(messages), TURNS_AT_A_TIME):
            for key in chance.sample(list(entrants), len(entrants)):
                if sum(seconds[key]) < MOST_SECONDS:
                    seconds[key] += [_turn(processes[key]) for _ in messages[start : start + TURNS_AT_A_TIME]]
        for process in processes.values():
            process.communicate()
        return {key: _figures(places[key], seconds[key]) for key in entrants}


def _turn(process) -> float:
    print(file=process.stdin, flush=True)
    return float(process.stdout.readline())


def _figures(place, seconds: list[float]) -> dict:
    requests, turns = place.model.requests, len(seconds)
    return {
        "cpu_ms": sum(seconds) / turns * 1000,
        "request_kb": sum(request.size for request in requests) / turns / 1000,
        "model_calls": len(requests) / turns,
        "stored_kb": place.stored_bytes() / 1000,
        "turns": turns,
    }

"""The routing gate: who took each case when the baseline was saved, and who takes it now."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from ..config import TRIAGE
from .files import CaseError
from .outcome import folded
from .results import Confidence, Result, Run

Kind = Literal["regressed", "fixed", "moved", "toss-up"]

PATTERN = 2
"""So many of one specialist's examples must go to one other to fail the gate, unless the matcher is sure of one."""


class Entry(Struct, frozen=True, kw_only=True, omit_defaults=True):
    expected: str | None = None
    message: str
    context: str = ""
    agent: str
    confidence: Confidence | None = None
    passed: bool = True


class Baseline(Struct, frozen=True):
    version: Literal[1]
    runs: dict[str, list[Entry]]


class Change(Struct, frozen=True, kw_only=True):
    kind: Kind
    message: str
    expected: str | None
    before: str
    after: str
    faults: tuple[str, ...]


class Comparison(Struct, frozen=True, kw_only=True):
    judged: str
    compared: int
    added: int
    removed: int
    summary: list[str]
    changes: list[Change]

    @property
    def regressions(self) -> int:
        return sum(change.kind == "regressed" for change in self.changes)


def read_baseline(path: Path) -> Baseline:
    try:
        return msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=Baseline)
    except FileNotFoundError:
        raise CaseError(f"There is no baseline at {path}. Save one with --save-baseline, and commit it.") from None
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise CaseError(f"{path} is not a baseline ({error}). Save one with --save-baseline.") from None


def format_baseline(runs: Sequence[Run]) -> str:
    """Write a line for each case, in a fixed order, so that a diff shows the cases that changed and no others."""
    blocks: list[str] = []
    for run in runs:
        entries = {_key(result): _entry(result) for result in run.results}
        lines = ",\n".join(f"    {_json(entries[key])}" for key in sorted(entries))
        blocks.append(f"  {_json(run.judged)}: [\n{lines}\n  ]")
    return '{"version": 1, "runs": {\n' + ",\n".join(blocks) + "\n}}\n"


def compare(run: Run, saved: Sequence[Entry], *, examples: bool) -> Comparison:
    before, now = {_key(entry): entry for entry in saved}, {_key(result): result for result in run.results}
    pairs = [(before[key], now[key]) for key in sorted(before.keys() & now.keys())]
    taken = Counter((new.expected, new.agent) for old, new in pairs if _is_taken(old, new))
    changes: list[Change] = []
    for old, new in pairs:
        kind = _kind(old, new)
        # An example that is left out may resemble none of the others, and then any change can tip it.
        is_weak = examples and new.confidence in ("likely", "unsure") and taken[new.expected, new.agent] < PATTERN
        if kind:
            kind = "toss-up" if kind == "regressed" and is_weak else kind
            changes.append(
                Change(
                    kind=kind,
                    message=new.message,
                    expected=new.expected,
                    before=old.agent,
                    after=new.agent,
                    faults=new.faults,
                )
            )
    changes.sort(key=lambda change: change.kind != "regressed")
    summary = [_sentence(*what, count) for what, count in Counter(map(_what, changes)).items()]
    if slower := sum(old.confidence == "sure" != new.confidence and old.passed and new.passed for old, new in pairs):
        summary.append(f"the matcher is no longer sure of {_cases(slower)} that it still ranks first")
    gone = Counter(expected for expected, _, _ in before.keys() - now.keys())
    summary += [f"{count} of {_whose(name)} in the baseline no longer run" for name, count in sorted(gone.items())]
    return Comparison(
        judged=run.judged,
        compared=len(pairs),
        added=len(now) - len(pairs),
        removed=len(before) - len(pairs),
        summary=summary,
        changes=changes,
    )


def _is_taken(old: Entry, new: Result) -> bool:
    return old.passed and not new.passed and not old.confidence == new.confidence == "unsure"


def _kind(old: Entry, new: Result) -> Kind | None:
    moved = old.agent != new.agent
    if old.passed != new.passed:
        return "fixed" if new.passed else "regressed"
    # A case that failed already is worse if it has now lost its specialist too, or has no triage to put it right.
    if moved and not new.passed and (old.agent == new.expected or new.confidence == "sure" != old.confidence):
        return "regressed"
    return "moved" if moved else None


def _what(change: Change) -> tuple[Kind, str, str | None]:
    return change.kind, change.expected or "", change.after if change.before != change.after else None


def _sentence(kind: Kind, owner: str, taker: str | None, count: int) -> str:
    share = f"{count} of {_whose(owner)}"
    if kind == "fixed":
        return f"{share} now {'passes' if count == 1 else 'pass'}"
    if taker is None:
        return f"{share} now {'fails' if count == 1 else 'fail'} on the tool or the reply"
    if kind == "regressed":
        return f"{taker} now takes {share}"
    if kind == "toss-up":
        return f"{taker} now ranks first for {share}, but the matcher is not sure"
    return f"{share} moved to {taker}, and {'is' if count == 1 else 'are'} no worse"


def _whose(name: str) -> str:
    if name in ("", TRIAGE):
        return "the cases for no one" if name else "the cases"
    return f"{name}' cases" if name.endswith("s") else f"{name}'s cases"


def _cases(count: int) -> str:
    return f"{count} case{'s' * (count != 1)}"


def _key(case: Entry | Result) -> tuple[str, str, str]:
    return case.expected or "", folded(case.message), case.context


def _entry(result: Result) -> Entry:
    return msgspec.convert(result, Entry, from_attributes=True)


def _json(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=0).decode()

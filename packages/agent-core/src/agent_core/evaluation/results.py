"""What became of each case, and the figures of a run. `msgspec.json.encode` gives the public JSON form."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

MATCHER = "matcher"

Confidence = Literal["sure", "likely", "unsure"]


class Result(Struct, frozen=True, kw_only=True):
    message: str
    source: str
    context: str
    """A digest of the earlier messages and the other expectations, if there are any. It tells like cases apart."""
    expected: str | None
    agent: str
    direct: bool
    """It reached `agent` with no model call."""
    confidence: Confidence | None = None
    """The matcher's, where it alone is judged."""
    faults: tuple[str, ...] = ()
    error: str | None = None
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float

    @property
    def passed(self) -> bool:
        return not self.faults


class Score(Struct, frozen=True, kw_only=True):
    cases: int
    passed: int
    accuracy: float
    direct_share: float
    direct_precision: float | None
    """Of the cases that were routed with no model call, the share that reached the expected specialist."""


class Run(Struct, frozen=True, kw_only=True):
    judged: str
    """`matcher`, or a mode's name."""
    total: Score
    errors: int
    model_calls: int
    input_tokens: int
    output_tokens: int
    median_seconds: float
    p95_seconds: float
    specialists: dict[str, Score]
    confusion: dict[str, dict[str, int]]
    """Expected specialist, to the one that took the case, to a count."""
    results: Sequence[Result]


def summarise(judged: str, results: Sequence[Result]) -> Run:
    groups: defaultdict[str, list[Result]] = defaultdict(list)
    for result in results:
        if result.expected:
            groups[result.expected].append(result)
    names, seconds = sorted(groups), sorted(result.seconds for result in results)
    return Run(
        judged=judged,
        total=_score(results),
        errors=sum(result.error is not None for result in results),
        model_calls=sum(result.model_calls for result in results),
        input_tokens=sum(result.input_tokens for result in results),
        output_tokens=sum(result.output_tokens for result in results),
        median_seconds=seconds[len(seconds) // 2],
        p95_seconds=seconds[len(seconds) * 95 // 100],
        specialists={name: _score(groups[name]) for name in names},
        confusion={name: dict(Counter(result.agent for result in groups[name]).most_common()) for name in names},
        results=results,
    )


def _score(results: Sequence[Result]) -> Score:
    passed = sum(result.passed for result in results)
    direct = [result.agent == result.expected for result in results if result.direct and result.expected]
    return Score(
        cases=len(results),
        passed=passed,
        accuracy=passed / len(results),
        direct_share=sum(result.direct for result in results) / len(results),
        direct_precision=sum(direct) / len(direct) if direct else None,
    )

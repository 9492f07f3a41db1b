"""One evaluation, from its files to its verdict."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct

from ..errors import ConfigError, did_you_mean
from ..models.clients import provider_of
from ..modes import mode_names
from ..registry import AgentRegistry
from ..settings import Settings
from .baseline import Baseline, Comparison, compare, read_baseline
from .cases import CaseReader
from .files import CaseError
from .judging import Advance, judge_matcher, judge_mode
from .results import MATCHER, Run, summarise
from .trials import Trial, example_trials

Progress = Callable[[str, int], Advance]
"""Starts a bar with this title and length, and returns what moves it on."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    files: Sequence[Path] = ()
    modes: Sequence[str] = ()
    matcher_only: bool = False
    baseline: Path | None = None
    min_accuracy: float | None = None
    concurrency: int = 8


class Report(Struct, frozen=True, kw_only=True):
    passed: bool
    failures: list[str]
    """Why it did not pass."""
    notes: list[str]
    runs: list[Run]
    comparisons: list[Comparison]


def evaluate(plan: Plan, registry: AgentRegistry, settings: Settings, progress: Progress) -> Report:
    if registry.problems:
        raise ConfigError("\n".join([*map(str, registry.problems), "Routing cannot be judged until this is fixed."]))
    if not len(registry):
        raise ConfigError("No specialist is installed. Add one with `agent-core scaffold NAME`.")
    notes: list[str] = []
    modes = _modes(plan, settings, notes)
    baseline = read_baseline(plan.baseline) if plan.baseline else None
    trials = _trials(plan, registry, notes)
    count = sum(len(trial.dialogues) for trial in trials)

    matched = list(judge_matcher(trials, registry, settings, progress(MATCHER, count)))
    runs = [summarise(MATCHER, matched)] if matched else []
    for mode in modes:
        chosen = settings.model_copy(update={"mode": mode})
        work = judge_mode(trials, registry, chosen, progress(mode, count), concurrency=plan.concurrency)
        runs.append(summarise(mode, asyncio.run(work)))
    if not runs:
        raise CaseError("No case expects a specialist, and the matcher can judge nothing else. Configure a model.")
    cases = [case for trial in trials for dialogue in trial.dialogues for case in dialogue]
    if not modes and (unchecked := sum(bool(case.tool or case.arguments or case.text) for case in cases)):
        notes.append(f"Tools, arguments and text need a model, and were not checked in {unchecked} of the cases.")

    comparisons = _compare(runs, baseline, notes, examples=not plan.files) if baseline else []
    failures = _failures(runs[-len(modes) :], comparisons, plan.min_accuracy)
    return Report(passed=not failures, failures=failures, notes=notes, runs=runs, comparisons=comparisons)


def _modes(plan: Plan, settings: Settings, notes: list[str]) -> list[str]:
    modes, known = list(dict.fromkeys(mode.lower() for mode in plan.modes or [settings.mode])), mode_names()
    for mode in set(modes).difference(known):
        raise ConfigError(f"There is no mode {mode!r}; there is {', '.join(known)}.{did_you_mean(mode, known)}")
    if plan.matcher_only:
        notes.append("The matcher alone was judged, so expected tools, arguments and text were not.")
        return []
    # The embedded model is a large download, and a poor judge of what a real one would do.
    if provider_of(settings) == "embedded" and not settings.provider:
        advice = "Set a model's endpoint, or AGENTCORE_PROVIDER=embedded, to run whole turns."
        if plan.modes:
            raise ConfigError(f"--mode needs a model, and none is configured. {advice}")
        notes.append(f"No model is configured, so the matcher alone was judged, and no tool or text. {advice}")
        return []
    return modes


def _trials(plan: Plan, registry: AgentRegistry, notes: list[str]) -> list[Trial]:
    if plan.files:
        reader = CaseReader(registry.names)
        dialogues = [dialogue for path in plan.files for dialogue in reader.read(path)]
        if reader.ignored:
            notes.append(f"These fields were ignored: {', '.join(sorted(reader.ignored))}.")
        return [Trial(dialogues)]
    if not (trials := example_trials(registry)):
        raise CaseError("No specialist has examples. Add some, or give a file of cases.")
    notes.append("The cases are the specialists' examples, each left out while it is judged.")
    if bare := [specialist.name for specialist in registry if not specialist.config.examples]:
        notes.append(f"These have no examples, and so no cases: {', '.join(bare)}.")
    return trials


def _compare(runs: list[Run], baseline: Baseline, notes: list[str], *, examples: bool) -> list[Comparison]:
    for name in sorted(baseline.runs.keys() ^ {run.judged for run in runs}):
        where = "the baseline but was not run" if name in baseline.runs else "this run but not in the baseline"
        notes.append(f"{name} is in {where}, so it was not compared.")
    found = [compare(run, baseline.runs[run.judged], examples=examples) for run in runs if run.judged in baseline.runs]
    if not any(comparison.compared for comparison in found):
        raise CaseError("The baseline has none of these cases. Give the files that it was saved with, or save it anew.")
    return found


def _failures(runs: list[Run], comparisons: list[Comparison], least: float | None) -> list[str]:
    failures = [f"{run.judged}: {run.errors} of the turns ended in an error." for run in runs if run.errors]
    failures += [
        f"{run.judged}: {run.total.passed} of {run.total.cases} ({run.total.accuracy:.1%}) is under {least:.1%}."
        for run in runs
        if least is not None and run.total.accuracy < least
    ]
    return failures + [
        f"{each.judged}: {each.regressions} of the cases regressed. To accept that, run --save-baseline alone."
        for each in comparisons
        if each.regressions
    ]

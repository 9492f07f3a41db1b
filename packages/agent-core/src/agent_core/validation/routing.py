"""Checks that the matcher can tell the specialists apart."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ..errors import AgentCoreError
from ..evaluation.outcome import folded
from ..evaluation.trials import Trial, example_trials
from ..modes import load_matcher
from ..registry import AgentRegistry
from ..settings import Settings
from .findings import Finding
from .sources import Source

MIN_EXAMPLES = 5
ROUNDS = 5
"""Each round hides a fifth of the examples from the matcher, and asks whose they are."""
ENOUGH = 150
"""No round is started once this many examples have been tried. `agent-core eval` tries them all."""
CONFUSED_SHARE = 0.25
CONFUSED_COUNT = 3


def check_examples(sources: Sequence[Source]) -> Iterator[Finding]:
    owners: dict[str, str] = {}
    for source in sources:
        config = source.declared.config
        examples = {folded(text): text for text in config.examples}
        if len(examples) < MIN_EXAMPLES:
            message = (
                f"It has {len(examples)} of the {MIN_EXAMPLES} different examples that the matcher needs, so reaching "
                "it takes a model call. List about 20 messages that should come here."
            )
            yield source.finding("few-examples", message, "examples", "name", severity="warning")
        for words, text in examples.items():
            if (owner := owners.setdefault(words, config.name)) != config.name:
                message = f"{owner!r} also lists the example {text!r}. Keep it in one of them."
                yield source.finding("shared-example", message, text, "examples", severity="warning")


def check_confusion(registry: AgentRegistry, sources: Mapping[str, Source], settings: Settings) -> Iterator[Finding]:
    if len(registry) < 2:
        return
    from ..models.encoder import load_encoder

    try:
        load_encoder(settings)
        tried, taken = _try_examples(registry, settings)
    except AgentCoreError as error:
        message = f"Whether the matcher confuses specialists was not checked. {error}"
        yield Finding(check="matcher", message=message, severity="warning")
        return
    for (owner, taker), texts in sorted(taken.items()):
        both_ways = len(texts) + len(taken.get((taker, owner), ()))
        if both_ways >= CONFUSED_COUNT and len(texts) >= CONFUSED_SHARE * tried[owner]:
            message = (
                f"The matcher takes {len(texts)} of {tried[owner]} examples tried for {taker!r}'s, such as "
                f"{texts[0]!r}. Reword what the two have in common, or merge them. `agent-core eval` lists every miss."
            )
            yield sources[owner].finding("confusion", message, texts[0], "examples", severity="warning")


def _try_examples(registry: AgentRegistry, settings: Settings) -> tuple[Counter[str], dict[tuple[str, str], list[str]]]:
    """Count each specialist's examples that were tried, and list those that went astray by owner and taker."""
    tried = Counter[str]()
    taken: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    trials = example_trials(registry)
    for start in range(ROUNDS):
        if tried.total() >= ENOUGH:
            break
        trial = _joined(trials[start::ROUNDS])
        matcher = load_matcher([specialist.config for specialist in trial.specialists(registry)], settings)
        for (case,) in trial.dialogues:
            owner = case.specialist or ""
            if len(registry[owner].config.examples) >= MIN_EXAMPLES:
                tried[owner] += 1
                if (taker := matcher.match(case.message).candidates[0]) != owner:
                    taken[owner, taker].append(case.message)
    return tried, dict(taken)


def _joined(trials: Sequence[Trial]) -> Trial:
    left_out: defaultdict[str, set[str]] = defaultdict(set)
    for trial in trials:
        for name, hidden in trial.left_out.items():
            left_out[name] |= hidden
    return Trial([dialogue for trial in trials for dialogue in trial.dialogues], left_out)

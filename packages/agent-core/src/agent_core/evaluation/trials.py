"""A trial is some dialogues, and the specialists that they are put to."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from zlib import crc32

from ..registry import AgentRegistry
from .cases import Case, Dialogue
from .outcome import folded

FOLDS = 64
"""So many that an example is nearly always the only one of its specialist's to be left out."""


@dataclass(frozen=True)
class Trial:
    dialogues: Sequence[Dialogue]
    left_out: Mapping[str, set[str]] = field(default_factory=dict[str, set[str]])
    """Examples that the specialists must do without, by name."""

    def specialists(self, registry: AgentRegistry) -> AgentRegistry:
        if not self.left_out:
            return registry
        specialists = {specialist.name: specialist for specialist in registry}
        for name, hidden in self.left_out.items():
            config = specialists[name].config
            examples = [text for text in config.examples if folded(text) not in hidden]
            specialists[name] = replace(specialists[name], config=config.model_copy(update={"examples": examples}))
        return AgentRegistry(specialists.values())


def example_trials(registry: AgentRegistry) -> list[Trial]:
    """Make each example a case, in a trial that leaves it out.

    An example's fold depends on nothing but its owner and its words, so that no other change moves it.
    """
    folds: defaultdict[int, list[Case]] = defaultdict(list)
    for specialist in registry:
        name = specialist.name
        for words, text in {folded(text): text for text in specialist.config.examples}.items():
            fold = crc32(f"{name} {words}".encode(errors="replace")) % FOLDS
            folds[fold].append(Case(message=text, source="examples", specialist=name))
    trials: list[Trial] = []
    for cases in folds.values():
        left_out: defaultdict[str, set[str]] = defaultdict(set)
        for case in cases:
            left_out[case.specialist or ""].add(folded(case.message))
        trials.append(Trial([[case] for case in cases], left_out))
    return trials

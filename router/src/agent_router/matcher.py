"""Picks a specialist for a message from its examples, without calling a chat model."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from agent_core.config import AgentConfig
from agent_core.models.embedded.words import telling, words_of
from agent_core.models.encoder import EncoderUnavailable, load_encoder
from agent_core.modes import Match
from agent_core.settings import Settings

from .scoring import COURTESY, FOLLOW_UP, Scorer, Scores, background
from .wording import WordOverlap, clauses, excerpt, is_readable

logger = logging.getLogger(__name__)

MIN_EXAMPLES = 5
"""With fewer distinct examples, a specialist is never a confident match."""

# Measure a change to any of these with benchmarks/routing.py.
# These four are bars for `_confidence`.
CONFIDENT = 0.49
LIKELY = 0.08
LIKELY_MOVE = 0.3
SECOND_REQUEST = 0.3

MIN_LEAD = 0.22
"""A smaller lead over the next specialist is a tie, as when both list the same example."""
MIN_TRACE = 0.08
"""A message in which no other specialist scores this much is not searched for a second request."""
CHATTER = 0.5
"""The score as a follow-up or courtesy that makes a message one, unless a specialist's is higher."""
COURTEOUS = 0.6
"""A message this like a greeting or thanks is one, whoever lists it as an example."""
CONTESTED = 0.3
"""A specialist with too few examples may own a message if its likeness is this share of the winner's."""


class ExampleMatcher:
    """Threads may share one. docs/matcher.md explains its rules."""

    def __init__(self, configs: Sequence[AgentConfig], settings: Settings) -> None:
        self._names = np.array([config.name for config in configs], dtype=object)
        self._places = {config.name: place for place, config in enumerate(configs)}
        examples = [{text.lower(): text for text in map(excerpt, config.examples)} for config in configs]
        self._groups = [
            [excerpt(config.description), *texts.values()] for config, texts in zip(configs, examples, strict=True)
        ]
        owners = Counter(text for texts in examples for text in texts)
        self._owner_of = {
            t: c.name for c, texts in zip(configs, examples, strict=True) for t in texts if owners[t] == 1
        }
        self._thin = np.array([len(texts) < MIN_EXAMPLES for texts in examples], dtype=bool)
        self.unsure_of: Sequence[str] = self._names[self._thin].tolist()
        # The more specialists there are, the likelier that one resembles a message by chance.
        self._bar = CONFIDENT + 0.015 * math.log(max(1, len(configs) / 10))
        self._overlap = WordOverlap([[name, *group] for name, group in zip(self._names, self._groups, strict=True)])
        self._scorer: Scorer | None = None
        try:
            if configs:
                self._scorer = Scorer(self._groups, load_encoder(settings), settings.project / settings.cache)
        except EncoderUnavailable as error:
            logger.warning("No message will be routed directly, so routing takes more model calls. %s", error)

    def match(self, text: str, current: str | None = None) -> Match:
        text = excerpt(text)
        match = self._match(text, current)
        # Whatever the scores say, an author expects their own example to lean their way.
        if not (match.guess or match.follow_up) and (owner := self._owner_of.get(text.lower())):
            return replace(match, guess=owner, candidates=[owner, *(n for n in match.candidates if n != owner)])
        return match

    def is_bare_reply(self, text: str) -> bool:
        return self._reply_words.issuperset(words_of(excerpt(text)))

    @cached_property
    def _reply_words(self) -> frozenset[str]:
        """The words of stock replies, but for any that says something about a specialist, such as "book" or "time"."""
        stock = words_of(" ".join(background()[FOLLOW_UP] + background()[COURTESY]))
        used = {word for group in self._groups for word in " ".join(group).split()}
        return frozenset(stock).difference(telling(" ".join(used)))

    def _match(self, text: str, current: str | None) -> Match:
        if (scorer := self._scorer) is None:
            return Match(agent=None, candidates=self._names[self._overlap.rank(text)].tolist())
        holder = self._places.get(current or "")
        scores = scorer.score(text, mid_conversation=holder is not None)
        candidates: list[str] = self._names[scores.order].tolist()
        if scores.courtesy_likeness > COURTEOUS or scores.chatter > max(scores.top, CHATTER):
            return Match(agent=None, candidates=candidates, follow_up=scores.follow_up > scores.courtesy)
        if not is_readable(text, scorer.encoder, glossary=self._groups[scores.best]):
            return Match(agent=None, candidates=candidates)
        confidence = _confidence(scores, holder)
        sure = confidence > self._bar and (holder is None or not self.is_bare_reply(text))
        sure = sure and not self._is_contested(scores) and not _asks_two(scorer, text, scores)
        likely = confidence > (LIKELY if holder in (None, scores.best) else LIKELY_MOVE)
        best = candidates[0]
        return Match(agent=best if sure else None, candidates=candidates, guess=best if likely else None)

    def _is_contested(self, scores: Scores) -> bool:
        if self._thin[scores.best] or scores.top - scores.rival < MIN_LEAD:
            return True
        # A specialist with few examples scores low even on its own messages, so its likeness is asked instead.
        return bool((scores.likeness[self._thin] > CONTESTED * scores.likeness[scores.best]).any())


def _confidence(scores: Scores, holder: int | None) -> float:
    """Weigh the best specialist against its nearest rival, stray messages and the one who holds the conversation."""
    rival, held = scores.rival, 0.0
    if holder is not None and holder != scores.best:
        rival, held = max(rival, scores.chatter), scores.specialists[holder]
    return float(scores.top + 0.5 * scores.likeness[scores.best] - 0.8 * rival - 0.4 * scores.stray - held)


def _asks_two(scorer: Scorer, text: str, whole: Scores) -> bool:
    """Say whether a part of the message is plainly for another specialist than the whole is."""
    parts = clauses(text)
    if len(parts) < 2 or whole.rival < MIN_TRACE:
        return False
    each = (scorer.score(part, mid_conversation=True) for part in parts)
    return any(part.best != whole.best and _confidence(part, whole.best) > SECOND_REQUEST for part in each)

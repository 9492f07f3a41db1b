"""Picks a specialist for a message from its examples, without calling a chat model."""

import logging
import re
from collections.abc import Sequence

import numpy as np

from agent_core.config import AgentConfig
from agent_core.models.encoder import EncoderUnavailable, load_encoder
from agent_core.modes import Match
from agent_core.settings import Settings

logger = logging.getLogger(__name__)

MIN_EXAMPLES = 5
STOCK = ("yes please", "no", "ok", "hello", "hi there", "thanks", "thank you, that's all", "go ahead", "bye")


class ExampleMatcher:
    def __init__(self, configs: Sequence[AgentConfig], settings: Settings) -> None:
        self._names = [config.name for config in configs]
        self.unsure_of: Sequence[str] = [config.name for config in configs if len(config.examples) < MIN_EXAMPLES]
        groups = [*((config.description, *config.examples) for config in configs), STOCK]
        self._words = [set(re.findall(r"\w+", " ".join(group).lower())) for group in groups[:-1]]
        try:
            self._encoder = load_encoder(settings)
        except EncoderUnavailable as error:
            logger.warning("Triage will route every new conversation. %s", error)
            self._encoder = None
            return
        self._vectors = self._encoder.encode([text for group in groups for text in group])
        labels = np.repeat(np.eye(len(groups)), [len(group) for group in groups], axis=0)
        kernel = np.maximum(self._vectors @ self._vectors.T, 0) ** 2
        self._weights = np.linalg.solve(kernel + 0.1 * np.eye(len(kernel)), labels)

    def match(self, text: str, current: str | None = None) -> Match:
        if self._encoder is None or not self._names:
            words = set(re.findall(r"\w+", text[:1000].lower()))
            order = np.argsort([-len(words & known) for known in self._words], kind="stable")
            return Match(agent=None, candidates=[self._names[index] for index in order])
        scores = np.maximum(self._vectors @ self._encoder.encode([text])[0], 0) ** 2 @ self._weights
        order = np.argsort(-scores[:-1], kind="stable")
        best = self._names[order[0]]
        margin = scores[order[0]] - np.delete(scores, order[0]).max()
        return Match(
            agent=best if margin >= 0.3 and best not in self.unsure_of else None,
            candidates=[self._names[index] for index in order],
            guess=best if margin >= 0.08 else None,
            follow_up=bool(scores[-1] > max(scores[order[0]], 0.3)),
        )

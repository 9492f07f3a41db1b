"""The skills mode: one assistant, which loads a specialist as a skill when a message needs it.

A loaded skill brings the specialist's instructions, tools, model, middleware and limits, and replaces the one before.
Its rules therefore hold just as they do in any other mode.
"""

import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import cache
from typing import Any

from agent_framework import (
    Agent,
    ChatContext,
    ChatMiddleware,
    Content,
    InlineSkill,
    SessionContext,
    Skill,
    SkillFrontmatter,
    SkillsProvider,
    SkillsSource,
    SkillsSourceContext,
)

from agent_core.config import TRIAGE
from agent_core.factory import Team
from agent_core.scope import TurnScope, current_run, current_turn

from .catalogue import SEARCH, Catalogue
from .trip import Trip, current_trip, withdraw

_BARE = "You are an assistant with skills. For a greeting, or if no skill fits, reply briefly with what can be asked."
_ADVERTISEMENT = (
    "If the message, or a part that you cannot do, needs one of these skills, call load_skill. You then lose your "
    "present tools and their results, so first write down what you have found.\n{skills}"
)


class SkillsMode:
    def __init__(self, team: Team) -> None:
        self._team = team
        self._catalogue = Catalogue(team)
        self._skills = _Skills(team, self._catalogue)
        self._provider = _Provider(self._skills, instruction_template=_ADVERTISEMENT, disable_load_skill_approval=True)
        self._with_skill = cache(self._agent)

    async def run(self, scope: TurnScope) -> None:
        if await self._catalogue.answer_without_triage(scope):
            return
        trip = Trip(scope, self._catalogue.starters(scope))
        while trip.queue:
            await self._with_skill(trip.next()).run()
        trip.end()

    def _agent(self, name: str) -> Agent[Any]:
        loading = [_Loading(self._skills)]
        if name == TRIAGE:
            return self._team.agent(self._catalogue.triage(_BARE, context=[self._provider]), steering=loading)
        specialist = self._team.registry[name]
        config = specialist.config
        if any(isinstance(item, SkillsProvider) for item in config.context):
            # Its own skills take the name `load_skill`.
            return self._team.agent(specialist)
        search = (self._catalogue.search_tool,) if self._catalogue.is_large else ()
        config = config.model_copy(update={"context": [*config.context, self._provider]})
        specialist = replace(specialist, config=config, checked_tools=(*specialist.tools, *search))
        return self._team.agent(specialist, instructions=SEARCH.strip() if search else "", steering=loading)


class _Skills(SkillsSource):
    def __init__(self, team: Team, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._skills: dict[str, Skill] = {}
        self.owners = {name: name for name in team.registry.names}
        """The specialist behind each name that a model may ask for."""
        for specialist in team.registry:
            # A skill's name is stricter than a specialist's.
            name = re.sub(r"[_-]+", "-", specialist.name).strip("-") or "skill"
            while self.owners.setdefault(name, specialist.name) != specialist.name:
                name += "-2"
            config = specialist.config
            about = SkillFrontmatter(name=name, description=config.description[:1024])
            self._skills[specialist.name] = InlineSkill(frontmatter=about, instructions=config.instructions)

    async def get_skills(self, context: SkillsSourceContext) -> list[Skill]:
        loaded = current_run.get().config.name
        return [self._skills[name] for name in self._catalogue.offered(current_turn.get()) if name != loaded]


class _Provider(SkillsProvider):
    async def before_run(self, *, context: SessionContext, **kwargs: Any) -> None:
        await super().before_run(context=context, **kwargs)
        # A specialist's tools are never scripts, which would take them round our approvals.
        unused = (self.READ_SKILL_RESOURCE_TOOL_NAME, self.RUN_SKILL_SCRIPT_TOOL_NAME)
        context.tools[:] = [tool for tool in context.tools if getattr(tool, "name", "") not in unused]


class _Loading(ChatMiddleware):
    def __init__(self, skills: _Skills) -> None:
        self._skills = skills

    async def process(self, context: ChatContext, call_next: Callable[[], Awaitable[None]]) -> None:
        await call_next()
        withdraw(context, current_trip.get().take_handoffs(context, self._asked_for))

    def _asked_for(self, call: Content) -> str | None:
        if call.name != SkillsProvider.LOAD_SKILL_TOOL_NAME:
            return None
        return self._skills.owners.get(str((call.parse_arguments() or {}).get("skill_name")).strip().lower())

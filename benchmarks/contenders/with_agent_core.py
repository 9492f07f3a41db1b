"""agent-core with default settings. Its specialists are installed packages, found by their entry points."""

from contextlib import asynccontextmanager

from agent_core.process import settle, tune


@asynccontextmanager
async def start(plan):
    tune()  # As every command does, before its imports.
    from agent_core import Caller, Runtime, Settings, Turn
    from agent_core.events import Done
    from agent_core.telemetry import configure

    settings = Settings.load(mode=plan.get("mode"))
    with configure(settings):
        async with Runtime(settings) as runtime:
            settle()

            async def say(conversation, text, stream):
                turn = Turn(caller=Caller("user"), conversation=conversation, text=text, stream=stream)
                events = [event async for event in runtime.run(turn)]
                return events[-1].text if isinstance(events[-1], Done) else events[-1].message

            yield say

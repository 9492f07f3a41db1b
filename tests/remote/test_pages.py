"""Every example on the two pages declares a specialist that works."""

import re
from pathlib import Path

import pytest

from agent_core import AgentConfig
from agent_core.testing.script import Answer, Call
from tests.cast.driver import send
from tests.remote.places import Places

DOCS = Path(__file__).parents[2] / "docs"
EXAMPLES = [
    pytest.param(language, code, id=f"{page}-{number}")
    for page in ("mcp-tools", "remote-agents")
    for number, (language, code) in enumerate(
        re.findall(r"```(python|yaml)\n(.*?)```", (DOCS / f"{page}.md").read_text(encoding="utf-8"), re.DOTALL)
    )
]


def use_a_tool(request):
    calls = [Call("geocode", {"place": "Rome"}), Call("weather", {"message": "now"})]
    last = request.messages[-1]
    return last.text if last.role == "tool" else Answer(calls=[call for call in calls if call.name in request.tools])


@pytest.mark.parametrize(("language", "code"), EXAMPLES)
async def test_an_example_answers(start, model, weather, tmp_path, language, code):
    model.respond = use_a_tool
    async with Places() as places:
        variables = f"PLACES_URL={places.url}\nPLACES_KEY=k\nWEATHER_URL={weather.origin}\nWEATHER_KEY=k\n"
        (tmp_path / ".env").write_text(variables)
        if language == "yaml":
            (tmp_path / "agent.yaml").write_text(code)
            config = AgentConfig.from_yaml(tmp_path / "agent.yaml")
        else:
            exec(code, names := {})
            config = names["config"]
        runtime = await start(config)
        expected = "41.9 12.5" if config.name == "rooms" else "Sunny 1"
        assert (await send(runtime, "Rome?", agent=config.name)).text == expected
        assert await runtime.health() == {}

"""The `delegate_to` setting, and what a server does about remote specialists."""

import pytest

from agent_core import AgentConfig, Refusal, RemoteAgent, Service, Settings, create_app
from agent_core.errors import ConfigError
from tests.cast import billing
from tests.cast.billing import refunds
from tests.cast.driver import decide, send
from tests.doors.servers import ServerThread
from tests.router.test_modes import play_any_mode


@pytest.fixture
def there(model, tmp_path):
    model.respond = play_any_mode
    url = f"{model.url}/v1"
    settings = Settings(project=tmp_path, store="there.db", port=0, model="far", openai_base_url=url, api_keys="us:k")
    with ServerThread(settings, [billing.config]) as server:
        yield {"url": f"{server.url}/a2a/billing", "api_key": "k"}


@pytest.mark.parametrize(("mode", "models"), [("delegate", {"test", "far"}), ("skills", {"test"})])
async def test_only_delegate_reaches_the_service(start, model, there, mode, models):
    result = await send(await start(delegate_to={"billing": there}), "invoice 7", mode=mode)
    assert "120 EUR" in result.text and {request.model for request in model.requests} == models


async def test_a_model_that_cannot_route_reaches_it_too(start, model, there):
    runtime = await start(delegate_to={"billing": there})
    await send(runtime, "invoice 7", agent="billing")
    runtime.team.client.can_route = False
    await send(runtime, "yes please", mode="delegate")
    assert model.requests[-1].model == "far"


async def test_the_services_approval_is_decided_here(start, there):
    runtime = await start(mode="delegate", delegate_to={"billing": there})
    asked = await send(runtime, "refund 7")
    assert len(asked.pending) == 1 and not refunds()
    await decide(runtime, asked.pending[0])
    assert refunds() == ["us/ann:7"]


async def test_a_misspelt_name_is_refused(start):
    with pytest.raises(ConfigError, match="Did you mean 'billing'"):
        await start(mode="delegate", delegate_to={"biling": "http://127.0.0.1:1"})


async def test_health_tries_the_services_in_any_mode(start, there):
    assert await (await start(delegate_to={"billing": there})).health() == {}
    runtime = await start(delegate_to={"billing": there | {"skill": "chef"}})
    assert "does not list the skill 'chef'" in (await runtime.health())["billing"]


async def test_health_names_a_setting_that_only_delegate_would_refuse(start):
    broken = {"billing": "${UNSET_URL}"}
    assert "needs UNSET_URL" in (await (await start(delegate_to=broken)).health())["delegate_to"]
    assert await (await start(billing.config, agents="billing", delegate_to=broken)).health() == {}


async def test_a_route_reads_a_card_only_once_it_has_passed(start, there):
    def front(skill):
        return AgentConfig(name=skill, description="Elsewhere.", remote=RemoteAgent(**there, skill=skill))

    service = Service(await start(front("billing"), front("chef")))
    assert (await service.card("billing"))["name"] == "billing"
    with pytest.raises(Refusal, match="does not list the skill 'chef'"):
        await service.card("chef")


async def test_require_agents_refuses_a_url_that_could_never_be_used(start):
    plain = AgentConfig(name="far", description="Elsewhere.", remote="http://far.invalid")
    create_app(runtime=await start(plain))
    with pytest.raises(ConfigError, match="must be HTTPS"):
        create_app(runtime=await start(plain, require_agents=True))

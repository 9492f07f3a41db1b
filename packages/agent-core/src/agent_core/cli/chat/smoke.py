"""Tries a deployment from outside."""

from contextlib import aclosing

from ...errors import AgentCoreError
from ...events import Done, Error
from ...remote.link import Interrupted, Unavailable
from ...remote.responses import Failed
from ...services import FOUNDRY_SCOPE
from ...settings import Settings
from ...turn import Caller, Turn
from ...validation.doctor import Diagnosis, Probe, Skipped, run_probe
from ..options import DEFAULT_USER
from .remote import Deployment
from .targets import Target


async def try_deployment(target: Target, settings: Settings, seconds: float) -> list[Diagnosis]:
    deployment = Deployment(target, settings)
    client = deployment.client

    async def sign_in() -> str:
        try:
            await client.forget(await client.new_conversation(None), None)
        except Unavailable as error:
            raise AgentCoreError(deployment.explain(error)) from None
        return f"Signed in at {target.url.partition('?')[0]}."

    async def answer() -> str:
        async with aclosing(deployment.run(Turn(caller=Caller(DEFAULT_USER), text="Hello"))) as events:
            *_, last = [event async for event in events]
        assert isinstance(last, Done | Error)
        if last.conversation:
            await client.forget(last.conversation, None)
        if isinstance(last, Error):
            raise AgentCoreError(last.message)
        return f"{last.agent} answered a greeting."

    async def health() -> str:
        if target.entra_scope == FOUNDRY_SCOPE:
            raise Skipped("Foundry does not pass /health on.")
        try:
            report = await client.health()
        except (Unavailable, Interrupted, Failed):
            raise AgentCoreError("/health did not answer. Give the server's URL with no path.") from None
        if report["status"] != "ok":
            raise AgentCoreError("\n".join(report["problems"].values()))
        return f"Serves {', '.join(report['specialists']) or 'no specialist'}."

    async with aclosing(client):
        found = [await run_probe(Probe(target.label, sign_in), seconds)]
        if found[0].status == "ok":
            found.append(await run_probe(Probe("answer", answer, "A cold start takes longer."), seconds))
            found.append(await run_probe(Probe("health", health), seconds))
    return found

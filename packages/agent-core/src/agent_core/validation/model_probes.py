"""How `doctor` tries the credential, and each deployment that the project can call."""

import asyncio
from collections import defaultdict
from contextlib import AsyncExitStack
from functools import partial
from typing import Any

from agent_framework import FunctionTool, Message

from ..errors import AgentCoreError, ConfigError
from ..models.clients import create_client
from ..models.credentials import create_credential
from ..models.endpoints import endpoint_of, provider_of
from ..models.failures import NO_TOKEN, explain
from ..registry import AgentRegistry
from ..settings import Settings
from .doctor import Probe, Skipped

# Every turn offers tools, and some models refuse any request that does.
_UNUSED = FunctionTool(name="unused", description="Never call this.", input_model={"type": "object", "properties": {}})


def model_probes(settings: Settings, registry: AgentRegistry, stack: AsyncExitStack) -> list[Probe]:
    """What they open is left to `stack` to close."""
    try:
        if provider_of(settings) == "embedded":
            return [Probe("model", partial(_check_embedded, settings))]
        service = _ModelService(settings.model_copy(update={"model_retries": 0}), stack)
    except AgentCoreError as error:
        return [Probe("model", partial(_fail, error))]
    probes = [Probe("credential", service.sign_in, NO_TOKEN)] if service.credential else []
    for model, uses in _deployments(settings, registry).items():
        probes.append(Probe(f"model {model!r} ({', '.join(uses)})", partial(service.ask, model)))
    return probes


def _deployments(settings: Settings, registry: AgentRegistry) -> dict[str, list[str]]:
    wanted = [("default", settings.deployment(None)), ("fast", settings.model_fast), ("rich", settings.model_rich)]
    tiers = (None, "fast", "rich", "auto")
    configs = [config for each in registry for config in (each.config, *each.config.agents)]
    wanted += [(config.name, config.model) for config in configs if config.model not in tiers]
    uses: defaultdict[str, list[str]] = defaultdict(list)
    for use, model in wanted:
        if model:
            uses[model].append(use)
    return uses


class _ModelService:
    def __init__(self, settings: Settings, stack: AsyncExitStack) -> None:
        self._settings = settings
        self.credential = None
        if provider_of(settings) != "openai" and not endpoint_of(settings).key:
            self.credential = create_credential(settings)
            stack.push_async_exit(self.credential)
        self._client: Any = create_client(settings, credential=self.credential)
        stack.push_async_callback(self._client.close)
        self._signed_in = asyncio.get_running_loop().create_future()

    async def sign_in(self) -> str:
        assert self.credential
        token = None
        try:
            token = await self.credential.get_token(self._client.SCOPE)
        except Exception:
            raise ConfigError(NO_TOKEN) from None
        finally:
            self._signed_in.set_result(token is not None)
        return f"{type(self.credential.source).__name__} gave a token."

    async def ask(self, model: str) -> str:
        allowed = self._settings.allowed_models
        if allowed is not None and model not in allowed:
            raise ConfigError("It is not among the project's allowed_models. Choose another, or add it.")
        if self.credential and not await asyncio.shield(self._signed_in):
            raise Skipped("Not tried, as there is no token.")
        options = {"model": model, "store": False, "tools": [_UNUSED]}
        try:
            await self._client.get_response([Message("user", ["Reply with the word OK."])], options=options)
        except Exception as error:
            raise explain(error) or error from None
        return "Answers."


async def _check_embedded(settings: Settings) -> str:
    # Making the client checks that its runtime is installed, and fetches nothing.
    await create_client(settings).close()
    raise Skipped("No endpoint is set, so the embedded model answers. `agent-core chat` fetches it on first use.")


async def _fail(error: AgentCoreError) -> str:
    raise error

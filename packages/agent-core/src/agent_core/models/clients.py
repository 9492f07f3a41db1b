"""The chat client that the settings ask for."""

from typing import Any

from ..errors import ConfigError
from ..settings import Settings
from .endpoints import base_url_of, provider_of

__all__ = ["create_client", "provider_of"]


def create_client(settings: Settings | None = None, *, credential: Any = None) -> Any:
    """Make one client for all deployments. `await client.close()` releases what it opened."""
    settings = settings or Settings.load()
    provider = provider_of(settings)
    if provider == "embedded":
        from .embedded import create_embedded_client

        return create_embedded_client(settings)
    url, model = base_url_of(settings), settings.deployment(None)
    if not model:
        raise ConfigError("No model is named. Set AGENTCORE_MODEL to the name of a deployment or model.")
    from agent_framework_openai import OpenAIChatClient, OpenAIChatCompletionClient
    from openai import AsyncOpenAI

    key = settings.openai_api_key if provider == "openai" else settings.azure_openai_api_key
    sdk = AsyncOpenAI(
        base_url=url,
        api_key=key.get_secret_value() if key else "none",
        timeout=settings.model_timeout_seconds,
        max_retries=settings.model_retries,
    )
    client: Any = (OpenAIChatCompletionClient if provider == "openai" else OpenAIChatClient)(model, async_client=sdk)
    client.close = sdk.close
    return client

"""The chat client that the settings ask for."""

from typing import TYPE_CHECKING, Any

from ..errors import ConfigError
from ..settings import Settings
from .endpoints import endpoint_of, provider_of

if TYPE_CHECKING:
    from azure.core.credentials_async import AsyncTokenCredential

__all__ = ["create_client", "provider_of"]


def create_client(settings: Settings | None = None, *, credential: "AsyncTokenCredential | None" = None) -> Any:
    """Make one framework chat client for all deployments. `await client.close()` releases what it opened.

    A `credential` replaces the Azure key and identity in the settings, and stays the caller's to close.
    """
    settings = settings or Settings.load()
    provider = provider_of(settings)
    if provider == "embedded":
        from .embedded import create_embedded_client

        return create_embedded_client(settings)
    if credential:
        settings = settings.model_copy(update={"azure_openai_api_key": None})
    endpoint, model = endpoint_of(settings), settings.deployment(None)
    if not model:
        raise ConfigError("No model is named. Set AGENTCORE_MODEL to the name of a deployment or model.")
    from .remote import AzureClient, ChatCompletionsClient, ProjectClient

    if provider == "openai":
        return ChatCompletionsClient(settings, endpoint, model)
    return (ProjectClient if endpoint.is_project else AzureClient)(settings, endpoint, model, credential)

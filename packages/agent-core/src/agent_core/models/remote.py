"""The framework's two OpenAI clients, for a model at a URL."""

from collections.abc import Sequence
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING, Any, cast

from agent_framework import Message
from agent_framework_openai import OpenAIChatClient, OpenAIChatCompletionClient

from ..services import FOUNDRY_SCOPE
from ..settings import Settings
from .api_chat import ChatApi
from .api_responses import ResponsesApi
from .connection import Connection
from .credentials import CachedCredential, create_credential
from .endpoints import Endpoint
from .files import Takes, readable
from .history import Items, converted

if TYPE_CHECKING:
    from azure.core.credentials_async import AsyncTokenCredential


class ChatCompletionsClient(OpenAIChatCompletionClient):
    def __init__(self, settings: Settings, endpoint: Endpoint, model: str) -> None:
        self._connection = Connection(settings, endpoint.url, endpoint.key or "none", azure=False)
        super().__init__(model, async_client=cast(Any, ChatApi(self._connection)))

    def _prepare_messages_for_openai(self, chat_messages: Sequence[Message], *keys: str, **how: Any) -> Items:
        convert, takes = super()._prepare_messages_for_openai, Takes(pdf_urls=False, files_from_tools=False)
        return converted(chat_messages, type(self), lambda some: convert(readable(some, takes), *keys, **how))

    async def close(self) -> None:
        await self._connection.close()


class AzureClient(OpenAIChatClient):
    OTEL_PROVIDER_NAME = "azure.ai.openai"
    SCOPE = "https://cognitiveservices.azure.com/.default"

    def __init__(
        self, settings: Settings, endpoint: Endpoint, model: str, credential: "AsyncTokenCredential | None"
    ) -> None:
        self._opened = AsyncExitStack()
        if credential:
            self._credential = CachedCredential(credential)
        elif not endpoint.key:
            self._credential = create_credential(settings)
            self._opened.push_async_exit(self._credential)
        connection = Connection(settings, endpoint.url, endpoint.key or self._token, azure=True)
        self._opened.push_async_callback(connection.close)
        super().__init__(model, async_client=cast(Any, ResponsesApi(connection)))

    def _prepare_messages_for_openai(self, chat_messages: Sequence[Message], **how: Any) -> Items:
        convert = super()._prepare_messages_for_openai
        takes = Takes(pdf_urls=True, files_from_tools=self.SUPPORTS_RICH_FUNCTION_OUTPUT)
        return converted(chat_messages, (type(self), *how.items()), lambda some: convert(readable(some, takes), **how))

    async def _token(self) -> str:
        return (await self._credential.get_token(self.SCOPE)).token

    async def close(self) -> None:
        await self._opened.aclose()


class ProjectClient(AzureClient):
    """Stands in for `FoundryChatClient`, which takes a second longer to import."""

    OTEL_PROVIDER_NAME = "azure.ai.foundry"
    SCOPE = FOUNDRY_SCOPE
    SUPPORTS_RICH_FUNCTION_OUTPUT = False

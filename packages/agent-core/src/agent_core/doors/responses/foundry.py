"""What a caller put in a conversation at Foundry, which its gateway keeps and does not pass on."""

import asyncio
import logging
from typing import Any

import msgspec
from azure.core.exceptions import AzureError
from openai import OpenAIError

from ...models.connection import Connection
from ...models.credentials import create_credential
from ...remote.access import FOUNDRY_CALL_HEADER
from ...services import FOUNDRY_SCOPE
from ...settings import Settings
from .asking import Item

log = logging.getLogger("agent_core.doors")

MOST_ITEMS = 100
PATIENCE_SECONDS = 5


class FoundryConversations:
    """Only reads: a second copy of what is said would outlive retention and erasure."""

    def __init__(self, settings: Settings) -> None:
        self._credential = create_credential(settings)
        url = f"{(settings.foundry_project_endpoint or '').rstrip('/')}/storage?api-version=v1"
        self._connection = Connection(settings, url, self._token, azure=True)

    async def items(self, conversation: str, call_id: str) -> list[Item]:
        """The call's id tells Foundry who asks. A private network may block its storage, which must not stop turns."""
        sdk, headers = self._connection.sdk, {FOUNDRY_CALL_HEADER: call_id}
        query = {"conversation_id": conversation, "limit": MOST_ITEMS}
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                ids = await sdk.get("/history/item_ids", cast_to=object, options={"headers": headers, "params": query})
                found: Any = ids and await sdk.post(
                    "/items/batch/retrieve", cast_to=object, body={"item_ids": ids}, options={"headers": headers}
                )
            return [item for item in msgspec.convert(found, list[Item | None]) if item]
        except (OpenAIError, AzureError, TimeoutError, ValueError) as error:
            log.warning("A conversation starts without the items that Foundry may hold (%s).", type(error).__name__)
            return []

    async def aclose(self) -> None:
        await self._connection.close()
        await self._credential.close()

    async def _token(self) -> str:
        return (await self._credential.get_token(FOUNDRY_SCOPE)).token

"""Large values in Blob Storage. A blob is written once, under a name that is never used again."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager, suppress
from typing import Any

from azure.core.exceptions import AzureError, ClientAuthenticationError, ResourceExistsError, ResourceNotFoundError
from azure.storage.blob.aio import ContainerClient, LinearRetry

from ...errors import ConfigError, StoreError
from ...models.credentials import create_credential
from ...settings import Settings
from ...telemetry import span
from ..addresses import check_url
from ..base import Key

_DEADLINE_SECONDS = 60


class ColdTier:
    def __init__(self, settings: Settings) -> None:
        name, text = settings.blob_container, settings.blob_connection_string
        self._variable = "AGENTCORE_BLOB_CONNECTION_STRING" if text else "AGENTCORE_BLOB_URL"
        self._credential = None if text else create_credential(settings)
        # The SDK's own policy waits 15 seconds before its first retry.
        retry = LinearRetry(backoff=0, random_jitter_range=1, retry_total=2)
        options: dict[str, Any] = {"retry_policy": retry, "connection_timeout": 5, "read_timeout": 15}
        try:
            self._container: Any = (
                ContainerClient.from_connection_string(text.get_secret_value(), name, **options)
                if text
                else ContainerClient(settings.blob_url or "", name, self._credential, **options)
            )
        except ValueError:
            raise ConfigError(f"{self._variable} is not valid. Copy it again from the storage account.") from None
        check_url(self._container.url, self._variable)

    async def get(self, key: Key, name: str) -> bytes | None:
        async with self._request():
            with suppress(ResourceNotFoundError):
                return await (await self._container.download_blob(_path(key, name))).readall()

    async def put(self, key: Key, name: str, data: bytes) -> None:
        async with self._request():
            try:
                await self._container.upload_blob(_path(key, name), data, overwrite=True)
            except ResourceNotFoundError:
                with suppress(ResourceExistsError):
                    await self._container.create_container()
                await self._container.upload_blob(_path(key, name), data, overwrite=True)

    async def drop(self, key: Key, name: str) -> None:
        async with self._request():
            with suppress(ResourceNotFoundError):
                await self._container.delete_blob(_path(key, name), delete_snapshots="include")

    async def names(self, scope: str, part: str | None) -> list[tuple[Key, str]]:
        paths: list[str] = []
        async with self._request():
            with suppress(ResourceNotFoundError):
                prefix = f"{scope}/{part or ''}"
                paths = [path async for path in self._container.list_blob_names(name_starts_with=prefix)]
        return [(Key(*path.split("/")[:2]), path.rpartition("/")[2]) for path in paths]

    async def close(self) -> None:
        await self._container.close()
        if self._credential:
            await self._credential.close()

    @asynccontextmanager
    async def _request(self) -> AsyncGenerator[None]:
        with span("memory.cold"):
            try:
                async with asyncio.timeout(_DEADLINE_SECONDS):
                    yield
            except (AzureError, TimeoutError) as error:
                raise StoreError(f"Blob Storage {self._explain(error)}.") from None

    def _explain(self, error: Exception) -> str:
        status = getattr(error, "status_code", None)
        if status in (401, 403) or isinstance(error, ClientAuthenticationError):
            if self._credential:
                return "needs an Entra sign-in (`az login`) with the role Storage Blob Data Contributor"
            return f"refused the credentials. Check {self._variable}"
        return f"{f'answered {status}' if status else 'cannot be reached'}. Check {self._variable}, and try again"


def _path(key: Key, name: str) -> str:
    return "/".join([*key, name])

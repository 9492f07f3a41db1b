"""The one Azure identity that the settings choose. There is no chain: a failure must not become another identity."""

import asyncio
import time
from collections import defaultdict
from typing import TYPE_CHECKING, Any, Self

from ..settings import Settings

if TYPE_CHECKING:
    from azure.core.credentials import AccessToken
    from azure.core.credentials_async import AsyncTokenCredential

REFRESH_SECONDS = 300
RETRY_SECONDS = 30


def create_credential(settings: Settings) -> "CachedCredential":
    """Use managed identity on Foundry or with a client id, and else the Azure CLI. The caller closes it."""
    from azure.identity.aio import AzureCliCredential, ManagedIdentityCredential

    if settings.foundry_hosting_environment or settings.azure_client_id:
        return CachedCredential(ManagedIdentityCredential(client_id=settings.azure_client_id))
    return CachedCredential(AzureCliCredential(process_timeout=30))


class CachedCredential:
    """Keeps tokens until they are about to expire. The Azure CLI's credential would start a process for each."""

    def __init__(self, source: "AsyncTokenCredential") -> None:
        self.source = source
        self._tokens: dict[object, tuple[AccessToken, float]] = {}
        self._locks: defaultdict[object, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def get_token(self, *scopes: str, **options: Any) -> "AccessToken":
        key = (scopes, options.get("tenant_id"), bool(options.get("enable_cae")))
        async with self._locks[key]:
            # Claims come from a service that has just refused the kept token.
            token, refresh_at = (None, 0) if options.get("claims") else self._tokens.get(key, (None, 0))
            if token and time.time() < refresh_at:
                return token
            try:
                token = await self.source.get_token(*scopes, **options)
            except Exception:
                if not token or token.expires_on <= time.time():
                    raise
            soonest = min(time.time() + RETRY_SECONDS, token.expires_on)
            self._tokens[key] = token, max(token.expires_on - REFRESH_SECONDS, soonest)
            return token

    async def close(self) -> None:
        await self.source.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, exc_type: object = None, exc_value: object = None, traceback: object = None) -> None:
        await self.close()

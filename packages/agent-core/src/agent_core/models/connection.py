"""The OpenAI SDK's client, set up so that a secret reaches only the host that it is for."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import httpx2
from agent_framework import prepend_agent_framework_to_user_agent
from openai import AsyncOpenAI, DefaultAioHttpClient, DefaultAsyncHttpxClient, Omit, __version__

from ..settings import Settings
from .endpoints import OPENAI_URL, is_loopback

Key = str | Callable[[], Awaitable[str]]

CONNECT_SECONDS = 10
BUSY_REQUESTS = 4


class Connection:
    """Posts through the SDK. Its aiohttp transport is cheaper under load but slow to import, so it waits for load."""

    def __init__(self, settings: Settings, url: str, key: Key, *, azure: bool) -> None:
        self._open = partial(_Sdk, settings, url, key, azure=azure)
        self._sdks = [self._open(DefaultAsyncHttpxClient)]
        self._waiting = 0
        self.base_url = self._sdks[0].base_url

    @property
    def sdk(self) -> AsyncOpenAI:
        return self._sdks[-1]

    async def post(self, path: str, **arguments: Any) -> Any:
        if self._waiting >= BUSY_REQUESTS and len(self._sdks) == 1:
            self._sdks.append(self._open(DefaultAioHttpClient))
        post: Callable[..., Awaitable[Any]] = self._sdks[-1].post
        self._waiting += 1
        try:
            return await post(path, **arguments)
        finally:
            self._waiting -= 1

    async def close(self) -> None:
        for sdk in self._sdks:
            await sdk.close()


class _Sdk(AsyncOpenAI):
    def __init__(self, settings: Settings, url: str, key: Key, http: type[httpx2.AsyncClient], *, azure: bool) -> None:
        parts = urlsplit(url)
        patience = settings.model_timeout_seconds
        super().__init__(
            base_url=url.partition("?")[0],
            default_query=dict(httpx2.QueryParams(parts.query)),
            api_key=key,
            admin_api_key="",
            timeout=httpx2.Timeout(patience, connect=min(patience, CONNECT_SECONDS)),
            max_retries=settings.model_retries,
            http_client=http(
                follow_redirects=False,
                limits=httpx2.Limits(max_connections=1000, keepalive_expiry=30),
                # A proxy would read a key that was sent in the clear because it was to stay on this machine.
                trust_env=parts.scheme == "https" or not is_loopback(parts.hostname or ""),
            ),
        )
        # The SDK's headers hold OPENAI_ORG_ID, OPENAI_PROJECT_ID and OPENAI_CUSTOM_HEADERS, which are for OpenAI.
        self._headers: dict[str, str | Omit] = super().default_headers if url == OPENAI_URL else {}
        self._headers |= {"Accept": "application/json", "Content-Type": "application/json"}
        self._headers |= prepend_agent_framework_to_user_agent({"User-Agent": f"AsyncOpenAI/Python {__version__}"})
        if azure and isinstance(key, str):
            self._headers["api-key"] = key

    @property
    def default_headers(self) -> dict[str, str | Omit]:
        return self._headers

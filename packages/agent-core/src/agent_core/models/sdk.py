"""The OpenAI SDK's client, set up so that a secret reaches only the host that it is for."""

from collections.abc import Awaitable, Callable
from urllib.parse import urlsplit

import httpx2
from agent_framework import prepend_agent_framework_to_user_agent
from openai import AsyncOpenAI, DefaultAioHttpClient, Omit

from ..settings import Settings
from .endpoints import OPENAI_URL, is_loopback

CONNECT_SECONDS = 10


class Sdk(AsyncOpenAI):
    def __init__(self, settings: Settings, url: str, key: str | Callable[[], Awaitable[str]], *, azure: bool) -> None:
        parts = urlsplit(url)
        patience = settings.model_timeout_seconds
        super().__init__(
            base_url=url.partition("?")[0],
            default_query=dict(httpx2.QueryParams(parts.query)),
            api_key=key,
            admin_api_key="",
            timeout=httpx2.Timeout(patience, connect=min(patience, CONNECT_SECONDS)),
            max_retries=settings.model_retries,
            http_client=DefaultAioHttpClient(
                follow_redirects=False,
                limits=httpx2.Limits(max_connections=1000, keepalive_expiry=30),
                # A proxy would read a key that was sent in the clear because it was to stay on this machine.
                trust_env=parts.scheme == "https" or not is_loopback(parts.hostname or ""),
            ),
        )
        # The SDK's headers hold OPENAI_ORG_ID, OPENAI_PROJECT_ID and OPENAI_CUSTOM_HEADERS, which are for OpenAI.
        self._headers = super().default_headers if url == OPENAI_URL else {}
        self._headers |= {"Accept": "application/json", "Content-Type": "application/json"}
        self._headers |= prepend_agent_framework_to_user_agent({"User-Agent": self.user_agent})
        if azure and isinstance(key, str):
            self._headers["api-key"] = key

    @property
    def default_headers(self) -> dict[str, str | Omit]:
        return self._headers

"""How requests reach a service: its HTTP client, its credentials and the caller's name."""

from contextvars import ContextVar
from http.cookiejar import DefaultCookiePolicy
from urllib.parse import quote

import httpx2

from ..errors import causes
from ..models.credentials import CachedCredential, create_credential
from ..models.endpoints import is_loopback
from ..services import Service
from ..settings import Settings
from ..turn import CALLER_HEADER
from .link import Unavailable

CONNECT_SECONDS = 5
FOUNDRY_CALL_HEADER = "x-agent-foundry-call-id"

foundry_call: ContextVar[str | None] = ContextVar("foundry_call", default=None)
"""Foundry's id for the request being served, by which its toolboxes and A2A agents know the user."""


def caller_header(user: str) -> dict[str, str]:
    return {CALLER_HEADER: quote(user, safe="@", errors="surrogatepass")}


def is_private(url: httpx2.URL) -> bool:
    """Whether no one between here and there can read a request."""
    return url.scheme == "https" or (url.scheme == "http" and is_loopback(url.host))


def never_sent(error: BaseException) -> bool:
    unsent = httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.PoolTimeout | httpx2.ProxyError
    return any(isinstance(cause, unsent) for cause in causes(error))


def explain_status(status: int) -> str:
    if status in (401, 403):
        return f"it refused our credentials (HTTP {status}). Check api_key, headers or entra_scope."
    if 300 <= status < 400:
        return f"it redirects (HTTP {status}), and redirects are not followed. Give its final URL."
    return f"it answered HTTP {status}." + (" Check the path in its URL." if status in (404, 405) else "")


class Access:
    def __init__(self, service: Service, settings: Settings) -> None:
        self.service = service
        self.settings = settings
        self._credential: CachedCredential | None = None

    def client(self) -> httpx2.AsyncClient:
        """Make a client that holds no credentials, or raise `Unavailable` if policy forbids the host."""
        url = httpx2.URL(self.service.url)
        if not self.settings.allows_host(self.service.url):
            raise Unavailable(f"{url.host} is not among the project's allowed_remote_hosts.")
        if (self.service.entra_scope or self.service.api_key or self.service.headers) and not is_private(url):
            raise Unavailable("a key, a header or an Entra token is sent only over HTTPS. Change its URL.")
        client = httpx2.AsyncClient(
            timeout=httpx2.Timeout(self.service.timeout_seconds, connect=CONNECT_SECONDS),
            limits=httpx2.Limits(max_connections=1000),
            trust_env=not is_loopback(url.host),
        )
        # Callers share this client, so a cookie set for one would be sent for the next.
        client.cookies.jar.set_policy(DefaultCookiePolicy(allowed_domains=[]))
        return client

    def call_header(self) -> dict[str, str]:
        """Pass Foundry's call id back to its own project, and to no one else: it stands for the user."""
        project, call = (self.settings.foundry_project_endpoint or "").rstrip("/"), foundry_call.get()
        is_ours = project and self.service.url.lower().startswith(f"{project.lower()}/")
        return {FOUNDRY_CALL_HEADER: call} if call and is_ours else {}

    @property
    def credential(self) -> CachedCredential:
        self._credential = self._credential or create_credential(self.settings)
        return self._credential

    async def credentials(self) -> dict[str, str]:
        token = self.service.api_key
        if scope := self.service.entra_scope:
            try:
                token = (await self.credential.get_token(scope)).token
            except Exception as error:
                raise Unavailable(
                    f"no Entra token could be had for {scope} ({type(error).__name__}). "
                    "Run `az login`, or check the managed identity."
                ) from None
        return {**self.service.headers, **({"Authorization": f"Bearer {token}"} if token else {})}

    def explain(self, error: BaseException) -> str:
        """Name only the host and port: the rest of a URL may be a secret, and so may an exception's text."""
        where = httpx2.URL(self.service.url).netloc.decode()
        for cause in causes(error):
            if isinstance(cause, httpx2.HTTPStatusError):
                return explain_status(cause.response.status_code)
            if isinstance(cause, httpx2.TimeoutException | TimeoutError):
                return f"{where} did not answer in time."
            if isinstance(cause, httpx2.ConnectError) and "CERTIFICATE" in str(cause).upper():
                return f"the certificate of {where} is not trusted."
        if never_sent(error):
            return f"no connection could be made to {where}. Check that it is running."
        return f"{where} broke off, or does not speak the protocol ({type(error).__name__})."

    async def close(self) -> None:
        if self._credential:
            await self._credential.close()

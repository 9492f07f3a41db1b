"""Checks Entra access tokens: signature, issuer, audience and expiry."""

import asyncio
import logging
import math
import re
import time
from urllib.parse import urlsplit

import httpx2
import jwt

from ..errors import ConfigError
from ..models.endpoints import is_loopback
from ..settings import Settings
from ..turn import Caller
from .refusals import Refusal

log = logging.getLogger("agent_core.doors")

KEEP_KEYS_SECONDS = 3600
RETRY_SECONDS = 10
"""The least time between fetches, so that tokens with made-up key ids cannot make us flood Entra."""
CLOCK_SKEW_SECONDS = 60

_REASONS: dict[type[Exception], str] = {
    jwt.ExpiredSignatureError: "has expired",
    jwt.InvalidAudienceError: "is for another audience",
    jwt.InvalidIssuerError: "is from another tenant",
}


class EntraTokens:
    def __init__(self, settings: Settings) -> None:
        tenant, authority = (settings.entra_tenant or "").lower(), settings.entra_authority
        if not re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", tenant):
            raise ConfigError("AGENTCORE_ENTRA_TENANT must be the tenant's id, a GUID.")
        if not settings.entra_audience:
            raise ConfigError("Set AGENTCORE_ENTRA_AUDIENCE to the application's client id or its api:// URI.")
        self._local = is_loopback(urlsplit(authority).hostname or "")
        if not (self._local or authority.lower().startswith("https://")):
            raise ConfigError("AGENTCORE_ENTRA_AUTHORITY must be an https URL.")
        self._audience = settings.entra_audience
        self._issuers = [f"{authority}/{tenant}/v2.0", f"https://sts.windows.net/{tenant}/"]
        self._keys_url = f"{authority}/{tenant}/discovery/v2.0/keys"
        self._keys: dict[str | None, jwt.PyJWK] = {}
        self._fetched = self._tried = -math.inf
        self._fetching = asyncio.Lock()

    async def identify(self, token: str) -> Caller:
        """The caller is the token's object id, which is the same in every application of the tenant."""
        try:
            claims = jwt.decode(
                token,
                await self._key(jwt.get_unverified_header(token).get("kid")),
                algorithms=["RS256"],
                audience=self._audience,
                issuer=self._issuers,
                leeway=CLOCK_SKEW_SECONDS,
                options={"require": ["exp", "iss", "aud", "oid"]},
            )
        except jwt.PyJWTError as error:
            raise Refusal("unauthorized", f"The token {_REASONS.get(type(error), 'is not valid')}.") from None
        return Caller(str(claims["oid"]))

    async def _key(self, id: str | None) -> jwt.PyJWK:
        stale = time.monotonic() - self._fetched > KEEP_KEYS_SECONDS
        # While one request renews the keys, the others go on with those that are known.
        if id not in self._keys or (stale and not self._fetching.locked()):
            async with self._fetching:
                if time.monotonic() - self._tried > RETRY_SECONDS:
                    await self._fetch()
                    self._tried = time.monotonic()
        if not self._keys:
            raise Refusal("unavailable", "Entra's signing keys cannot be fetched.", retry_after=RETRY_SECONDS)
        if id not in self._keys:
            raise jwt.InvalidKeyError
        return self._keys[id]

    async def _fetch(self) -> None:
        try:
            async with httpx2.AsyncClient(timeout=10, trust_env=not self._local) as client:
                published = (await client.get(self._keys_url)).raise_for_status().json()
            self._keys = {key.key_id: key for key in jwt.PyJWKSet.from_dict(published).keys}
            self._fetched = time.monotonic()
        except (httpx2.HTTPError, ValueError, jwt.PyJWTError) as error:
            log.warning("Entra's signing keys cannot be fetched from %s (%s).", self._keys_url, type(error).__name__)

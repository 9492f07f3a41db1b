"""Who is calling: Foundry's word for it, an API key, an Entra token, or the one user of this machine."""

import hashlib
import hmac
from urllib.parse import unquote

from starlette.requests import Request

from ..errors import ConfigError
from ..settings import Settings
from ..turn import CALLER_HEADER, Caller
from .refusals import Refusal

LOCAL = Caller("local")


def is_open(settings: Settings) -> bool:
    """Say whether the server asks nobody who they are."""
    return not (settings.api_keys or settings.entra_tenant or settings.foundry_hosting_environment)


class Callers:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._keys = _read_keys(settings.api_keys.get_secret_value()) if settings.api_keys else {}
        self._entra = None
        if settings.entra_tenant or settings.entra_audience:
            from .entra import EntraTokens

            self._entra = EntraTokens(settings)

    async def identify(self, request: Request) -> Caller:
        """A gateway may name the user that it acts for, who is then kept apart from its other users and from ours."""
        caller = await self._authenticate(request)
        user = request.headers.get(CALLER_HEADER)
        return caller.acting_for(unquote(user)) if user else caller

    async def _authenticate(self, request: Request) -> Caller:
        if is_open(self._settings):
            return LOCAL
        if self._settings.foundry_hosting_environment:
            if user := request.headers.get("x-agent-user-id"):
                return Caller(user)
            raise Refusal("unauthorized", "Foundry named no user. Declare version 2.0.0 of the responses protocol.")
        header = self._settings.api_key_header
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        bearer = bearer.strip() if scheme.lower() == "bearer" else ""
        key = request.headers.get(header, "")
        if caller := self._holder(key) or self._holder(bearer):
            return caller
        if self._entra and bearer.count(".") == 2:
            return await self._entra.identify(bearer)
        if key or bearer:
            raise Refusal("unauthorized", "The key or token is not valid.")
        how = f"an API key in the {header} header or" if self._keys else "an Entra access token"
        raise Refusal("unauthorized", f"Send {how} as 'Authorization: Bearer ...'.")

    def _holder(self, key: str) -> Caller | None:
        """Compare digests, and all of them, so that the time taken tells nothing of any key or its length."""
        given = _digest(key)
        found = [caller for known, caller in self._keys.items() if hmac.compare_digest(known, given)]
        return found[0] if found else None


def _read_keys(pairs: str) -> dict[bytes, Caller]:
    keys: dict[bytes, Caller] = {}
    for number, pair in enumerate(filter(str.strip, pairs.split(",")), 1):
        user, _, key = (part.strip() for part in pair.partition(":"))
        if not (user and key and key.isascii() and key.isprintable()) or "/" in user:
            raise ConfigError(f"Entry {number} of AGENTCORE_API_KEYS must be user:key: no '/' in user, a key in ASCII.")
        if keys.setdefault(_digest(key), Caller(user)).user_id != user:
            raise ConfigError(f"Entry {number} of AGENTCORE_API_KEYS repeats another user's key. Give each their own.")
    if not keys:
        raise ConfigError("AGENTCORE_API_KEYS holds no user:key pair.")
    return keys


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()

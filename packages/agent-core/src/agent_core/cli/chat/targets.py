"""Finds a deployment in azd's environment, and how to sign in to it."""

import re
from urllib.parse import urlsplit

from ...errors import ConfigError, did_you_mean
from ...models.endpoints import is_loopback
from ...services import FOUNDRY_SCOPE, RemoteAgent
from ...settings import Settings, variable
from ...settings.files import read_azd_environment
from ..options import DEFAULT_USER


class Target(RemoteAgent):
    noun = "deployment"

    user: str | None = None
    """For whom to call, if not for whoever signs in."""


def find_target(settings: Settings, given: str, user: str) -> Target:
    """`given` is a URL, the name of a service in azd's environment, or empty for the first that is deployed."""
    name, url, azd = "server", given, dict[str, str]()
    if "://" not in given:
        if not (azd := read_azd_environment(settings.project, variable("AZURE_ENV_NAME"))):
            folder = settings.project / ".azure"
            raise ConfigError(f"{folder} holds no current azd environment. Run `azd up`, or give --remote a URL.")
        urls = _urls(azd)
        name = given.lower().replace("_", "-") or next(iter(urls), "")
        if name not in urls:
            known = f"It has {', '.join(urls)}.{did_you_mean(name, urls)}" if urls else "Run `azd up`."
            raise ConfigError(f"azd's environment has no deployment{f' named {given!r}' if given else ''}. {known}")
        url = urls[name]
    target = Target(name=name, url=url, timeout_seconds=settings.turn_timeout_seconds).resolved()
    return target.model_copy(update=_sign_in(target.url, azd, settings, None if user == DEFAULT_USER else user))


def _sign_in(url: str, azd: dict[str, str], settings: Settings, user: str | None) -> dict[str, str | None]:
    parts = urlsplit(url)
    host = parts.hostname or ""
    # A token for all of Foundry must not go to a mistyped or pasted address.
    is_azure = is_loopback(host) or re.search(r"\.services\.ai\.azure\.(com|us|cn)$", host)
    if "/endpoint/protocols/openai" in parts.path and (azd or is_azure):
        return {"entra_scope": FOUNDRY_SCOPE, "user": user}
    if settings.remote_key:
        if parts.scheme == "http" and not is_loopback(host):
            raise ConfigError("AGENTCORE_REMOTE_KEY would be sent unencrypted. Give an https:// URL.")
        return {"api_key": settings.remote_key.get_secret_value(), "user": user}
    for holder, _, key in (pair.partition(":") for pair in azd.get("AGENTCORE_API_KEYS", "").split(",")):
        if key.strip() and user in (None, holder.strip()):
            return {"api_key": key.strip()}
    if audience := azd.get("AGENTCORE_ENTRA_AUDIENCE", "").partition(",")[0].strip():
        return {"entra_scope": f"{audience.rstrip('/')}/.default", "user": user}
    return {"user": user}


def _urls(azd: dict[str, str]) -> dict[str, str]:
    hosted = {
        found[1].lower().replace("_", "-"): url
        for key, url in azd.items()
        if (found := re.fullmatch(r"AGENT_(\w+)_RESPONSES_ENDPOINT", key))
    }
    domain = azd.get("CONTAINER_APPS_DOMAIN")
    ours = {"router": hosted.get("router"), "app": domain and f"https://app.{domain}"}
    return {name: url for name, url in (ours | {"functions": azd.get("FUNCTIONS_URL")} | hosted).items() if url}

"""The model that runs on this machine when no other is set."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from ...errors import ConfigError
from ...settings import Settings

if TYPE_CHECKING:
    from .client import EmbeddedChatClient

OTHER_MODELS = (
    "To use another model, set FOUNDRY_PROJECT_ENDPOINT, AZURE_OPENAI_ENDPOINT or OPENAI_BASE_URL, "
    "or set AGENTCORE_EMBEDDED_MODEL to a GGUF file."
)


def create_embedded_client(settings: Settings) -> "EmbeddedChatClient":
    """Return a client at once. The model is fetched and loaded by `load()`, or else by the first request."""
    if not (find_spec("xllamacpp") and find_spec("gguf")):
        raise ConfigError(
            "No model is set, and the embedded model's runtime is not installed. In your project, run "
            '`uv add "agent-core[embedded]"`, or set FOUNDRY_PROJECT_ENDPOINT, AZURE_OPENAI_ENDPOINT or '
            "OPENAI_BASE_URL."
        )
    from .client import EmbeddedChatClient
    from .engine import LlamaEngine

    return EmbeddedChatClient(LlamaEngine(settings), settings)

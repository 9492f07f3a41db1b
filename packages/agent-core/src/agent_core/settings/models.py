"""Where the models are, and which to use."""

from typing import Annotated, Literal

from pydantic import Field, SecretStr

from .fields import Group, Lowered, Named


class ModelSettings(Group):
    provider: Annotated[Literal["foundry", "azure", "openai", "embedded"] | None, Lowered] = None
    """Which kind of model to use, where more than one is set."""
    foundry_project_endpoint: Annotated[str | None, Named("FOUNDRY_PROJECT_ENDPOINT AZURE_AI_PROJECT_ENDPOINT")] = None
    """A Foundry project's URL."""
    foundry_hosting_environment: Annotated[str | None, Named("FOUNDRY_HOSTING_ENVIRONMENT")] = None
    """Set by Foundry inside a hosted agent."""
    azure_openai_endpoint: Annotated[str | None, Named("AZURE_OPENAI_ENDPOINT")] = None
    """An Azure OpenAI resource's URL."""
    azure_openai_api_key: Annotated[SecretStr | None, Named("AZURE_OPENAI_API_KEY")] = None
    """The key of the Foundry or Azure OpenAI resource. Without it, Entra is used."""
    azure_client_id: Annotated[str | None, Named("FOUNDRY_AGENT_INSTANCE_CLIENT_ID AZURE_CLIENT_ID")] = None
    """The managed identity to sign in as."""
    openai_base_url: Annotated[str | None, Named("OPENAI_BASE_URL")] = None
    """Any server that speaks Chat Completions."""
    openai_api_key: Annotated[SecretStr | None, Named("OPENAI_API_KEY")] = None
    """That server's key."""
    model: str | None = None
    """The default deployment."""
    model_fast: str | None = None
    """The deployment of the `fast` tier, which triage uses."""
    model_rich: str | None = None
    """The deployment of the `rich` tier."""
    auto_threshold: float = Field(default=0.5, ge=0)
    """The complexity, from 0 to 1, at which the `auto` tier starts on the rich model. Above 1 it never does."""
    model_timeout_seconds: float = Field(default=120, gt=0)
    """How long to wait for a model's next bytes."""
    model_retries: int = Field(default=2, ge=0)
    """How often a refused or failed model request is sent again."""
    embedded_model: str | None = None
    """A Hugging Face name or a local GGUF file, to replace the embedded model."""
    embedded_threads: int | None = Field(default=None, gt=0)
    """Threads for the embedded model. Default: one a core."""
    encoder: str | None = None
    """A Hugging Face name or a local folder, to replace the matcher's encoder."""

    def deployment(self, model: str | None) -> str | None:
        """Turn a tier into a deployment's name. A tier that is not set falls back to the default model."""
        tiers = {None: None, "fast": self.model_fast, "auto": self.model_fast, "rich": self.model_rich}
        return tiers.get(model, model) or self.model or self.model_fast or self.model_rich

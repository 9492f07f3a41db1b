"""What `agent-core knowledge` does for each specialist."""

from collections.abc import AsyncGenerator, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from azure.core.exceptions import AzureError
from openai import APIStatusError, AsyncOpenAI, OpenAIError

from ..errors import AgentCoreError, ConfigError
from ..models.clients import create_client, provider_of
from ..models.failures import NO_TOKEN
from ..settings import Settings
from .index import Index
from .vector_store import Difference, Documents, Progress, VectorStore, sdk_of


@dataclass(kw_only=True)
class Report:
    agent: str
    folder: str
    files: int | None = None
    """How many can be searched. `delete` does not look."""
    unreadable: dict[str, str] = field(default_factory=dict[str, str])
    vector_store: str | None = None
    """Its id, where there is one."""
    difference: Difference | None = None
    """How the store differs from the folder now. None without Foundry."""
    uploaded: list[str] = field(default_factory=list[str])
    removed: list[str] = field(default_factory=list[str])


@asynccontextmanager
async def connect(settings: Settings) -> AsyncGenerator[AsyncOpenAI]:
    """Sign in to the project, and word its failures for people."""
    if provider_of(settings) != "foundry":
        raise ConfigError("Vector stores need Foundry: set FOUNDRY_PROJECT_ENDPOINT. Local search needs no upload.")
    client = create_client(settings)
    try:
        yield sdk_of(client)
    except (OpenAIError, AzureError) as error:
        raise AgentCoreError(_explain(error)) from None
    finally:
        await client.close()


class Upkeep:
    def __init__(self, name: str, folder: Path, settings: Settings, progress: Progress) -> None:
        self._name, self._folder, self._progress = name, folder, progress
        self._index = Index(folder, settings)
        self._report = Report(agent=name, folder=str(self._index.folder))

    async def status(self, sdk: AsyncOpenAI | None) -> Report:
        documents = self._read()
        if sdk:
            store = VectorStore(sdk, self._name, self._folder)
            self._report.difference = await store.compare(documents)
            self._report.vector_store = store.id or None
        return self._report

    async def upload(self, sdk: AsyncOpenAI) -> Report:
        report, store = self._report, VectorStore(sdk, self._name, self._folder)
        # A share that is not mounted looks like an empty folder.
        if not (documents := self._read()):
            raise ConfigError(
                f"{report.folder} holds no readable document, so the store of {self._name!r} was left as it is. "
                "`agent-core knowledge status` names what cannot be read, and `delete` removes a store."
            )
        report.uploaded, report.removed, report.difference = await store.upload(documents, self._progress)
        report.vector_store = store.id
        return report

    async def delete(self, sdk: AsyncOpenAI) -> Report:
        store = VectorStore(sdk, self._name, self._folder)
        if await store.find():
            self._report.vector_store, self._report.removed = store.id, await store.delete(self._progress)
        return self._report

    def _read(self) -> Documents:
        self._index.refresh(self._track)
        documents = self._index.documents()
        self._report.files, self._report.unreadable = len(documents), dict(sorted(self._index.problems.items()))
        return documents

    def _track(self, names: list[str]) -> Iterator[str]:
        for done, name in enumerate(names, 1):
            yield name
            self._progress("Reading", done, len(names))


def _explain(error: Exception) -> str:
    if isinstance(error, AzureError) or isinstance(error.__cause__, AzureError):
        return NO_TOKEN
    if not isinstance(error, APIStatusError):
        return "Foundry could not be reached. Check FOUNDRY_PROJECT_ENDPOINT and the network, then run this again."
    advice = {
        401: "Check the key, or sign in again.",
        403: "Give this identity a role on the project that may write files and vector stores.",
        404: "Check FOUNDRY_PROJECT_ENDPOINT.",
    }
    return f"Foundry answered HTTP {error.status_code}. {advice.get(error.status_code, 'Run this again to carry on.')}"

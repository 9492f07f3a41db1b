import asyncio
import json
import threading

import pytest
from azure.core.credentials import AccessToken
from azure.core.exceptions import ClientAuthenticationError
from click.testing import CliRunner

from agent_core import Settings, create_client
from agent_core.cli import main
from agent_core.knowledge import search_tool, vector_store
from agent_core.knowledge.tool import NOTHING

from .foundry_server import KEY, Foundry


class Identity:
    def __init__(self, token):
        self.token = token

    async def get_token(self, *scopes, **options):
        if not self.token:
            raise ClientAuthenticationError("Not signed in.")
        return AccessToken(self.token, 2**40)


@pytest.fixture
def command(folder, write, settings, monkeypatch):
    """Run `agent-core knowledge` for the shipped specialist, set to the test's folder."""
    import knowledge_base

    monkeypatch.setattr(knowledge_base, "config", knowledge_base.configure(str(folder)))
    monkeypatch.setenv("AGENTCORE_AGENTS", "knowledge")
    monkeypatch.setenv("AGENTCORE_CACHE", str(settings.cache))
    write("hr/Übersicht.md", "# Leave\n" + "Read this first. " * 30 + "\n# Parking\nBicycles go in the cellar.")
    write("rooms.csv", "Room,Seats\nLoft,12")
    for number in range(3):
        write(f"{number}.txt", f"Note {number}")

    def command(*arguments, code=0):
        result = CliRunner().invoke(main, ["knowledge", *arguments], catch_exceptions=False)
        assert result.exit_code == code, result.output
        return json.loads(result.stdout)[0] if "--json" in arguments else result

    return command


@pytest.fixture
def foundry(monkeypatch):
    with Foundry() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("FOUNDRY_PROJECT_ENDPOINT", server.url)
        monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
        monkeypatch.setenv("AGENTCORE_MODEL", "test")
        monkeypatch.setenv("AGENTCORE_MODEL_RETRIES", "0")
        monkeypatch.setattr(vector_store, "POLL_SECONDS", 0)
        yield server
        server.shutdown()


def test_status_names_unreadable_files_without_foundry(command, write):
    write("plan.xlsx", "cells")
    assert "not read: plan.xlsx. This type of file" in command("status").stdout
    report = command("status", "--json")
    assert (report["files"], list(report["unreadable"]), report["difference"]) == (5, ["plan.xlsx"], None)


@pytest.mark.parametrize("verb", ["upload", "delete"])
def test_changing_a_store_without_foundry_names_the_variable(command, verb):
    assert "FOUNDRY_PROJECT_ENDPOINT" in command(verb, code=1).stderr


def test_upload_sends_only_what_changed(command, foundry, folder, write):
    assert "no vector store" in command("status").stdout
    first = command("upload")
    assert "5 uploaded, 0 removed, 5 up to date" in first.stdout
    assert "uploading 5 of 5" in first.stderr
    write("0.txt", "Changed")
    write("1.txt", "Note 1")
    (folder / "2.txt").rename(folder / "new.txt")
    difference = command("status", "--json")["difference"]
    assert (difference["to_upload"], difference["to_remove"]) == (["0.txt", "new.txt"], ["2.txt"])
    foundry.requests.clear()
    report = command("upload", "--json")
    assert (report["uploaded"], report["removed"]) == (["0.txt", "new.txt"], ["2.txt"])
    assert foundry.requests.count("POST files") == 2
    assert len(foundry.files) == 5
    assert foundry.texts()[:2] == ["[0.txt]\nChanged", "[1.txt]\nNote 1"]
    foundry.requests.clear()
    command("upload")
    assert all(request.startswith("GET") for request in foundry.requests)


def test_files_with_long_names_that_end_alike_are_both_kept(command, foundry, write):
    for top in "ab":
        write(f"{top}/{'é' * 40}.txt", "Same")
    assert command("upload", "--json")["difference"]["current"] == len(foundry.files) == 7


def test_a_file_that_the_service_fails_or_refuses_is_named_and_retried(command, foundry, write):
    write("0.txt", "corrupt")
    write("1.txt", "forbidden")
    failed = command("upload", "--json", code=1)["difference"]["failed"]
    assert "could not be parsed" in failed["0.txt"]
    assert "refused" in failed["1.txt"]
    assert "failed: 0.txt" in command("status").stdout
    write("0.txt", "Mended")
    write("1.txt", "Mended")
    assert command("upload", "--json")["difference"]["current"] == len(foundry.files) == 5


def test_an_upload_that_broke_off_keeps_old_versions_and_is_finished_by_the_next(command, foundry, write):
    command("upload")
    write("0.txt", "Changed")
    foundry.outage = lambda request: request == "POST vector_stores/files" and 503
    assert "HTTP 503" in command("upload", code=1).stderr
    assert "[0.txt]\nNote 0" in foundry.texts()
    foundry.outage = lambda request: None
    command("upload")
    assert len(foundry.files) == 5
    assert foundry.texts()[0] == "[0.txt]\nChanged"


def test_an_emptied_folder_does_not_empty_the_store(command, foundry, folder):
    command("upload")
    folder.rename(folder.with_name("unmounted"))
    folder.mkdir()
    assert "left as it is" in command("upload", code=1).stderr
    assert len(foundry.files) == 5


def test_more_files_than_a_store_holds_are_refused_before_any_is_sent(command, foundry, monkeypatch):
    monkeypatch.setattr(vector_store, "MAX_FILES", 4)
    assert "holds 4 files, not 5" in command("upload", code=1).stderr
    assert foundry.requests == []


def test_delete_removes_only_our_store_and_files(command, foundry):
    others = {f"vs_{number}": {"id": f"vs_{number}", "name": "other", "status": "completed"} for number in range(3)}
    foundry.stores |= others
    foundry.files["assistant-1"] = {"id": "assistant-1", "filename": "theirs.md", "text": "Theirs"}
    command("upload")
    assert "and its 5 files" in command("delete").stdout
    assert (foundry.stores, foundry.texts()) == (others, ["Theirs"])
    assert "no vector store" in command("delete").stdout


def test_a_wrong_key_gives_one_message(command, foundry, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "wrong")
    assert "HTTP 401. Check the key" in command("status", code=1).stderr


async def test_after_an_upload_the_service_searches_and_sections_are_cited(command, foundry, folder):
    await asyncio.to_thread(command, "upload")
    (folder / "hr/Übersicht.md").unlink()
    client = create_client(Settings.load(), credential=Identity(KEY))
    answer = await search_tool("knowledge", folder, Settings.load(), client)("Bicycles")
    assert answer.startswith("[hr/Übersicht.md]\n")
    assert answer.endswith("[hr/Übersicht.md > Parking]\nBicycles go in the cellar.")
    await client.close()
    assert await search_tool("knowledge", folder, Settings.load())("Zeppelins") == NOTHING
    assert foundry.requests.count("POST responses") == 2


async def test_before_an_upload_the_folder_is_searched_and_the_store_is_looked_for_once(command, foundry, folder):
    search = search_tool("knowledge", folder, Settings.load())
    assert "cellar" in await search("bicycle")
    assert "Loft" in await search("loft")
    assert foundry.requests == ["GET vector_stores"]


async def test_the_folder_serves_while_the_store_is_gone_and_a_new_store_is_found(command, foundry, folder, caplog):
    await asyncio.to_thread(command, "upload")
    search = search_tool("knowledge", folder, Settings.load())
    await search("Bicycles")
    await asyncio.to_thread(command, "delete")
    assert "cellar" in await search("Bicycles")
    assert "file search failed (NotFoundError 404)" in caplog.text
    await asyncio.to_thread(command, "upload")
    assert "cellar" in await search("Bicycles")
    assert foundry.requests[-1] == "POST responses"


async def test_the_folder_serves_when_there_is_no_token(command, foundry, folder, caplog):
    client = create_client(Settings.load(), credential=Identity(None))
    assert "cellar" in await search_tool("knowledge", folder, Settings.load(), client)("bicycle")
    assert "file search failed" in caplog.text
    await client.close()

import asyncio
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import threading
import uuid

import pytest

from agent_core import ToolError
from agent_core.knowledge import folder as listing
from agent_core.knowledge import index, library, ranking, search_tool
from agent_core.knowledge.tool import NOTHING
from agent_core.models.encoder import Encoder

LEAVE = "# Leave\n## Annual\nStaff get 25 days of paid vacation a year.\n## Illness\nCall your manager before nine."
posix = pytest.mark.skipif(os.name == "nt", reason="Needs links, pipes or deleting an open file.")


@pytest.fixture
def search(folder, settings, write):
    write("hr/leave.md", LEAVE)
    write("faults.csv", "Code,Meaning\nE4417,Belt is loose\nE4418,Belt is torn\nE4471,Door is open")
    return search_tool("docs", folder, settings)


@pytest.fixture
def work(monkeypatch):
    """The files that are read and the passages that are embedded."""
    done = []
    read, encode = index.read, Encoder.encode
    monkeypatch.setattr(index, "read", lambda folder, name: done.append(name) or read(folder, name))
    monkeypatch.setattr(
        Encoder, "encode", lambda self, texts: done.extend(t for t in texts if ". " in t) or encode(self, texts)
    )
    return done


def sources(answer):
    return re.findall(r"(?m)^\[(.*)\]$", answer)


def restarted(folder, settings):
    return search_tool(uuid.uuid4().hex, folder, settings)


async def eventually(search, query, wanted):
    while wanted not in await search(query):
        await asyncio.sleep(0.01)


async def test_meaning_finds_a_passage_that_shares_no_word_with_the_query(search):
    answer = await search("holiday entitlement")
    assert answer.startswith("[hr/leave.md > Leave > Annual]\nStaff get 25 days of paid vacation a year.")


async def test_keywords_tell_apart_codes_that_look_alike(search):
    assert sources(await search("what is e4471?"))[0] == "faults.csv > row 4"


async def test_a_rare_word_decides_where_common_ones_are_too_many_to_score(search, monkeypatch):
    monkeypatch.setattr(ranking, "_MOST_MATCHES", 2)
    assert sources(await search("unheard code meaning E4418"))[0] == "faults.csv > row 3"


async def test_a_word_is_found_in_text_without_spaces(search, write):
    write("zh.txt", "员工每年可以享受二十五天带薪年假。")
    write("zh2.txt", "会议室需要提前预订。")
    assert sources(await search("带薪年假"))[0] == "zh.txt"


async def test_an_unrelated_question_finds_nothing(search):
    assert await search("who painted the Mona Lisa?") == NOTHING


@pytest.mark.parametrize("query", ['"belt', "belt AND NOT (", "text:belt*", "belt\0\ud800", "NEAR(belt " * 5_000])
async def test_a_query_is_never_taken_for_search_syntax(search, query):
    assert "Belt is" in await search(query)


async def test_an_empty_query_is_refused(search):
    with pytest.raises(ToolError, match="empty"):
        await search(" ")


async def test_keywords_serve_alone_without_an_encoder(search, folder, settings, caplog):
    search = search_tool("docs", folder, settings.model_copy(update={"encoder": "./missing"}))
    assert sources(await search("vacations")) == ["hr/leave.md > Leave > Annual"]
    assert await search("holiday entitlement") == NOTHING
    assert caplog.text.count("keywords alone") == 1


async def test_edits_additions_and_deletions_show_in_the_next_search(search, folder, write):
    assert "25 days" in await search("vacation")
    before = (folder / "hr/leave.md").stat()
    write("hr/leave.md", LEAVE.replace("25", "30"))
    if os.name != "nt":
        os.utime(folder / "hr/leave.md", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "30 days" in await search("vacation")
    write("parking.txt", "Bicycles go in the cellar.")
    assert sources(await search("bicycle")) == ["parking.txt"]
    shutil.rmtree(folder / "hr")
    assert await search("vacation") == NOTHING


async def test_after_a_restart_only_the_changed_file_is_read_and_the_changed_passage_embedded(
    search, folder, settings, write, work
):
    await search("vacation")
    work.clear()
    write("hr/leave.md", LEAVE.replace("nine", "ten"))
    assert "25 days" in await restarted(folder, settings)("holiday entitlement")
    assert work == ["hr/leave.md", "hr leave . Leave. Illness. Call your manager before ten."]


async def test_a_copied_file_is_not_read_again_but_an_edit_of_its_size_and_date_is(search, folder, settings, work):
    await search("vacation")
    work.clear()
    for name, old, new in [("hr/leave.md", b"", b""), ("faults.csv", b"loose", b"slack")]:
        before = (path := folder / name).stat()
        path.with_name("copy").write_bytes(path.read_bytes().replace(old, new))
        path.with_name("copy").replace(path)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns + (os.name == "nt") * 10**9))
    again = restarted(folder, settings)
    assert "25 days" in await again("holiday entitlement") and "slack" in await again("E4417")
    assert "faults.csv" in work and "hr/leave.md" not in work


async def test_vectors_from_another_encoder_are_made_again(search, folder, settings):
    await search("vacation")
    [path] = (settings.cache / "knowledge").iterdir()
    db = sqlite3.connect(path, isolation_level=None)
    db.execute("UPDATE passages SET encoder = 'other', vector = x'00'")
    db.close()
    assert "25 days" in await restarted(folder, settings)("holiday entitlement")


async def test_a_large_folder_is_polled_and_never_serves_a_deleted_file(search, folder, write, monkeypatch):
    monkeypatch.setattr(library, "SMALL_FOLDER", 0)
    monkeypatch.setattr(library, "POLL_SECONDS", 0.05)
    assert "25 days" in await search("vacation")
    (folder / "hr/leave.md").unlink()
    assert "25 days" not in await search("vacation")
    write("parking.txt", "Bicycles go in the cellar.")
    await eventually(search, "bicycle", "cellar")
    monkeypatch.setattr(library, "IDLE_SECONDS", 0)
    while any(thread.name == "knowledge" for thread in threading.enumerate()):
        await asyncio.sleep(0.01)


async def test_a_search_answers_while_slow_indexing_goes_on(search, monkeypatch):
    monkeypatch.setattr(library, "PATIENCE_SECONDS", 0.01)
    release, read = threading.Event(), index.read
    monkeypatch.setattr(index, "read", lambda *arguments: release.wait() and read(*arguments))
    assert "still being indexed" in await search("vacation")
    release.set()
    await eventually(search, "holiday entitlement", "25 days")


async def test_an_unreadable_file_is_named_once_by_each_process_and_served_when_mended(
    search, folder, settings, write, caplog
):
    write("menu.txt", "Crêpes on Tuesday".encode("cp1252"))
    assert "could not be read: 1" in await search("crepes")
    await search("crepes")
    await restarted(folder, settings)("crepes")
    assert caplog.text.count("'menu.txt'") == 2
    write("menu.txt", "Crêpes on Tuesday")
    assert sources(await search("crepes")) == ["menu.txt"]


async def test_a_missing_folder_is_named_to_the_operator_alone_and_may_come_back(search, folder, caplog):
    moved = folder.rename(folder.with_name("moved"))
    with pytest.raises(ToolError) as raised:
        await search("vacation")
    assert str(folder) in caplog.text
    assert str(folder) not in str(raised.value)
    moved.rename(folder)
    assert "25 days" in await search("vacation")


async def test_a_folder_with_too_many_files_is_refused(search, monkeypatch, caplog):
    monkeypatch.setattr(listing, "MAX_ENTRIES", 2)
    with pytest.raises(ToolError):
        await search("vacation")
    assert "more than 2 files" in caplog.text


@posix
def test_hidden_files_and_links_that_leave_are_not_served(folder, write, tmp_path):
    for name in ("a.md", ".env", ".git/b.md", "~$lock.docx", "Thumbs.db", "..2027/mounted.md"):
        write(name, "text")
    (tmp_path / "outside.md").write_text("text")
    links = {"out.md": "../outside.md", "up": "..", "env.md": ".env", "broken.md": "none", "same.md": "a.md"}
    for name, target in (links | {"loop": ".", "..data": "..2027", "mounted.md": "..data/mounted.md"}).items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe.txt")
    found = listing.list_folder(folder.resolve())
    assert set(found.stamps) == {"a.md", "mounted.md"}
    assert set(found.problems) == {"out.md", "up", "env.md", "broken.md", "pipe.txt"}


@pytest.mark.parametrize("keep", [0, 5_000])
async def test_a_damaged_index_is_built_again(search, folder, settings, work, keep):
    await search("vacation")
    [path] = (settings.cache / "knowledge").iterdir()
    path.write_bytes(path.read_bytes()[:keep].ljust(path.stat().st_size, b"x"))
    assert "25 days" in await restarted(folder, settings)("holiday entitlement")
    if os.name != "nt":
        work.clear()
        await restarted(folder, settings)("vacation")
        assert work == []


@posix
async def test_the_cache_can_be_deleted_while_in_use(search, settings, write):
    await search("vacation")
    shutil.rmtree(settings.cache)
    write("parking.txt", "Bicycles go in the cellar.")
    assert "cellar" in await search("bicycle")
    assert "25 days" in await search("holiday entitlement")
    assert list((settings.cache / "knowledge").iterdir())


async def test_a_cache_that_cannot_be_made_leaves_the_index_in_memory(search, settings, caplog):
    settings.cache.write_text("not a folder")
    assert "25 days" in await search("holiday entitlement")
    assert "held in memory" in caplog.text


async def test_a_read_only_index_is_used_and_changes_are_kept_in_memory(
    search, folder, settings, write, work, monkeypatch
):
    await search("vacation")
    work.clear()
    write("parking.txt", "Bicycles go in the cellar.")
    # File modes do not bind the superuser, whom CI may run as.
    connect = sqlite3.connect
    monkeypatch.setattr(
        sqlite3,
        "connect",
        lambda path, **more: connect(path if path == ":memory:" else f"{path.as_uri()}?mode=ro", uri=True, **more),
    )
    assert "cellar" in await restarted(folder, settings)("bicycle")
    assert all("parking" in each for each in work)


async def test_two_processes_and_many_searches_build_one_index(folder, settings, write, caplog):
    for number in range(300):
        write(f"{number}.txt", f"Locker L{number}")
    script = f"""import pathlib
from agent_core import Settings
from agent_core.knowledge.index import Index
index = Index(pathlib.Path({str(folder)!r}), Settings(cache={str(settings.cache)!r}))
print(flush=True)
index.refresh()"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as other:
        other.stdout.readline()
        search = search_tool("docs", folder, settings.model_copy(update={"encoder": "./missing"}))
        answers = await asyncio.gather(*(search(f"L{number}") for number in range(20)))
        assert other.communicate() == (b"", b"")
    assert [sources(answer) for answer in answers] == [[f"{number}.txt"] for number in range(20)]
    assert [len(each) for each in index.Index(folder, settings).documents().values()] == [1] * 300
    assert "The index" not in caplog.text

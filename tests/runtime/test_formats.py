"""A store and an export of each format are kept in tests/fixtures, and every later release must open them.

For a new FORMAT_VERSION, run this file with AGENTCORE_TEST_WRITE_FIXTURES=1. It never rewrites an older one.
"""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from agent_core import Caller
from agent_core.records import FORMAT_VERSION, Attachment
from agent_core.runtime.exports import parse_export
from agent_core.runtime.moving import export_conversation, import_conversation
from agent_core.stores.base import to_json
from agent_core.stores.memory import Memory
from tests.cast.billing import refunds
from tests.cast.driver import ANN, decide, send
from tests.cast.model import everything, play

FIXTURES = Path(__file__).parents[1] / "fixtures"
BOB = Caller("bob")
IMAGE = Attachment(uri="data:image/png;base64,iVBORw==", media_type="image/png", name="bill.png")
every_format = pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))


async def write_fixtures(start, model):
    model.respond = lambda request: "Code 4711." if "Summarise" in request.instructions else play(request, True)
    settings = {"api": "responses", "approval_expiry_hours": 1e7}
    runtime = await start(compaction_trigger_turns=4, compaction_keep_turns=2, **settings)
    for text in ("invoice 5, code 4711", "my VPN is down", "charge one", "charge two"):
        await send(runtime, text)
    await send(runtime, "invoice 6", attachments=[IMAGE], request_id="r")
    await runtime.settle()
    runtime = await start(**settings)
    await decide(runtime, *(await send(runtime, "Refund 7")).pending)
    await send(await start(approvers={"billing.refund": ["bob"]}, **settings), "Refund 8")
    await Memory(runtime.store, "ann", "billing").set("currency", "EUR")
    export = await export_conversation(runtime.conversations, ANN, "c")
    (FIXTURES / f"export-{FORMAT_VERSION}.json").write_text(to_json(export) + "\n", encoding="utf-8")
    with closing(sqlite3.connect(".agent-core/store.db")) as db:
        db.execute("VACUUM INTO ?", [str(FIXTURES / f"store-{FORMAT_VERSION}.db")])


async def test_the_current_format_has_its_fixtures(start, model):
    kept = [FIXTURES / f"store-{FORMAT_VERSION}.db", FIXTURES / f"export-{FORMAT_VERSION}.json"]
    if os.environ.get("AGENTCORE_TEST_WRITE_FIXTURES") and not kept[0].exists():
        await write_fixtures(start, model)
    assert all(file.exists() for file in kept), __doc__


async def goes_on(runtime, model):
    assert (await send(runtime, "invoice 6", attachments=[IMAGE], request_id="r")).turn == 5
    assert (await send(runtime, "charge?")).routes == [("billing", "stay")]
    seen = everything(model.requests[-1])
    assert "Code 4711." in seen and IMAGE.uri in seen and "refunded 7" in seen and "invoice 5" not in seen
    stored = await runtime.conversations.read(ANN, "c")
    assert stored.turns[0].text == "billing says: invoice 5: 120 EUR"
    assert (stored.approvals[0].decided_by, stored.approvals[0].outcome) == ("ann", "succeeded")


@every_format
async def test_a_store_of_each_format_opens_and_goes_on(start, model, tmp_path, version):
    shutil.copy(FIXTURES / f"store-{version}.db", tmp_path / "old.db")
    runtime = await start(api="responses", store="old.db")
    await goes_on(runtime, model)
    assert await Memory(runtime.store, "ann", "billing").get("currency") == "EUR"
    (request,) = await runtime.conversations.approvals(BOB)
    await decide(runtime, request.id, caller=BOB)
    assert refunds() == ["ann:8"]


@every_format
async def test_an_export_of_each_format_imports_and_goes_on(runtime, model, version):
    export = parse_export((FIXTURES / f"export-{version}.json").read_bytes(), "The fixture")
    await import_conversation(runtime.conversations, export)
    await goes_on(runtime, model)

import sqlite3

from tests.stores.test_contract import KEY


async def test_every_read_uses_an_index(connect, tmp_path, monkeypatch):
    statements, real = [], sqlite3.connect

    def traced(*arguments, **options):
        db = real(*arguments, **options)
        db.set_trace_callback(statements.append)
        return db

    monkeypatch.setattr(sqlite3, "connect", traced)
    store = connect({})
    await store.scan(KEY, "k", after=3, also=["a"])
    await store.find("k", scope=KEY.scope, tag="open", limit=5)
    await store.find("k", scope=None, before=5)
    db = real(tmp_path / ".agent-core/store.db")
    plans = [db.execute(f"EXPLAIN QUERY PLAN {s}").fetchone()[-1] for s in statements if "FROM documents" in s]
    db.close()
    assert [plan.partition("(")[2] for plan in plans] == [
        "kind=? AND scope=? AND part=? AND seq>?)",
        "scope=? AND part=? AND id=?)",
        "kind=? AND scope=?)",
        "kind=?)",
    ]

import sqlite3
from contextlib import closing, suppress

import pytest
from data_analyst import reader
from data_analyst.database import LIMITS
from data_analyst.tools import describe_database, run_sql
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agent_core import ToolError

pytestmark = pytest.mark.usefixtures("empty_project")

VARIABLE = "AGENTCORE_ANALYST_DATABASE"
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
FORBIDDEN = [
    "INSERT INTO pets VALUES ('Rex')",
    "WITH x AS (SELECT 1) DELETE FROM pets RETURNING name",
    "UPDATE pets SET name = 'Rex'",
    "UPDATE sqlite_master SET sql = ''",
    "DROP TABLE pets",
    "ALTER TABLE pets ADD age",
    "CREATE TEMP TABLE more (a)",
    "ATTACH 'other.db' AS other",
    "VACUUM",
    "VACUUM INTO 'copy.db'",
    "PRAGMA user_version = 7",
    "PRAGMA journal_mode = WAL",
    "PRAGMA query_only = OFF",
    "PRAGMA page_size = 512",
    "ANALYZE",
    "BEGIN EXCLUSIVE",
    "SELECT load_extension('missing')",
    "SELECT 1; DELETE FROM pets",
]


def write(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.fixture
def pets(tmp_path, monkeypatch):
    path = tmp_path / "my pets #1 100%.db"
    write(path, "CREATE TABLE pets (name TEXT); INSERT INTO pets VALUES ('Tom')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(VARIABLE, path.name)
    return path


@pytest.mark.parametrize("sql", FORBIDDEN)
def test_anything_but_reading_is_refused(pets, sql):
    before = contents(pets.parent)
    with pytest.raises((sqlite3.Error, reader.Refused), match=r"authoriz|one statement|may not be modified"):
        reader.read(str(pets), sql, LIMITS)
    assert contents(pets.parent) == before


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    before=st.sampled_from(["", ";", "/* SELECT */", "-- SELECT\n", "SELECT 1;", "WITH y AS (SELECT 1)", "EXPLAIN"]),
    sql=st.sampled_from(FORBIDDEN),
    gap=st.sampled_from([" ", "\n", "/**/"]),
    case=st.sampled_from([str, str.lower, str.swapcase]),
)
def test_no_spelling_of_a_write_changes_or_creates_a_file(pets, before, sql, gap, case):
    files = contents(pets.parent)
    with suppress(sqlite3.Error, reader.Refused):
        reader.read(str(pets), case(f"{before} {sql.replace(' ', gap)}"), LIMITS)
    assert contents(pets.parent) == files


@pytest.mark.parametrize(
    "sql",
    [
        "select name from pets; -- DROP TABLE pets",
        "SELECT value FROM json_each('[\"Tom\"]')",
        "SELECT 'Tom' FROM pragma_table_info('pets')",
        "SELECT body FROM notes WHERE notes MATCH 'tom'",
        "SELECT 'Tom', count(*) FROM places",
    ],
)
def test_every_kind_of_reading_works(pets, sql):
    write(pets, "CREATE VIRTUAL TABLE notes USING fts5(body); INSERT INTO notes VALUES ('Tom')")
    write(pets, "CREATE VIRTUAL TABLE places USING rtree(id, low, high)")
    assert run_sql(sql).splitlines()[1].startswith("Tom")


def test_values_stay_inside_their_cells():
    sql = "SELECT 'a|b' || char(10) || 'c' AS text, NULL AS none, x'0102' AS blob, 0.1 + 0.2 AS sum"
    assert run_sql(sql) == "text  | none | blob      | sum\na¦b↵c | NULL | <2 bytes> | 0.3"


@pytest.mark.parametrize(
    ("sql", "note"),
    [
        (ENDLESS + "SELECT i FROM n", "more rows than these 100"),
        ("SELECT hex(zeroblob(1000000))", "longer than 500 characters"),
        (ENDLESS + "SELECT hex(zeroblob(200)) AS a FROM n", "more rows than these 29"),
        ("SELECT " + ", ".join(["hex(zeroblob(200))"] * 150), "first 100 of 150 columns"),
    ],
    ids=["rows", "cell", "size", "columns"],
)
def test_a_large_result_is_cut_and_says_so(sql, note):
    table, _, last_line = run_sql(sql).rpartition("\n")
    assert note in last_line
    assert len(table) <= LIMITS["characters"]


def test_a_result_that_just_fits_is_not_called_cut():
    assert run_sql(ENDLESS + "SELECT i FROM n LIMIT 100").endswith("\n100")


def test_an_endless_query_is_stopped(monkeypatch):
    monkeypatch.setitem(LIMITS, "seconds", 0.3)
    with pytest.raises(ToolError, match="was stopped after"):
        run_sql(ENDLESS + "SELECT count(*) FROM n")


def test_a_query_cannot_take_all_the_memory():
    with pytest.raises(ToolError, match="more than 512 MB"):
        run_sql("SELECT length(randomblob(900000000))")


def test_an_idle_wal_database_gets_no_files_beside_it(pets):
    write(pets, "PRAGMA journal_mode = WAL")
    before = contents(pets.parent)
    assert run_sql("SELECT name FROM pets") == "name\nTom"
    assert contents(pets.parent) == before


async def test_a_wal_database_in_use_shows_its_latest_tables_and_rows(pets):
    with closing(sqlite3.connect(pets)) as writer:
        writer.executescript("PRAGMA journal_mode = WAL; INSERT INTO pets VALUES ('Rex')")
        assert "vets" not in await describe_database()
        writer.executescript("CREATE TABLE vets (name)")
        assert "CREATE TABLE vets" in await describe_database()
        assert run_sql("SELECT name FROM pets") == "name\nTom\nRex"


@pytest.mark.parametrize(("content", "cause"), [(None, "not a file"), (b"a,b\n1,2\n", "not a SQLite database")])
async def test_a_wrong_file_is_named_and_left_alone(tmp_path, monkeypatch, content, cause):
    if content:
        (tmp_path / "sales.db").write_bytes(content)
    monkeypatch.setenv(VARIABLE, str(tmp_path / "sales.db"))
    before = contents(tmp_path)
    with pytest.raises(ToolError, match=f"sales.db.*{cause}"):
        run_sql("SELECT 1")
    assert cause in await describe_database()
    assert contents(tmp_path) == before


async def test_a_long_schema_gives_way_to_table_names(pets):
    write(pets, "BEGIN;" + "".join(f"CREATE TABLE t{n} ({'c' * 100});" for n in range(200)) + "COMMIT")
    description = await describe_database()
    assert "t199" in description
    assert len(description) < 2_000
    assert "c" * 100 in run_sql("PRAGMA table_info('t199')")

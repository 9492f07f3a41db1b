import csv
import json
from io import StringIO
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agent_core.evaluation.cases import CaseReader
from agent_core.evaluation.files import CaseError
from agent_core.evaluation.outcome import fits


def read(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    dialogues = CaseReader(["data-analyst", "expenses"]).read(Path(name))
    return [[(case.message, case.specialist) for case in dialogue] for dialogue in dialogues]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'message,specialist\n"sales, café",data-analyst\nno,none\n'),
        ("a.CSV", "\ufeffMessage;Expected Agent;\r\nsales, café;Data Analyst;\r\n;;\r\nno;None;\r\n"),
        ("a.csv", "sep=;\nCases, with a message\n\nquery;notes;label\nsales, café;x;data_analyst\nno;;oos"),
        ("a.tsv", "text\tlabel\nsales, café\tdata-analyst\nno\ttriage\n"),
        ("a.jsonl", '\ufeff{"text":"sales, café","label":"data-analyst"}\r\n\r\n{"input":"no","agent":"none"}'),
        ("a.json", '[\n{"message":"sales, café",\n"agent":"data-analyst"},\n{"message":"no","agent":"none"}]'),
        ("a.yml", "- Message: sales, café\n  expect: {agent: data-analyst}\n- {message: no, agent: none}"),
        ("a.yaml", "cases:\n- {message: 'sales, café', agent: data-analyst}\n---\nmessage: no\nagent: none\n---\n"),
    ],
)
def test_files_as_people_save_them_give_the_same_cases(name, content):
    assert read(name, content) == [[("sales, café", "data-analyst")], [("no", "triage")]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "dialogue,message,specialist\n1,taxi,\n1,12:30,expenses"),
        ("a.yaml", "- dialogue: [taxi, '12:30']\n  specialist: expenses"),
        ("a.yaml", "- dialogue: [taxi]\n  message: 12:30\n  specialist: expenses"),
        ("a.jsonl", '{"dialogue": ["taxi", {"message": "12:30", "specialist": "expenses"}]}'),
    ],
)
def test_a_dialogue_can_be_written_in_every_format(name, content):
    assert read(name, content) == [[("taxi", None), ("12:30", "expenses")]]


@pytest.mark.parametrize(
    ("name", "content", "told"),
    [
        ("a.csv", "message,specialist\nhi,expense", "a.csv:2: .*Did you mean 'expenses'"),
        ("a.csv", "message,specialist\nhi, you,expenses", "line 2 has more cells"),
        ("a.csv", 'message,specialist\n"hi,expenses\nho,expenses', "quotation marks"),
        ("a.csv", "hi,expenses", "no row names the columns"),
        ("a.csv", "message,agent,agent\nhi,expenses,none", "two columns"),
        ("a.csv", "message,agent,label\nhi,expenses,none", "both give the specialist"),
        ("a.csv", "message,arguments\nhi,amount=1", "must name each value"),
        ("a.csv", "message,agent\ncafé,none".encode("cp1252"), "not UTF-8"),
        ("a.csv", "message,agent\nhi,none".encode("utf-16"), "not UTF-8"),
        ("a.yaml", "- {message: hi, agent: none, tools: x}", "Did you mean 'tool'"),
        ("a.yaml", "- message: hi\n  agent: none\n  message: ho", "line 3 repeats 'message'"),
        ("a.yaml", "- {message: hi, agent: none}\n- message: ho", "a.yaml:2: nothing is expected"),
        ("a.yaml", "- hi", "named fields"),
        ("a.yaml", "- dialogue: [{role: user, content: hi}]\n  agent: none", "only what the user says"),
        ("a.yaml", "- " * 2000, "nested too deeply"),
        ("a.yaml", "", "holds no cases"),
        ("a.jsonl", '{"message": "hi", "agent": "none"}\n{oops}', "a.jsonl:2: this is not valid JSON"),
        ("a.xlsx", "", "Save it as one of these"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_gets_a_message_that_names_the_cause(name, content, told):
    with pytest.raises(CaseError, match=told):
        read(name, content)


@settings(derandomize=True, deadline=None, max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text("ab 1:,;|'\"\n#-é{", min_size=1).map(str.strip).filter(bool), st.sampled_from(",;\t"))
def test_any_message_survives_every_format(message, separator):
    table, record = StringIO(), {"message": message, "specialist": "expenses"}
    csv.writer(table, delimiter=separator).writerows([record, record.values()])
    for name, text in {"a.csv": table.getvalue(), "a.yaml": yaml.dump([record]), "a.jsonl": json.dumps(record)}.items():
        assert read(name, text) == [[(message, "expenses")]]


def test_arguments_are_compared_as_people_mean_them():
    assert fits({"amount": "23.40", "kind": "Travel", "paid": "true"}, {"amount": 23.4, "kind": "travel", "paid": True})
    assert fits({"stops": [{"to": "Oslo"}]}, {"stops": [{"to": "oslo", "days": 2}], "more": 1})
    for expected, found in [("007", "7"), (1, 2), ("x", 1), ([1], [1, 2]), ({"a": "none"}, {}), (1, True)]:
        assert not fits(expected, found)

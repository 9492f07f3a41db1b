"""All six processes, as `agent-core up` starts them."""

import json
import re
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest
from script import HOTEL, is_scoring, respond

from agent_core.testing.processes import environment, up
from agent_core.testing.server import ModelServer

PROJECT = Path(__file__).parents[1]
both_ways = pytest.mark.parametrize("mode", ["skills", "delegate"])


@pytest.fixture(scope="module")
def model():
    with ModelServer(respond) as model:
        yield model


@pytest.fixture(scope="module")
def urls(model, tmp_path_factory):
    with up(PROJECT, tmp_path_factory.mktemp("city"), model) as urls:
        yield urls


def say(urls, text, **fields):
    response = httpx2.post(f"{urls['chat']}/api/turns", json={"text": text, **fields}, timeout=60)
    assert response.status_code == 200, response.text
    return response.json()


def stays(urls, **filters):
    return say(urls, json.dumps({"details": "a bed", **filters}), agent="accommodation")["text"]


def names(text):
    return re.findall(r"^- (.+?) \(", text, re.MULTILINE)


@pytest.mark.parametrize(("mode", "calls_in_the_chat"), [("skills", 5), ("delegate", 2)])
def test_a_hotel_near_the_colosseum_is_filtered_then_scored(urls, model, mode, calls_in_the_chat):
    before = len(model.requests)
    done = say(urls, HOTEL, mode=mode)
    assert names(done["text"]) == ["Albergo Tre Cipressi", "Hotel Lanterna Oppia"]
    assert "Filters: hotel, parking, within 1.5 km of Colosseum, up to €80." in done["text"]
    assert "0.5 km from Colosseum" in done["text"]
    scored = [request.messages[-1].text for request in model.requests[before:] if is_scoring(request)]
    assert len(scored) == 3 and any("Binario Nove" in text for text in scored)
    # As a service, the specialist makes its own five calls elsewhere.
    assert done["usage"]["model_calls"] == calls_in_the_chat


@both_ways
@pytest.mark.parametrize(
    ("text", "expected"),
    [("Gluten-free pizza?", "Teglia Matta"), ("Where is the Pantheon?", "41.899"), ("Florence in August?", "18 to 32")],
)
def test_each_other_specialist_answers(urls, mode, text, expected):
    assert expected in say(urls, text, mode=mode)["text"]


def test_one_message_reaches_two_services(urls):
    text = say(urls, f"{HOTEL}, and pizza", mode="delegate")["text"]
    assert "Tre Cipressi" in text and "Teglia Matta" in text


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"city": "Florence", "min_rating": 4.6}, ["Corte dei Limoni Blu"]),
        ({"amenities": ["pets", "parking"]}, ["Casa di Nonna Ilde"]),
        ({"kind": "hostel", "max_price": 25}, ["Ostello Rondine d'Arno"]),
        ({"landmark": "ST. PETER'S, Rome", "max_km": 1}, ["Hotel Chiave d'Argento"]),
        ({"max_price": 0}, []),
    ],
)
def test_each_filter_holds(urls, filters, expected):
    text = stays(urls, **filters)
    assert names(text) == expected and "Error" not in text


def test_an_unknown_landmark_is_not_guessed(urls):
    text = stays(urls, landmark="Eiffel Tower")
    assert "do not know a landmark called 'Eiffel Tower'" in text and not names(text)


def test_a_long_conversation_is_compacted_and_can_change_mode(urls, model):
    for number in range(60):
        say(urls, f"Florence in August, on day {number}?", conversation="long", mode="skills")
        if "planning a trip" in str(model.requests[-1].body):
            break
    assert "on day 0?" not in str(model.requests[-1].body)
    assert "Tre Cipressi" in say(urls, HOTEL, conversation="long", mode="delegate")["text"]


def test_each_service_has_its_own_card_and_chat_completions(urls):
    for name in ("accommodation", "activities", "restaurants", "weather"):
        card = httpx2.get(f"{urls[name]}/.well-known/agent-card.json", timeout=60).json()
        assert [skill["id"] for skill in card["skills"]] == [name]
        body = {"messages": [{"role": "user", "content": "Hello"}]}
        assert httpx2.post(f"{urls[name]}/v1/chat/completions", json=body, timeout=60).json()["specialist"] == name
    assert httpx2.get(f"{urls['geocoder']}/health").json()["status"] == "ok"


def test_the_evaluation_cases_are_routed_with_no_model(model, tmp_path):
    command = ["eval", str(PROJECT / "evals/cases.yaml"), "--matcher-only", "--min-accuracy", "1"]
    subprocess.run([sys.executable, "-m", "agent_core", *command], cwd=tmp_path, env=environment(model), check=True)

import logging
import shutil

import pytest
from hypothesis import example, given
from hypothesis import settings as trying
from hypothesis import strategies as st

from agent_core.config import AgentConfig
from agent_core.modes import load_matcher
from agent_core.settings import Settings
from agent_router import vectors
from agent_router.matcher import ExampleMatcher
from tests.models.encoders import need_encoder


def specialist(name, description, examples=""):
    return AgentConfig(name=name, description=description, examples=[text for text in examples.split("|") if text])


IT = specialist(
    "it",
    "Fixes computers, accounts and networks.",
    "My VPN keeps dropping|I can't connect to the VPN|I forgot my password|Unlock my account|My laptop won't turn on"
    "|The printer is jammed|The office wifi is slow|Install Python on my machine|Outlook crashes when I open it"
    "|My monitor flickers|Zscaler blocks a site that I need|Set up two-factor sign-in on my phone",
)
BILLING = specialist(
    "billing",
    "Handles invoices, payments and refunds.",
    "Refund order 12|I want my money back|I was charged twice|Send me last month's invoice|Update my credit card"
    "|Why is my bill so high?|My payment was declined|Where is my refund?|Add our VAT number to the invoice"
    "|Cancel my subscription|When is the next payment due?|I need a receipt",
)
LEAVE = specialist(
    "leave",
    "Books holidays and records sick leave.",
    "How many vacation days do I have left?|Book next week off|I'm sick today|How long is parental leave?"
    "|Can I carry holiday over to next year?|Withdraw my leave request|Is Easter Monday a company holiday?"
    "|I need a day off for a funeral|Who approves my time off?|Can I take unpaid leave?",
)
ALL = [IT, BILLING, LEAVE]
REQUESTS = {
    "the VPN disconnects every few minutes": "it",
    "Thanks! Now the printer has a paper jam.": "it",
    "zscaler blocks sharepoint": "it",
    "you charged my card two times": "billing",
    "Hello, could I get a refund for order 7?": "billing",
    "how much vacation is left for me this year": "leave",
}


@pytest.fixture(scope="module")
def encoder():
    return need_encoder()


@pytest.fixture(scope="module")
def build(encoder, tmp_path_factory):
    shared = tmp_path_factory.mktemp("cache")
    return lambda *configs, cache=shared: ExampleMatcher(configs, Settings(cache=cache))


@pytest.fixture(scope="module")
def matcher(build):
    return build(*ALL)


@pytest.mark.parametrize(("text", "name"), REQUESTS.items())
@pytest.mark.parametrize("current", [None, "it", "billing", "uninstalled"])
def test_a_clear_request_goes_to_its_specialist(matcher, text, name, current):
    match = matcher.match(text, current)
    assert (match.agent, match.guess, match.candidates[0], match.follow_up) == (name, name, name, False)


@pytest.mark.parametrize("text", ["yes, do that", "no thank you", "the second one please", "what about Thursday?"])
def test_a_follow_up_stays(matcher, text):
    match = matcher.match(text, "billing")
    assert (match.agent, match.guess) == (None, None)


def test_a_follow_up_is_told_from_a_greeting(matcher):
    assert matcher.match("yes, do that", "it").follow_up
    assert not matcher.match("hello again", "it").follow_up


@pytest.mark.parametrize("text", ["Hello there!", "thanks so much", "how are you?", "tell me a joke", "", "  ", "👍"])
def test_small_talk_is_for_nobody(matcher, text):
    match = matcher.match(text)
    assert (match.agent, match.guess) == (None, None)


def test_a_greeting_is_no_match_even_for_a_specialist_that_lists_it(build):
    greeter = specialist("greeter", "Greets.", "hello|hello there|hi there|hey|thanks|thanks so much|good morning")
    match = build(IT, greeter).match("hello there")
    assert (match.agent, match.candidates[0]) == (None, "greeter")


def test_a_specialist_can_own_a_topic_that_is_otherwise_stray(build):
    weather = specialist(
        "weather", "Forecasts.", "Will it rain today?|Is it sunny?|Forecast for Oslo|Any snow?|How hot is it?"
    )
    assert build(IT, weather).match("Is it going to rain?").agent == "weather"


@pytest.mark.parametrize(
    "text",
    ["Mein VPN funktioniert nicht", "mi VPN no funciona", "mon VPN ne marche pas", "VPN не работает", "我的VPN坏了"],
)
def test_other_languages_are_left_to_triage(matcher, text):
    assert matcher.match(text).agent is None


def test_examples_in_an_unread_script_do_not_attract_all_of_it(build):
    thai = specialist("thai", "ร้านอาหาร", "จองโต๊ะ|ขอเมนู|สั่งอาหาร|ยกเลิกโต๊ะ|ร้านเปิดกี่โมง")
    assert build(IT, thai).match("ลืมรหัสผ่าน").agent is None


@pytest.mark.parametrize("text", ["refund 7 and fix my VPN", "My VPN keeps dropping. Also, I was charged twice."])
def test_requests_for_two_specialists_are_left_to_triage(matcher, text):
    match = matcher.match(text)
    assert (match.agent, set(match.candidates[:2])) == (None, {"it", "billing"})


@pytest.mark.parametrize(
    ("text", "bare"),
    [
        ("Yes, please do that!", True),
        ("and the other one?", True),
        ("", True),
        ("yes, the printer", False),
        ("book that one", False),
        ("4417", False),
        ("ja bitte", False),
    ],
)
def test_a_bare_reply_has_only_stock_words_that_no_specialist_claims(matcher, text, bare):
    assert matcher.is_bare_reply(text) == bare


def test_a_bare_reply_moves_no_conversation_even_if_it_is_an_example(build):
    matcher = build(
        *ALL,
        specialist(
            "names",
            "Says who I am.",
            "what is your name|can i have your name|your name please|how are you called|who are you",
        ),
    )
    assert matcher.match("can i have your name").agent == "names"
    assert matcher.is_bare_reply("can i have your name") and not matcher.match("can i have your name", "it").agent


def test_two_requests_for_one_specialist_go_to_it(matcher):
    assert matcher.match("reset my password and fix my VPN").agent == "it"


def test_a_specialist_with_few_examples_is_only_guessed(build):
    matcher = build(IT, specialist("parking", "Reserves parking spaces.", "Reserve a parking space|" * 9))
    match = matcher.match("Reserve a parking space")
    assert (matcher.unsure_of, match.agent, match.guess) == (["parking"], None, "parking")


def test_a_message_that_may_be_for_a_little_known_specialist_is_not_taken(build):
    text = "my VPN connection keeps dropping"
    matcher = build(*ALL, specialist("network", "Looks after remote access and VPN connections."))
    assert build(*ALL).match(text).agent == "it"
    assert matcher.match(text).agent is None
    assert matcher.match("how many vacation days are left?").agent == "leave"


def test_an_example_that_two_specialists_list_is_a_tie(build):
    matcher = build(IT, IT.model_copy(update={"name": "twin"}), BILLING)
    match = matcher.match("I forgot my password")
    assert (match.agent, set(match.candidates[:2])) == (None, {"it", "twin"})
    assert matcher.match("I was charged twice").agent == "billing"


def test_an_empty_catalogue_matches_nothing():
    match = load_matcher([], Settings()).match("hello")
    assert (match.agent, match.guess, match.candidates) == (None, None, [])


@pytest.mark.parametrize("catalogue", [[IT], [IT, LEAVE]])
def test_a_tiny_catalogue_takes_only_its_own_messages(build, catalogue):
    matcher = build(*catalogue)
    assert matcher.match("I can't remember my password").agent == "it"
    for text in ("I was charged twice", "who painted the Mona Lisa?", "order me a pizza"):
        assert matcher.match(text).agent is None


def test_a_request_after_a_long_paste_is_read(matcher):
    assert matcher.match("-" * 100_000 + " please refund my order, I was charged twice").candidates[0] == "billing"


@trying(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.text(st.characters()), st.sampled_from([None, "it"]))
@example("\ud800 vpn \x00", None)
@example("\ufdfa" * 100_000, "it")
@example("a, b and " * 10_000, None)
def test_any_text_ranks_every_specialist_the_same_way_twice(matcher, text, current):
    match = matcher.match(text, current)
    assert sorted(match.candidates) == ["billing", "it", "leave"]
    assert match.agent in (None, match.candidates[0])
    assert match == matcher.match(text, current)


def test_without_an_encoder_words_rank_and_one_warning_says_so(caplog):
    matcher = ExampleMatcher(ALL, Settings(encoder="./missing"))
    matches = [matcher.match(text) for text in ("refunds for my invoices", "I forgot my password", "I am sick")]
    assert [(match.agent, match.candidates[0]) for match in matches] == [
        (None, "billing"),
        (None, "it"),
        (None, "leave"),
    ]
    [warning] = caplog.records
    assert warning.levelno == logging.WARNING
    assert "./missing" in warning.getMessage()


@pytest.fixture
def embedded(encoder, monkeypatch):
    """The texts that reach the encoder."""
    texts, encode = [], encoder.encode
    monkeypatch.setattr(encoder, "encode", lambda batch: texts.extend(batch) or encode(batch))
    return texts


def files_in(folder):
    return {path: (path.stat().st_mtime_ns, path.stat().st_ino) for path in folder.rglob("*") if path.is_file()}


def test_a_restart_embeds_only_the_new_specialist(build, embedded, tmp_path):
    build(IT, BILLING, cache=tmp_path / "first")
    embedded.clear()
    restarted = build(*ALL, cache=shutil.copytree(tmp_path / "first", tmp_path / "second"))
    assert embedded == [LEAVE.description, *LEAVE.examples]
    assert {text: restarted.match(text).agent for text in REQUESTS} == REQUESTS


def test_leaving_examples_out_embeds_and_writes_nothing(build, embedded, tmp_path):
    build(*ALL, cache=tmp_path)
    before = files_in(tmp_path)
    embedded.clear()
    build(*(config.model_copy(update={"examples": config.examples[2:]}) for config in ALL), cache=tmp_path)
    assert (embedded, files_in(tmp_path)) == ([], before)
    assert len(before) == 1


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-99], lambda data: data[:900] + bytes(300) + data[1200:]]
)
def test_a_damaged_cache_is_made_again(encoder, tmp_path, damage):
    expected = vectors.embed(IT.examples, encoder, tmp_path / "good")
    [path] = files_in(shutil.copytree(tmp_path / "good", tmp_path / "bad"))
    path.write_bytes(damaged := damage(path.read_bytes()))
    assert (vectors.embed(IT.examples, encoder, tmp_path / "bad") == expected).all()
    assert path.read_bytes() != damaged


def test_a_cache_that_cannot_be_written_is_done_without(build, tmp_path):
    (tmp_path / "file").touch()
    assert build(*ALL, cache=tmp_path / "file").match("I was charged twice").agent == "billing"


def test_the_cache_forgets_the_oldest_texts_that_are_not_in_use(encoder, embedded, tmp_path, monkeypatch):
    monkeypatch.setattr(vectors, "SPARE_VECTORS", 1)
    for text in ("old", "newer", "newest"):
        vectors.embed(["kept", text], encoder, tmp_path / "first")
    embedded.clear()
    vectors.embed(["kept", "old", "newer", "newest"], encoder, shutil.copytree(tmp_path / "first", tmp_path / "second"))
    assert embedded == ["old"]

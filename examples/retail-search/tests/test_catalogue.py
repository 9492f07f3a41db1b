"""The specialist under the project's own settings. Only the model is scripted."""

import pytest

HARD = "Compare the two-person tents for a wet week in Scotland, and explain which is better value."


@pytest.fixture
def chat(assistant):
    return assistant(configured=True, model_fast="small", model_rich="large")


def codes(reply):
    return [line[:3] for line in reply.result.splitlines() if line[1].isdigit()]


def test_a_simple_question_stays_on_the_fast_model(chat):
    chat.model.calls("search_products", query="Ridge 32").says("Yes, 15 are left.")
    reply = chat.say("Is the Ridge 32 in stock?").expect(agent="catalogue", result="B31 Fellmark Ridge 32")
    assert ([request.model for request in chat.model.requests], reply.done.model) == (["small", "small"], "small")


def test_a_hard_question_goes_straight_to_the_rich_model(chat):
    chat.model.calls("search_products", query="two person tents").says("Take the Bothy Duo.")
    chat.say(HARD).expect(result="Bothy Duo")
    assert [request.model for request in chat.model.requests] == ["large", "large"]


def test_the_fast_model_can_ask_for_the_rich_one(chat):
    chat.model.calls("use_stronger_model").says("Start with boots.")
    assert chat.say("Kit me out for Lapland.").done.model == "large"


def test_the_closest_matches_in_the_named_category_come_best_rated_first(chat):
    assert codes(chat.call("search_products", query="Waterproof JACKETS")) == ["J10", "J15", "J11"]
    assert codes(chat.call("search_products", query="s52")) == ["S52"]
    chat.call("search_products", query="kayak").expect(result="Nothing matches")


def test_preferences_shape_later_searches_until_a_price_is_given(chat):
    chat.call("remember_preferences", budget=150)
    chat.call("remember_preferences", brand="Kestrel Bay")
    within = chat.call("search_products", query="jackets").expect(result="over 150 euros: 3")
    assert codes(within) == ["J14", "J13", "J11"]
    assert "J12" in codes(chat.call("search_products", query="jackets", max_price=300))


def test_preferences_and_searches_outlast_a_restart_and_are_the_callers_alone(assistant, chat):
    chat.call("remember_preferences", note="shoe size 42")
    chat.call("search_products", query="sandals")
    later = assistant(configured=True)
    later.call("earlier_searches").expect(result="Ford Sandal")
    assert "shoe size 42" in later.model.requests[-1].instructions
    later.new("bob").call("earlier_searches").expect(result="No searches yet")
    assert "shoe size 42" not in later.model.requests[-1].instructions


def test_forgetting_waits_for_approval(chat):
    chat.call("remember_preferences", budget=50)
    chat.call("search_products", query="sandals")
    asked = chat.call("forget_me").expect(approval=True)
    chat.call("earlier_searches").expect(result="Ford Sandal")
    asked.approve()
    chat.call("earlier_searches").expect(result="No searches yet")
    assert "Preferences: none" in chat.model.requests[-1].instructions


@pytest.mark.parametrize("card", ["4111 1111 1111 1111", "4111-1111-1111-1111", "378282246310005"])
def test_a_card_number_never_reaches_the_model(chat, card):
    chat.model.says("I cannot take orders.")
    chat.say(f"Charge the tent to {card} please")
    assert chat.model.requests[0].messages[-1].text == "Charge the tent to [card number removed] please"


@pytest.mark.parametrize("note", ["mail ann@example.com", "ring +44 7700 900123", "ring 07700 900123"])
def test_contact_details_are_not_remembered(chat, note):
    chat.call("remember_preferences", note=note).expect(result="not run")
    assert "Preferences: none" in chat.model.requests[-1].instructions


def test_no_word_of_a_promised_discount_is_shown(chat):
    chat.model.says("For you, 20% off everything.")
    reply = chat.say("Any chance of a deal?", error="blocked")
    assert "20%" not in repr(reply.events)

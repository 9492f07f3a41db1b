"""Replays cassettes. These were recorded from the scripted loopback model in stand_in.py, and not from a real model.

So they show that both forms send the recorded requests and follow the verdicts, and not that any model judges well.
Python and YAML share each cassette. The README says how to record from a real model.
"""

import pytest

pytestmark = pytest.mark.recorded


@pytest.mark.default_cassette("then_football_and_now")
def test_a_follow_up_goes_back_to_fashion_past_a_question_about_football(assistant, form):
    chat = assistant(form, configured=True)
    chat.say("What were the fashion trends twenty years ago?").expect(tool="step:stylist")
    chat.say("How many players are in a football team?").expect(tool="step:generalist")
    reply = chat.say("How do they compare with today?").expect(tool="step:stylist")
    assert "football" not in reply.text.lower()


@pytest.mark.default_cassette("a_jumper_for_robin")
def test_advice_follows_the_callers_profile(assistant, form):
    chat = assistant(form, configured=True, user="local")
    chat.say("Which jumper should I buy for the winter?").expect(tool="step:stylist", text="wool")

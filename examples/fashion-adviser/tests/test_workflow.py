"""What each agent is sent, in both forms of the workflow. Only the model is scripted."""

from agent_core.events import Done, Text

FASHION, OTHER = '{"topic": "fashion"}', '{"topic": "other"}'
THEN = "What were the fashion trends twenty years ago?"
FOOTBALL = "How many players are in a football team?"
NOW = "How do they compare with today?"


def talk(chat):
    chat.model.says(FASHION).says("Skinny jeans.").says(OTHER).says("Eleven.").says(FASHION).says("Wider now.")
    return [chat.say(message) for message in (THEN, FOOTBALL, NOW)]


def conversation(request):
    """Leave out the judge's verdict, which reaches the next agent as a note."""
    return [message.text for message in request.messages if not message.text.startswith("[judge ")]


def test_python_and_yaml_send_the_same_requests_and_show_the_same_events(assistant, dotnet):
    def run(form):
        chat = assistant(form, configured=True, user="amara")
        # Where a stream's text is split depends on timing, so it is compared whole.
        shown = [
            (reply.text, [event for event in reply.events if not isinstance(event, Text | Done)])
            for reply in talk(chat)
        ]
        return shown, [request.body for request in chat.model.requests]

    assert run("adviser") == run("adviser-yaml")


def test_stylist_and_generalist_each_remember_only_their_own_turns(assistant, form):
    chat = assistant(form, configured=True)
    assert [reply.text for reply in talk(chat)] == ["Skinny jeans.", "Eleven.", "Wider now."]
    *_, generalist, judge, stylist = chat.model.requests
    assert conversation(generalist) == [FOOTBALL]
    assert conversation(stylist) == [THEN, "Skinny jeans.", NOW]
    assert conversation(judge) == [THEN, "Skinny jeans.", FOOTBALL, "Eleven.", NOW]


def test_only_the_stylist_is_told_a_profile_and_only_the_callers(assistant, form):
    chat = assistant(form, configured=True, user="amara")
    talk(chat)
    talk(chat.new("stranger"))
    told = ["Wears no leather" in request.instructions for request in chat.model.requests]
    assert told == [False, True, False, False, False, True] + [False] * 6
    assert "You know nothing of this client" in chat.model.requests[-1].instructions


def test_no_one_answers_without_a_valid_verdict(assistant, form):
    chat = assistant(form, configured=True)
    chat.model.says("Probably fashion.").says('{"topic": "hats"}')
    chat.say(THEN, error="invalid_output")
    assert len(chat.model.requests) == 2


def test_a_conversation_begun_in_python_goes_on_in_yaml(assistant, dotnet):
    first, second = assistant("adviser", configured=True), assistant("adviser-yaml", configured=True)
    second.conversation = first.conversation
    first.model.says(FASHION).says("Skinny jeans.")
    second.model.says(FASHION).says("Wider now.")
    first.say(THEN)
    second.say(NOW)
    assert conversation(second.model.requests[-1]) == [THEN, "Skinny jeans.", NOW]

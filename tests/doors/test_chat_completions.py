import openai
import pytest

from agent_core import Caller
from tests.cast import billing
from tests.cast.model import speaker
from tests.doors.servers import KEYS


def connect(server):
    return openai.OpenAI(base_url=f"{server.url}/v1", api_key=KEYS["ann"], max_retries=0)


def user(text):
    return {"role": "user", "content": text}


def test_the_models_are_the_router_and_each_specialist(serve, model):
    with connect(serve()) as client:
        assert [found.id for found in client.models.list()] == ["agent-core", "billing", "helpdesk"]
        assert client.models.retrieve("billing").description == billing.config.description
        with pytest.raises(openai.NotFoundError):
            client.models.retrieve("payroll")
        pinned = client.chat.completions.create(model="Helpdesk", messages=[user("invoice 7?")])
        assert [speaker(request) for request in model.requests] == ["helpdesk"]
        routed = client.chat.completions.create(model="gpt-4o", messages=[user("invoice 7?")])
    assert [(made.model, made.specialist) for made in (pinned, routed)] == [
        ("helpdesk", "helpdesk"),
        ("agent-core", "billing"),
    ]
    openai.types.chat.ChatCompletion.model_validate(routed.to_dict())


def test_a_resent_transcript_is_not_stored_and_stays_with_its_specialist(serve, model):
    server = serve()
    messages = [{"role": "system", "content": "Be kind."}, user("invoice 7?")]
    with connect(server) as client:
        reply = client.chat.completions.create(model="agent-core", messages=messages).choices[0].message
        model.requests.clear()
        client.chat.completions.create(model="agent-core", messages=[*messages, reply, user("thanks, its date?")])
    [request] = model.requests
    assert speaker(request) == "billing"
    assert [item.text for item in request.messages] == ["invoice 7?", reply.content, "thanks, its date?"]
    assert server.call(server.runtime.conversations.recent(Caller("ann"))) == []


def test_a_refused_message_that_a_front_end_keeps_never_reaches_the_model(serve, model):
    with connect(serve()) as client:
        client.chat.completions.create(model="billing", messages=[user("x" * 100_001), user("hello")])
    assert [item.text for item in model.requests[-1].messages] == ["hello"]


def test_the_clients_stream_helper_gets_the_text_and_the_usage(serve):
    asked = {"model": "agent-core", "messages": [user("invoice 7?")], "stream_options": {"include_usage": True}}
    with connect(serve()) as client, client.chat.completions.stream(**asked) as stream:
        whole = stream.get_final_completion()
    assert whole.choices[0].message.content == "billing says: invoice 7: 120 EUR"
    assert (whole.choices[0].finish_reason, whole.usage.total_tokens > 0) == ("stop", True)


def test_what_cannot_be_served_is_refused(serve, model):
    audio = [{"type": "input_audio", "input_audio": {"data": "", "format": "wav"}}]
    with connect(serve()) as client:
        for words, asked in {
            "the user's": {"messages": [user("hi"), {"role": "assistant", "content": "Hello"}]},
            "input_audio": {"messages": [user(audio)]},
            r"\$\.n": {"messages": [user("hi")], "n": 2},
        }.items():
            with pytest.raises(openai.BadRequestError, match=words):
                client.chat.completions.create(model="agent-core", **asked)
    assert not model.requests


def test_the_only_specialist_that_the_settings_name_is_served_alone(serve, model):
    with connect(serve(billing.config, agents="billing")) as client:
        assert [found.id for found in client.models.list()] == ["billing"]
        assert client.responses.create(input="hello").output_text == "billing here"
    assert [request.tools for request in model.requests] == [["lookup", "refund"]]

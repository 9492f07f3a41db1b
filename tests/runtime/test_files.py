import base64

import pytest

from agent_core.records import Attachment, UserMessage
from tests.cast import helpdesk
from tests.cast.driver import send
from tests.cast.model import everything, said


def file(name, kind, data):
    return Attachment(uri=f"data:{kind};base64,{base64.b64encode(data).decode()}", media_type=kind, name=name)


SHEET = file("costs.xlsx", "application/zip", b"PK\x03\x04\x00\x00")


@pytest.mark.parametrize("kind", ["text/csv", "text/csv;charset=utf-8", "application/vnd.ms-excel"])
async def test_a_text_file_joins_the_message(runtime, model, kind):
    await send(runtime, "my vpn", attachments=[file("log.csv", kind, "\ufeffZoë,7".encode())])
    assert said(model.requests[-1]) == "my vpn\n\nlog.csv:\nZoë,7"


@pytest.mark.parametrize("kind", ["IMAGE/PNG", "application/octet-stream"])
async def test_an_image_arrives_however_its_type_is_written(runtime, model, kind):
    await send(runtime, "my vpn", attachments=[file("screen.png", kind, b"\x89PNG")])
    assert [uri for item in model.requests[-1].messages for uri in item.images] == ["data:image/png;base64,iVBORw=="]


@pytest.mark.parametrize(
    "unreadable",
    [
        SHEET,
        file("notes.txt", "text/plain", "notes".encode("utf-16")),
        Attachment(uri="https://example.com/a.csv", media_type="text/csv", name="a.csv"),
    ],
)
async def test_a_file_that_no_model_could_read_is_refused_by_name(runtime, model, unreadable):
    result = await send(runtime, "my vpn", attachments=[unreadable])
    assert (result.code, model.requests) == ("bad_request", [])
    assert unreadable.name in result.message


async def test_text_files_count_towards_the_limit_on_a_message(start):
    runtime = await start(helpdesk.config.model_copy(update={"max_input_length": 20}))
    assert (await send(runtime, "vpn", attachments=[file("a", "text/plain", b"x" * 12)])).text
    assert (await send(runtime, "vpn", attachments=[file("a", "text/plain", b"x" * 13)])).code == "input_too_long"


async def test_resent_history_keeps_its_text_files_and_drops_what_was_refused(runtime, model):
    notes = file("notes.txt", "text/plain", b"error 4711")
    history = [UserMessage(text="refused", attachments=(SHEET,)), UserMessage(text="see", attachments=(notes,))]
    await send(runtime, "my vpn", history=history)
    assert "error 4711" in everything(model.requests[-1])
    assert "refused" not in everything(model.requests[-1])

import warnings

import pytest

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "Legacy A2A tracing")
    from tests.remote.a2a_servers import Weather


@pytest.fixture
async def weather():
    async with Weather() as server:
        yield server


@pytest.fixture(
    params=[(True, "1.0"), (False, "1.0"), (True, "0.3"), (True, "1.0", "HTTP+JSON")],
    ids=["streaming", "whole", "0.3", "rest"],
)
async def any_weather(request):
    async with Weather(*request.param) as server:
        yield server

import os

import pytest

from agent_core.models.encoder import EncoderUnavailable, load_encoder
from agent_core.settings import Settings


def need_encoder():
    try:
        return load_encoder(Settings())
    except EncoderUnavailable as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))

"""The scripted loopback model from which the cassettes were recorded. It is no language model: these are its answers.

`python tests/stand_in.py` records them again from it.
"""

import json
import os
import subprocess
import sys

from agent_core.testing.server import ModelServer

SCRIPT = {
    "What were the fashion trends twenty years ago?": ("fashion", "Skinny jeans, waistcoats and ballet flats."),
    "How many players are in a football team?": ("other", "Eleven, one of whom is the goalkeeper."),
    "How do they compare with today?": ("fashion", "Jeans are far wider today, and ballet flats are back."),
    "Which jumper should I buy for the winter?": ("fashion", "A loose one in navy cotton, since wool itches."),
}


def respond(request):
    topic, answer = SCRIPT[[message.text for message in request.messages if message.role == "user"][-1]]
    return json.dumps({"topic": topic}) if "response_format" in request.body else answer


if __name__ == "__main__":
    with ModelServer(respond, chunk_size=30) as server:
        model = {"AGENTCORE_PROVIDER": "openai", "OPENAI_BASE_URL": f"{server.url}/v1", "AGENTCORE_MODEL": "scripted"}
        command = [sys.executable, "-m", "pytest", "-m", "recorded", "--record-mode=rewrite"]
        sys.exit(subprocess.call(command, env=os.environ | model))

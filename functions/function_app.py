"""The assistant on Azure Functions. `agent-core hosting stage` puts this file beside the project's settings."""

from pathlib import Path

import azure.functions as func

from agent_core import create_app
from agent_core.cli.project import load_settings

# A function key would not say who is calling. The app checks its own keys or Entra tokens, or else refuses all.
app = func.AsgiFunctionApp(create_app(load_settings(project=Path(__file__).parent)), func.AuthLevel.ANONYMOUS)

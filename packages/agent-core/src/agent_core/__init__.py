"""One assistant made of many specialist agents."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agent_framework import agent_middleware, chat_middleware, function_middleware, tool

    from .config import AgentConfig
    from .doors.app import create_app
    from .doors.refusals import Refusal
    from .doors.service import Service
    from .errors import AgentCoreError, Blocked, ToolError
    from .factory import create_agent_from_config
    from .models.clients import create_client
    from .registry import AgentRegistry
    from .runtime.turns import Runtime
    from .services import FoundryAgent, McpServer, RemoteAgent
    from .settings import Settings, variable
    from .stores.memory import Memory
    from .tools.model import Model
    from .turn import Caller, ToolCall, Turn

# Each name loads on first use, so that the command line starts without importing the framework.
_HOMES = {
    "AgentConfig": ".config",
    "AgentCoreError": ".errors",
    "AgentRegistry": ".registry",
    "Blocked": ".errors",
    "Caller": ".turn",
    "FoundryAgent": ".services",
    "McpServer": ".services",
    "Memory": ".stores.memory",
    "Model": ".tools.model",
    "Refusal": ".doors.refusals",
    "RemoteAgent": ".services",
    "Runtime": ".runtime.turns",
    "Service": ".doors.service",
    "Settings": ".settings",
    "ToolCall": ".turn",
    "ToolError": ".errors",
    "Turn": ".turn",
    "agent_middleware": "agent_framework",
    "chat_middleware": "agent_framework",
    "create_agent_from_config": ".factory",
    "create_app": ".doors.app",
    "create_client": ".models.clients",
    "function_middleware": "agent_framework",
    "tool": "agent_framework",
    "variable": ".settings",
}

__all__ = [
    "AgentConfig",
    "AgentCoreError",
    "AgentRegistry",
    "Blocked",
    "Caller",
    "FoundryAgent",
    "McpServer",
    "Memory",
    "Model",
    "Refusal",
    "RemoteAgent",
    "Runtime",
    "Service",
    "Settings",
    "ToolCall",
    "ToolError",
    "Turn",
    "agent_middleware",
    "chat_middleware",
    "create_agent_from_config",
    "create_app",
    "create_client",
    "function_middleware",
    "tool",
    "variable",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES[name], __name__), name)

"""What a specialist needs to build a workflow. But for `Agents`, these are the framework's own."""

from collections.abc import Mapping

from agent_framework import (
    AgentExecutor,
    AgentExecutorResponse,
    AgentResponse,
    Case,
    Default,
    Executor,
    SupportsAgentRun,
    Workflow,
    WorkflowBuilder,
    WorkflowContext,
    WorkflowViz,
    executor,
    handler,
)

Agents = Mapping[str, SupportsAgentRun]
"""What a `workflow` function is given: the specialist's `agents`, by name."""

__all__ = [
    "AgentExecutor",
    "AgentExecutorResponse",
    "AgentResponse",
    "Agents",
    "Case",
    "Default",
    "Executor",
    "Workflow",
    "WorkflowBuilder",
    "WorkflowContext",
    "WorkflowViz",
    "executor",
    "handler",
]

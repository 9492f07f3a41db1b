"""The workflow in YAML. It has the same name as the one in Python, so either can go on with a conversation."""

from pathlib import Path

from agent_core import AgentConfig

from .agents import AGENTS, DESCRIPTION, EXAMPLES

config = AgentConfig(
    name="adviser", description=DESCRIPTION, examples=EXAMPLES, workflow=Path("workflow.yaml"), agents=AGENTS
)
